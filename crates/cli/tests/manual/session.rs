//! Follows a page in one shell, in an empty folder.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

use super::page::{Shown, Step, steps};
use crate::support::{Folder, project, tool_output};

/// The port that the manual gives GDB. Something else on the host may be listening there.
const GDB_PORT: &str = "3333";

/// Does what the page says, and tells the first thing that went otherwise.
pub fn follow(page: &str) -> Result<(), String> {
    let steps = steps(page).map_err(|line| format!("{line}: put it in an `sh` block"))?;
    let (desk, notes) = (Folder::new(), Folder::new());
    notes.write("script", script(&steps, &notes)?);
    let binary = Path::new(env!("CARGO_BIN_EXE_coresweep"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("timeout");
    shell.args(["600", "bash"]).arg(notes.path("script")).current_dir(desk.path(""));
    shell.env("PATH", path).env("CHECKOUT", project("")).env("NOTES", notes.path(""));
    let ended = shell.env("XDG_CACHE_HOME", notes.path("cache")).stdin(Stdio::null()).output();

    for step in &steps {
        let Step::Run(shown @ Shown { line, command, .. }) = step else { continue };
        let note = |ending| fs::read(notes.path(&format!("{line}.{ending}"))).unwrap_or_default();
        let [status, printed] =
            ["status", "output"].map(|ending| String::from_utf8_lossy(&note(ending)).into_owned());
        if status.trim() != shown.status() || !shown.shows(&printed) {
            let status = status.trim();
            return Err(format!("{line}: {command}\ngave the status `{status}`, and:\n{printed}"));
        }
    }
    let ended = ended.unwrap();
    ended.status.success().then_some(()).ok_or(format!(" the shell failed: {ended:?}"))
}

fn script(steps: &[Step], notes: &Folder) -> Result<String, String> {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let mut script = "set -o pipefail; trap 'kill $(jobs -p) 2>/dev/null' EXIT\n".to_owned();
    for (number, step) in steps.iter().enumerate() {
        script += &match step {
            Step::Save { name, text } => {
                notes.write(&format!("file-{number}"), text);
                format!("install -D -m 644 \"$NOTES/file-{number}\" '{name}' || exit\n")
            }
            Step::Run(shown @ Shown { line, command, .. }) => {
                let mut command = to_run(command).map_err(|why| format!("{line}: {why}"))?;
                if command.contains("gdb") {
                    command = command.replace(GDB_PORT, &port);
                }
                format!(
                    "{{ {command}\n}} >\"$NOTES/{line}.output\" 2>&1\n\
                     ended=$?; echo $ended >\"$NOTES/{line}.status\"; [ $ended = {} ] || exit\n",
                    shown.status()
                )
            }
        };
    }
    Ok(script + "for job in $(jobs -p); do wait $job || exit; done\n")
}

/// A test cannot start Cargo, so such a command is held to what `.ci/run` does.
fn to_run(command: &str) -> Result<String, String> {
    let words = command.split('#').next().unwrap().split_whitespace();
    let words: Vec<&str> = words.skip_while(|word| word.contains('=')).collect();
    let is_run_by_ci = match words[..] {
        ["cargo", "run", "--", ..] | ["cargo", "run", "--release", "--", ..] => {
            return Ok(format!("coresweep {}", command.split_once(" -- ").unwrap().1));
        }
        ["cargo", "test", "--test", "product", ref rest @ ..]
        | ["cargo", "test", "--workspace", "--test", "product", ref rest @ ..] => {
            let mut list = Command::new(std::env::current_exe().unwrap());
            list.args(rest.iter().filter(|&&word| word != "--")).args(["--list", "--format=terse"]);
            !tool_output(&mut list).is_empty()
        }
        ["cargo", "test", "-p", package, module, ..] => {
            let tests = format!("crates/{}/tests", package.trim_start_matches("coresweep-"));
            let files = coresweep_testing::files_under(&tests, "rs");
            files.iter().any(|file| file.ends_with(&format!("/{module}.rs")))
        }
        [first, ..] if first == "cargo" || is_a_script(first) => {
            let read = |script| fs::read_to_string(project(script)).unwrap();
            let ci = [".ci/run", ".ci/installed"].map(read).concat().replace("\\\n", " ");
            let mut lines = ci.lines().filter(|line| !line.trim_start().starts_with('#'));
            // What the reader does with the checkout, `.`, the scripts do with a copy.
            let has = |line: &str, word| word == "." || line.split(' ').any(|it| it == word);
            lines.any(|line| words.iter().all(|&word| has(line, word)))
        }
        _ => return Ok(command.to_owned()),
    };
    is_run_by_ci.then(|| ":".to_owned()).ok_or(format!(".ci/run does not run `{command}`"))
}

fn is_a_script(word: &str) -> bool {
    word.starts_with("results/") || word.starts_with(".ci/")
}
