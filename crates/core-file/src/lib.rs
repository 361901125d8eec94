//! The keys of a core file, as `docs/reference/cores.md` explains them.
//!
//! Every key has a default, because a file that extends another, a case of `when` and a setting are
//! each read alone as a whole file. What must be there in the end is checked after they are merged.

pub mod board;
mod cause;
pub mod cost_keys;
mod count;
mod interface;
pub mod keys;
pub mod lineage;
mod memory;
mod trust;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::cause::{Cause, Stalls};
use self::cost_keys::{AreaKeys, ClockKeys, EnergyKeys};
use self::count::{Count, PowerOfTwo};
pub use self::interface::Interface;
pub use self::memory::Port;
pub use self::trust::{Label, Trust};

type Cycles = Count<1, 10_000>;
type Latency = Count<1, 100>;
type DataWait = Count<0, 10_000>;
type MemoryBytes = Count<1, { 1 << 30 }>;
type FetchWait = Count<0, 250>;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CoreFile {
    pub format: u32,
    pub extends: Option<String>,
    pub description: String,
    pub family: Option<String>,
    pub isa: Vec<String>,
    pub isa_add: Vec<String>,
    pub isa_remove: Vec<String>,
    #[schemars(with = "IndexMap<String, IndexMap<String, serde_json::Value>>")]
    pub parameters: IndexMap<String, IndexMap<String, toml::Value>>,
    pub ports: Ports,
    pub area: AreaKeys,
    pub clock: ClockKeys,
    pub energy: EnergyKeys,
    pub trust: TrustKeys,
    pub pipeline: PipelineKeys,
    pub fetch: FetchKeys,
    pub timing: IndexMap<String, ClassKeys>,
    pub mnemonics: IndexMap<String, ClassKeys>,
    pub memory: Memory,
    pub predictor: PredictorKeys,
    #[schemars(with = "IndexMap<String, serde_json::Value>")]
    pub design: IndexMap<String, toml::Value>,
    pub when: IndexMap<String, IndexMap<String, CoreFile>>,
}

/// The keys of [`CoreFile`] that hold further keys.
pub const TABLES: [&str; 14] = [
    "parameters",
    "ports",
    "area",
    "clock",
    "energy",
    "trust",
    "pipeline",
    "fetch",
    "timing",
    "mnemonics",
    "memory",
    "predictor",
    "design",
    "when",
];

/// The ports of the register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ports {
    pub read: u8,
    pub write: u8,
}

