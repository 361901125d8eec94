//! Runs programs on a machine directly, for tests that look at more than the command line shows.

use std::path::PathBuf;

use coresweep_jit::{Native, Tuning};
use coresweep_machine::{Machine, MachineSpec};
use coresweep_program::Program;
use coresweep_sim::{Options, Sim, Stop};

/// Builds a machine from words as on the command line: `CORE EXTENSION... KEY=VALUE...`.
pub fn machine(words: &str) -> Machine {
    let mut words = words.split_whitespace();
    let mut spec = MachineSpec { core: words.next().unwrap().into(), ..MachineSpec::default() };
    for word in words {
        match word.split_once('=').filter(|(key, _)| !key.contains(':')) {
            Some((key, value)) => spec.settings.push((key.into(), value.into())),
            None => spec.extensions.push(word.parse().unwrap()),
        }
    }
    Machine::build(&coresweep::files(), &spec).unwrap_or_else(|error| panic!("{error}"))
}

/// A file of the reference data that is kept outside the project.
pub fn shared_file(path: &str) -> PathBuf {
    let folder = std::env::var_os("CORESWEEP_SHARED");
    PathBuf::from(folder.expect("set CORESWEEP_SHARED to the folder of reference data")).join(path)
}

pub fn load(path: PathBuf) -> Program {
    Program::from_bytes(path.display().to_string(), std::fs::read(&path).unwrap()).unwrap()
}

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
    let start = || Sim::new(machine, program, Options::default()).unwrap();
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
