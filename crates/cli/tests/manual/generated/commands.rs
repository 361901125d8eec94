//! Every command and option, from the definitions that parse them.

use clap::{Arg, Command};

use super::{code, listed, table};

const INTRODUCTION: &str = "# Commands

This page has what `coresweep COMMAND --help` prints. [Running programs](running.md) has the exit statuses, and says
how [names and paths](running.md#names) are told apart. Options that three or more commands have alike are described
once, under [Shared options](#shared-options).";

pub fn page() -> Vec<String> {
    let mut grammar = coresweep::grammar().disable_help_subcommand(true);
    grammar.build();
    let commands = Vec::from_iter(grammar.get_subcommands().filter(|it| !it.is_hide_set()));
    let all_rows = Vec::from_iter(commands.iter().flat_map(|it| arguments(it)).map(row));
    let is_common = |own: &[String; 3]| all_rows.iter().filter(|&it| it == own).count() >= 3;
    let is_shared = |argument: &&Arg| {
        let own = row(argument);
        let mut rivals = all_rows.iter().filter(|&it| it[0] == own[0] && *it != own);
        !argument.is_positional() && is_common(&own) && !rivals.any(is_common)
    };
    let about = |command: &Command| command.get_about().unwrap().to_string();
    let summary = |it: &&Command| [format!("[`{0}`](#{0})", it.get_name()), about(it)];

    let mut page =
        vec![INTRODUCTION.into(), table(["Command", "Does"], commands.iter().map(summary))];
    let mut shared_rows = indexmap::IndexSet::new();
    for &command in &commands {
        let (shared, own): (Vec<&Arg>, Vec<&Arg>) = arguments(command).partition(is_shared);
        let usage = command.clone().render_usage().to_string();
        page.push(format!("## `{}`", command.get_name()));
        page.push(format!("{}: {}", about(command), code(usage.replace("Usage: coresweep ", ""))));
        page.push(table(["Argument", "Meaning", "Default"], own.into_iter().map(row)));
        if !shared.is_empty() {
            let names = shared.iter().map(|it| code(format!("--{}", it.get_long().unwrap())));
            page.push(format!(
                "It also takes the [shared options](#shared-options) {}.",
                listed(names)
            ));
        }
        shared_rows.extend(shared.into_iter().map(row));
    }
    page.extend(["## Shared options".into(), table(["Option", "Meaning", "Default"], shared_rows)]);
    page
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    let all =
        command.get_positionals().chain(command.get_arguments().filter(|it| !it.is_positional()));
    all.filter(|it| !it.is_hide_set() && it.get_id() != "help")
}

fn row(argument: &Arg) -> [String; 3] {
    let short = argument.get_short().map(|letter| format!("-{letter}"));
    let names = short.into_iter().chain([argument.to_string()]).map(code);
    let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    let takes_values = argument.get_action().takes_values();

    let defaults = argument.get_default_values().iter().filter(|_| takes_values);
    let (meaning, default) = match help.split_once(" [default: ") {
        Some((meaning, default)) => (meaning, default.trim_end_matches(']').to_owned()),
        None => (help.as_str(), listed(defaults.map(|it| code(it.to_string_lossy())))),
    };
    let choices = listed(argument.get_possible_values().iter().map(|value| {
        let help = value.get_help().map(|help| format!(" ({help})"));
        code(value.get_name()) + &help.unwrap_or_default()
    }));
    let meaning = match (meaning, choices.is_empty()) {
        (meaning, true) => meaning.to_owned(),
        ("", false) => format!("One of {choices}"),
        (meaning, false) => format!("{meaning}. One of {choices}"),
    };
    [listed(names), meaning, default]
}
