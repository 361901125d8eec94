//! What kinds of instruction ran how often, which is all that a core's energy needs besides cycles.

use coresweep_ir::{Accesses, RegisterSet};
use coresweep_machine::timing::ClassId;
use coresweep_spec::InstructionId;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::Decoded;

/// What an instruction has the core do, wherever it is and whatever its operands are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Work {
    pub class: ClassId,
    pub bytes: u8,
    pub registers_read: u8,
    pub registers_written: RegisterSet,
    /// Those that it is certain to make.
    pub accesses: Accesses,
    /// Its sign extension then sets the upper bits of an operand.
    pub has_negative_constant: bool,
    pub instruction: Option<InstructionId>,
}

#[derive(Default)]
pub(crate) struct WorkAccounts {
    kinds: IndexSet<Work, FxBuildHasher>,
    /// An address, the number of a kind, and its count: of instructions that are no longer decoded.
    closed: Vec<Row>,
}

type Row = (u32, u32, u64);

impl WorkAccounts {
    pub fn number_of(&mut self, decoded: &Decoded) -> u32 {
        let usage = &decoded.flat.usage;
        let work = Work {
            class: decoded.class,
            bytes: decoded.length,
            registers_read: usage.reads.len() as u8,
            registers_written: usage.writes,
            accesses: usage.certain,
            has_negative_constant: decoded.has_negative_constant,
            instruction: decoded.instruction.map(|(id, _)| id),
        };
        self.kinds.insert_full(work).0 as u32
    }

    pub fn close(&mut self, open: Vec<Row>) {
        self.closed.extend(open);
        self.closed.sort_unstable();
        self.closed.dedup_by(|row, kept| {
            let is_same = (row.0, row.1) == (kept.0, kept.1);
            kept.2 += if is_same { row.2 } else { 0 };
            is_same
        });
    }

    pub fn by_address(
        &self,
        open: impl Iterator<Item = Row>,
    ) -> impl Iterator<Item = (u32, Work, u64)> {
        let rows = self.closed.iter().copied().chain(open);
        rows.map(|(address, kind, count)| (address, self.kinds[kind as usize], count))
    }

    /// In the order in which the kinds were first decoded.
    pub fn totals(&self, open: impl Iterator<Item = Row>) -> Vec<(Work, u64)> {
        let mut totals = Vec::from_iter(self.kinds.iter().map(|&work| (work, 0)));
        for (_, kind, count) in self.closed.iter().copied().chain(open) {
            totals[kind as usize].1 += count;
        }
        totals.retain(|&(_, count)| count > 0);
        totals
    }
}
