//! `report.html`: one file with its style, its script and its data, which asks for nothing else.
//!
//! Users' text enters only through the JSON data, and the script shows it only as text nodes.

mod packed;

use std::io::{self, Write};

use coresweep_explore::{Definition, Metric, Results};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use self::packed::Columns;
use crate::data::figures;
use crate::gaps::{failed_sentence, idle_axis_sentences};
use crate::plot::{COLOURS, WIDE, upright_axis};
use crate::summary::{clock_sentence, close_call_sentence, limits_sentence, tally_sentence};
use crate::trust::trust_sentence;
use crate::view::FrontView;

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
    let scripts = [include_str!("data.js"), include_str!("chart.js"), include_str!("page.js")];
    out.write_all(before.replace("{style}", include_str!("page.css")).as_bytes())?;
    data(results).serialize(&mut serde_json::Serializer::with_formatter(&mut *out, InScript))?;
    out.write_all(after.replace("{scripts}", &scripts.concat()).as_bytes())
}

fn data(results: &Results) -> Data<'_> {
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
        columns: Columns(results),
    }
}
