//! Variants that are built by our assembler or by a command, and regions that are functions.

use super::{Desk, Row};
use crate::support::finish;

/// `main` calls `count` twice, which calls itself DEPTH times from one place.
const RECURSIVE: &str = "
main:   mv s0, ra
        li a0, DEPTH; call count
        li a0, DEPTH; call count
        li a0, 0; jr s0
count:  addi sp, sp, -4; sw ra, 0(sp)
        beqz a0, 1f
        addi a0, a0, -1; jal count
1:      lw ra, 0(sp); addi sp, sp, 4; ret
";

pub fn desk(axes: &str, workload: &str) -> Desk {
    let desk = Desk::with_study(&format!("format = 1\nworkloads = ['w']\n{axes}"));
    desk.write("w/workload.toml", format!("format = 1\n{workload}"));
    desk
}

pub fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

#[test]
fn a_function_is_measured_from_each_outermost_call_to_its_return() {
    let desk = desk(
        "cores = ['ibex']\naxes.build.define.DEPTH = [0, 3, 5000, 'nowhere']",
        "region.function = 'count'\n[variants.a]\nsources = ['a.s']\ncflags = '-DDEPTH=1'",
    );
    desk.write("w/a.s", RECURSIVE);
    let (rows, _) = desk.sweep();
    // Six instructions in the innermost call, and eight in each of the others.
    assert_eq!(column(&rows, "instructions"), ["12", "60", "80012", ""]);
    assert_eq!(column(&rows, "stack_bytes"), ["4", "16", "20004", ""]);
    assert_eq!(column(&rows, "status"), ["ok", "ok", "ok", "build_failed"]);
    for machine in ["--engine reference", "--core ibex --ext rv32e"] {
        let run = desk.succeed(&format!("run w --set build.define.DEPTH=3 --json {machine}"));
        assert_eq!(run.json()["instructions"], 60);
    }

    desk.write("w/a.s", RECURSIVE.replace("call count", "nop"));
    assert!(desk.refusal("run w").contains("never called `count`"));
}

#[test]
fn assembly_is_built_and_its_functions_are_measured_on_mips_and_pic24() {
    let desk = desk(
        "cores = ['mips1', 'pic24']",
        "region.function = 'work'\nvariants.m = { sources = ['m.s'], families = ['mips'] }\n\
         variants.p = { sources = ['p.s'], families = ['pic24'] }",
    );
    let mips = ".set noreorder\nmain: move $s0, $ra; jal work; nop; jr $s0; li $v0, 0\n\
                work: nop; nop; jr $ra; nop";
    desk.write("w/m.s", mips);
    desk.write("w/p.s", "__reset: call _work\nrcall _work\nreset\n_work: nop\nnop\nreturn\n");
    let (rows, _) = desk.sweep();
    assert_eq!(column(&rows, "instructions"), ["4", "6"], "{rows:?}");
    assert_eq!(desk.succeed("run w/m.s --core mips1 --json").json()["status"], "ok");
}

#[test]
fn a_missing_compiler_is_named_with_its_package_and_stops_no_other_point() {
    let desk = desk(
        "cores = ['ibex', 'mips1']\naxes.build.compiler = ['gcc', 'clang']",
        "variants.a.sources = ['a.s']\nvariants.c.sources = ['c.c']",
    );
    desk.write("w/a.s", "main: li a0, 0; ret");
    desk.write("w/c.c", "int main(void) { return 0; }");
    let run = |words: &str| finish(desk.command().env("PATH", "").args(words.split(' ')));
    run("run w/c.c").failed_with(&["sudo apt install gcc-riscv64-unknown-elf"]);
    assert_eq!(run("sweep s.toml --dry-run").status, 0);
    assert_eq!(run("sweep s.toml --out out").status, 0);
    let rows = super::rows(&desk.path.join("out"));
    let packages = rows.iter().map(|row| row["cause"].rsplit(' ').next().unwrap());
    let expected = ["", "gcc-riscv64-unknown-elf", "clang", "gcc-mipsel-linux-gnu", "clang"];
    assert_eq!(packages.collect::<Vec<_>>(), expected);
}

