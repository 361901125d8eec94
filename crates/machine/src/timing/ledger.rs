//! Where the timing function books the cycles of one step.

use super::{Cause, Stalls};

/// Where an instruction is while cycles are lost, in the order in which that happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// It has not arrived.
    Fetch,
    /// It has been decoded, and waits for operands or for a unit.
    Operands,
    /// It is in execute, and may not begin yet.
    Admission,
    #[default]
    Execution,
    /// It has left execute, and nothing has followed.
    Refill,
}

/// Cycles that are lost in a row, to one cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    pub phase: Phase,
    pub cause: Cause,
    pub cycles: u64,
}

/// Stalls, counted in the signed cycles that the timeline uses.
#[derive(Default)]
pub(super) struct Ledger {
    pub stalls: Stalls,
    /// That of what is booked next.
    pub phase: Phase,
    /// Each booking, if those are wanted.
    pub journal: Option<Vec<Delay>>,
}

impl Ledger {
    /// Books `cycles`, or nothing if they are negative.
    pub fn book(&mut self, cause: Cause, cycles: i32) {
        let (phase, cycles) = (self.phase, u64::try_from(cycles).unwrap_or(0));
        self.stalls[cause] += cycles;
        if let Some(journal) = self.journal.as_mut().filter(|_| cycles > 0) {
            journal.push(Delay { phase, cause, cycles });
        }
    }

    /// Takes back some of the cycles that were booked first.
    pub fn unbook(&mut self, cause: Cause, cycles: i32) {
        let mut left = u64::from(cycles.unsigned_abs());
        self.stalls[cause] -= left;
        for delay in self.journal.iter_mut().flatten().filter(|it| it.cause == cause) {
            let taken = delay.cycles.min(left);
            (delay.cycles, left) = (delay.cycles - taken, left - taken);
        }
    }
}
