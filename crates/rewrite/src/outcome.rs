//! What a rewrite did with each instruction, and why it did no more.

use std::collections::BTreeMap;
use std::fmt;

use coresweep_program::Program;

pub struct Rewritten {
    pub program: Program,
    /// For each added instruction, in the order of the descriptions.
    pub uses: Vec<Use>,
}

#[derive(Clone)]
pub struct Use {
    pub mnemonic: String,
    pub obstacle: Option<Obstacle>,
    pub sites: Vec<Site>,
    /// The addresses at which it nearly matched.
    pub misses: BTreeMap<Miss, Vec<u32>>,
}

#[derive(Clone, Copy)]
pub struct Site {
    /// In the original program.
    pub address: u32,
    pub executions: u64,
    /// Those of a loop; otherwise the same.
    pub rounds: u64,
    /// An estimate, in cycles.
    pub gain: f64,
}

/// Why an instruction can match nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    State,
    Effects,
    FixedRegisters,
}

/// Why it was not put where its data flow seemed to match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miss {
    Registers,
    TooFar,
    Overwritten,
    Different,
    Unproved,
    NoGain,
    NoRoom,
    JumpTarget,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Obstacle::State => "it works on state of its own, which the program does not have",
            Obstacle::Effects => "it does more than compute, load, store and branch",
            Obstacle::FixedRegisters => "its operands are not a few freely named registers",
        })
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Miss::Registers => "its encoding cannot name the registers that the code uses",
            Miss::TooFar => "the branch's target is out of its reach",
            Miss::Overwritten => {
                "an input would be overwritten first, or an access come out of turn"
            }
            Miss::Different => "it differs from the code for a few inputs",
            Miss::Unproved => "the proof was too hard",
            Miss::NoGain => "what it would replace is needed for something else too",
            Miss::JumpTarget => "a jump would need its result, which this core does not pass on",
            Miss::NoRoom => "the new code does not fit between the addresses that must stay",
        })
    }
}
