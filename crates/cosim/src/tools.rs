//! Outside programs, and the folder that keeps what they make.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use coresweep_source::{Error, Result};

/// So many of a tool's last lines are shown when it fails.
const SHOWN_LINES: usize = 20;

pub fn failed_io(error: io::Error) -> Error {
    let help = "check `TMPDIR`, `CORESWEEP_CACHE` and the space on their disks";
    Error::new(format!("cannot keep the bench's files: {error}"), help)
}

pub fn cache() -> Result<PathBuf> {
    let folder = coresweep_workload::cache_folder().ok_or_else(|| {
        Error::new("there is no folder for the bench's files", "set `CORESWEEP_CACHE` to one")
    })?;
    let folder = std::path::absolute(folder.join("rtl")).map_err(failed_io)?;
    std::fs::create_dir_all(&folder).map_err(failed_io)?;
    Ok(folder)
}

pub fn execute(command: &mut Command, help: &str) -> Result<()> {
    let name = command.get_program().to_string_lossy().into_owned();
    let ended = command.stdin(Stdio::null()).output();
    let ended = ended.map_err(|error| Error::new(format!("cannot run `{name}`: {error}"), help))?;
    let said = String::from_utf8_lossy(&ended.stderr);
    let lines = Vec::from_iter(said.lines());
    let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
    ended
        .status
        .success()
        .then_some(())
        .ok_or_else(|| Error::new(format!("`{name}` failed:\n{last}"), help))
}
