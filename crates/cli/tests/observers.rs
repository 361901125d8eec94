//! `profile`, `run --trace` and `compare`.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{coresweep, coresweep_in, tool_output};
use coresweep_testing::shared_file;

const HASH: [&str; 3] = ["ascon-hash:bru", "--core", "cv32e40p"];

fn total(rows: &Value, key: &str) -> u64 {
    rows.as_array().unwrap().iter().map(|row| row[key].as_u64().unwrap()).sum()
}

#[test]
fn a_profile_adds_up_to_the_run_on_either_engine() {
    let folder = tempfile::tempdir().unwrap();
    let long = [&HASH[..], &["--length", "message=1000", "--json"]].concat();
    let run = coresweep(&[&["run"], &long[..]].concat()).json();
    let profile = coresweep(&[&["profile"], &long[..]].concat()).json();
    for table in ["functions", "addresses"] {
        assert_eq!(total(&profile[table], "cycles"), run["cycles"]);
        assert_eq!(total(&profile[table], "instructions"), run["instructions"]);
    }
    assert_eq!((&profile["cycles"], &profile["stalls"]), (&run["cycles"], &run["stalls"]));

    let interpreted =
        coresweep_in(&folder, &[&["profile", "--folded", "stacks"], &long[..]].concat());
    assert_eq!(interpreted.json(), profile);
    let folded = fs::read_to_string(folder.path().join("stacks")).unwrap();
    let stacks: Vec<_> = folded.lines().map(|line| line.split_once(' ').unwrap()).collect();
    assert_eq!(stacks.iter().map(|(_, it)| it.parse::<u64>().unwrap()).sum::<u64>(), run["cycles"]);
    let hottest = profile["functions"][0]["name"].as_str().unwrap();
    assert!(
        stacks.iter().any(|(stack, _)| stack.contains(";main;") && stack.ends_with(hottest)),
        "{folded}"
    );
}

#[test]
#[ignore = "needs the RISC-V compiler"]
fn a_profile_names_lines_and_recursive_calls_but_no_mapping_symbol() {
    let folder = tempfile::tempdir().unwrap();
    let source = "\
        static int sum(int n) { return n ? n + sum(n - 1) : 0; }\n\
        void _start(void) {\n\
            volatile int x = sum(2);\n\
            for (int i = 1; i < 500; i++) x /= i;\n\
            __asm__(\"j 1f; .word 0; 1: li a0, 0; li a7, 93; ecall\");\n\
        }\n";
    fs::write(folder.path().join("sum.c"), source).unwrap();
    let flags = "-march=rv32imc -mabi=ilp32 -g -O0 -nostdlib sum.c -o sum.elf".split(' ');
    tool_output(Command::new("riscv64-unknown-elf-gcc").current_dir(&folder).args(flags));

    let profile =
        coresweep_in(&folder, &["profile", "sum.elf", "--json", "--folded", "stacks"]).json();
    let names = profile["functions"].as_array().unwrap().iter().map(|row| &row["name"]);
    assert_eq!(names.collect::<Vec<_>>(), ["_start", "sum"]);
    assert_eq!(total(&profile["lines"], "cycles"), profile["cycles"]);
    assert!(profile["lines"][0]["name"].as_str().unwrap().ends_with("sum.c:4"));
    let folded = fs::read_to_string(folder.path().join("stacks")).unwrap();
    let stacks: Vec<_> = folded.lines().map(|line| line.split_once(' ').unwrap().0).collect();
    assert_eq!(stacks, ["_start", "_start;sum", "_start;sum;sum", "_start;sum;sum;sum"]);
}

#[test]
fn a_trace_accounts_for_every_cycle_and_can_be_compared_with() {
    let folder = tempfile::tempdir().unwrap();
    let run =
        coresweep_in(&folder, &[&["run", "--json", "--trace", "trace"], &HASH[..]].concat()).json();
    let trace = fs::read_to_string(folder.path().join("trace")).unwrap();
    let lines: Vec<&str> = trace.lines().skip(1).collect();
    let stalls =
        lines.iter().filter_map(|line| line.split_once(" | ")).flat_map(|(_, it)| it.split(' '));
    let stalled: u64 =
        stalls.map(|stall| stall.split_once('=').unwrap().1.parse::<u64>().unwrap()).sum();
    assert_eq!(lines.len() as u64 + stalled, run["total_cycles"]);
    assert!(lines.iter().any(|line| line.contains("bru.sigma3") && line.contains("low_half=0x")));

    let compare = |more: &[&str]| {
        coresweep_in(
            &folder,
            &[&["compare", "--json", "--rtl-trace", "trace"], &HASH[..], more].concat(),
        )
    };
    assert_eq!(compare(&[]).status, 0);
    let slower = compare(&["--set", "timing.custom.cycles=3"]);
    let first_sigma = lines.iter().position(|line| line.contains("bru.")).unwrap();
    assert_eq!(
        (slower.status, &slower.json()["first_difference"]["instruction"]),
        (1, &(first_sigma + 1).into())
    );
    for class in slower.json()["classes"].as_array().unwrap() {
        let expected = if class["class"] == "custom" {
            2 * class["instructions"].as_i64().unwrap()
        } else {
            0
        };
        assert_eq!(class["error"], expected, "{class}");
    }
}

#[test]
fn a_bad_trace_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    for (text, cause) in [
        ("3 80000000\n4 8000000g\n", "trace:2"),
        ("3 80000000\n2 80000004\n", "goes back"),
        ("", "fewer than two"),
        ("\u{feff}cycle,pc\r\n3,0X00001000\r\n4,0X00001004\r\n", "begins at 0x00001000"),
    ] {
        fs::write(folder.path().join("trace"), text).unwrap();
        let refusal =
            coresweep_in(&folder, &[&["compare", "--rtl-trace", "trace"], &HASH[..]].concat());
        assert!(refusal.status == 125 && refusal.stderr.contains(cause), "{refusal:?}");
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED and Verilator"]
fn compare_finds_no_fault_with_a_right_core_and_the_one_fault_of_a_wrong_one() {
    let folder = tempfile::tempdir().unwrap();
    let program = shared_file("rtl/corpus/elf/stream-rv32imc-3.elf");
    for core in ["cv32e40p", "ibex", "ibex-maxperf", "picorv32"] {
        let mut rtl = Command::new("python3");
        rtl.current_dir(&folder).arg(shared_file("rtl/rtl-cycles"));
        tool_output(rtl.args(["--core", core, "--trace", "trace"]).arg(&program));
        let arguments = [
            "compare",
            program.to_str().unwrap(),
            "--core",
            core,
            "--rtl-trace",
            "trace",
            "--json",
        ];
        let right = coresweep_in(&folder, &arguments);
        assert_eq!(
            (right.status, &right.json()["cycles"]),
            (0, &right.json()["rtl_cycles"]),
            "{core}"
        );

        let wrong =
            coresweep_in(&folder, &[&arguments[..], &["--set", "timing.mulh.cycles=99"]].concat());
        assert_eq!(wrong.json()["first_difference"]["class"], "mulh", "{core}");
    }
}
