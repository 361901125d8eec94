//! A verdict is an exit status.

use crate::support::Folder;
use crate::support::Shell;

/// Each round's division takes longer than the one before it.
const LOOP: &str = "_start: li t0, ROUNDS\n1: divu t1, t0, t0\naddi t0, t0, -1\nnop\nbnez t0, 1b
    li a0, 0\nli a7, 93\necall\n";

/// The lines `cycle pc` of a run of 40 rounds, and how `compare` ends for a trace and a program.
fn traced() -> (Vec<String>, impl Fn(&[u8], &str) -> i32) {
    let folder = Folder::new();
    folder.write("long.s", LOOP.replace("ROUNDS", "40"));
    folder
        .write("short.s", LOOP.replace("ROUNDS", "40").replace("bnez t0, 1b", "li a7, 93\necall"));
    folder.coresweep("run long.s --core cv32e40p --trace full");
    let full = std::fs::read_to_string(folder.path("full")).unwrap();
    let pair = |line: &str| Vec::from_iter(line.split_whitespace().take(2)).join(" ");
    let compare = move |trace: &[u8], program: &str| {
        folder.write("rtl", trace);
        folder.coresweep(&format!("compare {program} --core cv32e40p --rtl-trace rtl")).status
    };
    (full.lines().skip(1).map(pair).collect(), compare)
}

#[test]
fn a_trace_may_begin_and_end_in_any_round_of_a_loop() {
    let (lines, compare) = traced();
    for part in [&lines[..], &lines[70..], &lines[130..150]] {
        assert_eq!(compare(part.join("\n").as_bytes(), "long.s"), 0);
        assert_eq!(compare(part.join("\n").as_bytes(), "long.s --set timing.branch.taken=4"), 1);
    }
}

#[test]
fn a_trace_that_is_only_half_matched_is_a_difference() {
    let (lines, compare) = traced();
    let next =
        u32::from_str_radix(lines.last().unwrap().split(' ').nth(1).unwrap(), 16).unwrap() + 4;
    let longer = format!("{}\n9000 {next:x}\n9001 {:x}", lines.join("\n"), next + 4);
    assert_eq!(compare(longer.as_bytes(), "long.s"), 1);
    assert_eq!(compare(lines.join("\n").as_bytes(), "short.s"), 1);
}

#[test]
fn a_trace_is_read_as_test_benches_save_it() {
    let (lines, compare) = traced();
    let plain = lines.join("\r\n");
    let timed: String = lines.iter().map(|line| format!("7\t{line}\n")).collect();
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for trace in [
        format!("# Ibex\ncycle pc\n{plain}\n- tb.v:42: Verilog $finish\n").into_bytes(),
        format!("Time\tCycle\tPC\n{timed}").into_bytes(),
        utf16,
    ] {
        assert_eq!(compare(&trace, "long.s"), 0);
    }
    assert_eq!(compare(plain.replacen("\r\n", "\nlost\n", 1).as_bytes(), "long.s"), 125);
}

#[test]
fn a_missed_figure_of_a_paper_is_a_failure() {
    let folder = Folder::new();
    let status = |cycles: u32| {
        let design =
            "designs.mine = { core = 'cv32e40p', extensions = ['chimera-cr'], variant = 'cr' }";
        let figure =
            "table = 'I'\nmetric = 'cycles'\nunit = 'cycles'\nbasis = 'simulated'\nours = 'cycles'";
        let test = format!(
            "tolerance_percent = 10\ndesigns = ['mine']\npublished.ascon-hash = [{cycles}]"
        );
        folder.write(
            "p.toml",
            format!("format = 1\ncitation = ''\n{design}\n[[figures]]\n{figure}\n{test}"),
        );
        folder.coresweep("reproduce p.toml").status
    };
    assert_eq!([status(2400), status(100)], [0, 1]);
}
