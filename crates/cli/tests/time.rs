//! The clock period, and the time and throughput that follow from it.

use std::collections::HashMap;

use serde_json::Value;

use crate::support::Shell;
use crate::support::{Folder, coresweep, project};

fn number(object: &Value, key: &str) -> f64 {
    object[key].as_f64().unwrap_or_else(|| panic!("no `{key}` in {object}"))
}

fn sweep(folder: &Folder, study: &str) -> (String, Vec<HashMap<String, String>>) {
    folder.write("study.toml", format!("format = 1\n{study}"));
    let finished = folder.coresweep("sweep study.toml --out out");
    assert_eq!(finished.status, 0, "{finished:?}");
    let mut reader = csv::Reader::from_path(folder.path("out/results.csv")).unwrap();
    (finished.stdout, reader.deserialize().map(Result::unwrap).collect())
}

/// PicoRV32's short period is passed at a few rounds a cycle. The program takes as many cycles
/// for each, since it never has to wait for the unit.
const UNROLLING: &str = r#"
cores = ["picorv32"]
extensions = [["chimera-cr"]]
workloads = ["ascon-hash:cr"]
axes."chimera-cr.rounds_per_cycle" = [1, 2, 12]
"#;

fn rounds_where(rows: &[HashMap<String, String>], column: &str) -> Vec<u32> {
    let chosen = rows.iter().filter(|row| row[column] == "true");
    chosen.map(|row| row["chimera-cr.rounds_per_cycle"].parse().unwrap()).collect()
}

#[test]
fn every_shipped_core_has_a_clock_with_a_source() {
    let files = coresweep::files();
    for name in files.names(coresweep_source::Kind::Core) {
        let clock = coresweep_testing::machine(&name).core.clock;
        assert!(clock.period_ps > 1000, "{name}");
        assert!(!clock.source.is_empty() && clock.overhead_ps > 0, "{name}");
    }
}

#[test]
fn other_logic_lowers_the_clocks_label_and_slower_memory_does_not() {
    let trust = |setting| {
        let report = coresweep(&["area", "--core", "ibex", "--set", setting, "--json"]).json();
        report["clock"]["trust"].clone()
    };
    assert_eq!(trust("memory.data_wait=1"), "synthesis");
    assert_eq!(trust("timing.mul.cycles=1"), "estimated");
}

#[test]
fn the_cores_overhead_is_on_the_extensions_path() {
    let path = |overhead: &str| {
        let setting = format!("clock.overhead_ps={overhead}");
        let report = coresweep(&["area", "--ext", "xascon", "--set", &setting, "--json"]).json();
        number(&report, "path_ps")
    };
    assert_eq!(path("700") - path("0"), 700.0);
}

#[test]
fn a_run_gives_time_and_throughput_over_the_inputs_that_can_vary() {
    let lengths = ["--length", "message=100", "--length", "ad=20"];
    let arguments = [&["run", "ascon-128-encrypt", "--core", "picorv32", "--json"], &lengths[..]];
    let report = coresweep(&arguments.concat()).json();
    assert_eq!((&report["processed_bytes"], &report["clock_ps"]), (&120.into(), &1713.into()));
    let seconds = number(&report, "cycles") * 1713e-12;
    let mbps = 120.0 * 8.0 / seconds / 1e6;
    for (key, expected) in
        [("time_ns", seconds * 1e9), ("throughput_mbps", mbps), ("throughput_per_kge", mbps / 26.1)]
    {
        assert!((number(&report, key) / expected - 1.0).abs() < 1e-5, "{key}: {report}");
    }
}

#[test]
fn a_run_says_when_an_extension_slows_its_core() {
    let run = |rounds: &str, json: &[&str]| {
        let extension = format!("chimera-cr:rounds_per_cycle={rounds}");
        let arguments = ["run", "ascon-hash:cr", "--core", "picorv32", "--ext", &extension];
        coresweep(&[&arguments, json].concat())
    };
    assert!(run("12", &[]).stderr.contains("an extension slows the core from 1713 ps"));
    assert!(run("1", &[]).stderr.contains("the core's own (checked against synthesis)"));
    let [rolled, unrolled] = ["1", "12"].map(|rounds| run(rounds, &["--json"]).json());
    assert_eq!((&rolled["slows_core"], &unrolled["slows_core"]), (&false.into(), &true.into()));
    assert!(number(&unrolled, "unit_cycles") < number(&rolled, "unit_cycles"));
    assert!(number(&unrolled, "time_ns") > number(&rolled, "time_ns"));
}

#[test]
fn unrolling_wins_in_unit_cycles_and_loses_in_time() {
    let folder = Folder::new();
    let front = |objective: &str| {
        let (printed, rows) = sweep(&folder, &format!("objectives = ['{objective}']{UNROLLING}"));
        assert_eq!(rounds_where(&rows, "slows_core"), [12]);
        assert!(printed.contains("An extension slows the core on 1 machine"), "{printed}");
        rounds_where(&rows, "pareto")
    };
    assert_eq!(front("unit_cycles"), [12]);
    assert_eq!(front("time_ns"), [1, 2]);
    assert_eq!(front("throughput_mbps"), [1, 2]);
    assert_eq!(front("throughput_per_kge"), [1]);
}

