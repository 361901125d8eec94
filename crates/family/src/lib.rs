//! All that is known of a family beside its instructions: what its toolchain, its operating system
//! and its debugger have settled. It is one data file, `NAME.family.toml`, beside the description.
//!
//! Invariant: no other crate knows a family by its name.

mod record;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use coresweep_source::{Error, Files, Kind, Location, Result, SourceFile};
pub use record::*;

const FORMAT: u32 = 1;

impl Family {
    /// The usual family first, and then the others by name.
    pub fn shipped(files: &Files) -> Result<Vec<&'static Family>> {
        let names = files.names(Kind::Family);
        let mut all =
            names.iter().map(|it| Family::named(files, it, None)).collect::<Result<Vec<_>>>()?;
        all.sort_by_key(|family| !family.is_usual);
        Ok(all)
    }

    /// The record beside a description, or else the shipped one, or else one of defaults.
    pub fn named(files: &Files, name: &str, beside: Option<&Location>) -> Result<&'static Family> {
        // Every program and machine refers to its record, and a process meets only a few.
        type Known = HashMap<(String, String), &'static Family>;
        static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

        let own = beside.map(|it| it.sibling(&format!("{name}.family.toml")));
        let location =
            own.filter(|it| files.exists(it)).or_else(|| files.shipped(Kind::Family, name));
        let file = location.map(|location| files.read_text(&location)).transpose()?;
        let key = (name.to_owned(), file.as_ref().map_or(String::new(), |it| it.text.clone()));
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(family) = known.get(&key) {
            return Ok(family);
        }
        let record = match file {
            Some(file) => Family::read(&file)?,
            None => Family::default(),
        };
        Ok(known.entry(key).or_insert(Box::leak(Box::new(Family { name: name.into(), ..record }))))
    }

    fn read(file: &Arc<SourceFile>) -> Result<Family> {
        file.require_format(FORMAT)?;
        let family: Family = file.parse_toml()?;
        let Assembler { word_bytes, natural_alignment, entry_names, .. } = &family.assembler;
        let mut registers = family.calls.scratch.iter().chain(&family.calls.reserved);
        let (title, help) =
            if ![word_bytes, natural_alignment].iter().all(|it| [1, 2, 4, 8].contains(it)) {
                ("`word_bytes` or `natural_alignment` is no size of a number", "give 1, 2, 4 or 8")
            } else if registers.any(|&it| it >= 64) {
                ("a `scratch` or `reserved` register is out of range", "number them from 0 to 63")
            } else if entry_names.is_empty()
                || family.compiler.iter().any(|it| it.commands.is_empty())
            {
                ("`entry_names` or `commands` is empty", "add an entry")
            } else {
                return Ok(family);
            };
        Err(Error::new(title, help).at(&file.span(0..0), ""))
    }
}

impl PartialEq for Family {
    fn eq(&self, other: &Family) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Family {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl fmt::Debug for Family {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)
    }
}
