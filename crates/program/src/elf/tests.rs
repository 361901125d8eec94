//! One small executable, laid out field by field, then damaged in each of the ways files are.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Program, Segment};
use coresweep_testing::files;

const TYPE_AND_MACHINE: usize = 16;
const ENTRY: usize = 24;
const SECTION_TABLE: usize = 32;
const FLAGS: usize = 36;
const TEXT: usize = 52;
const DATA: usize = 84;
const KIND: usize = 0;
const VIRTUAL: usize = 8;
const PHYSICAL: usize = 12;
const MEMORY_SIZE: usize = 20;

/// Eight bytes of code and four of tables at 0x1000; four of data stored after them, used at 0x8000.
fn executable() -> Vec<u8> {
    let text = |text: &[u8; 4]| u32::from_le_bytes(*text);
    let words: [&[u32]; 14] = [
        &[text(b"\x7fELF"), 0x01_01_01, 0, 0, 243 << 16 | 2, 1, 0x1000, 52, 192, 0],
        &[32 << 16 | 52, 40 << 16 | 2, 5],
        &[1, 116, 0x1000, 0x1000, 12, 12, 5, 4],
        &[1, 128, 0x8000, 0x100c, 4, 64, 6, 4],
        &[0x13, 0x6f, 7, 9],
        &[text(b"\0mai"), text(b"n\0ke"), text(b"y\0\0\0")],
        &[0; 4],
        &[1, 0x1000, 8, 1 << 16 | 0x12],
        &[6, 0x8000, 4, 2 << 16 | 0x11],
        &[0; 10],
        &[0, 1, 6, 0x1000, 116, 8, 0, 0, 4, 0],
        &[0, 1, 2, 0x1008, 124, 4, 0, 0, 4, 0],
        &[0, 2, 0, 0, 144, 48, 4, 1, 4, 16],
        &[0, 3, 0, 0, 132, 12, 0, 0, 1, 0],
    ];
    words.concat().into_iter().flat_map(u32::to_le_bytes).collect()
}

fn changed(words: &[(usize, u32)]) -> Vec<u8> {
    let mut bytes = executable();
    for &(offset, word) in words {
        bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
    }
    bytes
}

fn load(bytes: Vec<u8>) -> Program {
    Program::from_bytes(&files(), "a.elf", bytes).unwrap()
}

#[test]
fn an_executable_gives_its_image_sizes_and_symbols() {
    let program = load(executable());
    assert_eq!((&*program.family.name, program.big_endian, program.entry), ("rv32", false, 0x1000));
    let bytes = vec![9, 0, 0, 0];
    let data =
        Segment { physical_address: 0x100c, virtual_address: 0x8000, bytes, memory_size: 64 };
    assert_eq!(program.segments[1], data);
    assert_eq!((program.code_bytes, program.table_bytes), (8, 4));
    assert_eq!(program.symbol("key").map(|key| (key.address, key.size)), Some((0x8000, 4)));
    assert_eq!(program.describe(0x1004), "0x00001004 in `main`");
    assert_eq!(program.describe(0x1008), "0x00001008");
    assert_eq!(program.bytes_from(0x1008), Some(&[7, 0, 0, 0][..]));
    assert_eq!(program.require_symbol("kye").unwrap_err().help(), "did you mean `key`?");
}

#[test]
fn without_section_headers_the_executable_segments_are_the_code() {
    let program = load(changed(&[(SECTION_TABLE, 0)]));
    assert_eq!((program.code_ranges.first(), program.code_bytes), (Some(&(0x1000..0x100c)), 12));
    assert!(program.require_symbol("main").unwrap_err().help().contains("strip"));
}

#[test]
fn unset_physical_addresses_are_the_virtual_ones() {
    let program = load(changed(&[(TEXT + PHYSICAL, 0), (DATA + PHYSICAL, 0)]));
    assert_eq!(program.segments[1].physical_address, 0x8000);
}

#[test]
fn the_flags_give_the_abi() {
    let abi = |flags| load(changed(&[(FLAGS, flags)])).abi;
    let kinds = [1, 3, 9].map(abi).map(|abi| (abi.hard_float, abi.embedded));
    assert_eq!(kinds, [(false, false), (true, false), (false, true)]);
}

#[test]
fn each_refusal_names_the_file_and_the_cause() {
    let cases = [
        (Vec::new(), "is empty"),
        (b"int main(void) {}".to_vec(), "it is text"),
        (vec![0x13, 0, 0, 0], "it is raw data"),
        (changed(&[(4, 0x01_01_02)]), "64-bit RISC-V"),
        (changed(&[(TYPE_AND_MACHINE, 62 << 16 | 2)]), "x86-64"),
        (changed(&[(TYPE_AND_MACHINE, 243 << 16 | 1)]), "not been linked"),
        (changed(&[(TYPE_AND_MACHINE, 243 << 16 | 3)]), "position-independent"),
        (changed(&[(DATA + KIND, 3)]), "dynamically linked"),
        (changed(&[(TEXT + KIND, 0), (DATA + KIND, 0)]), "no segment"),
        (changed(&[(ENTRY, 0x2000)]), "entry point at 0x00002000"),
        (changed(&[(DATA + PHYSICAL, 0x1008)]), "overlap at 0x00001008"),
        (changed(&[(DATA + MEMORY_SIZE, 2)]), "larger in the file"),
        (changed(&[(DATA + MEMORY_SIZE, 0xf000_0000)]), "the limit is 1024 MiB"),
        (changed(&[(DATA + VIRTUAL, 0xffff_fff0)]), "runs past the end"),
    ];
    for (bytes, cause) in cases {
        let error = Program::from_bytes(&files(), "a.elf", bytes).unwrap_err();
        assert!(error.title().starts_with("`a.elf` ") && error.title().contains(cause), "{error}");
    }
}

#[test]
fn every_truncation_is_called_one() {
    let whole = executable();
    for length in 4..whole.len() {
        let error = Program::from_bytes(&files(), "a.elf", &whole[..length]).unwrap_err();
        assert!(error.title().contains("is truncated"), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_refused_by_name_or_keeps_the_invariant(
        damage in prop::collection::vec(
            (0..executable().len(), prop_oneof![any::<u8>(), Just(0), Just(255)]),
            1..8,
        ),
    ) {
        let mut bytes = executable();
        damage.into_iter().for_each(|(offset, byte)| bytes[offset] = byte);
        match Program::from_bytes(&files(), "a.elf", bytes) {
            Err(error) => prop_assert!(error.title().starts_with("`a.elf` ")),
            Ok(Program { segments, entry, .. }) => {
                let entry = u64::from(entry);
                prop_assert!(segments.iter().any(|it| it.overlaps(entry..entry + 1)));
                prop_assert!(segments.iter().all(|it| it.virtual_range().end <= 1 << 32));
            }
        }
    }
}
