//! Values that follow from a figure by formula alone, and the constants that a user may change.

use std::sync::Arc;

use coresweep_source::{Error, Result, SourceFile, suggest};
use indexmap::IndexMap;
use serde::Serialize;

use super::bench::{Bench, Cell};
use super::file::{DerivedFile, PaperFile};
use super::formula;

/// A value that was neither published nor simulated.
#[derive(Clone, Debug, Serialize)]
pub struct Derived {
    pub name: String,
    pub what: String,
    pub unit: String,
    pub formula: String,
    pub value: f64,
    /// Those of the file's `constants` that the formula names.
    pub constants: IndexMap<String, f64>,
}

/// Each formula may name the ones before it.
pub fn evaluate(
    written: &IndexMap<String, DerivedFile>,
    bench: &mut Bench,
    cell: Cell,
    source: &Arc<SourceFile>,
) -> Result<Vec<Derived>> {
    let mut all: Vec<Derived> = Vec::new();
    for (name, DerivedFile { what, unit, formula }) in written {
        let mut constants = IndexMap::new();
        let mut lookup = |name: &str, arguments: &[&str]| {
            if let Some(earlier) = all.iter().find(|it| it.name == name && arguments.is_empty()) {
                return Ok(earlier.value);
            }
            let value = bench.look_up(cell, name, arguments)?;
            if bench.has_constant(name) {
                constants.insert(name.to_owned(), value);
            }
            Ok(value)
        };
        let value = formula::evaluate(formula.get_ref(), &mut lookup)
            .map_err(|error| error.at(&source.span(formula.span()), ""))?;
        let [name, what, unit, formula] = [name, what, unit, formula.get_ref()].map(String::clone);
        all.push(Derived { name, what, unit, formula, value, constants });
    }
    Ok(all)
}

pub fn set_constant(paper: &mut PaperFile, name: &str, text: &str) -> Result<()> {
    let Some(index) = paper.constants.get_index_of(name) else {
        let title = format!("the paper's file has no constant `{name}`");
        return Err(Error::new(title, suggest(name, paper.constants.keys())));
    };
    let value = text.parse().ok().filter(|value: &f64| value.is_finite());
    paper.constants[index] = value.ok_or_else(|| {
        Error::new(format!("`{name}` cannot be `{text}`"), "give a number, such as 37 or 0.5")
    })?;
    Ok(())
}
