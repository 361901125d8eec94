//! A study's `[names]`.

use std::sync::Arc;

use coresweep_source::{Error, Result, SourceFile, suggest};
use indexmap::IndexMap;

use super::axis;
use super::file::Keyed;
use super::selector::spelling;

const MOST_CHARACTERS: usize = 80;

/// Each of `kinds` is a list of things that must not come to have one name.
pub fn read(
    file: &Arc<SourceFile>,
    table: &Keyed,
    kinds: &[Vec<String>],
) -> Result<IndexMap<String, String>> {
    let known = || kinds.iter().flatten().map(String::as_str);
    let (mut names, mut spans) = (IndexMap::new(), Vec::new());
    for (key, written, span) in axis::entries(file, table) {
        let refuse = |title: String, help: String| Err(Error::new(title, help).at(&span, ""));
        let Some(thing) = spelling(&key, known()) else {
            return refuse(format!("this study has no `{key}` to name"), suggest(&key, known()));
        };
        let fits = |name: &&str| (1..=MOST_CHARACTERS).contains(&name.chars().count());
        let Some(name) = written.as_str().map(str::trim).filter(fits) else {
            let help = format!("give 1 to {MOST_CHARACTERS} characters, in quotes");
            return refuse(format!("this cannot be the name of `{key}`"), help);
        };
        if names.insert(thing.to_owned(), name.to_owned()).is_some() {
            return refuse(format!("`{thing}` is named twice"), "remove one".into());
        }
        spans.push(span);
    }
    for ((thing, name), span) in names.iter().zip(&spans) {
        let mut others = kinds.iter().filter(|kind| kind.contains(thing)).flatten();
        if let Some(other) = others.find(|&it| it != thing && names.get(it).unwrap_or(it) == name) {
            let title = format!("`{thing}` and `{other}` would both be called `{name}`");
            return Err(Error::new(title, "give each a name of its own").at(span, ""));
        }
    }
    Ok(names)
}
