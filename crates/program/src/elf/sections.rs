//! Code size, symbols and build attributes, from the section headers. A program needs none to run.

use std::ops::Range;

use coresweep_family::Family;
use coresweep_source::Result;
use goblin::elf::section_header::section_header32::SIZEOF_SHDR;
use goblin::elf::section_header::{SHN_ABS, SHN_UNDEF, SHT_NOBITS, SHT_PROGBITS, SHT_SYMTAB};
use goblin::elf::sym::sym32::SIZEOF_SYM;
use goblin::elf::sym::{STB_LOCAL, STT_FUNC, STT_NOTYPE, STT_OBJECT};
use goblin::elf::{ProgramHeader, SectionHeader, Symtab};

use super::Elf;
use crate::{Symbol, SymbolKind};

const MOST_SYMBOLS: usize = 1 << 20;
/// Longer names are cut here.
const MOST_NAME_BYTES: usize = 512;

impl<'a> Elf<'a> {
    pub(super) fn sections(&self) -> Result<Vec<SectionHeader>> {
        let (file, header) = (self.file, &self.header);
        let (offset, count) = (header.e_shoff, header.e_shnum);
        if offset == 0 || count == 0 {
            return Ok(Vec::new());
        }
        file.table("its table of sections", offset, count, header.e_shentsize, SIZEOF_SHDR)?;
        SectionHeader::parse(file.bytes, offset as usize, count.into(), self.context)
            .map_err(|error| file.damaged(error))
    }

    fn contents(&self, what: &str, section: &SectionHeader) -> Result<&'a [u8]> {
        self.file.part(what, section.sh_offset, section.sh_size)
    }

    /// `is_data` says whether a section lies in a space of its own, apart from the code.
    pub(super) fn symbols(
        &self,
        sections: &[SectionHeader],
        is_data: fn(&SectionHeader) -> bool,
    ) -> Result<Vec<Symbol>> {
        let Some(table) = sections.iter().find(|section| section.sh_type == SHT_SYMTAB) else {
            return Ok(Vec::new());
        };
        let names = sections.get(table.sh_link as usize);
        let names = names.ok_or_else(|| self.file.damaged("its symbols have no table of names"))?;
        let names = self.contents("its table of names", names)?;
        let table = self.contents("its table of symbols", table)?;
        let count = table.len() / SIZEOF_SYM;
        if count > MOST_SYMBOLS {
            let cause = format!("has {count} symbols; the limit is {MOST_SYMBOLS}");
            return Err(self.file.refuse(cause, "drop the local ones with `strip -x`"));
        }
        let table =
            Symtab::parse(table, 0, count, self.context).map_err(|e| self.file.damaged(e))?;
        let symbols = table.iter().filter_map(|symbol| {
            let kind = match (symbol.st_shndx as u32, symbol.st_type()) {
                (SHN_UNDEF, _) => None,
                (_, STT_OBJECT | STT_NOTYPE)
                    if sections.get(symbol.st_shndx).is_some_and(is_data) =>
                {
                    Some(SymbolKind::Data)
                }
                (_, STT_FUNC) => Some(SymbolKind::Function),
                (_, STT_OBJECT) => Some(SymbolKind::Object),
                (SHN_ABS, STT_NOTYPE) => Some(SymbolKind::Constant),
                (_, STT_NOTYPE) => Some(SymbolKind::Label),
                _ => None,
            };
            Some(Symbol {
                kind: kind?,
                name: terminated_text(names.get(symbol.st_name..)?),
                address: symbol.st_value as u32,
                size: symbol.st_size as u32,
                global: symbol.st_bind() != STB_LOCAL,
            })
        });
        Ok(symbols.collect())
    }

    pub(super) fn architecture(&self, sections: &[SectionHeader]) -> Result<Option<String>> {
        let Family { name, elf, .. } = self.family;
        let Some(section) = sections.iter().find(|it| Some(it.sh_type) == elf.attributes) else {
            return Ok(elf.levels.get(self.header.e_flags as usize >> 28).cloned());
        };
        let bytes = self.contents("its table of attributes", section)?;
        let start = bytes.windows(name.len()).position(|window| window == name.as_bytes());
        Ok(start.map(|start| terminated_text(&bytes[start..])))
    }
}

fn terminated_text(bytes: &[u8]) -> String {
    let length = bytes.iter().take(MOST_NAME_BYTES).take_while(|&&byte| byte != 0).count();
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

pub(super) fn code_ranges(
    sections: &[SectionHeader],
    segments: &[ProgramHeader],
) -> Vec<Range<u32>> {
    let range = |start: u64, size: u64| start as u32..(start as u32).saturating_add(size as u32);
    let mut ranges: Vec<Range<u32>> = if sections.is_empty() {
        let code = segments.iter().filter(|segment| segment.is_executable());
        code.map(|segment| range(segment.p_vaddr, segment.p_filesz)).collect()
    } else {
        let code = sections.iter().filter(|it| it.is_executable() && it.sh_type != SHT_NOBITS);
        code.filter(|it| it.is_alloc()).map(|it| range(it.sh_addr, it.sh_size)).collect()
    };
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges
}

pub(super) fn table_bytes(sections: &[SectionHeader], segments: &[ProgramHeader]) -> u64 {
    if sections.is_empty() {
        let tables = segments.iter().filter(|it| !it.is_executable() && !it.is_write());
        return tables.map(|segment| segment.p_filesz).sum();
    }
    let loaded = sections.iter().filter(|it| it.is_alloc() && it.sh_type == SHT_PROGBITS);
    loaded.filter(|it| !it.is_executable() && !it.is_writable()).map(|it| it.sh_size).sum()
}

pub(super) fn variable_bytes(sections: &[SectionHeader], segments: &[ProgramHeader]) -> u64 {
    if sections.is_empty() {
        let writable = segments.iter().filter(|it| it.is_write());
        let code = |it: &ProgramHeader| if it.is_executable() { it.p_filesz } else { 0 };
        return writable.map(|it| it.p_memsz.saturating_sub(code(it))).sum();
    }
    let writable = sections.iter().filter(|it| it.is_alloc() && it.is_writable());
    writable.filter(|it| !it.is_executable()).map(|it| it.sh_size).sum()
}
