//! The symbols of a source file. One may be defined again, so a use depends on where it stands.

use std::rc::Rc;

use coresweep_source::{Error, Result, Span};
use indexmap::IndexMap;

use super::expression::is_numbered_label;
use crate::image::SymbolKind;

/// A position in a section, before any addresses are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub section: usize,
    /// The number of the item that begins here.
    pub item: usize,
    /// Within one run, all items have their final size, so distances are known at once.
    pub run: usize,
    /// From the start of the run.
    pub offset: u64,
}

/// Where an expression stands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    /// The number of its statement, with macros expanded.
    pub order: usize,
    pub place: Place,
}

pub struct Definition {
    pub site: Site,
    pub meaning: Meaning,
    pub span: Span,
}

pub enum Meaning {
    Label,
    /// A number, or a distance from a place.
    Known(Option<Place>, i64),
    /// An expression that must wait for later symbols, or for addresses.
    Pending(Rc<str>),
}

#[derive(Default)]
pub struct Symbol {
    /// In order of their statements.
    pub definitions: Vec<Definition>,
    pub is_global: bool,
    pub kind: SymbolKind,
    pub size: Option<(Rc<str>, Site, Span)>,
}

#[derive(Default)]
pub struct Symbols(IndexMap<String, Symbol>);

impl Symbols {
    pub fn entry(&mut self, name: &str) -> &mut Symbol {
        self.0.entry(name.to_owned()).or_default()
    }

    /// Those that are defined, each with its last definition.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Symbol, &Definition)> {
        self.0.iter().filter_map(|(name, it)| Some((name.as_str(), it, it.definitions.last()?)))
    }

    /// Only a numbered label, or a symbol that is no label, can be defined again.
    pub fn define(&mut self, name: &str, definition: Definition) -> Result<()> {
        let definitions = &mut self.entry(name).definitions;
        if let Some(first) = definitions.last()
            && [first, &definition].iter().any(|it| matches!(it.meaning, Meaning::Label))
            && !name.starts_with(|c: char| c.is_ascii_digit())
        {
            let help = "rename one of them; in a macro, use a numbered label or `\\@`";
            return Err(Error::new(format!("`{name}` is defined twice"), help).at(&first.span, ""));
        }
        definitions.push(definition);
        Ok(())
    }

    /// The last definition before the statement `order`, or else the first after it.
    pub fn find(&self, name: &str, order: usize) -> Option<&Definition> {
        let (name, direction) =
            if is_numbered_label(name) { name.split_at(name.len() - 1) } else { (name, "") };
        let definitions = &self.0.get(name)?.definitions;
        let (before, after) =
            definitions.split_at(definitions.partition_point(|it| it.site.order < order));
        match direction {
            "b" => before.last(),
            "f" => after.first(),
            _ => before.last().or(after.first()),
        }
    }

    /// Makes a label that was just defined stand for a later place.
    pub fn move_label(&mut self, name: &str, place: Place) {
        if let Some(definition) = self.entry(name).definitions.last_mut() {
            definition.site.place = place;
        }
    }
}
