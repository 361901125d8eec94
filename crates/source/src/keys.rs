//! Reading a file's TOML keys, with errors that point at them.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::{Error, Result, SourceFile, Span, lookalikes, suggest};

/// Tables are joined, and any other value is replaced. A key keeps the place that it first had.
fn overlay<'a>(table: &mut DeTable<'a>, later: DeTable<'a>) {
    for (key, value) in later {
        let span = value.span();
        match (table.get_mut(&key).map(toml::Spanned::get_mut), value.into_inner()) {
            (Some(DeValue::Table(old)), DeValue::Table(new)) => overlay(old, new),
            (_, value) => drop(table.insert(key, toml::Spanned::new(span, value))),
        }
    }
}

impl SourceFile {
    /// Reads the file as TOML. Give `T` `deny_unknown_fields`, so that a typo is caught.
    pub fn parse_toml<T: DeserializeOwned>(self: &Arc<Self>) -> Result<T> {
        let span = |error: &toml::de::Error| self.span(error.span().unwrap_or(0..0));
        // Blanks before an included text give its keys their positions.
        let mut texts: Vec<_> =
            self.parts().map(|(file, start)| " ".repeat(start) + &file.text).collect();
        texts.rotate_left(1);
        let mut table = toml::Spanned::new(0..0, DeTable::default());
        for text in &texts {
            let part =
                DeTable::parse(text).map_err(|error| match lookalikes::culprit(&span(&error)) {
                    Some((place, name, remedy)) => {
                        Error::new(format!("{name} has no meaning here"), remedy).at(&place, "")
                    }
                    None => Error::from_serde(error.message()).at(&span(&error), ""),
                })?;
            self.require_intact_table(part.get_ref())?;
            overlay(table.get_mut(), part.into_inner());
        }
        T::deserialize(toml::Deserializer::from(table))
            .map_err(|error| Error::from_serde(error.message()).at(&span(&error), ""))
    }

    fn require_intact_table(self: &Arc<Self>, table: &DeTable) -> Result<()> {
        table.iter().try_for_each(|(key, value)| {
            self.span(key.span()).require_intact()?;
            self.require_intact_value(value)
        })
    }

    fn require_intact_value(self: &Arc<Self>, value: &toml::Spanned<DeValue>) -> Result<()> {
        match value.get_ref() {
            DeValue::String(_) => self.span(value.span()).require_intact(),
            DeValue::Array(values) => {
                values.iter().try_for_each(|it| self.require_intact_value(it))
            }
            DeValue::Table(table) => self.require_intact_table(table),
            _ => Ok(()),
        }
    }

    /// Refuses a stored file whose `format` key is not one that this release reads.
    pub fn require_format(self: &Arc<Self>, newest: u32) -> Result<()> {
        #[derive(serde::Deserialize)]
        struct Header {
            format: Option<toml::Spanned<u32>>,
        }
        match self.parse_toml::<Header>()?.format {
            Some(format) if (1..=newest).contains(format.get_ref()) => Ok(()),
            Some(format) => Err(Error::new(
                format!("format {} is not one that this release reads", format.get_ref()),
                format!("upgrade coresweep, or write the file in format {newest}"),
            )
            .at(&self.span(format.span()), "")),
            None => Err(Error::new(
                "the file does not state its format",
                format!("begin it with `format = {newest}`"),
            )
            .at(&self.span(0..0), "")),
        }
    }
}

impl Error {
    /// Turns one of serde's messages into a cause and help, with the nearest name for a typo.
    pub fn from_serde(message: &str) -> Error {
        let mut quoted = message.split('`').skip(1).step_by(2);
        let unknown = [("unknown field", "key"), ("unknown variant", "value")]
            .into_iter()
            .find(|(start, _)| message.starts_with(start));
        match (unknown, quoted.next()) {
            (Some((_, what)), Some(name)) => {
                Error::new(format!("unknown {what} `{name}`"), suggest(name, quoted))
            }
            (None, Some(name)) if message.starts_with("missing field") => {
                Error::new(format!("the key `{name}` is missing"), format!("add `{name} = ...`"))
            }
            _ => Error::new(message.trim(), "correct it; the manual lists each key with its type"),
        }
    }
}

impl Span {
    /// Refuses text in which a byte could not be decoded, since its value is not known.
    pub fn require_intact(&self) -> Result<()> {
        const STRAY: char = char::REPLACEMENT_CHARACTER;
        let Some(at) = self.file.has_stray_bytes.then(|| self.text().find(STRAY)).flatten() else {
            return Ok(());
        };
        let start = self.range.start + at;
        let error = Error::new("this byte is not UTF-8", "save the file as UTF-8");
        Err(error.at(&self.file.span(start..start + STRAY.len_utf8()), ""))
    }
}
