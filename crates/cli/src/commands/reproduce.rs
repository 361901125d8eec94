//! `coresweep reproduce`: our figures beside those of a paper.

use std::process::ExitCode;

use clap::Args;
use coresweep_explore::{Comparison, Reproduction, reproduce};
use coresweep_source::{Files, Kind, Result};
use serde::Serialize;

use crate::machine::assignment;
use crate::status::verdict;
use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    /// The name of a shipped paper, or a paper's file [default: every shipped paper]
    paper: Option<String>,
    /// Change one of the constants in the paper's file
    #[arg(long = "set", value_name = "CONSTANT=VALUE", value_parser = assignment, requires = "paper")]
    constants: Vec<(String, String)>,
    /// Print an array with an object for each published figure
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    figure: &'a Comparison,
    /// The errors that belong to no figure. Only a paper's first row has them.
    other_errors: &'a [String],
}

fn rows(paper: &Reproduction) -> impl Iterator<Item = Row<'_>> {
    let mut errors = paper.errors.as_slice();
    let figures = paper.figures.iter().flatten();
    figures.map(move |figure| Row { figure, other_errors: std::mem::take(&mut errors) })
}

impl Arguments {
    /// It gives status 1 if a figure is outside its tolerance.
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let names = self.paper.map_or_else(|| files.shipped_names(Kind::Paper), |name| vec![name]);
        let papers = names.iter().map(|name| reproduce(files, name, &self.constants));
        let papers = papers.collect::<Result<Vec<_>>>()?;
        if self.json {
            terminal::print_json(&papers.iter().flat_map(rows).collect::<Vec<_>>())?;
        } else {
            let texts: Vec<String> = papers.iter().map(coresweep_report::comparison).collect();
            terminal::print(texts.join("\n\n").trim_end())?;
        }
        let mut figures = papers.iter().flat_map(|paper| paper.figures.iter().flatten());
        Ok(verdict(figures.all(|it| it.within_tolerance != Some(false))))
    }
}
