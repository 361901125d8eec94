//! Where a secret is followed to, and where it is not.

use coresweep_machine::Machine;
use coresweep_source::Result;
use coresweep_taint::{Verdict, check};
use coresweep_testing::secret::{WORKLOAD, dependences, edit, own};
use coresweep_testing::{Folder, files};
use coresweep_workload::{RunOptions, Workload};

/// On a core with its settings, or else on `cv32e40p`.
fn verdict(folder: &Folder, core: &str) -> Result<Verdict> {
    let workload = Workload::load(&files(), folder.path("").to_str().unwrap(), None)?;
    let core = if core.is_empty() { "cv32e40p" } else { core };
    check(&workload, &folder.machine(&format!("{core} unit.isa")), &RunOptions::default())
}

fn found(folder: &Folder, core: &str) -> Vec<String> {
    dependences(&serde_json::to_value(verdict(folder, core).unwrap()).unwrap())
}

fn assert_refused(folder: &Folder, parts: &[&str]) {
    let error = verdict(folder, "").expect_err("it was accepted").to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "no {parts:?} in:\n{error}");
}

const LOOK_UP: &str = "andi t0, t0, 4; add t0, t0, s0; lbu t0, 0(t0)";

#[test]
fn a_secret_branch_hides_nothing_behind_it_on_either_side() {
    let folder = own(
        "li t1, 14",
        &format!("bne a0, t1, 1f; divu t2, s0, a0; j 2f; 1: mv t0, a0; {LOOK_UP}; 2: nop"),
    );
    assert_eq!(found(&folder, ""), ["address lbu", "branch bne", "cycles divu"]);
}

#[test]
fn a_secret_is_followed_through_memory_registers_and_units() {
    for way in [
        "sh a0, -6(sp); lw t0, -8(sp); srli t0, t0, 16",
        "csrw mscratch, a0; csrr t0, mscratch",
        "nest t0, a0",
        "li t1, 0x02004000; sw a0, 0(t1); lw t0, 0(t1)",
        "sltiu t0, a0, 77; slli t0, t0, 2",
    ] {
        assert_eq!(found(&own(way, LOOK_UP), ""), ["address lbu"], "{way}");
    }
    assert_eq!(found(&own("nop", "dawdle a0; dawdle zero"), ""), ["cycles dawdle"]);
}

#[test]
fn bits_that_the_secret_cannot_change_stay_public() {
    for way in [
        "xor t0, a0, a0",
        "andi t0, a0, 3",
        "slli t0, a0, 3",
        "sb a0, -7(sp); lbu t0, -8(sp)",
        "sw a0, -8(sp); sw s0, -8(sp); lw t0, -8(sp)",
        "draw t0",
    ] {
        assert_eq!(found(&own(way, LOOK_UP), ""), [""; 0], "{way}");
    }
}

#[test]
fn whether_an_operand_decides_a_duration_is_the_cores_to_say() {
    let folder = own("li t1, 3329", "divu t0, a0, t1; sll t0, t1, a0");
    assert_eq!(found(&folder, "ibex"), [""; 0]);
    assert_eq!(found(&folder, "rv32 design.divider=early_out"), ["cycles divu"]);
    assert_eq!(found(&folder, "rv32 design.shifter=serial"), ["cycles sll"]);
}

#[test]
fn public_bytes_and_declassified_values_are_not_secret() {
    let functions = "j 1f; .globl give, take; give: ret; take: ret; 1: mv s1, a0";
    for (code, keys) in [
        ("lbu t0, 3(s0)", "inputs.key.public"),
        ("call give; mv t0, a0", "function = 'give'\nresult = true"),
        ("mv a1, a0; call take; mv t0, a1", "function = 'take'\nargument = 1"),
        ("mv a1, s0; call take; lw t0, 0(s0)", "function = 'take'\nargument = 1\nbytes = 1"),
        (
            "mv a0, s0; li a1, 4; call take; lw t0, 0(s0)",
            "function = 'take'\nargument = 0\nlength_argument = 1",
        ),
        ("call take; lw t0, 0(s0)", "function = 'take'\nsymbol = 'key'"),
    ] {
        let folder = own(&format!("{functions}; {code}"), &format!("{LOOK_UP}; divu t0, s0, s1"));
        assert_eq!(found(&folder, ""), ["address lbu", "cycles divu"], "{code}");
        folder.write(
            "workload.toml",
            match keys.starts_with("function") {
                true => format!("{WORKLOAD}[[declassify]]\n{keys}"),
                false => WORKLOAD
                    .replace("secret = true", "secret = true\npublic = [{ start = 2, bytes = 2 }]"),
            },
        );
        assert_eq!(found(&folder, ""), ["cycles divu"], "{keys}");
    }
}

