//! One run of a [random program](crate::stream) must time each of its shadows as that machine's own
//! run on the reference engine does.

use coresweep_jit::{Native, Tuning};
use coresweep_machine::Machine;
use coresweep_sim::{Sim, Span, Stop, Tally};
use coresweep_spec::Instruction;
use coresweep_testing::{machine, program};
use proptest::prelude::RngExt;

use crate::bench::assert_same;
use crate::stream::{Stream, search};

const BURSTS: usize = 40;

fn shadowed(mut sim: Sim, machines: &[Machine]) -> Sim {
    sim.add_shadows(&Vec::from_iter(machines.iter().map(|it| &it.core.pipeline)));
    sim
}

/// Gives the cycles that were compared, and those of them that passed in compiled code.
fn compare(machines: &[Machine], seed: u64) -> [u64; 2] {
    // Most programs with one of these would read a clock.
    let is_timeless = |it: &Instruction| {
        !["csr", "mret", "wfi"].iter().any(|name| it.mnemonic().starts_with(name))
    };
    let mut stream = Stream::new(&machines[0], seed, is_timeless);
    let mut own = stream.load(&Vec::from_iter(machines.iter().chain([&machines[0]; 2])));
    let [mut reference, native] = [(); 2].map(|()| shadowed(own.pop().unwrap(), machines));
    let (mut native, mut last) = (Native::with_tuning(native, Tuning::EAGER), None);
    for burst in (0..BURSTS).rev() {
        let mut all =
            Vec::from_iter([&mut reference, native.sim_mut()].into_iter().chain(&mut own));
        stream.steer(&mut all, last.as_ref());
        all.iter_mut().for_each(|sim| sim.ledger.measure(burst % 3 == 1));
        let limit = reference.ledger.cycles() + stream.random.random_range(1..600);
        let stop = reference.run_with(limit, |sim, _| {
            own.iter_mut().for_each(|sim| drop(sim.step()));
            sim.step().err()
        });
        assert_eq!(format!("{:?}", native.run(limit)), format!("{:?}", last.insert(stop)));
        assert_same(native.sim(), &reference);
        assert_eq!(native.sim().has_lost_shadows(), reference.has_lost_shadows());
        if reference.has_lost_shadows() {
            return [0; 2];
        }
    }
    let measured = |sim: &Sim| {
        sim.ledger.profile(Span::Measured).iter().fold(Tally::default(), |sum, it| sum + it.tally())
    };
    let expected = Vec::from_iter(own.iter().map(|sim| [sim.tally(), measured(sim)]));
    assert_eq!(reference.shadow_tallies(), expected);
    assert_eq!(native.sim_mut().shadow_tallies(), expected);
    let places = reference.shadow_profile();
    assert_eq!(native.sim_mut().shadow_profile(), places);
    let sum = |machine| places.values().map(|each| each[machine]).sum::<u64>();
    assert!(expected.iter().enumerate().all(|(machine, it)| sum(machine) == it[1].cycles));
    [reference.ledger.cycles(), native.compiled_cycles()]
}

fn shadows_agree(base: &str, changes: &[&str]) {
    let machines = Vec::from_iter(changes.iter().map(|it| machine(&format!("{base} {it}"))));
    assert!(machines.iter().all(|it| it.executes_like(&machines[0])));
    let [all, compiled] = search(64, |seed| compare(&machines, seed));
    assert!(all > 10_000 && compiled * 10 > all, "only {compiled} of {all} cycles were compiled");
}

const WAITS: [&str; 4] =
    ["", "memory.data_wait=3", "memory.fetch_wait=2", "memory.data_wait=1 memory.fetch_wait=1"];

const SHAPES: [&str; 7] = [
    "memory.data_cache={bytes=32} memory.instruction_cache={bytes=256,ways=4}",
    "",
    "memory.data_cache={bytes=64,ways=2} memory.data_wait=2 predictor.kind=static",
    "memory.data_cache={bytes=128,ways=8,line_bytes=4} memory.instruction_cache={bytes=64,line_bytes=4}",
    "memory.data_cache={bytes=512,ways=4,line_bytes=32,miss_cycles=1} predictor.kind=bimodal",
    "memory.instruction_cache={bytes=32,ways=2} memory.fetch_wait=1 predictor={kind='bimodal',counters=4,targets=2}",
    "memory.data_cache={bytes=256} memory.regions.a={start=0x410040,bytes=64,data_wait=3,cached=false}",
];

#[test]
#[ignore = "takes long"]
fn wait_states() {
    for core in
        ["cv32e40p chimera-bru rv32a", "ibex", "picorv32", "mips1", "pic24", "cv32e40x chimera-bru"]
    {
        shadows_agree(core, &WAITS);
    }
}

#[test]
fn caches_and_predictors_that_differ() {
    for core in ["cv32e40p rv32a", "ibex", "mips1"] {
        shadows_agree(core, &SHAPES);
    }
}

#[test]
fn caches_that_mostly_hit() {
    let shapes = ["{bytes=256,ways=2}", "{bytes=128,ways=4}", "{bytes=512,line_bytes=8}"];
    let shapes = shapes.map(|it| format!("memory.data_cache={it} memory.instruction_cache={it}"));
    shadows_agree("cv32e40p predictor.kind=bimodal", &shapes.each_ref().map(String::as_str));
}

#[test]
fn caches_that_all_have_alike() {
    let base = "cv32e40p memory.instruction_cache.bytes=64 memory.data_cache.bytes=64";
    shadows_agree(
        base,
        &["", "timing.load.latency=4", "timing.branch.taken=5", "predictor.kind=bimodal"],
    );
}

#[test]
fn results_that_come_late() {
    shadows_agree(
        "cv32e40p rv32f:addmul_latency=2",
        &["", "timing.float_div.latency=5", "memory.data_wait=2"],
    );
}

#[test]
fn misses_that_a_lockstep_pipeline_books_itself() {
    let base = "vexriscv memory.instruction_cache.bytes=64 memory.data_cache.bytes=64";
    shadows_agree(
        base,
        &[&WAITS[..], &["memory.data_cache.miss_cycles=3 timing.div.cycles=9"]].concat(),
    );
    let others = ["memory.data_cache.bytes=128", "predictor.kind=none", "pipeline.kind=overlapped"];
    assert!(
        others.iter().all(|it| !machine(&format!("{base} {it}")).executes_like(&machine(base)))
    );
}

#[test]
fn a_program_that_knows_the_time_loses_its_shadows() {
    let machines = [machine("ibex"), machine("ibex memory.data_wait=1")];
    let is_lost = |code: &str| {
        let program = program(&machines[0].isa, &format!("{code}; li a0, 0; li a7, 93; ecall"));
        let mut sim =
            shadowed(Sim::new(&machines[0], &program, Default::default()).unwrap(), &machines);
        assert!(matches!(sim.run(1_000), Stop::Exit(0)));
        sim.has_lost_shadows()
    };
    assert!(!is_lost("mul a0, a0, a0") && !is_lost("csrr a0, minstret"));
    assert!(is_lost("csrr a0, mcycle") && is_lost("addi a1, sp, -16; li a7, 403; ecall"));
}

#[test]
fn machines_that_may_compute_otherwise_share_no_run() {
    let others = ["cv32e40p", "ibex zbb", "ibex memory.misaligned=trap", "ibex timing.mul.extra=1"];
    assert!(others.iter().all(|it| !machine(it).executes_like(&machine("ibex"))));
}
