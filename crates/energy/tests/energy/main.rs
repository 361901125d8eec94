//! Energy against gate-level simulation, and against what follows from its definition.

mod datapaths;
mod sampling;
mod units;

use coresweep_energy::{Consumption, Rates, Sizing, Tariff};
use coresweep_machine::Machine;
use coresweep_testing::{Folder, files, program};
use coresweep_workload::{Engine, Measurement, RunOptions, Workload};

const EXIT: &str = "li a0, 0; li a7, 93; ecall";

/// A core, with an extension that holds these declarations.
fn extended(core: &str, declarations: &str) -> Machine {
    holding(declarations).machine(&format!("{core} unit.isa"))
}

fn holding(declarations: &str) -> Folder {
    let folder = Folder::new();
    folder.write("unit.isa", format!("extension unit {{ {declarations} }}"));
    folder
}

fn workload(machine: &Machine, source: &str) -> (Folder, Workload) {
    let folder = Folder::new();
    folder.write("a.elf", &*program(&machine.isa, &format!("{source}; {EXIT}")).raw);
    let workload = Workload::load(&files(), folder.path("a.elf").to_str().unwrap(), None).unwrap();
    (folder, workload)
}

fn run_on(engine: Engine, machine: &Machine, source: &str) -> Measurement {
    let (_folder, workload) = workload(machine, source);
    let options = RunOptions { engine, ..RunOptions::default() };
    let measured = workload.run(workload.default_variant(), machine, &options).unwrap();
    assert!(measured.status.is_ok(), "{:?}", measured.status);
    measured
}

fn priced(machine: &Machine, measured: &Measurement) -> Consumption {
    let synthesis = coresweep_hw::synthesise(machine).unwrap();
    let rates = Rates::new(&machine.isa, &synthesis, &measured.activity);
    Tariff::new(machine, &synthesis, &rates, measured, Sizing::Usual).whole()
}

fn consumption(machine: &Machine, source: &str) -> Consumption {
    priced(machine, &run_on(Engine::Native, machine, source))
}

/// Runs `body` so often, each time with a new pseudo-random word in `a1` and another in `a2`.
fn on_random_words(times: u32, body: &str) -> String {
    let next = "slli t1, s0, 13; xor s0, s0, t1; srli t1, s0, 17; xor s0, s0, t1; slli t1, s0, 5; xor s0, s0, t1";
    format!(
        "li s0, 12345; li t0, {times}; 1: {next}; mv a1, s0; {next}; mv a2, s0; {body}; addi t0, t0, -1; bnez t0, 1b"
    )
}

#[track_caller]
fn assert_near(ours: f64, expected: f64, percent: f64) {
    assert!(
        (ours / expected - 1.0).abs() * 100.0 <= percent,
        "{ours} is not within {percent}% of {expected}"
    );
}
