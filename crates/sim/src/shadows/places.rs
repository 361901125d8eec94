//! Where in the code the shadows spend their measured cycles.
//!
//! A *stretch* of code lies between two ends of functions, and is known by its first address.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Places {
    /// In order.
    starts: Vec<u32>,
    /// By stretch: the instructions, and the holds that all machines have.
    pub(super) common: BTreeMap<u32, u64>,
    /// How often each stretch has had the costs, or the encounter, with each number.
    pub(super) steps: FxHashMap<(u32, u32), u64>,
    pub(super) encounters: FxHashMap<(u32, u32), u64>,
}

impl Places {
    pub fn new(ends: impl Iterator<Item = u32>) -> Places {
        let mut starts = Vec::from_iter(ends.chain([0]));
        starts.sort_unstable();
        starts.dedup();
        Places { starts, ..Places::default() }
    }

    fn stretch(&self, address: u32) -> u32 {
        self.starts[self.starts.partition_point(|&start| start <= address) - 1]
    }

    /// Books one instruction's common cycles, and its steps as their costs and counts.
    pub fn book(&mut self, address: u32, common: u64, steps: impl Iterator<Item = (u32, u64)>) {
        let stretch = self.stretch(address);
        *self.common.entry(stretch).or_default() += common;
        for (costs, count) in steps.filter(|it| it.1 > 0) {
            *self.steps.entry((stretch, costs)).or_default() += count;
        }
    }

    pub fn encounter(&mut self, address: u32, number: u32) {
        *self.encounters.entry((self.stretch(address), number)).or_default() += 1;
    }
}
