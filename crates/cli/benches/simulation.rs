//! The speed of both engines, of start-up, of a sweep and of the area estimator.

use std::hint::black_box;

use coresweep_machine::{Machine, MachineSpec};
use coresweep_sim::Stop;
use coresweep_workload::{Engine, InputValue, RunOptions, Workload};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const REPEATS: usize = 400;

fn machine(extensions: &[&str]) -> Machine {
    let extensions = extensions.iter().map(|text| text.parse().unwrap()).collect();
    let spec = MachineSpec { core: "cv32e40p".into(), extensions, ..MachineSpec::default() };
    Machine::build(&coresweep::files(), &spec).unwrap()
}

fn longest_message() -> RunOptions {
    let inputs = [("message".to_owned(), InputValue::Length(4096))].into_iter().collect();
    RunOptions { inputs, ..RunOptions::default() }
}

/// Whole runs, with decoding and compiling, in simulated instructions a second.
fn engines(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("engines");
    for (variant, extensions) in
        [("original", &[][..]), ("bru", &["chimera-bru"]), ("cr", &["chimera-cr"])]
    {
        let workload =
            Workload::load(&coresweep::files(), &format!("ascon-hash:{variant}"), None).unwrap();
        let machine = machine(extensions);
        for (name, engine) in [("reference", Engine::Reference), ("native", Engine::Native)] {
            let options = RunOptions { engine, ..longest_message() };
            let run = || workload.run(workload.default_variant(), &machine, &options).unwrap();
            group.throughput(Throughput::Elements(run().whole.instructions));
            group.bench_function(format!("{name}/ascon-hash:{variant}"), |bencher| {
                bencher.iter(run)
            });
        }
    }
}

/// One run that goes through its workload again and again, compiling included. The Ascon programs
/// do the same permutations, so their times compare. The SHA-3 ones compare in instructions a second.
fn sustained(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sustained");
    group.sample_size(10);
    for (name, core) in [
        ("ascon-hash:original", "cv32e40p"),
        ("ascon-hash:bru", "cv32e40p"),
        ("ascon-hash:cr", "cv32e40p"),
        ("ascon-hash:tuned", "cv32e40p"),
        ("ascon-hash:bru-tuned", "cv32e40p"),
        ("ascon-hash:cr-tuned", "cv32e40p"),
        ("sha3-256:rv32", "cv32e40p"),
        ("sha3-256:pic24", "pic24"),
    ] {
        let files = coresweep::files();
        let workload = Workload::load(&files, name, None).unwrap();
        let variant = workload.default_variant();
        let (core, extensions) = (core.into(), variant.extensions.clone());
        let spec = MachineSpec { core, extensions, ..MachineSpec::default() };
        let (machine, options) = (Machine::build(&files, &spec).unwrap(), longest_message());
        let repeat = || {
            let mut run = workload.start(variant, &machine, &options).unwrap();
            let end = run.sim().program().require_symbol("measure_end").unwrap().address;
            let entry = run.sim().pc();
            run.set_breakpoints([end]);
            for _ in 0..REPEATS {
                assert!(matches!(run.resume(u64::MAX), Stop::Breakpoint));
                run.sim_mut().set_pc(entry);
            }
            run.sim().tally().instructions
        };
        group.throughput(Throughput::Elements(repeat()));
        group.bench_function(name, |bencher| bencher.iter(repeat));
    }
}

fn sweep(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sweep");
    group.sample_size(10);
    for jobs in [1, 2] {
        let sweep = coresweep::Sweep::new("chimera").jobs(jobs);
        group.throughput(Throughput::Elements(sweep.run().unwrap().len() as u64));
        group.bench_function(format!("chimera/{jobs}"), |bencher| bencher.iter(|| sweep.run()));
    }
}

fn start_up(criterion: &mut Criterion) {
    criterion
        .bench_function("start-up/machine", |bencher| bencher.iter(|| machine(black_box(&[]))));
    let simulation = coresweep::Simulation::new("ascon-hash:cr").core("cv32e40p");
    criterion
        .bench_function("start-up/short run", |bencher| bencher.iter(|| simulation.run().unwrap()));
}

fn area(criterion: &mut Criterion) {
    for extension in ["chimera-bru", "chimera-cr", "chimera-cr:rounds_per_cycle=12"] {
        let machine = machine(&[extension]);
        criterion.bench_function(&format!("area/{extension}"), |bencher| {
            bencher.iter(|| coresweep_hw::estimate(&machine).unwrap());
        });
    }
}

criterion_group!(benches, engines, sustained, sweep, start_up, area);
criterion_main!(benches);
