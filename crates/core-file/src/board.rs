//! The keys of a board file, as `docs/reference/boards.md` explains them.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Memory;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BoardFile {
    pub format: u32,
    pub extends: Option<String>,
    pub description: String,
    /// Without one, it takes a core of any.
    pub family: Option<String>,
    /// The core that it has unless another is named.
    pub core: Option<String>,
    /// The regions that a program cannot write.
    pub read_only: Vec<String>,
    /// As in a core's file, but the regions are all the memory that there is.
    pub memory: Memory,
    #[schemars(with = "IndexMap<String, IndexMap<String, serde_json::Value>>")]
    pub parameters: IndexMap<String, IndexMap<String, toml::Value>>,
    pub reset: ResetKeys,
    pub devices: IndexMap<String, DeviceKeys>,
    pub units: UnitKeys,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResetKeys {
    /// Where the core starts, if the program has anything there.
    pub pc: Option<u32>,
    /// The region at whose end the stack pointer starts.
    pub stack: Option<String>,
    /// By `NAME` or `NAME[INDEX]`.
    pub state: IndexMap<String, u32>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DeviceKeys {
    /// `NAME|FILE[:key=value,...]`.
    pub description: String,
    /// Its parameter `base`.
    pub start: u32,
    pub bytes: u32,
    /// Where each of its lines leads, as `core.N` or `DEVICE.N`.
    pub interrupts: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UnitKeys {
    /// Where the lines of added extensions lead, in turn. Any further ones share the last.
    pub interrupts: Vec<String>,
}

pub fn board_schema() -> schemars::Schema {
    coresweep_source::schema_of::<BoardFile>("board")
}
