//! What can be learnt by watching the reference engine, one instruction at a time.

mod comparison;
mod recorder;
mod rtl_trace;
mod run_out;
mod spike_log;

pub use comparison::{ClassError, Comparison, Difference, Moment, Path};
use coresweep_machine::timing::{Cause, Course, Delay, Phase, Stalls};
use coresweep_spec::Isa;
pub use recorder::Recorder;
pub use rtl_trace::{Log, RtlTrace, read_rtl_trace};

use crate::waves::Waves;
use crate::{Change, Decoded, Probe, Sim, StepId, Stop};

/// An instruction that has just taken time. It may have trapped or been skipped.
pub struct Executed<'a> {
    /// The machine after it.
    pub sim: &'a Sim,
    pub decoded: &'a Decoded,
    pub retired: bool,
    /// The cycles that had passed when the one before it ended, when it began to execute, and when
    /// it ended.
    pub start: u64,
    pub issue: u64,
    pub end: u64,
    pub stalls: Stalls,
    /// The state before it.
    pub old_slots: &'a [u64],
    pub step: StepId,
    /// What units and devices have done meanwhile, and what an operation that it began is going to
    /// do. Empty unless [`Sim::time_changes`] has asked for it.
    pub changes: &'a [Change],
}

impl Executed<'_> {
    /// The timing function's account of it, with its holds: the delays add up to `stalls`.
    pub fn course(&self) -> Course {
        let ledger = &self.sim.ledger;
        let mut course = ledger.course(self.decoded, self.step);
        for (cause, all) in self.stalls {
            let phase = match cause {
                Cause::InstructionCache => Phase::Fetch,
                Cause::UnitBusy => Phase::Admission,
                _ => Phase::Execution,
            };
            match all.checked_sub(ledger[self.step].stalls[cause]) {
                Some(0) => {}
                Some(cycles) => course.delays.push(Delay { phase, cause, cycles }),
                // The run has ended within its cycles.
                None => {
                    course.delays.retain(|it| it.cause != cause);
                    course.delays.extend((all > 0).then_some(Delay { phase, cause, cycles: all }));
                }
            }
        }
        course.delays.sort_by_key(|it| it.phase);
        course
    }
}

impl Sim {
    /// Like [`Sim::run`], showing each instruction to an observer that may end the run.
    pub fn run_observed(
        &mut self,
        cycle_limit: u64,
        mut observer: impl FnMut(&Executed) -> Option<Stop>,
    ) -> Stop {
        let (mut old_slots, mut waves) = (Vec::new(), Waves::default());
        let is_timed = self.hart.tells_time();
        self.run_with(cycle_limit, |sim, _| {
            if let Err(stop) = sim.declutter() {
                return Some(stop);
            }
            sim.hart.state_slots().clone_into(&mut old_slots);
            let start = sim.ledger.cycles();
            let probe = is_timed.then(|| {
                waves.begin(&old_slots);
                &mut waves as &mut dyn Probe
            });
            let stop = sim.step_probed(probe).err();
            let Some((site, id)) = sim.record.step else { return stop };
            let step = &sim.ledger[id];
            let mut stalls = *step.stalls;
            sim.record.holds.iter().for_each(|&(cause, cycles)| stalls[cause] += cycles);
            let fetching = stalls[Cause::InstructionCache] - step.stalls[Cause::InstructionCache];
            let issue = start + u64::from(step.issue_delay) + fetching;
            let (decoded, retired, end) = (&sim.code[site], step.retires, sim.ledger.cycles());
            let executed = Executed {
                sim,
                decoded,
                retired,
                start,
                issue,
                end,
                stalls,
                old_slots: &old_slots,
                step: id,
                changes: &waves.changes,
            };
            observer(&executed).or(stop)
        })
    }

    /// The instruction that is in memory at an address now.
    pub fn disassemble(&self, address: u32) -> String {
        let mut bytes = [0; 8];
        let start = u64::from(address) * self.hart.unit_bytes(Isa::CODE);
        match self.hart.memory(Isa::CODE).read(start, &mut bytes) {
            0 => "(unmapped)".into(),
            length => coresweep_asm::disassemble(self.isa(), &bytes[..length], address).0,
        }
    }
}
