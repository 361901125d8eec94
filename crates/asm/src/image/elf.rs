//! Writes an image as a 32-bit ELF executable.

use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SinglePhase, Sym, Writer};
use object::{Endianness, elf};

use super::{Image, Kind, PAGE, Section, SymbolKind};

/// XC16's flag for constants in flash, and the window of data addresses in which they appear.
const SHF_PSV: elf::SectionFlags = elf::SectionFlags(1 << 28);
const PSV_WINDOW: u32 = 0x8000;

type File<'a> = Writer<'a, SinglePhase>;

impl Image {
    pub fn elf(&self) -> Vec<u8> {
        let (mut bytes, mut head) = (Vec::new(), Vec::new());
        let order = if self.big_endian { Endianness::Big } else { Endianness::Little };
        let written =
            self.write(&mut Writer::new_single_phase(order, false, &mut bytes), &mut head);
        written.expect("the assembler's limits keep an image within those of ELF");
        bytes[..head.len()].copy_from_slice(&head);
        bytes
    }

    fn write<'a>(&'a self, file: &mut File<'a>, head: &mut Vec<u8>) -> object::write::Result<()> {
        let is_harvard = self.convention.harvard.is_some();
        let mut by_address: Vec<(usize, &Section)> = self.sections.iter().enumerate().collect();
        by_address.sort_by_key(|(_, section)| (self.is_apart(section), section.address));
        let segments: Vec<_> =
            by_address.chunk_by(|a, b| !is_harvard && share_segment(a.1, b.1)).collect();

        file.write_file_header(&FileHeader {
            e_type: elf::ET_EXEC,
            e_machine: elf::Machine(self.elf_machine),
            e_entry: self.entry.into(),
            e_flags: elf::FileFlags(self.elf_flags),
            ..FileHeader::default()
        })?;
        file.write_program_headers_placeholder(segments.len() as u32);
        let mut sections = vec![SectionHeader::default(); self.sections.len()];
        let segments =
            Vec::from_iter(segments.iter().map(|it| self.write_segment(file, it, &mut sections)));
        let locals = self.write_symbols(file);
        file.write_strtab()?;
        file.write_shstrtab()?;
        file.write_null_section_header();
        for section in &sections {
            file.write_section_header(section);
        }
        file.write_strtab_section_header();
        file.write_symtab_section_header(locals);
        file.write_shstrtab_section_header();
        file.write_headers_to(head, &segments)
    }

    /// Fills in the headers of its sections.
    fn write_segment<'a>(
        &self,
        file: &mut File<'a>,
        sections: &[(usize, &'a Section)],
        headers: &mut [SectionHeader],
    ) -> ProgramHeader {
        let (first, is_harvard) = (sections[0].1, self.convention.harvard.is_some());
        let (p_align, p_paddr) =
            (u64::from(if is_harvard { 1 } else { PAGE }), u64::from(first.address));
        let p_offset = file.offset() + p_paddr.wrapping_sub(file.offset()) % p_align;
        file.pad_until(p_offset);
        let (mut p_flags, mut p_memsz) = (elf::PF_R, 0);
        for &(index, section) in sections {
            let sh_offset = p_offset + u64::from(section.address - first.address);
            if section.kind != Kind::Zero {
                file.pad_until(sh_offset);
                file.write(&section.bytes);
            }
            let (sh_type, flags, permission) = match section.kind {
                Kind::Code => (elf::SHT_PROGBITS, elf::SHF_EXECINSTR, elf::PF_X),
                Kind::Constant if is_harvard => (elf::SHT_PROGBITS, SHF_PSV, elf::PF_R),
                Kind::Constant => (elf::SHT_PROGBITS, elf::SHF_ALLOC, elf::PF_R),
                Kind::Data => (elf::SHT_PROGBITS, elf::SHF_WRITE, elf::PF_W),
                Kind::Zero => (elf::SHT_NOBITS, elf::SHF_WRITE, elf::PF_W),
            };
            let (name, sh_size) = (
                file.add_section_name(terminated(&section.name)),
                u64::from(section.size * section.scale),
            );
            headers[index] = SectionHeader {
                sh_name: file.section_name_offset(Some(name)),
                sh_type,
                sh_flags: flags | elf::SHF_ALLOC,
                sh_addr: self.running_address(section).into(),
                sh_offset,
                sh_size,
                sh_addralign: 1,
                ..SectionHeader::default()
            };
            (p_flags, p_memsz) = (p_flags | permission, sh_offset - p_offset + sh_size);
        }
        let (p_type, p_vaddr, p_filesz) =
            (elf::PT_LOAD, self.running_address(first).into(), file.offset() - p_offset);
        ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align }
    }

    fn running_address(&self, section: &Section) -> u32 {
        let is_in_window = self.convention.harvard.is_some() && section.kind == Kind::Constant;
        if is_in_window { PSV_WINDOW + section.address % PSV_WINDOW } else { section.address }
    }

    /// Gives the number of local symbols, which come first.
    fn write_symbols<'a>(&'a self, file: &mut File<'a>) -> u32 {
        file.write_null_symbol();
        let (globals, locals): (Vec<_>, Vec<_>) = self.symbols.iter().partition(|it| it.is_global);
        for symbol in locals.iter().chain(&globals) {
            let kind = match symbol.kind {
                SymbolKind::Plain => elf::STT_NOTYPE,
                SymbolKind::Function => elf::STT_FUNC,
                SymbolKind::Object => elf::STT_OBJECT,
            };
            let name = file.add_string(terminated(&symbol.name));
            file.write_symbol(&Sym {
                section: symbol.section.map(|index| index as u32 + 1),
                st_name: file.string_offset(Some(name)),
                st_info: elf::SymbolInfo::new(
                    if symbol.is_global { elf::STB_GLOBAL } else { elf::STB_LOCAL },
                    kind,
                ),
                st_other: elf::SymbolOther::default(),
                st_shndx: elf::SHN_ABS,
                st_value: symbol.value.into(),
                st_size: symbol.size.unwrap_or(0).into(),
            });
        }
        locals.len() as u32 + 1
    }
}

/// A name in ELF ends at a zero.
fn terminated(name: &str) -> &[u8] {
    name.split('\0').next().unwrap_or(name).as_bytes()
}

fn share_segment(first: &Section, second: &Section) -> bool {
    first.kind.is_writable() == second.kind.is_writable()
        && (first.kind != Kind::Zero || second.kind == Kind::Zero)
        && second.address - (first.address + first.size) < PAGE
}
