//! What tables, plots and the page call things. Files for scripts keep the study's own words.

use std::collections::HashSet;

use coresweep_machine::as_parameter;
use indexmap::IndexMap;

use super::{Design, Outline, Value};

/// The sections whose keys say what they are without them.
const PLAIN_SECTIONS: [&str; 3] = ["memory.", "timing.", "build."];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names(IndexMap<String, String>);

impl Names {
    pub(super) fn new(study: &Outline, machines: &[Design]) -> Names {
        // A parameter needs its extension's name only beside another extension, or without its own.
        let unclear = machines.iter().filter(|it| it.extensions.len() != 1);
        let unclear: HashSet<&String> = unclear.flat_map(|it| it.settings.keys()).collect();
        let short = |axis: &String| {
            let of_section = PLAIN_SECTIONS.iter().find_map(|it| axis.strip_prefix(it));
            let is_clear = !unclear.contains(axis) && !axis.starts_with(super::INPUT_AXIS);
            let parameter = as_parameter(axis).filter(|_| is_clear).map(|it| it.1);
            of_section.or(parameter).unwrap_or(axis).to_owned()
        };
        let is_shared = |axis: &String| {
            let mut rivals = study.axes.iter().filter(|it| *it != axis && short(it) == short(axis));
            let has_both = |rival: &String| {
                let has = |design: &Design, it| design.settings.get(it).is_some();
                machines.iter().any(|design| has(design, axis) && has(design, rival))
            };
            rivals.any(has_both)
        };
        let axes = study.axes.iter().filter(|it| !is_shared(it));
        Names(axes.map(|axis| (axis.clone(), short(axis))).chain(study.names.clone()).collect())
    }

    /// Of a core, an extension, a board, a workload, a variant or an axis.
    pub fn of<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }

    pub fn all(&self) -> &IndexMap<String, String> {
        &self.0
    }

    /// Such as `data_cache.bytes=0`.
    pub fn setting(&self, axis: &str, value: &Value) -> String {
        format!("{}={}", self.of(axis), self.value(value))
    }

    pub fn value(&self, value: &Value) -> String {
        match value {
            Value::Text(text) => self.of(text).to_owned(),
            other => other.to_string(),
        }
    }

    /// A choice of extensions may have a name as a whole.
    pub fn extensions(&self, extensions: &[String]) -> String {
        let each = || Vec::from_iter(extensions.iter().map(|it| self.of(it))).join("+");
        self.0.get(&extensions.join("+")).cloned().unwrap_or_else(each)
    }
}
