//! Reading an Intel HEX file. It names no processor, and only PIC24 programs come as one.

use coresweep_family::Family;
use coresweep_source::{Error, Location, Result, SourceFile};
use ihex::Record;

use super::{Flash, Misfit};
use crate::Program;

const DAMAGED: &str = "build or copy the file again";

pub fn is_hex(bytes: &[u8]) -> bool {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    matches!(text.trim_ascii_start(), [b':', digit, ..] if digit.is_ascii_hexdigit())
}

pub fn read_hex(family: &'static Family, name: &str, bytes: &[u8]) -> Result<Program> {
    let file = SourceFile::decode(Location::Disk(name.into()), bytes);
    let (mut flash, mut base, mut start) = (Flash::default(), 0, 0);
    for line in file.text.split_inclusive(['\n', '\r']) {
        let span = file.span(start..start + line.trim_end().len());
        start += line.len();
        let refuse =
            |cause: String, help: &str| Error::new(format!("`{name}` {cause}"), help).at(&span, "");
        let record = match line.trim() {
            "" => continue,
            comment if comment.starts_with(';') => continue,
            text => Record::from_record_string(text)
                .map_err(|error| refuse(format!("has a bad Intel HEX record: {error}"), DAMAGED))?,
        };
        match record {
            Record::Data { offset, value } => {
                flash.put(base + u64::from(offset), &value).map_err(|misfit| match misfit {
                    Misfit::Occupied(_) => {
                        refuse(format!("has records that overlap: {misfit}"), DAMAGED)
                    }
                    _ => refuse(
                        format!("is not a PIC24 program: {misfit}"),
                        "for any other processor, give the ELF file that the linker wrote",
                    ),
                })?;
            }
            Record::ExtendedLinearAddress(high) => base = u64::from(high) << 16,
            Record::ExtendedSegmentAddress(paragraph) => base = u64::from(paragraph) << 4,
            // A PIC24 always starts at address 0.
            Record::StartLinearAddress(_) | Record::StartSegmentAddress { .. } => {}
            Record::EndOfFile if flash.is_empty() => {
                return Err(refuse("holds no program".into(), DAMAGED));
            }
            Record::EndOfFile => {
                return Ok(flash.into_program(family, name, bytes, &[], Vec::new()));
            }
        }
    }
    Err(Error::new(format!("`{name}` is truncated: it has no end record, `:00000001FF`"), DAMAGED))
}
