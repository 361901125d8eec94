//! Instructions of shapes that no shipped description has.

use coresweep_jit::{Native, Tuning};
use coresweep_machine::Machine;
use coresweep_sim::{Sim, Stop};
use coresweep_testing::{Folder, program};

use crate::bench::{exited, run_and_count_compiled};

/// `ibex` with the instruction `odd rs1`, and these other items.
fn with_instruction(items: &str, body: &str, settings: &str) -> Machine {
    let folder = Folder::new();
    let encoding = "encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0, rs2 = 0);";
    folder.write(
        "odd.isa",
        format!("extension odd {{ {items} insn \"odd {{rs1}}\" {{ {encoding} {body} }} }}"),
    );
    folder.machine(&format!("ibex odd.isa {settings}"))
}

/// Runs some lines for `s1` from 40 down to 1, and gives `s0` and the share that was compiled.
fn looped(machine: &Machine, lines: &str) -> (u32, f64) {
    let source =
        format!("li s1, 40; 1: {lines}; addi s1, s1, -1; bnez s1, 1b; mv a0, s0; li a7, 93; ecall");
    let (stop, sim, compiled) =
        run_and_count_compiled(machine, &program(&machine.isa, &source), 1 << 30);
    (exited(stop) as u32, compiled as f64 / sim.ledger.cycles() as f64)
}

#[test]
fn an_instruction_that_is_refused_leaves_those_before_it_as_they_were() {
    let machine =
        with_instruction("state s: u32;", "x[10] = x[10] ^ x[11]; s = events(\"load\")[31:0];", "");
    let (sum, _) = looped(
        &machine,
        "slli a2, s1, 24; slli a0, a2, 8; srli a1, a2, 24; odd s1; xor s0, s0, a0",
    );
    assert_eq!(sum, (1..=40).fold(0, |sum, it| sum ^ it));
}

#[test]
fn a_trace_may_be_very_long_and_an_instruction_too_long_for_one() {
    for (count, is_compiled) in [(8_000, true), (32_768, false)] {
        let body =
            format!("for i in 0..{count} {{ big[i] = rs1 + i; }} x[8] = x[8] + big[rs1[5:0]];");
        let machine = with_instruction(&format!("state big: [u32; {count}];"), &body, "");
        let (sum, share) = looped(&machine, "andi t0, s1, 1; beqz t0, 2f; odd s1; 2:");
        assert_eq!(sum & 0xff, (1..40).step_by(2).map(|it| 2 * it).sum::<u32>() & 0xff);
        assert!(!is_compiled || share > 0.7, "{share}");
    }
}

#[test]
fn an_alarm_that_compiled_code_sets_loses_the_shadows() {
    let machine = |settings| with_instruction("", "alarm(sext(rs1));", settings);
    let machines = ["", "memory.data_wait=1"].map(machine);
    let source = "li s1, 40; 1: addi t0, s1, -20; seqz t0, t0; slli t0, t0, 30; addi t0, t0, -1; odd t0; \
                  li t0, -1; odd t0; addi s1, s1, -1; bnez s1, 1b; li a7, 93; ecall";
    let mut sim =
        Sim::new(&machines[0], &program(&machines[0].isa, source), Default::default()).unwrap();
    sim.add_shadows(&machines.each_ref().map(|it| &it.core.pipeline));
    let mut native = Native::with_tuning(sim, Tuning::EAGER);
    assert!(matches!(native.run(100), Stop::CycleLimit) && !native.sim().has_lost_shadows());
    assert!(matches!(native.run(10_000), Stop::Exit(_)) && native.sim().has_lost_shadows());
}

#[test]
fn interrupts_fall_on_the_same_instructions_when_their_entry_is_compiled() {
    let source = "la t0, 2f; csrw mtvec, t0; li s2, 0x02004000; sw zero, 4(s2); li t0, 200; sw t0, (s2); \
                  li t0, 0x80; csrs mie, t0; csrsi mstatus, 8; \
                  1: lw t1, -4(sp); add t1, t1, s0; sw t1, -4(sp); andi t2, t1, 3; beqz t2, 1b; \
                  divu t3, t1, t2; csrr t4, minstret; csrr t5, mcycle; add s3, s3, t4; add s3, s3, t5; j 1b; \
                  .balign 256; 2: csrr t6, mepc; slli s0, s0, 1; add s0, s0, t6; srli t6, s0, 7; xor s0, s0, t6; \
                  lw t6, (s2); addi t6, t6, 211; sw t6, (s2); mret";
    for words in [
        "cv32e40p",
        "ibex memory.fetch_wait=1",
        "rv32 predictor.kind=bimodal memory.data_cache.bytes=64",
    ] {
        let machine = coresweep_testing::machine(words);
        let (_, sim, compiled) =
            run_and_count_compiled(&machine, &program(&machine.isa, source), 400_000);
        assert!(compiled * 10 > sim.ledger.cycles() * 7, "{words}: {compiled}");
    }
}
