//! What the reference engine notes of each instruction.

use std::sync::Arc;

use coresweep_ir::{Access, Note};
use coresweep_machine::timing::{Cause, Outcome};

use crate::{SiteId, StepId};

/// What the last instruction did.
#[derive(Debug, Default)]
pub struct Record {
    pub transfers: Vec<Transfer>,
    pub holds: Vec<(Cause, u64)>,
    pub outcome: Outcome,
    /// None if it was stopped before it took any time.
    pub step: Option<(SiteId, StepId)>,
    /// It changed memory, or depended on the host.
    pub(crate) made_progress: bool,
    pub(crate) read_clock: bool,
    /// It stored to an address that the host watches.
    pub(crate) told_host: bool,
    /// Kept only for a [stream](crate::Sim::stream).
    pub(crate) events: Option<Vec<Event>>,
}

/// A load or store of the instruction's own.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub access: Access,
    pub address: u32,
    pub value: u32,
}

/// Something within an instruction that may take time. It is the same on every core.
#[derive(Clone, Debug)]
pub enum Event {
    Fetch,
    /// A load or store of the instruction's own, at an address in bytes.
    Access(Access, u64),
    Note(Note, Vec<u64>),
    /// The body of a trap or of a mapped register begins, with the class that it names and its
    /// address on the bus.
    Enter(Option<Arc<str>>, Option<u32>),
    Leave,
}
