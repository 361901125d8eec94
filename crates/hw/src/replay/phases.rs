//! What each phase of a long operation takes, so that only its control need run through the rest.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};

use super::Spent;
use crate::gates::{Switching, Wire};

/// A phase is known after so many cycles, or so many events.
const KNOWN: (f64, u64) = (4.0, 10_000);

/// A phase is a way from one set of ticks to the next.
pub struct Phases<'a> {
    control: &'a [Wire],
    /// The levels of those in the last cycle.
    last: u64,
    seen: FxHashMap<[u64; 2], (Spent, u64)>,
}

impl<'a> Phases<'a> {
    pub fn new(control: &'a [Wire]) -> Phases<'a> {
        Phases { control, last: 0, seen: FxHashMap::default() }
    }

    fn present(&self, gates: &Switching) -> [u64; 2] {
        let mut levels = FxHasher::default();
        self.control.iter().for_each(|&wire| levels.write_u8(1 + u8::from(gates.get(wire))));
        [self.last, levels.finish()]
    }

    /// Notes a cycle that has just settled.
    pub fn note(&mut self, gates: &Switching, spent: Spent, events: u64) {
        let phase = self.present(gates);
        let (sum, all_events) = self.seen.entry(phase).or_default();
        sum.add(spent, 1.0);
        *all_events += events;
        self.last = phase[1];
    }

    /// Runs `gates` up to a cycle of a phase that is not known, within so many cycles and events.
    pub fn skip(&mut self, gates: &mut Switching, cycles: f64, events: u64) -> Spent {
        let mut skipped = Spent::default();
        while skipped.cycles.round() < cycles && gates.events < events {
            gates.settle();
            let phase = self.present(gates);
            let is_known = |it: &&(Spent, u64)| it.0.cycles >= KNOWN.0 || it.1 >= KNOWN.1;
            let Some((sum, _)) = self.seen.get(&phase).filter(is_known) else { break };
            skipped.add(*sum, 1.0 / sum.cycles);
            self.last = phase[1];
            gates.clock();
        }
        skipped
    }
}
