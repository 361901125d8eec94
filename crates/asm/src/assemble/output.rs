//! Makes the image of sections that have been laid out.

use coresweep_source::{Error, Result};

use super::encode::{encode, number_bytes};
use super::evaluate::Scope;
use super::layout::loaded;
use super::sections::{Content, Item, Line, Section};
use super::symbols::{Meaning, Site, Symbols};
use crate::image::{self, Image, Kind};
use crate::words;
use coresweep_family::Harvard;

const MOST_STORED_BYTES: u64 = 64 << 20;
/// A description's pseudo-instruction for so many bytes that do nothing.
const PADDING: &str = ".padding";

pub fn image(scope: &Scope, symbols: &Symbols, sections: &[Section]) -> Result<Image> {
    let (isa, convention) = (scope.grammar.isa, scope.grammar.convention);
    let mut image = Image::new(isa, convention);
    let (mut numbers, mut stored) = (vec![None; sections.len()], 0);
    for (index, kind) in loaded(sections) {
        let section = &sections[index];
        let start = section.address_of(0);
        if section.end == start {
            continue;
        }
        check_extent(scope, section, kind, &mut stored)?;
        let mut output =
            image.section(&section.name, kind, start as u32, (section.end - start) as u32);
        for item in &section.items {
            write(scope, item, &mut output).map_err(|error| item.statement.blame(error))?;
        }
        numbers[index] = Some(image.sections.len());
        image.sections.push(output);
    }

    let is_own =
        |name: &str| !name.starts_with(|c: char| c.is_ascii_digit()) && !name.starts_with(".L");
    for (name, symbol, definition) in symbols.iter().filter(|(name, ..)| is_own(name)) {
        let place = match definition.meaning {
            Meaning::Label => Some(definition.site.place),
            Meaning::Known(place, _) => place,
            Meaning::Pending(_) => None,
        };
        let last = Site { order: usize::MAX, ..definition.site };
        let value = scope.value(name, last).map_err(|error| error.at(&definition.span, ""))?;
        let size = symbol.size.as_ref().map(|(text, site, span)| {
            scope.value(text, *site).map(|size| size.number).map_err(|error| error.at(span, ""))
        });
        image.symbols.push(image::Symbol {
            name: name.to_owned(),
            value: value.number as u32,
            size: size.transpose()?.map(|size| size as u32),
            section: place.and_then(|place| numbers[place.section]),
            kind: symbol.kind,
            is_global: symbol.is_global,
        });
    }
    image.size_variables();

    let named = convention
        .entry_names
        .iter()
        .find_map(|name| image.symbols.iter().find(|it| it.name == *name));
    let first = image.sections.first().map(|section| section.address);
    image.entry = named.map(|symbol| symbol.value).or(first).ok_or_else(|| {
        Error::new(
            "the source has no instructions and no data",
            "check that it is the file you meant",
        )
    })?;
    if let Some(harvard) = &convention.harvard {
        add_start_up(scope, harvard, &mut image)?;
    }
    image.refuse_overlap()?;
    Ok(image)
}

fn check_extent(scope: &Scope, section: &Section, kind: Kind, stored: &mut u64) -> Result<()> {
    let ram = scope.grammar.convention.harvard.as_ref().filter(|_| kind.is_writable());
    let end = ram.map_or(1 << scope.grammar.isa.code_space().address_bits, |it| it.data_end.into());
    for item in &section.items {
        *stored += if kind == Kind::Zero { 0 } else { item.size };
        let title = if item.address + item.size > end.min(u32::MAX.into()) {
            format!("this runs past the last address, {:#x}", end - 1)
        } else if *stored > MOST_STORED_BYTES {
            format!("this makes the program larger than {} MiB", MOST_STORED_BYTES >> 20)
        } else {
            continue;
        };
        return Err(item.statement.blame(Error::new(title, "make it smaller, or start it lower")));
    }
    Ok(())
}

