//! `coresweep list`: what can be named without a path.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use coresweep_source::{Files, Kind, Location, Result};
use coresweep_spec::Outline;
use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::terminal;

#[derive(Args)]
pub struct Arguments {
    #[arg(ignore_case = true)]
    what: What,
    /// Print an array of objects
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Cores,
    Extensions,
    Workloads,
    Studies,
    Papers,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    description: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variants: Vec<String>,
}

/// The part of a TOML file that a list shows.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Heading {
    #[serde(alias = "citation")]
    description: String,
    variants: IndexMap<String, IgnoredAny>,
}

impl Arguments {
    pub fn execute(self, files: &Files) -> Result<ExitCode> {
        let kind = match self.what {
            What::Cores => Kind::Core,
            What::Extensions => Kind::Extension,
            What::Workloads => Kind::Workload,
            What::Studies => Kind::Study,
            What::Papers => Kind::Paper,
        };
        let entries = files.names(kind).into_iter().map(|name| {
            let heading = heading(files, kind, &files.find(&[kind], &name, None)?)?;
            let variants = heading.variants.into_keys().collect();
            Ok(Entry { name, description: heading.description, variants })
        });
        let entries = entries.collect::<Result<Vec<_>>>()?;
        if self.json {
            terminal::print_json(&entries)?;
        } else {
            let row = |entry: Entry| vec![entry.name, entry.description, entry.variants.join(" ")];
            terminal::print(terminal::columns(entries.into_iter().map(row), &[]))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn heading(files: &Files, kind: Kind, location: &Location) -> Result<Heading> {
    if kind != Kind::Extension {
        return files.read_text(location)?.parse_toml();
    }
    let description = Outline::read(files, location)?.summary.trim_end_matches('.').into();
    Ok(Heading { description, ..Heading::default() })
}
