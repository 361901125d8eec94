//! The assembler and the disassembler, with no outside tool.

use coresweep_testing::files;
use std::collections::HashSet;

use coresweep_asm::disassemble;
use coresweep_machine::{Machine, MachineSpec};
use coresweep_source::{Kind, Result};
use coresweep_spec::{Instruction, Isa};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use coresweep_testing::{image, text};

pub fn machine(core: &str, extensions: &[&str]) -> Result<Machine> {
    let extensions = extensions.iter().map(|name| name.parse().unwrap()).collect();
    let spec = MachineSpec { core: core.into(), extensions, ..MachineSpec::default() };
    Machine::build(&files(), &spec)
}

/// Where the first instruction of a source goes.
pub fn code_address(isa: &Isa) -> u32 {
    image(isa, "nop").unwrap().entry
}

/// A word of the instruction with these bits in its fields, if it allows them.
pub fn bytes_of(isa: &Isa, instruction: &Instruction, bits: u64) -> Option<Vec<u8>> {
    let encoding = &instruction.encoding;
    let fields = encoding.fields.iter().fold(0, |mask, field| mask | field.insert(u64::MAX));
    let word = Some(encoding.fixed.value | bits & fields).filter(|&word| encoding.matches(word))?;
    let mut bytes = word.to_le_bytes()[..instruction.length as usize].to_vec();
    if isa.code_space().big_endian {
        bytes.reverse();
    }
    Some(bytes)
}

pub fn runner(cases: u32) -> TestRunner {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(4), None);
    TestRunner::new(ProptestConfig { cases, rng_seed, failure_persistence, ..Default::default() })
}

/// Fields are often zero or all ones, where encodings have their special cases.
pub fn field_bits() -> impl Strategy<Value = u64> {
    (any::<[u64; 3]>(), 0..3usize).prop_map(|([a, b, c], kind)| [a, a & b & c, a | b | c][kind])
}

/// A word may have bits that mean nothing, so it is the text that must come back.
#[test]
fn random_words_of_every_shipped_instruction_survive_disassembly_and_assembly() {
    let files = files();
    let cores = files.names(Kind::Core);
    let mut machines: Vec<Machine> = cores.iter().map(|core| machine(core, &[]).unwrap()).collect();
    machines.push(machine("m4k", &["mips1:big_endian=true"]).unwrap());
    for extension in files.names(Kind::Extension) {
        let fitting = ["rv32", "m4k", "pic24"].map(|core| machine(core, &[&extension]).ok());
        assert!(fitting.iter().any(Option::is_some), "{extension}");
        machines.extend(fitting.into_iter().flatten());
    }
    let mut seen = HashSet::new();
    for Machine { isa, .. } in &machines {
        let order = isa.code_space().big_endian;
        let is_new = |it: &&Instruction| {
            seen.insert((
                isa.family().name.clone(),
                order,
                it.encoding.fixed.mask,
                it.encoding.fixed.value,
                it.mnemonic().to_owned(),
            ))
        };
        let instructions: Vec<&Instruction> = isa.instructions().iter().filter(is_new).collect();
        let survive = |all: Vec<u64>| {
            let words =
                instructions.iter().zip(all).filter_map(|(it, bits)| bytes_of(isa, it, bits));
            survive(isa, &words.collect::<Vec<_>>());
            Ok(())
        };
        runner(8).run(&prop::collection::vec(field_bits(), instructions.len()), survive).unwrap();
    }
}

/// Each instruction has a slot of its own, with a `nop` so that none follows another.
fn survive(isa: &Isa, instructions: &[Vec<u8>]) {
    const SLOT: usize = 16;
    let (start, unit) = (code_address(isa), isa.code_space().unit_bits as usize / 8);
    let show = |slot: usize, bytes: &[u8]| disassemble(isa, bytes, start + (slot * SLOT) as u32);
    let shown: Vec<_> = instructions.iter().enumerate().map(|(slot, it)| show(slot, it)).collect();
    let lines = shown.iter().map(|(line, _)| format!("{line}\nnop\n.balign {SLOT}, 0\n"));
    let again = text(isa, &format!(".option norvc\n{}nop", lines.collect::<String>()));
    for (slot, shown) in shown.iter().enumerate() {
        assert_eq!(&show(slot, &again[slot * SLOT * unit..]), shown);
    }
}

