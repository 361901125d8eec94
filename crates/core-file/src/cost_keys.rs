//! The keys of a core file that say what it costs.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::count::Count;
use crate::{Cause, Trust};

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

/// In picojoules. Each cycle costs `cycle_pj`, and all else comes on top of that.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnergyKeys {
    pub cycle_pj: Option<f64>,
    /// For each instruction of a class.
    pub class_pj: IndexMap<String, f64>,
    /// What an instruction with this mnemonic costs beyond its class.
    pub mnemonic_pj: IndexMap<String, f64>,
    /// For each cycle that is lost to a cause.
    pub stall_pj: IndexMap<Cause, f64>,
    pub register_read_pj: f64,
    pub negative_constant_pj: f64,
    pub leakage_uw: Option<f64>,
    pub process: String,
    pub trust: Trust,
    pub source: String,
}
