//! The native engine: compiles the paths that a program keeps taking, from the flat IR that the
//! reference engine runs.
//!
//! It knows no instruction set and no pipeline. A *trace* is [recorded](record) while the
//! reference engine runs it, so compiled code only counts the traces that it completes. Where the
//! program goes otherwise, a guard leaves by an [exit], and a hot exit gets a trace of its own.

mod allocate;
mod budget;
mod builder;
mod cache;
mod dispatch;
mod economy;
mod entries;
mod executable;
mod exit;
mod extent;
mod host;
mod lir;
mod liveness;
mod record;
mod runtime;
mod tracing;

use coresweep_sim::{Sim, Stop};
use dispatch::{Dispatcher, UNAVAILABLE};
pub use economy::Tuning;

pub struct Native {
    sim: Sim,
    dispatcher: Dispatcher,
}

impl Native {
    pub fn new(sim: Sim) -> Native {
        Native::with_tuning(sim, Tuning::default())
    }

    pub fn with_tuning(sim: Sim, tuning: Tuning) -> Native {
        Native { sim, dispatcher: Dispatcher::new(tuning) }
    }

    /// Gives exactly what [`Sim::run`] would.
    pub fn run(&mut self, cycle_limit: u64) -> Stop {
        let stop =
            self.sim.run_with(cycle_limit, |sim, limit| self.dispatcher.advance(sim, limit).err());
        self.sim.ledger.settle();
        stop
    }

    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The machine may be changed or replaced. Its parts must not be exchanged with another's, since
    /// compiled code knows where they are.
    pub fn sim_mut(&mut self) -> &mut Sim {
        &mut self.sim
    }

    /// The cycles that have passed in compiled code.
    pub fn compiled_cycles(&self) -> u64 {
        self.dispatcher.economy.compiled_cycles
    }
}

/// Why the interpreter has had to do all the work, if this host cannot run compiled code.
pub fn unavailable() -> Option<&'static str> {
    UNAVAILABLE.get().map(String::as_str)
}
