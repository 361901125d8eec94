//! `coresweep compare`: a core's timing against a trace from its RTL.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use coresweep_sim::observers::{Comparison, Moment, Recorder, read_rtl_trace};
use coresweep_sim::{Output, Sim, Stop};
use coresweep_source::{Error, Files, Location, Result, count};

use crate::job::ProgramArguments;
use crate::machine::machine_name;
use crate::status::verdict;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// A line `cycle pc` for each instruction: decimal, then hexadecimal
    #[arg(long, value_name = "FILE")]
    rtl_trace: PathBuf,
    /// Print one object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    program: ProgramArguments,
}

impl Arguments {
    /// Like `diff`, it gives status 1 if the two differ.
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let job = self.program.load(files, Output::Capture)?;
        let location = Location::Disk(self.rtl_trace);
        let trace = read_rtl_trace(files, &location)?;
        let (mut run, mut recorder) = (job.start()?, Recorder::new(&trace));
        let stop =
            run.observe(|executed, _| (!recorder.observe(executed)).then_some(Stop::Exit(0)));
        if let Stop::Fault(error) = stop {
            return Err(error);
        }
        let comparison = recorder.finish(run.sim()).ok_or_else(|| {
            let title = format!(
                "the run does not follow `{location}`, which begins at {:#010x}",
                trace[0].1
            );
            Error::new(title, "check that the trace is of this very program")
        })?;
        if self.json {
            terminal::print_json(&comparison)?;
        } else {
            terminal::print(format!(
                "{} on {}, against {location}",
                job.workload.name,
                machine_name(&job.machine)
            ))?;
            terminal::print(describe(&comparison, run.sim()))?;
        }
        Ok(verdict(comparison.agrees()))
    }
}

fn describe(comparison: &Comparison, sim: &Sim) -> String {
    let Comparison { instructions, trace_instructions, rtl_cycles, cycles, .. } = *comparison;
    let moment = match comparison.moment {
        Moment::Issue => "begins to execute",
        Moment::End => "ends",
        Moment::Start => "is first in line",
    };
    let error = cycles as i64 - rtl_cycles as i64;
    let percent = 100.0 * error as f64 / rtl_cycles.max(1) as f64;
    let mut lines = vec![
        format!(
            "{instructions} of its {trace_instructions} lines compared, each as the cycle in which the instruction {moment}"
        ),
        format!("RTL {rtl_cycles} cycles, coresweep {cycles}: {error:+} ({percent:+.2}%)\n"),
    ];
    let place =
        |address| format!("{}: {}", sim.program().describe(address), sim.disassemble(address));
    lines.push(match &comparison.first_difference {
        None if comparison.agrees() => "The timing matches exactly.".into(),
        None => "The timing matches as far as it was compared.".into(),
        Some(first) => format!(
            "The first difference is instruction {}, at the RTL's cycle {}, of class `{}`:\n  {}\n  coresweep takes {} {}.",
            first.instruction,
            first.rtl_cycle,
            first.class,
            place(first.address),
            count(first.error.abs(), "cycle"),
            if first.error > 0 { "more" } else { "fewer" },
        ),
    });
    lines.extend(comparison.diverged.map(|(ours, theirs)| {
        format!(
            "After {instructions} instructions the paths part, as they do if a program reads the cycle count:\n  RTL        {}\n  coresweep  {}",
            place(theirs),
            place(ours)
        )
    }));
    lines.extend(comparison.ended_early.then(|| {
        "The run ends before the trace does: check that the trace is of this very build.".to_owned()
    }));
    lines.push(String::new());
    let heading = ["class", "instructions", "cycles", "differing", "error", "per differing"];
    let rows = comparison.classes.iter().map(|it| {
        let each =
            (it.differing > 0).then(|| format!("{:+.2}", it.error as f64 / it.differing as f64));
        let counts = [it.instructions, it.cycles, it.differing].map(|count| count.to_string());
        [
            vec![it.class.clone()],
            counts.to_vec(),
            vec![format!("{:+}", it.error), each.unwrap_or_default()],
        ]
        .concat()
    });
    lines.push(terminal::columns(
        [heading.map(String::from).to_vec()].into_iter().chain(rows),
        &[1, 2, 3, 4, 5],
    ));
    lines.join("\n")
}
