//! A paper's file as it is written.

use coresweep_source::Spanned;
use coresweep_workload::Region;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Basis;
use crate::Value;

pub type Formula = Spanned<String>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PaperFile {
    #[serde(rename = "format")]
    #[schemars(range(min = 1, max = 1))]
    _format: u32,
    /// The paper.
    pub citation: String,
    /// Another paper, if the figures are taken from its tables. It is then their `paper` in JSON.
    pub quoted_in: Option<String>,
    /// The paper's errors that no figure points out.
    #[serde(default)]
    pub errors: Vec<String>,
    /// Numbers by name, for formulas. `--set NAME=VALUE` changes one.
    #[serde(default)]
    pub constants: IndexMap<String, f64>,
    /// Our machine and program for each of the paper's designs.
    #[serde(default)]
    pub designs: IndexMap<String, DesignFile>,
    /// Our workload for each of the paper's. Without an entry, it is the one of the same name.
    #[serde(default)]
    pub workloads: IndexMap<String, WorkloadFile>,
    /// The published figures. Each entry is one metric of one table, for some designs and
    /// workloads.
    pub figures: Vec<FigureFile>,
}

/// Our machine and program for one of the paper's designs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesignFile {
    /// A shipped core or a core file.
    pub core: String,
    /// What is added to it, each as for `--ext`.
    #[serde(default)]
    pub extensions: Vec<String>,
    /// Changes to it, each as for `--set`.
    #[serde(default)]
    pub settings: IndexMap<String, Value>,
    /// What it runs for the paper's workloads that name nothing else.
    pub workload: Option<String>,
    /// The variant of the workload that it runs.
    pub variant: Option<String>,
    /// Constants of this design, which come before the file's.
    #[serde(default)]
    pub constants: IndexMap<String, f64>,
}

/// Our workload for one of the paper's. Without an entry, it is the one of the same name.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkloadFile {
    /// Our workload, if its name differs.
    pub run: Option<String>,
    /// What to measure, in place of the workload's own region.
    pub region: Option<Region>,
    /// The lengths of its inputs.
    #[serde(default)]
    pub input_bytes: IndexMap<String, u32>,
    /// Constants of this workload, which come before the file's.
    #[serde(default)]
    pub constants: IndexMap<String, f64>,
}

/// One metric of one table, for some designs and workloads.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FigureFile {
    /// The paper's name for the table.
    pub table: String,
    /// A name for what is measured.
    pub metric: String,
    /// Its unit.
    pub unit: String,
    /// The designs that it has values for.
    pub designs: Vec<String>,
    /// For each workload, or for `"-"` if it depends on none, a value for each design. `nan` is a
    /// cell that the paper leaves empty.
    #[schemars(with = "IndexMap<String, Vec<Option<f64>>>")]
    pub published: IndexMap<String, Spanned<Vec<f64>>>,
    pub basis: Spanned<Basis>,
    /// A formula for our figure, unless the basis is `quoted`.
    pub ours: Option<Formula>,
    /// A formula for the right value, where the paper has an error.
    pub corrected: Option<Formula>,
    pub compare: Option<CompareFile>,
    /// How far ours may differ; 0 means exact. Without one, the two are only shown.
    pub tolerance_percent: Option<f64>,
    /// What else a reader needs to know.
    pub note: Option<String>,
    /// A sentence on the error that `corrected` mends.
    pub error: Option<String>,
    /// Values to show under the figure. Later formulas may use their names.
    #[serde(default)]
    pub derived: IndexMap<String, DerivedFile>,
}

/// A value that follows from the figure by formula.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DerivedFile {
    /// What it is, in words.
    pub what: String,
    /// Its unit.
    #[serde(default)]
    pub unit: String,
    /// Its formula.
    pub formula: Formula,
}

/// What to compare when the figure itself is not comparable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CompareFile {
    /// What is compared, in words.
    pub what: String,
    /// A formula for the paper's side.
    pub published: Formula,
    /// A formula for our side.
    pub ours: Formula,
}

pub fn paper_schema() -> schemars::Schema {
    coresweep_source::schema_of::<PaperFile>("paper")
}