#[test]
fn each_mistake_in_what_is_public_is_explained() {
    let folder = own("nop", "nop");
    for (workload, message) in [
        (
            WORKLOAD.replace("secret = true", "secret = true\npublic = [{ start = 2, bytes = 3 }]"),
            "has only 4 bytes",
        ),
        (WORKLOAD.replace("random = true", "public = [{ start = 0, bytes = 1 }]"), "only a secret"),
        (format!("{WORKLOAD}[[declassify]]\nfunction = 'open'"), "does not name one value"),
        (format!("{WORKLOAD}[[declassify]]\nfunction = 'opne'\nresult = true"), "`open`"),
        (
            format!("{WORKLOAD}[[declassify]]\nfunction = 'open'\nargument = 8"),
            "not passed in a register",
        ),
    ] {
        folder.write("workload.toml", workload);
        assert_refused(&folder, &["workload.toml:", message]);
    }
}

#[test]
fn what_steers_the_region_from_before_it_counts_and_what_follows_it_does_not() {
    let chosen = own("li t1, 1; beqz a0, 1f; li t1, 99; 1: nop", "2: addi t1, t1, -1; bnez t1, 2b");
    assert_eq!(found(&chosen, "").len(), 1);
    let after = own("nop", "nop");
    edit(&after, "close:", "close: beqz a0, 1f; 1: nop;");
    assert_eq!(found(&after, ""), [""; 0]);
}

#[test]
fn a_secret_in_an_instruction_is_reported() {
    let patch = "la t0, 1f; andi t1, a0, 1; sb t1, 3(t0); fence.i";
    assert_eq!(found(&own(patch, "1: .word 0x00000393"), "").len(), 1);
}

#[test]
fn a_result_of_two_registers_is_declassified_if_its_length_says_so() {
    let folder = own("j 1f; .globl give; give: mv a1, a0; ret; 1: call give; mv t0, a1", LOOK_UP);
    for (bytes, findings) in [(4, 1), (8, 0)] {
        folder.write(
            "workload.toml",
            format!("{WORKLOAD}[[declassify]]\nfunction = 'give'\nresult = true\nbytes = {bytes}"),
        );
        assert_eq!(found(&folder, "").len(), findings);
    }
}

#[test]
fn what_would_leave_nothing_to_check_is_refused() {
    let folder = own("j 1f; .globl take; take: ret; 1: li a0, 4; mv a1, s0; call take", "nop");
    let swapped = "[[declassify]]\nfunction = 'take'\nargument = 0\nlength_argument = 1";
    folder.write("workload.toml", format!("{WORKLOAD}{swapped}"));
    assert_refused(&folder, &["bytes are declassified"]);
    folder.write(
        "workload.toml",
        WORKLOAD.replace("secret = true", "secret = true\npublic = [{ start = 0, bytes = 4 }]"),
    );
    assert_refused(&folder, &["nothing to check"]);
}

#[test]
fn a_run_may_be_longer_than_any_trace() {
    let folder = own("li t1, 1100000", "1: addi t1, t1, -1; bnez t1, 1b; beqz a0, 2f; 2: nop");
    assert_eq!(found(&folder, "").len(), 1);
}

#[test]
fn every_variant_of_a_constant_time_cipher_passes() {
    for variant in Workload::load(&files(), "ascon-128-encrypt", None).unwrap().variants {
        let workload =
            Workload::load(&files(), &format!("ascon-128-encrypt:{}", variant.name), None).unwrap();
        let machine =
            Machine::build(&files(), &workload.default_machine(&variant).unwrap()).unwrap();
        assert!(
            check(&workload, &machine, &RunOptions::default()).unwrap().constant_time,
            "{}",
            variant.name
        );
    }
}
