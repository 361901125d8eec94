//! A core that runs one instruction at a time, with one port for instructions and data.
//!
//! The next word is fetched while an instruction runs, so a long instruction hides its wait states,
//! unless it needs the port itself. The rest of a straddling instruction is fetched only afterwards.

use super::ledger::{Ledger, Phase};
use super::pipeline::Execution;
use super::prefetch::Placement;
use super::{Cause, Facts, Pipeline, PipelineState};

impl Pipeline {
    /// The next state, and the cycle of issue.
    pub(super) fn sequence(
        &self,
        state: PipelineState,
        facts: &Facts,
        execution: &Execution,
        ledger: &mut Ledger,
    ) -> (PipelineState, i32) {
        let wait = self.memory.pipeline_fetch_wait(facts.address);
        let placement = Placement::of(facts.address, facts.length, &self.fetch);
        let mut decoded =
            fetch(placement, state.prefetch.in_sequence, wait, state.lead.into(), ledger);
        if state.fetch_twice && placement.starts_inside_word {
            let again = 1 + i32::from(placement.words) * (1 + wait);
            ledger.book(Cause::MisalignedFetch, again);
            decoded += again;
        }
        ledger.phase = Phase::Operands;
        let issue = self.issue(&state.scoreboard, facts, decoded, ledger);
        ledger.phase = Phase::Refill;

        let uses_port = facts.usage.loads > 0 || facts.usage.stores > 0;
        let mut hidden = if uses_port { 0 } else { execution.cycles - self.base_cycles() };
        let mut redirecting = 0;
        let mut next = PipelineState { fetch_twice: false, ..state };
        if let Some((penalty, cause)) = execution.redirect {
            ledger.book(cause, penalty);
            redirecting = penalty;
            if !execution.class.redirects_from_decode {
                // The instruction that is not wanted has been asked for, and must arrive first.
                let address = facts.address.wrapping_add(facts.length.into());
                let unwanted = Placement::of(address, facts.next_length, &self.fetch);
                redirecting += fetch(unwanted, true, wait, hidden, ledger);
                // A word that arrives after the branch has resolved is looked at as if it held the
                // target. If that seems incomplete, the real target is fetched in its place.
                next.fetch_twice = self.fetch.repeats_misaligned_target
                    && wait > hidden
                    && !unwanted.starts_inside_word
                    && facts.next_half_length > 2;
            }
            hidden = 0;
        }

        next.scoreboard.advance(issue + execution.cycles + redirecting);
        if execution.completes {
            next.scoreboard.record(execution.class, &facts.usage, -1 - redirecting);
        }
        next.scoreboard.settle(-self.rules.early.most());
        next.lead = hidden.clamp(0, wait) as u16;
        // Only wait states tell a fetch in sequence from one after a jump.
        next.prefetch.in_sequence = wait > 0 && execution.redirect.is_none();
        (next, issue)
    }
}

/// Books and returns what fetching an instruction costs beyond the cycles of the one before it.
fn fetch(
    placement: Placement,
    in_sequence: bool,
    wait: i32,
    hidden: i32,
    ledger: &mut Ledger,
) -> i32 {
    let first_word_is_there = placement.starts_inside_word && in_sequence;
    let first = if first_word_is_there { 0 } else { (wait - hidden.max(0)).max(0) };
    let others = (i32::from(placement.words) - 1).max(0) * (1 + wait);
    ledger.book(Cause::Fetch, first);
    ledger.book(if placement.straddles() { Cause::MisalignedFetch } else { Cause::Fetch }, others);
    first + others
}
