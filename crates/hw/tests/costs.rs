//! What each construct of the language costs, and what is too large.

use coresweep_hw::{AreaReport, estimate};
use coresweep_machine::{Machine, MachineSpec};
use coresweep_source::Result;
use coresweep_testing::files;
use coresweep_testing::machine;

/// An extension with these declarations, and an instruction for each body.
fn report(declarations: &str, bodies: &[&str]) -> Result<AreaReport> {
    let mut text = format!("extension unit {{ {declarations}\n");
    for (code, body) in bodies.iter().enumerate() {
        text += &format!(
            "insn \"op{code} {{rd}}, {{rs1}}, {{rs2}}\" {{
                encode rv32 R(opcode = CUSTOM_0, funct3 = {code}, funct7 = 0); {body} }}\n"
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("unit.isa");
    std::fs::write(&path, text + "}").unwrap();
    let extensions = vec![path.to_str().unwrap().parse().unwrap()];
    let spec = MachineSpec { core: "ibex".into(), extensions, ..Default::default() };
    estimate(&Machine::build(&files(), &spec).unwrap_or_else(|error| panic!("{error}")))
}

#[test]
fn only_what_must_be_remembered_has_flip_flops() {
    let state = "state s: u32;";
    for (body, expected) in [
        ("let a = rs1; tick; rd = a;", 1),
        ("let a = rs1 ^ rs2; tick; rd = a;", 32 + 1),
        ("let a = rs1 ^ rs2; tick; rd = zext(a[7:0]);", 8 + 1),
        ("let a: u32 = sext(rs1[3:0] ^ rs2[3:0]); tick; rd = a;", 4 + 1),
        ("let a = rs1 ^ rs2; tick; let b = a + rs1; tick; rd = b;", 32 + 2),
        ("rd = s; tick 1000;", 10 + 1),
        ("let a = rs1; rd = s; detach; tick; s = a;", 32 + 32 + 1),
        ("s = rs1;", 0),
        ("stall(zext(rs1[15:0]));", 16 + 1),
        ("stall(3);", 3),
        ("class div(rs1, rs2, true); rd = rs1;", 0),
    ] {
        assert_eq!(report(state, &[body]).unwrap().flip_flops, expected, "{body}");
    }
}

#[test]
fn logic_is_built_once_for_the_same_inputs_or_in_a_shared_function() {
    let kge = |declaration, bodies| report(declaration, bodies).unwrap().extension_kge;
    let plain = "fn product(a: u32, b: u32) -> u32 { a * b }";
    let shared = format!("shared {plain}");
    let one = kge(plain, &["rd = product(rs1, rs2);"]);
    let different = &["rd = product(rs1, rs2);", "rd = product(!rs1, rotl(rs2, 9));"];
    assert!(kge(plain, &["rd = product(rs1, rs2);", "rd = !product(rs1, rs2);"]) < 1.1 * one);
    assert!(kge(plain, different) > 1.9 * one);
    assert!(kge(&shared, different) < 1.1 * one);
}

#[test]
fn a_tick_cuts_the_longest_path() {
    let delay = |tick| {
        let body = format!("let p = rs1 * rs2; {tick} rd = rotl(p, 16) * rs1;");
        report("", &[&body]).unwrap().delay_ps
    };
    assert!(delay("tick;") < 0.65 * delay(""));
}

#[test]
fn huge_circuits_are_refused() {
    for (declarations, body) in [
        ("state s: u4096;", "s = s * s + zext(rs1); rd = s[4095:4064];"),
        ("state s: [u128; 65536];", "s[rs1] = zext(rs2); rd = s[rs2][31:0];"),
    ] {
        let error = report(declarations, &[body]).unwrap_err();
        assert_eq!(error.title(), "`unit` is too large for its area to be estimated");
    }
}

#[test]
fn a_step_and_a_trap_pay_for_their_state() {
    let state = "state first: u32; state last: u32;";
    let setup = &["(first, last) = (rs1, rs2);"];
    for code in [
        "step { execute; if pc == last { jump(first); } }",
        "trap overrun() { jump(first ^ last); }",
    ] {
        assert_eq!(report(&format!("{state} {code}"), setup).unwrap().flip_flops, 64, "{code}");
    }
}

#[test]
fn a_step_that_no_circuit_could_run_is_refused() {
    for (step, message) in
        [("execute; execute;", "more than once"), ("execute; jump(s);", "after `detach`")]
    {
        let error = report(&format!("state s: u32; step {{ {step} }}"), &["detach; tick; s += 4;"])
            .unwrap_err();
        assert!(error.title().contains(message), "{error}");
    }
}

#[test]
fn ports_are_counted_by_cycle() {
    for (body, expected) in [
        ("let (a, b) = (rs1, rs2); rs1 = a + b; rs2 = a - b;", [false, true]),
        ("let (a, b) = (rs1, rs2); rs1 = a + b; tick; rs2 = a - b;", [false, false]),
        ("let (a, b) = (rs1, rs2); if a < b { rs1 = b; } else { rs2 = a; }", [false, false]),
        ("rd = rs1 + rs2 + rd;", [true, false]),
        ("let a = rs1 + rs2; tick; rd = a + rd;", [false, false]),
        // These two stay on their ports, since nothing else keeps them.
        ("let (a, b) = (rs1, rs2); tick; rd = a + b + rd;", [true, false]),
    ] {
        let items = report("", &[body]).unwrap().items;
        let has = ["extra read ports", "extra write ports"]
            .map(|name| items.iter().any(|it| it.name == name));
        assert_eq!(has, expected, "{body}");
    }
}

#[test]
fn loaded_data_arrives_late() {
    for (body, slows_core) in [
        ("rd = rs1 * rs2;", false),
        ("rd = memory[rs1, 32];", false),
        ("rd = memory[rs1, 32] * rs2;", true),
        ("let a = memory[rs1, 32]; tick; rd = a * rs2;", false),
    ] {
        assert_eq!(report("", &[body]).unwrap().clock.slows_core, slows_core, "{body}");
    }
}

#[test]
fn chained_products_are_as_slow_as_synthesis_finds_them() {
    let body = "let p: u32 = sext(rs1[15:0]) * sext(rs2[15:0]); let t: u16 = p[15:0] * 62209;
                let u: u32 = p - sext(t) * 3329; rd = sext(u[31:16]);";
    let report = report("", &[body]).unwrap();
    assert!((report.delay_ps / 2799.0 - 1.0).abs() < 0.1 && report.clock.slows_core, "{report:?}");
}

#[test]
fn a_stall_costs_what_so_many_ticks_do() {
    let area = |wait| report("", &[&format!("{wait} detach; tick 4;")]).unwrap().total_kge;
    assert_eq!(area("stall(5);"), area("tick 5;"));
}

#[test]
fn the_generic_core_counts_the_area_of_its_extensions() {
    let (whole, plain) = (machine("rv32"), "rv32 design.extensions=none");
    let names: Vec<_> = whole.core.isa.iter().map(|entry| entry.name()).collect();
    let added = estimate(&machine(&format!("{plain} {}", names.join(" ")))).unwrap();
    let (stated, derived) =
        (whole.core.area.kge - added.core_kge, added.total_kge - added.core_kge);
    // Areas closer than this are within the noise of synthesis.
    assert!((stated / derived - 1.0).abs() < 0.05, "rv32.toml has {stated}; make it {derived}");
}
