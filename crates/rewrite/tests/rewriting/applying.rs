//! Small programs, each with one thing that a rewriter may get wrong.

use coresweep_rewrite::{Miss, Obstacle, Rewritten, Subject};
use coresweep_source::Result;
use coresweep_testing::{Folder, files, machine, program};
use coresweep_workload::{RunOptions, Workload};

const OWN: &str = r#"extension own {
    insn "mac {rd}, {rs1}, {rs2}" { encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0); rd += rs2 * rs1; }
    insn "add3 {rd}, {rs1}, {rs2}, {rs3}" { encode rv32 R4(opcode = CUSTOM_1, funct3 = 0, funct2 = 0); rd = rs1 + (rs2 + rs3); }
    insn "ldx {rd}, {rs1}, {rs2}" { encode rv32 R(opcode = CUSTOM_0, funct3 = 1, funct7 = 0); rd = memory[rs1 + rs2, 32]; }
    insn "almost {rd}, {rs1}, {rs2}" {
        encode rv32 R(opcode = CUSTOM_0, funct3 = 2, funct7 = 0);
        rd = if rs1 == 0x1234_5678 { 0 } else { (rs1 ^ rs2) + 5 };
    }
    insn "xorld {rd}, {rs1}, {rs2}" { encode rv32 R(opcode = CUSTOM_0, funct3 = 3, funct7 = 0); rd = memory[rs1, 32] ^ rs2; }
    insn "addxi {rd}, {rs1}, {imm}" { encode rv32 I(opcode = CUSTOM_2, funct3 = 0); rd = (rs1 ^ (rs1 >> 3)) + sext(imm); }
}"#;

/// `a1` to `a4` start as something unknown, and `a0` is printed. With an argument, `s1` is set.
fn source(body: &str) -> String {
    format!(
        "_start: lw s1, 0(sp); addi s1, s1, -1; la s0, words; lw a1, 0(s0); lw a2, 4(s0); lw a3, 8(s0); lw a4, 12(s0); j body; \
         done: la a1, words; sw a0, 0(a1); li a0, 1; li a2, 4; li a3, 0; li a7, 64; ecall; li a0, 0; li a7, 93; ecall; 1: j 1b; \
         body: {body}; j done; .data; words: .word 0x9e3779b9, 0x7f4a7c15, 0x85ebca6b, 3"
    )
}

/// Checks the result also with an argument, which the rewriter has not seen.
fn try_apply(words: &str, body: &str) -> Result<Rewritten> {
    let folder = Folder::new();
    folder.write("own.isa", OWN);
    folder.write("a.elf", program(&machine("ibex").isa, &source(body)).raw);
    let workload = Workload::load(&files(), folder.path("a.elf").to_str().unwrap(), None)?;
    let (machine, variant, mut options) =
        (folder.machine(words), workload.default_variant(), RunOptions::default());
    options.max_cycles = Some(100_000);
    let (rewritten, measured) =
        Subject::new(&workload, variant, &machine, &options)?.apply(&machine)?;
    assert!(measured.status.is_ok(), "{:?}", measured.status);
    options.host.arguments.push("unseen".into());
    let unseen = Subject::new(&workload, variant, &machine, &options)?
        .measure(&rewritten.program, &machine)?;
    assert!(unseen.status.is_ok(), "{:?}", unseen.status);
    Ok(rewritten)
}

fn used(words: &str, body: &str) -> String {
    let uses = try_apply(words, body).unwrap().uses.into_iter();
    Vec::from_iter(uses.flat_map(|it| vec![it.mnemonic; it.sites.len()])).join(" ")
}

fn misses(body: &str) -> Vec<(String, Miss)> {
    let uses = try_apply("ibex own.isa", body).unwrap().uses.into_iter();
    uses.flat_map(|it| it.misses.into_keys().map(move |miss| (it.mnemonic.clone(), miss))).collect()
}

const ROTATE: &str = "slli t1, a1, 7; srli t2, a1, 25; or a0, t1, t2";

