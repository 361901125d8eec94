//! `--interface`: what is refused, what is priced, and what `discover` finds.

use std::process::Command;

use coresweep_source::Kind;
use coresweep_testing::files;

use crate::support::{Folder, Shell, coresweep, tool_output};

const R: &str = "encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0);";

#[test]
fn a_refusal_names_the_instruction_and_the_reason() {
    for (interface, extension, parts) in [
        ("pcpi", "chimera-cr", ["`cr.load`", "a third register"]),
        ("pcpi", "sha3-coprocessor", ["`lwau`", "loads or stores"]),
        ("cfu", "example-mac", ["`mac.add`", "not custom-0"]),
        ("cvxif", "ascon-regfile", ["`ascon.rounds`", "only the registers in the fields"]),
        ("cvxif", "masked-ascon", ["`mascon.start`", "random"]),
        ("cvxif", "unrolled-ascon", ["`write_41000000`", "mapped register"]),
    ] {
        coresweep(&["emit", "verilog", "--interface", interface, extension]).failed_with(&parts);
    }
}

#[test]
fn each_interface_refuses_just_what_it_cannot_carry() {
    let folder = Folder::new();
    let immediate = "encode rv32 I(opcode = CUSTOM_0, funct3 = 0); rd = rs1 + sext(imm);";
    let all = "pcpi cvxif cfu";
    for (syntax, body, refusing, reason) in [
        ("{rs2}", format!("{R} if rs1 < rs2 {{ jump(rs1); }}"), all, "jumps"),
        ("{rs2}", format!("{R} rd += rs1 * rs2;"), all, "`rd_value`"),
        ("{rs2}", format!("{R} x[5] = rs1 + rs2;"), all, "`x5_"),
        ("{rs2}", format!("{R} rd = cycles()[31:0];"), all, "`cycle_count`"),
        ("{rs2}", format!("{R} if rs2 != 0 {{ rd = rs1; }}"), "cvxif cfu", "only sometimes"),
        ("{rs2}", format!("{R} if rs2 != 0 {{ rd = rs1; }} else {{ rd = 7; }}"), "", ""),
        ("{rs2}", format!("{R} total += rs1;"), "cfu", "`rd = 0`"),
        ("{rs2}", format!("{R} rd = rs1 + zext(field(rs2));"), "cfu", "register field"),
        ("{imm}", immediate.into(), "cfu", "register field"),
    ] {
        let insn = format!("insn \"go {{rd}}, {{rs1}}, {syntax}\" {{ {body} }}");
        folder.write("unit.isa", format!("extension unit {{ state total: u32; {insn} }}"));
        for interface in all.split(' ') {
            let emitted =
                folder.coresweep(&format!("emit verilog unit.isa --interface {interface}"));
            match refusing.contains(interface) {
                true => emitted.failed_with(&["`go` of `unit`", reason]),
                false => assert_eq!(emitted.status, 0, "{body} on {interface}: {emitted:?}"),
            }
        }
    }
}

#[test]
fn an_interface_picks_its_core_and_its_wrapper_is_priced() {
    let area = |words: &str| Folder::new().coresweep(&format!("area --json {words}")).json();
    let has_item = |area: &serde_json::Value, name: &str| {
        area["items"].as_array().unwrap().iter().any(|it| it["name"] == name)
    };
    for (interface, core, item) in [
        ("pcpi", "picorv32", "PCPI wrapper"),
        ("cvxif", "cv32e40x", "CV-X-IF wrapper"),
        ("cfu", "vexriscv", "CFU wrapper"),
    ] {
        let picked = area(&format!("example-mac:custom=0 --interface {interface}"));
        assert_eq!(picked, area(&format!("example-mac:custom=0 --core {core}")));
        assert!(has_item(&picked, item) && !has_item(&picked, "handshake"), "{picked}");
        assert!(has_item(&area(&format!("ascon-regfile --core {core}")), "handshake"));
    }
    // It holds the word, both operands and the result.
    let wrapped = area("example-saturate --interface cvxif");
    assert!(wrapped["interface_kge"].as_f64() > Some(4.0 * 32.0 * 5.67e-3));
    let checked = coresweep(&["check", "isa-specs/extensions/example-mac.isa", "--interface=pcpi"]);
    assert_eq!(checked.status, 0, "{checked:?}");
    assert_eq!(area("example-mac"), area("example-mac --core cv32e40p"));
    coresweep(&["area", "example-mac", "--core", "ibex", "--interface", "pcpi"])
        .failed_with(&["`ibex` does not have PCPI"]);
}

