//! What each family's toolchain has settled about source files, program files and C.

use coresweep_spec::Isa;

pub struct Convention {
    pub comment: char,
    /// Whether `;` ends a statement.
    pub has_separator: bool,
    /// The size of `.word`.
    pub word_bytes: u32,
    /// Whether `.align 3` means 8 bytes.
    pub aligns_by_power: bool,
    /// Numbers and instructions go at multiples of their size, up to this.
    pub natural_alignment: u32,
    /// The description whose pseudo-instructions `.option norvc` turns off.
    pub compression: Option<&'static str>,
    pub code_address: u32,
    pub entry_names: &'static [&'static str],
    pub harvard: Option<Harvard>,
    pub elf_machine: u16,
    pub elf_flags: u32,
    /// More flags, for a machine that has these descriptions.
    pub elf_flags_for: &'static [(&'static str, u32)],
    /// The directive for four bytes of code.
    pub code_directive: &'static str,
    /// What stands before a register's number in C.
    pub register_prefix: &'static str,
    /// One bit for each register in which C cannot keep a variable.
    pub reserved_registers: u64,
    /// One bit for each register that a function need not preserve.
    pub scratch_registers: u64,
    /// What C calls the registers outside the first register file.
    pub other_registers: &'static [&'static str],
}

/// Code is in flash and data in RAM, each with its own addresses. A file holds two bytes for each
/// address, and only flash is loaded.
pub struct Harvard {
    pub data_address: u32,
    pub data_end: u32,
    /// The instruction at address 0, without its target.
    pub jump: &'static str,
    /// Start-up code that stores the word `VALUE` at `ADDRESS`, and what ends such code.
    pub store: [&'static str; 2],
    pub after_stores: &'static str,
}

const RV32: Convention = Convention {
    comment: '#',
    has_separator: true,
    word_bytes: 4,
    aligns_by_power: true,
    natural_alignment: 1,
    compression: Some("rv32c"),
    code_address: 0x8000_0000,
    entry_names: &["_start", "main"],
    harvard: None,
    elf_machine: 243,
    elf_flags: 0,
    elf_flags_for: &[("rv32c", 1), ("rv32e", 0x8)],
    code_directive: ".4byte",
    register_prefix: "x",
    reserved_registers: 0x0000_001d,
    scratch_registers: 0xf003_fce0,
    other_registers: &[],
};

const MIPS: Convention = Convention {
    natural_alignment: 8,
    compression: None,
    code_address: 0x0040_0000,
    entry_names: &["__start", "_start", "main"],
    elf_machine: 8,
    elf_flags: 0x1001,
    elf_flags_for: &[("mips32r2", 0x7000_0000)],
    register_prefix: "$",
    reserved_registers: 0x3c00_0003,
    scratch_registers: 0x0300_fffc,
    other_registers: &["hi", "lo"],
    ..RV32
};

const PIC24: Convention = Convention {
    comment: ';',
    has_separator: false,
    word_bytes: 2,
    aligns_by_power: false,
    natural_alignment: 2,
    compression: None,
    code_address: 0x200,
    entry_names: &["__reset", "_main"],
    harvard: Some(Harvard {
        data_address: 0x800,
        data_end: 0x8000,
        jump: "goto",
        store: ["mov #VALUE, w0", "mov w0, ADDRESS"],
        after_stores: "clr w0",
    }),
    elf_machine: 118,
    elf_flags: 0,
    elf_flags_for: &[],
    code_directive: ".pword",
    register_prefix: "w",
    reserved_registers: 0xc000,
    scratch_registers: 0x00ff,
    other_registers: &[],
};

/// A family that a user has described.
const OTHER: Convention = Convention {
    compression: None,
    code_address: 0,
    elf_machine: 0,
    elf_flags_for: &[],
    register_prefix: "r",
    reserved_registers: 0,
    ..RV32
};

impl Convention {
    pub fn of(isa: &Isa) -> &'static Convention {
        match isa.family() {
            "rv32" => &RV32,
            "mips" => &MIPS,
            "pic24" => &PIC24,
            _ => &OTHER,
        }
    }

    /// The size of each number after a directive such as `.word`.
    pub fn number_bytes(&self, directive: &str) -> Option<u32> {
        Some(match directive {
            ".byte" => 1,
            ".half" | ".hword" | ".short" | ".2byte" => 2,
            ".word" | ".int" => self.word_bytes,
            ".long" | ".4byte" => 4,
            ".dword" | ".quad" | ".8byte" => 8,
            _ => return None,
        })
    }
}
