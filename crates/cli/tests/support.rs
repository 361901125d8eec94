//! Running the binary.

use std::path::Path;

use assert_cmd::Command;
pub use coresweep_testing::{Folder, files_under, project, tool_output};

/// How a command ended, and what it printed.
#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Requires one of our errors, whose message holds each of `parts`.
    pub fn failed_with(&self, parts: &[&str]) {
        let has_all = parts.iter().all(|part| self.stderr.contains(part));
        assert!(self.status == 125 && has_all, "no {parts:?} in:\n{}\n{self:?}", self.stderr);
    }
}

pub trait Shell {
    /// Runs `coresweep` here, with arguments that are separated by spaces.
    fn coresweep(&self, arguments: &str) -> Finished;
}

impl Shell for Folder {
    fn coresweep(&self, arguments: &str) -> Finished {
        coresweep_in(self.path(""), &arguments.split(' ').collect::<Vec<_>>())
    }
}

pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_coresweep"));
    command.env("CORESWEEP_CACHE", env!("CARGO_TARGET_TMPDIR"));
    command
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    assert!(!stderr.contains("panicked"), "{stderr}");
    Finished { status: output.status.code().unwrap(), stdout, stderr }
}

/// Runs `coresweep` in a folder.
pub fn coresweep_in(folder: impl AsRef<Path>, arguments: &[&str]) -> Finished {
    finish(command().current_dir(folder.as_ref()).args(arguments))
}

/// Runs `coresweep` at the root of the project.
pub fn coresweep(arguments: &[&str]) -> Finished {
    coresweep_in(project(""), arguments)
}

/// The first TOML file that a page of the manual shows.
pub fn example(page: &str) -> &str {
    let (_, block) = page.split_once("```toml").unwrap();
    &block[block.find('\n').unwrap()..block.find("```").unwrap()]
}
