//! In which cycle each change of state shows, though an operation runs at once.

use std::sync::Arc;

use coresweep_ir::{Probing, Slot, Stmt, Value};

use crate::{Probe, Sim};

/// A slot has this value from this cycle on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub cycle: u64,
    pub slot: Slot,
    pub value: u64,
}

/// Gathers the changes that units and devices make during one instruction.
#[derive(Default)]
pub(crate) struct Waves {
    seen: Vec<u64>,
    pub changes: Vec<Change>,
}

struct Ticks;

impl Probing for Ticks {
    fn held(&self, _: &Stmt) -> &[(Value, u32)] {
        &[]
    }

    fn has_randomness(&self) -> bool {
        true
    }

    fn tells_time(&self) -> bool {
        true
    }
}

impl Waves {
    pub fn begin(&mut self, state: &[u64]) {
        state.clone_into(&mut self.seen);
        self.changes.clear();
    }
}

impl Probe for Waves {
    fn shows_from(&mut self, cycle: u64, slots: &[u64]) {
        for ((slot, seen), &value) in (0..).map(Slot).zip(&mut self.seen).zip(slots) {
            if std::mem::replace(seen, value) != value {
                self.changes.push(Change { cycle, slot, value });
            }
        }
    }
}

impl Sim {
    /// Starts or stops giving observers the [changes](crate::observers::Executed::changes) of each
    /// instruction. Either drops all decoded code. In between, use only the reference engine.
    pub fn time_changes(&mut self, is_on: bool) {
        if is_on != self.hart.tells_time() {
            self.hart.probing = is_on.then(|| Arc::new(Ticks) as Arc<dyn Probing>);
            self.code.forget_all(&mut self.ledger);
            self.around.handlers.clear();
        }
    }
}
