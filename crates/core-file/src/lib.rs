//! The keys of a core file. Their comments are their meanings in the schema, and so in the manual.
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
use serde::{Deserialize, Serialize};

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
    /// A shipped core or a file, whose keys this file overrides one by one.
    pub extends: Option<String>,
    /// One line, for `coresweep list cores`.
    pub description: String,
    /// Which of an extension's encodings it takes, such as `"rv32"`.
    pub family: Option<String>,
    /// The descriptions of its instructions, each as `NAME` or `FILE`, with `:key=value,...` for
    /// parameters.
    pub isa: Vec<String>,
    /// Descriptions to add to the list that it inherits.
    pub isa_add: Vec<String>,
    /// Descriptions to take out of the list that it inherits.
    pub isa_remove: Vec<String>,
    /// The parameters of its descriptions, as `parameters.DESCRIPTION.KEY`. Each is a whole number,
    /// `true` or `false`.
    #[schemars(with = "IndexMap<String, IndexMap<String, serde_json::Value>>")]
    pub parameters: IndexMap<String, IndexMap<String, toml::Value>>,
    /// The ports of the register file. An extension that needs more pays for them.
    pub ports: Ports,
    /// The area of the core as this file has it. Whatever is changed later is priced on top.
    pub area: AreaKeys,
    /// The clock of the core as this file has it.
    pub clock: ClockKeys,
    /// What the core's work costs, in picojoules. Without this table, it is priced as a typical
    /// core of its area.
    pub energy: EnergyKeys,
    /// How far the core's cycles can be trusted.
    pub trust: TrustKeys,
    /// How instructions overlap, and when they wait for each other.
    pub pipeline: PipelineKeys,
    /// How instructions get from memory to the decoder.
    pub fetch: FetchKeys,
    /// The timing of each class of instructions, as `[timing.CLASS]`.
    pub timing: IndexMap<String, ClassKeys>,
    /// The timing of one instruction, as `[mnemonics.MNEMONIC]`. It keeps its class's value for any
    /// key that is left out.
    pub mnemonics: IndexMap<String, ClassKeys>,
    /// The memories and caches around the core.
    pub memory: Memory,
    /// The branch predictor. A wrong guess costs the class's `taken`, whichever way the branch
    /// went.
    pub predictor: PredictorKeys,
    /// Keys of your own, which exist only for `when` to choose by.
    #[schemars(with = "IndexMap<String, serde_json::Value>")]
    pub design: IndexMap<String, toml::Value>,
    /// `[when."KEY".VALUE]` holds any keys of a core file, which apply while `KEY` has that value.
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
    /// The registers that can be read in one cycle.
    pub read: u8,
    /// The registers that can be written in one cycle.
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
    /// The label of its cycles.
    pub timing: Trust,
    /// Where its timing comes from.
    pub source: String,
    /// The label does not cover interrupts, so a run that takes one warns.
    pub except_interrupts: bool,
    /// Other values of a key that the label covers, such as `{ "memory.data_wait" = [1, 2] }`.
    #[schemars(with = "IndexMap<String, Vec<serde_json::Value>>")]
    pub also_for: IndexMap<String, Vec<toml::Value>>,
    /// Extensions with a `part` that the label covers, such as `["rv32f"]`.
    pub also_with: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PipelineKeys {
    /// The kind of pipeline.
    pub kind: PipelineKind,
    /// The next instruction waits in a stage of its own while a long one runs.
    pub decode_stage: bool,
    /// Results bypass the register file. If not, no latency is less than `writeback_latency`.
    pub forwarding: bool,
    /// The latency of a result that goes through the register file.
    pub writeback_latency: Latency,
    /// A write waits for a slower write to the same register.
    pub ordered_writes: bool,
    /// An empty decode stage still stalls on the operands of the instruction that has left it.
    pub stale_operands: bool,
    /// Added instructions go through a port, so none but a jump is quicker than the class `custom`.
    pub coprocessor_port: bool,
    /// The standard that this port follows. All that it can carry is timed as the class `custom`.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PipelineKind {
    /// In order, and at best one instruction in each cycle.
    Overlapped,
    /// As in VexRiscv, a stage that halts stops all the stages before it.
    Lockstep,
    /// One instruction at a time, with one memory port.
    Sequential,
}

