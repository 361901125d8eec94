//! Running a build's tools, and saying why one failed in words that name no folder of this host.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use coresweep_source::{Error, Result};
use tempfile::TempDir;

use super::Order;

/// The name by which sources include the generated header.
pub const HEADER: &str = "coresweep.h";
/// What stands for the scratch folder, in messages and in debugging information.
pub const SCRATCH: &str = "coresweep";

const MOST_LOG_BYTES: u64 = 16 << 20;
const SHOWN_LINES: usize = 30;
const SHOWN_COLUMNS: usize = 300;
const POLL: Duration = Duration::from_millis(2);

/// Where one build happens: its tools run in the workload's folder, and write to a scratch one.
pub struct BuildSite {
    pub folder: PathBuf,
    scratch: TempDir,
    subject: String,
    time_limit: Duration,
}

impl BuildSite {
    /// The scratch folder starts with the header, in `include`.
    pub fn open(order: &Order) -> Result<BuildSite> {
        let scratch = TempDir::with_prefix("coresweep-").map_err(cannot_use_scratch)?;
        let site = BuildSite {
            folder: order.recipe.folder(),
            scratch,
            subject: order.workload.name_with(&order.variant.name),
            time_limit: order.recipe.time_limit,
        };
        site.write(&format!("include/{HEADER}"), order.header.as_bytes())?;
        Ok(site)
    }

    /// A path in the scratch folder.
    pub fn path(&self, name: &str) -> String {
        self.scratch.path().join(name).display().to_string()
    }

    pub fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        let path = self.scratch.path().join(name);
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, contents))
            .map_err(cannot_use_scratch)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.path(name)).map_err(cannot_use_scratch)
    }

    /// The two folders, each with what stands for it wherever the build happens.
    pub fn aliases(&self) -> [(String, &'static str); 2] {
        [
            (self.folder.display().to_string(), "."),
            (self.scratch.path().display().to_string(), SCRATCH),
        ]
    }

    pub fn portable(&self, text: &str) -> String {
        // The scratch folder may be inside the other, so it goes first.
        let aliases = self.aliases().into_iter().rev();
        aliases.fold(text.to_owned(), |text, (folder, alias)| {
            text.replace(&format!("{folder}/"), &format!("{alias}/"))
        })
    }

    /// Runs a tool to its end, and gives what it printed. `advice` is given that too, if it fails.
    pub fn run(&self, tool: &mut Command, advice: impl Fn(&str) -> String) -> Result<String> {
        let name = tool.get_program().display().to_string();
        let path = self.path("log");
        let log = File::create(&path).map_err(cannot_use_scratch)?;
        tool.current_dir(&self.folder).env("PWD", &self.folder).env("LC_ALL", "C");
        tool.stdin(Stdio::null()).stderr(log.try_clone().map_err(cannot_use_scratch)?).stdout(log);
        let status = tool.spawn().and_then(|child| self.wait(child, path.as_ref()));

        let mut bytes = Vec::new();
        let read = File::open(&path).and_then(|it| it.take(MOST_LOG_BYTES).read_to_end(&mut bytes));
        read.map_err(cannot_use_scratch)?;
        let printed = String::from_utf8_lossy(&bytes).into_owned();
        let (log, seconds) = (self.portable(&printed), self.time_limit.as_secs());
        let (cause, help) = match status {
            Ok(Some(status)) if status.success() => return Ok(printed),
            Ok(Some(status)) => (cause(&log).unwrap_or(status.to_string()), advice(&log)),
            Ok(None) if bytes.len() as u64 == MOST_LOG_BYTES => (
                format!("it printed more than {} MiB", MOST_LOG_BYTES >> 20),
                "make it quieter".into(),
            ),
            Ok(None) => (
                format!("it was stopped after {seconds} s"),
                "raise the variant's `build_seconds`, unless the build is endless".into(),
            ),
            Err(error) => (format!("cannot run `{name}`: {error}"), advice("")),
        };
        Err(self.failure(
            &cause,
            &[help].into_iter().chain(excerpt(&log)).collect::<Vec<_>>().join("\n"),
        ))
    }

    pub fn failure(&self, cause: &str, help: &str) -> Error {
        Error::new(format!("`{}` does not build: {cause}", self.subject), help)
    }

    /// `None` at the limit of its time or of its log.
    fn wait(&self, mut child: Child, log: &Path) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        let has_room = || fs::metadata(log).is_ok_and(|it| it.len() < MOST_LOG_BYTES);
        while started.elapsed() < self.time_limit && has_room() {
            match child.try_wait()? {
                None => std::thread::sleep(POLL),
                ended => return Ok(ended),
            }
        }
        child.kill()?;
        child.wait().map(|_| None)
    }
}

fn cannot_use_scratch(error: io::Error) -> Error {
    let title = format!("cannot keep the files of a build: {error}");
    Error::new(title, "make room in the folder for temporary files, or set TMPDIR to another")
}

fn is_error(line: &str) -> bool {
    let signs = ["error:", "Error:", "undefined reference", "multiple definition", "cannot find"];
    signs.iter().any(|sign| line.contains(sign)) && !line.starts_with("collect2")
}

/// The first error, or else the last words.
fn cause(log: &str) -> Option<String> {
    let mut lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().find(|line| is_error(line)).or(lines.next_back())?;
    // The linker begins with its own path.
    let line = line.split_once("ld: ").filter(|_| line.starts_with('/')).map_or(line, |it| it.1);
    Some(format!("{:.SHOWN_COLUMNS$}", line.trim_start_matches("./")))
}

/// The lines from just before the first error, or else the last ones.
fn excerpt(log: &str) -> impl Iterator<Item = String> {
    let first_error = log.lines().position(is_error).map(|line| line.saturating_sub(3));
    let start = first_error.unwrap_or(log.lines().count().saturating_sub(SHOWN_LINES));
    log.lines().skip(start).take(SHOWN_LINES).map(|line| format!("  {line:.SHOWN_COLUMNS$}"))
}

#[cfg(test)]
mod tests {
    use super::cause;

    #[test]
    fn the_cause_is_the_first_error_without_the_path_of_the_linker() {
        let compiler =
            "a.c: In function 'f':\na.c:1:2: warning: w\na.c:3:4: error: e\na.c:5:6: error: f";
        assert_eq!(cause(compiler).unwrap(), "a.c:3:4: error: e");
        let linker =
            "/opt/bin/ld: ./a.c:5: undefined reference to `f'\ncollect2: error: ld returned 1";
        assert_eq!(cause(linker).unwrap(), "a.c:5: undefined reference to `f'");
        assert_eq!(cause("one\nmake: *** No targets.\n\n").unwrap(), "make: *** No targets.");
        assert_eq!(cause(""), None);
    }
}
