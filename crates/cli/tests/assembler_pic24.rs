//! The assembler gives the words that Microchip's gives, and refuses what it refuses.

use std::fs;

use coresweep_program::{Program, Segment};

use crate::support::coresweep_in;
use coresweep_testing::{files, shared_file};

/// What a program file puts into flash.
fn flash(file: impl AsRef<[u8]>) -> Vec<Segment> {
    Program::from_bytes(&files(), "program", file).unwrap().segments
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn each_recorded_program_gives_the_contents_of_its_hex_file() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["arith", "crc-uart", "sha3-256", "timing"] {
        let source = shared_file(&format!("isa/pic24-programs/{name}/program.s"));
        let expected = flash(fs::read(source.with_extension("hex")).unwrap());
        for out in ["a.hex", "a.elf"] {
            let finished = coresweep_in(
                &folder,
                &["asm", source.to_str().unwrap(), "--core", "pic24", "-o", out],
            );
            assert_eq!(finished.stderr, "");
            assert_eq!(
                flash(fs::read(folder.path().join(out)).unwrap()),
                expected,
                "{name} as {out}"
            );
        }
    }
}

#[test]
fn variables_and_constants_have_their_values_when_the_program_starts() {
    let folder = tempfile::tempdir().unwrap();
    let source = "
                .section .const, psv
        second: .word 0x6968
                .data
        first:  .byte 'o', '!', '?'
                .bss
        spare:  .space 2
                .text
        __reset:
                bset    0x44, #2        ; opens the window on flash
                bset    0x220, #15
                bset    0x222, #10
                mov     #psvoffset(second), w1
                mov     #first, w2
                mov     #0x224, w3
                .irp    pointer, w1, w1, w2, w2, w2
                ze      [\\pointer++], w0
                mov     w0, [w3]
                .endr
                clr     w0
                reset";
    fs::write(folder.path().join("a.s"), source).unwrap();
    for out in ["a.elf", "a.hex"] {
        assert_eq!(coresweep_in(&folder, &["asm", "a.s", "--core", "pic24", "-o", out]).stderr, "");
        let run = coresweep_in(&folder, &["run", out]);
        assert_eq!(run.stdout, "hio!?", "{run:?}");
    }
    insta::assert_snapshot!(coresweep_in(&folder, &["disasm", "a.elf"]).stdout);
}