#[test]
fn a_branch_is_short_exactly_where_it_reaches() {
    let isa = machine("cv32e40p", &[]).unwrap().isa;
    let length = |gap: usize| text(&isa, &format!("beqz a0, 1f; .space {gap}; 1:")).len() - gap;
    assert_eq!([252, 254, 4090].map(length), [2, 4, 4]);
    // The first would reach, were the second short.
    assert_eq!(text(&isa, "beqz a0, 1f; bnez a0, 2f; .space 250; 1: .space 10; 2:").len(), 268);
}

#[test]
fn letter_case_spaces_and_line_endings_do_not_matter() {
    let isa = machine("cv32e40p", &[]).unwrap().isa;
    let messy = "\u{feff}\t.TEXT\r\nloop :\tLW\tA0 ,4 ( SP )\t \r\n# a comment\r  Bnez a0,loop";
    assert_eq!(text(&isa, messy), text(&isa, "loop: lw a0, 4(sp)\nbnez a0, loop\n"));
}

#[test]
fn each_mistake_is_explained_at_its_line() {
    let isa = machine("cv32e40p", &[]).unwrap().isa;
    let deep = format!(".word {}1{}", "(".repeat(60), ")".repeat(60));
    let sources = [
        "adi a0, a0, 1",
        "ascon.sigma.lo a0, a1, a2, 0",
        "add a0, a1",
        "add a0, q1, a2",
        "addi a0, a0, 1 << 11",
        "li a0, 1 << 32",
        "c.lw a0, 2(a1)",
        "c.mv a0, zero",
        "loop: j lop",
        "j 1f",
        "j . + 1",
        "beq a0, a1, 1f\n.space 5000\n1:",
        "lui a0, %high(4)",
        "addi a0, a0, %pcrel_lo(_start)\n_start: nop",
        "a: nop\na: nop",
        ".byte 256",
        ".word 1 / 0",
        ".word 08",
        ".wrod 1",
        ".ascii \"open",
        ".equ a",
        "a = b\nb = a\n.word a",
        ".rept later\n.endr\nlater = 1",
        ".if 1\nnop",
        ".endm",
        "/* open",
        ".macro put r\naddi \\r, \\r, 1\n.endm\nput a0\nput 5",
        ".macro put r\n.endm\nput 1, 2",
        ".macro again\nagain\n.endm\nagain",
        ".macro grow t\ngrow \\t\\t\n.endm\ngrow x",
        ".rept 1000000\n.rept 1000000\n.endr\n.endr",
        ".space 100 << 20",
        ".bss\n.space 0x90000000",
        ".bss\n.byte 1",
        "1: .space 2f - 1b + 1\n2:",
        "nop\n.org 0",
        ".balign 3",
        ".option rcv",
        ".error \"not for this core\"",
        ".include \"missing.s\"",
        "# nothing",
        &deep,
    ];
    let explain = |source: &str| image(&isa, source).err().expect(source).to_string();
    insta::assert_snapshot!(sources.map(explain).join("\n\n"));
}

#[test]
fn damaged_sources_are_assembled_or_refused() {
    let cases = [
        ("cv32e40p", include_str!("../assembly/directives.s")),
        ("cv32e40p", include_str!("../assembly/rv32.s")),
        ("m4k", include_str!("../assembly/mips.s")),
    ];
    for (core, source) in cases {
        let isa = machine(core, &[]).unwrap().isa;
        image(&isa, source).unwrap_or_else(|error| panic!("{error}"));
        let lines: Vec<&str> = source.lines().collect();
        let damage = (0..lines.len(), any::<prop::sample::Index>(), "[ -~é\n]{0,2}|-?[0-9]{9,19}");
        let survives = |(first, place, insert): (usize, prop::sample::Index, String)| {
            let mut source = lines[first..lines.len().min(first + 4)].join("\n") + "\n";
            let at = place.index(source.len());
            source.replace_range(at..=at, &insert);
            match image(&isa, &source) {
                Ok(image) => prop_assert!(image.elf().starts_with(b"\x7fELF")),
                Err(error) => {
                    prop_assert!(!error.title().is_empty() && error.to_string().contains("help"))
                }
            }
            Ok(())
        };
        runner(400).run(&damage, survives).unwrap();
    }
}
