//! Every load and store that a description makes is charged, and no other.

use crate::bench::run_assembly;
use coresweep_testing::Folder;

/// The cycles of a loop that runs `body` 500 times, as an instruction or as a mapped register.
fn cycles(body: &str, is_mapped: bool, settings: &str) -> u64 {
    let encode = "encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0, rs2 = 0);";
    let unit = match is_mapped {
        true => format!("register memory[0x4000_0000]: u32 {{ write(rs1) {{ {body} }} }}"),
        false => format!("insn \"go {{rs1}}\" {{ {encode} {body} }}"),
    };
    let folder = Folder::new();
    folder.write("unit.isa", format!("extension unit {{ state sum: u32; {unit} }}"));
    let go = if is_mapped { "sw s1, 0(s2)" } else { "go s1" };
    let source = format!(
        "_start: li s0, 500; addi s1, sp, -64; li s2, 0x40000000; 1: {go}; addi s0, s0, -1; \
         bnez s0, 1b; li a0, 0; li a7, 93; ecall"
    );
    run_assembly(&folder.machine(&format!("ibex unit.isa {settings}")), &source).1.tally().cycles
}

/// What ten wait states add to each round.
fn waits(body: &str, is_mapped: bool) -> u64 {
    (cycles(body, is_mapped, "memory.data_wait=10") - cycles(body, is_mapped, "memory.data_wait=0"))
        / 500
}

const WRITTEN_OUT: &str =
    "sum += memory[rs1, 32]; tick; sum += memory[rs1 + 4, 32]; tick; memory[rs1 + 8, 32] = sum;";

const LOOPED: &str =
    "for i in 0..2 { sum += memory[rs1 + 4 * i, 32]; tick; } memory[rs1 + 8, 32] = sum;";

#[test]
fn a_loop_costs_what_its_accesses_do_when_they_are_written_out() {
    for settings in ["memory.data_wait=0", "memory.data_wait=3", "memory.data_cache.bytes=64"] {
        assert_eq!(
            cycles(LOOPED, false, settings),
            cycles(WRITTEN_OUT, false, settings),
            "{settings}"
        );
    }
}

#[test]
fn each_access_that_is_made_has_its_wait_states() {
    assert_eq!(waits(LOOPED, false), 30);
    assert_eq!(waits(LOOPED, true), 40, "the store to the register is one too");
    assert_eq!(waits("sum = untimed { memory[rs1, 32] };", false), 10);
    assert_eq!(waits("if rs1 == 0 { sum = memory[rs1, 32]; }", false), 0);
    assert_eq!(waits("sum = memory[rs1 + 1, 32]; tick; sum += memory[rs1 + 6, 32];", false), 40);
}

#[test]
fn a_detached_operation_goes_on_only_once_its_load_has_come() {
    assert_eq!(waits("let word = memory[rs1, 32]; detach; tick 50; sum += word;", false), 10);
}
