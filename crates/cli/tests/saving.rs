//! Files of every kind give the same results however they were saved, and a slip in any of their
//! names gets the nearest one.

use std::fs;

use rayon::prelude::*;

use crate::support::Shell;
use crate::support::{Finished, Folder, project};

const STUDY: &str = r#"format = 1
cores = ["my core.toml"]
extensions = [["mac.isa", "zbb"]]
workloads = ["sum", "sha-256:plain"]
objectives = ["cycles", "area_kge"]
"#;

const CORE: &str = r#"format = 1
extends = "ibex"
memory.misaligned = "trap"

[timing]
mul = { cycles = 2, extra = "clz(a)" }
"#;

const WORKLOAD: &str = r#"format = 1
core = "ibex"
baseline = "custom"
region = { start = "_start", end = "done" }

[outputs.total]
symbol = "total"
expected = """81 01
00 00"""

[variants.custom]
program = "sum.elf"
extensions = ["../mac.isa"]
"#;

/// Assembles two programs and sweeps one, with every file passed through `save`. Gives the first
/// failure, or else all the results.
fn work(save: impl Fn(&str, String) -> String) -> Result<Vec<String>, Finished> {
    let read = |path| fs::read_to_string(project(path)).unwrap();
    let store = "la t0, total\nsw a0, 0(t0)\ndone: addi a0";
    let sum = read("docs/examples/sum.s").replace("addi a0", store) + ".data\ntotal: .word 0\n";
    let folder = Folder::new();
    for (name, text) in [
        ("s.toml", STUDY.into()),
        ("my core.toml", CORE.into()),
        ("sum/workload.toml", WORKLOAD.into()),
        ("mac.isa", read("docs/examples/mac.isa")),
        ("sum.s", sum),
        ("uart.hex", read("crates/jit/tests/pic24/crc-uart/program.hex")),
    ] {
        folder.write(name, save(name, text));
    }
    let mut results = Vec::new();
    for command in [
        "asm sum.s --ext mac.isa -o sum/sum.elf",
        "run uart.hex --json",
        "run sum --json",
        "sweep s.toml --out out",
    ] {
        match folder.coresweep(command) {
            Finished { status: 0, stdout, .. } => results.push(stdout),
            failed => return Err(failed),
        }
    }
    results.push(fs::read_to_string(folder.path("out/results.csv")).unwrap());
    Ok(results)
}

/// Only the description language and the keys of TOML are sensitive to case.
fn in_other_case(name: &str, text: String) -> String {
    let shout = |text: String, word: &&str| text.replace(word, &word.to_uppercase());
    match name {
        "uart.hex" => text.to_lowercase(),
        "sum.s" => ["li ", "mac ", "t0", "a0", ".data", ".word"].iter().fold(text, shout),
        "mac.isa" => text,
        _ => ["ibex", "zbb", "sha-256"].iter().fold(text, shout),
    }
}

#[test]
fn a_bom_crlf_tabs_blanks_and_letter_case_change_nothing() {
    let clean = work(|_, text| text).unwrap();
    assert_eq!(clean.last().unwrap().matches(",ok,").count(), 2, "{clean:?}");
    let ways: [fn(&str, String) -> String; 5] = [
        |_, text| text.replace('\n', "\r"),
        |_, text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
        |_, text| text.replace("    ", "\t").replace(" = ", "\t=\t").replace(", ", ",\t"),
        |_, text| format!("\n{}\n", text.replace('\n', " \t\n\n")),
        in_other_case,
    ];
    ways.par_iter().for_each(|save| assert_eq!(work(save).unwrap(), clean));
}

#[test]
fn a_misspelt_word_gets_the_nearest_one() {
    let slips = [
        ("mac.isa", "state", "staet"),
        ("mac.isa", "funct3", "func3"),
        ("mac.isa", "CUSTOM_0", "CUSTOM0"),
        ("mac.isa", "= total", "= totla"),
        ("mac.isa", "rv32", "rv23"),
        ("sum.s", "bnez", "bnezz"),
        ("sum.s", ".word", ".wrod"),
        ("sum.s", "total", "totla"),
        ("my core.toml", "extends", "extend"),
        ("my core.toml", "ibex", "ibx"),
        ("my core.toml", "misaligned", "misalgned"),
        ("my core.toml", "trap", "trapp"),
        ("my core.toml", "mul", "muul"),
        ("my core.toml", "cycles", "cylces"),
        ("my core.toml", "clz", "cls"),
        ("sum/workload.toml", "baseline", "basline"),
        ("sum/workload.toml", "custom", "costum"),
        ("sum/workload.toml", "ibex", "ibx"),
        ("sum/workload.toml", "done", "dnoe"),
        ("sum/workload.toml", "expected", "expect"),
        ("sum/workload.toml", "sum.elf", "sun.elf"),
        ("s.toml", "plain", "plian"),
        ("s.toml", "sha-256", "sha256"),
        ("s.toml", "mac.isa", "mca.isa"),
        ("s.toml", "sum", "sun"),
    ];
    let unhelped = slips.par_iter().filter_map(|&(file, right, wrong)| {
        let slip =
            |name: &str, text: String| text.replacen(right, wrong, usize::from(name == file));
        let said = work(slip).err().map_or("nothing".into(), |failed| failed.stderr);
        let (_, help) = said.split_once("did you mean").unwrap_or_default();
        (!help.contains(&format!("{}`", right.trim_start_matches("= "))))
            .then(|| format!("`{wrong}` in {file} gave {said}"))
    });
    assert_eq!(unhelped.collect::<Vec<_>>().join("\n"), "");
}
