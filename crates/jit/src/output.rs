//! What the compiler and the code that it emits share.

use std::rc::Rc;
use std::sync::Arc;

use coresweep_sim::{Counter, Position, SiteId};

use crate::links::Links;
use crate::retime::Trace;
use crate::runtime::Mailbox;

/// What compiled code refers to.
pub struct Output {
    pub slots_address: usize,
    pub mailbox: Box<Mailbox>,
    pub links: Links,
    pub bails: Vec<Bail>,
    pub traces: Vec<Rc<Trace>>,
    pub counters: Vec<Counter>,
    pub tables: Vec<Arc<[u64]>>,
}

/// A place where compiled code leaves in the middle of a block.
pub struct Bail {
    /// The instruction that is to run next.
    pub position: Position,
    /// The number of the block's trace, and the instruction's index in it.
    pub trace: usize,
    pub index: usize,
    pub reason: Reason,
}

pub enum Reason {
    /// The instruction raises a trap, or needs to know what its fetch costs.
    Interpret,
    /// The check of these instructions' accesses has failed.
    Check {
        sites: Vec<SiteId>,
        failures: u64,
    },
    Endless,
}
