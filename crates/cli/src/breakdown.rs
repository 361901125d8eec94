//! What `run` and `profile` say of interrupts, of several inputs, of named regions and of tasks.

use coresweep_source::share;
use coresweep_workload::{Case, Measurement, RegionFigures};
use indexmap::IndexMap;
use serde::Serialize;

use crate::terminal;

/// The figures of a run beyond its totals.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The region's cycles in which the core was not asleep.
    pub busy_cycles: u64,
    /// Those whose handlers began in the region.
    pub interrupts: u64,
    /// In cycles, from a line's rise to its handler's first instruction.
    pub worst_interrupt_latency: Option<u64>,
    pub mean_interrupt_latency: Option<f64>,
    /// The workload's named regions.
    pub regions: Vec<RegionFigures>,
    /// The region's cycles on the slowest input.
    pub worst_cycles: u64,
    /// Empty unless the workload has several sets of inputs.
    pub runs: Vec<InputRun>,
}

/// The run on one set of inputs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InputRun {
    /// Its first file, or else its number.
    pub name: String,
    pub cycles: u64,
    /// In hexadecimal.
    pub outputs: IndexMap<String, String>,
}

impl Breakdown {
    pub(crate) fn new(measured: &Measurement) -> Breakdown {
        let run = |Case { name, cycles, outputs }: &Case| InputRun {
            name: name.clone(),
            cycles: *cycles,
            outputs: in_hexadecimal(outputs),
        };
        Breakdown {
            busy_cycles: measured.busy_cycles(),
            interrupts: measured.latency.count,
            worst_interrupt_latency: measured.latency.worst(),
            mean_interrupt_latency: measured.latency.mean(),
            regions: measured.region_figures(),
            worst_cycles: measured.worst_cycles(),
            runs: measured.cases.iter().map(run).collect(),
        }
    }
}

pub fn in_hexadecimal(outputs: &IndexMap<String, Vec<u8>>) -> IndexMap<String, String> {
    outputs.iter().map(|(name, bytes)| (name.clone(), hex::encode(bytes))).collect()
}

/// For a table of names, figures and remarks.
pub fn rows(measured: &Measurement) -> Vec<Vec<String>> {
    let Measurement { latency, cases, .. } = measured;
    let worst = measured.worst_case().map(|Case { name, cycles, .. }| match cases.len() {
        1 => vec!["  input".into(), String::new(), name.clone()],
        count => vec![
            "  worst cycles".into(),
            cycles.to_string(),
            format!("on {name}, of {count} inputs"),
        ],
    });
    let interrupts = latency.mean().map(|mean| {
        let remark = format!("latency in cycles: worst {}, mean {mean:.1}", latency.worst);
        vec!["  interrupts".into(), latency.count.to_string(), remark]
    });
    worst.into_iter().chain(interrupts).collect()
}

/// Of the named regions and of the tasks, if there are any. Each follows an empty line.
pub fn tables(measured: &Measurement) -> String {
    let has_tasks = !measured.tasks.is_empty();
    let regions = measured.region_figures().into_iter().map(|region| {
        let mean = |it: Option<f64>| it.map_or("-".into(), |it| format!("{it:.1}"));
        let worst = |it: Option<u64>| it.map_or("-".into(), |it| it.to_string());
        let mut row = vec![region.name, region.visits.to_string(), region.cycles.to_string()];
        row.extend([mean(region.mean_cycles), worst(region.worst_cycles)]);
        row.extend([mean(region.mean_own_cycles), worst(region.worst_own_cycles)]);
        row
    });
    let headings = ["region", "visits", "cycles", "mean", "worst", "own mean", "own worst"];
    let regions = table(&headings[..if has_tasks { 7 } else { 5 }], regions);
    let tasks = measured.tasks.iter().map(|task| {
        let share = share(task.cycles, measured.region.cycles);
        let mut row = vec![task.name.clone(), task.cycles.to_string(), share];
        row.extend([task.turns, task.stack_bytes].map(|it| it.to_string()));
        row.push(format!("{:08x}", task.stack_top));
        row
    });
    let tasks = table(&["task", "cycles", "share", "turns", "stack bytes", "from"], tasks);
    Vec::from_iter(regions.into_iter().chain(tasks)).join("\n")
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Option<String> {
    let mut all = vec![Vec::from_iter(headings.iter().map(|it| it.to_string()))];
    all.extend(rows);
    for row in &mut all {
        row.truncate(headings.len());
        row[0].insert_str(0, "  ");
    }
    let numeric = Vec::from_iter(1..headings.len());
    (all.len() > 1).then(|| format!("\n{}", terminal::columns(all, &numeric)))
}
