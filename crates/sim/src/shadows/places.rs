//! Where in the code the shadows spend their measured cycles.
//!
//! A *stretch* of code lies between two ends of functions, and is known by its first address.

use std::collections::BTreeMap;
use std::mem;

use rustc_hash::FxHashMap;

const RECENT: usize = 1 << 12;

#[derive(Default)]
pub(crate) struct Places {
    /// In order.
    starts: Vec<u32>,
    /// By stretch: the instructions, and the holds that all machines have.
    pub(super) common: BTreeMap<u32, u64>,
    /// How often each stretch has had the costs, or the encounter, with each number.
    pub(super) steps: FxHashMap<(u32, u32), u64>,
    encounters: FxHashMap<(u32, u32), u64>,
    /// Encounters by address that are not counted there yet. Most come again, and then need no search.
    recent: Vec<((u32, u32), u64)>,
}

impl Places {
    pub fn new(ends: impl Iterator<Item = u32>) -> Places {
        let mut starts = Vec::from_iter(ends.chain([0]));
        starts.sort_unstable();
        starts.dedup();
        Places { starts, recent: vec![Default::default(); RECENT], ..Places::default() }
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

    #[inline]
    pub fn encounter(&mut self, address: u32, number: u32) {
        let slot = (address / 2).wrapping_add(number.wrapping_mul(61)) as usize % RECENT;
        if self.recent[slot].0 != (address, number) {
            let ((address, number), count) =
                mem::replace(&mut self.recent[slot], ((address, number), 0));
            if count > 0 {
                *self.encounters.entry((self.stretch(address), number)).or_default() += count;
            }
        }
        self.recent[slot].1 += 1;
    }

    /// Each as its stretch, its number and a count. Some come more than once.
    pub fn encounters(&self) -> impl Iterator<Item = (u32, u32, u64)> {
        let recent = self.recent.iter().filter(|it| it.1 > 0);
        let recent =
            recent.map(|&((address, number), count)| (self.stretch(address), number, count));
        recent.chain(
            self.encounters.iter().map(|(&(stretch, number), &count)| (stretch, number, count)),
        )
    }
}
