//! `coresweep profile`: where the cycles and the energy of the measured region go.

mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use coresweep_profile::{Page, Profiler, Sources, Tables, Wishes};
use coresweep_sim::Output;
use coresweep_source::{Error, Files, Result};
use coresweep_workload::{Measurement, Status};
use indexmap::IndexMap;
use serde::Serialize;

use crate::breakdown::{self, Breakdown};
use crate::costs::{Costs, EnergyReport};
use crate::job::{Job, ProgramArguments, UntilArgument};
use crate::machine::machine_name;
use crate::run_report::{exit_code, failure, stalls};
use crate::status::exit_status;
use crate::terminal;
use text::Text;

#[derive(Args)]
pub struct Arguments {
    /// Print one object, with every row
    #[arg(long)]
    json: bool,
    /// The rows to show of each table
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    /// Give call counts and inclusive cycles even for a run of more than a million instructions. This uses the reference engine
    #[arg(long)]
    calls: bool,
    /// Write a page with source and disassembly by line, and the stages of the hottest loop
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Let the page show source files from this folder too, and look there first; may be repeated
    #[arg(long, value_name = "DIR", requires = "html")]
    sources: Vec<PathBuf>,
    /// Write call stacks for a flame graph. This uses the reference engine
    #[arg(long, value_name = "FILE")]
    folded: Option<PathBuf>,
    #[command(flatten)]
    until: UntilArgument,
    #[command(flatten)]
    program: ProgramArguments,
}

#[derive(Serialize)]
struct Report<'a> {
    status: &'static str,
    cycles: u64,
    stalls: IndexMap<String, u64>,
    /// A machine that is too large to estimate has none.
    #[serde(flatten)]
    energy: Option<EnergyReport>,
    #[serde(flatten)]
    tables: &'a Tables,
    #[serde(flatten)]
    breakdown: Breakdown,
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        if let Some(folder) = self.sources.iter().find(|it| !it.is_dir()) {
            let title = format!("`{}` is no folder", folder.display());
            return Err(Error::new(
                title,
                "give `--sources` a folder that holds the program's source files",
            ));
        }
        let whole = |path: &PathBuf| std::path::absolute(path).ok();
        if self.html.as_ref().zip(self.folded.as_ref()).is_some_and(|(a, b)| whole(a) == whole(b)) {
            return Err(Error::new(
                "`--html` and `--folded` both name one file",
                "give each its own",
            ));
        }
        let job = self.until.load(self.program, files, Output::Capture)?;
        let wishes =
            Wishes { calls: self.calls, stacks: self.folded.is_some(), loops: self.html.is_some() };
        let mut profiler = Profiler::new(wishes, &job.workload, &job.machine, &job.options);
        let measured = job.run_each(|run| {
            self.folded.iter().chain(&self.html).try_for_each(|it| files.refuse_overwrite(it))?;
            profiler.run(run)
        })?;
        let costs = Costs::new(&job.machine, &measured).ok();
        let tariff = costs.as_ref().map(|it| (it.tariff(), it.area().clock.period_ps));
        let profile = profiler.finish(&measured, tariff);
        let report = Report {
            status: measured.status.name(),
            cycles: measured.region.cycles,
            stalls: stalls(&measured.region),
            energy: costs.map(|it| it.energy()),
            tables: &profile.tables,
            breakdown: Breakdown::new(&measured),
        };
        match self.json {
            true => terminal::print_json(&report)?,
            false => print(&job, &measured, &report, self.top)?,
        }
        failure(&measured).into_iter().for_each(terminal::note);

        // The page comes first, since it reads sources that no output may replace.
        let page = self.html.as_ref().map(|path| {
            let page = Page {
                title: &job.title(),
                machine: &job.machine,
                measured: &measured,
                profile: &profile,
            };
            (
                path,
                page.html(&Sources {
                    files,
                    origin: &job.workload.location,
                    folders: &self.sources,
                }),
            )
        });
        let lines = profile.folded.iter().map(|(stack, cycles)| format!("{stack} {cycles}\n"));
        let folded = self.folded.as_ref().map(|path| (path, lines.collect()));
        page.into_iter().chain(folded).try_for_each(|(path, text)| write(files, path, text))?;
        // The profile of a program that exits with an error is still what was asked for.
        let has_exited = matches!(measured.status, Status::NonZeroExit(_));
        Ok(if has_exited {
            ExitCode::SUCCESS
        } else {
            exit_status(exit_code(&measured.status)).into()
        })
    }
}

fn write(files: &Files, path: &Path, text: String) -> Result<()> {
    files.refuse_overwrite(path)?;
    std::fs::write(path, text).map_err(|error| terminal::unwritable(path, &error))
}

fn print(job: &Job, measured: &Measurement, report: &Report, top: usize) -> Result<()> {
    let &Report { cycles, tables, .. } = report;
    let runs = match measured.cases.len() {
        0 | 1 => String::new(),
        count => format!(" in {count} runs"),
    };
    terminal::print(format!(
        "{} on {}: {cycles} cycles{runs}",
        job.workload.name,
        machine_name(&job.machine)
    ))?;
    if let Some(energy) = &report.energy {
        terminal::print(terminal::columns(energy.rows(), &[1]))?;
    }
    let parts = [terminal::columns(breakdown::rows(measured), &[1]), breakdown::tables(measured)];
    parts.into_iter().filter(|it| !it.is_empty()).try_for_each(terminal::print)?;
    terminal::print(Text { tables, cycles, top }.all())
}
