//! `coresweep discover`: finds the instructions to add for some programs.

mod folder;
mod summary;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use coresweep_discover::discover;
use coresweep_report::Focus;
use coresweep_rewrite::Subject;
use coresweep_sim::Options;
use coresweep_source::{Error, Files, Result, suggest};
use coresweep_workload::RunOptions;
use folder::Folder;

use super::sweep::written_files;
use crate::job::Job;
use crate::machine::{MachineArguments, assignment, machine_name};
use crate::progress::Progress;
use crate::terminal;

const MOST_KGE: f64 = 1000.0;

#[derive(Args)]
pub struct Arguments {
    /// ELF, C or assembly files, folders with a workload.toml, or shipped workloads as NAME[:VARIANT]
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<String>,
    /// The programs' own arguments
    #[arg(last = true)]
    arguments: Vec<String>,
    /// The most area to add, with the interface
    #[arg(long, value_name = "X", default_value_t = 5.0, value_parser = budget)]
    budget_kge: f64,
    /// How much a program counts [default: 1 for each]
    #[arg(long = "weight", value_name = "PROGRAM=X", value_parser = weight)]
    weights: Vec<(String, f64)>,
    /// Refuse a program that is still running after this many cycles
    #[arg(long, value_name = "N", default_value_t = coresweep_rewrite::USUAL_MAX_CYCLES)]
    max_cycles: u64,
    /// Where the results go [default: coresweep-out/discover-PROGRAM]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: MachineArguments,
}

fn positive(text: &str, most: f64) -> std::result::Result<f64, String> {
    let number = text.trim().parse().ok().filter(|&it| it > 0.0 && it <= most);
    number.ok_or(format!("give a number above 0 and up to {most}"))
}

fn budget(text: &str) -> std::result::Result<f64, String> {
    positive(text, MOST_KGE)
}

fn weight(text: &str) -> std::result::Result<(String, f64), String> {
    let (name, value) = assignment(text)?;
    Ok((name, positive(&value, 1e9)?))
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let jobs = self.jobs(files)?;
        let weights = self.weights()?;
        let folder = Folder::claim(files, &self, &jobs)?;
        let progress = Progress::new("parts of the search");
        let subjects: Vec<Subject> = jobs.iter().map(Job::subject).collect::<Result<_>>()?;
        let programs = Vec::from_iter(subjects.iter().zip(weights.iter().copied()));
        let base = (&jobs[0].machine, self.machine.interface);
        let found = discover(files, base, &programs, self.budget_kge, &|done, all| {
            progress.show(done, all)
        })?;
        drop(progress);
        let results = folder.write(&found, &weights)?;
        let focus = Focus::new(&results, &[])?;
        coresweep_report::write_all(&results, &focus, &folder.path)?;
        if self.json {
            terminal::print_json(&summary::json(&found, &subjects, &folder, &results))?;
        } else {
            terminal::print(coresweep_report::summary(&results, &focus).trim_end())?;
            terminal::print(format!("\n{}", summary::text(&found, &subjects, self.budget_kge)))?;
            terminal::print(written_files(&folder.path, &folder.chosen_files()))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// All on the machine that the first one has.
    fn jobs(&self, files: &Files) -> Result<Vec<Job>> {
        let host = Options { arguments: self.arguments.clone(), ..Options::default() };
        let options =
            RunOptions { max_cycles: Some(self.max_cycles), host, ..RunOptions::default() };
        let (mut machine, mut jobs) = (self.machine.clone(), Vec::<Job>::new());
        for program in &self.programs {
            let job = Job::load(files, program, &machine, options.clone())?;
            machine.core.get_or_insert_with(|| job.machine.plain_core().core);
            if let Some(first) =
                jobs.first().filter(|it| machine_name(&it.machine) != machine_name(&job.machine))
            {
                let title =
                    format!("{} and {} need different machines", first.title(), job.title());
                return Err(Error::new(
                    title,
                    "give all the extensions that they need with `--ext`",
                ));
            }
            jobs.push(job);
        }
        Ok(jobs)
    }

    fn weights(&self) -> Result<Vec<f64>> {
        let mut weights = vec![1.0; self.programs.len()];
        for (name, weight) in &self.weights {
            let unknown = || {
                Error::new(
                    format!("`{name}` is not one of the programs"),
                    suggest(name, &self.programs),
                )
            };
            weights[self.programs.iter().position(|it| it == name).ok_or_else(unknown)?] = *weight;
        }
        Ok(weights)
    }
}
