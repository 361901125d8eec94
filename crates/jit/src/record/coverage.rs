//! Guards that the budget lasts. No instruction may begin once it is spent, nor so shortly before
//! that an interrupt could take its place; one that has begun may then cost anything.

use coresweep_ir::Operand;

use super::Recorder;
use crate::budget;
use crate::exit::Why;
use crate::lir::{BUDGET, Condition, Kind, Size, ZERO};

/// A guard asks for at least this many cycles, so that most traces that branch off need none.
const LEAST_ASKED: u32 = 64;
/// Where deadlines are frequent, a guard is for no more instructions than this.
const CAREFUL_STRIDE: u32 = 4;

/// Cycles are counted from the start of the path.
pub struct Coverage {
    /// Those that the budget was known to have before the open guard.
    known: u32,
    open: Option<Open>,
}

/// A guard whose comparison is not filled in yet.
struct Open {
    comparison: usize,
    first_exit: usize,
    first_step: u32,
    needed: u32,
    least: u32,
}

impl Coverage {
    pub fn new(known: u32) -> Coverage {
        Coverage { known, open: None }
    }
}

impl Recorder<'_> {
    /// Before each instruction.
    pub(super) fn guard_budget(&mut self) {
        let (is_careful, steps) = (self.cache.is_careful, self.progress.steps);
        if self
            .coverage
            .open
            .as_ref()
            .is_some_and(|it| !is_careful || steps < it.first_step + CAREFUL_STRIDE)
        {
            return;
        }
        self.close_guard();
        self.coverage.open = Some(Open {
            comparison: self.cache.builder.insts.len(),
            first_exit: self.cache.exits.len(),
            first_step: steps,
            needed: 0,
            least: if is_careful { 0 } else { self.progress.cycles + LEAST_ASKED },
        });
        self.cache.builder.compare(Size::Long, Operand::Slot(BUDGET), ZERO);
        self.guard(Some(Condition::AtLeastSigned), Why::Spent, [ZERO; 3]);
    }

    /// Has the open guard cover the current instruction.
    pub(super) fn cover(&mut self, interrupt_window: u32) {
        if let Some(open) = &mut self.coverage.open {
            open.needed = open.needed.max(self.progress.cycles + interrupt_window + 1);
        }
    }

    /// The budget has changed by an amount that is not known.
    pub(super) fn lose_coverage(&mut self) {
        self.close_guard();
        self.coverage.known = 0;
    }

    fn close_guard(&mut self) {
        let Some(open) = self.coverage.open.take() else { return };
        let insts = &mut self.cache.builder.insts[open.comparison..];
        if open.needed <= self.coverage.known {
            insts[1].kind = Kind::Nothing;
        } else {
            self.coverage.known = open.needed.max(open.least);
            insts[0].inputs[1] = Operand::Const(budget::cost(self.coverage.known.into(), 0));
        }
        self.cache.exits[open.first_exit..]
            .iter_mut()
            .for_each(|it| it.covered = self.coverage.known);
    }
}
