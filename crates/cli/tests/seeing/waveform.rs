//! Registers as a VCD.

use std::collections::BTreeMap;

use vcd::{Command, Parser};

use super::{EXIT, counter, desk};
use crate::support::{Folder, Shell};

/// For each signal, the cycles from which it has each value. None is `x`.
fn waves(folder: &Folder, arguments: &str) -> BTreeMap<String, Vec<(u64, Option<u128>)>> {
    let report = folder.coresweep(&format!("run {arguments} --json --trace a.vcd")).json();
    let text = std::fs::read(folder.path("a.vcd")).unwrap();
    let (mut names, mut waves) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    let (mut scope, mut now) = (String::new(), None);
    for entry in Parser::new(&text[..]) {
        let (code, bits) = match entry.unwrap() {
            Command::ChangeScalar(code, bit) => (code, bit.to_string()),
            Command::ChangeVector(code, bits) => (code, bits.to_string()),
            other => {
                match other {
                    Command::ScopeDef(_, name) => scope = name,
                    Command::VarDef(_, _, code, name, _) => {
                        drop(names.insert(code, format!("{scope}.{name}")))
                    }
                    Command::Timestamp(time) => {
                        let cycle = (time as f64 / report["clock_ps"].as_f64().unwrap()).round();
                        assert!(now.replace(cycle as u64) < now, "time must go on");
                    }
                    _ => {}
                }
                continue;
            }
        };
        waves
            .entry(names[&code].clone())
            .or_default()
            .push((now.unwrap(), u128::from_str_radix(&bits, 2).ok()));
    }
    waves
}

fn known<const N: usize>(changes: [(u64, u128); N]) -> [(u64, Option<u128>); N] {
    changes.map(|(cycle, value)| (cycle, Some(value)))
}

fn counting() -> Folder {
    desk(&format!(
        "_start: li a0, 3; count a0; count a0; call idle; {EXIT}; idle: li t0, 9; 1: addi t0, t0, -1; bnez t0, 1b; ret"
    ))
}

/// With a line, the engine runs the operation cycle by cycle. Otherwise it runs it at once.
#[test]
fn an_operation_changes_its_registers_tick_by_tick_however_it_runs() {
    let folder = counting();
    for (detach, more) in [("", ""), ("detach;", ""), ("detach;", "line done;")] {
        folder.write("counter.isa", counter(detach, more));
        let waves = waves(&folder, "a.s --ext counter.isa");
        let count = known([(0, 0), (2, 1), (3, 2), (4, 3), (8, 1), (9, 2), (10, 3)]);
        assert_eq!(waves["counter.count"], count, "{detach} {more}");
        assert_eq!(waves["counter.wide[1]"], known([(0, 0), (7, 1 << 100)]), "{detach} {more}");
        assert_eq!(waves["counter.busy"], known([(0, 0), (1, 1), (13, 0)]), "{detach} {more}");
        assert_eq!(waves["core.x[10]"][..2], known([(0, 0), (1, 3)]));
    }
}

#[test]
fn a_waveform_is_cut_to_its_limits() {
    let folder = counting();
    folder.write("counter.isa", counter("detach;", ""));
    let cut = waves(&folder, "a.s --ext counter.isa --trace-cycles 3..9 --trace-unit counter");
    assert_eq!(cut["counter.count"], known([(3, 2), (4, 3), (8, 1)]));
    assert!(cut.contains_key("core.pc") && !cut.contains_key("core.x[10]"));
    let inner = &waves(&folder, "a.s --ext counter.isa --trace-function idle")["counter.count"];
    assert!(matches!(inner[..], [(12, Some(3)), (_, None)]), "{inner:?}");
}

#[test]
fn a_mapped_register_works_after_the_wait_states_of_its_access() {
    let folder = desk(&format!("_start: lui t0, 0x40000; sw t0, 0(t0); {EXIT}"));
    let body = "count = 1; stall(2); tick; count = 2;";
    folder.write("unit.isa", format!("extension unit {{ state count: u8; register memory[0x4000_0000]: u32 {{ write(value) {{ {body} }} }} }}"));
    let waves = waves(&folder, "a.s --ext unit.isa --set memory.data_wait=2");
    assert_eq!(waves["unit.busy"], known([(0, 0), (3, 1), (7, 0)]));
    assert_eq!(waves["unit.count"], known([(0, 0), (4, 1), (7, 2)]));
}
