//! A table that picks out points: exclusions, the baseline and synthesised areas are all one.

use std::sync::Arc;

use coresweep_source::{Error, Result, SourceFile, Span, Spanned, suggest};
use indexmap::IndexMap;

use super::axis;
use super::file::Keyed;
use crate::{Design, Settings};

/// The keys that a selector may use, each with the values that the study has for it.
pub type Vocabulary = IndexMap<String, Vec<String>>;

/// A point is selected if it passes every test.
pub struct Selector {
    tests: Vec<(String, Vec<String>)>,
    pub span: Span,
}

/// The software of a point.
pub struct Software<'a> {
    pub workload: &'a str,
    pub variant: &'a str,
    pub options: &'a Settings,
}

impl Selector {
    pub fn new(
        file: &Arc<SourceFile>,
        table: &Spanned<Keyed>,
        vocabulary: &Vocabulary,
    ) -> Result<Selector> {
        let mut tests = Vec::new();
        for (key, written, span) in axis::entries(file, table.get_ref()) {
            let wanted = wanted(&key, written, vocabulary).map_err(|error| error.at(&span, ""))?;
            tests.push((key, wanted));
        }
        Ok(Selector { tests, span: file.span(table.span()) })
    }

    /// Without `software`, a test of the software fails.
    pub fn selects(&self, design: &Design, software: Option<&Software>) -> bool {
        self.tests.iter().all(|(key, wanted)| {
            let is_wanted = |value: &str| wanted.iter().any(|it| it == value);
            match key.as_str() {
                "core" => is_wanted(&design.core),
                "extension" => design.extensions.iter().any(|name| is_wanted(name)),
                "extensions" => {
                    design.extensions.len() == wanted.len()
                        && design.extensions.iter().all(|name| is_wanted(name))
                }
                "workload" => software.is_some_and(|it| is_wanted(it.workload)),
                "variant" => software.is_some_and(|it| is_wanted(it.variant)),
                axis => (design.settings.get(axis).or_else(|| software?.options.get(axis)))
                    .is_some_and(|value| is_wanted(&value.to_string())),
            }
        })
    }
}

/// The values that a test accepts, spelled as the study spells them.
fn wanted(key: &str, written: &toml::Value, vocabulary: &Vocabulary) -> Result<Vec<String>> {
    let Some(known) = vocabulary.get(key) else {
        return Err(Error::new(format!("unknown key `{key}`"), suggest(key, vocabulary.keys())));
    };
    if key == "extensions" && written.as_array().is_some_and(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let values = axis::values(written)?;
    if written.is_table() {
        return Ok(values.iter().map(ToString::to_string).collect());
    }
    let spelled = |value: String| {
        spelling(&value, known.iter().map(String::as_str)).map(str::to_owned).ok_or_else(|| {
            Error::new(format!("`{key}` is never `{value}` in this study"), suggest(&value, known))
        })
    };
    values.iter().map(ToString::to_string).map(spelled).collect()
}

/// The known name that `name` is, perhaps in another letter case.
pub fn spelling<'a>(
    name: &str,
    mut known: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    let exact = known.clone().find(|known| *known == name);
    exact.or_else(|| known.find(|known| known.eq_ignore_ascii_case(name)))
}
