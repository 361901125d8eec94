//! Chromium, used as a person would: with keys, clicks, Back and printing.
//!
//! It is driven over the DevTools protocol on a pipe, so it opens no port.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::{Folder, tool_output};

/// Chromium reads its commands from descriptor 3, and answers on 4.
const LAUNCH: &str = r#"[ "$(id -u)" = 0 ] && set -- --no-sandbox "$@"
    exec timeout 300 "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync";
const PATIENCE: Duration = Duration::from_secs(60);

/// Whatever the page logs, throws or asks a server for fails the test.
pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    sent: u64,
    session: Option<Value>,
    folder: Folder,
}

impl Browser {
    /// With a window of so many pixels across.
    pub fn new(width: u32) -> Browser {
        let folder = Folder::new();
        let mut command = Command::new("sh");
        command.args(["-c", LAUNCH, "sh"]).args(FLAGS.split(' '));
        command.arg(format!("--user-data-dir={}", folder.path("profile").display()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Browser { process, answers, sent: 0, session: None, folder };
        let downloads = browser.folder.path("downloads");
        browser.call(
            "Browser.setDownloadBehavior",
            json!({ "behavior": "allow", "downloadPath": downloads }),
        );
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", tab)["sessionId"].take());
        for domain in ["Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(width);
        browser
    }

    fn try_call(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.sent += 1;
        let mut message = json!({ "id": self.sent, "method": method, "params": params });
        self.session.iter().for_each(|session| message["sessionId"] = session.clone());
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0").expect("chromium is installed");
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect("chromium is installed, and still runs");
            let mut answer: Value = serde_json::from_slice(&bytes).unwrap();
            let complaints =
                ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"];
            assert!(complaints.iter().all(|it| answer["method"] != *it), "{answer}");
            if answer["id"] == self.sent {
                return answer.get_mut("result").map(Value::take).ok_or(answer);
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.try_call(method, params).unwrap()
    }

    pub fn resize(&mut self, width: u32) {
        let size =
            json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    /// `view` is what follows the `#`.
    pub fn open(&mut self, file: &Path, view: &str) {
        self.visit("about:blank");
        self.visit(&format!("file://{}#{view}", file.display()));
    }

    pub fn visit(&mut self, address: &str) {
        self.call("Page.navigate", json!({ "url": address }));
        self.wait_until(&format!("location.href === new URL({}).href", json!(address)));
    }

    pub fn back(&mut self) {
        let history = self.call("Page.getNavigationHistory", json!({}));
        let entry = &history["entries"][history["currentIndex"].as_u64().unwrap() as usize - 1];
        self.call("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] }));
        self.wait_until(&format!("location.href === {}", entry["url"]));
    }

    pub fn reload(&mut self) {
        self.value("window.isStale = true");
        self.call("Page.reload", json!({}));
        self.wait_until("!window.isStale");
    }

    /// Until the page has loaded, the condition holds, and a frame has been drawn since.
    fn wait_until(&mut self, condition: &str) {
        let expression = format!(
            "document.readyState === 'complete' && {condition} && \
             new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(true))))"
        );
        let began = Instant::now();
        while self.evaluate(&expression).ok().is_none_or(|it| it["result"]["value"] != true) {
            assert!(began.elapsed() < PATIENCE, "never: {condition}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn evaluate(&mut self, expression: &str) -> Result<Value, Value> {
        let params =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.try_call("Runtime.evaluate", params)
    }

    /// That of an expression in JavaScript.
    pub fn value(&mut self, expression: &str) -> Value {
        let mut answer = self.evaluate(expression).unwrap();
        assert!(answer.get("exceptionDetails").is_none(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    /// The text of each element that a selector finds.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(
            self.value(&format!("{all}.map((it) => it.innerText ?? it.textContent)")),
        )
        .unwrap()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// In the middle of the first element that a selector finds.
    pub fn click(&mut self, selector: &str) {
        let middle = self.value(&format!(
            "{{ const it = document.querySelector({}); it.scrollIntoView({{ block: 'center' }}); \
             const box = it.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
        self.wait_until("true");
    }

    /// Presses keys that are parted by blanks, such as `Tab Shift+Enter Control+c`.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let (modifier, key) = key.split_once('+').unwrap_or(("", key));
            let (key, code, text) = match key {
                "Backspace" => (key, 8, ""),
                "Tab" => (key, 9, ""),
                "Enter" => (key, 13, "\r"),
                "Space" => (" ", 32, " "),
                "End" => (key, 35, ""),
                "ArrowLeft" => (key, 37, ""),
                "ArrowUp" => (key, 38, ""),
                "ArrowRight" => (key, 39, ""),
                "ArrowDown" => (key, 40, ""),
                letter => (letter, letter.as_bytes()[0].to_ascii_uppercase(), ""),
            };
            let modifiers = 2 * u8::from(modifier == "Control") + 8 * u8::from(modifier == "Shift");
            self.stroke(json!({ "key": key, "windowsVirtualKeyCode": code, "text": text, "modifiers": modifiers }));
        }
    }

    fn stroke(&mut self, mut event: Value) {
        for kind in ["keyDown", "keyUp"] {
            event["type"] = kind.into();
            self.call("Input.dispatchKeyEvent", event.clone());
        }
    }

    /// Types over what a field holds, one key at a time.
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.press("Control+a Backspace");
        text.chars().for_each(|it| self.stroke(json!({ "key": it, "text": it })));
    }

    /// The text of the file that a click downloads.
    pub fn download(&mut self, selector: &str, name: &str) -> String {
        self.click(selector);
        let (path, began) = (self.folder.path("downloads").join(name), Instant::now());
        while path.metadata().ok().is_none_or(|file| file.len() == 0) {
            assert!(began.elapsed() < PATIENCE, "{name} never came");
            std::thread::sleep(Duration::from_millis(20));
        }
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        text
    }

    /// The text that is on the paper, when the page is printed on A4.
    pub fn print(&mut self) -> String {
        let pdf = self.call("Page.printToPDF", json!({ "paperWidth": 8.27, "paperHeight": 11.69 }));
        self.folder
            .write("printed.pdf", BASE64_STANDARD.decode(pdf["data"].as_str().unwrap()).unwrap());
        pdf_text(&self.folder.path("printed.pdf"))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe, and Chromium then ends.
        self.process.wait().ok();
    }
}

/// The words of a PDF file, with one blank between them.
pub fn pdf_text(file: &Path) -> String {
    let text = tool_output(Command::new("pdftotext").arg("-raw").arg(file).arg("-"));
    Vec::from_iter(String::from_utf8_lossy(&text).split_whitespace()).join(" ")
}
