//! The library gives what the command line does.

use coresweep::{Machine, Sweep};

use crate::support::Shell;
use crate::support::{Folder, coresweep, project};
use crate::sweep::rows;

#[path = "../examples/choose.rs"]
#[expect(dead_code, reason = "its `main` only prints")]
mod example;

#[test]
fn the_example_finds_what_the_commands_do() {
    let lines = example::findings().unwrap();
    let words = "run ascon-hash:cr --core cv32e40p --set chimera-cr.rounds_per_cycle=2 --json";
    let run = coresweep(&words.split(' ').collect::<Vec<_>>()).json();
    let figures = format!("{} cycles, {:.1} kGE", run["cycles"], run["area_kge"].as_f64().unwrap());
    assert_eq!(lines[1], format!("cv32e40p + chimera-cr, 2 a cycle: {figures}"));

    let kept = rows(&project("results/sha3-pic24"));
    let front = kept.iter().filter(|row| row["pareto"] == "true").map(|row| {
        let speedup: f64 = row["speedup"].parse().unwrap();
        format!("{}: `{}` is {speedup:.1} times as fast", row["front"], row["variant"])
    });
    assert_eq!(lines[2..], front.collect::<Vec<_>>());
}

#[test]
fn a_machine_is_checked_as_it_is_changed_and_emits_its_files() {
    let machine = Machine::load("ibex").unwrap().with_extension("example-mac").unwrap();
    assert!(machine.with_setting("memory.data_wiat", 1).unwrap_err().help().contains("data_wait"));
    for (what, text) in [("header", machine.header()), ("verilog", machine.verilog().unwrap())] {
        let emitted = coresweep(&["emit", what, "--core", "ibex", "--ext", "example-mac"]);
        assert_eq!(emitted.stdout, text + "\n");
    }
}

#[test]
fn a_sweep_lists_its_failures_and_writes_what_the_command_would() {
    let folder = Folder::new();
    let study = "format = 1\ncores = ['ibex']\nworkloads = ['ascon-hash:tuned']\n\
                 axes.memory.data_wait = [1, -1]";
    folder.write("s.toml", study);
    let sweep = Sweep::new(folder.path("s.toml").to_str().unwrap());
    let points = sweep.jobs(1).out(folder.path("ours")).run().unwrap();
    assert_eq!((&*points[1].status, points[1].cycles), ("invalid_machine", None));
    assert_eq!(points[0].others["memory.data_wait"], 1);

    folder.coresweep("sweep s.toml --out theirs");
    assert_eq!(rows(&folder.path("ours")), rows(&folder.path("theirs")));
}
