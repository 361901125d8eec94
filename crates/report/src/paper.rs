//! A paper's figures beside ours, laid out as the paper's tables are.

use coresweep_explore::{Comparison, Reproduction};
use indexmap::{IndexMap, IndexSet};

use crate::grid::Align;
use crate::table::Table;
use crate::text::{count, number, paragraph};

pub fn comparison(paper: &Reproduction) -> String {
    let mut sections = vec![paragraph("", &format!("{}: {}", paper.name, paper.citation))];
    sections.extend(paper.figures.iter().map(|rows| figure(rows)));
    if !paper.errors.is_empty() {
        let errors: String = paper.errors.iter().map(|error| paragraph("  - ", error)).collect();
        sections.push(format!("Other errors in the paper\n{errors}"));
    }
    sections.push(paragraph("", &verdict(paper)));
    sections.join("\n")
}

/// Workloads down the side and designs across the top, or designs down the side if that is all.
fn figure(rows: &[Comparison]) -> String {
    let Some(first) = rows.first() else { return String::new() };
    let workloads: IndexSet<&str> = rows.iter().map(|row| row.workload.as_str()).collect();
    let designs: IndexSet<&str> = rows.iter().map(|row| row.design.as_str()).collect();
    let mut table = Table::new(title(first));
    let mut add_figures = |heading: &str, rows: Vec<Option<&Comparison>>, names: Vec<String>| {
        table.add(if workloads.len() == 1 { "Design" } else { "Workload" }, Align::Left, names);
        let cells = |cell: fn(&Comparison) -> Option<String>| {
            rows.iter().map(move |row| row.and_then(cell).unwrap_or_default())
        };
        table.add(
            heading,
            Align::Right,
            cells(|row| Some(row.published.to_string()).filter(|_| is_corrected(row))),
        );
        let paper = if is_corrected(first) { "corrected" } else { heading };
        table.add(paper, Align::Right, cells(|row| Some(rounded(row.sides().0))));
        table.add("ours", Align::Right, cells(|row| Some(rounded(row.sides().1?))));
        table.add("", Align::Right, cells(difference));
    };
    if workloads.len() == 1 {
        let names = rows.iter().map(|row| format!("{} {}", row.design, row.workload));
        let names = names.map(|name| name.trim_end_matches(" -").to_owned()).collect();
        add_figures("paper", rows.iter().map(Some).collect(), names);
    } else {
        let mut names: Vec<String> = workloads.iter().map(|&name| name.to_owned()).collect();
        for design in designs {
            let of =
                |&workload| rows.iter().find(|it| it.design == design && it.workload == workload);
            let column = workloads.iter().map(of).collect();
            add_figures(&format!("{design}: paper"), column, std::mem::take(&mut names));
        }
    }
    let notes = [("  ", &first.note), ("  The paper's error: ", &first.error)];
    let notes =
        notes.into_iter().filter_map(|(lead, text)| Some(format!("{lead}{}", text.as_ref()?)));
    let notes: String = notes.map(|note| paragraph("  ", &note)).collect();
    table.terminal() + &notes + &rows.iter().map(derived).collect::<String>()
}

/// Each formula with its value, and then the constants that went into them.
fn derived(row: &Comparison) -> String {
    if row.derived.is_empty() {
        return String::new();
    }
    let heading = format!("By formula, neither published nor simulated: {}", row.design);
    let mut text = format!("\n{}", paragraph("", &heading));
    for it in &row.derived {
        text += &paragraph("  ", format!("{}: {} {}", it.what, rounded(it.value), it.unit).trim());
        text += &paragraph("      ", &format!("{} = {}", it.name, it.formula));
    }
    let constants: IndexMap<_, _> = row.derived.iter().flat_map(|it| &it.constants).collect();
    if !constants.is_empty() {
        let list: Vec<_> = constants.iter().map(|(name, it)| format!("{name}={it}")).collect();
        text += &paragraph("  ", &format!("Assumed, for `--set` to change: {}", list.join(", ")));
    }
    text
}

fn is_corrected(row: &Comparison) -> bool {
    row.corrected.is_some()
}

fn title(row: &Comparison) -> String {
    let place =
        if row.table == "text" { "In the text".into() } else { format!("Table {}", row.table) };
    let what = row.compared.as_ref().map_or(row.metric.replace('_', " "), |it| it.what.clone());
    let unit = if what == row.unit || row.unit == "x" {
        String::new()
    } else {
        format!(" ({})", row.unit)
    };
    let tolerance = match row.tolerance_percent {
        Some(0.0) => ", to be exact".to_owned(),
        Some(percent) => format!(", to be within {percent}%"),
        None if row.ours.is_some() => ", with no tolerance to meet".to_owned(),
        None => String::new(),
    };
    format!("{place}: {what}{unit}; {}{tolerance}", row.basis.word())
}

fn difference(row: &Comparison) -> Option<String> {
    let mark = if row.within_tolerance == Some(false) { " MISSED" } else { "" };
    match row.difference_percent {
        Some(percent) => Some(format!("{percent:+.1}%{mark}")),
        None => Some(mark.trim().to_owned()),
    }
}

/// Whole numbers in full, and others to three significant digits or two decimals.
fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(2.0, 9.0) as usize;
    number(value, if value.fract() == 0.0 && !(1.0..100.0).contains(&value) { 0 } else { decimals })
}

fn verdict(paper: &Reproduction) -> String {
    let rows = || paper.figures.iter().flatten();
    let with = |verdict| rows().filter(|row| row.within_tolerance == verdict).count();
    let (met, tested) = (with(Some(true)), with(Some(true)) + with(Some(false)));
    let quoted = rows().filter(|row| row.ours.is_none()).count();
    format!(
        "{}: {met} of {} within tolerance; {} shown without one, and {quoted} only quoted.",
        paper.name,
        count(tested, "figure"),
        with(None) - quoted,
    )
}
