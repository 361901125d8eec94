//! What an axis or `--set` can change about a build.

use std::collections::BTreeMap;

use coresweep_source::{Error, Result};
use serde::Deserialize;
use serde::de::value::{Error as ValueError, StrDeserializer};

use crate::manifest::Compiler;

const FLAGS: &str = "build.cflags";
pub const COMPILER: &str = "build.compiler";
pub const DEFINE: &str = "build.define.";

/// Values by the name of their axis. All have been checked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuildSettings(BTreeMap<String, String>);

impl BuildSettings {
    /// The names as the manual has them.
    pub const KEYS: [&str; 3] = [FLAGS, COMPILER, "build.define.NAME"];

    pub fn is_key(key: &str) -> bool {
        key == FLAGS || key == COMPILER || key.starts_with(DEFINE)
    }

    /// Takes those of the pairs that are about builds, and ignores the others.
    pub fn new<K: AsRef<str>, V: ToString>(
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Result<BuildSettings> {
        let ours = pairs.into_iter().filter(|(key, _)| BuildSettings::is_key(key.as_ref()));
        let checked = ours.map(|(key, value)| {
            let (key, value) = (key.as_ref().to_owned(), value.to_string());
            match key.strip_prefix(DEFINE) {
                Some(name) if !is_identifier(name) => {
                    let title = format!("`{name}` cannot be the name of a macro");
                    return Err(Error::new(title, "use letters, digits and `_`"));
                }
                Some(_) => {}
                None if key == FLAGS => drop(words(&value)?),
                None => drop(compiler(&value)?),
            }
            Ok((key, value))
        });
        checked.collect::<Result<_>>().map(BuildSettings)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (String, String)> {
        self.0.clone().into_iter()
    }

    pub(crate) fn compiler(&self) -> Option<Compiler> {
        compiler(self.0.get(COMPILER)?).ok()
    }

    pub(crate) fn flags(&self) -> Vec<String> {
        let mut flags = self.0.get(FLAGS).and_then(|text| words(text).ok()).unwrap_or_default();
        for (key, value) in &self.0 {
            let value = match value.as_str() {
                "true" => "1",
                "false" => "0",
                other => other,
            };
            // The variant's own flags may give the macro a default.
            let both = |name| [format!("-U{name}"), format!("-D{name}={value}")];
            flags.extend(key.strip_prefix(DEFINE).into_iter().flat_map(both));
        }
        flags
    }
}

fn compiler(name: &str) -> Result<Compiler> {
    match Compiler::deserialize(StrDeserializer::<ValueError>::new(&name.to_lowercase())) {
        Ok(compiler @ (Compiler::Gcc | Compiler::Clang)) => Ok(compiler),
        _ => Err(Error::new(format!("`{COMPILER}` cannot be `{name}`"), "choose from: gcc, clang")),
    }
}

/// Splits flags at spaces and quotes as a shell does, but expands nothing.
pub fn words(flags: &str) -> Result<Vec<String>> {
    shlex::split(flags).ok_or_else(|| {
        Error::new(format!("the flags `{flags}` end inside a quote"), "close it, as for a shell")
    })
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}
