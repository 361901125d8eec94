//! Two descriptions of the same hardware take the same cycles.

use crate::bench::run_assembly;
use coresweep_sim::Sim;
use coresweep_testing::Folder;

/// Of an instruction with this body, between one that makes its operand and one that uses its result.
fn run(body: &str, machine: &str) -> Sim {
    let folder = Folder::new();
    let encode = "encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rs2 = 0);";
    folder.write(
        "unit.isa",
        format!("extension unit {{ insn \"go {{rd}}, {{rs1}}\" {{ {encode} {body} }} }}"),
    );
    let source = "_start: li s0, 50; addi t0, sp, -64; sw t0, 0(t0); 1: lw t0, 0(t0); go t1, t0; add t2, t1, t1; \
                  go t1, t0; addi s0, s0, -1; bnez s0, 1b; li a0, 0; li a7, 93; ecall";
    run_assembly(&folder.machine(&format!("{machine} unit.isa")), source).1
}

#[test]
fn neither_a_class_nor_untimed_saves_a_cycle() {
    for machine in ["cv32e40p", "picorv32", "ibex-maxperf", "rv32 pipeline.forwarding=false"] {
        for (plain, other) in [
            ("rd = rs1 + 1;", "untimed { rd = rs1 + 1; }"),
            ("rd = rs1 + 1;", "class branch; rd = rs1 + 1;"),
            ("rd = memory[rs1, 32];", "untimed { rd = memory[rs1, 32]; }"),
            ("rd = memory[rs1, 32];", "class alu; rd = memory[rs1, 32];"),
            ("if rs1 != 0 { jump(next_pc); }", "class jump; if rs1 != 0 { jump(next_pc); }"),
        ] {
            let [plain, named] = [plain, other].map(|body| run(body, machine).tally().cycles);
            assert!(named >= plain, "{other} on {machine}: {named} against {plain}");
        }
    }
}

#[test]
fn a_stall_is_so_many_ticks() {
    let [stalled, ticked] =
        ["stall(5);", "tick 5;"].map(|wait| run(&format!("{wait} detach; tick 4;"), "ibex"));
    assert_eq!((stalled.tally(), stalled.unit_cycles()), (ticked.tally(), ticked.unit_cycles()));
}
