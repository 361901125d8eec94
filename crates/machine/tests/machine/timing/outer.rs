//! Caches, regions and predictors.

use crate::cores::load;
use coresweep_machine::timing::{BranchKind, Cause, OuterTiming};

fn outer(settings: &[&str]) -> OuterTiming {
    load("ibex", settings).unwrap().outer_timing()
}

#[test]
fn uniform_wait_states_need_nothing_outside_the_pipeline() {
    let timing = outer(&["memory.data_wait=2", "memory.fetch_wait=1"]);
    assert!(timing.fetching.is_none() && timing.data.is_none() && timing.predictor.is_none());
}

#[test]
fn a_cache_evicts_the_line_that_was_used_longest_ago() {
    let cache =
        "memory.instruction_cache={ bytes = 64, ways = 2, line_bytes = 16, miss_cycles = 5 }";
    let mut cache = outer(&[cache]).fetching.unwrap();
    let addresses = [0, 12, 32, 0, 16, 64, 0, 32, 16, 46];
    assert_eq!(
        addresses.map(|address| cache.access(address, 4, false).1),
        [5, 0, 5, 0, 5, 5, 0, 5, 0, 5]
    );
}

#[test]
fn a_dirty_line_is_written_back_through_the_wait_states() {
    let cache = "memory.data_cache={ bytes = 16, line_bytes = 16, miss_cycles = 5 }";
    let mut data = outer(&[cache, "memory.data_wait=1"]).data.unwrap();
    let accesses = [(0, true), (4, false), (16, false), (0, false)];
    assert_eq!(accesses.map(|(address, write)| data.access(address, 4, write).1), [9, 0, 18, 9]);
}

#[test]
fn a_region_adds_what_the_pipeline_has_not_paid() {
    let region = "memory.regions.io={ start = 64, bytes = 64, data_wait = 4, cached = false }";
    let mut data = outer(&[region, "memory.data_wait=1"]).data.unwrap();
    assert_eq!([0, 64, 66, 128].map(|address| data.access(address, 4, false).1), [0, 3, 6, 0]);
    let mut cached = outer(&[region, "memory.data_cache.bytes=1024"]).data.unwrap();
    assert_eq!(
        [64, 64].map(|address| cached.access(address, 4, false)),
        [(Cause::DataMemory, 4); 2]
    );
}

#[test]
fn a_static_guess_is_that_loops_go_round() {
    let mut predictor = outer(&["predictor.kind=static"]).predictor.unwrap();
    let cases = [(true, 0), (false, 0), (true, 200), (false, 200)];
    let wrong = cases.map(|(taken, to)| predictor.resolve(100, BranchKind::Conditional, taken, to));
    assert_eq!(wrong, [false, true, true, false]);
    assert!(!predictor.resolve(100, BranchKind::Direct, true, 200));
    assert!(predictor.resolve(100, BranchKind::Indirect, true, 0));
}

#[test]
fn a_bimodal_predictor_forgives_one_exit_and_needs_the_right_target() {
    let mut predictor = outer(&["predictor.kind=bimodal"]).predictor.unwrap();
    let history = [true, true, true, false, true, false, false, false];
    let wrong = history.map(|taken| predictor.resolve(100, BranchKind::Conditional, taken, 0));
    assert_eq!(wrong, [true, false, false, true, false, true, true, false]);
    let wrong = [8, 8, 12].map(|target| predictor.resolve(104, BranchKind::Indirect, true, target));
    assert_eq!(wrong, [true, false, true]);
}

#[test]
fn a_line_that_is_in_the_cache_does_not_hide_the_uncached_region_within_it() {
    let region = "memory.regions.io={ start = 8, bytes = 8, data_wait = 4, cached = false }";
    let cache = "memory.data_cache={ bytes = 64, line_bytes = 16, miss_cycles = 5 }";
    let mut data = outer(&[region, cache]).data.unwrap();
    assert_eq!([0, 4, 8].map(|address| data.access(address, 4, false).1), [5, 0, 4]);
}

#[test]
fn a_store_that_writes_through_fills_no_line_and_waits_for_memory() {
    let cache = "memory.data_cache={ bytes = 16, miss_cycles = 5, write_through = true }";
    let mut data = outer(&[cache, "memory.data_wait=1"]).data.unwrap();
    let accesses = [(0, true), (4, false), (0, true), (16, true), (0, false), (16, false)];
    let cycles = accesses.map(|(address, write)| data.access(address, 4, write).1);
    assert_eq!(cycles, [1, 9, 1, 1, 0, 9]);
}
