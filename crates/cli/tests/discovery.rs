//! `discover` and `apply`, as commands.

use std::fs;

use coresweep_testing::shared_file;
use serde_json::Value;

use crate::support::{Folder, Shell, command, finish};

/// A checksum of 64 rounds of a rotation and a sum.
const PROGRAM: &str = "_start: lw a0, 0(sp); li a1, 64
    again: slli t0, a0, 5; srli t1, a0, 27; or t0, t0, t1; xor a0, t0, a1; addi a1, a1, -1; bnez a1, again
    sw a0, -4(sp); addi a1, sp, -4; li a0, 1; li a2, 4; li t0, 0; li t1, 0; li a7, 64; ecall; li a0, 0; li a7, 93; ecall";

fn with_program() -> Folder {
    let folder = Folder::new();
    folder.write("app.s", PROGRAM.replace("; ", "\n"));
    assert_eq!(folder.coresweep("asm app.s --core ibex -o app.elf").status, 0);
    folder
}

#[test]
fn the_written_files_give_the_reported_figures() {
    let folder = with_program();
    let found =
        folder.coresweep("discover app.elf --core ibex --budget-kge 2 --out out --json").json();
    let (chosen, machine) = (&found["chosen"], "--core ibex --ext out/discovered.isa --json");
    assert!(chosen["speedup"].as_f64() > Some(1.5) && chosen["added_kge"].as_f64() <= Some(2.0));
    let (before, after) = (
        folder.coresweep("run app.elf --core ibex --json").json(),
        folder.coresweep(&format!("run out/app.elf {machine}")).json(),
    );
    assert_eq!(
        (&after["cycles"], &after["stdout_hex"]),
        (&chosen["programs"][0]["cycles"], &before["stdout_hex"])
    );
    assert_eq!(
        folder.coresweep(&format!("area {machine}")).json()["total_kge"],
        chosen["area_kge"]
    );
    assert_eq!(folder.coresweep("check out/discovered.isa").status, 0);
    let results: Value =
        serde_json::from_slice(&fs::read(folder.path("out/results.json")).unwrap()).unwrap();
    for point in results["points"].as_array().unwrap() {
        let words = point["command"].as_str().unwrap().split(' ').skip(1).chain(["--json"]);
        assert_eq!(
            finish(command().current_dir(folder.path("out")).args(words)).json()["cycles"],
            point["cycles"]
        );
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let folder = with_program();
    let [one, many] = ["1", "5"].map(|threads| {
        let mut discover = command();
        discover.current_dir(folder.path("")).env("RAYON_NUM_THREADS", threads);
        assert_eq!(
            finish(discover.args(["discover", "app.elf", "--core", "ibex", "--out", threads]))
                .status,
            0
        );
        ["discovered.isa", "discovered.h", "app.elf", "results.csv"]
            .map(|it| fs::read(folder.path(threads).join(it)).unwrap())
    });
    assert!(one == many);
}

#[test]
fn no_input_is_written_over_and_what_cannot_be_done_is_said() {
    let folder = with_program();
    let before = fs::read(folder.path("app.elf")).unwrap();
    folder.coresweep("discover app.elf --out .").failed_with(&["app.elf"]);
    folder.coresweep("apply app.elf --ext zbb --core ibex -o app.elf").failed_with(&["app.elf"]);
    assert_eq!(fs::read(folder.path("app.elf")).unwrap(), before);
    folder.coresweep("discover app.elf app.s").failed_with(&["would be called `app.elf`"]);
    folder.coresweep("discover app.elf --weight ap.elf=2").failed_with(&["app.elf"]);
    folder.coresweep("discover app.elf --max-cycles 50").failed_with(&["still running"]);
    folder.coresweep("discover sha3-256 --core pic24").failed_with(&["cannot be rewritten"]);
    folder.write(
        "timed.s",
        PROGRAM.replace("sw a0,", "csrr t0, mcycle; add a0, a0, t0; sw a0,").replace("; ", "\n"),
    );
    folder.coresweep("discover timed.s --core ibex").failed_with(&["prints something else"]);
    folder.coresweep("apply app.elf -o other.elf").failed_with(&["no extension"]);
    assert!(
        folder.coresweep("discover app.elf --budget-kge 0.1").stdout.contains("Nothing can be won")
    );
}

#[test]
fn a_second_run_leaves_no_stale_point_and_keeps_an_edit() {
    let folder = with_program();
    let run = |budget| {
        folder.coresweep(&format!("discover app.elf --core ibex --out out --budget-kge {budget}"))
    };
    assert!(run("2").status == 0 && folder.path("out/points/discovered-1.isa").exists());
    assert!(run("0.1").status == 0 && !folder.path("out/points/discovered-1.isa").exists());
    folder.write("out/discovered.isa", "// mine");
    run("2").failed_with(&["has been edited"]);
}

#[test]
fn no_lone_instruction_is_replaced_by_a_slower_copy() {
    let found = with_program().coresweep("discover app.elf --core picorv32 --json").json();
    let instructions = found["points"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["instructions"].as_array().unwrap());
    let names = Vec::from_iter(instructions.map(|it| it["mnemonic"].as_str().unwrap()));
    assert!(
        !names.is_empty() && !names.iter().any(|it| ["op.xor", "op.or", "op.add"].contains(it)),
        "{names:?}"
    );
}

#[test]
fn a_long_chain_of_accesses_is_no_trouble() {
    let found = Folder::new()
        .coresweep("discover sha3-256:mips --core mips1 --budget-kge 12 --json")
        .json();
    assert!(found["chosen"]["speedup"].as_f64() > Some(1.2));
}

#[test]
fn a_study_and_a_run_apply_an_extension_as_the_command_does() {
    let folder = with_program();
    let applied = folder.coresweep("apply app.elf --core ibex --ext zbb -o new.elf --json").json();
    let rotations = applied["instructions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["mnemonic"] == "rori")
        .unwrap();
    assert_eq!((&rotations["sites"], &rotations["executions"]), (&1.into(), &64.into()));
    for program in ["new.elf", "app.elf --apply"] {
        assert_eq!(
            folder.coresweep(&format!("run {program} --core ibex --ext zbb --json")).json()["cycles"],
            applied["cycles"]
        );
    }
    folder.write("study.toml", "format = 1\ncores = ['ibex']\nextensions = [[], ['zbb']]\nworkloads = ['app.elf']\napply = true");
    assert_eq!(folder.coresweep("sweep study.toml --out out").status, 0);
    let table = fs::read_to_string(folder.path("out/results.csv")).unwrap();
    let rows = Vec::from_iter(table.lines().filter(|it| it.contains(",applied,")));
    assert!(
        matches!(rows[..], [row] if row.contains(&format!(",ok,{},", applied["cycles"]))),
        "{table}"
    );
}

/// Each kernel's best speed-up within 1, 2 and 5 kGE. Every point is also run on unseen seeds.
fn speedups(core: &str, kernels: &[&str]) -> [Vec<f64>; 3] {
    let (folder, expected) =
        (Folder::new(), fs::read_to_string(shared_file("discover/expected.tsv")).unwrap());
    let mut speedups = [Vec::new(), Vec::new(), Vec::new()];
    for kernel in kernels {
        fs::copy(shared_file(&format!("discover/elf/{kernel}.elf")), folder.path("k.elf")).unwrap();
        let found =
            folder.coresweep(&format!("discover k.elf --core {core} --out {kernel} --json")).json();
        let points = found["points"].as_array().unwrap();
        let rows = expected
            .lines()
            .map(|it| Vec::from_iter(it.split('\t')))
            .filter(|it| it[0] == *kernel && it[1] != "0");
        assert_eq!(rows.clone().count(), 3);
        for (row, number) in rows.flat_map(|row| (1..points.len()).map(move |it| (row.clone(), it)))
        {
            let point = format!("{kernel}/points/discovered-{number}");
            let run = folder.coresweep(&format!(
                "run {point}/k.elf --core {core} --ext {point}.isa -- {}",
                row[1]
            ));
            assert_eq!(run.stdout.trim(), row[2], "{point}");
        }
        for (all, budget) in speedups.iter_mut().zip([1.0, 2.0, 5.0]) {
            let within = points.iter().filter(|it| it["added_kge"].as_f64() <= Some(budget));
            all.push(within.map(|it| it["speedup"].as_f64().unwrap()).fold(1.0, f64::max));
        }
    }
    speedups
}

fn mean(all: &[f64]) -> f64 {
    all.iter().product::<f64>().powf(1.0 / all.len() as f64)
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn the_kernels_gain_what_the_manual_says() {
    let [one, two, mut five] =
        speedups("ibex", &["crc32", "chacha20", "ntt", "fir", "adpcm", "sad", "hamming", "vm"]);
    five.sort_by(f64::total_cmp);
    assert!(
        mean(&one) >= 1.8 && mean(&two) >= 2.0 && mean(&five) >= 2.4,
        "{one:?} {two:?} {five:?}"
    );
    assert!(five[3] + five[4] >= 2.0 * 2.0, "{five:?}");
    let [.., five] = speedups("m4k", &["crc32-mipsel", "chacha20-mipsel", "adpcm-mipsel"]);
    assert!(mean(&five) >= 1.8, "{five:?}");
}
