//! The rules of the shipped cores, with the cycles that their RTL takes.

use super::{Cause, causes, check, pipeline, run};

#[test]
fn single_instructions_cost_what_the_rtl_takes() {
    let cores = ["cv32e40p", "ibex", "ibex-maxperf", "picorv32"];
    let table: [(&str, &[u64]); 17] = [
        ("alu", &[1, 1, 1, 3]),
        ("shift", &[1, 1, 1, 3]),
        ("branch", &[1, 1, 1, 3]),
        ("load", &[1, 2, 1, 5]),
        ("store", &[1, 2, 1, 5]),
        ("load crossed", &[2, 3, 2]),
        ("branch taken", &[3, 3, 2, 5]),
        ("jump", &[2, 2, 2, 3]),
        ("jump_register", &[2, 2, 2, 6]),
        ("mul", &[1, 3, 1, 40]),
        ("mulh", &[5, 4, 2, 72]),
        ("div", &[3, 2, 2, 40]),
        ("csr_counter", &[4, 1, 1, 4]),
        ("fence", &[4, 1, 1, 3]),
        ("fence_i", &[4, 2, 2]),
        ("system trapped", &[4, 3, 3]),
        ("trap_return", &[5, 3, 3]),
    ];
    let pipelines = cores.map(|core| pipeline(core, &[]));
    for (text, expected) in table {
        let cycles = pipelines.iter().map(|pipeline| run(pipeline, text)[0].0);
        assert_eq!(cycles.take(expected.len()).collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn a_straddling_target_costs_a_cycle() {
    for core in ["cv32e40p", "ibex", "ibex-maxperf"] {
        let pipeline = pipeline(core, &[]);
        check(
            &pipeline,
            &[("jump; alu @18; alu", &[2, 2, 1]), ("jump; alu c @18; alu c; alu", &[2, 1, 1, 1])],
        );
        assert_eq!(causes(&pipeline, "branch taken; alu @18"), [(Cause::MisalignedFetch, 1)]);
    }
}

#[test]
fn cv32e40p_stalls_on_reading_or_overwriting_a_load() {
    let pipeline = pipeline("cv32e40p", &[]);
    check(
        &pipeline,
        &[
            ("load w1; alu r1", &[1, 2]),
            ("load w1; alu; alu r1", &[1, 1, 1]),
            ("load w1; alu w1", &[1, 2]),
            ("load w0; alu w0", &[1, 2]),
            ("load w1; alu w1 r1", &[1, 2]),
            ("load w1; load w1", &[1, 1]),
            ("load w1 crossed; alu r1", &[2, 2]),
        ],
    );
    assert_eq!(causes(&pipeline, "load w1; alu w1"), [(Cause::LoadUse, 1)]);
}

#[test]
fn cv32e40p_forwards_nothing_to_a_jump() {
    let pipeline = pipeline("cv32e40p", &[]);
    check(
        &pipeline,
        &[
            ("alu w1; jump_register r1", &[1, 3]),
            ("load w1; jump_register r1", &[1, 4]),
            ("jump w1; jump_register r1", &[2, 2]),
            ("load w1; alu; jump_register r1", &[1, 1, 3]),
            ("load w1; alu r1; jump_register r1", &[1, 2, 2]),
            ("load w1; mulh; jump_register r1", &[1, 5, 1]),
            ("csr_status w1; jump_register r1", &[4, 2]),
            ("jump_register w1 r1; alu", &[3, 1]),
        ],
    );
    let expected = [(Cause::JumpRegister, 1), (Cause::Jump, 1)];
    assert_eq!(causes(&pipeline, "alu w1; jump_register r1"), expected);
}

#[test]
fn cv32e40p_fetches_a_jump_target_during_a_stall() {
    check(
        &pipeline("cv32e40p", &[]),
        &[
            ("div +32; jump; alu", &[35, 1, 1]),
            ("mulh; jump_register r1", &[5, 1]),
            ("store crossed; jump", &[2, 1]),
            ("div w1; jump_register r1", &[3, 3]),
            ("div; jump; alu @18", &[3, 1, 2]),
            ("div; jump w1; jump_register r1", &[3, 1, 3]),
            ("div; branch taken", &[3, 3]),
            ("load w1; jump w1", &[1, 2]),
        ],
    );
    check(
        &pipeline("cv32e40p", &["memory.data_wait=1"]),
        &[("load; jump", &[2, 1]), ("store crossed", &[4]), ("load w1; alu r1", &[2, 2])],
    );
}

#[test]
fn only_the_three_stage_ibex_stalls_on_a_load() {
    check(&pipeline("ibex", &[]), &[("load w1; alu r1", &[2, 1])]);
    let cases: [(&str, &[u64]); 2] = [("load w1; alu r1", &[1, 2]), ("load w1; alu w1", &[1, 1])];
    check(&pipeline("ibex-maxperf", &[]), &cases);
}

#[test]
fn picorv32_pays_for_every_straddling_fetch() {
    check(
        &pipeline("picorv32", &[]),
        &[
            ("alu c; alu; alu c", &[3, 4, 3]),
            ("branch c taken", &[6]),
            ("branch c taken next=2", &[5]),
            ("jump c", &[3]),
        ],
    );
}

#[test]
fn a_long_instruction_hides_fetch_wait_states() {
    let slow = |core| pipeline(core, &["memory.fetch_wait=1"]);
    let program = "mulh; alu; alu; alu; alu; alu; alu; alu";
    check(&slow("cv32e40p"), &[(program, &[6, 2, 1, 2, 2, 2, 2, 2])]);
    check(&slow("ibex"), &[(program, &[5, 1, 1, 1, 2, 2, 2, 2])]);
    check(&slow("picorv32"), &[("mul; alu; load; alu", &[41, 3, 6, 4])]);
}

#[test]
fn picorv32_can_fetch_a_misaligned_target_twice() {
    check(&pipeline("picorv32", &[]), &[("branch taken half=4; alu @18", &[5, 4])]);
    check(
        &pipeline("picorv32", &["memory.fetch_wait=1"]),
        &[
            ("branch taken; alu @18", &[7, 6]),
            ("branch taken half=4; alu @18", &[7, 11]),
            ("branch taken half=4; alu c @18", &[7, 7]),
            ("branch taken half=4; alu @16", &[7, 4]),
        ],
    );
}

#[test]
fn the_generic_core_follows_its_depth_and_forwarding() {
    let program = "load w1; alu r1 w2; alu r2; branch taken; jump";
    let cases: [(&[&str], &[u64]); 7] = [
        (&["design.stages=2"], &[2, 1, 1, 2, 2]),
        (&["design.stages=3"], &[1, 2, 1, 2, 2]),
        (&["design.stages=4"], &[1, 2, 1, 3, 2]),
        (&[], &[1, 2, 1, 3, 2]),
        (&["pipeline.forwarding=false"], &[1, 3, 3, 3, 2]),
        (&["design.stages=7"], &[1, 3, 1, 4, 3]),
        (&["design.stages=7", "predictor.kind=static"], &[1, 3, 1, 3, 3]),
    ];
    for (settings, expected) in cases {
        check(&pipeline("rv32", settings), &[(program, expected)]);
    }
}