#[test]
fn an_instruction_matches_however_the_code_spells_it() {
    for (mnemonic, body) in [
        ("rori", ROTATE),
        ("rori", "srli t2, a1, 25; addi a2, a2, 1; slli t1, a1, 7; add a0, t2, t1"),
        ("andn", "not t1, a1; and a0, a2, t1"),
        ("andn", "or t1, a1, a2; xor a0, t1, a1"),
        ("max", "mv a0, a1; bge a1, a2, 1f; mv a0, a2; 1:"),
        ("max", "mv a0, a1; bgez a1, 1f; li a0, 0; 1:"),
        ("sext.h", "slli a0, a1, 16; srai a0, a0, 16"),
    ] {
        assert_eq!(used("ibex zbb", body), mnemonic, "{body}");
    }
    for (mnemonic, body) in [
        ("mac", "mul t1, a1, a2; add a3, t1, a3; sub a0, a3, a4"),
        ("add3", "add t1, a3, a1; add a0, t1, a2"),
        ("addxi", "srli t1, a1, 3; xor t1, t1, a1; addi a0, t1, -1000"),
    ] {
        assert_eq!(used("ibex own.isa", body), mnemonic, "{body}");
    }
}

#[test]
fn a_near_miss_has_its_reason() {
    let has = |body, mnemonic: &str, miss| {
        assert!(misses(body).contains(&(mnemonic.into(), miss)), "{body}: {:?}", misses(body))
    };
    has("xor t1, a1, a2; addi a0, t1, 5", "almost", Miss::Different);
    has("mul t1, a1, a2; add a0, t1, a3", "mac", Miss::Registers);
    has("add t1, a3, a1; add a0, t1, a2; sw t1, 4(s0)", "add3", Miss::NoGain);
    has("mul t2, a3, a4; sub a3, a1, a2; add a3, a3, t2; or a0, a3, a2", "mac", Miss::Overwritten);
    let uses = try_apply("ibex example-mac", ROTATE).unwrap().uses;
    assert!(uses.iter().all(|it| it.obstacle == Some(Obstacle::State)));
}

#[test]
fn a_way_into_the_middle_counts_though_the_run_never_took_it() {
    let middle = "slli t1, a1, 7; 1: srli t2, a1, 25; or a0, t1, t2";
    for way in [
        "beqz s1, 2f; jal 3f; j 1f; 3: ret; 2:",
        "beqz s1, 2f; la t3, 1f; jr t3; 2:",
        "beqz s1, 2f; lw t3, 4f; jr t3; .data; 4: .word 1f; .text; 2:",
        "3: auipc t3, 0; slli t4, s1, 2; add t3, t3, t4; .option norvc; jr 14(t3); .option rvc",
    ] {
        let body = format!("mv t1, a2; {way}; .option norvc; {middle}")
            .replace("slli t4, s1, 2", ".option norvc; slli t4, s1, 2; .option rvc");
        assert_eq!(used("ibex zbb", &body), "", "{way}");
    }
}

#[test]
fn a_jump_is_followed_however_its_target_is_come_by() {
    let middle = ".option norvc; 5: slli t1, a1, 7; srli t2, a1, 25; or a0, t1, t2";
    let stored = "la t3, 5f; slli t4, s1, 2; add t3, t3, t4; sw t3, 0(s0); lw t3, 0(s0); jr t3";
    assert_eq!(used("ibex zbb", &format!("mv t1, a2; {stored}; {middle}")), "");
    let through_link = format!(
        "{ROTATE}; slli t3, s1, 2; la t4, 3f; add t3, t3, t4; lw ra, 0(t3); jr ra; 1: sub a0, t1, t2; 2: j done; .data; 3: .word 2b, 1b; .text"
    );
    assert_eq!(used("ibex zbb", &through_link), "");
}

