//! What loads and stores cost. The pipeline books those that an instruction is certain to make,
//! and an engine the others, at the same prices.

use coresweep_ir::Accesses;

use super::class::{ATOMIC, CUSTOM, LOAD, STORE};
use super::{ClassId, Pipeline};

impl Pipeline {
    /// Their wait states, and what the core's own cost over a plain instruction, apart from the
    /// load or store that the class stands for.
    pub fn access_cycles(&self, class: ClassId, made: Accesses) -> u64 {
        let own = usize::from(class.0);
        let wait = u64::from(self.memory.pipeline_data_wait().unsigned_abs());
        let cost = |(kind, count): (usize, u32)| {
            let each = (self.classes[kind].cycles - self.base_cycles()).max(0).unsigned_abs();
            let further = count.saturating_sub((own == kind || own == ATOMIC).into());
            wait * u64::from(count) + u64::from(each) * u64::from(further)
        };
        // A unit wants its data in the cycle in which it asks, and CV-X-IF brings it in the next.
        let late = u64::from(own == CUSTOM && self.has_cvxif_unit) * u64::from(made.loads);
        late + [(LOAD, made.loads), (STORE, made.stores)].into_iter().map(cost).sum::<u64>()
    }

    /// Adds one to those that have been `made`, and gives what it costs.
    pub fn further_access(&self, class: ClassId, made: &mut Accesses, is_store: bool) -> u64 {
        let before = self.access_cycles(class, *made);
        made.add(is_store);
        self.access_cycles(class, *made) - before
    }

    /// How long an access waits before a device sees it.
    pub fn data_wait_at(&self, address: u32) -> u64 {
        self.memory.port_at(address).data_wait.unsigned_abs().into()
    }

    /// The second access of one that crosses a word's end.
    pub fn crossing_cycles(&self) -> u64 {
        1 + u64::from(self.memory.pipeline_data_wait().unsigned_abs())
    }
}
