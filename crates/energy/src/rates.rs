//! What each operation of the added extensions took on average, from a run's sample of it.

use coresweep_hw::{Spent, Stimulus, Synthesis, UnitGates};
use coresweep_sim::{Drawn, Use};
use coresweep_spec::{Isa, OperationId};
use coresweep_workload::Activity;
use indexmap::IndexMap;

/// An operation's draws are simulated until they have had this many events. So a small circuit, whose
/// energy varies most, gets many draws, and a large one few.
const ENOUGH_EVENTS: u64 = 60_000;

#[derive(Clone, Default)]
pub struct Rates {
    pub(crate) operations: IndexMap<OperationId, Spent>,
    /// By unit, for each write to a register that it watches.
    pub(crate) disturbances_pj: Vec<f64>,
}

fn stimulus(used: &Use) -> Stimulus<'_> {
    let &Use {
        operation,
        inputs,
        access_bits,
        pc,
        next_pc,
        ref slots,
        ref loaded,
        cycles,
        is_followed,
    } = used;
    Stimulus { operation, inputs, access_bits, pc, next_pc, slots, loaded, cycles, is_followed }
}

impl Rates {
    pub fn new(isa: &Isa, synthesis: &Synthesis, activity: &Activity) -> Rates {
        let mut rates = Rates::default();
        for unit in &synthesis.units {
            let own = activity
                .sample
                .iter()
                .filter(|&(&operation, _)| isa.unit_of(operation) == Some(unit.module));
            for (&operation, draws) in own.clone() {
                rates.operations.insert(operation, mean(unit, draws.iter()));
            }
            let last =
                own.filter_map(|(_, draws)| draws.front()).next().map(|it| stimulus(&it.own));
            let is_watching = !unit.watched_registers().is_empty();
            rates.disturbances_pj.push(if is_watching {
                unit.replay().disturbance_pj(last)
            } else {
                0.0
            });
        }
        rates
    }
}

fn mean<'a>(unit: &UnitGates, draws: impl Iterator<Item = &'a Drawn>) -> Spent {
    let (mut replay, mut measured, mut least_weight) = (unit.replay(), Vec::new(), 0.0);
    let began = replay.events();
    for Drawn { before, own, weight, priority } in draws {
        // A draw without priority was made only in case there would be no other.
        if !measured.is_empty() && (replay.events() - began >= ENOUGH_EVENTS || *priority == 0.0) {
            least_weight = *priority;
            break;
        }
        measured.push((replay.measure(before.as_deref().map(stimulus), stimulus(own)), *weight));
    }
    let weight = |own: f64| own.max(least_weight).max(1.0);
    let all: f64 = measured.iter().map(|it| weight(it.1)).sum();
    let mut mean = Spent::default();
    measured.into_iter().for_each(|(spent, own)| mean.add(spent, weight(own) / all));
    mean
}
