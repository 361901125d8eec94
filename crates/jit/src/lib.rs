//! The native engine: compiles hot code from the same flat IR that the reference engine runs.
//!
//! It knows no instruction set and no timing rule. It asks the ledger what each instruction costs
//! in each pipeline state while compiling, so compiled code counts the edges that it takes, and
//! calls back only for the branch predictor and to [retime] a block.
//! Whatever is unusual (a trap, a device, a store to code, the last cycles before a limit) makes
//! compiled code leave *before* that instruction, and the reference engine runs it.

mod cache;
mod compiler;
mod dispatch;
mod emit;
mod links;
mod output;
mod plan;
mod profile;
mod retime;
mod runtime;
mod shape;
mod warm_up;

use std::sync::OnceLock;

use coresweep_sim::{Sim, Stop};
use dispatch::Dispatcher;

pub struct Native {
    sim: Sim,
    dispatcher: Dispatcher,
}

/// When to compile. It changes the speed of a run, and nothing else.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// A run of fewer operations is over before compiling could pay.
    pub warm_up: u64,
    /// How often a block is interpreted before it is compiled, at first.
    pub hot: u32,
    /// How often code runs before it is compiled again, [thoroughly](plan::Effort).
    pub very_hot: u64,
    /// Has Cranelift check its input, which is slow.
    pub verify: bool,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning { warm_up: 80_000, hot: 96, very_hot: 25_000, verify: false }
    }
}

impl Tuning {
    /// Compiles whatever runs twice, so that tests reach compiled code.
    pub const EAGER: Tuning = Tuning { warm_up: 0, hot: 2, very_hot: 6, verify: true };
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
        let stop = self.sim.run_with(cycle_limit, |sim, limit| self.dispatcher.advance(sim, limit));
        self.sim.ledger.settle();
        stop
    }

    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The machine may be changed or replaced. Its parts must not be exchanged with another's, since
    /// compiled code knows where its memory is.
    pub fn sim_mut(&mut self) -> &mut Sim {
        &mut self.sim
    }

    /// The cycles that have passed in compiled code.
    pub fn compiled_cycles(&self) -> u64 {
        self.dispatcher.compiled_cycles
    }
}

static UNAVAILABLE: OnceLock<String> = OnceLock::new();

/// Why the reference engine has had to do all the work, if this host cannot run compiled code.
pub fn unavailable() -> Option<&'static str> {
    UNAVAILABLE.get().map(String::as_str)
}
