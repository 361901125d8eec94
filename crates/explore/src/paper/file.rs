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
    pub citation: String,
    /// Another paper, if the figures are taken from its tables.
    pub quoted_in: Option<String>,
    /// The errors that no figure below points out.
    #[serde(default)]
    pub errors: Vec<String>,
    #[serde(default)]
    pub constants: IndexMap<String, f64>,
    #[serde(default)]
    pub designs: IndexMap<String, DesignFile>,
    #[serde(default)]
    pub workloads: IndexMap<String, WorkloadFile>,
    pub figures: Vec<FigureFile>,
}

/// Our machine and program for one of the paper's designs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesignFile {
    pub core: String,
    #[serde(default)]
    pub extensions: Vec<String>,
    #[serde(default)]
    pub settings: IndexMap<String, Value>,
    /// What it runs for the paper's workloads that name nothing else.
    pub workload: Option<String>,
    pub variant: Option<String>,
    #[serde(default)]
    pub constants: IndexMap<String, f64>,
}

/// Our workload for one of the paper's. Without an entry, it is the one of the same name.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkloadFile {
    pub run: Option<String>,
    pub region: Option<Region>,
    #[serde(default)]
    pub input_bytes: IndexMap<String, u32>,
    #[serde(default)]
    pub constants: IndexMap<String, f64>,
}

/// One metric of one table, for some designs and workloads.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FigureFile {
    pub table: String,
    pub metric: String,
    pub unit: String,
    pub designs: Vec<String>,
    /// By workload, a value for each design. `nan` is a cell that the paper leaves empty.
    #[schemars(with = "IndexMap<String, Vec<Option<f64>>>")]
    pub published: IndexMap<String, Spanned<Vec<f64>>>,
    pub basis: Spanned<Basis>,
    pub ours: Option<Formula>,
    pub corrected: Option<Formula>,
    pub compare: Option<CompareFile>,
    pub tolerance_percent: Option<f64>,
    pub note: Option<String>,
    pub error: Option<String>,
    #[serde(default)]
    pub derived: IndexMap<String, DerivedFile>,
}

/// A value that follows from the figure by formula.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DerivedFile {
    pub what: String,
    #[serde(default)]
    pub unit: String,
    pub formula: Formula,
}

/// What to compare when the figure itself is not comparable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CompareFile {
    pub what: String,
    pub published: Formula,
    pub ours: Formula,
}

pub fn paper_schema() -> schemars::Schema {
    coresweep_source::schema_of::<PaperFile>("paper")
}
