//! What the source puts into each section, before it has addresses.
//!
//! Sizes are counted in addresses. A byte of data takes one, wherever it is.

use std::rc::Rc;

use super::statements::Statement;
use super::symbols::{Place, Site};
use crate::image::Kind;

pub struct Section {
    pub name: String,
    /// None for what is not loaded, such as notes for a debugger.
    pub kind: Option<Kind>,
    pub alignment: u64,
    pub fixed_address: Option<u32>,
    pub items: Vec<Item>,
    /// The address after the last item.
    pub end: u64,
    /// Where the next item goes.
    pub place: Place,
    /// What the start of the current run is known to be a multiple of.
    run_alignment: u64,
}

pub struct Item {
    pub content: Content,
    pub statement: Statement,
    pub site: Site,
    pub address: u64,
    pub size: u64,
}

pub enum Content {
    Data(Vec<u8>),
    /// An expression, as data or as one word of code.
    Number {
        text: Rc<str>,
        bits: u32,
        is_code: bool,
    },
    /// Code that nothing later can change.
    Code(Code),
    /// An instruction that depends on addresses, and its code at the last try.
    Line(Line, Code),
    /// A pattern repeated `count` times or, for `.org`, up to there.
    Fill {
        count: Rc<str>,
        is_target: bool,
        pattern: Vec<u8>,
    },
    /// Code is padded with no-operations, unless a byte is given.
    Align {
        to: u64,
        most: u64,
        byte: Option<u8>,
    },
}

impl Section {
    pub fn new(index: usize, name: &str, kind: Option<Kind>) -> Section {
        Section {
            name: name.to_owned(),
            kind,
            alignment: 1,
            fixed_address: None,
            items: Vec::new(),
            end: 0,
            place: Place { section: index, ..Place::default() },
            run_alignment: u64::MAX,
        }
    }

    /// `size` is none if it depends on the layout.
    pub fn push(
        &mut self,
        content: Content,
        size: Option<u64>,
        statement: &Statement,
        order: usize,
    ) {
        let site = Site { order, place: self.place };
        self.place.item += 1;
        match size {
            Some(size) => self.place.offset += size,
            None => {
                (self.place.run, self.place.offset) = (self.place.run + 1, 0);
                self.run_alignment = match content {
                    Content::Align { to, most: u64::MAX, .. } => to,
                    _ => 1,
                };
            }
        }
        let (statement, size) = (statement.clone(), size.unwrap_or(0));
        self.items.push(Item { content, statement, site, address: 0, size });
    }

    /// The distance to the next multiple of a power of two, if that is known already.
    pub fn distance_to_multiple(&self, of: u64) -> Option<u64> {
        (of <= self.run_alignment).then(|| self.place.offset.wrapping_neg() % of)
    }

    pub fn address_of(&self, item: usize) -> u64 {
        self.items.get(item).map_or(self.end, |item| item.address)
    }

    /// The text of the instruction at an address, if it depends on addresses.
    pub fn line_at(&self, address: u64) -> Option<(&str, Site)> {
        let from = &self.items[self.items.partition_point(|item| item.address < address)..];
        from.iter().take_while(|item| item.address == address).find_map(|item| {
            match &item.content {
                Content::Line(line, _) => Some((&*line.text, item.site)),
                _ => None,
            }
        })
    }
}

/// A line that is an instruction, with what decides how it is read.
#[derive(Clone, Default)]
pub struct Line {
    pub text: Rc<str>,
    /// The mnemonic of the line before it.
    pub after: String,
    pub is_uncompressed: bool,
}

pub type Code = Vec<u8>;