/// A workload whose command notes each of its runs in `log`, and then does `work`.
#[cfg(unix)]
fn commanded(axes: &str, keys: &str, work: &str) -> Desk {
    let desk = desk(
        &format!("cores = ['ibex']\n{axes}"),
        &format!("[variants.a]\nbuild = 'echo run >> ../log; sh build.sh'\n{keys}"),
    );
    desk.write("w/build.sh", format!("set -e\ncs='{}'\n{work}", env!("CARGO_BIN_EXE_coresweep")));
    desk.write("w/src/a.s", "_start: .rept N; nop; .endr; li a0, 0; li a7, 93; ecall");
    desk
}

#[test]
#[cfg(unix)]
fn a_command_gets_the_header_and_the_axes_as_text() {
    let hostile = "$(touch ../made) `touch ../made`; touch ../made \"'";
    let desk = commanded(
        &format!(
            "extensions = [['example-mac']]\n[axes]\nmemory.data_wait = 2\nexample-mac.stages = 2\n\
             build.define.TEXT = {hostile:?}\nbuild.cflags = '-O3 -g'"
        ),
        "cflags = '-Wall'",
        r#"test -f ../told || {
            grep STAGES "$CORESWEEP_HEADER"
            echo $CORESWEEP_CORE $CORESWEEP_ARCH $CORESWEEP_AXIS_MEMORY_DATA_WAIT
            printf '%s\n' "$CORESWEEP_AXIS_BUILD_DEFINE_TEXT"
            eval "printf '[%s]' $CORESWEEP_CFLAGS"
        } > ../told
        "$cs" asm src/a.s --defsym N=1 -o "$CORESWEEP_OUT""#,
    );
    assert_eq!(column(&desk.sweep().0, "status"), ["ok"]);
    let told = format!(
        "#define EXAMPLE_MAC_STAGES 2\nibex -misa-spec=2.2 -march=rv32imc -mabi=ilp32 2\n{hostile}\n\
         [-Wall][-O3][-g][-UTEXT][-DTEXT={hostile}]"
    );
    assert_eq!(desk.read("told"), told);
    assert!(!desk.path.join("made").exists());
}

#[test]
#[cfg(unix)]
fn commands_in_one_folder_take_turns_and_are_cached_by_what_they_watch() {
    let desk = commanded(
        "axes.build.define.N = [1, 2, 3, 4]",
        "program = 'a.elf'\nwatch = ['src']",
        r#"mkdir busy; "$cs" asm src/a.s --defsym N=${CORESWEEP_AXIS_BUILD_DEFINE_N:-9} -o a.elf; rmdir busy"#,
    );
    std::thread::scope(|scope| {
        for shard in 0..2 {
            let desk = &desk;
            scope.spawn(move || {
                desk.succeed(&format!("sweep s.toml -j2 --shard {shard}/2 --out parts"))
            });
        }
    });
    desk.succeed("merge parts --out merged");
    let (rows, _) = desk.sweep();
    assert_eq!(column(&rows, "instructions"), ["4", "5", "6", "7"]);
    desk.assert_same_results("out", "merged");
    // One for each value, and one for the baseline as its file has it.
    assert_eq!(desk.read("log").lines().count(), 5);

    desk.write("w/src/a.s", desk.read("w/src/a.s").replace("nop;", "nop; nop;"));
    assert_eq!(column(&desk.sweep().0, "instructions"), ["5", "7", "9", "11"]);
    desk.succeed("sweep s.toml --shard 1/2 --out parts");
    desk.refusal("merge parts --out mixed");
}

