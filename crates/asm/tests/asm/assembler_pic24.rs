//! The assembler gives the words that Microchip's gives, and refuses what it refuses.

use coresweep_testing::shared_file;
use std::fs;

use coresweep_asm::disassemble;

use crate::assembler::machine;
use coresweep_testing::{image, section, text};

const START: u32 = 0x200;

fn file_bytes(words: &str) -> Vec<u8> {
    words.split(' ').flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes()).collect()
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn each_recorded_line_gives_its_words_and_survives_disassembly() {
    let isa = machine("pic24", &[]).unwrap().isa;
    let table = fs::read_to_string(shared_file("isa/pic24-encodings.tsv")).unwrap();
    let gives =
        |line: &str, bytes: &[u8]| image(&isa, line).is_ok_and(|it| section(&it, ".text") == bytes);
    let wrong = table.lines().filter(|row| {
        let (words, line) = row.split_once('\t').unwrap();
        let bytes = file_bytes(words);
        !gives(line, &bytes) || !gives(&disassemble(&isa, &bytes, START).0, &bytes)
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    assert_eq!(table.lines().count(), 1500);
}

#[test]
fn what_microchip_refuses_is_refused_with_its_line_and_cause() {
    let isa = machine("pic24", &[]).unwrap().isa;
    let lines = [
        "sl w1,#16,w2",
        "mul.uu w1,w2,w14",
        "mul.uu w1,w2,w3",
        "add.b #256,w0",
        "add #1024,w0",
        "add #-1,w0",
        "add w0,#-1,w0",
        "mov 0x801,w0",
        "lnk #3",
        "mov [w1+w2],[w3+w4]",
        "mov [w1+1023],w2",
        "mov.d w0,w2",
    ];
    let causes = lines.map(|line| {
        let before = if line.starts_with("mov.d") { "repeat #3" } else { "nop" };
        let error = image(&isa, &format!("{before}\n{line}")).err().expect(line);
        assert_eq!(error.spans().next().unwrap().line(), 2);
        format!("{line:20} {}: {}", error.title(), error.help())
    });
    insta::assert_snapshot!(causes.join("\n"));
    assert_eq!(text(&isa, "add.b #-1,w0\nsub w3,#5"), file_bytes("b04ff0 b10053"));
    assert_eq!(text(&isa, "mov 0x800, w0\nmov 0x800, WREG"), file_bytes("804000 bf8800"));
}

#[test]
fn data_in_flash_fills_the_low_half_of_each_word() {
    let isa = machine("pic24", &[]).unwrap().isa;
    let source = ".byte 1, 2, 3\nodd: .word odd, -1\n.long 0x12345678\n.pword 0xabcdef\n.ascii \";\"\nreturn";
    assert_eq!(text(&isa, source), file_bytes("0201 0003 0204 ffff 5678 1234 abcdef 003b 060000"));
}
