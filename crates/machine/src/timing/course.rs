//! What the timing function can tell a view of the pipeline: its stages, and the order of a step's stalls.

use coresweep_core_file::PipelineKind;

use super::class::{BRANCH, LOAD, TRAP_RETURN};
use super::ledger::Ledger;
use super::{Cause, ClassId, Delay, Facts, Outcome, Pipeline, PipelineState};

/// One [step](Pipeline::step) in detail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Course {
    /// Its stalls, in the order of their phases.
    pub delays: Vec<Delay>,
    /// For how long it then halts the stage behind execute. Later instructions pay for that.
    pub halts: u32,
}

/// The names of the stages on either side of execute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub front: &'static [&'static str],
    pub back: &'static [&'static str],
}

const FRONTS: [&[&str]; 3] = [&["F"], &["F", "D"], &["F1", "F2", "D"]];
const BACKS: [&[&str]; 4] = [&[], &["W"], &["M", "W"], &["M1", "M2", "W"]];

impl Pipeline {
    pub fn course(&self, state: PipelineState, facts: &Facts, outcome: Outcome) -> Course {
        let mut ledger = Ledger { journal: Some(Vec::new()), ..Ledger::default() };
        let next = self.step_on(state, facts, outcome, &mut ledger).next;
        let mut delays = ledger.journal.unwrap_or_default();
        delays.retain(|it| it.cycles > 0);
        delays.sort_by_key(|it| it.phase);
        Course { delays, halts: next.stages.memory.map_or(0, |it| it.halts.unsigned_abs()) }
    }

    /// Only a lockstep pipeline is timed stage by stage. Any other has the stages that its keys
    /// imply: those that a branch empties, and those that a result passes on its way to the registers.
    pub fn shape(&self) -> Shape {
        let (rules, branch) = (&self.rules, &self.classes[BRANCH]);
        let behind =
            if self.classes[LOAD].latency > 1 { rules.writeback_latency.get() - 1 } else { 0 };
        let (front, back) = match rules.kind {
            PipelineKind::Sequential => (1, 0),
            PipelineKind::Lockstep => (3, 2),
            PipelineKind::Overlapped if rules.decode_stage || behind > 1 => {
                ((branch.taken - branch.cycles).clamp(2, 3), behind.clamp(0, 3))
            }
            PipelineKind::Overlapped => (1, behind.max(0)),
        };
        Shape { front: FRONTS[front as usize - 1], back: BACKS[back as usize] }
    }

    /// If an instruction of this class goes to a unit beside the pipeline: the name of that unit, and
    /// for how many cycles it is there, from its last in execute.
    pub fn work_beside(&self, class: ClassId, outcome: Outcome) -> Option<(&'static str, u32)> {
        let class = self.timing_of(class);
        match class.is_dispatched && self.rules.kind == PipelineKind::Overlapped {
            true => Some(("float", 1 + class.lag.map_or(outcome.lag.into(), i32::unsigned_abs))),
            false => (class.busy > 1 && class.busy_cause() == Cause::UnitBusy)
                .then_some(("beside the pipeline", class.busy.unsigned_abs())),
        }
    }

    pub fn returns_from_trap(&self, class: ClassId) -> bool {
        usize::from(class.0) == TRAP_RETURN
    }
}
