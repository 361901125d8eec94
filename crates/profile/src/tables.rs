//! The ledger's cycles by function, by source line and by instruction, and the mix of instructions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use coresweep_program::Program;
use coresweep_sim::Tally;
use coresweep_workload::TaskFigures;
use indexmap::IndexMap;
use serde::Serialize;

/// Each has its costliest row first. All but `mix` add up to the measured cycles.
#[derive(Serialize)]
pub struct Tables {
    pub functions: Vec<Row>,
    /// Empty if the program was built without `-g`.
    pub lines: Vec<Row>,
    pub addresses: Vec<Row>,
    /// Empty unless several ran.
    pub tasks: Vec<TaskProfile>,
    pub mix: Vec<Class>,
    /// If not, no function has `calls` or `inclusive_cycles`.
    pub calls_followed: bool,
}

#[derive(Serialize)]
pub struct TaskProfile {
    #[serde(flatten)]
    pub figures: TaskFigures,
    pub functions: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    /// A function, `FILE:LINE`, or an instruction.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    pub cycles: u64,
    pub instructions: u64,
    /// The largest first.
    pub stalls: IndexMap<String, u64>,
    pub energy_nj: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inclusive_cycles: Option<u64>,
}

/// The instructions of one class of the core's timing that have retired.
#[derive(Serialize)]
pub struct Class {
    pub name: String,
    pub instructions: u64,
    /// The most frequent first.
    pub mnemonics: IndexMap<String, u64>,
}

/// One instruction: its address, its cycles and its energy.
pub(crate) type Entry = (u32, Tally, Option<f64>);

fn largest_first(counts: impl IntoIterator<Item = (String, u64)>) -> IndexMap<String, u64> {
    let mut counts: IndexMap<_, _> = counts.into_iter().filter(|it| it.1 > 0).collect();
    counts.sort_by(|_, a, _, b| b.cmp(a));
    counts
}

impl Row {
    pub(crate) fn new(name: String, tally: Tally, energy_nj: Option<f64>) -> Row {
        Row {
            name,
            address: None,
            function: None,
            cycles: tally.cycles,
            instructions: tally.instructions,
            stalls: largest_first(tally.named_stalls()),
            energy_nj: energy_nj.map(coresweep_energy::rounded),
            calls: None,
            inclusive_cycles: None,
        }
    }
}

pub(crate) fn costliest_first(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    let mut rows: Vec<Row> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.cycles));
    rows
}

pub(crate) fn grouped(entries: &[Entry], names: impl Iterator<Item = String>) -> Vec<Row> {
    let mut groups: IndexMap<String, (Tally, Option<f64>)> = IndexMap::new();
    for (&(_, more, nj), name) in entries.iter().zip(names) {
        let (tally, energy) = groups.entry(name).or_default();
        (*tally, *energy) = (*tally + more, nj.map(|nj| nj + energy.unwrap_or_default()));
    }
    costliest_first(groups.into_iter().map(|(name, (tally, nj))| Row::new(name, tally, nj)))
}

pub(crate) fn by_function(entries: &[Entry], program: &Program) -> Vec<Row> {
    grouped(entries, entries.iter().map(|it| program.function_name(it.0).into()))
}

/// From the counts by class and mnemonic.
pub(crate) fn mix(counts: BTreeMap<(String, String), u64>) -> Vec<Class> {
    let class = |own: &[((String, String), u64)]| Class {
        name: own[0].0.0.clone(),
        instructions: own.iter().map(|it| it.1).sum(),
        mnemonics: largest_first(own.iter().map(|((_, name), count)| (name.clone(), *count))),
    };
    let mut mix = Vec::from_iter(Vec::from_iter(counts).chunk_by(|a, b| a.0.0 == b.0.0).map(class));
    mix.sort_by_key(|it| Reverse(it.instructions));
    mix
}
