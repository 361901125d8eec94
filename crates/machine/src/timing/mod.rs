//! When instructions run: a pure function from a small state and one instruction to the next state
//! and the cycles lost, by cause.
//!
//! Throughout, cycle 0 is the first in which the instruction could issue if nothing held it up, so
//! the previous instruction has paid for every cycle before it. Whatever is too large for the state
//! (caches and the branch predictor) is in [`OuterTiming`].

mod accesses;
mod cache;
pub(crate) mod class;
mod course;
mod cvxif;
mod detours;
mod directory;
mod dispatch;
mod facts;
mod foresight;
mod interrupt;
mod ledger;
mod lockstep;
mod looping;
mod offload;
mod outer;
mod overlapped;
mod pipeline;
mod pool;
mod predictor;
mod prefetch;
mod scoreboard;
mod sequential;
mod stages;
mod view;

use cache::Cache;
pub use cache::{Line, Lines};
pub use coresweep_core_file::{Cause, Stalls};
pub use course::{Course, Shape};
pub use detours::Detours;
pub use directory::Directory;
pub use facts::{ClassId, Dropped, Facts, Outcome};
pub use ledger::{Delay, Phase};
pub use offload::Offload;
pub use outer::{OuterTiming, Path, Side, Terms};
pub use pipeline::{Pipeline, PipelineState, Transition};
pub use pool::{Met, Pool, Share};
pub use predictor::{BranchKind, Entries, Predictor};
