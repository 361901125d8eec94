//! Cores do what they cite. Each figure here is from the core's RTL or from the specification.

use crate::bench::{exit_code, run_assembly};
use coresweep_sim::Stop;
use coresweep_testing::machine;

/// Leaves with `a0` through `tohost`, which needs no `ecall`.
const FINISH: &str = "finish: slli a0, a0, 1; ori a0, a0, 1; la t0, tohost; sw a0, 0(t0); \
                      .data; tohost: .word 0; .size tohost, 4";

/// What `handler` leaves in `a0` once `code` has trapped.
fn trapped(core: &str, code: &str, handler: &str) -> i32 {
    let source = format!(
        "_start: la t0, handler; csrw mtvec, t0; {code}; li a0, 99; j finish; .balign 256; handler: {handler}; {FINISH}"
    );
    exit_code(core, &source)
}

fn cycles(core: &str, code: &str) -> u64 {
    let run = |code: &str| {
        let source = format!(".option norvc; _start: {code}; li a0, 0; li a7, 93; ecall");
        run_assembly(&machine(core), &source).1.tally().cycles
    };
    run(code) - run("nop") + run("nop; nop") - run("nop")
}

#[test]
fn an_atomic_update_faults_as_a_store_and_lr_as_a_load() {
    let cause = |code| trapped("rv32", code, "csrr a0, mcause");
    assert_eq!([cause("amoadd.w a0, a0, (zero)"), cause("lr.w a0, (zero)")], [7, 5]);
}

#[test]
fn without_compressed_instructions_a_misaligned_jump_traps_itself() {
    let handler = "csrr a0, mcause; csrr t0, mepc; xor t0, t0, s1; csrr t1, mtval; xor t1, t1, s0; \
                   or a0, a0, t0; or a0, a0, t1; or a0, a0, ra; snez a0, a0";
    for jump in ["jalr ra, 0(s0)", ".word 0x006000ef", ".word 0x00000363"] {
        let code = format!("la s1, 1f; addi s0, s1, 6; li ra, 0; 1: {jump}; nop; nop");
        assert_eq!(trapped("rv32 isa_remove=['rv32c']", &code, handler), 0, "{jump}");
    }
}

#[test]
fn user_mode_takes_rights_away() {
    let cause = |status: u32, code: &str| {
        let code = format!(
            "li t0, {status}; csrw mstatus, t0; la t0, 1f; csrw mepc, t0; mret; 1: {code}; ecall"
        );
        trapped("ibex", &code, "csrr a0, mcause")
    };
    assert_eq!([cause(0, "csrr t1, mscratch"), cause(0, "mret"), cause(1 << 21, "wfi")], [2, 2, 2]);
    assert_eq!([cause(0, "wfi"), cause(0x1800, "csrr t1, mscratch")], [8, 11]);
}

#[test]
fn ibex_has_its_vectors_before_its_entry_at_reset() {
    let source = format!(
        ".option norvc; .rept 32; j handler; .endr; _start: .word 0xffffffff; handler: csrr a0, mcause; {FINISH}"
    );
    assert_eq!(exit_code("ibex", &source), 2);
}

#[test]
fn a_rotation_takes_two_cycles_on_ibex_and_any_added_instruction_four_on_picorv32() {
    let rotation = |core| cycles(&format!("{core} zbb"), "ror t0, t0, t1");
    assert_eq!(["cv32e40p", "ibex", "ibex-maxperf", "picorv32"].map(rotation), [1, 2, 2, 4]);
    assert_eq!(cycles("picorv32 example-mac", "mac.add t0, t1"), 4);
}

#[test]
fn an_event_that_is_not_modelled_is_refused() {
    let count = |events: u32| {
        let select = format!("li t0, {events}; csrw mhpmevent3, t0; csrw mcountinhibit, zero")
            .replace("mhpmevent3", "0x323");
        let source = format!(
            "_start: {select}; lw t0, 0(sp); lw t0, 0(sp); sw t0, 0(sp); csrr a0, 0xb03; li a7, 93; ecall"
        );
        run_assembly(&machine("cv32e40p"), &source).0
    };
    let stops = [0x20, 0x60, 0x10].map(count);
    assert!(matches!(stops, [Stop::Exit(2), Stop::Exit(3), Stop::Fault(_)]), "{stops:?}");
}
