//! `coresweep leakage`: whether simulated power, time or addresses give a workload's secret away.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use coresweep_leakage::{Experiment, Model, Order, Settings};
use coresweep_report::leakage;
use coresweep_sim::Output;
use coresweep_source::{Error, Files, Result};

use crate::job::ProgramArguments;
use crate::progress::Progress;
use crate::status::verdict;
use crate::terminal;

#[derive(Args)]
#[command(mut_arg("engine", |engine| engine.hide(true)))]
#[command(mut_arg("max_cycles", |it| it.help("Fail if a run takes more cycles than this")))]
pub struct Arguments {
    /// How many traces to take, of both classes together
    #[arg(long, value_name = "N", default_value_t = Settings::default().traces)]
    traces: usize,
    /// Compare the classes' means (1) or their variances (2)
    #[arg(long, value_enum, default_value = "1")]
    order: OrderName,
    /// Sample the flip-flops that switch (distance), or those that are set (weight)
    #[arg(long, value_enum, ignore_case = true, default_value = "distance")]
    model: ModelName,
    /// The standard deviation of the Gaussian noise on each sample, in bits
    #[arg(long, value_name = "SIGMA", default_value_t = Settings::default().noise)]
    noise: f64,
    /// A larger |t| counts as leakage [default: 4.5, or more if chance alone could pass that]
    #[arg(long, value_name = "T")]
    threshold: Option<f64>,
    /// Set every mask to zero: a masked design should then leak
    #[arg(long)]
    zero_masks: bool,
    /// Draw the mean traces and t, as SVG or PNG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write the means and t of every sample
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Print one object, with every row
    #[arg(long)]
    json: bool,
    /// The rows to show of each table
    #[arg(long, value_name = "N", default_value_t = 8)]
    top: usize,
    /// How many threads to use [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    program: ProgramArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum OrderName {
    #[value(name = "1")]
    First,
    #[value(name = "2")]
    Second,
}

#[derive(Clone, Copy, ValueEnum)]
enum ModelName {
    Distance,
    Weight,
}

impl Arguments {
    /// It gives status 1 unless the workload passes.
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let is_png = self.plot.as_deref().map(is_png).transpose()? == Some(true);
        let settings = self.settings();
        let job = self.program.load(files, Output::Capture)?;
        let experiment = Experiment::new(&job.workload, &job.machine, &job.options, settings)?;
        self.plot.iter().chain(&self.csv).try_for_each(|path| files.refuse_overwrite(path))?;
        let assessment = {
            let progress = Progress::new("traces");
            experiment.assess(&|done| progress.show(done, settings.traces))?
        };

        let subject = job.title();
        if self.json {
            terminal::print_json(&assessment)?;
        } else {
            terminal::print(leakage::summary(&subject, &assessment, self.top).trim_end())?;
        }
        let draw = if is_png { leakage::write_png } else { leakage::write_svg };
        save(self.plot, |out| draw(&subject, &assessment, out))?;
        save(self.csv, |out| leakage::write_csv(&assessment, out))?;
        Ok(verdict(assessment.is_clean()))
    }

    fn settings(&self) -> Settings {
        Settings {
            traces: self.traces,
            order: Order::ALL[self.order as usize],
            model: match self.model {
                ModelName::Distance => Model::Distance,
                ModelName::Weight => Model::Weight,
            },
            noise: self.noise,
            threshold: self.threshold,
            zero_masks: self.zero_masks,
            threads: self.jobs,
        }
    }
}

fn is_png(plot: &Path) -> Result<bool> {
    match plot.extension().unwrap_or_default().to_ascii_lowercase() {
        ending if ending == "png" || ending == "svg" => Ok(ending == "png"),
        _ => {
            let title = format!("cannot tell what kind of plot `{}` is to be", plot.display());
            Err(Error::new(title, "end its name with `.svg` or `.png`"))
        }
    }
}

fn save(path: Option<PathBuf>, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let mut bytes = Vec::new();
    let saved = fill(&mut bytes).and_then(|()| std::fs::write(&path, bytes));
    saved.map_err(|error| terminal::unwritable(&path, &error))
}
