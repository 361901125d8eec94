//! The verdicts of a test, and the instructions behind them.

use std::collections::BTreeMap;

use coresweep_taint::{Instruction, Verdict, describe};
use serde::Serialize;

use crate::moments::Totals;
use crate::threshold::{false_alarm_chance, usual_threshold};
use crate::trace::Switching;
use crate::tracer::Rig;
use crate::{Order, Settings};

/// Goes with every result.
pub const BLIND_SPOTS: &str = "The model sees architectural registers and the units' flip-flops. \
    It does not see glitches, combinational logic, the core's pipeline registers, buses, memories \
    or coupling. A pass is not evidence of security.";

#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    /// The largest |t| of the order that was asked for.
    pub max_t: f64,
    pub leaks: bool,
    /// A larger |t| counts as leakage.
    pub threshold: f64,
    #[serde(flatten)]
    pub timing: Verdict,
    /// The program enters the window more often than a trace has room for.
    pub has_untested_visits: bool,
    #[serde(flatten)]
    pub settings: Settings,
    pub seed: u64,
    pub fixed_traces: u64,
    pub random_traces: u64,
    pub samples: usize,
    pub leaking_samples: usize,
    /// The fewest and the most over all traces.
    pub window_cycles: [u64; 2],
    pub max_t_by_order: [f64; 2],
    /// That noise alone crosses the threshold somewhere, if samples are independent.
    pub false_alarm_chance: f64,
    pub peak: Sample,
    pub first_leak: Option<Sample>,
    /// The worst first.
    pub leaking_instructions: Vec<Leak>,
    pub blind_spots: &'static str,
    /// For each sample, by order.
    #[serde(skip)]
    pub t: [Vec<f64>; 2],
    /// For each sample, of the fixed class and of the random one.
    #[serde(skip)]
    pub means: [Vec<f64>; 2],
    /// For each sample, the address of its instruction.
    #[serde(skip)]
    pub addresses: Vec<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sample {
    pub t: f64,
    /// From the start of the window.
    pub cycle: usize,
    /// In an operation that ticks, how many ticks came before.
    pub tick: Option<u32>,
    #[serde(flatten)]
    pub instruction: Instruction,
}

#[derive(Clone, Debug, Serialize)]
pub struct Leak {
    #[serde(flatten)]
    pub worst: Sample,
    pub leaking_samples: usize,
}

impl Assessment {
    /// The second order is blind to means, so on its own it would pass what is not masked at all.
    pub fn is_clean(&self) -> bool {
        let leaks = self.leaks || self.max_t_by_order[0] > self.threshold;
        !leaks && self.timing.constant_time && !self.has_untested_visits
    }
}

pub(crate) struct Evidence {
    pub totals: Totals,
    pub owners: Vec<Switching>,
    pub timing: Verdict,
    pub has_untested_visits: bool,
}

impl Evidence {
    pub fn assess(self, rig: &Rig, settings: Settings, seed: u64) -> Assessment {
        let Evidence { totals: Totals { fixed, random, cycles, .. }, owners, timing, .. } = self;
        let by_order = Order::ALL.map(|order| fixed.welch(&random, order));
        let t = &by_order[settings.order.index()];
        let traces = fixed.count.min(random.count);
        let threshold = settings.threshold.unwrap_or_else(|| usual_threshold(t.len(), traces));
        let leaking: Vec<usize> = (0..t.len()).filter(|&at| t[at].abs() > threshold).collect();
        let mut by_address: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for &at in &leaking {
            by_address.entry(owners[at].pc).or_default().push(at);
        }

        let peak = largest(t, 0..t.len());
        let named = by_address.keys();
        let instructions = describe(&rig.sim, named.copied().chain([owners[peak].pc]).collect());
        let sample = |cycle: usize| Sample {
            t: t[cycle],
            cycle,
            tick: owners[cycle].tick,
            instruction: instructions[&owners[cycle].pc].clone(),
        };
        let leak = |cycles: Vec<usize>| Leak {
            leaking_samples: cycles.len(),
            worst: sample(largest(t, cycles)),
        };
        let mut leaks: Vec<Leak> = by_address.into_values().map(leak).collect();
        leaks.sort_by(|a, b| b.worst.t.abs().total_cmp(&a.worst.t.abs()));
        Assessment {
            max_t: t[peak].abs(),
            leaks: !leaking.is_empty(),
            has_untested_visits: self.has_untested_visits,
            threshold,
            timing,
            settings,
            seed,
            fixed_traces: fixed.count,
            random_traces: random.count,
            samples: t.len(),
            leaking_samples: leaking.len(),
            window_cycles: cycles,
            max_t_by_order: by_order.each_ref().map(|t| t[largest(t, 0..t.len())].abs()),
            false_alarm_chance: false_alarm_chance(threshold, t.len(), traces),
            peak: sample(peak),
            first_leak: leaking.first().map(|&cycle| sample(cycle)),
            leaking_instructions: leaks,
            blind_spots: BLIND_SPOTS,
            addresses: owners.iter().map(|owner| owner.pc).collect(),
            means: [fixed.mean, random.mean],
            t: by_order,
        }
    }
}

/// The first of `among` at which |t| is largest.
fn largest(t: &[f64], among: impl IntoIterator<Item = usize>) -> usize {
    among.into_iter().min_by(|&a, &b| t[b].abs().total_cmp(&t[a].abs())).unwrap_or(0)
}
