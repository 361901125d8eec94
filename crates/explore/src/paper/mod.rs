//! Sets our figures beside a paper's. All that is known of a paper is in its `paper.toml`.

mod bench;
mod derived;
mod file;
mod formula;

use std::sync::Arc;

use coresweep_source::{Error, Files, Kind, Result, SourceFile};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use bench::{Bench, Cell};
pub use derived::Derived;
pub use file::paper_schema;
use file::{FigureFile, Formula, PaperFile};

pub struct Reproduction {
    pub name: String,
    pub citation: String,
    /// The rows of each figure.
    pub figures: Vec<Vec<Comparison>>,
    pub errors: Vec<String>,
}

/// Where our side of a figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// It is counted in a run.
    Simulated,
    /// It comes from a netlist.
    Estimated,
    /// A constant was fitted to the paper, so agreement is no evidence.
    Calibrated,
    /// We have no figure of our own.
    Quoted,
}

impl Basis {
    pub fn word(self) -> &'static str {
        match self {
            Basis::Simulated => "simulated",
            Basis::Estimated => "estimated",
            Basis::Calibrated => "calibrated to the paper",
            Basis::Quoted => "only quoted",
        }
    }
}

/// One published figure.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub paper: String,
    pub table: String,
    pub design: String,
    pub workload: String,
    pub metric: String,
    pub unit: String,
    /// As printed, even if that is an error.
    pub published: f64,
    pub ours: Option<f64>,
    pub basis: Basis,
    /// Absent if there is no tolerance to meet.
    pub within_tolerance: Option<bool>,
    pub tolerance_percent: Option<f64>,
    pub difference_percent: Option<f64>,
    /// What the paper should have printed.
    pub corrected: Option<f64>,
    pub compared: Option<Compared>,
    pub error: Option<String>,
    pub note: Option<String>,
    pub derived: Vec<Derived>,
}

/// What stands in for a figure that is not comparable itself.
#[derive(Clone, Debug, Serialize)]
pub struct Compared {
    pub what: String,
    pub published: f64,
    pub ours: f64,
}

impl Comparison {
    /// The paper's value and ours, as the tolerance tests them.
    pub fn sides(&self) -> (f64, Option<f64>) {
        match &self.compared {
            Some(compared) => (compared.published, Some(compared.ours)),
            None => (self.corrected.unwrap_or(self.published), self.ours),
        }
    }

    fn judged(mut self) -> Comparison {
        // Room for the rounding of floats, so that a tolerance of 0 can be met.
        const ROUNDING: f64 = 1e-9;
        if let (theirs, Some(ours)) = self.sides() {
            let percent = if ours == theirs { 0.0 } else { 100.0 * (ours - theirs) / theirs.abs() };
            self.difference_percent = percent.is_finite().then_some(percent);
            self.within_tolerance = self.tolerance_percent.map(|it| percent.abs() <= it + ROUNDING);
        }
        self
    }
}

/// Runs what the shipped paper `name`, or the paper's file at that path, needs. `constants` are
/// names and values that replace the file's.
pub fn reproduce(
    files: &Files,
    name: &str,
    constants: &[(String, String)],
) -> Result<Reproduction> {
    let location = files.find(&[Kind::Paper], name, None)?;
    let source = files.read_text(&location)?;
    source.require_format(1)?;
    let mut paper: PaperFile = source.parse_toml()?;
    for (name, value) in constants {
        derived::set_constant(&mut paper, name, value)?;
    }
    let name = crate::study::name_of(&location, "paper");
    let printed_in = paper.quoted_in.as_ref().unwrap_or(&name);
    let mut bench = Bench::new(files, &location, &paper);
    let figures = paper.figures.iter().map(|figure| rows(figure, &mut bench, &source, printed_in));
    let figures = figures.collect::<Result<_>>()?;
    Ok(Reproduction { name, citation: paper.citation, figures, errors: paper.errors })
}

fn rows(
    figure: &FigureFile,
    bench: &mut Bench,
    source: &Arc<SourceFile>,
    paper: &str,
) -> Result<Vec<Comparison>> {
    let basis = *figure.basis.get_ref();
    if (basis == Basis::Quoted) != figure.ours.is_none() {
        let help = "give `ours` a formula, or set `basis = \"quoted\"`, but not both";
        let error = Error::new("this figure's basis does not fit it", help);
        return Err(error.at(&source.span(figure.basis.span()), ""));
    }
    let mut rows = Vec::new();
    for (workload, values) in &figure.published {
        if values.get_ref().len() != figure.designs.len() {
            let title = format!("this row needs {} values, one a design", figure.designs.len());
            let error = Error::new(title, "write `nan` for a cell that the paper leaves empty");
            return Err(error.at(&source.span(values.span()), ""));
        }
        let cells = figure.designs.iter().zip(values.get_ref()).filter(|it| !it.1.is_nan());
        for (design, &published) in cells {
            let cell = Cell { design, workload, published };
            let mut value = |written: &Formula| {
                let mut lookup =
                    |name: &str, arguments: &[&str]| bench.look_up(cell, name, arguments);
                formula::evaluate(written.get_ref(), &mut lookup).map_err(|error| {
                    error.at(&source.span(written.span()), format!("for `{design}`, `{workload}`"))
                })
            };
            let compared = figure.compare.as_ref().map(|compare| -> Result<Compared> {
                let (published, ours) = (value(&compare.published)?, value(&compare.ours)?);
                Ok(Compared { what: compare.what.clone(), published, ours })
            });
            let row = Comparison {
                paper: paper.into(),
                table: figure.table.clone(),
                design: design.clone(),
                workload: workload.clone(),
                metric: figure.metric.clone(),
                unit: figure.unit.clone(),
                published,
                ours: figure.ours.as_ref().map(&mut value).transpose()?,
                basis,
                within_tolerance: None,
                tolerance_percent: figure.tolerance_percent,
                difference_percent: None,
                corrected: figure.corrected.as_ref().map(&mut value).transpose()?,
                compared: compared.transpose()?,
                error: figure.error.clone(),
                note: figure.note.clone(),
                derived: derived::evaluate(&figure.derived, bench, cell, source)?,
            };
            rows.push(row.judged());
        }
    }
    Ok(rows)
}
