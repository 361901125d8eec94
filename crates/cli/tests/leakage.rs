//! `coresweep leakage`: its verdicts on shipped workloads, its files and its errors.

use serde_json::{Value, json};

use crate::support::Shell;
use crate::support::{Folder, coresweep};
use coresweep_testing::secret::{WORKLOAD, dependences, own};

fn shipped(arguments: &str) -> Value {
    coresweep(&format!("leakage --json {arguments}").split(' ').collect::<Vec<_>>()).json()
}

#[test]
fn unmasked_ascon_leaks_at_first_order_and_so_does_masking_with_zeros() {
    for arguments in ["masked-ascon:order0", "masked-ascon:order1 --zero-masks"] {
        let report = shipped(&format!("{arguments} --traces 1000"));
        assert!(report["leaks"] == true && report["max_t"].as_f64().unwrap() > 20.0, "{report}");
        let leaks = report["leaking_instructions"].as_array().unwrap();
        assert!(leaks.iter().any(|it| it["instruction"] == "mascon.start" && it["tick"].is_u64()));
        assert_eq!(report["constant_time"], true);
    }
    assert_eq!(shipped("masked-ascon:order1 --traces 1000")["leaks"], false);
}

#[test]
#[ignore = "needs time for 100,000 traces"]
fn two_shares_are_clean_at_first_order_and_leak_at_second() {
    let report = shipped("masked-ascon:order1 --traces 100000 --order 2");
    assert!(report["max_t_by_order"][0].as_f64().unwrap() < 4.5, "{report}");
    assert_eq!((&report["leaks"], &report["max_t"]), (&json!(true), &report["max_t_by_order"][1]));
}

#[test]
#[ignore = "needs time for 100,000 traces"]
fn three_shares_are_clean_at_both_orders() {
    let report = shipped("masked-ascon:order2 --traces 100000 --order 2");
    assert!(report["max_t_by_order"][0].as_f64().unwrap() < 4.5, "{report}");
    assert_eq!(report["leaks"], false, "{report}");
}

#[test]
fn tables_and_early_exits_are_not_constant_time_and_ascon_is() {
    let found = |name: &str| dependences(&shipped(&format!("{name} --traces 100")));
    assert_eq!(
        found("aes-128-encrypt:table --length message=16"),
        ["address c.lw", "address lbu", "address lw"]
    );
    assert_eq!(found("compare:early-exit"), ["branch beq"]);
    assert_eq!(found("compare:early-exit-mips"), ["branch beq"]);
    for name in [
        "compare:constant-time",
        "aes-128-encrypt:zkne",
        "ascon-128-encrypt --length message=8",
        "ascon-128-encrypt:cr",
        "ascon-128-encrypt:pic24 --length message=8",
    ] {
        assert_eq!(found(name), [""; 0], "{name}");
    }
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads_but_not_with_another_seed() {
    let folder = Folder::new();
    let run = |options: &str| {
        let command =
            format!("leakage compare --traces 5001 --order 2 --json --plot t.svg {options}");
        (folder.coresweep(&command).json(), std::fs::read_to_string(folder.path("t.svg")).unwrap())
    };
    let (report, plot) = run("--jobs 1");
    assert!(plot.contains("Leaks at second order"));
    assert_ne!(run("--seed 1").0["max_t"], report["max_t"]);
    assert_eq!(run("--jobs 3"), (report, plot));
}

#[test]
fn the_summary_names_the_instruction_and_claims_no_security() {
    let text = coresweep(&["leakage", "compare", "--traces", "200"]).stdout;
    for part in
        ["Leaks at first order", "Not constant-time", "same_bytes", "not evidence of security"]
    {
        assert!(text.replace('\n', " ").contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn each_mistake_is_explained() {
    let folder = own("li t1, 14", "1: addi t2, t2, 1; bne a0, t1, 1b");
    for (arguments, message) in [
        ("sha-256", "`sha-256` names no secret"),
        ("app.elf --ext unit.isa", "write a `workload.toml`"),
        ("compare --traces 3", "cannot have 3 traces"),
        ("compare --noise NaN", "the noise cannot be NaN"),
        ("compare --threshold 0", "the threshold cannot be 0"),
        ("compare --plot t.pdf", "`.svg` or `.png`"),
        (". --max-cycles 500", "has not ended after 50"),
    ] {
        folder.coresweep(&format!("leakage {arguments}")).failed_with(&[message]);
    }
    let marks = "start = \"open\"\nend = \"close\"";
    for (old, new, message) in [
        (marks, "start = \"close\"\nend = \"open\"", "without reaching the end of its window"),
        (marks, "start = \"key\"\nend = \"open\"", "without reaching the start of its window"),
        ("secret = true", "secret = true\nrandom = true", "both `secret` and `random`"),
        ("program =", "shares = 0\nprogram =", "from 1 to 64 shares"),
        ("program =", "shares = 3\nprogram =", "take 12 bytes, but `key` holds 8"),
        ("[variants", "[outputs.x]\nsymbol = \"mask\"\nexpected = \"01\"\n[variants", "is wrong"),
    ] {
        folder.write("workload.toml", WORKLOAD.replace(old, new));
        folder.coresweep("leakage .").failed_with(&[message]);
    }
}

#[test]
fn a_leak_of_any_kind_is_status_1() {
    let status = |window| own("nop", window).coresweep("leakage . --traces 400").status;
    assert_eq!(["nop", "mv a1, a0", "divu zero, s0, a0"].map(status), [0, 1, 1]);
    let verdict = |window| own("nop", window).coresweep("constant-time .").status;
    assert_eq!(["mv a1, a0", "divu zero, s0, a0"].map(verdict), [0, 1]);
}

#[test]
fn a_window_may_be_too_long_to_trace() {
    let folder = own("li t1, 1100000", "1: addi t1, t1, -1; bnez t1, 1b");
    folder.coresweep("leakage .").failed_with(&["longer than", "constant-time"]);
}

#[test]
fn the_samples_are_written_as_csv() {
    let folder = own("nop", "nest t0, a0");
    folder.coresweep("leakage . --traces 400 --noise 0 --csv t.csv");
    let mut rows = csv::Reader::from_path(folder.path("t.csv")).unwrap();
    assert_eq!(
        Vec::from_iter(rows.records().map(|row| row.unwrap()[2].to_owned())),
        ["8.0000", "3.0000"]
    );
}

#[test]
fn a_second_order_test_does_not_hide_a_leak_at_first_order() {
    let printed = own("nop", "mv a1, a0").coresweep("leakage . --traces 400 --order 2").stdout;
    assert!(printed.contains("Leaks at first order"), "{printed}");
}
