//! The keys of a board file. Their comments are their meanings in the schema, and so in the manual.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Memory;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BoardFile {
    pub format: u32,
    /// A shipped board or a file, whose keys this file overrides one by one.
    pub extends: Option<String>,
    /// One line, for `coresweep list boards`.
    pub description: String,
    /// The family of the cores that it takes. Without one, it takes a core of any.
    pub family: Option<String>,
    /// The core that it has unless another is named.
    pub core: Option<String>,
    /// The regions in which a store stops the run.
    pub read_only: Vec<String>,
    /// Keys that replace the core's own, and that `--set` replaces in turn. Here the regions are
    /// all the memory that there is, and only they are cached.
    pub memory: Memory,
    /// Parameters of the core's descriptions, which replace those in the core's file.
    #[schemars(with = "IndexMap<String, IndexMap<String, serde_json::Value>>")]
    pub parameters: IndexMap<String, IndexMap<String, toml::Value>>,
    /// The state in which a run begins. A program on a board gets no arguments.
    pub reset: ResetKeys,
    /// The devices, of which there may be 64. `--set NAME.PARAMETER=VALUE` reaches each by its name
    /// here.
    pub devices: IndexMap<String, DeviceKeys>,
    /// How added extensions are wired.
    pub units: UnitKeys,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResetKeys {
    /// Where the core starts, if the program has anything there. Otherwise it starts at the
    /// program's entry point.
    pub pc: Option<u32>,
    /// The region at whose end the stack pointer starts. By default it starts 16 bytes below the
    /// end of the last region that can be written.
    pub stack: Option<String>,
    /// Values of up to 32 bits for any `state` of a description, as in `mtimecmp = 0` or `"x[10]" =
    /// 1`.
    pub state: IndexMap<String, u32>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DeviceKeys {
    /// A shipped device or a file, with any parameters as for `--ext`. One file may serve several
    /// devices.
    pub description: String,
    /// Its first address, which is given to the description as its parameter `base`.
    pub start: u32,
    /// How many addresses it takes.
    pub bytes: u32,
    /// Where each of its lines leads: `core.N` is bit `N` of `mip`, and `DEVICE.N` is an input of
    /// another device. Lines to one input are ORed.
    pub interrupts: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UnitKeys {
    /// Where the lines of added extensions lead, in turn. Any further ones share the last. By
    /// default, and without a board, they lead to `core.11`.
    pub interrupts: Vec<String>,
}

pub fn board_schema() -> schemars::Schema {
    coresweep_source::schema_of::<BoardFile>("board")
}
