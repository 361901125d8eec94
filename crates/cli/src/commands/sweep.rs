//! `coresweep sweep`: runs a study, here or on a cluster, and reports its fronts.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Args;
use coresweep_explore::{Event, JobArray, Part, Plan, Results, Shard, Study, write_file};
use coresweep_report::{Focus, paragraph, result_folder};
use coresweep_source::{Error, Files, Location, Result};

use crate::progress::Progress;
use crate::terminal;

/// Where each study's folder goes unless the user chooses. It tells git to ignore it.
const USUAL_OUT: &str = "coresweep-out";

#[derive(Args)]
pub struct Arguments {
    /// A study file, or the name of a shipped study
    study: String,
    /// Where the results go, and finished points are kept [default: coresweep-out/STUDY]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many points to run at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Check the study and count its points, but run none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    presentation: Presentation,
    /// Run only this share of the points, counted from 0, for `coresweep merge`
    #[arg(long, value_name = "I/N", conflicts_with = "slurm", help_heading = "Clusters")]
    shard: Option<Shard>,
    /// Run the shards as a Slurm job array, wait for them, and merge them
    #[arg(long, help_heading = "Clusters")]
    slurm: bool,
    /// How many tasks the array has [default: 16]
    #[arg(long, value_name = "N", requires = "slurm", help_heading = "Clusters")]
    tasks: Option<NonZeroUsize>,
    /// An option for `sbatch`, as in `--sbatch=--partition=short`
    #[arg(long, value_name = "OPTION", requires = "slurm", help_heading = "Clusters")]
    #[arg(allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

/// How results are shown, whichever command has them.
#[derive(Args)]
pub struct Presentation {
    /// Print and plot this workload's front, instead of those that sum the study up
    #[arg(long = "front", value_name = "NAME")]
    fronts: Vec<String>,
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        // The result files are written side by side too. If this fails, they get the usual threads.
        if let Some((jobs, processors)) = self.jobs.zip(std::thread::available_parallelism().ok()) {
            rayon::ThreadPoolBuilder::new()
                .num_threads(jobs.min(processors).get())
                .build_global()
                .ok();
        }
        let study = Study::load(files, &self.study)?;
        let plan = Plan::new(&study)?;
        if !self.presentation.fronts.is_empty() {
            Focus::check(plan.census().study, &self.presentation.fronts, &plan.front_names())?;
        }
        if self.dry_run {
            let notes = coresweep_report::refusals(&plan.refusals());
            terminal::print((coresweep_report::point_count(&plan.census()) + &notes).trim_end())?;
            return Ok(ExitCode::SUCCESS);
        }
        let out = self.out.clone().map_or_else(|| usual_folder(study.name()), Ok)?;
        result_folder(&out).claim(&study)?;
        let results = match self.shard {
            Some(shard) => {
                let path = self.run_here(&plan, shard, &out)?.save(&out)?;
                terminal::print(format!("Wrote shard {shard} to {}", path.display()))?;
                return Ok(ExitCode::SUCCESS);
            }
            None if self.slurm => self.run_on_slurm(&study, &plan, &out)?,
            None => self.run_here(&plan, Shard::WHOLE, &out)?.into_results(),
        };
        // The builds have read more files, and another sweep may have come first.
        result_folder(&out).claim(&study)?;
        self.presentation.report(&results, &out)
    }

    fn run_here(&self, plan: &Plan, shard: Shard, out: &Path) -> Result<Part> {
        let started = Instant::now();
        let progress = Progress::new("points");
        let threads = self.jobs.map(NonZeroUsize::get);
        let (part, tally) = plan.run(shard, &result_folder(out).store(), threads, &|it| {
            progress.show(it.done, it.total)
        })?;
        drop(progress);
        let shared = (tally.shared > 0).then(|| format!(" {} shared their runs.", tally.shared));
        terminal::note(format!(
            "Ran {} and reused {} of {} points in {:.1} s.{}\n",
            tally.done - tally.reused,
            tally.reused,
            tally.total,
            started.elapsed().as_secs_f64(),
            shared.unwrap_or_default()
        ));
        Ok(part)
    }

    fn run_on_slurm(&self, study: &Study, plan: &Plan, out: &Path) -> Result<Results> {
        let out = absolute(std::path::absolute(out))?;
        let study = match study.location() {
            Location::Disk(path) => absolute(std::path::absolute(path))?,
            Location::Shipped(_) => format!("@/{}", study.name()),
        };
        let program = absolute(std::env::current_exe())?;
        let mut command = vec![program, "sweep".into(), study, "--out".into(), out.clone()];
        command.extend(self.jobs.map(|jobs| format!("--jobs={jobs}")));
        let tasks = self.tasks.map(NonZeroUsize::get);
        let progress = Progress::new("shards");
        JobArray { command, out: Path::new(&out), tasks, options: &self.sbatch }.run(
            plan,
            |event| match event {
                Event::Submitted { job, tasks } => terminal::note(format!(
                    "Submitted Slurm job {job}, an array of {tasks}. It outlives this command: \
                     `scancel {job}` stops it, and the same command resumes."
                )),
                Event::Finished { shards, of } => progress.show(shards, of),
            },
        )
    }
}

/// The last words of a sweep, which has written some `more` files than the usual.
pub fn written_files(folder: &Path, more: &[String]) -> String {
    let names = Vec::from_iter(more.iter().map(String::as_str).chain(coresweep_report::FILES));
    let text = paragraph("", &format!("In {}: {}", folder.display(), names.join(" ")));
    format!("\n{}", text.trim_end())
}

pub fn usual_folder(name: &str) -> Result<PathBuf> {
    write_file(&Path::new(USUAL_OUT).join(".gitignore"), |out| writeln!(out, "*"))?;
    Ok(Path::new(USUAL_OUT).join(name))
}

/// A path as the text that a job's script needs.
fn absolute(path: std::io::Result<PathBuf>) -> Result<String> {
    let text = path.map_err(|error| error.to_string()).and_then(|path| {
        path.into_os_string().into_string().map_err(|path| format!("{path:?} is not UTF-8"))
    });
    let help = "keep coresweep, the study and `--out` in folders that every node can see";
    text.map_err(|cause| Error::new(format!("cannot name a file for Slurm: {cause}"), help))
}

impl Presentation {
    /// Writes the files and prints the summary. It is an error if no point at all ran well.
    pub fn report(&self, results: &Results, out: &Path) -> Result<ExitCode> {
        let focus = Focus::new(results, &self.fronts)?;
        let written = coresweep_report::write_all(results, &focus, out);
        terminal::print(coresweep_report::summary(results, &focus).trim_end())?;
        written?;
        terminal::print(written_files(out, &[]))?;
        if results.each.points.iter().all(|point| point.outcome.figures().is_none()) {
            let help = "results.json has the command that runs each point alone, and shows more";
            return Err(Error::new("every point failed", help));
        }
        Ok(ExitCode::SUCCESS)
    }
}
