//! The text forms of both IRs, which `docs/internals/ir.md` describes.
//!
//! Each has one grammar, written against a cursor that either writes or reads, so that what is
//! printed can always be read back.

mod body;
mod cursor;
mod flat;

use cursor::Cursor;

use crate::{Body, Flat, Library};

pub fn write_body(library: &dyn Library, body: &Body) -> String {
    Cursor::write(library, |cursor| cursor.body(&mut body.clone()))
}

pub fn read_body(library: &dyn Library, text: &str) -> Result<Body, String> {
    Cursor::read(library, text, Cursor::body)
}

/// Temporaries are numbered in the order in which they appear.
pub fn write_flat(library: &dyn Library, flat: &Flat) -> String {
    Cursor::write(library, |cursor| cursor.flat(&mut flat.clone()))
}

pub fn read_flat(library: &dyn Library, text: &str) -> Result<Flat, String> {
    Cursor::read(library, text, Cursor::flat)
}
