//! The pages of the reference that are written from the code, the schemas and the shipped files.

mod catalogue;
mod commands;
mod figures;
mod keys;

use std::fs;

use serde_json::Value;

use crate::support::project;

const UPDATE: &str = "CORESWEEP_UPDATE=1 cargo test --workspace --test product manual::generated";

#[test]
fn the_page_of_commands_is_current() {
    require_current("commands", commands::page());
}

#[test]
fn the_page_of_keys_is_current() {
    require_current("keys", keys::page());
}

#[test]
fn the_page_of_figures_is_current() {
    require_current("figures", figures::page());
}

#[test]
fn the_catalogue_is_current() {
    require_current("catalogue", catalogue::page());
}

fn require_current(name: &str, blocks: Vec<String>) {
    let notice =
        format!("<!-- Do not edit: crates/cli/tests/manual/generated/{name}.rs writes it. -->");
    let blocks = blocks.iter().filter(|block| !block.is_empty());
    let current = blocks.fold(notice, |page, block| format!("{page}\n\n{block}")) + "\n";
    let path = format!("docs/reference/{name}.md");
    if std::env::var_os("CORESWEEP_UPDATE").is_some() {
        fs::write(project(&path), &current).unwrap();
    }
    let kept = fs::read_to_string(project(&path)).unwrap_or_default();
    assert!(kept == current, "{path} is stale: run `{UPDATE}`");
}

/// Without rows, there is no table.
fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let cell = |text: String| text.replace('|', r"\|").replace('\n', " ");
    let line = |cells: [String; N]| format!("| {} |", cells.map(cell).join(" | "));
    let rows = Vec::from_iter(rows.into_iter().map(line));
    if rows.is_empty() {
        return String::new();
    }
    format!("{}\n|{}\n{}", line(heading.map(String::from)), "---|".repeat(N), rows.join("\n"))
}

fn code(text: impl AsRef<str>) -> String {
    format!("`{}`", text.as_ref())
}

fn listed(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// A string's own text, or none.
fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// An array's items, or none.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