#[test]
#[cfg(unix)]
fn a_command_that_fails_hangs_or_writes_nothing_is_a_listed_point() {
    let desk = commanded(
        "axes.build.define.WAY = ['fails', 'idle', 'junk', 'good']",
        "",
        r#"case $CORESWEEP_AXIS_BUILD_DEFINE_WAY in
            fails) echo "$PWD/a.c:1:2: error: no"; exit 1;;
            idle) ;;
            junk) echo junk > "$CORESWEEP_OUT";;
            *) "$cs" asm src/a.s --defsym N=1 -o "$CORESWEEP_OUT";;
        esac"#,
    );
    let (rows, _) = desk.sweep();
    assert_eq!(column(&rows, "status"), ["build_failed", "build_failed", "build_failed", "ok"]);
    assert_eq!(rows[0]["cause"], "`w:a` does not build: a.c:1:2: error: no");
    assert!(rows[1]["cause"].contains("did not write $CORESWEEP_OUT"));

    desk.write(
        "w/workload.toml",
        "format = 1\n[variants.a]\nbuild = 'exec sleep 60'\nbuild_seconds = 1",
    );
    assert!(desk.refusal("run w").contains("stopped after 1 s"));
    desk.write("w/workload.toml", "format = 1\nvariants.a.build = 'exec yes $PATH'");
    assert!(desk.refusal("run w").contains("printed more than 16 MiB"));
}

#[test]
fn a_prebuilt_workload_enters_the_overall_front_with_each_build_of_another() {
    let desk = desk("", "[variants.tuned]\nsources = ['a.s']\ncflags = '-DDEPTH=1'");
    desk.write("w/a.s", RECURSIVE);
    let study = "format = 1\ncores = ['ibex']\nworkloads = ['ascon-hash:tuned', 'w']\n\
                 axes.build.define.DEPTH = [9, 1]";
    desk.write("s.toml", study);
    let (rows, _) = desk.sweep();
    assert_eq!(column(&rows, "build.define.DEPTH"), ["", "9", "1"]);
    let results: serde_json::Value = serde_json::from_str(&desk.read("out/results.json")).unwrap();
    let means = results["overall"]["points"].as_array().unwrap().iter();
    assert_eq!(means.map(|it| it["build.define.DEPTH"].clone()).collect::<Vec<_>>(), [9, 1]);
}

#[test]
fn a_shard_is_foreign_after_an_edit_that_only_some_of_the_builds_see() {
    let desk = desk(
        "cores = ['ibex']\naxes.build.define.N = [1, 2]",
        "variants.a = { sources = ['a.s'], cflags = '-DN=0' }",
    );
    for (shard, body) in ["nop", "nop; nop"].iter().enumerate() {
        desk.write("w/a.s", format!("main: .rept N; {body}; .endr; li a0, 0; ret"));
        desk.succeed(&format!("sweep s.toml --shard {shard}/2 --out parts"));
    }
    desk.refusal("merge parts --out mixed");
}

#[test]
fn mistakes_in_a_recipe_or_its_axes_are_explained() {
    let good = "sources = ['a.c']";
    for (axes, keys, parts) in [
        ("", "description = ''", &["`program` is missing", "`sources`"][..]),
        ("", "sources = ['b.c']", &["there is no file", "b.c"]),
        ("", "sources = []", &["the list is empty"]),
        ("", "sources = ['workload.toml']", &["neither C nor assembly"]),
        ("", "sources = ['a.c']\nbuild = 'make'", &["`build` does not go with `sources`"]),
        ("", "program = 'a.elf'\ncflags = '-O2'", &["`cflags` does not go with a prebuilt"]),
        ("", "sources = ['a.c']\ncompiler = 'clnag'", &["did you mean `clang`?"]),
        ("", "sources = ['a.c']\nfamilies = ['pic24']", &["is C, but"]),
        ("", "sources = ['a.c']\ncflags = '-D\"'", &["end inside a quote"]),
        ("build.cflag = '-O2'", good, &["did you mean `build.cflags`?"]),
        ("build.compiler = 'tcc'", good, &["gcc, clang"]),
        ("'build.define.a b' = 1", good, &["name of a macro"]),
        ("build.cflags = '-O2'", "sources = ['a.s']", &["changes no variant"]),
    ] {
        let desk =
            desk(&format!("cores = ['ibex']\n[axes]\n{axes}"), &format!("[variants.a]\n{keys}"));
        desk.write("w/a.c", "");
        desk.write("w/a.s", "");
        desk.run("check s.toml").failed_with(parts);
    }
    desk("", "").run("run ascon-hash --set build.cflags=-O3").failed_with(&["cannot change"]);
}
