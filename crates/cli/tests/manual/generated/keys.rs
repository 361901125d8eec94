//! Every key of the TOML files, from their schemas.

use std::collections::HashMap;

use serde_json::Value;

use super::{code, items, listed, table, text};
use crate::support::coresweep;

const INTRODUCTION: &str = "# Keys

These are the keys of the five kinds of TOML file: [core](#core), [board](#board), [workload](#workload),
[study](#study) and [paper](#paper). Each file begins with `format = 1`, and its paths are relative to it. A key that
is not listed here is an error. `NAME` stands for any name, and `[]` for each entry of a list of tables. The same
facts are in [the schemas for editors](editors.md#schemas).";

const KINDS: [(&str, &str); 5] = [
    (
        "Core",
        "[Cores](cores.md) explains these keys. `--set KEY=VALUE`, or a study's axis, changes any of them.",
    ),
    ("Board", "[Boards](boards.md) explains these keys."),
    ("Workload", "[Workloads](workloads.md) and [Building](building.md) explain these keys."),
    ("Study", "[Studies](studies.md) explains these keys."),
    ("Paper", "[Papers](papers.md) explains these keys, and the formulas."),
];

/// Lists of names that are too long for a cell, and have a table of their own.
const LISTED_APART: [(&str, &str); 3] = [
    ("Cause", "[stall cause](figures.md#stall-causes)"),
    ("Metric", "[figure](figures.md#figures)"),
    ("Trust", "[trust label](figures.md#trust-labels)"),
];

const HEADING: [&str; 4] = ["Key", "Takes", "Default", "Meaning"];

pub fn page() -> Vec<String> {
    let mut page = vec![INTRODUCTION.to_owned()];
    let mut first_uses = HashMap::new();
    for (kind, introduction) in KINDS {
        let root = coresweep(&["schema", &kind.to_lowercase()]).json();
        let mut file = File { kind, root: &root, first_uses: &mut first_uses };
        let (mut plain, mut sections) = (Vec::new(), Vec::new());
        for (key, property) in keys(&root).filter(|(key, _)| *key != "format") {
            let mut rows = file.rows(key, property, is_required(&root, key));
            if rows.len() == 1 {
                plain.extend(rows);
                continue;
            }
            let [_, _, _, meaning] = rows.remove(0);
            sections.extend([format!("### {kind}: `{key}`"), meaning, table(HEADING, rows)]);
        }
        page.extend([format!("## {kind}"), introduction.into(), table(HEADING, plain)]);
        page.extend(sections);
    }
    page
}

struct File<'a> {
    kind: &'a str,
    root: &'a Value,
    /// Where the keys of each table have been listed, by its schema.
    first_uses: &'a mut HashMap<String, String>,
}

impl<'a> File<'a> {
    /// The key's own row, and then those of the keys inside it.
    fn rows(&mut self, path: &str, property: &'a Value, required: bool) -> Vec<[String; 4]> {
        let (_, schema) = self.resolve(property);
        let mut row = [code(path), self.takes(property), default(property), self.meaning(property)];
        if required {
            row[2] = "required".into();
        }
        let (path, inner) = match (&schema["items"], &schema["additionalProperties"]) {
            (item @ Value::Object(_), _) => (format!("{path}[]"), self.resolve(item).1),
            (_, entry @ Value::Object(_)) => (format!("{path}.NAME"), self.resolve(entry).1),
            _ => (path.to_owned(), schema),
        };
        // A table with a key for each figure says nothing about any one of them.
        if keys(inner).all(|(_, it)| it.get("description").is_none() && it["type"] == "number") {
            return vec![row];
        }
        let identity = inner["properties"].to_string();
        if let Some(first) = self.first_uses.get(&identity) {
            row[3] += &format!(" It has the keys of {first}.");
            return vec![row];
        }
        let section =
            format!("{}-{}", self.kind.to_lowercase(), path.split(['.', '[']).next().unwrap());
        self.first_uses.insert(identity, format!("[`{path}`](#{section})"));
        let mut rows = vec![row];
        for (key, property) in keys(inner) {
            rows.extend(self.rows(&format!("{path}.{key}"), property, is_required(inner, key)));
        }
        rows
    }

    /// The schema behind any reference or `Option`, with the name of its definition.
    fn resolve(&self, schema: &'a Value) -> (&'a str, &'a Value) {
        let reference = schema["$ref"].as_str().and_then(|it| it.strip_prefix("#/definitions/"));
        let forms = items(&schema["anyOf"]).iter().chain(items(&schema["allOf"]));
        match (reference, &Vec::from_iter(forms.filter(|it| it["type"] != "null"))[..]) {
            (Some(name), _) => (name, &self.root["definitions"][name]),
            (None, [only]) => self.resolve(only),
            _ => ("", schema),
        }
    }

    fn takes(&self, property: &'a Value) -> String {
        let (name, schema) = self.resolve(property);
        if let Some((_, link)) = LISTED_APART.iter().find(|it| it.0 == name) {
            return (*link).to_owned();
        }
        let choices = choices(schema);
        if let [(first, _), .., (last, _)] = &choices[..] {
            return match name.starts_with("PowerOfTwo") {
                true => format!("power of two, {first} to {last}"),
                false => listed(choices.iter().map(|it| code(it.0.to_string()))),
            };
        }
        if let Some(forms) = schema["anyOf"].as_array() {
            return Vec::from_iter(forms.iter().map(|it| self.takes(it))).join(" or ");
        }
        match text(items(&schema["type"]).first().unwrap_or(&schema["type"])).as_str() {
            "integer" if schema["maximum"].is_number() => {
                format!("{} to {}", schema["minimum"], schema["maximum"])
            }
            "integer" => "whole number".into(),
            "string" => "text".into(),
            "array" => self.several("list", &schema["items"]),
            "object" if schema["additionalProperties"].is_object() => {
                self.several("table", &schema["additionalProperties"])
            }
            "object" => "table".into(),
            "" if schema["$ref"] == "#" => "table".into(),
            "" => "any value".into(),
            other => other.into(),
        }
    }

    fn several(&self, container: &str, element: &'a Value) -> String {
        match self.takes(element) {
            one if one.starts_with("table") => format!("{container} of tables"),
            one if one.starts_with("list") => format!("{container} of lists"),
            one => format!("{container}: {one}"),
        }
    }

    fn meaning(&self, property: &'a Value) -> String {
        let (name, schema) = self.resolve(property);
        let own = text(property.get("description").unwrap_or(&schema["description"]));
        let is_listed_here = LISTED_APART.iter().all(|it| it.0 != name);
        let explained = choices(schema).into_iter().filter(|it| is_listed_here && !it.1.is_empty());
        explained.fold(own, |all, (choice, meaning)| format!("{all} `{choice}`: {meaning}"))
    }
}

/// The values of an enumeration, each with any description.
pub fn choices(schema: &Value) -> Vec<(&Value, String)> {
    let own = schema.get("const").into_iter().chain(items(&schema["enum"]));
    let meaning = |it: &Value| {
        if it.get("const").is_some() { text(&it["description"]) } else { String::new() }
    };
    own.map(|it| (it, meaning(schema)))
        .chain(items(&schema["oneOf"]).iter().flat_map(choices))
        .collect()
}

fn keys(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn is_required(table: &Value, key: &str) -> bool {
    items(&table["required"]).iter().any(|it| it == key)
}

fn default(property: &Value) -> String {
    let default = property["default"].to_string();
    if ["null", "\"\"", "[]", "{}"].contains(&default.as_str()) {
        String::new()
    } else {
        code(default)
    }
}
