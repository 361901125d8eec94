//! `coresweep completions`: a script that completes commands and options in a shell.

use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use coresweep_source::Result;

use super::CommandLine;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let (mut command, mut script) = (CommandLine::command(), Vec::new());
        clap_complete::generate(self.shell, &mut command, "coresweep", &mut script);
        terminal::print(String::from_utf8_lossy(&script).trim_end())?;
        Ok(ExitCode::SUCCESS)
    }
}
