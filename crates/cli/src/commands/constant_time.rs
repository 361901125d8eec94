//! `coresweep constant-time`: whether a workload's secret reaches a branch, an address or a duration.

use std::process::ExitCode;

use clap::Args;
use coresweep_report::leakage::timing_summary;
use coresweep_sim::Output;
use coresweep_source::{Files, Result};

use crate::job::ProgramArguments;
use crate::status::verdict;
use crate::terminal;

#[derive(Args)]
#[command(mut_arg("engine", |engine| engine.hide(true)))]
#[command(mut_arg("max_cycles", |it| it.help("Fail if a run takes more cycles than this")))]
pub struct Arguments {
    /// Print one object, with every row
    #[arg(long)]
    json: bool,
    /// The rows to show
    #[arg(long, value_name = "N", default_value_t = 40)]
    top: usize,
    #[command(flatten)]
    program: ProgramArguments,
}

impl Arguments {
    /// It gives status 1 if the secret does.
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let job = self.program.load(files, Output::Capture)?;
        let found = coresweep_taint::check(&job.workload, &job.machine, &job.options)?;
        match self.json {
            true => terminal::print_json(&found)?,
            false => terminal::print(timing_summary(&job.title(), &found, self.top).trim_end())?,
        }
        Ok(verdict(found.constant_time))
    }
}
