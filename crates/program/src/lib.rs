//! Program files as memory images, with symbols and code size.
//!
//! Invariant: a [`Program`] that was loaded fits a 32-bit address space, its stored bytes do not
//! contradict each other, and its entry point lies in one of its segments or in its flash.
//!
//! Addresses count the units of the space that holds the code (see [`Program::unit_bytes`]).

mod demangle;
mod elf;
mod hex;
mod lines;
mod patch;
mod pic24;
mod symbols;

use std::ops::Range;
use std::sync::Arc;

use coresweep_family::Family;
use coresweep_source::{Error, Files, Location, Result, suggest};

pub use demangle::is_called;
pub use lines::SourceLine;
pub use symbols::{Function, Symbol, SymbolKind, Symbols};

const MOST_SEGMENTS: usize = 256;

#[derive(Clone, Debug)]
pub struct Program {
    /// The file's path, for messages.
    pub name: String,
    pub family: &'static Family,
    pub big_endian: bool,
    pub entry: u32,
    /// In the file's order. None is empty in memory.
    pub segments: Vec<Segment>,
    /// Where instructions are when they run, in order of address.
    pub code_ranges: Vec<Range<u32>>,
    /// The size of the code ranges together. On PIC24 a word is three bytes.
    pub code_bytes: u64,
    /// The size of the read-only data outside the code ranges.
    pub table_bytes: u64,
    /// The size of the variables, if the file says.
    pub variable_bytes: u64,
    pub symbols: Symbols,
    pub abi: Abi,
    /// The whole file, for readers of its debugging information.
    pub raw: Arc<[u8]>,
}

/// A piece of the memory image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Where the loader puts `bytes`.
    pub physical_address: u32,
    /// Where the program uses them. If that is elsewhere, its start-up code copies them there.
    pub virtual_address: u32,
    pub bytes: Vec<u8>,
    /// At least the length of `bytes`; the rest is zero.
    pub memory_size: u32,
}

/// What the file says about how it was built and how it talks to its host.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Abi {
    /// The compiler's `-march`, where the file records it, such as `rv32i2p1_m2p0` or `mips1`.
    pub architecture: Option<String>,
    /// It passes arguments in floating-point registers.
    pub hard_float: bool,
    /// Doubles too.
    pub double_float: bool,
    /// It has half the registers, as on RV32E.
    pub embedded: bool,
    /// The file has only what is stored, and does not say where the variables are.
    pub hides_variables: bool,
    /// The addresses of the ELF program headers, if a segment loads them. A C library looks there
    /// for its thread-local data.
    pub program_headers: Option<Range<u32>>,
}

impl Segment {
    /// The addresses that the loader fills from the file.
    pub fn stored_range(&self) -> Range<u64> {
        span(self.physical_address, self.bytes.len() as u64)
    }

    /// The addresses that the running program uses.
    pub fn virtual_range(&self) -> Range<u64> {
        span(self.virtual_address, self.memory_size.into())
    }

    /// Whether the segment takes up any of `range`, at either of its addresses.
    pub fn overlaps(&self, range: Range<u64>) -> bool {
        let mut own = [self.stored_range(), self.virtual_range()].into_iter();
        own.any(|own| own.start.max(range.start) < own.end.min(range.end))
    }
}

fn unit_bytes(family: &Family) -> u32 {
    if family.elf.is_flash_image { pic24::UNIT_BYTES } else { 1 }
}

fn span(start: u32, length: u64) -> Range<u64> {
    start.into()..u64::from(start) + length
}

impl Program {
    pub const NO_FUNCTION: &str = "(unknown)";

    pub fn load(files: &Files, location: &Location) -> Result<Program> {
        Program::from_bytes(files, location.to_string(), files.read_bytes(location)?)
    }

    pub fn from_bytes(
        files: &Files,
        name: impl Into<String>,
        bytes: impl AsRef<[u8]>,
    ) -> Result<Program> {
        Program::from_bytes_for(files, &name.into(), bytes.as_ref(), None)
    }

    /// `family` is the one that the user means, for a file that names none.
    pub fn from_bytes_for(
        files: &Files,
        name: &str,
        bytes: &[u8],
        family: Option<&str>,
    ) -> Result<Program> {
        let families = Family::shipped(files)?;
        match hex::is_hex(bytes) {
            true => hex::read(&families, family, name, bytes),
            false => elf::read(&families, name, bytes),
        }
    }

    /// A little-endian program of bare instructions, entered at the first.
    pub fn from_code(family: &'static Family, address: u32, code: &[u8]) -> Program {
        let size = code.len() as u32;
        let end = address.saturating_add(size / unit_bytes(family));
        Program {
            name: "code".into(),
            family,
            big_endian: false,
            entry: address,
            segments: vec![Segment {
                physical_address: address,
                virtual_address: address,
                bytes: code.to_vec(),
                memory_size: size,
            }],
            code_ranges: std::iter::once(address..end).collect(),
            code_bytes: size.into(),
            table_bytes: 0,
            variable_bytes: 0,
            symbols: Symbols::default(),
            abi: Abi::default(),
            raw: code.into(),
        }
    }

    /// The bytes that a segment has for each address.
    pub fn unit_bytes(&self) -> u32 {
        unit_bytes(self.family)
    }

    /// The size of the code at so many addresses.
    pub fn code_size(&self, addresses: u64) -> u64 {
        if self.family.elf.is_flash_image { pic24::stored_bytes(addresses) } else { addresses }
    }

    /// For a program that is an image of flash: all of that flash, before the segments go in.
    pub fn erased_flash(&self) -> Option<Segment> {
        self.family.elf.is_flash_image.then(|| pic24::erased_flash(&self.segments))
    }

    /// With or without what the family's compiler puts before each name, or demangled.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        let decorated = || self.symbols.get(&format!("{}{name}", self.family.calls.symbol_prefix));
        self.symbols
            .get(name)
            .or_else(decorated)
            .or_else(|| self.symbols.demangling_to(name).next())
    }

    /// A symbol that the user has named.
    pub fn require_symbol(&self, name: &str) -> Result<&Symbol> {
        self.symbol(name).ok_or_else(|| {
            let help = match self.symbols.iter().next() {
                Some(_) => suggest(name, self.symbols.iter().map(Symbol::readable)),
                None => {
                    "it has no symbols at all: give an ELF file that is linked without `-s`, and not stripped".into()
                }
            };
            Error::new(format!("`{}` has no symbol `{name}`", self.name), help)
        })
    }

    pub fn function_at(&self, address: u32) -> Option<&Function> {
        self.symbols.function_at(address)
    }

    /// Where the function that holds an address starts.
    pub fn function_start(&self, address: u32) -> Option<u32> {
        self.function_at(address).map(|it| it.range.start)
    }

    /// The name under which to report an address.
    pub fn function_name(&self, address: u32) -> &str {
        self.function_at(address).map_or(Program::NO_FUNCTION, Function::readable)
    }

    /// An address for a message: ``0x80000010 in `main` ``, or the number alone.
    pub fn describe(&self, address: u32) -> String {
        match self.function_at(address) {
            Some(function) => format!("{address:#010x} in `{}`", function.readable()),
            None => format!("{address:#010x}"),
        }
    }

    /// The stored bytes from a virtual address to the end of its segment.
    pub fn bytes_from(&self, address: u32) -> Option<&[u8]> {
        self.segments.iter().find_map(|segment| {
            let offset =
                address.checked_sub(segment.virtual_address)?.checked_mul(self.unit_bytes())?;
            segment.bytes.get(offset as usize..).filter(|rest| !rest.is_empty())
        })
    }
}
