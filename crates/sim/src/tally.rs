//! Counts of where cycles went, for a whole run or for one instruction.

use std::cmp::Reverse;
use std::ops::Add;

use coresweep_machine::timing::{Cause, Stalls};
use smallvec::SmallVec;

/// Invariant: `cycles` is `instructions` plus all of `stalls`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub cycles: u64,
    pub instructions: u64,
    pub stalls: Stalls,
}

/// The instruction at one address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProfileRow {
    pub address: u32,
    /// In the units of addresses.
    pub length: u32,
    /// How often it retired.
    pub executions: u64,
    /// Only the causes that it has, since a large program has millions of rows.
    stalls: SmallVec<[(Cause, u64); 1]>,
}

impl Tally {
    pub fn new(instructions: u64, stalls: Stalls) -> Tally {
        Tally { cycles: instructions + stalls.values().sum::<u64>(), instructions, stalls }
    }

    /// The causes that took cycles, the largest first.
    pub fn causes(&self) -> Vec<(Cause, u64)> {
        let mut causes = Vec::from_iter(self.stalls.into_iter().filter(|it| it.1 > 0));
        causes.sort_by_key(|it| Reverse(it.1));
        causes
    }

    /// The cycles of every cause, by the cause's name in files.
    pub fn named_stalls(&self) -> impl Iterator<Item = (String, u64)> {
        self.stalls.iter().map(|(cause, &cycles)| (cause.to_string(), cycles))
    }
}

impl ProfileRow {
    pub fn new(address: u32, length: u32, tally: Tally) -> ProfileRow {
        let stalls = tally.stalls.into_iter().filter(|&(_, cycles)| cycles > 0).collect();
        ProfileRow { address, length, executions: tally.instructions, stalls }
    }

    pub fn tally(&self) -> Tally {
        let mut stalls = Stalls::default();
        self.stalls.iter().for_each(|&(cause, cycles)| stalls[cause] = cycles);
        Tally::new(self.executions, stalls)
    }
}

impl Add for Tally {
    type Output = Tally;
    fn add(self, more: Tally) -> Tally {
        Tally::new(
            self.instructions + more.instructions,
            self.stalls.map(|cause, n| n + more.stalls[cause]),
        )
    }
}