/// How many cycles sooner than an ordinary operand a register is needed, by what it is for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EarlyKeys {
    /// For the address of a load.
    pub load_address: Count<-8, 8>,
    /// For the address of a store.
    pub store_address: Count<-8, 8>,
    /// For the data of a store.
    pub store_data: Count<-8, 8>,
    /// For the condition of a branch.
    pub condition: Count<-8, 8>,
    /// For the target of a jump.
    pub target: Count<-8, 8>,
    /// For a read that a description marks as `unforwarded`.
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
    /// The width of one fetch.
    pub word_bytes: Count<1, 16>,
    /// The size of an overlapped pipeline's prefetch buffer, which is 2 words or more. With 0 there
    /// is none: each word costs its wait states, and alignment is free.
    pub buffer_words: Count<0, 16>,
    pub aligner: Aligner,
    /// With fetch wait states, a taken branch may fetch a misaligned target twice, as on PicoRV32.
    pub repeats_misaligned_target: bool,
    /// A jump that waits in decode also fetches the second word of a target that straddles two.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    /// How long it occupies the pipeline. By default as for the class `alu`, or else 1.
    pub cycles: Option<Cycles>,
    /// Further cycles, as an expression of the description language in the class's operands. `""`
    /// removes an inherited one.
    pub extra: Option<String>,
    /// A reader right behind it stalls for `latency - 1` cycles. By default as for the class `alu`,
    /// or else 1.
    pub latency: Option<Latency>,
    /// Its cycles in all when it jumps, which are never fewer than `cycles`. By default `cycles`,
    /// and the penalty of the class `branch`.
    pub taken: Option<Cycles>,
    /// The stage from which it asks for its target. With `decode` it asks as soon as it has its
    /// operands, even while the instruction before it still runs; the class `interrupt` then waits
    /// for an instruction to replace.
    pub redirect: Stage,
    /// Nothing is decoded behind it until it ends.
    pub flush: bool,
    /// It waits in execute until the later stages are empty.
    pub drains: bool,
    /// A load or store right behind it waits a cycle.
    pub halts_access: bool,
    /// It costs `taken`, as if it jumped to the next instruction.
    pub refetch: bool,
    /// An interrupt can begin in its last cycle, if it jumps or takes several.
    pub interruptible: bool,
    /// The cycles for which it occupies a unit beside the pipeline. Every class with `busy` waits
    /// for that one unit.
    pub busy: Count<0, 250>,
    /// What its cycles are booked as. The standard classes have a default; a class of your own must
    /// give one, such as `"extension"`.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Decode,
    #[default]
    Execute,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    /// The wait states of each load and store.
    pub data_wait: DataWait,
    /// The wait states of each fetched word.
    pub fetch_wait: FetchWait,
    /// The size of the memory for code, which sets its energy and its access time. It does not
    /// limit a program. By default 32 KiB.
    pub program_bytes: Option<MemoryBytes>,
    /// The same for the memory for data.
    pub data_bytes: Option<MemoryBytes>,
    pub misaligned: Misaligned,
    pub arbiter: Arbiter,
    /// Ranges of addresses with timing of their own. There may be 64, and they may not overlap.
    pub regions: IndexMap<String, Region>,
    /// The cache for fetches.
    pub instruction_cache: CacheKeys,
    /// The cache for loads and stores.
    pub data_cache: CacheKeys,
    /// The regions are a board's: all else is devices, which are never cached.
    #[serde(skip)]
    pub is_boards: bool,
}

/// Who gets the bus when the core and a bus master both want it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Arbiter {
    /// The one that did not have it last.
    #[default]
    RoundRobin,
    /// The core, even if the master starves.
    CoreFirst,
    /// The master, even if the core starves.
    UnitFirst,
}

/// What becomes of a load or store that is not aligned to its size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Misaligned {
    /// It is carried out, as two accesses if it crosses a word.
    #[default]
    Hardware,
    /// It traps.
    Trap,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Region {
    /// Its first address.
    pub start: u32,
    /// Its length.
    pub bytes: u32,
    /// The wait states of a load or store here. By default those of `[memory]`.
    pub data_wait: Option<DataWait>,
    /// The wait states of a fetch here. By default those of `[memory]`.
    pub fetch_wait: Option<FetchWait>,
    /// Whether it goes through the caches. By default it does.
    pub cached: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CacheKeys {
    /// Its size. With 0 there is no cache.
    pub bytes: PowerOfTwo<0, { 1 << 24 }>,
    /// The lines in each set.
    pub ways: PowerOfTwo<1, 64>,
    /// The size of a line.
    pub line_bytes: PowerOfTwo<4, 1024>,
    /// A miss costs this, and the wait states of each word in the line. A word is one fetch, or
    /// four bytes of data.
    pub miss_cycles: Count<0, 10_000>,
    /// For the data cache: every store goes to memory, and none fills a line.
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
    /// How it guesses.
    pub kind: PredictorKind,
    /// The entries in a bimodal predictor's table of counters.
    pub counters: PowerOfTwo<1, { 1 << 16 }>,
    /// The entries in its target buffer.
    pub targets: PowerOfTwo<1, { 1 << 16 }>,
}

impl Default for PredictorKeys {
    fn default() -> PredictorKeys {
        let (counters, targets) = (PowerOfTwo(128), PowerOfTwo(16));
        PredictorKeys { kind: PredictorKind::None, counters, targets }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PredictorKind {
    /// There is no predictor.
    None,
    /// Backward branches are taken, at the cost of a `jump`.
    Static,
    /// Two-bit counters and a target buffer, with which a right guess is free.
    Bimodal,
}

pub fn core_schema() -> schemars::Schema {
    coresweep_source::schema_of::<CoreFile>("core")
}
