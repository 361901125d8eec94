//! What a front lacks. Every table and plot says so, lest a missing rival seem to have lost.

use coresweep_explore::Results;
use indexmap::IndexSet;

use crate::text::count;
use crate::view::point_name;
use crate::view::{FrontView, Row};

const MOST_NAMED: usize = 4;

pub fn failed_sentence(view: FrontView) -> Option<String> {
    let failed = view.failed();
    let name = |&row: &Row| {
        let workload = if view.is_overall() {
            format!("{}, ", view.results.names.of(&row.point.workload))
        } else {
            String::new()
        };
        format!("{} ({workload}{})", point_name(view.results, row), row.point.outcome.status())
    };
    let named = Vec::from_iter(failed.iter().take(MOST_NAMED).map(name)).join("; ");
    let rest = match failed.len() {
        0 => return None,
        1..=MOST_NAMED => String::new(),
        all => format!("; and {} more in results.csv", all - MOST_NAMED),
    };
    Some(format!("{} failed: {named}{rest}.", count(failed.len(), "point")))
}

pub fn idle_axis_sentences(results: &Results) -> Vec<String> {
    let axes: IndexSet<&String> = results.idle_axes.iter().map(|it| &it.axis).collect();
    let sentence = |axis: &String| {
        let idle = results.idle_axes.iter().filter(|it| it.axis == *axis);
        let names: Vec<String> = idle.map(|it| format!("{}:{}", it.workload, it.variant)).collect();
        let rest = if names.len() > MOST_NAMED { " and others" } else { "" };
        let names = names[..names.len().min(MOST_NAMED)].join(", ");
        format!("{axis} changes nothing in {names}{rest}: each value builds the same program.")
    };
    axes.into_iter().map(sentence).collect()
}
