//! How an overlapped pipeline enters an interrupt's handler.
//!
//! Either decode takes the interrupt in place of its instruction, even while the one before still
//! runs, or the core takes it as soon as no instruction is running, without waiting for a fetch.

use super::ledger::{Ledger, Phase};
use super::overlapped::REFILL_CYCLES;
use super::pipeline::Execution;
use super::{Cause, Facts, Pipeline, PipelineState};

impl Pipeline {
    /// No [`interrupt_window`](super::Transition::interrupt_window) is longer.
    pub fn longest_interrupt_window(&self) -> u64 {
        let (_, wait) = self.memory.pipeline_fetch_waits();
        let hazard = self.all_classes().map(|class| class.latency.max(class.busy)).max();
        let fetches = 2 + 8 / self.fetch.word_bytes.get();
        (fetches * (wait + 1)
            + 2 * (hazard.unwrap_or(0) + self.rules.early.most())
            + 2 * self.longest_flight) as u64
    }

    /// The state after an interrupt that came in cycle `at`.
    pub(super) fn interrupt(
        &self,
        state: PipelineState,
        facts: &Facts,
        at: i32,
        execution: &Execution,
        ledger: &mut Ledger,
    ) -> PipelineState {
        let wait = self.memory.pipeline_fetch_wait(facts.address);
        let mut front = self.front_end(&state, wait);
        let first_idle = -i32::from(state.is_interruptible);
        let start = match execution.class.redirects_from_decode && !state.is_interruptible {
            true => {
                let unbooked = &mut Ledger::default();
                let decoded = self.fetch_into_decode(&state, front.as_mut(), facts, wait, unbooked);
                // A jump that has waited in decode has asked for its target already.
                let asked = decoded.max(self.operands_ready(&state.scoreboard, facts));
                if asked < at && self.timing_of(facts.class).redirects_from_decode {
                    front.iter_mut().for_each(|front| front.redirect(asked));
                }
                at.max(decoded)
            }
            false => (at - 1).max(first_idle),
        };
        let target_issues = start + execution.cycles + execution.redirect.map_or(0, |it| it.0);
        let mut next = target_issues.max(execution.cycles);
        if self.rules.stale_operands {
            next = next.max(self.operands_ready(&state.scoreboard, facts).saturating_add(1));
        }
        // A CSR access that is replaced still keeps decode shut until the unit beside it is empty.
        let is_csr_access = self.timing_of(facts.class).cause == Cause::Csr;
        if let Some(flight) = state.scoreboard.flight.filter(|_| is_csr_access) {
            next = next.max(i32::from(flight.due) + 2);
        }
        ledger.phase = Phase::Refill;
        ledger.book(Cause::Trap, next - execution.cycles);

        let mut after = PipelineState { blocked: 0, is_interruptible: false, ..state };
        (after.writing_back, after.port, after.foresight) = Default::default();
        after.scoreboard.advance(next);
        after.scoreboard.settle(-self.rules.early.most());
        if let Some(mut front) = front {
            front.now = front.now.min(target_issues - REFILL_CYCLES);
            front.redirect(target_issues - REFILL_CYCLES);
            front.idle_until(next - 1);
            (after.prefetch, after.lead) = (front.state, 1);
        }
        after
    }
}