#[test]
fn a_number_that_points_into_an_instruction_does_not_hide_it() {
    let table = ".data; .word 1f + 2; 3: .word 4f, 1f; .text";
    let cold = "1: .option norvc; bnez s1, 2b; .option rvc; j done";
    let body = format!(
        "{table}; slli t3, s1, 2; la t4, 3b; add t3, t3, t4; lw t3, 0(t3); jr t3; 4: {ROTATE}; 2: addi a0, a0, 1; j done; {cold}"
    );
    assert_eq!(used("ibex zbb", &body), "rori");
}

#[test]
fn a_register_is_live_across_a_call_whatever_the_convention_says() {
    let with = |after| format!("{ROTATE}; jal 1f; {after}; j done; 1: addi a0, a0, 1; ret");
    assert_eq!(used("ibex zbb", &with("addi a0, a0, 1")), "rori");
    assert_eq!(used("ibex zbb", &with("beqz s1, 2f; sub a0, a0, t1; sub a0, a0, t2; 2:")), "");
    let in_callee = |after| format!("jal 1f; {after}; j done; 1: {ROTATE}; ret");
    assert_eq!(used("ibex zbb", &in_callee("addi a0, a0, 1")), "rori");
    assert_eq!(used("ibex zbb", &in_callee("beqz s1, 2f; sub a0, a0, t1; sub a0, a0, t2; 2:")), "");
}

#[test]
fn a_constant_is_believed_only_if_every_path_has_it() {
    let with = |call| {
        format!(
            "li s2, 3; {call}; srl t1, a1, s2; xor t1, t1, a1; addi a0, t1, 9; j done; 1: beqz s1, 2f; li s2, 4; 2: ret; 3: ret"
        )
    };
    assert_eq!(used("ibex own.isa", &with("jal 3f")), "addxi");
    assert_eq!(used("ibex own.isa", &with("jal 1f")), "");
}

#[test]
fn loads_that_may_reach_a_device_keep_their_order() {
    let with = |base| {
        format!(
            "lw t3, 8(sp); lw t3, 4(sp); andi t3, t3, -4; lw t1, 0({base}); lw t2, 4({base}); sub t2, a1, t2; xor a0, t1, t2"
        )
    };
    assert_eq!(used("ibex own.isa", &with("s0")), "xorld");
    assert!(misses(&with("t3")).contains(&("xorld".into(), Miss::Overwritten)));
}

#[test]
fn a_register_that_a_handler_shares_is_left_alone() {
    let with = |handler| {
        format!(
            "la t3, 1f; {ROTATE}; li t1, 0; li t2, 0; j 2f; .balign 256; 1: {handler}; mret; 2: li t4, 0; li t5, 0"
        )
    };
    assert_eq!(used("ibex zbb", &with("sw t1, -4(sp); li t1, 1; lw t1, -4(sp)")), "rori");
    assert_eq!(used("ibex zbb", &with("addi t1, t1, 1")), "");
}

#[test]
fn a_branch_stays_in_reach_when_code_closes_up() {
    let with = |between| {
        format!(
            "{ROTATE}; {between} c.beqz s1, 1f; .rept 126; c.addi a2, 1; .endr; 1: add a0, a0, a2; j done; .data; .word 1b; .text"
        )
    };
    assert_eq!(used("ibex zbb", &with("fence;")), "rori");
    let uses = try_apply("ibex zbb", &with("")).unwrap().uses;
    assert!(uses.iter().any(|it| it.misses.contains_key(&Miss::NoRoom)));
}

#[test]
fn a_program_that_cannot_be_trusted_is_refused() {
    for (body, cause) in [
        ("li a0, 3; li a7, 93; ecall", "exited with 3"),
        ("1: addi a0, a0, 1; sw a0, 0(s0); j 1b", "still running"),
        ("la t1, 1f; lh t2, 0(t1); sh t2, 0(t1); 1: c.li a0, 1", "uses it as data"),
        ("1: la t1, 1b; lh a0, 0(t1)", "uses it as data"),
        ("li t1, 0x8082; sw t1, 0(s0); fence.i; jalr s0", "not as its file has it"),
    ] {
        let error = try_apply("ibex zbb", body).err().unwrap();
        assert!(error.title().contains(cause), "{body}: {error}");
    }
}
