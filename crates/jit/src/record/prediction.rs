//! Branch predictors. A branch that has always gone one way is guarded to teach them nothing. For
//! any other, compiled code does what a predictor does.

use coresweep_ir::{BinaryOp, Operand};
use coresweep_machine::timing::{BranchKind, Entries};
use smallvec::SmallVec;

use super::instruction::Instruction;
use crate::builder::address_of;
use crate::lir::{Condition, Place, ZERO};

const COUNTER: Place = Place::of(1, 0);
const TARGET: Place = Place::of(8, 0);

impl Instruction<'_, '_> {
    #[inline]
    pub(super) fn is_predicted(&self) -> bool {
        self.decoded().branch_kind.is_some() && !self.trace.sim.predictors().is_empty()
    }

    /// None if a predictor has something to learn, or its guess cannot be known beforehand.
    pub(super) fn guard_settled(&mut self, target: Option<Operand>) -> Option<()> {
        let (sim, pc) = (&*self.trace.sim, self.decoded().pc);
        let is_conditional = self.decoded().branch_kind == Some(BranchKind::Conditional);
        let mut expected = SmallVec::<[(Place, u64, Operand, u64); 2]>::new();
        for predictor in sim.predictors() {
            let Some(entries) = predictor.entries(pc) else {
                target.is_none_or(|it| it.constant().is_some()).then_some(())?;
                continue;
            };
            if is_conditional {
                let settled = if target.is_some() { Entries::STRONGLY_TAKEN } else { 0 };
                (*entries.counter == settled).then_some(())?;
                expected.push((COUNTER, address_of(entries.counter), ZERO, settled.into()));
            }
            if let Some(target) = target {
                let from = u64::from(pc) << 32;
                (*entries.target == from + u64::from(self.noise.target)).then_some(())?;
                expected.push((TARGET, address_of(entries.target), target, from));
            }
            // A guard that often fails costs more than it saves.
            let wrong = sim.ledger.runs_with(self.site, |it| it.mispredicted);
            let is_steady = sim.around.timing.predictor.is_none()
                || wrong.saturating_sub(1) * 8 <= sim.ledger.runs(self.site);
            (is_steady && (is_conditional || target.is_some())).then_some(())?;
        }
        expected.into_iter().try_for_each(|(place, cell, more, value)| {
            let builder = self.builder();
            let value = builder.binary(BinaryOp::Add, 64, more, Operand::Const(value));
            builder.compare_at(place, cell, ZERO, value);
            self.guard(Condition::Equal)
        })
    }

    /// Teaches the machine's own predictor, and gives whether its guess was wrong. None if it has
    /// no tables.
    pub(super) fn teach(&mut self, target: Option<Operand>) -> Option<Operand> {
        use BinaryOp::*;
        let (pc, kind) = (u64::from(self.decoded().pc), self.decoded().branch_kind);
        let entries = self.trace.sim.around.timing.predictor.as_ref()?.entries(pc as u32)?;
        let (counter, entry) = (address_of(entries.counter), address_of(entries.target));
        let builder = self.builder();
        let mut expects_jump = Operand::TRUE;
        if kind == Some(BranchKind::Conditional) {
            let old = builder.load(COUNTER, counter, ZERO);
            expects_jump = builder.binary(ShiftRight, 32, old, Operand::TRUE);
            // Two bits that saturate count down as 3n / 4, and up as (3n + 6) / 4.
            let new = builder.binary(Mul, 32, old, Operand::Const(3));
            let new =
                builder.binary(Add, 32, new, Operand::Const(if target.is_some() { 6 } else { 0 }));
            let new = builder.binary(ShiftRight, 32, new, Operand::Const(2));
            builder.store(COUNTER, counter, ZERO, new);
        }
        let old = builder.load(TARGET, entry, ZERO);
        let Some(target) = target else {
            let from = builder.binary(ShiftRight, 64, old, Operand::Const(32));
            let is_known = builder.binary(Equal, 32, from, Operand::Const(pc));
            return Some(builder.binary(And, 32, is_known, expects_jump));
        };
        let new = builder.binary(Add, 64, target, Operand::Const(pc << 32));
        builder.store(TARGET, entry, ZERO, new);
        let is_known = builder.binary(Equal, 64, old, new);
        let is_right = builder.binary(And, 32, is_known, expects_jump);
        Some(builder.binary(Xor, 32, is_right, Operand::TRUE))
    }
}
