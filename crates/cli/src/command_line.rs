//! The `coresweep` command.

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::CommandLine;
use crate::status::FAILED;
use crate::{files, terminal};

/// Every command and option, from which the manual's page of them is written.
pub fn grammar() -> clap::Command {
    CommandLine::command()
}

pub fn command_line() -> ExitCode {
    let result = CommandLine::parse().command.execute(&files());
    if let Some(reason) = coresweep_jit::unavailable() {
        terminal::note(format!(
            "note: the native engine cannot run here, so the slower reference engine did ({reason})"
        ));
    }
    result.unwrap_or_else(|error| {
        terminal::note(error);
        ExitCode::from(FAILED)
    })
}
