//! Nothing in a core's structure saves cycles for free.

use rayon::prelude::*;

use coresweep_testing::{load, machine, project, shared_file};

/// Each key of a core's structure, with values to choose between.
const CHOICES: &[(&str, &[&str])] = &[
    ("fetch.buffer_words", &["0", "2", "3", "16"]),
    ("fetch.word_bytes", &["2", "4", "8"]),
    ("fetch.aligner", &["queue", "register"]),
    ("fetch.repeats_misaligned_target", &["false", "true"]),
    ("fetch.completes_target", &["false", "true"]),
    ("pipeline.kind", &["overlapped", "sequential"]),
    ("pipeline.decode_stage", &["false", "true"]),
    ("pipeline.forwarding", &["false", "true"]),
    ("pipeline.ordered_writes", &["false", "true"]),
    ("pipeline.stale_operands", &["false", "true"]),
    ("pipeline.early.condition", &["-1", "0", "1"]),
    ("pipeline.early.target", &["0", "1"]),
    ("pipeline.early.store_data", &["-1", "0"]),
    ("timing.alu.cycles", &["1", "2", "3"]),
    ("timing.alu.latency", &["1", "2"]),
    ("timing.load.cycles", &["1", "2", "5"]),
    ("timing.load.latency", &["1", "2", "3"]),
    ("timing.store.cycles", &["1", "2"]),
    ("timing.shift.cycles", &["1", "4"]),
    ("timing.branch.taken", &["1", "2", "3", "5"]),
    ("timing.jump.taken", &["1", "2", "3"]),
    ("timing.jump_register.redirect", &["decode", "execute"]),
    ("timing.mul.cycles", &["1", "3", "33"]),
    ("timing.div.cycles", &["2", "18", "40"]),
    ("memory.instruction_cache.bytes", &["256", "1024", "65536"]),
    ("memory.data_cache.bytes", &["256", "4096"]),
    // Guesses can cost a program more than they save, so to have none is no gain for free.
    ("predictor.kind", &["static", "bimodal"]),
];

fn price(words: &str) -> (f64, u32) {
    let core = machine(words).core;
    (core.area.kge, core.clock.period_ps)
}

fn cycles(words: &str) -> u64 {
    let program = load(project("workloads/ascon/elf/hash-tuned.elf"));
    let mut sim = coresweep_sim::Sim::new(&machine(words), &program, Default::default()).unwrap();
    assert!(matches!(sim.run(u64::MAX), coresweep_sim::Stop::Exit(0)));
    sim.tally().cycles
}

#[test]
fn no_choice_of_structure_lowers_cycles_without_raising_area_or_period() {
    let cores = ["cv32e40p", "ibex", "ibex-maxperf", "picorv32", "rv32"];
    let cores = cores.map(|core| [0, 2].map(|wait| format!("{core} memory.fetch_wait={wait}")));
    let free_gains = |(core, (key, values)): (&String, &(&str, &[&str]))| {
        let words = values.iter().map(|value| format!("{core} {key}={value}"));
        let points: Vec<_> = words.map(|words| (cycles(&words), price(&words), words)).collect();
        let pairs = points.iter().flat_map(|a| points.iter().map(move |b| (a, b)));
        let free = pairs.filter(|(a, b)| a.0 < b.0 && a.1.0 <= b.1.0 && a.1.1 <= b.1.1);
        Vec::from_iter(free.map(|(a, b)| format!("{a:?} beats {b:?}")))
    };
    let all = cores
        .as_flattened()
        .par_iter()
        .flat_map(|core| CHOICES.par_iter().map(move |it| (core, it)));
    let free: Vec<String> = all.flat_map_iter(free_gains).collect();
    assert!(free.is_empty(), "{free:#?}");
}

#[test]
fn a_deeper_prefetch_buffer_has_its_flip_flops_and_is_an_estimate() {
    let core = machine("cv32e40p fetch.buffer_words=16").core;
    assert!(core.area.kge - price("cv32e40p").0 > 14.0 * 32.0 * 5.67e-3);
    assert_eq!(core.area.trust.to_string(), "estimated");
}

#[test]
fn the_period_follows_the_multiplier_the_depth_and_the_caches() {
    let period = |words: &str| price(words).1;
    let serial = "rv32 design.multiplier=serial";
    assert!(period(serial) < period("rv32"));
    let by_depth = [2, 4, 7].map(|stages| period(&format!("{serial} design.stages={stages}")));
    assert!(by_depth.is_sorted_by(|a, b| a > b), "{by_depth:?}");
    assert!(period("cv32e40p memory.instruction_cache.bytes=262144") > period("cv32e40p"));
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn a_caches_area_is_near_cactis() {
    let table = std::fs::read_to_string(shared_file("energy/sram.tsv")).unwrap();
    let caches: Vec<Vec<f64>> = table
        .lines()
        .filter_map(|row| row.strip_prefix("cache\t"))
        .map(|row| row.split('\t').map(|it| it.parse().unwrap()).collect())
        .collect();
    assert!(caches.len() >= 9);
    for row in caches {
        let keys = format!("bytes={} memory.data_cache.ways={}", 1024.0 * row[0], row[1]);
        let parts = machine(&format!("ibex memory.data_cache.{keys}")).core.area.parts;
        let ours = parts.iter().find(|part| part.name == "data_cache").unwrap().kge;
        assert!((ours / row[2] - 1.0).abs() < 0.2, "{keys}: {ours} against {}", row[2]);
    }
}
