//! When instructions run: a pure function from a small state and one instruction to the next state
//! and the cycles lost, by cause.
//!
//! Throughout, cycle 0 is the first in which the instruction could issue if nothing held it up, so
//! the previous instruction has paid for every cycle before it. Whatever is too large for the state
//! (caches and the branch predictor) is in [`OuterTiming`].

mod accesses;
mod cache;
pub(crate) mod class;
mod facts;
mod interrupt;
mod outer;
mod overlapped;
mod pipeline;
mod predictor;
mod prefetch;
mod scoreboard;
mod sequential;
mod view;

pub use cache::Cache;
pub use coresweep_core_file::{Cause, Stalls};
pub use facts::{ClassId, Facts, Outcome};
pub use outer::{DataTiming, InstructionCache, OuterTiming};
pub use pipeline::{Pipeline, PipelineState, Transition};
pub use predictor::{BranchKind, Predictor, Settled};
