//! A study file as it is written.

use std::num::NonZeroU64;

use coresweep_source::Spanned;
use coresweep_workload::Until;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Metric;

/// A table whose keys are the user's own. A key with a dot may have been read as nested tables.
pub type Keyed = IndexMap<Spanned<String>, toml::Value>;
/// What a schema can say of one.
type AnyTable = IndexMap<String, serde_json::Value>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StudyFile {
    /// The version of this format.
    #[serde(rename = "format")]
    #[schemars(range(min = 1, max = 1))]
    _format: u32,
    /// One line, for `list` and the reports.
    #[serde(default)]
    pub description: String,
    /// Shipped names, or core files.
    pub cores: Spanned<Vec<Spanned<String>>>,
    /// Each core is tried on each. Without any, programs get RAM wherever they need it.
    pub boards: Option<Spanned<Vec<Spanned<String>>>>,
    /// The choices to try. Each is a list of extensions that are added together, written as for
    /// `--ext`. Without this key there is one choice, with no extension.
    #[schemars(with = "Option<Vec<Vec<String>>>")]
    pub extensions: Option<Spanned<Vec<Spanned<toml::Value>>>>,
    /// Up to 10 more extensions. Each choice is tried with every subset of them, the empty one too.
    pub subsets: Option<Spanned<Vec<Spanned<String>>>>,
    /// Shipped names, folders with a `workload.toml`, or plain programs. `NAME:VARIANT` takes one variant.
    pub workloads: Spanned<Vec<Spanned<String>>>,
    /// The figures that a front optimises. Without this key: `time_ns`, `code_bytes` and `area_kge`.
    pub objectives: Option<Spanned<Vec<Spanned<Metric>>>>,
    /// Axes, or `"core"`, that are given and not chosen. Each value has a front of its own.
    #[serde(default)]
    pub conditions: Vec<Spanned<String>>,
    /// Where a run is stopped and listed as `cycle_limit`. Without this key, at 10,000,000,000.
    pub max_cycles: Option<NonZeroU64>,
    /// Where the runs of plain programs end, and of workloads that have an `until` of their own.
    pub until: Option<Spanned<Until>>,
    /// Give each workload a variant `applied`: its baseline, rewritten to use each machine's
    /// extensions. If the study names variants and not the baseline, it is made from the first
    /// that needs no extension.
    pub apply: Option<Spanned<bool>>,
    /// Count the memories for code and data in each point's area, each as large as the program needs.
    #[serde(default)]
    pub count_memory: bool,
    /// The settings to sweep, each with a list or a range of values.
    #[serde(default)]
    #[schemars(with = "AnyTable")]
    pub axes: Keyed,
    /// Selectors of the points that are not run.
    #[serde(default)]
    #[schemars(with = "Vec<AnyTable>")]
    pub exclude: Vec<Spanned<Keyed>>,
    /// The most that a figure may be, or the least for a throughput. A point past a limit is
    /// listed, but kept off the front.
    #[serde(default)]
    pub limits: IndexMap<Metric, Spanned<f64>>,
    /// A selector of the points that can be a front's baseline. Without it, the best plain build is.
    #[schemars(with = "Option<AnyTable>")]
    pub baseline: Option<Spanned<Keyed>>,
    /// Each workload's share of the overall front. One that is not named has 1.
    #[serde(default)]
    pub weights: IndexMap<Spanned<String>, Spanned<f64>>,
    /// What tables, plots and the page call a core, board, extension, workload, variant or axis.
    /// A whole choice of extensions is written as `"a+b"`.
    #[serde(default)]
    #[schemars(with = "AnyTable")]
    pub names: Keyed,
    /// Areas and delays from your own synthesis, which replace the estimates.
    #[serde(default)]
    pub synthesised: Vec<SynthesisedFile>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SynthesisedFile {
    /// A selector, with tests of the core, the extensions and their axes.
    #[schemars(with = "AnyTable")]
    pub machine: Spanned<Keyed>,
    /// The whole machine's area.
    pub area_kge: Option<Spanned<f64>>,
    /// In place of `area_kge`: what its extensions add to the core.
    pub added_kge: Option<Spanned<f64>>,
    /// The whole machine's period.
    pub clock_ps: Option<Spanned<f64>>,
    /// In place of `clock_ps`: the longest path in its extensions' Verilog. The interface and the
    /// core's overhead are added.
    pub delay_ps: Option<Spanned<f64>>,
    /// Where the figure is from. It names the area's item in the reports.
    #[serde(default)]
    pub source: String,
}

pub fn study_schema() -> schemars::Schema {
    coresweep_source::schema_of::<StudyFile>("study")
}
