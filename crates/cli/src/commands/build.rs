//! `coresweep build`: writes out the program that `run` would run.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use coresweep_sim::Output;
use coresweep_source::{Error, Files, Result};

use crate::job::{ProgramArguments, UntilArgument};
use crate::rewriting::write_program;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// Where the program goes
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    until: UntilArgument,
    #[command(flatten)]
    program: ProgramArguments,
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let job = self.until.load(self.program, files, Output::Capture)?;
        let run = job.start()?;
        // Only now have the sources been read.
        files.refuse_overwrite(&self.output)?;
        let program = run.sim().program();
        let is_hex = self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("hex"));
        if is_hex && program.raw.starts_with(b"\x7fELF") {
            let help =
                "choose another ending; `coresweep asm` and `objcopy -O ihex` write Intel HEX";
            return Err(Error::new("this program is an ELF file, and not a HEX file", help));
        }
        write_program(&self.output, program)?;
        let (title, bytes, path) = (job.title(), program.code_bytes, self.output.display());
        terminal::print(format!("{title}: {bytes} bytes of code. Wrote {path}"))?;
        Ok(ExitCode::SUCCESS)
    }
}
