//! The keys of a core file that say what it costs.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Trust;
use crate::count::Count;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AreaKeys {
    pub kge: Option<f64>,
    pub trust: Trust,
    pub source: String,
    pub parts: IndexMap<String, PartKeys>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PartKeys {
    pub kge: f64,
    pub trust: Trust,
    pub source: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClockKeys {
    pub period_ps: Option<Count<1, 1_000_000_000>>,
    /// What the operand and write-back logic adds to a path through an extension, in picoseconds.
    pub overhead_ps: Option<Count<0, 1_000_000_000>>,
    pub trust: Trust,
    pub source: String,
}
