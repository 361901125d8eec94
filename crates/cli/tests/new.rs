//! What `new` writes must work as it is.

use crate::support::Shell;
use crate::support::{Folder, coresweep_in};
use crate::sweep::rows;

#[test]
fn a_new_extension_core_and_study_work_and_are_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| coresweep_in(&folder, &line.split(' ').collect::<Vec<_>>());
    for line in ["new extension my-add", "new core cores/mine.toml", "new study first"] {
        assert_eq!(run(line).status, 0);
        assert!(run(line).stderr.contains("is there already"));
    }
    assert_eq!(run("check my-add.isa cores/mine.toml first.toml").status, 0);
    assert!(run("area --ext my-add.isa --json").json()["extension_kge"].as_f64().unwrap() > 0.2);
    let cycles =
        |core| run(&format!("run ascon-hash:cr --core {core} --json")).json()["cycles"].clone();
    assert_eq!(cycles("cores/mine.toml"), cycles("cv32e40p"));
    assert!(run("new core a\"b").stderr.contains("cannot be a name"));
    for line in ["new workload sha-256", "new extension Zbb", "new core ibex", "new study chimera"]
    {
        assert!(run(line).stderr.contains("is a shipped name"), "{line}");
    }
    for command in ["area", "emit verilog"] {
        let [bare, flagged] =
            ["", " --ext"].map(|flag| run(&format!("{command}{flag} my-add.isa")));
        assert_eq!((bare.status, bare.stdout), (0, flagged.stdout));
    }
}

#[test]
#[ignore = "needs riscv64-unknown-elf-gcc"]
fn a_new_study_sweeps_the_new_workload_with_and_without_the_new_extension() {
    let folder = Folder::new();
    for line in [
        "new extension NAME",
        "new workload pixels",
        "new study first",
        "sweep first.toml --out out",
    ] {
        let finished = folder.coresweep(line);
        assert_eq!(finished.status, 0, "{finished:?}");
    }
    let rows = rows(&folder.path("out"));
    assert_eq!(rows.len(), 8);
    for row in rows {
        assert_eq!((&*row["status"], &*row["checked"]), ("ok", "true"));
        let is_faster = row["speedup"].parse::<f64>().unwrap() > 2.0;
        assert_eq!(is_faster, row["extensions"] == "NAME.isa", "{row:?}");
    }
}
