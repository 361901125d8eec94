//! An assembled program, ready to be written as a file.

mod elf;
mod hex;

use coresweep_source::{Error, Result};
use coresweep_spec::Isa;

use coresweep_family::Assembler;

/// Data starts on a page of its own, so that an operating system can load the program too.
pub const PAGE: u32 = 0x1000;

pub struct Image {
    /// None is empty.
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    pub entry: u32,
    elf_machine: u16,
    elf_flags: u32,
    convention: &'static Assembler,
    big_endian: bool,
}

/// In the order in which sections get their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Code,
    Constant,
    Data,
    Zero,
}

pub struct Section {
    pub name: String,
    pub kind: Kind,
    pub address: u32,
    /// In addresses.
    pub size: u32,
    /// As a file holds them: `scale` for each address, or none at all for zeros.
    pub bytes: Vec<u8>,
    scale: u32,
}

pub struct Symbol {
    pub name: String,
    pub value: u32,
    pub size: Option<u32>,
    pub(crate) section: Option<usize>,
    pub(crate) kind: SymbolKind,
    pub(crate) is_global: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    Plain,
    Function,
    Object,
}

impl Kind {
    pub fn is_writable(self) -> bool {
        self >= Kind::Data
    }
}

impl Image {
    pub(crate) fn new(isa: &Isa, convention: &'static Assembler) -> Image {
        let big_endian = isa.code_space().big_endian;
        let elf = &isa.family().elf;
        let elf_flags = elf.flags.all(|it| isa.holds(it)).fold(0, |all, flags| all | flags);
        Image {
            sections: Vec::new(),
            symbols: Vec::new(),
            entry: 0,
            elf_machine: elf.machine,
            elf_flags,
            convention,
            big_endian,
        }
    }

    /// A section of zeros.
    pub(crate) fn section(&self, name: &str, kind: Kind, address: u32, size: u32) -> Section {
        let is_harvard = self.convention.harvard.is_some();
        let scale = if is_harvard { 2 } else { 1 };
        // Flash is written in whole words.
        let size = if is_harvard && !kind.is_writable() { size.next_multiple_of(2) } else { size };
        let bytes = vec![0; if kind == Kind::Zero { 0 } else { (size * scale) as usize }];
        Section { name: name.to_owned(), kind, address, size, bytes, scale }
    }

    /// A label outside code that has no `.size` reaches to the next label, so that a workload can
    /// name it as an input or output.
    pub(crate) fn size_variables(&mut self) {
        let mut starts: Vec<_> = self.symbols.iter().map(|it| (it.section, it.value)).collect();
        starts.extend(
            self.sections.iter().enumerate().map(|(n, it)| (Some(n), it.address + it.size)),
        );
        starts.sort_unstable();
        for symbol in &mut self.symbols {
            let is_variable = symbol.section.is_some_and(|it| self.sections[it].kind != Kind::Code);
            let next =
                starts.get(starts.partition_point(|&it| it <= (symbol.section, symbol.value)));
            let next = next.filter(|(section, _)| is_variable && *section == symbol.section);
            symbol.size = symbol.size.or(next.map(|(_, address)| address - symbol.value));
        }
    }

    /// Whether a section is in RAM that has addresses of its own, and is not loaded.
    fn is_apart(&self, section: &Section) -> bool {
        self.convention.harvard.is_some() && section.kind.is_writable()
    }

    pub(crate) fn refuse_overlap(&self) -> Result<()> {
        let mut sections: Vec<&Section> = self.sections.iter().collect();
        sections.sort_by_key(|section| (self.is_apart(section), section.address));
        let overlap = sections.windows(2).find(|pair| {
            self.is_apart(pair[0]) == self.is_apart(pair[1])
                && pair[1].address < pair[0].address + pair[0].size
        });
        overlap.map_or(Ok(()), |pair| {
            let title = format!(
                "the sections `{}` and `{}` overlap at {:#x}",
                pair[0].name, pair[1].name, pair[1].address
            );
            Err(Error::new(title, "give one of them another address"))
        })
    }
}

impl Section {
    pub(crate) fn put_code(&mut self, address: u32, bytes: &[u8]) {
        let start = ((address - self.address) * self.scale) as usize;
        self.bytes[start..start + bytes.len()].copy_from_slice(bytes);
    }

    pub(crate) fn put_data(&mut self, address: u32, bytes: &[u8]) {
        for (offset, &byte) in (0..).zip(bytes) {
            let position = self.position(address - self.address + offset);
            self.bytes[position] = byte;
        }
    }

    /// Zero outside the section.
    pub(crate) fn data_at(&self, address: u32) -> u8 {
        let offset = address.checked_sub(self.address);
        offset.and_then(|offset| self.bytes.get(self.position(offset))).copied().unwrap_or(0)
    }

    /// Where the file holds a byte of data. In flash, two share the low half of a word.
    fn position(&self, offset: u32) -> usize {
        let lane = if self.kind.is_writable() { 0 } else { offset % self.scale };
        ((offset - lane) * self.scale + lane) as usize
    }
}
