//! Traces of a run: a line for each instruction, its way through the stages, a timeline of
//! functions and units, and the waveforms of registers.
//!
//! Invariant: tracing changes no figure of the run. All here only watches the reference engine.

mod calls;
mod flow;
mod kanata;
mod perfetto;
mod request;
mod sink;
mod stages;
mod text;
mod tracer;
mod units;
mod visits;
mod waveform;

pub use calls::{Arrival, Calls, Frame, Stint};
pub use flow::{Flow, Flows};
pub use request::{Format, Request, cycle_range};
pub use stages::{Passage, Stager, Stretch};
pub use tracer::{Traced, Tracer, goes_on};
