//! The timeline for Perfetto.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use super::{CALLS, EXIT, counter, desk, lines, trace};
use crate::support::{Folder, Shell};

/// The names from the outermost in, joined by `;`, and the cycles.
type Slice = (String, Range<u64>);

/// By thread, in the order of their ends. Requires them to nest, and their times to be whole cycles of the run's clock.
fn slices(folder: &Folder, arguments: &str) -> BTreeMap<String, Vec<Slice>> {
    let report = folder.coresweep(&format!("run {arguments} --json --trace a.json")).json();
    let file: Value =
        serde_json::from_slice(&std::fs::read(folder.path("a.json")).unwrap()).unwrap();
    let events = file["traceEvents"].as_array().unwrap();
    let thread = |about: &Value| {
        let (mut open, mut closed, mut now) = (Vec::<(&str, u64)>::new(), Vec::new(), 0);
        for event in events.iter().filter(|it| it["tid"] == about["tid"] && it["ph"] != "M") {
            let cycle = event["ts"].as_f64().unwrap() * 1e6 / report["clock_ps"].as_f64().unwrap();
            assert!((cycle - cycle.round()).abs() < 0.01 && cycle.round() as u64 >= now, "{event}");
            now = cycle.round() as u64;
            if event["ph"] == "B" {
                open.push((event["name"].as_str().unwrap(), now));
            } else {
                let names = Vec::from_iter(open.iter().map(|it| it.0)).join(";");
                closed.push((names, open.pop().unwrap().1..now));
            }
        }
        assert!(open.is_empty() && closed.iter().all(|it| !it.1.is_empty()), "{about}");
        (about["args"]["name"].as_str().unwrap().to_owned(), closed)
    };
    events.iter().filter(|it| it["name"] == "thread_name").map(thread).collect()
}

fn outermost_cycles(slices: &[Slice]) -> u64 {
    slices.iter().filter(|it| !it.0.contains(';')).map(|it| it.1.end - it.1.start).sum()
}

#[test]
fn calls_nest_and_a_tail_call_replaces_its_caller() {
    let folder = desk(CALLS);
    let all = &slices(&folder, "a.s")["functions"];
    let names = all
        .iter()
        .map(|it| it.0.trim_start_matches("_start;main;"))
        .filter(|it| !it.starts_with("fib"));
    let once = ["outer;save", "outer;leaf", "outer", "last"];
    assert_eq!(Vec::from_iter(names), [&once[..], &once, &["_start;main", "_start"]].concat());
    assert_eq!(all.iter().filter(|it| it.0.ends_with("fib")).count(), 15);

    let cut = |it: &Slice| (it.0.clone(), it.1.start.max(50)..it.1.end.min(90));
    let expected = Vec::from_iter(all.iter().map(cut).filter(|it| !it.1.is_empty()));
    assert_eq!(slices(&folder, "a.s --trace-cycles 50..90")["functions"], expected);
    let inner = &slices(&folder, "a.s --trace-function outer")["functions"];
    assert_eq!(Vec::from_iter(inner.iter().map(|it| it.0.as_str())), [once, once].concat());
}

#[test]
fn each_task_has_its_cycles_and_each_interrupt_its_slice() {
    let (folder, arguments) = (desk(""), "scheduler.s --until 6500cycles");
    let threads = slices(&folder, arguments);
    let report = folder.coresweep(&format!("run {arguments} --json")).json();
    for task in report["tasks"].as_array().unwrap() {
        let own = &threads[&format!("task {}", task["name"].as_str().unwrap())];
        assert_eq!(task["cycles"], outermost_cycles(own), "{task}");
    }
    let handlers = &threads["interrupts and traps"];
    assert_eq!((handlers.len(), &report["interrupts"]), (6, &6.into()));
    assert!(handlers.iter().all(|it| it.0 == "interrupt: trap" && it.1.end - it.1.start < 60));
    assert_eq!(report["stalls"]["sleep"], outermost_cycles(&threads["sleep"]));
}

#[test]
fn a_unit_is_busy_for_the_cycles_of_its_operations_however_they_run() {
    let folder = desk(&format!(
        "_start: li a0, 5; count a0; count a0; li t0, 9; 1: addi t0, t0, -1; bnez t0, 1b; {EXIT}"
    ));
    for (detach, more) in [("", ""), ("detach;", ""), ("detach;", "line done;")] {
        folder.write("counter.isa", counter(detach, more));
        let busy = &slices(&folder, "a.s --ext counter.isa")["unit counter"];
        assert_eq!(busy[..], [("count".into(), 1..9), ("count".into(), 9..17)], "{detach} {more}");
    }
    folder.write("mips.s", "__start: mult $t0, $t0; mflo $a0; li $v0, 4001; syscall");
    let result = lines(&trace(&folder, "text", "mips.s --core mips1"))[1].0;
    assert_eq!(
        slices(&folder, "mips.s --core mips1")["unit beside the pipeline"],
        [("mult".into(), 0..result)]
    );
}
