//! A command that a page only mentions, in a sentence or a table, must be one that could be typed.

use std::fs;

use clap::Command;
use clap::error::{ContextKind, ErrorKind};

use super::page::prose;
use super::pages;
use crate::support::project;

/// Whether the text is no command of ours, or else the start of a right one. Without the program's
/// name, a command is known by its own and an option, as in `run --json`.
fn is_sound(grammar: &mut Command, mention: &str) -> bool {
    let words = Vec::from_iter(mention.split_whitespace());
    let arguments = match words[..] {
        ["cargo", .., "--bench" | "--example", name] => {
            let manifest = fs::read_to_string(project("Cargo.toml")).unwrap();
            return manifest.contains(&format!("name = \"{name}\""));
        }
        ["coresweep", "COMMAND", ..] | ["coresweep"] => return true,
        ["coresweep", ref rest @ ..] => rest,
        [first, ..] if mention.contains(" --") && grammar.find_subcommand(first).is_some() => {
            &words
        }
        _ => return true,
    };
    let Err(error) = grammar.try_get_matches_from_mut([&["coresweep"], arguments].concat()) else {
        return true;
    };
    // A value may be left out, or be a placeholder in capitals.
    let value = error.get(ContextKind::InvalidValue).map(ToString::to_string);
    value.is_some_and(|it| !it.contains(char::is_lowercase))
        || matches!(error.kind(), ErrorKind::MissingRequiredArgument | ErrorKind::DisplayHelp)
}

#[test]
fn a_wrong_mention_is_caught() {
    let grammar = &mut coresweep::grammar();
    for right in ["coresweep list cores", "coresweep compare", "run --max-cycles N", "make -B"] {
        assert!(is_sound(grammar, right), "{right}");
    }
    for wrong in [
        "coresweep lisst",
        "coresweep list coers",
        "run --jason",
        "coresweep new core a b",
        "cargo bench --bench sped",
    ] {
        assert!(!is_sound(grammar, wrong), "{wrong}");
    }
}

#[test]
fn every_mentioned_command_is_one() {
    let grammar = &mut coresweep::grammar();
    let mut wrong = Vec::new();
    // That page is written from the grammar, and has its notation.
    for page in pages().iter().filter(|&page| page != "docs/reference/commands.md") {
        let text = fs::read_to_string(project(page)).unwrap();
        for (at, line) in prose(&text) {
            let mentions = line.split('`').skip(1).step_by(2).filter(|it| !is_sound(grammar, it));
            wrong.extend(mentions.map(|mention| format!("{page}:{at}: {mention}")));
        }
    }
    assert!(wrong.is_empty(), "the command line refuses these:\n{}", wrong.join("\n"));
}
