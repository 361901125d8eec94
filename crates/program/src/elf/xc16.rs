//! The ELF files of Microchip's XC16, for PIC24.
//!
//! Program and data addresses overlap, and one segment may cover both, so the sections' flags
//! decide what goes into flash. Every section has two file bytes for each address.

use coresweep_source::Result;
use goblin::elf::section_header::SHT_PROGBITS;
use goblin::elf::{ProgramHeader, SectionHeader};

use super::Elf;
use crate::Program;
use crate::pic24::{Flash, UNIT_BYTES};

const NO_LOAD: u64 = 1 << 23;
/// Constants in flash, which the program reads through a window in its data space.
const PSV: u64 = 1 << 28;

impl Elf<'_> {
    pub(super) fn pic24_program(&self, headers: &[ProgramHeader]) -> Result<Program> {
        let (file, unit) = (self.file, u64::from(UNIT_BYTES));
        let sections = self.sections()?;
        let (mut flash, mut tables) = (Flash::default(), Vec::new());
        let stored = sections.iter().filter(|section| is_in_flash(section));
        if stored.clone().map(|section| section.sh_size).sum::<u64>() > file.bytes.len() as u64 {
            return Err(file.damaged("its sections are larger than the file"));
        }
        for section in stored {
            let is_table = section.sh_flags & PSV != 0;
            let address =
                if is_table { self.flash_address(section, headers)? } else { section.sh_addr };
            let bytes = file.part("a section", section.sh_offset, section.sh_size)?;
            flash.put(address * unit, bytes).map_err(|misfit| file.damaged(misfit))?;
            if is_table {
                tables.push(address as u32..(address + section.sh_size / unit) as u32);
            }
        }
        if flash.is_empty() {
            return Err(file.refuse("has no section of code", "link it with some code in it"));
        }
        let is_data = |section: &SectionHeader| section.is_alloc() && !section.is_executable();
        let mut symbols = self.symbols(&sections, is_data)?;
        // A numbered label, such as `1:`, is kept under a name with a control character.
        symbols.retain(|symbol| !symbol.name.contains(char::is_control));
        Ok(flash.into_program(self.family, file.name, file.bytes, &tables, symbols))
    }

    /// A PSV section has the address of the window; only its segment says where it is stored.
    fn flash_address(&self, section: &SectionHeader, headers: &[ProgramHeader]) -> Result<u64> {
        let address = headers.iter().find_map(|header| {
            let offset = section.sh_offset.checked_sub(header.p_offset)?;
            (offset < header.p_filesz).then(|| header.p_paddr + offset / u64::from(UNIT_BYTES))
        });
        address.ok_or_else(|| self.file.damaged("a section of constants is in no segment"))
    }
}

fn is_in_flash(section: &SectionHeader) -> bool {
    let is_stored = section.sh_type == SHT_PROGBITS && section.sh_size > 0;
    let is_loaded = section.is_alloc() && section.sh_flags & NO_LOAD == 0;
    is_stored && is_loaded && (section.is_executable() || section.sh_flags & PSV != 0)
}
