//! What a sweep found: its machines, its points and their fronts.
//!
//! Invariant: [`Results`] is a pure function of the outline, the machines and the points, so it is
//! the same whichever threads, runs or shards measured them.

mod close_calls;
mod detail;
mod functions;
mod idle_axes;
mod metric;
mod names;
mod overall;
mod pareto;
mod ranking;
mod repeats;
mod settings;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use coresweep_discover::Instruction;
use coresweep_energy::{Basis, Consumption, Items};
use coresweep_hw::Clock;
use coresweep_machine::Label;
use coresweep_machine::timing::Cause;
use coresweep_workload::Until;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use close_calls::{CloseCall, TimeGap};
pub use detail::Detail;
pub use functions::{Functions, MOST_FUNCTIONS};
pub use idle_axes::IdleAxis;
pub use metric::{Better, Definition, Metric, Model, TIMES};
pub use names::Names;
pub use pareto::Standing;
pub use ranking::{Front, Ranking};
pub use settings::{Setting, Settings, Value};

/// How an axis that sets the length of a workload's input begins.
pub const INPUT_AXIS: &str = "input.";

/// As much of a study as ranking and reporting need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outline {
    pub name: String,
    pub description: String,
    pub axes: Vec<String>,
    /// The axes, and perhaps `core`, whose values each have a front of their own.
    pub conditions: Vec<String>,
    pub objectives: Vec<Metric>,
    pub limits: IndexMap<Metric, f64>,
    /// By workload. One that is not named has weight 1.
    pub weights: IndexMap<String, f64>,
    pub max_cycles: u64,
    /// By workload: where the study has its runs end.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub until: IndexMap<String, Until>,
    /// The memories for code and data are part of each point's area, and no larger than it needs.
    #[serde(default)]
    pub count_memory: bool,
    /// What to call things in tables and plots.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub names: IndexMap<String, String>,
    /// What the study names but has no point for, and why.
    pub left_out: Vec<String>,
}

