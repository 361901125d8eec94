//! A profile's tables for the terminal.

use std::cmp::Reverse;
use std::path::Path;

use coresweep_profile::{Class, FOLLOWED_INSTRUCTIONS, Row, Tables};
use coresweep_source::share;

use crate::costs::nanojoules;
use crate::terminal;

/// A name in C++ or Rust can fill several lines. `--json` has it whole, and every cause.
const LONGEST_NAME: usize = 48;
const LONGEST_PLACE: usize = 24;
const MOST_CAUSES: usize = 3;
const MOST_MNEMONICS: usize = 4;
/// Keeps a count on the line of its name while a table is laid out.
const TIE: char = '\u{a0}';

pub struct Text<'a> {
    pub tables: &'a Tables,
    pub cycles: u64,
    /// The rows to show of each table.
    pub top: usize,
}

/// Both ends of a name tell more than its middle.
fn shortened(name: &str, longest: usize) -> String {
    let characters = Vec::from_iter(name.chars().map(|it| if it.is_control() { ' ' } else { it }));
    if characters.len() <= longest {
        return characters.into_iter().collect();
    }
    let (start, end) =
        (&characters[..longest / 2], &characters[characters.len() + 1 - longest / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// The first few with their counts, and the sum of any others.
fn largest<'a>(
    counts: impl ExactSizeIterator<Item = (&'a String, &'a u64)> + Clone,
    most: usize,
) -> String {
    let shown = if counts.len() > most + 1 { most } else { most + 1 };
    let others: u64 = counts.clone().skip(shown).map(|it| it.1).sum();
    let named = counts.take(shown).map(|(name, count)| format!("{name}{TIE}{count}"));
    Vec::from_iter(named.chain((others > 0).then(|| format!("others{TIE}{others}")))).join(", ")
}

fn headings(names: &[&str]) -> Vec<Vec<String>> {
    vec![names.iter().map(|it| it.to_string()).collect()]
}

impl Text<'_> {
    pub fn all(&self) -> String {
        let Tables { functions, lines, addresses, tasks, .. } = self.tables;
        let name = |row: &Row| shortened(&row.name, LONGEST_NAME);
        let file_name = |row: &Row| {
            shortened(
                &Path::new(&row.name).file_name().unwrap_or_default().to_string_lossy(),
                LONGEST_NAME,
            )
        };
        let placed = |row: &Row| {
            let function = shortened(row.function.as_deref().unwrap_or(""), LONGEST_PLACE);
            format!("{:08x}  {}  ({function})", row.address.unwrap_or(0), row.name)
        };
        let mut parts = vec![self.table("function", functions, name)];
        parts.extend(tasks.iter().map(|task| {
            let noun =
                format!("function in the task {}", shortened(&task.figures.name, LONGEST_PLACE));
            self.table(&noun, &task.functions, name)
        }));
        parts.push(match lines.is_empty() {
            true => "Build with `-g` to see source lines.".into(),
            false => self.table("line", lines, file_name),
        });
        parts.extend([self.table("instruction", addresses, placed), self.calls(), self.mix()]);
        format!("\n{}", parts.join("\n\n")).replace(TIE, " ")
    }

    fn table(&self, noun: &str, rows: &[Row], label: impl Fn(&Row) -> String) -> String {
        let cells = |label: String, rows: &[Row], stalls: String| {
            let sum = |of: fn(&Row) -> u64| rows.iter().map(of).sum::<u64>();
            let (cycles, instructions) = (sum(|row| row.cycles), sum(|row| row.instructions));
            let energy = rows.iter().map(|row| row.energy_nj).sum::<Option<f64>>().map(nanojoules);
            let share = share(cycles, self.cycles);
            vec![
                cycles.to_string(),
                share,
                instructions.to_string(),
                energy.unwrap_or_default(),
                label,
                stalls,
            ]
        };
        let (shown, rest) = rows.split_at(self.top.min(rows.len()));
        let mut table = headings(&["cycles", "share", "instructions", "nJ", noun, "stalls"]);
        table.extend(shown.iter().map(|row| {
            cells(label(row), std::slice::from_ref(row), largest(row.stalls.iter(), MOST_CAUSES))
        }));
        if !rest.is_empty() {
            table.push(cells(format!("({} more)", rest.len()), rest, String::new()));
        }
        terminal::columns(table, &[0, 1, 2, 3])
    }

    fn calls(&self) -> String {
        if !self.tables.calls_followed {
            return format!(
                "Calls and inclusive cycles are left out: the run has more than {FOLLOWED_INSTRUCTIONS} instructions.\n\
                 `--calls` gives them, on the reference engine."
            );
        }
        let mut rows = Vec::from_iter(&self.tables.functions);
        rows.sort_by_key(|row| Reverse(row.inclusive_cycles));
        let mut table = headings(&["inclusive", "share", "calls", "per call", "function"]);
        table.extend(rows.iter().take(self.top).map(|row| {
            let (cycles, calls) = (row.inclusive_cycles.unwrap_or(0), row.calls.unwrap_or(0));
            let each = if calls == 0 {
                "-".into()
            } else {
                format!("{:.1}", cycles as f64 / calls as f64)
            };
            vec![
                cycles.to_string(),
                share(cycles, self.cycles),
                calls.to_string(),
                each,
                shortened(&row.name, LONGEST_NAME),
            ]
        }));
        if rows.len() > self.top {
            table.push(
                [vec![String::new(); 4], vec![format!("({} more)", rows.len() - self.top)]]
                    .concat(),
            );
        }
        terminal::columns(table, &[0, 1, 2, 3])
    }

    fn mix(&self) -> String {
        let sum = |classes: &[Class]| classes.iter().map(|it| it.instructions).sum::<u64>();
        let mix = &self.tables.mix;
        let cells = |count: u64, name, mnemonics| {
            vec![count.to_string(), share(count, sum(mix)), name, mnemonics]
        };
        let (shown, rest) = mix.split_at(self.top.min(mix.len()));
        let mut table = headings(&["instructions", "share", "class", "mnemonics"]);
        table.extend(shown.iter().map(|it| {
            cells(it.instructions, it.name.clone(), largest(it.mnemonics.iter(), MOST_MNEMONICS))
        }));
        if !rest.is_empty() {
            table.push(cells(sum(rest), format!("({} more)", rest.len()), String::new()));
        }
        terminal::columns(table, &[0, 1])
    }
}
