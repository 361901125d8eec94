//! Small descriptions that each prove one part of the design, on both engines.

use crate::bench::run_on_both;
use coresweep_machine::timing::Cause;
use coresweep_program::Program;
use coresweep_sim::{Sim, Stop};
use coresweep_testing::machine;
use coresweep_testing::{load, project};

pub const DELAY_SLOT: &str = "tests/designs/delay-slot.toml";

pub const REPEAT: &str = "tests/designs/repeat.toml";

pub const TWO_STAGE: &str = "cv32e40p tests/designs/two-stage.isa";

fn register(sim: &Sim, name: &str, index: u32) -> u64 {
    sim.hart.state_named(name).unwrap().get(&sim.hart.slots, index).limb(0)
}

fn reason(stop: Stop) -> String {
    match stop {
        Stop::Fault(error) => error.title().to_owned(),
        other => panic!("it ended with {other:?}"),
    }
}

fn rv32(words: &[u32]) -> Program {
    Program::from_code(
        machine("rv32").isa.family(),
        0x8000_0000,
        &words.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>(),
    )
}

#[test]
fn a_delay_slot_runs_whether_or_not_the_branch_is_taken() {
    let words: [u16; 6] = [
        0x1464, // addi r1, r0, 100
        0x15ff, // again: addi r1, r1, -1
        0x44fc, // bne r1, r0, again
        0x1a03, // addi r2, r2, 3
        0x1f01, // addi r3, r3, 1
        0x0000, // halt
    ];
    let mut program = Program::from_code(
        machine(DELAY_SLOT).isa.family(),
        0x1_0000,
        words.map(u16::to_be_bytes).as_flattened(),
    );
    program.big_endian = true;
    let (stop, sim) = run_on_both(&machine(DELAY_SLOT), &program, 10_000);
    assert!(reason(stop).ends_with("halted"));
    assert_eq!([2, 3].map(|index| register(&sim, "r", index)), [300, 1]);
    assert_eq!((sim.tally().instructions, sim.tally().cycles), (302, 302));
}

#[test]
fn repeat_walks_a_pointer_over_registers_that_have_addresses() {
    let words: [u32; 9] = [
        0x20_0323, // mov #50, w3
        0x20_1000, // again: mov #0x100, w0
        0x20_0081, // mov #8, w1
        0x30_0090, // repeat #9
        0x00_0135, // mov w3, [w1++]      the first goes to the checksum, the rest to RAM
        0x20_0041, // mov #4, w1
        0x00_0115, // mov w1, [w1++]      to w2
        0x4f_ff43, // loop w3, again
        0x00_0000, // halt
    ];
    let program = Program::from_code(
        machine(REPEAT).isa.family(),
        0x200,
        words.map(u32::to_le_bytes).as_flattened(),
    );
    let (stop, sim) = run_on_both(&machine(REPEAT), &program, 10_000);
    assert!(reason(stop).ends_with("halted"));
    let checksum = (1..=50).rev().fold(0u16, |sum, value| sum.rotate_left(1) ^ value);
    assert_eq!(register(&sim, "checksum", 0), u64::from(checksum));
    assert_eq!([1, 2].map(|index| register(&sim, "w", index)), [6, 4]);
    assert_eq!(sim.read_memory(0x0a, 20).unwrap(), [[1, 0].repeat(9), vec![0, 0]].concat());
    assert_eq!((sim.pc(), sim.tally().instructions), (0x210, 1 + 50 * (6 + 10)));
}

#[test]
fn a_detached_unit_holds_up_only_its_own_next_operation() {
    const NOP: u32 = 0x13;
    let by_instruction = [0x0005_005b, 0x0000_15db]; // cube a0; result a1
    let by_address = [0x00a2_a023, 0x0002_a583]; // sw a0, 0(t0); lw a1, 0(t0)
    for [start, finish] in [by_instruction, by_address] {
        for (between, waited) in [(0, 2), (1, 1), (2, 0)] {
            let mut words = vec![0x2000_02b7, 0x0640_0513, start]; // lui t0, 0x20000; li a0, 100
            words.extend(vec![NOP; between]);
            words.push(finish);
            words.extend(vec![NOP; 2 - between]);
            // addi a0, a0, -1; add a2, a2, a1; bnez a0, start; ebreak
            words.extend([0xfff5_0513, 0x00b6_0633, 0xfe05_14e3, 0x0010_0073]);
            let (stop, sim) = run_on_both(&machine(TWO_STAGE), &rv32(&words), 10_000);
            assert!(reason(stop).contains("ebreak"));
            assert_eq!(register(&sim, "x", 12), (1..=100).map(|n| n * n * n).sum::<u64>());
            let stalls = sim.tally().stalls;
            assert_eq!((stalls[Cause::UnitBusy], stalls[Cause::Extension]), (100 * waited, 0));
        }
    }
}

#[test]
fn an_operation_that_never_ends_stops_the_run() {
    // lui a0, 6; again: addi a0, a0, -1; spin a0; j again
    let program = rv32(&[0x0000_6537, 0xfff5_0513, 0x0005_405b, 0xff9f_f06f]);
    let (stop, sim) = run_on_both(&machine(TWO_STAGE), &program, 100_000);
    assert!(reason(stop).contains("has not ended after"));
    assert_eq!(sim.pc(), 0x8000_0008);
}

#[test]
fn a_loop_that_changes_nothing_is_a_hang_and_one_that_counts_is_not() {
    let machine = machine("cv32e40p");
    // again: lw a0, 0(sp); sw a0, 4(sp); j again
    let (stop, _) = run_on_both(&machine, &rv32(&[0x0001_2503, 0x00a1_2223, 0xff9f_f06f]), 100_000);
    assert!(reason(stop).contains("endless loop"));
    // again: wfi; j again
    let (stop, _) = run_on_both(&machine, &rv32(&[0x1050_0073, 0xffdf_f06f]), 100_000);
    assert!(reason(stop).contains("endless loop"));
    // again: addi a0, a0, 1; j again
    let (stop, sim) = run_on_both(&machine, &rv32(&[0x0015_0513, 0xffdf_f06f]), 100_000);
    assert!(matches!(stop, Stop::CycleLimit));
    assert_eq!(sim.tally().cycles, 100_000);
}

#[test]
fn both_engines_agree_through_either_interface() {
    let machine = machine("cv32e40p unrolled-ascon:rounds_per_cycle=1");
    for name in ["128-unrolled", "aead128-unrolled-mmio"] {
        let program = load(project(&format!("workloads/ascon/elf/{name}.elf")));
        assert!(matches!(run_on_both(&machine, &program, 10_000).0, Stop::Exit(0)));
    }
}
