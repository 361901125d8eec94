//! Firmware from `firmware/`, built now: its input, its interrupts, and the ways in which it ends.

use std::process::Command;

use crate::support::{Finished, Folder, command, finish, project, tool_output};

const PICOLIBC: [&str; 3] = ["--specs=picolibc.specs", "--oslib=semihost", "--crt0=semihost"];

fn build(source: &str, flags: &[&str]) -> Folder {
    let folder = Folder::new();
    let mut gcc = Command::new("riscv64-unknown-elf-gcc");
    gcc.args(["-misa-spec=2.2", "-march=rv32im", "-mabi=ilp32", "-O2"]).args(flags);
    gcc.arg(project("crates/cli/tests/firmware").join(source));
    tool_output(gcc.arg("-o").arg(folder.path("firmware.elf")));
    folder
}

/// Requires the same output, summary and status of both engines.
fn run(folder: &Folder, input: &str, arguments: &[&str]) -> Finished {
    let [reference, native] = ["reference", "native"].map(|engine| {
        let mut command = command();
        command.current_dir(folder.path("")).write_stdin(input);
        command.args(["run", "firmware.elf", "--max-cycles", "10000000", "--engine", engine]);
        finish(command.args(arguments))
    });
    assert_eq!(format!("{native:?}"), format!("{reference:?}"));
    native
}

fn ending(entry: &str, input: &str) -> Finished {
    run(&build("endings.S", &["-nostdlib", "-mno-relax", "-e", entry]), input, &[])
}

#[test]
#[ignore = "needs riscv64-unknown-elf-gcc and picolibc"]
fn the_timer_interrupts_on_time() {
    let folder = build("timer.c", &PICOLIBC);
    let expected = "masked: 0 taken\nspinning: 5 punctual, cause 80000007\n\
                    asleep: 5 punctual, 5 wakes\nsoftware: cause 80000003\n";
    // Ibex sends interrupts through a table, which this program does not have.
    for core in ["rv32", "cv32e40p"] {
        let vectors = ["--set", "machine-mode.vector_alignment=4"];
        let finished = run(&folder, "", &[&["--core", core][..], &vectors].concat());
        assert_eq!((finished.status, &*finished.stdout), (0, expected), "{}", finished.stderr);
        assert!(finished.stderr.contains("sleep"), "{}", finished.stderr);
    }
}

#[test]
#[ignore = "needs riscv64-unknown-elf-gcc and picolibc"]
fn a_c_program_gets_its_arguments_and_input_but_no_file() {
    let finished = run(&build("echo.c", &PICOLIBC), "typed\nmore\n", &["--", "-n", "7"]);
    assert_eq!((finished.status, &*finished.stdout), (3, "[-n][7] typed\nno files\n"));
}

#[test]
#[ignore = "needs riscv64-unknown-elf-gcc"]
fn each_convention_prints_reads_and_exits() {
    let cases = [
        ("low_word_exit", 21, ""),
        ("low_word_loop", 21, ""),
        ("low_word_then_work", 21, ""),
        ("exit_256", 1, ""),
        ("polls_the_timer", 21, ""),
        ("proxy", 21, "hi\n"),
        ("linux_echo", 21, "one\ntwo."),
        ("uart_echo", 21, "one\ntwo."),
    ];
    for (entry, status, stdout) in cases {
        let finished = ending(entry, "one\ntwo. three");
        assert_eq!((finished.status, &*finished.stdout), (status, stdout), "{entry}: {finished:?}");
    }
}

#[test]
#[ignore = "needs riscv64-unknown-elf-gcc"]
fn a_certain_hang_stops_by_itself() {
    for entry in [
        "sleeps",
        "waits_for_no_timer",
        "traps_for_ever",
        "returns_to_its_fault",
        "linux_echo",
        "uart_echo",
    ] {
        ending(entry, "no full stop").failed_with(&["`firmware.elf` is stuck in an endless loop"]);
    }
}
