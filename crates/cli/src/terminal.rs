//! Writing to standard output and standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

pub use coresweep_report::columns;
use coresweep_source::{Error, Result};
use serde::Serialize;

/// Writes a line of results. A reader that has gone away, as `head` does, is not an error.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::new(
            format!("cannot write to standard output: {error}"),
            "check the place that it is sent to",
        )),
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).expect("our reports have only text for keys"))
}

pub fn unwritable(path: &Path, error: &io::Error) -> Error {
    let help = "check the folder, its permissions and the space on its disk";
    Error::new(format!("cannot write `{}`: {error}", path.display()), help)
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(text: impl Display) {
    writeln!(io::stderr(), "{text}").ok();
}