#[test]
fn discovery_keeps_within_an_interface() {
    // Its best instruction would load, update two registers and branch.
    const PROGRAM: &str = "_start: li a1, 64; mv a2, sp; li a0, 0
        again: lw t2, -4(a2); addi a2, a2, -4; slli t0, a0, 5; srli t1, a0, 27; or t0, t0, t1
        xor t0, t0, a1; slli t1, t0, 3; add a0, t0, t1; add a0, a0, t2; addi a1, a1, -1; bnez a1, again
        sw a0, -4(sp); addi a1, sp, -4; li a0, 1; li a2, 4; li t0, 0; li t1, 0; li t2, 0
        li a7, 64; ecall; li a0, 0; li a7, 93; ecall";
    let folder = Folder::new();
    folder.write("app.s", PROGRAM.replace("; ", "\n"));
    assert_eq!(folder.coresweep("asm app.s --core vexriscv -o app.elf").status, 0);
    let is_carried = |machine: &str, interface: &str, out: &str| {
        let found = folder.coresweep(&format!("discover app.elf {machine} --out {out} --json"));
        assert!(found.json()["chosen"]["speedup"].as_f64() > Some(1.1), "{found:?}");
        let emit = format!("emit verilog {out}/discovered.isa --interface {interface}");
        folder.coresweep(&emit).status == 0
    };
    assert!(!is_carried("--core vexriscv", "cfu", "free"));
    for interface in ["pcpi", "cvxif", "cfu"] {
        assert!(is_carried(&format!("--interface {interface}"), interface, interface));
    }
}

#[test]
fn no_added_instruction_gives_a_jump_its_target_on_cvxif() {
    let folder = Folder::new();
    let body = format!("{R} rd = memory[rs1 + (((rs2 ^ (rs2 >> 1)) & 1) << 2), 32];");
    folder.write(
        "unit.isa",
        format!("extension unit {{ insn \"go {{rd}}, {{rs1}}, {{rs2}}\" {{ {body} }} }}"),
    );
    let program =
        "_start: la a0, table; lw a1, 0(sp); srli t0, a1, 1; xor t0, t0, a1; andi t0, t0, 1
        slli t0, t0, 2; add t0, t0, a0; lw t0, 0(t0); jalr t0
        end: li a0, 0; li a7, 93; ecall; .data; table: .word end, end";
    folder.write("app.s", program.replace("; ", "\n"));
    assert_eq!(folder.coresweep("asm app.s --core vexriscv -o app.elf").status, 0);
    let report = |core: &str| {
        folder.coresweep(&format!("apply app.elf --core {core} --ext unit.isa -o new.elf")).stdout
    };
    let (kept, applied) = (report("cv32e40x"), report("cv32e40p"));
    assert!(kept.contains("a jump would need its result"), "{kept}");
    assert!(applied.split_whitespace().skip(3).take(2).eq(["go", "1"]), "{applied}");
}

#[test]
#[ignore = "needs Verilator"]
fn every_shipped_extension_that_is_carried_passes_the_lint() {
    let folder = Folder::new();
    let examples = ["mac", "crc32", "saturate"].map(|it| format!("example-{it}:custom=0"));
    let choices = files().shipped_names(Kind::Extension).into_iter().chain(examples.clone());
    let choices = Vec::from_iter(choices.chain([examples.join(" ")]));
    for (interface, least) in [("pcpi", 20), ("cvxif", 22), ("cfu", 4)] {
        let emit =
            |it: &String| folder.coresweep(&format!("emit verilog --interface {interface} {it}"));
        let carried = Vec::from_iter(choices.iter().map(emit).filter(|it| it.status == 0));
        assert!(carried.len() >= least, "{interface} carries {}", carried.len());
        for emitted in carried {
            folder.write("unit.v", emitted.stdout);
            tool_output(
                Command::new("verilator").args(["--lint-only", "-Wall"]).arg(folder.path("unit.v")),
            );
        }
    }
}
