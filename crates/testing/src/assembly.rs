//! Assembling a test's own source.

use coresweep_asm::{Image, assemble};
use coresweep_program::Program;
use coresweep_source::{Location, Result, SourceFile};
use coresweep_spec::Isa;

use crate::files;

pub fn image(isa: &Isa, source: &str) -> Result<Image> {
    assemble(&files(), isa, &SourceFile::new(Location::Disk("a.s".into()), source), &[])
}

pub fn section<'a>(image: &'a Image, name: &str) -> &'a [u8] {
    image.sections.iter().find(|section| section.name == name).map_or(&[], |it| &it.bytes)
}

pub fn text(isa: &Isa, source: &str) -> Vec<u8> {
    section(&image(isa, source).unwrap_or_else(|error| panic!("{error}")), ".text").to_vec()
}

/// `; ` ends a line.
pub fn program(isa: &Isa, source: &str) -> Program {
    let image = image(isa, &source.replace("; ", "\n")).unwrap_or_else(|error| panic!("{error}"));
    Program::from_bytes(&files(), "a.elf", image.elf()).unwrap()
}
