//! Every link leads somewhere, and the index leads everywhere.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::page::prose;
use super::pages;
use crate::support::{files_under, project};

static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"`[^`]*`|\]\(([^)\s]+)\)").unwrap());

/// Each link inside the project: its line, as it is written, and its file if that exists.
fn links(page: &str) -> Vec<(usize, String, Option<PathBuf>)> {
    let text = fs::read_to_string(project(page)).unwrap();
    let mut links = Vec::new();
    for (at, line) in prose(&text) {
        let targets = LINK.captures_iter(line).filter_map(|it| Some(it.get(1)?.as_str()));
        for target in targets.filter(|target| !target.contains("://")) {
            let file = match target.split('#').next().unwrap() {
                "" => project(page),
                path => project(page).parent().unwrap().join(path),
            };
            links.push((at, target.to_owned(), file.canonicalize().ok()));
        }
    }
    links
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut uses = HashMap::new();
    let headings = prose(page).filter_map(|(_, line)| line.strip_prefix('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        let anchor = words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "");
        match *uses.entry(anchor.clone()).and_modify(|count| *count += 1).or_insert(0) {
            0 => anchor,
            earlier => format!("{anchor}-{earlier}"),
        }
    };
    headings.map(anchor).collect()
}

#[test]
fn anchors_are_spelled_as_on_github() {
    let page = "# π16: `[a.b]` --c\n```sh\n# no heading\n```\n## Time\n### Time";
    assert_eq!(anchors(page), ["π16-ab---c", "time", "time-1"]);
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let mut known = HashMap::new();
    let mut broken = Vec::new();
    for page in pages() {
        for (line, target, file) in links(&page) {
            let is_sound = file.is_some_and(|file| {
                target.split_once('#').is_none_or(|(_, anchor)| {
                    let read = |file: &PathBuf| anchors(&fs::read_to_string(file).unwrap());
                    known.entry(file).or_insert_with_key(read).iter().any(|it| it == anchor)
                })
            });
            broken.extend((!is_sound).then(|| format!("{page}:{line}: {target}")));
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn the_index_lists_every_page() {
    let listed = Vec::from_iter(links("docs/README.md").into_iter().filter_map(|link| link.2));
    let mut unlisted = files_under("docs", "md");
    unlisted.retain(|page| !listed.contains(&project(page).canonicalize().unwrap()));
    assert_eq!(unlisted, ["docs/README.md"], "add the others to it");
}
