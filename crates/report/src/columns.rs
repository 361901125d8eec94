//! The columns of a sweep's results, once for the CSV file, the JSON file and the page.
//!
//! Scripts depend on these names: add to them, and never rename one.

use std::borrow::Cow;

use coresweep_explore::{Detail, Metric, Model, Point, Ranking, Results};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use crate::view::Row;

pub struct Column<'a> {
    pub name: Cow<'a, str>,
    pub cell: Box<dyn Fn(Row) -> Value + 'a>,
}

pub fn column<'a>(name: impl Into<Cow<'a, str>>, cell: impl Fn(Row) -> Value + 'a) -> Column<'a> {
    Column { name: name.into(), cell: Box::new(cell) }
}

fn detail(point: &Point) -> Option<&Detail> {
    point.outcome.figures()?.detail.as_deref()
}

/// For each named region of any workload, as `region.NAME.KEY`.
fn region_columns(results: &Results) -> impl Iterator<Item = Column<'_>> {
    let regions = results.each.points.iter().filter_map(detail).flat_map(|it| &it.regions);
    let names: IndexSet<&String> = regions.map(|region| &region.name).collect();
    names.into_iter().flat_map(|name| {
        ["visits", "mean_cycles", "worst_cycles"].map(|key| {
            column(format!("region.{name}.{key}"), move |row| {
                let mut regions = detail(row.point).into_iter().flat_map(|it| &it.regions);
                json!(regions.find(|region| region.name == *name))[key].take()
            })
        })
    })
}

pub fn columns<'a>(results: &'a Results, ranking: &'a Ranking) -> Vec<Column<'a>> {
    let axis = |name: &'a String| column(name, move |row| json!(row.axis(name)));
    let metric = |metric: Metric| {
        column(metric.key(), move |row| match row.value(metric) {
            Some(count) if metric.definition().is_whole => json!(count as u64),
            value => json!(value.map(|it| metric.in_files(it))),
        })
    };
    let mut columns = vec![
        column("core", |row| json!(row.design.core)),
        column("extensions", |row| json!(row.design.extensions)),
        column("workload", |row| json!(row.point.workload)),
        column("variant", |row| json!(row.point.variant)),
    ];
    columns.extend(results.study.axes.iter().map(axis));
    columns.push(column("status", |row| json!(row.point.outcome.status())));
    // These stand last, since scripts may count the columns before them.
    let is_last = |it: &Metric| *it == Metric::TimeSpeedup || *it >= Metric::EnergyNj;
    columns.extend(Metric::all().filter(|it| !is_last(it)).map(metric));
    columns.extend([
        column("front", |row| json!(ranking.fronts[row.standing.front].name)),
        column("pareto", |row| json!(row.standing.pareto)),
        column("knee", |row| json!(row.standing.knee)),
        column("baseline", |row| json!(row.standing.baseline)),
        column("within_limits", |row| json!(row.standing.within_limits)),
        column("checked", |row| json!(row.point.outcome.figures().is_some_and(|it| it.checked))),
    ]);
    let trust = |model: Model| {
        column(model.column(), move |row| {
            json!(row.design.hardware.as_ref().and_then(|it| model.trust(it)))
        })
    };
    columns.extend([Model::Timing, Model::Area, Model::Clock].map(trust));
    columns.extend([
        column("slows_core", |row| json!(row.slows_core())),
        column("cause", |row| json!(row.point.outcome.cause())),
    ]);
    columns.extend(Metric::all().filter(|it| is_last(it) && *it < Metric::WorstCycles).map(metric));
    columns.extend([Model::Energy, Model::CoreEnergy].map(trust));
    columns.extend(Metric::all().filter(|it| *it >= Metric::WorstCycles).map(metric));
    columns.extend(region_columns(results));
    columns
}

/// The columns, and those that would not fit in a cell of a spreadsheet.
pub fn detailed_columns<'a>(results: &'a Results, ranking: &'a Ranking) -> Vec<Column<'a>> {
    let stalls = |row: Row| {
        json!(
            row.point
                .outcome
                .figures()
                .map(|it| IndexMap::<_, _>::from_iter(it.stalls.iter().copied()))
        )
    };
    let mut columns = columns(results, ranking);
    columns.push(column("stalls", stalls));
    let energy = |row: Row| {
        json!(row.point.outcome.figures().and_then(|it| it.energy(row.design.hardware.as_ref()?)))
    };
    columns.push(column("energy", energy));
    let bytes = |row: Row| json!(row.point.outcome.figures().and_then(|it| it.processed_bytes));
    columns.push(column("processed_bytes", bytes));
    columns.extend([
        column("worst_input", |row| json!(detail(row.point).map(|it| &it.worst_input))),
        column("regions", |row| json!(detail(row.point).map_or(&[][..], |it| &it.regions))),
        column("tasks", |row| json!(detail(row.point).map_or(&[][..], |it| &it.tasks))),
        column("machine", |row| json!(row.point.machine)),
    ]);
    let is_mean = std::ptr::eq(ranking, &results.overall);
    let command =
        move |row: Row| json!((!is_mean).then(|| row.point.command(&results.study, row.design)));
    columns.push(column("command", command));
    columns.push(column("functions", |row| {
        json!(row.point.outcome.figures().map(|it| &it.functions))
    }));
    columns
}
