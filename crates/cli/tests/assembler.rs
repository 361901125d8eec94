//! The assembler and the disassembler, with no outside tool.

use crate::support::{coresweep, coresweep_in};

#[test]
fn a_program_assembles_runs_and_is_listed() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("lib/calls.s", ".include \"numbers.s\"\n.macro system n\nli a7, \\n\necall\n.endm");
    write("lib/numbers.s", "WRITE = 64\nEXIT = 93");
    write(
        "a.s",
        ".include \"lib/calls.s\"
        _start: li a0, 1; la a1, message; li a2, end - message
                system WRITE
                j done
                .type table, @object
        table:  .word 0x13
                .size table, 4
        done:   ascon.sigma.lo a0, a0, zero, 0
                system EXIT
                .section .rodata
        message: .ascii \"hi\\n\"
        end:",
    );
    let run =
        |arguments: &[&str]| coresweep_in(&folder, &[arguments, &["--ext", "xascon"]].concat());
    assert_eq!(run(&["asm", "a.s", "-o", "a.elf"]).stderr, "");
    let finished = run(&["run", "a.elf"]);
    assert_eq!((finished.stdout.as_str(), finished.status), ("hi\n", 3), "{finished:?}");
    insta::assert_snapshot!(run(&["disasm", "a.elf"]).stdout);

    let unknown = coresweep_in(&folder, &["disasm", "a.elf"]).stdout;
    assert!(unknown.contains(".word 0x0005752b"), "{unknown}");
    assert_eq!(run(&["asm", "a.s", "-o", "a.HEX", "--section-start", ".text=fffe"]).status, 0);
    let hex = std::fs::read_to_string(folder.path().join("a.HEX")).unwrap();
    assert!(hex.starts_with(":020000040000FA\n:02FFFE000545B7\n:020000040001F9\n"), "{hex}");
    assert!(run(&["asm", "a.s", "-o", "./a.s"]).stderr.contains("an output would replace it"));
}

#[test]
fn a_shipped_workload_is_listed_with_its_extension() {
    let listing = coresweep(&["disasm", "ascon-hash:cr"]);
    assert!(listing.stdout.contains("\n_start:\n") || listing.stdout.starts_with("_start:\n"));
    assert!(listing.stdout.contains("cr.perm") && !listing.stdout.contains(".word"), "{listing:?}");
}
