//! Traces of a function and of a range of cycles.

use super::{CALLS, counter, desk, lines, trace};
use crate::support::Shell;

/// Calls `work` in each of 200,000 rounds.
const LONG: &str = "_start: call main; li a0, 0; li a7, 93; ecall
    main: mv s1, ra; li s0, 200000; li a0, 4; count a0; 1: call work; addi s0, s0, -1; bnez s0, 1b
    call last; jr s1
    work: addi a1, a1, 1; ret
    last: count a0; ret";

#[test]
fn a_limited_trace_is_a_part_of_the_whole() {
    let folder = desk(CALLS);
    let whole = trace(&folder, "all.log", "a.s");
    let whole = lines(&whole);
    let part = |limits: &str| {
        let text = trace(&folder, "part", &format!("a.s {limits}"));
        assert!(lines(&text).iter().all(|it| whole.contains(it)), "{limits}");
        Vec::from_iter(lines(&text).iter().map(|it| it.0))
    };
    let within = |first, end| {
        Vec::from_iter(whole.iter().map(|it| it.0).filter(|it| (first..end).contains(it)))
    };
    assert_eq!(part("--trace-cycles 1e1..4_0"), within(10, 40));
    // Seven calls of `fib` run 15 instructions, with `call` as two, and eight run 8.
    let fib = part("--trace-function fib");
    assert_eq!((fib.len(), &fib), (7 * 15 + 8 * 8, &within(fib[0], fib[fib.len() - 1] + 1)));
    assert_eq!(
        part("--trace-function fib --trace-cycles 100.."),
        within(100, fib[fib.len() - 1] + 1)
    );
    assert_eq!(part("--trace-function outer").len(), 2 * (6 + 3 + 2 + 3));
    assert_eq!(part("--trace-function save").len(), 2 * 3);

    let handler = trace(&folder, "part", "scheduler.s --until 2500cycles --trace-function trap");
    let returns = lines(&handler).into_iter().enumerate().filter(|it| it.1.1.contains("mret"));
    let each = lines(&handler).len() / 2;
    assert_eq!(Vec::from_iter(returns.map(|it| it.0 + 1)), [each, 2 * each]);
}

#[test]
fn a_late_trace_changes_no_figure_in_any_format() {
    let folder = desk(LONG);
    folder.write("counter.isa", counter("detach;", ""));
    let arguments = "run a.s --ext counter.isa --json";
    let plain = folder.coresweep(arguments).json();
    let late = plain["cycles"].as_u64().unwrap() - 100;
    for (name, limits) in [
        ("text", format!("--trace-function main --trace-cycles {late}..")),
        ("a.kanata.log", "--trace-function last".into()),
        ("a.json", format!("--trace-cycles {late}..")),
        ("a.VCD", "--trace-cycles 1e6..1000100".into()),
    ] {
        assert_eq!(folder.coresweep(&format!("{arguments} --trace {name} {limits}")).json(), plain);
    }
    let read = |name| std::fs::read_to_string(folder.path(name)).unwrap();
    let text = read("text");
    assert!(
        lines(&text)[0].0 - late < 3 && text.contains("jr s1") && !text.contains("a7"),
        "{text}"
    );
    assert_eq!(read("a.kanata.log").matches("\nI\t").count(), 2);
    assert!(read("a.json").contains("\"last\"") && read("a.VCD").contains("b00000100 "));
}

#[test]
fn a_mistake_is_explained_and_costs_no_earlier_trace() {
    let folder = desk(CALLS);
    folder.write("kept", "kept");
    let run = |more: &str| folder.coresweep(&format!("run a.s --trace kept {more}"));
    run("--trace-function outre").failed_with(&["did you mean `outer`?"]);
    run("--trace-unit x").failed_with(&["only for a VCD"]);
    run("--ext example-mac --trace-format vcd --trace-unit example_mac")
        .failed_with(&["did you mean `example-mac`?"]);
    for range in ["5", "9..9", "1.5..", "x..3"] {
        assert_eq!(run(&format!("--trace-cycles {range}")).status, 2, "{range}");
    }
    assert_eq!(std::fs::read_to_string(folder.path("kept")).unwrap(), "kept");
    assert!(run("--trace-cycles 9999..").stderr.contains("the trace is empty"));
    assert_eq!(run("--max-cycles 50 --trace-cycles 10..20").status, 124);
}
