//! How many ports of the core's register file an operation needs in one cycle.

use std::collections::BTreeSet;

use coresweep_ir::StateId;

use crate::netlist::Net;

/// The registers that one cycle has reached by an index so far, over all the paths to a point.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    on_every_path: BTreeSet<Target>,
    on_some_path: BTreeSet<Target>,
    /// On any one path.
    most: usize,
}

impl Demand {
    /// Gives the ports that are then needed.
    pub fn add(&mut self, target: Target) -> usize {
        self.on_some_path.insert(target);
        self.most += usize::from(self.on_every_path.insert(target));
        self.most = self.most.min(self.on_some_path.len());
        self.most
    }

    pub fn join(&self, other: &Demand) -> Demand {
        Demand {
            on_every_path: &self.on_every_path & &other.on_every_path,
            on_some_path: &self.on_some_path | &other.on_some_path,
            most: self.most.max(other.most),
        }
    }
}

/// Something that takes its last write of a cycle at the clock edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Element(StateId, u32),
    /// The register of the core that this index picks.
    Addressed(StateId, Net),
    Jump,
    Alarm,
}
