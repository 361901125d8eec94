//! The reasons for which a core spends a cycle without retiring an instruction.

use std::fmt;

use enum_map::{Enum, EnumMap};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Enum,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The cycles that every instruction takes on a core that does not overlap them.
    Execute,
    /// Waiting for an instruction to arrive from memory.
    Fetch,
    /// The further fetch for an instruction that straddles two words.
    MisalignedFetch,
    /// A miss in the instruction cache, or the waits of a fetch that goes past it.
    InstructionCache,
    /// Waiting for a register that a load has yet to write.
    LoadUse,
    /// Waiting for a register that any other instruction has yet to write.
    DataHazard,
    /// Waiting for the register that holds a jump's target.
    JumpRegister,
    /// The further cycles of loads and stores, with their wait states.
    DataMemory,
    /// The second access of a load or store that crosses a word.
    MisalignedData,
    /// A miss in the data cache.
    DataCache,
    /// Refilling the pipeline after a branch that was taken.
    TakenBranch,
    /// Refilling the pipeline after a jump, a call or a return.
    Jump,
    /// Refilling the pipeline after a wrong guess of the predictor.
    Mispredict,
    /// An instruction that was fetched and not run, as after a skip or in an annulled delay slot.
    Skip,
    /// The further cycles of a shift or a rotation.
    Shift,
    /// The further cycles of a multiplication.
    Multiply,
    /// The further cycles of a division.
    Divide,
    /// Waiting for floating point: for its unit, its results or its flags.
    Float,
    /// The further cycles of an access to a CSR, or waiting for an earlier one.
    Csr,
    /// The further cycles of a fence.
    Fence,
    /// Entering a trap or an interrupt, and returning from it.
    Trap,
    /// Waiting for an interrupt, or in a call of the host that sleeps.
    Sleep,
    /// The ticks of an extension's instruction, while the core waits for it.
    Extension,
    /// Waiting for a unit that works beside the pipeline, as one does after `detach`.
    UnitBusy,
    /// Waiting for a bus that a master has, or that a device holds.
    Bus,
}

/// As in files and reports.
impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// Cycles by cause.
pub type Stalls = EnumMap<Cause, u64>;
