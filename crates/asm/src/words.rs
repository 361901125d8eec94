//! How numbers and addresses relate to the bytes of a family's code.

use coresweep_ir::mask;
use coresweep_spec::Isa;

/// The bytes at one address of code.
pub fn unit_bytes(isa: &Isa) -> u32 {
    isa.code_space().unit_bits.div_ceil(8)
}

/// The address that lies a signed distance from another.
pub fn displaced(isa: &Isa, address: u32, distance: i64) -> u32 {
    (u64::from(address).wrapping_add_signed(distance) & mask(isa.code_space().address_bits)) as u32
}

/// The address after `length` bytes of code.
pub fn after(isa: &Isa, address: u32, length: u32) -> u32 {
    displaced(isa, address, (length / unit_bytes(isa)).into())
}

/// At most eight bytes as a number.
pub fn from_bytes(isa: &Isa, bytes: &[u8]) -> u64 {
    let push = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
    match isa.code_space().big_endian {
        true => bytes.iter().fold(0, push),
        false => bytes.iter().rev().fold(0, push),
    }
}

/// The low `length` bytes of a number; at most eight.
pub fn to_bytes(isa: &Isa, word: u64, length: u32) -> Vec<u8> {
    let mut bytes = word.to_le_bytes()[..length as usize].to_vec();
    if isa.code_space().big_endian {
        bytes.reverse();
    }
    bytes
}

/// The size of each number after a directive such as `.word`.
pub fn directive_bytes(isa: &Isa, directive: &str) -> Option<u32> {
    Some(match directive {
        ".byte" => 1,
        ".half" | ".hword" | ".short" | ".2byte" => 2,
        ".word" | ".int" => isa.family().assembler.word_bytes,
        ".long" | ".4byte" => 4,
        ".dword" | ".quad" | ".8byte" => 8,
        _ => return None,
    })
}
