//! All that is shipped, from `coresweep list` and the files themselves.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use coresweep_machine::{Core, Machine};
use coresweep_testing::{machine, try_machine};
use indexmap::IndexSet;
use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use super::{code, items, listed, table, text};
use crate::support::{coresweep, files_under, project};

const INTRODUCTION: &str = "# Catalogue

Everything here is built into the program, and can be [named without a path](running.md#names). `coresweep list` prints
the same names.";

const SECTIONS: [(&str, &str); 7] = [
    (
        "Cores",
        "`--core` takes one. Each figure has its [trust label](figures.md#trust-labels) beside it, and its source in the
core's file in [`isa-specs/cores/`](../../isa-specs/cores). [Accuracy](../validation/accuracy.md) says what was compared.",
    ),
    ("Boards", "`--board` takes one. [Boards](boards.md#the-shipped-boards) has their memory maps."),
    ("Devices", "A board's file wires these to a core."),
    ("Extensions", "`--ext` adds one to a core. [Shipped extensions](extensions.md) says more about their hardware."),
    (
        "Workloads",
        "`NAME:VARIANT` names one variant. [Their own page](../../workloads/README.md) describes the inputs and the programs.",
    ),
    ("Studies", "`coresweep sweep NAME` runs one. Their results are kept in [`results/`](../../results)."),
    ("Papers", "`coresweep reproduce NAME` sets [our figures](../validation/papers.md) beside a paper's."),
];

const PARAMETERS: &str = "## Parameters

Give a parameter as `--ext NAME:KEY=VALUE` or `--set NAME.KEY=VALUE`, as the axis `\"NAME.KEY\"` of a study, or under
`[parameters.NAME]` in a core's file. A calibrated default was fitted to a paper. Every device also has `base`, its
first address.";

pub fn page() -> Vec<String> {
    let mut page = vec![INTRODUCTION.to_owned()];
    let described =
        Vec::from_iter(files_under("isa-specs", "isa").iter().filter_map(|it| parameters(it)));
    let name = |entry: &Value| match text(&entry["name"]) {
        name if described.iter().any(|it| it.0 == name) => format!("[`{name}`](#{name})"),
        name => code(name),
    };
    let plain = |entry: &Value| [code(text(&entry["name"])), text(&entry["description"])];
    let linked = |entry: &Value| [name(entry), text(&entry["description"])];
    let workload = |entry: &Value| {
        let [name, description] = plain(entry);
        [name, description, listed(items(&entry["variants"]).iter().map(text).map(code))]
    };
    let sections = SECTIONS.par_iter().flat_map(|&(title, introduction)| {
        let list = coresweep(&["list", &title.to_lowercase(), "--json"]).json();
        let entries = items(&list);
        let table = match title {
            "Cores" => {
                let rows: Vec<_> = entries.par_iter().map(core).collect();
                table(["Name", "Is", "Cycles", "Area (kGE)", "Period (ps)"], rows)
            }
            "Workloads" => table(["Name", "Is", "Variants"], entries.iter().map(workload)),
            "Extensions" => {
                let row = |entry: &Value| {
                    let [name, description] = linked(entry);
                    [name, description, mnemonics(&text(&entry["name"]))]
                };
                table(
                    ["Name", "Is", "Instructions"],
                    entries.par_iter().map(row).collect::<Vec<_>>(),
                )
            }
            "Devices" => table(["Name", "Is"], entries.iter().map(linked)),
            _ => table(["Name", "Is"], entries.iter().map(plain)),
        };
        [format!("## {title}"), introduction.into(), table]
    });
    page.par_extend(sections);
    page.push(PARAMETERS.into());
    for (name, rows) in described {
        page.extend([
            format!("### `{name}`"),
            table(["Parameter", "Takes", "Default", "Meaning"], rows),
        ]);
    }
    page
}

fn core(entry: &Value) -> [String; 5] {
    let name = text(&entry["name"]);
    let area = coresweep(&["area", "--core", &name, "--json"]).json();
    let labelled = |figure: &Value, decimals: usize, label: &Value| {
        format!("{:.decimals$} ({})", figure.as_f64().unwrap(), text(label))
    };
    let timing = Core::load(&coresweep::files(), &name, None, &[]).unwrap().timing_trust;
    [
        code(&name),
        text(&entry["description"]),
        text(&serde_json::json!(timing)),
        labelled(&area["total_kge"], 1, &area["trust"]),
        labelled(&area["clock"]["period_ps"], 0, &area["clock"]["trust"]),
    ]
}

/// Those that the extension adds to a core, or their number if there are very many.
fn mnemonics(extension: &str) -> String {
    const MOST_LISTED: usize = 40;
    static PLAIN: LazyLock<[Machine; 2]> = LazyLock::new(|| ["cv32e40p", "pic24"].map(machine));
    let all = |it: &Machine| -> IndexSet<_> {
        it.isa.instructions().iter().map(|it| code(it.mnemonic())).collect()
    };
    let added = |plain: &Machine| {
        let extended = try_machine(&format!("{} {extension}", plain.core.name)).ok()?;
        Some(&all(&extended) - &all(plain))
    };
    let names = PLAIN.iter().find_map(added).unwrap();
    if names.len() > MOST_LISTED { format!("{} in all", names.len()) } else { listed(names) }
}

/// A description's name and its parameters, if it has any. The comment above each is its meaning,
/// and the parser drops comments, so this reads the heading as text.
fn parameters(path: &str) -> Option<(String, Vec<[String; 4]>)> {
    static PARTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(?ms)^(?:extension|family) \w+\((.*?)\) \{$", r"^(calibrated )?(\w+): (.+) = (.+?),?$"]
            .map(|it| Regex::new(it).unwrap())
    });
    let [heading, declaration] = &*PARTS;
    let source = fs::read_to_string(project(path)).unwrap();
    let (mut rows, mut comment) = (Vec::new(), Vec::new());
    for line in heading.captures(&source)?.get(1)?.as_str().trim().lines().map(str::trim) {
        if let Some(words) = line.strip_prefix("// ") {
            comment.push(words);
            continue;
        }
        let parts =
            declaration.captures(line).unwrap_or_else(|| panic!("{path}: cannot read `{line}`"));
        let meaning = std::mem::take(&mut comment).join(" ");
        if &parts[2] != "base" {
            assert!(
                !meaning.is_empty(),
                "{path}: say what `{}` means, in a comment above it",
                &parts[2]
            );
            let takes =
                parts[3].trim_matches(['[', ']']).replace("..=", " to ").replace("bool", "boolean");
            let default = code(&parts[4]) + parts.get(1).map_or("", |_| ", calibrated");
            rows.push([code(&parts[2]), takes, default, meaning]);
        }
    }
    let name = Path::new(path).file_stem()?.display().to_string();
    (!rows.is_empty()).then_some((name, rows))
}
