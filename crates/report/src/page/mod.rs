//! `report.html`: one file with its style, its script and its data, which asks for nothing else.
//!
//! Users' text enters only through the JSON data, and the script shows it only as text nodes.

mod packed;

use std::io::{self, Write};

use coresweep_explore::{Definition, MOST_FUNCTIONS, Metric, Outline, Results};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use self::packed::Columns;
use crate::data::figures;
use crate::gaps::{failed_sentence, idle_axis_sentences};
use crate::latex::{ESCAPES, PAPER};
use crate::plot::{COLOURS, WIDE, axes};
use crate::summary::{clock_sentence, close_call_sentence, limits_sentence, tally_sentence};
use crate::trust::trust_sentence;
use crate::unit::{LARGER_UNITS, LONG};
use crate::view::FrontView;

/// Each uses only those before it.
const SCRIPTS: [&str; 13] = [
    include_str!("script/dom.js"),
    include_str!("script/data.js"),
    include_str!("script/filter.js"),
    include_str!("script/address.js"),
    include_str!("script/view.js"),
    include_str!("script/scale.js"),
    include_str!("script/labels.js"),
    include_str!("script/plot.js"),
    include_str!("script/table.js"),
    include_str!("script/flow.js"),
    include_str!("script/panel.js"),
    include_str!("script/downloads.js"),
    include_str!("script/page.js"),
];

#[derive(Serialize)]
struct Data<'a> {
    study: &'a Outline,
    names: &'a IndexMap<String, String>,
    tally: String,
    /// What a plot or a table must say when it stands alone.
    notes: Vec<String>,
    across: Metric,
    up: Metric,
    speed: Metric,
    speedup: Metric,
    figures: IndexMap<&'a str, &'a Definition>,
    /// What the other files go by too.
    conventions: Value,
    fronts: Vec<Value>,
    /// The means are the first rows, and these are indices into the others.
    behind: &'a [Box<[usize]>],
    discovered: Value,
    columns: Columns<'a>,
}

/// With `<` escaped, no name can close the element or open a comment in it.
struct InScript;

impl serde_json::ser::Formatter for InScript {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let (before, after) =
        include_str!("page.html").split_once("{data}").expect("the page has data");
    out.write_all(before.replace("{style}", include_str!("page.css")).as_bytes())?;
    data(results).serialize(&mut serde_json::Serializer::with_formatter(&mut *out, InScript))?;
    out.write_all(after.replace("{scripts}", &SCRIPTS.join("\n")).as_bytes())
}

fn data(results: &Results) -> Data<'_> {
    let study = &results.study;
    let front = |view: FrontView| {
        let calls = view.front.close_calls.iter().map(|it| close_call_sentence(results, it));
        let row = view.any_row();
        json!({
            "name": view.front.name,
            "title": view.title(),
            "workload": (!view.is_overall()).then_some(&row.point.workload),
            "overall": study.overall_name(row.design, &row.point.options),
            "failures": failed_sentence(view),
            "closeCalls": Vec::from_iter(calls),
        })
    };
    let notes = idle_axis_sentences(results).into_iter().chain(limits_sentence(results));
    let notes = notes.chain([trust_sentence(results)]).chain(clock_sentence(results));
    let (up, across) = axes(&study.objectives);
    Data {
        study,
        names: results.names.all(),
        tally: tally_sentence(results),
        notes: notes.collect(),
        across: across[0],
        up,
        speed: study.speed(),
        speedup: study.speedup(),
        figures: figures(),
        conventions: json!({
            "colours": COLOURS.map(|it| format!("#{:02x}{:02x}{:02x}", it.0, it.1, it.2)),
            "wide": WIDE,
            "long": LONG,
            "largerUnits": LARGER_UNITS,
            "latexEscapes": *ESCAPES,
            "paper": PAPER,
            "mostFunctions": MOST_FUNCTIONS,
        }),
        fronts: FrontView::all(results).map(front).collect(),
        behind: &results.behind,
        discovered: json!(results.discovered),
        columns: Columns(results),
    }
}