/// A core with its extensions and settings, all named as the study names them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Design {
    pub core: Arc<str>,
    pub extensions: Arc<[String]>,
    pub settings: Settings,
    /// Absent if the machine cannot be built.
    pub hardware: Option<Arc<Hardware>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hardware {
    pub area_kge: f64,
    /// The part of the area that is the core without its extensions.
    pub core_kge: f64,
    /// The part of the area that rests on the estimator, and the part of that in the core.
    pub estimated_kge: f64,
    pub estimated_core_kge: f64,
    pub delay_ps: f64,
    /// Only stored shards can lack it.
    #[serde(default)]
    pub clock: Option<Clock>,
    pub items: Vec<AreaItem>,
    pub cycles_trust: Label,
    pub area_trust: Label,
    /// What each item of its energy rests on. Only stored shards can lack it.
    #[serde(default)]
    pub energy: Option<Items<Basis>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AreaItem {
    pub name: String,
    pub kge: f64,
    pub trust: Label,
}

/// One variant of one workload on one machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Point {
    /// An index into the machines.
    pub machine: usize,
    pub workload: Arc<str>,
    pub variant: Arc<str>,
    /// The values of the axes that change the software.
    pub options: Settings,
    /// A hash of its program, if an axis has a part in building that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// How `run` is told of its program, if not as `WORKLOAD:VARIANT`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invocation: Option<Box<Invocation>>,
    /// The fastest such point of a front is what the others are compared with.
    #[serde(rename = "baseline")]
    pub may_be_baseline: bool,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Outcome {
    Ok(Arc<Figures>),
    Failed { status: Arc<str>, cause: Arc<str> },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invocation {
    pub program: Vec<String>,
    pub arguments: Vec<String>,
}

impl Default for Outcome {
    fn default() -> Outcome {
        Outcome::Ok(Arc::default())
    }
}

impl Outcome {
    pub fn figures(&self) -> Option<&Figures> {
        match self {
            Outcome::Ok(figures) => Some(figures),
            Outcome::Failed { .. } => None,
        }
    }

    pub fn status(&self) -> &str {
        match self {
            Outcome::Ok(_) => "ok",
            Outcome::Failed { status, .. } => status,
        }
    }

    pub fn cause(&self) -> Option<&str> {
        match self {
            Outcome::Ok(_) => None,
            Outcome::Failed { cause, .. } => Some(cause),
        }
    }
}

/// What one good run measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    /// Whether the output was compared with an expected one.
    pub checked: bool,
    /// The run was ended at a time, so that it has no speed-up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_timed: bool,
    #[serde(flatten)]
    pub counts: BTreeMap<Metric, u64>,
    /// What throughput is counted over. A mean of these is no whole number.
    #[serde(default)]
    pub processed_bytes: Option<f64>,
    /// Only stored shards can lack it.
    #[serde(default)]
    pub consumption: Option<Consumption>,
    /// Zero unless the study counts the memories.
    #[serde(default)]
    pub memory_kge: f64,
    /// Cycles by cause, without the causes that cost none.
    #[serde(with = "as_map")]
    pub stalls: Box<[(Cause, u64)]>,
    /// A mean has none, and stored shards can lack them.
    #[serde(default)]
    pub functions: Functions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<Box<Detail>>,
}

/// A list of pairs is a fifth of the size of a map.
mod as_map {
    use super::{Cause, Deserialize, IndexMap};

    type Pairs = Box<[(Cause, u64)]>;

    pub fn serialize<S: serde::Serializer>(pairs: &Pairs, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(pairs.iter().copied())
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Pairs, D::Error> {
        Ok(IndexMap::<Cause, u64>::deserialize(from)?.into_iter().collect())
    }
}

impl Figures {
    pub fn count(&self, metric: Metric) -> u64 {
        self.counts.get(&metric).copied().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub study: Outline,
    pub machines: Vec<Design>,
    /// Every point, with a front for each workload, input size and condition.
    pub each: Ranking,
    /// The designs' means over workloads and input sizes. Empty if there is nothing to average.
    pub overall: Ranking,
    /// For each of those means, the points that it is the mean of.
    pub behind: Vec<Box<[usize]>>,
    /// By the name of an overall front: the points that would have added to it, but failed.
    pub failed: HashMap<String, Vec<usize>>,
    /// How many workloads have a point that ran well.
    pub good_workloads: usize,
    /// The settings that tell no machines apart: all that have one give it the same value.
    pub fixed: Settings,
    pub idle_axes: Vec<IdleAxis>,
    pub names: Names,
    /// By machine. Empty unless these are the results of a discovery.
    pub discovered: Vec<Vec<Instruction>>,
}

impl Results {
    pub fn new(study: Outline, machines: Vec<Design>, points: Vec<Point>) -> Results {
        let within_limits = |point: &Point| {
            let design = &machines[point.machine];
            let within = |(metric, limit): (&Metric, &f64)| {
                metric
                    .of(design, point)
                    .map_or(metric.is_latency(), |it| metric.keeps_to(*limit, it))
            };
            point.outcome.figures().is_some() && study.limits.iter().all(within)
        };
        let eligible: Vec<bool> = points.iter().map(within_limits).collect();
        let each = Ranking::new(&study, &machines, points, &eligible);
        let (means, behind) = overall::means(&study, &machines, &each);
        let is_eligible =
            |picks: &[usize]| picks.iter().all(|&it| each.standings[it].within_limits);
        let eligible = Vec::from_iter(behind.iter().map(|picks| is_eligible(picks)));
        let overall = Ranking::new(&study, &machines, means, &eligible);
        let only_value = |axis: &String| {
            let mut values = machines.iter().filter_map(|design| design.settings.get(axis));
            let first = values.next()?;
            values.all(|value| value == first).then(|| (axis.clone(), first.clone()))
        };
        let chosen = study.axes.iter().filter(|axis| !study.conditions.contains(axis));
        let fixed = chosen.filter_map(only_value).collect();
        let idle_axes = idle_axes::find(&study, &each.points);
        let (mut failed, mut good) = (HashMap::<_, Vec<usize>>::new(), HashSet::new());
        for (index, point) in each.points.iter().enumerate() {
            if point.outcome.figures().is_some() {
                good.insert(&point.workload);
            } else {
                let name = study.overall_name(&machines[point.machine], &point.options);
                failed.entry(name).or_default().push(index);
            }
        }
        let good_workloads = good.len();
        let (names, discovered) = (Names::new(&study, &machines), Vec::new());
        Results {
            study,
            machines,
            each,
            overall,
            behind,
            failed,
            good_workloads,
            fixed,
            idle_axes,
            names,
            discovered,
        }
    }
}

impl Design {
    pub fn clock(&self) -> Option<Clock> {
        self.hardware.as_ref()?.clock
    }
}

impl Outline {
    /// The first objective or limit that rests on the clock.
    pub fn timed_metric(&self) -> Option<Metric> {
        self.objectives.iter().chain(self.limits.keys()).copied().find(|it| it.needs_clock())
    }

    /// Whether time is an objective, by itself or as a throughput.
    fn ranks_by_time(&self) -> bool {
        self.objectives.iter().any(|&it| it == Metric::TimeNs || it.is_throughput())
    }

    /// What "faster" means here: time, if an objective rests on it and cycles are none.
    pub fn speed(&self) -> Metric {
        match self.ranks_by_time() && !self.objectives.contains(&Metric::Cycles) {
            true => Metric::TimeNs,
            false => Metric::Cycles,
        }
    }

    /// The baseline's [`speed`](Outline::speed) over a point's.
    pub fn speedup(&self) -> Metric {
        if self.speed() == Metric::TimeNs { Metric::TimeSpeedup } else { Metric::Speedup }
    }

    /// The name of the front on which a point competes: its workload and its conditions.
    pub fn front_name(&self, workload: &str, design: &Design, options: &Settings) -> String {
        let conditions = self.conditions.iter().filter_map(|name| match name.as_str() {
            "core" => Some(format!(", core={}", design.core)),
            _ => Some(format!(", {name}={}", options.get(name).or(design.settings.get(name))?)),
        });
        [workload.to_owned()].into_iter().chain(conditions).collect()
    }
}

/// Rounds to the three decimals that results keep, so that equal figures print and compare alike.
pub(crate) fn thousandths(value: f64) -> f64 {
    // Adding zero turns a negative zero into a plain one.
    (value * 1000.0).round() / 1000.0 + 0.0
}

#[cfg(test)]
mod tests;