fn write(scope: &Scope, item: &Item, section: &mut image::Section) -> Result<()> {
    let (address, size) = (item.address as u32, item.size as usize);
    let data = match &item.content {
        Content::Code(code) | Content::Line(_, code) => {
            section.put_code(address, code);
            return Ok(());
        }
        Content::Number { text, bits, is_code } => {
            let bytes = number_bytes(scope, scope.value(text, item.site)?.number, *bits)?;
            if *is_code {
                section.put_code(address, &bytes);
                return Ok(());
            }
            bytes
        }
        Content::Data(bytes) => bytes.clone(),
        Content::Fill { pattern, .. } if pattern.iter().all(|&byte| byte == 0) => return Ok(()),
        Content::Fill { pattern, .. } if section.kind == Kind::Zero => pattern.clone(),
        Content::Fill { pattern, .. } => pattern.repeat(size / pattern.len()),
        Content::Align { byte: None, .. } if section.kind == Kind::Code => padding(scope, size),
        Content::Align { byte, .. } => vec![byte.unwrap_or(0); size],
    };
    if section.kind != Kind::Zero {
        section.put_data(address, &data);
    } else if data.iter().any(|&byte| byte != 0) {
        let title = format!("the section `{}` holds only zeros", section.name);
        return Err(Error::new(title, "put this in `.data`"));
    }
    Ok(())
}

fn fixed_line(scope: &Scope, text: &str, address: u32) -> Result<Vec<u8>> {
    let line = Line { text: text.into(), ..Line::default() };
    encode(scope, &line, Site::default(), address, 0)
}

/// The short pieces come first, so that each piece is aligned.
fn padding(scope: &Scope, size: usize) -> Vec<u8> {
    let is_described = !scope.grammar.forms(PADDING).is_empty();
    let pieces = [(1, size & 1), (2, size >> 1 & 1), (4, size >> 2)].map(|(length, count)| {
        let piece = (is_described && count > 0)
            .then(|| fixed_line(scope, &format!("{PADDING} {length}"), 0));
        let piece = piece.and_then(Result::ok).filter(|piece| piece.len() == length);
        piece.unwrap_or(vec![0; length]).repeat(count)
    });
    pieces.concat()
}

/// Adds the jump at address 0 and, as only flash is loaded, code that gives RAM its contents.
fn add_start_up(scope: &Scope, harvard: &Harvard, image: &mut Image) -> Result<()> {
    let flash = || image.sections.iter().filter(|section| !section.kind.is_writable());
    if flash().any(|section| section.address == 0) {
        return Ok(());
    }
    let code_end = flash()
        .map(|it| it.address + it.size)
        .max()
        .unwrap_or(scope.grammar.convention.code_address);
    let mut stores = Vec::new();
    for section in image
        .sections
        .iter()
        .filter(|it| it.kind == Kind::Data && it.bytes.iter().any(|&byte| byte != 0))
    {
        for address in (section.address & !1..section.address + section.size).step_by(2) {
            let value = u16::from_le_bytes([address, address + 1].map(|at| section.data_at(at)));
            let fill = |line: &str| {
                line.replace("VALUE", &value.to_string()).replace("ADDRESS", &address.to_string())
            };
            stores.extend(harvard.store.iter().map(String::as_str).map(fill));
        }
    }
    let jump = |target| format!("{} {target}", harvard.jump);
    let mut start = image.entry;
    if !stores.is_empty() {
        stores.extend([harvard.after_stores.to_owned(), jump(start)]);
        start = code_end.next_multiple_of(2);
        add_code(scope, image, ".dinit", start, &stores)?;
    }
    add_code(scope, image, ".reset", 0, &[jump(start)])
}

fn add_code(
    scope: &Scope,
    image: &mut Image,
    name: &str,
    address: u32,
    lines: &[String],
) -> Result<()> {
    let code = lines.iter().map(|line| fixed_line(scope, line, address));
    let code = code.collect::<Result<Vec<_>>>()?.concat();
    let size = code.len() as u32 / words::unit_bytes(scope.grammar.isa);
    let mut section = image.section(name, Kind::Code, address, size);
    section.put_code(address, &code);
    image.sections.push(section);
    Ok(())
}