impl Default for Ports {
    fn default() -> Ports {
        Ports { read: 2, write: 1 }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TrustKeys {
    pub timing: Trust,
    pub source: String,
    /// The label does not hold for a run that takes an interrupt.
    pub except_interrupts: bool,
    /// The other values of a key for which the label holds.
    #[schemars(with = "IndexMap<String, Vec<serde_json::Value>>")]
    pub also_for: IndexMap<String, Vec<toml::Value>>,
    /// The descriptions with which it holds too, of those that are built into the core.
    pub also_with: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PipelineKeys {
    pub kind: PipelineKind,
    pub decode_stage: bool,
    pub forwarding: bool,
    pub writeback_latency: Latency,
    pub ordered_writes: bool,
    pub stale_operands: bool,
    pub coprocessor_port: bool,
    pub interface: Option<Interface>,
    pub early: EarlyKeys,
}

impl Default for PipelineKeys {
    fn default() -> PipelineKeys {
        PipelineKeys {
            kind: PipelineKind::Overlapped,
            decode_stage: false,
            forwarding: true,
            writeback_latency: Count(2),
            ordered_writes: false,
            stale_operands: false,
            coprocessor_port: false,
            interface: None,
            early: EarlyKeys::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PipelineKind {
    Overlapped,
    Lockstep,
    Sequential,
}

/// How many cycles sooner than an ordinary operand a register is needed, by what it is for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EarlyKeys {
    pub load_address: Count<-8, 8>,
    pub store_address: Count<-8, 8>,
    pub store_data: Count<-8, 8>,
    pub condition: Count<-8, 8>,
    pub target: Count<-8, 8>,
    pub unforwarded: Count<-8, 8>,
}

impl EarlyKeys {
    pub fn most(&self) -> i32 {
        let roles = [
            self.load_address,
            self.store_address,
            self.store_data,
            self.condition,
            self.target,
            self.unforwarded,
        ];
        roles.into_iter().map(i32::from).fold(0, i32::max)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FetchKeys {
    pub word_bytes: Count<1, 16>,
    pub buffer_words: Count<0, 16>,
    pub aligner: Aligner,
    pub repeats_misaligned_target: bool,
    pub completes_target: bool,
}

impl Default for FetchKeys {
    fn default() -> FetchKeys {
        FetchKeys {
            word_bytes: Count(4),
            buffer_words: Count(0),
            aligner: Aligner::Queue,
            repeats_misaligned_target: false,
            completes_target: false,
        }
    }
}

/// How instructions are cut out of the prefetched words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Aligner {
    /// Straight from the first two words in the buffer.
    Queue,
    /// A word leaves the buffer when it is first used, and a register keeps the rest of it.
    Register,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClassKeys {
    pub cycles: Option<Cycles>,
    pub extra: Option<String>,
    pub latency: Option<Latency>,
    pub taken: Option<Cycles>,
    pub redirect: Stage,
    pub flush: bool,
    pub drains: bool,
    pub halts_access: bool,
    pub refetch: bool,
    pub interruptible: bool,
    pub busy: Count<0, 250>,
    pub cause: Option<Cause>,
}

impl ClassKeys {
    /// With those keys of `own` that are `given`.
    #[must_use]
    pub fn overridden_by(&self, own: &ClassKeys, given: impl Fn(&str) -> bool) -> ClassKeys {
        let of = |key| if given(key) { own } else { self };
        ClassKeys {
            cycles: of("cycles").cycles,
            extra: of("extra").extra.clone(),
            latency: of("latency").latency,
            taken: of("taken").taken,
            redirect: of("redirect").redirect,
            flush: of("flush").flush,
            drains: of("drains").drains,
            halts_access: of("halts_access").halts_access,
            refetch: of("refetch").refetch,
            interruptible: of("interruptible").interruptible,
            busy: of("busy").busy,
            cause: of("cause").cause,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Decode,
    #[default]
    Execute,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    pub data_wait: DataWait,
    pub fetch_wait: FetchWait,
    /// The least size of the memory for code, and of that for data.
    pub program_bytes: Option<MemoryBytes>,
    pub data_bytes: Option<MemoryBytes>,
    pub misaligned: Misaligned,
    pub arbiter: Arbiter,
    pub regions: IndexMap<String, Region>,
    pub instruction_cache: CacheKeys,
    pub data_cache: CacheKeys,
    /// The regions are a board's: all else is devices, which are never cached.
    #[serde(skip)]
    pub is_boards: bool,
}

/// Who gets the bus when the core and a bus master both want it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Arbiter {
    /// The one that did not have it last.
    #[default]
    RoundRobin,
    CoreFirst,
    UnitFirst,
}

/// What becomes of a load or store that is not aligned to its size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Misaligned {
    #[default]
    Hardware,
    Trap,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Region {
    pub start: u32,
    pub bytes: u32,
    pub data_wait: Option<DataWait>,
    pub fetch_wait: Option<FetchWait>,
    pub cached: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CacheKeys {
    pub bytes: PowerOfTwo<0, { 1 << 24 }>,
    pub ways: PowerOfTwo<1, 64>,
    pub line_bytes: PowerOfTwo<4, 1024>,
    pub miss_cycles: Count<0, 10_000>,
    pub write_through: bool,
}

impl Default for CacheKeys {
    fn default() -> CacheKeys {
        let (bytes, ways, line_bytes) = (PowerOfTwo(0), PowerOfTwo(1), PowerOfTwo(16));
        CacheKeys { bytes, ways, line_bytes, miss_cycles: Count(6), write_through: false }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PredictorKeys {
    pub kind: PredictorKind,
    pub counters: PowerOfTwo<1, { 1 << 16 }>,
    pub targets: PowerOfTwo<1, { 1 << 16 }>,
}

impl Default for PredictorKeys {
    fn default() -> PredictorKeys {
        let (counters, targets) = (PowerOfTwo(128), PowerOfTwo(16));
        PredictorKeys { kind: PredictorKind::None, counters, targets }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PredictorKind {
    None,
    Static,
    Bimodal,
}

pub fn core_schema() -> schemars::Schema {
    coresweep_source::schema_of::<CoreFile>("core")
}
