//! The places where compiled code can be left.

use coresweep_ir::{Operand, Slot};
use coresweep_machine::timing::{Detours, Outcome};
use coresweep_sim::{Counter, Position, Sim, SiteId, StepId};

use crate::allocate::Snapshot;
use crate::economy::Heat;

pub struct Exit {
    pub why: Why,
    /// Before the instruction that it belongs to.
    pub position: Position,
    /// The number of the trace, and how much of that trace's path has run and is not booked.
    pub trace: u32,
    pub progress: Progress,
    /// The budget is known to exceed this many cycles, counted as `progress` is.
    pub covered: u32,
    pub registers: Snapshot,
    /// The place of the branch that takes it.
    pub branch: u32,
    pub heat: Heat,
    /// How many traces have been tried at its instruction, each when the one before had failed.
    pub depth: u8,
    pub counter: Option<Counter>,
}

pub enum Why {
    /// The instruction is not going as recorded, and has changed nothing. The first `settled` of
    /// its conditions are the same whenever this exit is taken.
    Differs { settled: u16 },
    /// It has done all that it does, but has not taken the time that was recorded.
    Retimed(Box<Ending>),
    /// The budget may not last.
    Spent,
    /// Its loop does not end.
    Endless,
    /// The trace has ended, and what follows is not compiled.
    Ended,
    /// Likewise, after a jump to the address in this slot.
    Jumped(Slot),
}

/// A beginning of a [`Charge`](coresweep_sim::Charge), with its sums.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub steps: u32,
    pub holds: u32,
    pub cycles: u32,
    pub instructions: u32,
}

/// All that is left to do for an instruction once its effects are done.
#[derive(Clone, Copy)]
pub struct Ending {
    pub site: SiteId,
    /// As far as it is the same each time.
    pub outcome: Outcome,
    /// The holds that are the same each time, and the sum of the others. The latter are on their
    /// counters, but the budget has not paid for them.
    pub fixed_hold: u64,
    pub held: Option<Slot>,
    pub verdict: Option<Verdict>,
    pub sets_alarm: bool,
    pub next_pc: Operand,
    pub next_context: u64,
    /// The first slot that it does not use.
    pub free: u32,
}

/// An instruction that has run, with its whole outcome.
pub struct Finished {
    pub ending: Ending,
    pub step: StepId,
    /// Beyond its fixed holds.
    pub held: u64,
}

/// The slot that has a field of the [`Outcome`] that varies.
#[derive(Clone, Copy)]
pub enum Verdict {
    Mispredicted(Slot),
    Elsewhere(Slot),
    /// Those, above a bit for a wrong guess.
    Detours(Slot),
}

impl Ending {
    /// Books the instruction after its exit has been taken, and moves on.
    pub fn finish(&self, sim: &mut Sim) -> Finished {
        let read = |slot: Slot| sim.hart.slots[slot.index()];
        let held = self.held.map_or(0, read);
        let mut outcome =
            Outcome { held: sim.ledger.saturated(self.fixed_hold + held), ..self.outcome };
        match self.verdict {
            Some(Verdict::Mispredicted(slot)) => outcome.mispredicted = read(slot) != 0,
            Some(Verdict::Elsewhere(slot)) => outcome.elsewhere = read(slot) as u32,
            Some(Verdict::Detours(slot)) => {
                outcome.mispredicted = read(slot) & 1 == 1;
                outcome.detours = Detours((read(slot) >> 1) as u8);
            }
            None => {}
        }
        let step = sim.ledger.step_for(&sim.code[self.site], sim.hart.position.pipeline, outcome);
        sim.ledger.count(step, 1);
        sim.ledger.advance(held, 0);
        let (pc, context) = (self.next_pc.read(&sim.hart.slots) as u32, self.next_context);
        sim.hart.position = Position { pc, context, pipeline: sim.ledger[step].next };
        Finished { ending: Ending { outcome, ..*self }, step, held }
    }
}

impl Verdict {
    pub fn slot(self) -> Slot {
        let (Verdict::Mispredicted(slot) | Verdict::Elsewhere(slot) | Verdict::Detours(slot)) =
            self;
        slot
    }
}
