//! Tries the start of a run on the native engine, so that a long one is spared the reference engine.

use coresweep_machine::Machine;
use coresweep_sim::{Input, Output, Stop};
use coresweep_workload::{Engine, RunOptions, Workload};

const SLICE_CYCLES: u64 = 1 << 17;
/// A program that mostly sleeps can take long over few instructions.
const MOST_CYCLES: u64 = 1 << 26;

/// Whether the first run is sure to have more instructions than these. Nothing outside can tell
/// that it was tried, so nothing is sure of a program that has folders or reads its input.
pub fn exceeds(
    instructions: u64,
    workload: &Workload,
    machine: &Machine,
    options: &RunOptions,
) -> bool {
    if !options.host.folders.is_empty() {
        return false;
    }
    let mut options = RunOptions { engine: Engine::Native, ..options.clone() };
    (options.host.input, options.host.output) = (Input::default(), Output::Capture);
    let Ok(mut run) = workload.start(workload.default_variant(), machine, &options) else {
        return false;
    };
    loop {
        let stop = run.resume(run.sim().ledger.cycles() + SLICE_CYCLES);
        let sim = run.sim();
        let is_cut_short = sim.ledger.cycles() >= MOST_CYCLES.min(run.max_cycles());
        if !matches!(stop, Stop::CycleLimit) || is_cut_short || sim.host().has_asked_for_input() {
            return false;
        } else if sim.ledger.instructions() > instructions {
            return true;
        }
    }
}
