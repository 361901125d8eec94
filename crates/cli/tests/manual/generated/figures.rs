//! The figures of a result, the causes of stalls and the labels of trust.

use coresweep_machine::Trust;
use serde_json::Value;

use super::keys::choices;
use super::{code, items, listed, table, text};
use crate::support::coresweep;

const FIGURES: &str = "# What a result holds

## Figures

A figure has the same name in a study's `objectives` and `limits`, in [its results](results.md), and in a paper's
formulas. `coresweep list figures` prints them too. \"The region\" is the [measured
region](workloads.md#what-is-measured). A figure is as trustworthy as the least of the [labels](#trust-labels) that
it rests on; one that rests on none is counted exactly.";

const CAUSES: &str = "## Stall causes

Each cycle either retires an instruction or is booked to one of these causes, so they add up to the cycles of a run.";

const LABELS: &str = "## Trust labels

These run from the least trusted to the most. A core's file gives a label by its key, and reports print its words. A
label falls to `estimated` when a later file or a setting changes what was checked.";

pub fn page() -> Vec<String> {
    let figures = coresweep(&["list", "figures", "--json"]).json();
    let figure = |it: &Value| {
        let labels = listed(items(&it["rests_on"]).iter().map(text));
        [
            code(text(&it["name"])),
            text(&it["unit"]),
            text(&it["better"]),
            labels,
            text(&it["meaning"]),
        ]
    };
    let definitions = &coresweep(&["schema", "core"]).json()["definitions"];
    let cause = |(key, meaning): (&Value, String)| [code(text(key)), meaning];
    let label = |(key, meaning): (&Value, String)| {
        let words = serde_json::from_value::<Trust>(key.clone()).unwrap().to_string();
        [code(text(key)), words, meaning]
    };
    vec![
        FIGURES.into(),
        table(
            ["Figure", "Unit", "Better", "Rests on", "Meaning"],
            items(&figures).iter().map(figure),
        ),
        CAUSES.into(),
        table(["Cause", "Meaning"], choices(&definitions["Cause"]).into_iter().map(cause)),
        LABELS.into(),
        table(
            ["Key", "Printed as", "Meaning"],
            choices(&definitions["Trust"]).into_iter().map(label),
        ),
    ]
}
