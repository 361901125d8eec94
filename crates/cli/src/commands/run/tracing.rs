//! `run --trace`, and the options that limit a trace and choose its format.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use coresweep_source::{Error, Files, Result};
use coresweep_trace::{Format, Request, Tracer, cycle_range};
use coresweep_workload::{Measurement, Run};

use crate::job::Job;
use crate::terminal;

#[derive(Args)]
pub struct TraceArguments {
    /// Write a trace. Its ending chooses the format: .kanata or .kanata.log for Konata, .json for Perfetto, .vcd for a waveform viewer, and any other for text
    #[arg(long = "trace", id = "trace", value_name = "FILE", conflicts_with = "gdb")]
    pub path: Option<PathBuf>,
    /// The format of the trace, whatever its file is called
    #[arg(long, value_enum, ignore_case = true, value_name = "FORMAT", requires = "trace")]
    trace_format: Option<FormatName>,
    /// Trace only this function and all that runs until it returns, each time that it is called
    #[arg(long, value_name = "NAME", requires = "trace")]
    trace_function: Option<String>,
    /// Trace only from cycle FIRST up to, and not including, END. Either may be left out. The rest of the run keeps its speed
    #[arg(long, value_name = "FIRST..END", value_parser = cycle_range, requires = "trace")]
    trace_cycles: Option<Range<u64>>,
    /// Put only this extension, device or part of the core in a VCD; may be repeated [default: the core's registers and the added extensions]
    #[arg(long = "trace-unit", value_name = "NAME", requires = "trace")]
    trace_units: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// A line for each instruction: cycle, address, disassembly, writes and stalls
    Text,
    /// Each instruction's stages and stalls, as the log that Konata opens
    Kanata,
    /// A timeline of functions, interrupts and busy units, as the JSON that Perfetto opens
    Perfetto,
    /// The registers of the core and its units, cycle by cycle
    Vcd,
}

impl TraceArguments {
    fn request(&self, path: &Path, job: &Job) -> Result<Request> {
        let format = match self.trace_format {
            None => Format::of_file(path),
            Some(FormatName::Text) => Format::Text,
            Some(FormatName::Kanata) => Format::Kanata,
            Some(FormatName::Perfetto) => Format::Perfetto,
            Some(FormatName::Vcd) => Format::Vcd,
        };
        if format != Format::Vcd && !self.trace_units.is_empty() {
            let help = "end the file's name with `.vcd`, or add `--trace-format vcd`";
            return Err(Error::new("`--trace-unit` is only for a VCD", help));
        }
        // A machine that is too large to estimate keeps its core's period.
        let has_times = matches!(format, Format::Perfetto | Format::Vcd);
        let estimate = has_times.then(|| coresweep_hw::synthesise(&job.machine).ok()).flatten();
        Ok(Request {
            format,
            cycles: self.trace_cycles.clone().unwrap_or(0..u64::MAX),
            function: self.trace_function.clone(),
            units: self.trace_units.clone(),
            period_ps: estimate
                .map_or(job.machine.core.clock.period_ps.into(), |it| it.report.clock.period_ps),
            title: job.title(),
        })
    }

    /// Gives the sum of the runs, and a warning if the trace is not all that the user may expect.
    pub fn run(
        &self,
        path: &Path,
        job: &Job,
        files: &Files,
    ) -> Result<(Measurement, Option<String>)> {
        let (request, unwritable) =
            (self.request(path, job)?, |error| terminal::unwritable(path, &error));
        let (mut file, mut is_empty, mut is_partial) = (None, true, false);
        let measured = job.run_each(|run: &mut Run| {
            // Only text can begin again at cycle 0.
            if file.is_some() && request.format != Format::Text {
                is_partial = true;
                return Ok(run.resume(u64::MAX));
            }
            let tracer = Tracer::new(&request, run.sim())?;
            // Only now have the sources been read.
            files.refuse_overwrite(path)?;
            let file = match &mut file {
                Some(file) => file,
                None => file.insert(BufWriter::new(File::create(path).map_err(unwritable)?)),
            };
            let traced = tracer.record(run, file).map_err(unwritable)?;
            file.flush().map_err(unwritable)?;
            is_empty &= traced.is_empty;
            Ok(traced.stop)
        })?;
        let warning = match (&self.trace_function, &self.trace_cycles) {
            _ if !is_empty => is_partial.then(|| {
                "the trace is of the first input alone; choose another with `--input`".into()
            }),
            (Some(name), None) => {
                Some(format!("the trace is empty: `{name}` was never called, or it is inlined"))
            }
            (Some(name), Some(_)) => {
                Some(format!("the trace is empty: `{name}` did not run in those cycles"))
            }
            (None, Some(_)) => {
                Some("the trace is empty: no instruction began in those cycles".into())
            }
            (None, None) => None,
        };
        Ok((measured, warning))
    }
}
