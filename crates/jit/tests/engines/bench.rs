//! Runs programs on both engines.

use coresweep_jit::{Native, Tuning};
use coresweep_machine::Machine;
use coresweep_program::Program;
use coresweep_sim::{Options, Sim, Stop};
use coresweep_testing::{machine, program};

/// Runs on both engines, requires that they agree in everything, and gives the result.
pub fn run_on_both(machine: &Machine, program: &Program, cycle_limit: u64) -> (Stop, Sim) {
    let (stop, sim, _) = run_and_count_compiled(machine, program, cycle_limit);
    (stop, sim)
}

/// Also gives the cycles that the native engine spent in compiled code.
pub fn run_and_count_compiled(
    machine: &Machine,
    program: &Program,
    cycle_limit: u64,
) -> (Stop, Sim, u64) {
    let start = || {
        let mut sim = Sim::new(machine, program, Options::default()).unwrap();
        sim.reset_stack_peak();
        sim
    };
    let (mut reference, mut native) = (start(), Native::with_tuning(start(), Tuning::EAGER));
    let stop = reference.run(cycle_limit);
    assert_eq!(format!("{:?}", native.run(cycle_limit)), format!("{stop:?}"));
    assert_same(native.sim(), &reference);
    (stop, reference, native.compiled_cycles())
}

pub fn assert_same(native: &Sim, reference: &Sim) {
    assert_eq!(native.pc(), reference.pc());
    assert_eq!(native.hart.position.context, reference.hart.position.context);
    assert_eq!(native.hart.state_slots(), reference.hart.state_slots());
    assert_eq!(native.tally(), reference.tally());
    assert!(native.profile() == reference.profile(), "the profiles differ");
    assert_eq!(native.host().output(), reference.host().output());
}

pub fn run_assembly(machine: &Machine, source: &str) -> (Stop, Sim) {
    run_on_both(machine, &program(&machine.isa, source), 100_000_000)
}

pub fn exited(stop: Stop) -> i32 {
    if let Stop::Exit(code) = stop { code } else { panic!("it ended with {stop:?}") }
}

pub fn exit_code(words: &str, source: &str) -> i32 {
    exited(run_assembly(&machine(words), source).0)
}
