//! `coresweep run`: one program on one machine.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use coresweep_sim::observers::{TRACE_HEADING, trace_line};
use coresweep_sim::{Output, Stop};
use coresweep_source::{Files, Result};
use coresweep_workload::{Run, Status};

use crate::job::ProgramArguments;
use crate::run_report::{Report, exit_code, failure, summary};
use crate::status::exit_status;
use crate::{gdb, terminal};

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
    /// Write a line for each instruction: cycle, address, disassembly, writes and stalls
    #[arg(long, value_name = "FILE", conflicts_with = "gdb")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArguments,
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let output = if self.json { Output::Capture } else { Output::Inherit };
        let job = self.program.load(files, output)?;
        let mut run = if self.gdb.is_some() { job.start() } else { job.start_interruptible() }?;
        let stop = match (self.gdb, &self.trace) {
            (Some(port), _) => gdb::serve(&mut run, &job.machine, port)?,
            (None, Some(path)) => trace(files, &mut run, path)?,
            (None, None) => run.resume(u64::MAX),
        };
        let measured = run.finish(stop)?;
        let mut notes = Vec::new();
        if self.json {
            terminal::print_json(&Report::new(&job, &measured)?)?;
            notes.extend(measured.warnings.iter().map(|warning| format!("warning: {warning}")));
        } else if !self.quiet && !matches!(measured.status, Status::Fault(_)) {
            notes.push(summary(&job, &measured));
        }
        notes.extend(failure(&measured.status).map(|error| error.to_string()));
        // The program's last line may have no end.
        if !self.json && !notes.is_empty() && measured.stdout.last().is_some_and(|&it| it != b'\n')
        {
            terminal::note("");
        }
        notes.into_iter().for_each(terminal::note);
        Ok(exit_status(exit_code(&measured.status)).into())
    }
}

fn trace(files: &Files, run: &mut Run, path: &Path) -> Result<Stop> {
    files.refuse_overwrite(path)?;
    let unwritable = |error| terminal::unwritable(path, &error);
    let mut file = BufWriter::new(File::create(path).map_err(unwritable)?);
    writeln!(file, "{TRACE_HEADING}").map_err(unwritable)?;
    let stop = run.observe(|executed, _| {
        writeln!(file, "{}", trace_line(executed)).err().map(unwritable).map(Stop::Fault)
    });
    file.flush().map_err(unwritable)?;
    Ok(stop)
}
