//! `report.html`: one file with its style, its script and its data, which asks for nothing else.
//!
//! Users' text enters only through the JSON data, and the script shows it only as text nodes.

use std::io::{self, Write};

use coresweep_explore::{Definition, Metric, Results};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::{Value, json};

use crate::columns::detailed_columns;
use crate::data::figures;
use crate::gaps::{failed_sentence, idle_axis_sentences};
use crate::plot::{COLOURS, WIDE, upright_axis};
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
    speedup: Metric,
    speed: Metric,
    figures: IndexMap<&'a str, &'a Definition>,
    titles: IndexMap<&'a str, String>,
    colours: Vec<String>,
    wide: f64,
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
    let mut trusts = IndexMap::new();
    for ranking in [&results.overall, &results.each] {
        let detailed = detailed_columns(results, ranking);
        for row in Row::all(results, ranking) {
            detailed.iter().for_each(|column| push(column.name, (column.cell)(row)));
            let hardware = row.design.hardware.as_ref();
            push("area_items", json!(hardware.map(|it| &it.items)));
            let trust = |it| {
                Value::from_iter(
                    Metric::all().map(|metric| (metric.key(), json!(metric.trust(it)))),
                )
            };
            let trust =
                trusts.entry(row.point.machine).or_insert_with(|| json!(hardware.map(trust)));
            push("trust", trust.clone());
        }
    }
    let front = |view: FrontView| {
        let calls = view.front.close_calls.iter().map(|it| close_call_sentence(results, it));
        json!({
            "name": view.front.name,
            "title": view.title(),
            "overall": view.is_overall(),
            "remarks": failed_sentence(view).into_iter().chain(calls).collect::<Vec<_>>(),
        })
    };
    let left_out = results.study.left_out.iter().map(|note| format!("Left out: {note}"));
    let notes = left_out.chain(idle_axis_sentences(results)).chain(limits_sentence(results));
    let notes = notes.chain([trust_sentence(results)]);
    Data {
        study: &results.study,
        tally: tally_sentence(results),
        notes: notes.chain(clock_sentence(results)).collect(),
        upright: upright_axis(&results.study.objectives),
        speedup: results.study.speedup(),
        speed: results.study.speed(),
        figures: figures(),
        titles: Metric::all().map(|metric| (metric.key(), metric.title())).collect(),
        colours: COLOURS.iter().map(|it| format!("rgb({} {} {})", it.0, it.1, it.2)).collect(),
        wide: WIDE,
        fronts: FrontView::all(results).map(front).collect(),
        columns,
    }
}
