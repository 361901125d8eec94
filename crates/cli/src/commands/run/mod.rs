//! `coresweep run`: one program on one machine.

mod tracing;

use std::process::ExitCode;

use clap::Args;
use coresweep_sim::Output;
use coresweep_source::{Files, Result};
use coresweep_workload::Status;

use crate::job::{ProgramArguments, UntilArgument};
use crate::run_report::{Report, exit_code, failure, summary};
use crate::status::exit_status;
use crate::{gdb, terminal};
use tracing::TraceArguments;

#[derive(Args)]
pub struct Arguments {
    /// Print one object, with the program's output inside it
    #[arg(long)]
    json: bool,
    /// Leave out the summary
    #[arg(long, short)]
    quiet: bool,
    /// Wait for GDB on this port of 127.0.0.1; 0 takes any free one
    #[arg(long, value_name = "PORT")]
    gdb: Option<u16>,
    #[command(flatten)]
    trace: TraceArguments,
    #[command(flatten)]
    until: UntilArgument,
    #[command(flatten)]
    program: ProgramArguments,
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let output = if self.json { Output::Capture } else { Output::Inherit };
        let job = self.until.load(self.program, files, output)?;
        let mut notes = Vec::new();
        let measured = match (self.gdb, &self.trace.path) {
            (Some(port), _) => {
                let mut run = job.start()?;
                let stop = gdb::serve(&mut run, &job.machine, port)?;
                run.finish(stop)?
            }
            (None, Some(path)) => {
                let (measured, warning) = self.trace.run(path, &job, files)?;
                notes.extend(warning.map(|warning| format!("warning: {warning}")));
                measured.mean()
            }
            (None, None) => job.run_each(|run| Ok(run.resume(u64::MAX)))?.mean(),
        };
        if self.json {
            terminal::print_json(&Report::new(&job, &measured)?)?;
            notes.extend(measured.warnings.iter().map(|warning| format!("warning: {warning}")));
        } else if !self.quiet && !matches!(measured.status, Status::Fault(_)) {
            notes.extend(measured.idle_fpu.iter().map(|warning| format!("warning: {warning}")));
            notes.push(summary(&job, &measured));
        }
        notes.extend(failure(&measured).map(|error| error.to_string()));
        // The program's last line may have no end.
        if !self.json && !notes.is_empty() && measured.stdout.last().is_some_and(|&it| it != b'\n')
        {
            terminal::note("");
        }
        notes.into_iter().for_each(terminal::note);
        Ok(exit_status(exit_code(&measured.status)).into())
    }
}
