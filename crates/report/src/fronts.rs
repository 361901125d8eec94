//! Fronts as tables.

use coresweep_explore::{Design, Metric, Results, Trust};

use crate::gaps::{failed_sentence, idle_axis_sentences};
use crate::grid::Align;
use crate::table::Table;
use crate::trust::trust_sentence;
use crate::unit::Unit;
use crate::view::{
    FrontView, Row, machine_name, point_name, settings_text, shared_settings, variant_name,
};

/// Before a period that rests on an estimate.
const ESTIMATED: &str = "~";

/// A table for each front, with all that it must say when it stands alone in a paper.
pub fn tables(results: &Results) -> Vec<Table> {
    let general = general_notes(results);
    let complete = |view: FrontView| {
        let mut table = table(view, &Vec::from_iter(view.members().chain(view.also_rans())));
        table.notes.extend(failed_sentence(view).into_iter().chain(general.clone()));
        table
    };
    FrontView::all(results).map(complete).collect()
}

/// What holds for every table of a study.
pub fn general_notes(results: &Results) -> Vec<String> {
    idle_axis_sentences(results).into_iter().chain([trust_sentence(results)]).collect()
}

pub fn table(view: FrontView, rows: &[Row]) -> Table {
    let results = view.results;
    let mut table = Table::new(format!("Pareto front: {}", view.title()));
    let shared = shared_settings(results, rows);
    let machine = |row: &Row| {
        let settings = row.design.settings.only(|axis| shared.get(axis).is_none());
        machine_name(results, &Design { settings, ..row.design.clone() })
    };
    table.add("Machine", Align::Left, rows.iter().map(machine));
    let mut constants = settings_text(results, &shared);
    let mut add =
        |heading: String, align, is_needed: bool, cell: &dyn Fn(Row) -> Option<String>| {
            let cells = Vec::from_iter(rows.iter().map(|&row| cell(row).unwrap_or_default()));
            let is_constant =
                cells.len() > 1 && cells.iter().all(|it| *it == cells[0] && !it.is_empty());
            match is_constant && !is_needed {
                true => constants.push(format!("{heading} {}", cells[0])),
                false => table.add(&heading, align, cells),
            }
        };
    add("Variant".into(), Align::Left, false, &|row| Some(variant_name(results, row)));

    let columns = figures(results, rows);
    let is_estimated =
        |row: &Row| row.design.clock().is_some_and(|it| it.trust == Trust::Estimated);
    for &metric in &columns {
        let unit = Unit::fitting(metric, rows.iter().filter_map(|row| row.value(metric)));
        let is_needed = !matches!(metric, Metric::ClockPs | Metric::CodeBytes);
        add(unit.heading(), Align::Right, is_needed, &|row| {
            let mark = if metric == Metric::ClockPs && is_estimated(&row) { ESTIMATED } else { "" };
            Some(format!("{mark}{}", unit.text(row.value(metric)?)))
        });
    }
    table.add("", Align::Left, rows.iter().map(|&row| remark(row)));
    table.divider =
        rows.iter().position(|row| !row.standing.pareto).map(|at| (at, "Off the front"));
    if !constants.is_empty() {
        table.notes.push(format!("In every row: {}.", constants.join("; ")));
    }
    if columns.contains(&Metric::ClockPs) && rows.iter().any(is_estimated) {
        table.notes.push(format!("{ESTIMATED}: a period that rests on an estimate."));
    }
    table
}

/// The figures that a table shows, in order.
fn figures(results: &Results, rows: &[Row]) -> Vec<Metric> {
    let study = &results.study;
    // At different clocks, cycles alone would mislead.
    let period = |row: &Row| row.value(Metric::ClockPs);
    let clocks_differ = rows.iter().any(|row| period(row) != period(&rows[0]));
    let is_timed = clocks_differ || study.speed() == Metric::TimeNs;
    let mut figures = vec![study.speed(), study.speedup(), Metric::Cycles];
    figures.extend([Metric::ClockPs, Metric::TimeNs].into_iter().filter(|_| is_timed));
    figures.extend(
        Some(Metric::EnergyNj).filter(|&it| rows.iter().any(|row| row.value(it).is_some())),
    );
    figures.push(Metric::CodeBytes);
    figures.extend(study.objectives.iter().filter(|&&it| it != Metric::AreaKge));
    figures.extend([Metric::AreaKge, Metric::AddedKge]);
    indexmap::IndexSet::<Metric>::from_iter(figures).into_iter().collect()
}

/// One line for each of `fronts`: its baseline's cycles or time, and what its knee and its fastest gain.
pub fn overview(fronts: &[FrontView]) -> Table {
    let mut table = Table::new("Each front");
    let mut add = |heading: &str, align, cell: &dyn Fn(FrontView) -> Option<String>| {
        table.add(heading, align, fronts.iter().map(|&view| cell(view).unwrap_or_default()));
    };
    let results = fronts[0].results;
    let (metric, speedup) = (results.study.speed(), results.study.speedup());
    let baselines = fronts.iter().filter_map(|view| Some(view.row(view.front.baseline?)));
    let rows = baselines.chain(fronts.iter().filter_map(|&view| fastest(view, metric)));
    let (unit, gain) =
        (Unit::fitting(metric, rows.filter_map(|it| it.value(metric))), Unit::own(speedup));
    let (baseline, best) = match metric {
        Metric::Cycles => ("Baseline cycles".to_owned(), "Fewest"),
        _ => (format!("Baseline ({})", unit.symbol), "Least"),
    };
    let duration = |row: Row| Some(unit.text(row.value(metric)?));
    add("Front", Align::Left, &|view| Some(view.name()));
    add("Members", Align::Right, &|view| Some(view.front.members.len().to_string()));
    add(&baseline, Align::Right, &|view| duration(view.row(view.front.baseline?)));
    add(best, Align::Right, &|view| duration(fastest(view, metric)?));
    add("Its speed-up", Align::Right, &|view| {
        Some(gain.text(fastest(view, metric)?.value(speedup)?))
    });
    add("Knee", Align::Left, &|view| Some(point_name(results, view.row(view.front.knee?))));
    table
}

fn fastest(view: FrontView, metric: Metric) -> Option<Row> {
    view.members().min_by_key(|row| row.value(metric).map(f64::to_bits))
}

fn remark(row: Row) -> String {
    let remarks = [
        (row.standing.baseline, "baseline"),
        (row.standing.knee, "knee"),
        (row.slows_core(), "slows the core"),
        (!row.standing.within_limits, "past a limit"),
    ];
    remarks.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(", ")
}
