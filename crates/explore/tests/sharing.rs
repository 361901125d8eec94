//! Points that share a run must get what they get from runs of their own.

use coresweep_explore::{Plan, Shard, Study};
use coresweep_testing::{Folder, files, machine, program};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

const AXES: [&str; 9] = [
    r#""memory.data_wait" = [0, 1, 3]"#,
    r#""memory.fetch_wait" = [0, 2]"#,
    r#""memory.data_cache.bytes" = [0, 64, 512]"#,
    r#""memory.data_cache.ways" = [1, 4]"#,
    r#""memory.instruction_cache.bytes" = [128, 1024]"#,
    r#""memory.instruction_cache.line_bytes" = [8, 32]"#,
    r#""predictor.kind" = ["none", "static", "bimodal"]"#,
    r#""timing.load.latency" = [1, 3]"#,
    r#""clock.period_ps" = [2000, 3000]"#,
];

/// Sweeps a study whole and one point at a time, which must give the same bytes. Gives how many
/// points shared a run, and how many there are.
fn sweep_both_ways(study: &str, folder: &Folder) -> (usize, usize) {
    folder.write("study.toml", format!("format = 1\n{study}"));
    let study = Study::load(&files(), &folder.path("study.toml").to_string_lossy()).unwrap();
    let plan = Plan::new(&study).unwrap();
    let run = |shard, store| plan.run(shard, &folder.path(store), None, &|_| {}).unwrap();
    let (whole, progress) = run(Shard::WHOLE, "whole");
    let single =
        Shard::all(plan.points()).flat_map(|shard| run(shard, "single").0.points().to_vec());
    let text = |points: &[_]| serde_json::to_string_pretty(points).unwrap();
    assert_eq!(text(whole.points()), text(&Vec::from_iter(single)));
    (progress.shared, progress.total)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Default::default() })]

    #[test]
    fn shipped_workloads_on_any_timings(
        core in select(&["cv32e40p", "ibex", "picorv32", "mips1"]),
        workload in select(&["ascon-hash", "sha-256"]),
        axes in subsequence(&AXES, 3),
    ) {
        let study = format!("cores = ['{core}']\nworkloads = ['{workload}']\n[axes]\n{}", axes.join("\n"));
        let (shared, all) = sweep_both_ways(&study, &Folder::new());
        prop_assert!(shared > 0, "none of {all} points shared a run");
    }
}

fn sweep_program(source: &str, more: &str) -> (usize, usize) {
    let folder = Folder::new();
    let source = format!(
        "li s0, 300; 1: sw s0, -4(sp); {source}; addi s0, s0, -1; bnez s0, 1b; li a7, 93; ecall"
    );
    folder.write("a.elf", &program(&machine("ibex").isa, &source).raw);
    sweep_both_ways(
        &format!("cores = ['ibex']\nworkloads = ['a.elf']\n{more}\n[axes]\n{}", AXES[0]),
        &folder,
    )
}

#[test]
fn a_program_that_reads_a_clock_or_fails_has_runs_of_its_own() {
    assert_eq!(sweep_program("li a0, 0", ""), (3, 3));
    assert_eq!(
        sweep_program("csrr t0, mcycle; andi t0, t0, 7; div t1, s0, t0; li a0, 0", ""),
        (0, 3)
    );
    assert_eq!(sweep_program("li a0, 1", ""), (0, 3));
}

#[test]
fn only_the_timings_that_pass_the_cycle_limit_fail() {
    assert_eq!(sweep_program("li a0, 0", "max_cycles = 2800"), (2, 3));
}
