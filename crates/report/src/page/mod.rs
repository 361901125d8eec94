//! `report.html`: one file with its style, its script and its data, which asks for nothing else.
//!
//! Users' text enters only through the JSON data, and the script shows it only as text nodes.

use std::io::{self, Write};

use coresweep_explore::{Metric, Results};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::{Value, json};

use crate::columns::detailed_columns;
use crate::plot::{COLOURS, upright_axis};
use crate::summary::{clock_sentence, close_call_sentence, limits_sentence, tally_sentence};
use crate::trust::trust_sentence;
use crate::view::{FrontView, Row};

#[derive(Serialize)]
struct Data<'a> {
    study: &'a coresweep_explore::Outline,
    tally: String,
    notes: Vec<String>,
    upright: Metric,
    /// The column that the table shows as the speed-up.
    speedup: &'a str,
    metrics: IndexMap<&'a str, &'a str>,
    colours: Vec<String>,
    fronts: Vec<Value>,
    columns: IndexMap<&'a str, Packed>,
}

/// A column as its distinct values, and for each row the index of its own.
#[derive(Default, Serialize)]
struct Packed {
    values: IndexSet<Value>,
    rows: Vec<usize>,
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    // With `<` escaped, no name can close the element or open a comment in it.
    let data = serde_json::to_string(&data(results))?.replace('<', "\\u003c");
    let (style, data_script) = (include_str!("page.css"), include_str!("data.js"));
    let scripts = [data_script, include_str!("chart.js"), include_str!("page.js")].concat();
    write!(out, include_str!("page.html"), style = style, data = data, scripts = scripts)
}

fn data(results: &Results) -> Data<'_> {
    let mut columns: IndexMap<&str, Packed> = IndexMap::new();
    let mut push = |name, value| {
        let column = columns.entry(name).or_default();
        column.rows.push(column.values.insert_full(value).0);
    };
    for ranking in [&results.overall, &results.each] {
        let detailed = detailed_columns(results, ranking);
        for row in Row::all(results, ranking) {
            detailed.iter().for_each(|column| push(column.name, (column.cell)(row)));
            push("area_items", json!(row.design.hardware.as_ref().map(|it| &it.items)));
        }
    }
    let front = |view: FrontView| {
        let calls = view.front.close_calls.iter().map(|it| close_call_sentence(results, it));
        json!({
            "name": view.front.name,
            "title": view.title(),
            "overall": view.is_overall(),
            "close_calls": calls.collect::<Vec<_>>(),
        })
    };
    let left_out = results.study.left_out.iter().map(|note| format!("Left out: {note}"));
    let notes = left_out.chain(limits_sentence(results)).chain([trust_sentence(results)]);
    Data {
        study: &results.study,
        tally: tally_sentence(results),
        notes: notes.chain(clock_sentence(results)).collect(),
        upright: upright_axis(&results.study.objectives),
        speedup: if results.study.timed_speed().is_some() { "time_speedup" } else { "speedup" },
        metrics: Metric::ALL.iter().map(|metric| (metric.key(), metric.title())).collect(),
        colours: COLOURS.iter().map(|it| format!("rgb({} {} {})", it.0, it.1, it.2)).collect(),
        fronts: FrontView::all(results).map(front).collect(),
        columns,
    }
}
