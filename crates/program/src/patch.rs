//! What a tool that rewrites code needs of an ELF file.

use std::collections::BTreeMap;
use std::ops::Range;

use goblin::elf::Elf;
use goblin::elf::program_header::PT_LOAD;
use goblin::elf::section_header::section_header32::SIZEOF_SHDR;
use goblin::elf::section_header::{SHT_NOBITS, SHT_REL, SHT_RELA, SHT_SYMTAB};
use goblin::elf::sym::sym32::SIZEOF_SYM;

use crate::{Program, Symbol, SymbolKind, Symbols};

impl Program {
    /// What the file says is never written.
    pub fn read_only_ranges(&self) -> Vec<Range<u32>> {
        let sections = Elf::parse(&self.raw).map_or(Vec::new(), |it| it.section_headers);
        let fixed = sections
            .iter()
            .filter(|it| it.is_alloc() && !it.is_writable() && it.sh_type != SHT_NOBITS);
        fixed
            .map(|it| it.sh_addr as u32..(it.sh_addr as u32).saturating_add(it.sh_size as u32))
            .collect()
    }

    /// If so, tables that it reads as it runs know where its calls return to.
    pub fn has_exception_tables(&self) -> bool {
        Elf::parse(&self.raw).is_ok_and(|elf| {
            let mut names =
                elf.section_headers.iter().filter_map(|it| elf.shdr_strtab.get_at(it.sh_name));
            names.any(|it| it.starts_with(".gcc_except_table"))
        })
    }

    /// With other bytes at some addresses. Symbols follow the code that has `moved`. Relocations
    /// and debugging information, which would no longer be true, are left out.
    pub fn patched(&self, patches: &[(u32, Vec<u8>)], moved: &BTreeMap<u32, u32>) -> Program {
        let (mut program, mut raw) = (self.clone(), self.raw.to_vec());
        let elf = Elf::parse(&self.raw).ok();
        let loaded =
            || elf.iter().flat_map(|it| &it.program_headers).filter(|it| it.p_type == PT_LOAD);
        for (address, bytes) in patches {
            let put = |image: &mut [u8], start: u32| {
                let place = image
                    .get_mut(address.checked_sub(start)? as usize..)?
                    .get_mut(..bytes.len())?;
                place.copy_from_slice(bytes);
                Some(())
            };
            program.segments.iter_mut().find_map(|it| put(&mut it.bytes, it.virtual_address));
            loaded().find_map(|it| put(raw.get_mut(it.file_range())?, it.p_vaddr as u32));
        }
        if let Some(elf) = elf.as_ref().filter(|_| raw != *self.raw) {
            self.update_tables(elf, &mut raw, moved);
        }
        let follow = |it: &Symbol| match moved
            .get(&it.address)
            .filter(|_| it.kind != SymbolKind::Constant)
        {
            Some(&address) => Symbol { address, ..it.clone() },
            None => it.clone(),
        };
        let symbols = Symbols::new(self.symbols.iter().map(follow).collect(), &self.code_ranges);
        Program { raw: raw.into(), symbols, ..program }
    }

    fn update_tables(&self, elf: &Elf, raw: &mut [u8], moved: &BTreeMap<u32, u32>) {
        let bytes = if self.big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        let mut put = |at: usize, word: u32| raw[at..at + 4].copy_from_slice(&bytes(word));
        for (index, section) in elf.section_headers.iter().enumerate() {
            let name = elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
            let is_stale =
                name.starts_with(".debug") || [SHT_REL, SHT_RELA].contains(&section.sh_type);
            if is_stale && !section.is_alloc() {
                // Its size is the sixth word of its header.
                put(elf.header.e_shoff as usize + index * SIZEOF_SHDR + 20, 0);
            }
            let symbols = elf.syms.iter().enumerate().filter(|_| section.sh_type == SHT_SYMTAB);
            for (number, symbol) in symbols.take(section.sh_size as usize / SIZEOF_SYM) {
                let is_code =
                    elf.section_headers.get(symbol.st_shndx).is_some_and(|it| it.is_executable());
                if let Some(&address) = moved.get(&(symbol.st_value as u32)).filter(|_| is_code) {
                    put(section.sh_offset as usize + number * SIZEOF_SYM + 4, address);
                }
            }
        }
    }
}
