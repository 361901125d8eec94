//! `coresweep disasm`: a program's code as text.

use std::process::ExitCode;

use clap::Args;
use coresweep_source::{Files, Result};
use coresweep_workload::RunOptions;

use crate::job::Job;
use crate::machine::MachineArguments;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// A program file, a folder with a workload.toml, or a shipped workload as NAME[:VARIANT]
    program: String,
    #[command(flatten)]
    machine: MachineArguments,
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let job = Job::load(files, &self.program, &self.machine, RunOptions::default())?;
        let build =
            job.workload.build(job.workload.default_variant(), &job.machine, &job.options)?;
        let machine = job.machine.in_byte_order(files, build.program.big_endian)?;
        terminal::print(coresweep_asm::listing(&machine.isa, &build.program))?;
        Ok(ExitCode::SUCCESS)
    }
}
