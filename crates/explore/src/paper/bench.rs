//! Gives the names in a paper's formulas their values, running each program at most once.

use std::collections::HashMap;

use coresweep_machine::{Machine, Workshop};
use coresweep_source::{Error, Files, Location, Result, suggest};
use coresweep_workload::Workload;
use indexmap::IndexMap;

use super::file::{DesignFile, PaperFile};
use crate::results::INPUT_AXIS;
use crate::{Design, Metric, Settings, Value, measure};

/// How a paper's tables mark a figure that depends on no workload.
const NO_WORKLOAD: &str = "-";
/// In the name of a design, this stands for the figure's own.
const OWN_DESIGN: &str = "*";
const LUTS: &str = "luts";

type Numbers = IndexMap<String, f64>;

/// The published figure that a formula is evaluated for.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub design: &'a str,
    pub workload: &'a str,
    pub published: f64,
}

pub struct Bench<'a> {
    files: &'a Files,
    location: &'a Location,
    paper: &'a PaperFile,
    areas: HashMap<String, Numbers>,
    runs: HashMap<(String, String), Numbers>,
}

impl<'a> Bench<'a> {
    pub fn new(files: &'a Files, location: &'a Location, paper: &'a PaperFile) -> Bench<'a> {
        Bench { files, location, paper, areas: HashMap::new(), runs: HashMap::new() }
    }

    /// The arguments, if any, name another design and then another workload than the cell's.
    pub fn look_up(&mut self, cell: Cell, name: &str, arguments: &[&str]) -> Result<f64> {
        let (metric, place) = match (name, arguments) {
            ("published", []) => return Ok(cell.published),
            ("published", [metric, place @ ..]) => (Some(*metric), place),
            _ => (None, arguments),
        };
        if place.len() > 2 {
            let title = format!("`{name}` has too many arguments");
            return Err(Error::new(title, "name at most a design and a workload"));
        }
        let design = &place.first().unwrap_or(&OWN_DESIGN).replace(OWN_DESIGN, cell.design);
        let workload = place.get(1).copied().unwrap_or(cell.workload);
        if let Some(metric) = metric {
            return self.published(metric, design, workload);
        }
        let paper = self.paper;
        let constants = [
            paper.workloads.get(workload).map(|it| &it.constants),
            paper.designs.get(design).map(|it| &it.constants),
            Some(&paper.constants),
        ];
        if let Some(&constant) = constants.iter().flatten().find_map(|it| it.get(name)) {
            return Ok(constant);
        }
        let of_a_run = Metric::all().filter(|it| it.is_counted()).map(Metric::key);
        let needs_run = name.starts_with("stalls.") || of_a_run.clone().any(|key| key == name);
        let numbers =
            if needs_run { self.run(design, workload)? } else { self.area(design, name)? };
        numbers.get(name).copied().ok_or_else(|| {
            let declared = constants.iter().flatten().flat_map(|it| it.keys());
            let known = numbers.keys().chain(declared).map(String::as_str);
            let known = known.chain(of_a_run.map(|key| key as &str));
            Error::new(format!("unknown name `{name}`"), suggest(name, known))
        })
    }

    pub fn has_constant(&self, name: &str) -> bool {
        self.paper.constants.contains_key(name)
    }

    fn published(&self, metric: &str, design: &str, workload: &str) -> Result<f64> {
        let figures = self.paper.figures.iter().filter(|figure| figure.metric == metric);
        let mut values = figures.filter_map(|figure| {
            let row = figure.published.get(workload).or(figure.published.get(NO_WORKLOAD))?;
            row.get_ref().get(figure.designs.iter().position(|it| it == design)?).copied()
        });
        values.find(|value| !value.is_nan()).ok_or_else(|| {
            let title = format!("the file has no published `{metric}` of `{design}`, `{workload}`");
            Error::new(title, "add that figure, or correct the names")
        })
    }

    fn machine(&self, design: &str) -> Result<(&'a DesignFile, Machine)> {
        let Some(written) = self.paper.designs.get(design) else {
            let title = format!("the file has no `[designs.{design}]`");
            return Err(Error::new(title, suggest(design, self.paper.designs.keys())));
        };
        let (core, extensions) = (written.core.clone(), written.extensions.clone());
        let design = Design {
            core: core.into(),
            extensions: extensions.into(),
            settings: written.settings.clone().into(),
            hardware: None,
        };
        Ok((written, measure::build(&mut Workshop::new(self.files), self.location, &design)?))
    }

    /// Every number in the design's area report, by its name in `area --json`.
    /// LUTs take a mapping of their own, so they are counted only when `name` asks for them.
    fn area(&mut self, design: &str, name: &str) -> Result<&Numbers> {
        // A paper may have one machine under several names, such as once for each FPGA.
        let written = self.paper.designs.get(design);
        let machine = written.map(|it| (&it.core, &it.extensions, &it.settings));
        let key = format!("{machine:?} {}", name == LUTS);
        if !self.areas.contains_key(&key) {
            let machine = self.machine(design)?.1;
            let numbers = match name {
                LUTS => numbers(&HashMap::from([(LUTS, coresweep_hw::luts(&machine)?)])),
                _ => {
                    let report = coresweep_hw::estimate(&machine)?;
                    let clock = (Metric::ClockPs.key().to_owned(), report.clock.period_ps);
                    numbers(&report).into_iter().chain([clock]).collect()
                }
            };
            self.areas.insert(key.clone(), numbers);
        }
        Ok(&self.areas[&key])
    }

    fn run(&mut self, design: &str, workload: &str) -> Result<&Numbers> {
        let key = (design.to_owned(), workload.to_owned());
        if !self.runs.contains_key(&key) {
            self.runs.insert(key.clone(), self.measure(design, workload)?);
        }
        Ok(&self.runs[&key])
    }

    fn measure(&self, design: &str, workload: &str) -> Result<Numbers> {
        let (written, machine) = self.machine(design)?;
        let entry = self.paper.workloads.get(workload);
        let name = entry.and_then(|entry| entry.run.as_deref());
        let name = name.or(written.workload.as_deref()).unwrap_or(workload);
        let name = written.variant.as_ref().map_or(name.to_owned(), |it| format!("{name}:{it}"));
        let workload = Workload::load(self.files, &name, Some(self.location))?;
        let lengths = entry.into_iter().flat_map(|entry| &entry.input_bytes);
        let lengths: Settings = lengths
            .map(|(input, &bytes)| (format!("{INPUT_AXIS}{input}"), Value::Whole(bytes.into())))
            .collect();
        let mut options = measure::run_options(&lengths, crate::study::USUAL_MAX_CYCLES);
        options.region = entry.and_then(|entry| entry.region.clone());
        let measured = workload.run(workload.default_variant(), &machine, &options)?;
        if let Some(error) = measured.status.error() {
            let title = format!("`{name}` failed on `{design}`: {}", error.title());
            return Err(Error::new(title, error.help()));
        }
        let mut numbers = numbers(&measure::figures(&measured));
        let stalls = measured.region.named_stalls();
        numbers.extend(stalls.map(|(cause, cycles)| (format!("stalls.{cause}"), cycles as f64)));
        Ok(numbers)
    }
}

fn numbers(record: &impl serde::Serialize) -> Numbers {
    let record = serde_json::to_value(record).unwrap_or_default();
    let fields = record.as_object().into_iter().flatten();
    fields.filter_map(|(name, value)| Some((name.clone(), value.as_f64()?))).collect()
}
