//! The keys of a core file that say what it costs.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::count::Count;
use crate::{Cause, Trust};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AreaKeys {
    /// Its area, in thousands of gates. A core that extends nothing must give it.
    pub kge: Option<f64>,
    /// The label of that figure.
    pub trust: Trust,
    /// Where that figure comes from.
    pub source: String,
    /// More area, which `coresweep area` lists under these names.
    pub parts: IndexMap<String, PartKeys>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PartKeys {
    /// The part's area.
    pub kge: f64,
    /// The label of that figure.
    pub trust: Trust,
    /// Where that figure comes from.
    pub source: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClockKeys {
    /// Its period, in picoseconds. Without one, it follows from the core's structure.
    pub period_ps: Option<Count<1, 1_000_000_000>>,
    /// What the operand and write-back logic adds to a path through an extension. By default 243,
    /// or 486 if one cycle both decodes and executes.
    pub overhead_ps: Option<Count<0, 1_000_000_000>>,
    /// The label of the period.
    pub trust: Trust,
    /// Where the period comes from.
    pub source: String,
}

/// In picojoules. Each cycle costs `cycle_pj`, and all else comes on top of that.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnergyKeys {
    /// For every cycle, stalled or not. The table must have it, and all else comes on top.
    pub cycle_pj: Option<f64>,
    /// For each instruction of a class. A class that is left out costs as its like (`mulh` as
    /// `mul`, `rotate` as `shift`, `jump_register` as `jump`, `atomic` as `load`), or else as
    /// `alu`.
    pub class_pj: IndexMap<String, f64>,
    /// What an instruction with this mnemonic costs beyond its class. Quote a name with a dot, as
    /// in `mnemonic_pj."c.xor"`.
    pub mnemonic_pj: IndexMap<String, f64>,
    /// For each cycle that is lost to a cause.
    pub stall_pj: IndexMap<Cause, f64>,
    /// For each register that an instruction reads.
    pub register_read_pj: f64,
    /// For each instruction whose immediate is negative.
    pub negative_constant_pj: f64,
    /// What the core leaks, in microwatts. By default it follows from the area.
    pub leakage_uw: Option<f64>,
    /// The process and voltage, which are shown with the figure.
    pub process: String,
    /// The label of these prices.
    pub trust: Trust,
    /// Where they come from.
    pub source: String,
}
