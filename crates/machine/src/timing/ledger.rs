//! Where the timing function books the cycles of one step.

use super::{Cause, Stalls};

/// Stalls, counted in the signed cycles that the timeline uses.
#[derive(Default)]
pub(super) struct Ledger(pub Stalls);

impl Ledger {
    /// Books `cycles`, or nothing if they are negative.
    pub fn book(&mut self, cause: Cause, cycles: i32) {
        self.0[cause] += u64::try_from(cycles).unwrap_or(0);
    }
}