#[test]
fn a_limit_on_throughput_is_a_least_and_one_on_the_clock_a_most() {
    let folder = Folder::new();
    let (_, rows) = sweep(&folder, &format!("limits.clock_ps = 1713{UNROLLING}"));
    assert_eq!(rounds_where(&rows, "within_limits"), [1, 2]);
    let least = &rows[1]["throughput_mbps"];
    let (printed, rows) = sweep(&folder, &format!("limits.throughput_mbps = {least}{UNROLLING}"));
    assert_eq!(rounds_where(&rows, "within_limits"), [1, 2]);
    assert!(printed.contains("throughput_mbps at least"), "{printed}");
}

#[test]
fn a_figure_that_cannot_be_had_is_never_taken_for_the_best() {
    let folder = Folder::new();
    folder.write("app.elf", std::fs::read(project("workloads/ascon/elf/hash-xascon.elf")).unwrap());
    let study = "format = 1\ncores = ['ibex']\nworkloads = ['app.elf']\n";
    folder.write("study.toml", format!("{study}objectives = ['throughput_mbps']"));
    folder.coresweep("sweep study.toml").failed_with(&["study.toml:3:", "`processed = 64`"]);
}

#[test]
fn a_workload_can_say_what_it_processes() {
    let folder = Folder::new();
    folder.write("app.elf", std::fs::read(project("workloads/ascon/elf/hash-xascon.elf")).unwrap());
    let run = |processed: &str| {
        let input = "[inputs.text]\nsymbol = 'message'\nvalue = '010203'";
        let variant = "[variants.only]\nprogram = 'app.elf'\nextensions = ['xascon']";
        folder.write("workload.toml", format!("format = 1\n{processed}\n{input}\n{variant}"));
        folder.coresweep("run . --json")
    };
    assert_eq!(run("").json()["throughput_mbps"], Value::Null);
    assert_eq!(run("processed = 64").json()["processed_bytes"], 64);
    assert_eq!(run("processed = ['text']").json()["processed_bytes"], 3);
    run("processed = ['txet']").failed_with(&["workload.toml:2:", "`text`"]);
    run("processed = -1").failed_with(&["workload.toml:2:", "a number of bytes"]);
}

#[test]
fn the_default_front_is_in_time_and_its_baseline_the_best_plain_build() {
    let study = UNROLLING.replace("[[\"chimera-cr\"]]", "[[], ['chimera-cr']]").replace(":cr", "");
    let (printed, rows) = sweep(&Folder::new(), &study);
    assert!(printed.contains("Speed-up") && printed.contains("(time)"), "{printed}");
    assert!(rows.iter().all(|row| row["slows_core"] == "false" || row["pareto"] == "false"));
    let plain = rows.iter().filter(|row| row["extensions"].is_empty());
    let best = plain.min_by_key(|row| row["cycles"].parse::<u64>().unwrap()).unwrap();
    let (slowed, _) = sweep(&Folder::new(), &UNROLLING.replace("[1, 2, 12]", "12"));
    assert!(slowed.contains(" ~") && slowed.contains("rests on an estimate"), "{slowed}");
    assert_eq!([&best["baseline"], &best["time_speedup"]], ["true", "1.0"]);
}

#[test]
fn a_synthesised_delay_or_period_replaces_the_estimate() {
    let clock = |figure: &str| {
        let entry = format!("[[synthesised]]\nmachine.'chimera-cr.rounds_per_cycle' = 2\n{figure}");
        let (_, rows) = sweep(&Folder::new(), &format!("{UNROLLING}{entry}"));
        assert_eq!(rows[1]["clock_trust"], "supplied by the study");
        rows[1]["clock_ps"].parse::<u32>().unwrap()
    };
    assert_eq!(clock("clock_ps = 5000"), 5000);
    assert_eq!(clock("delay_ps = 6000") - clock("delay_ps = 5000"), 1000);
}

#[test]
fn a_synthesised_core_is_the_core_of_its_extended_machines_too() {
    let study = "cores = ['ibex']\nextensions = [[], ['zbb']]\nworkloads = ['sha-256']\n\
                 [[synthesised]]\nmachine.extensions = []\narea_kge = 50\nclock_ps = 5000";
    for row in sweep(&Folder::new(), study).1 {
        let added = row["area_kge"].parse::<f64>().unwrap() - 50.0;
        assert_eq!(row["clock_ps"], "5000");
        assert!(
            if row["extensions"] == "zbb" { (1.0..3.0).contains(&added) } else { added == 0.0 },
            "{row:?}"
        );
    }
}

#[test]
fn a_run_has_every_figure_that_needs_no_study() {
    let report = coresweep(&["run", "ascon-hash", "--json"]).json();
    let figures = coresweep(&["list", "figures", "--json"]).json();
    let names = figures.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    let value = |name: &str| {
        name.strip_suffix("_energy_nj").map_or(&report[name], |item| &report["energy"][item])
    };
    let lacking: Vec<_> = names.filter(|name| !value(name).is_number()).collect();
    let of_interrupts = ["worst_interrupt_latency", "mean_interrupt_latency"];
    assert_eq!(lacking[..4], ["speedup", "time_speedup", "added_kge", "memory_kge"]);
    assert_eq!(lacking[4..], of_interrupts);
    let interrupted = coresweep(&["run", "ascon-aead128-encrypt:dma-handler", "--json"]).json();
    assert!(of_interrupts.iter().all(|&name| interrupted[name].is_number()));
}
