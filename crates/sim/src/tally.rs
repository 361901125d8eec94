//! Counts of where cycles went, for a whole run or for one instruction.

use std::ops::Add;

use coresweep_machine::timing::Stalls;

/// Invariant: `cycles` is `instructions` plus all of `stalls`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub cycles: u64,
    pub instructions: u64,
    pub stalls: Stalls,
}

/// The instruction at one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProfileRow {
    pub address: u32,
    /// In the units of addresses.
    pub length: u32,
    /// How often it retired.
    pub executions: u64,
    pub stalls: Stalls,
}

impl Tally {
    pub fn new(instructions: u64, stalls: Stalls) -> Tally {
        Tally { cycles: instructions + stalls.values().sum::<u64>(), instructions, stalls }
    }

    /// The cycles of every cause, by the cause's name in files.
    pub fn named_stalls(&self) -> impl Iterator<Item = (String, u64)> {
        self.stalls.iter().map(|(cause, &cycles)| (cause.to_string(), cycles))
    }
}

impl ProfileRow {
    pub fn tally(&self) -> Tally {
        Tally::new(self.executions, self.stalls)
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
