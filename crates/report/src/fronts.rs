//! Fronts as tables.

use coresweep_explore::{Metric, Results, Trust};

use crate::gaps::{failed_sentence, idle_axis_sentences};
use crate::table::{Align, Table};
use crate::text::figure;
use crate::view::{FrontView, Row, machine_name, point_name, variant_name};

/// Before a period that rests on an estimate.
const ESTIMATED: &str = "~";

/// A table for each front, with all that it must say when it stands alone in a paper.
pub fn tables(results: &Results) -> Vec<Table> {
    let idle_axes = idle_axis_sentences(results);
    let complete = |view: FrontView| {
        let mut table = table(view, &Vec::from_iter(view.members().chain(view.also_rans())));
        table.notes.extend(failed_sentence(view).into_iter().chain(idle_axes.clone()));
        table
    };
    FrontView::all(results).map(complete).collect()
}

pub fn table(view: FrontView, rows: &[Row]) -> Table {
    let results = view.results;
    let mut table = Table::new(format!("Pareto front: {}", view.title()));
    let mut add = |heading: &str, align, cell: &dyn Fn(Row) -> Option<String>| {
        table.add(heading, align, rows.iter().map(|&row| cell(row).unwrap_or_default()));
    };
    add("Machine", Align::Left, &|row| Some(machine_name(results, row.design)));
    add("Variant", Align::Left, &|row| Some(variant_name(results, row)));

    let columns = figures(results, rows);
    let is_estimated =
        |row: &Row| row.design.clock().is_some_and(|it| it.trust == Trust::Estimated);
    for &metric in &columns {
        add(&heading(metric), Align::Right, &|row| {
            let mark = if metric == Metric::ClockPs && is_estimated(&row) { ESTIMATED } else { "" };
            Some(format!("{mark}{}", figure(metric, row.value(metric)?)))
        });
    }
    add("", Align::Left, &|row| Some(remark(row)));
    table.divider =
        rows.iter().position(|row| !row.standing.pareto).map(|at| (at, "Off the front"));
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

/// The added area stands beside the area, and needs no unit.
fn heading(metric: Metric) -> String {
    if metric.is_difference() { metric.definition().name.to_owned() } else { metric.title() }
}

/// One line for each of `fronts`: its baseline's cycles or time, and what its knee and its fastest gain.
pub fn overview(fronts: &[FrontView]) -> Table {
    let mut table = Table::new("Each front");
    let mut add = |heading: &str, align, cell: &dyn Fn(FrontView) -> Option<String>| {
        table.add(heading, align, fronts.iter().map(|&view| cell(view).unwrap_or_default()));
    };
    let results = fronts[0].results;
    let (metric, speedup) = (results.study.speed(), results.study.speedup());
    let (baseline, best) = match metric {
        Metric::Cycles => ("Baseline cycles", "Fewest"),
        _ => ("Baseline (ns)", "Least"),
    };
    let duration = |row: Row| Some(figure(metric, row.value(metric)?));
    add("Front", Align::Left, &|view| Some(view.front.name.clone()));
    add("Members", Align::Right, &|view| Some(view.front.members.len().to_string()));
    add(baseline, Align::Right, &|view| duration(view.row(view.front.baseline?)));
    add(best, Align::Right, &|view| duration(fastest(view, metric)?));
    add(&heading(speedup), Align::Right, &|view| {
        Some(figure(speedup, fastest(view, metric)?.value(speedup)?))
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
