//! Fronts as tables.

use coresweep_explore::{Metric, Results};

use crate::table::{Align, Table};
use crate::text::{figure, number};
use crate::view::{FrontView, Row, machine_name, short_axis};

/// A table for each front that has a member.
pub fn tables(results: &Results) -> Vec<Table> {
    let fronts = FrontView::all(results).filter(|view| !view.front.members.is_empty());
    fronts
        .map(|view| table(view, &Vec::from_iter(view.members().chain(view.also_rans()))))
        .collect()
}

pub fn table(view: FrontView, rows: &[Row]) -> Table {
    let results = view.results;
    let mut table = Table::new(format!("Pareto front: {}", view.title()));
    let mut add = |heading: &str, align, cell: &dyn Fn(Row) -> Option<String>| {
        table.add(heading, align, rows.iter().map(|&row| cell(row).unwrap_or_default()));
    };
    add("Machine", Align::Left, &|row| Some(machine_name(results, row.design)));
    add("Variant", Align::Left, &|row| Some(variant_name(results, row)));

    let usual = [Metric::Cycles, Metric::CodeBytes];
    let others = results.study.objectives.iter().copied();
    let others = others.filter(|metric| !usual.contains(metric) && *metric != Metric::AreaKge);
    // At different clocks, cycles alone would mislead.
    let period = |row: &Row| row.value(Metric::ClockPs);
    let is_timed = results.study.objectives.iter().any(|metric| metric.needs_clock());
    let clocks_differ = rows.iter().any(|row| period(row) != period(&rows[0]));
    let time = (clocks_differ && !is_timed).then_some(Metric::TimeNs);
    for metric in usual.into_iter().chain(others).chain(time).chain([Metric::AreaKge]) {
        add(metric.title(), Align::Right, &|row| Some(figure(metric, row.value(metric)?)));
        if metric == results.study.timed_speed().unwrap_or(Metric::Cycles) {
            add(speedup_heading(results), Align::Right, &|row| speedup(results, row));
        }
    }
    add("Added", Align::Right, &|row| Some(format!("{:+.2}", row.standing.added_kge?)));
    add("", Align::Left, &|row| Some(remark(row)));
    table.divider =
        rows.iter().position(|row| !row.standing.pareto).map(|at| (at, "Off the front"));
    table
}

/// One line for each of `fronts`: its baseline's cycles or time, and what its knee and its fastest gain.
pub fn overview(fronts: &[FrontView]) -> Table {
    let mut table = Table::new("Each front");
    let mut add = |heading: &str, align, cell: &dyn Fn(FrontView) -> Option<String>| {
        table.add(heading, align, fronts.iter().map(|&view| cell(view).unwrap_or_default()));
    };
    let results = fronts[0].results;
    let (metric, baseline, best) = match results.study.timed_speed() {
        Some(_) => (Metric::TimeNs, "Baseline (ns)", "Least"),
        None => (Metric::Cycles, "Baseline cycles", "Fewest"),
    };
    let duration = |row: Row| Some(figure(metric, row.value(metric)?));
    add("Front", Align::Left, &|view| Some(view.front.name.clone()));
    add("Members", Align::Right, &|view| Some(view.front.members.len().to_string()));
    add(baseline, Align::Right, &|view| duration(view.row(view.front.baseline?)));
    add(best, Align::Right, &|view| duration(fastest(view, metric)?));
    add(speedup_heading(results), Align::Right, &|view| speedup(results, fastest(view, metric)?));
    add("Knee", Align::Left, &|view| Some(point_name(results, view.row(view.front.knee?))));
    table
}

fn fastest(view: FrontView, metric: Metric) -> Option<Row> {
    view.members().min_by_key(|row| row.value(metric).map(f64::to_bits))
}

pub fn point_name(results: &Results, row: Row) -> String {
    format!("{} on {}", variant_name(results, row), machine_name(results, row.design))
}

fn variant_name(results: &Results, row: Row) -> String {
    let options = row.point.options.iter().filter(|it| !results.study.conditions.contains(it.0));
    let options = options
        .map(|(axis, value)| format!(" {}={value}", short_axis(row.point.options.keys(), axis)));
    [row.point.variant.clone()].into_iter().chain(options).collect()
}

fn speedup_heading(results: &Results) -> &'static str {
    if results.study.timed_speed().is_some() { "Speed-up (time)" } else { "Speed-up (cycles)" }
}

fn speedup(results: &Results, Row { standing, .. }: Row) -> Option<String> {
    let is_timed = results.study.timed_speed().is_some();
    let ratio = if is_timed { standing.time_speedup } else { standing.speedup };
    Some(format!("{}×", number(ratio?, 2)))
}

fn remark(row: Row) -> String {
    let remarks = [
        (row.point.baseline, "baseline"),
        (row.standing.knee, "knee"),
        (row.slows_core(), "slows the core"),
        (!row.standing.within_limits, "past a limit"),
    ];
    remarks.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(", ")
}
