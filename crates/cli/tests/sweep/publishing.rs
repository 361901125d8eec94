//! What a study gives for a paper: names, subsets, a column for each workload, and a PDF file.

use std::process::Command;

use coresweep_testing::{pdf_text, tool_output};

use super::{Desk, assert_has, select};

const NAMED: &str = r#"format = 1
cores = ["ibex"]
subsets = ["chimera-cr", "zbkb"]
workloads = ["ascon-hash:tuned", "ascon-hash:cr", "ascon-mac:tuned", "ascon-mac:cr"]
objectives = ["cycles", "area_kge"]

[axes]
"memory.data_cache.bytes" = [0, 256]
"memory.data_wait" = 4

[names]
IBEX = "Ibex «small»"
chimera-cr = "CR_unit"
ascon-hash = "Hash, short"
ascon-mac = "MAC ≤ α, short"
"#;

#[test]
fn names_are_for_people_and_each_workload_has_a_column() {
    let desk = Desk::with_study(NAMED);
    let (rows, finished) = desk.sweep();
    for choice in ["", "chimera-cr", "zbkb", "chimera-cr+zbkb"] {
        let tests = format!("core=ibex workload=ascon-hash variant=tuned extensions={choice}");
        assert_eq!(select(&rows, &tests).len(), 2, "{choice}");
    }
    assert_has(
        &finished.stdout,
        &["Ibex «small» data_cache.bytes=0", "Pareto front: Hash, short", "CR_unit"],
    );
    assert!(finished.stdout.lines().all(|it| it.chars().count() <= 100), "{}", finished.stdout);

    let cycles = |workload: &str| {
        let tests = format!(
            "workload={workload} variant=cr extensions=chimera-cr memory.data_cache.bytes=0"
        );
        select(&rows, &tests)[0]["cycles"].clone()
    };
    let table = desk.read("out/by-workload.md").replace(',', "");
    assert_has(
        &table,
        &[
            "## Cycles by workload | Machine | Variant | Area (kGE) | Hash short | MAC ≤ α short | Mean |",
        ],
    );
    let line =
        table.lines().find(|it| it.starts_with(r"| CR\_unit data\_cache.bytes=0 | cr |")).unwrap();
    assert_has(line, &[&format!("| {} | {} |", cycles("ascon-hash"), cycles("ascon-mac"))]);
    assert_has(
        &desk.read("out/by-workload.tex"),
        &["Speed-up (cycles) by workload", r"CR\_unit", r"$\leq$ $\alpha$"],
    );
}

#[test]
#[ignore = "needs pdftotext"]
fn the_pdf_file_is_one_column_wide_and_holds_its_font() {
    let desk = Desk::with_study(NAMED);
    desk.sweep();
    let file = desk.path.join("out/pareto.pdf");
    assert_has(&pdf_text(&file), &["Hash", "Ibex «small»", "Area (kGE)", "without memories"]);
    let [info, fonts] = ["pdfinfo", "pdffonts"].map(|it| tool_output(Command::new(it).arg(&file)));
    assert_has(&String::from_utf8_lossy(&info), &["Pages: 3", "Page size: 238 x"]);
    assert_has(&String::from_utf8_lossy(&fonts), &["CID TrueType Identity-H yes yes yes"]);
}

#[test]
fn subsets_that_clash_are_left_out_and_mistakes_are_named() {
    let study = |more: &str| {
        let desk = Desk::with_study(&format!(
            "format = 1\ncores = ['ibex']\nworkloads = ['sha-256:plain']\n{more}"
        ));
        let mac =
            std::fs::read_to_string(crate::support::project("docs/examples/mac.isa")).unwrap();
        desk.write("a.isa", &mac);
        desk.write("b.isa", mac.replace("mac", "other"));
        desk
    };
    let counted = study("subsets = ['a.isa', 'b.isa', 'zba']").succeed("sweep s.toml --dry-run");
    assert_has(&counted.stdout, &["6 machines", "Left out: a.isa+b.isa on ibex"]);
    let many = "zba zbb zbc zbs zbkb zbkx zknd zkne zknh zicond zcb".replace(' ', "', '");
    for (more, cause) in [
        (&*format!("subsets = ['{many}']"), "limit of 10"),
        ("subsets = ['zba', 'keccak-pic24']", "keccak-pic24"),
        ("subsets = ['zba']\nextensions = [['zba']]", "in both"),
        ("names.ibx = 'x'", "did you mean `ibex`?"),
        ("names.ibex = 3", "in quotes"),
        ("subsets = ['zba', 'zbb']\nnames.zba = 'zbb'", "would both be called"),
    ] {
        assert_has(&study(more).refusal("check s.toml"), &[cause, "s.toml"]);
    }
}

#[test]
fn a_point_has_the_cycles_that_a_profile_gives_its_functions() {
    let desk = Desk::with_study(
        "format = 1\ncores = ['ibex']\nworkloads = ['sha-256:plain']\n\
         [axes]\n'memory.data_wait' = 3\n'memory.data_cache.bytes' = [0, 128]",
    );
    assert_has(&desk.sweep().1.stderr, &["2 shared their runs"]);
    let results: serde_json::Value = serde_json::from_str(&desk.read("out/results.json")).unwrap();
    for point in results["points"].as_array().unwrap() {
        let command = point["command"].as_str().unwrap().replace("coresweep run", "profile --json");
        let profile = desk.succeed(&command).json();
        let rows = profile["functions"].as_array().unwrap();
        assert!(rows.len() > 1 && rows.len() == point["functions"].as_object().unwrap().len());
        rows.iter().for_each(|it| {
            assert_eq!(point["functions"][it["name"].as_str().unwrap()], it["cycles"])
        });
    }
}

#[test]
fn build_writes_the_program_that_a_variant_runs() {
    let desk = Desk::with_study("");
    desk.write("a.s", "li a0, 7\nli a7, 93\necall\n");
    desk.succeed("build a.s --core ibex -o a.elf");
    assert_eq!(desk.run("run a.elf").status, 7);
    assert_has(&desk.refusal("build a.s -o a.s"), &["a.s"]);
    assert_has(&desk.refusal("build a.s -o a.hex"), &["not a HEX file"]);

    desk.succeed("build ascon-hash:cr -o cr.elf");
    let cycles =
        |more| desk.succeed(&format!("run ascon-hash:cr --json{more}")).json()["cycles"].take();
    assert_eq!(cycles(" --binary cr.elf"), cycles(""));
}
