//! An in-order pipeline that issues at most one instruction a cycle.
//!
//! An instruction issues once it is decoded and its hazards have cleared. A jump sends the fetch
//! elsewhere two cycles before its target can issue: one to fetch it, and one to hand it to decode.

use super::class::INTERRUPT;
use super::cvxif::Admission;
use super::ledger::{Ledger, Phase};
use super::pipeline::Execution;
use super::prefetch::{FrontEnd, Placement};
use super::scoreboard::{Flight, Scoreboard};
use super::{Cause, Facts, Pipeline, PipelineState};

pub(super) const REFILL_CYCLES: i32 = 2;
/// A core that is going to sleep fetches for this long after decoding, and again in the last cycle before it goes on.
const CYCLES_TO_SLEEP: i32 = 2;

impl Pipeline {
    /// The next state, the cycle of issue, and the last in which an interrupt can take its place.
    pub(super) fn overlap(
        &self,
        mut state: PipelineState,
        facts: &Facts,
        execution: &Execution,
        held: u8,
        ledger: &mut Ledger,
    ) -> (PipelineState, i32, i32) {
        let class = execution.class;
        let wait = self.memory.pipeline_fetch_wait(facts.address);
        if execution.loops_back {
            state = state.turned_back();
        }
        let mut front = self.front_end(&state, wait);
        let decoded = self.fetch_into_decode(&state, front.as_mut(), facts, wait, ledger);
        let at_decode = front.clone();
        ledger.phase = Phase::Operands;
        let is_stopped = self.settle_meeting(&mut state, facts, decoded) && decoded <= 0;
        ledger.book(Cause::Float, is_stopped.into());
        let issue = self.issue(&state.scoreboard, facts, decoded.max(is_stopped.into()), ledger);
        let Admission { issue, head_start } = match self.has_cvxif_unit {
            true => self.admit(&state, facts, [decoded, issue], ledger),
            false => Admission { issue, head_start: 0 },
        };
        let left_decode = if issue == 0 { -head_start } else { issue };

        // It may have to wait in execute before it begins, or in write-back for its result.
        let is_late = self.has_cvxif_unit && Pipeline::is_long(facts, held);
        let needs_port = is_late && facts.offload.is_some_and(|it| it.may_access);
        let accesses = facts.usage.loads > 0 || facts.usage.stores > 0;
        let must_wait =
            |halts_access| self.timing_of(facts.class).drains || halts_access && accesses;
        let halted =
            i32::from(needs_port || issue == 0 && state.writing_back.is_some_and(must_wait));
        let flight = state.scoreboard.flight;
        let queued = flight.zip(execution.lag).map_or(0, |(it, lag)| it.wait(issue, lag));
        let cycles = (halted.max(queued) + execution.cycles).max(1 + i32::from(is_late));
        ledger.phase = Phase::Admission;
        ledger.book(class.cause, halted);
        ledger.phase = Phase::Execution;
        ledger.book(class.cause, cycles - execution.cycles - halted);
        ledger.phase = Phase::Refill;
        let end = issue + cycles;

        if let Some(front) = front.as_mut().filter(|_| class.cause == Cause::Sleep) {
            front.idle_until(issue + CYCLES_TO_SLEEP + i32::from(self.rules.decode_stage));
            front.pause_until(end - 1);
        }

        // The first cycle in which decode takes another instruction, and the next one's cycle 0.
        let mut open = if self.rules.decode_stage && !class.flush { left_decode } else { end - 1 };
        let mut next = end;
        let mut redirected = false;
        if let Some((penalty, cause)) = execution.redirect {
            let start = match class.redirects_from_decode && execution.cycles == class.cycles {
                true => decoded.max(self.jump_ready(&state, facts).saturating_sub(head_start)),
                false if class.branch_kind.is_some() => left_decode,
                false => issue + halted,
            };
            let target_issues = start + execution.cycles + penalty;
            // However early it has asked, nothing comes to decode while execute is halted.
            let is_ahead = left_decode < 0;
            open = if is_ahead { end } else { open };
            next = (next + i32::from(is_ahead)).max(target_issues);
            ledger.book(cause, next - end);
            if let Some(free) = flight.and_then(|it| it.blocks_decode(facts, front.as_ref(), issue))
            {
                ledger.book(Cause::Float, free + 1 - next);
                (open, next) = (open.max(free), next.max(free + 1));
            }
            // A jump of one cycle has been followed by the fetch already.
            redirected = execution.cycles + penalty >= REFILL_CYCLES;
            if let Some(front) = front.as_mut().filter(|_| redirected) {
                front.redirect(target_issues - REFILL_CYCLES);
                open = open.max(front.now);
            }
        }
        if let Some(asks) = state.late_loop_request(execution, decoded, end) {
            // If decode misses its first chance, it has no other while the pipeline stands still.
            open = if asks < open { open } else { end };
            ledger.book(Cause::Jump, open + 1 - next);
            (next, redirected) = (next.max(open + 1), true);
            front.iter_mut().for_each(|front| front.redirect(asks));
        }

        let mut scoreboard = state.scoreboard;
        if let Some((mut flight, due)) =
            flight.map(|it| it.beside(facts, execution, [issue, end, next]))
        {
            // Behind a jump that has left decode empty, a meeting only keeps its target out.
            if next > end && std::mem::take(&mut flight.has_met) && (due, next) == (end, end + 1) {
                ledger.book(Cause::Float, 1);
                (open, next) = (open.max(next), next + 1);
            }
            scoreboard.fly(flight, due);
        }
        // Behind a late result, the next instruction meets its hazards before it is halted.
        scoreboard.advance(if is_late { issue + 1 } else { end + head_start });
        if execution.completes {
            scoreboard.record(class, &facts.usage, -1);
        }
        let mut blocked = i32::from(
            scoreboard.flight.is_some_and(|it| it.has_met && it.due == 0 && !it.is_behind_jump),
        );
        if self.rules.stale_operands && execution.completes {
            let clear = end.saturating_add(self.operands_ready(&scoreboard, facts));
            if open == issue {
                blocked = clear.saturating_sub(next).max(blocked);
            } else if clear > open {
                open = clear;
                ledger.book(Cause::JumpRegister, open + 1 - next);
                next = next.max(open + 1);
            }
        }
        if let Some(lag) = execution.lag.filter(|&it| it > 0) {
            scoreboard.fly(Flight::new(facts.usage.writes, lag), class.latency - 1 + lag);
        }
        scoreboard.advance(next - end);

        let is_long = class.branch_kind.is_none() && execution.cycles > 1;
        let is_interruptible = class.interruptible && (execution.redirect.is_some() || is_long);
        let mut after = PipelineState { scoreboard, blocked: 0, is_interruptible, ..state };
        let is_followed = self.watches_write_back && next == end && !is_late;
        after.writing_back = is_followed.then_some(class.halts_access);
        if self.has_cvxif_unit {
            after.port = self.port_after(state.port, facts, execution, cycles, is_late);
        }
        if let Some(mut front) = front {
            front.idle_until(open);
            if wait == 0 && !redirected {
                front.fill();
            } else {
                after.blocked = blocked as u8;
            }
            after.prefetch = front.state;
            after.lead = (next - open).min(1 + self.settling_cycles(wait)) as u16;
        }
        if self.has_hardware_loops {
            let at_decode = at_decode.filter(|_| wait > 0 && !redirected);
            after.foresight = state.foresight.after(class, at_decode, open, after.prefetch);
        }
        after.scoreboard.settle(-self.rules.early.most() - (i32::from(after.lead) - 1).max(0));
        let in_decode = self.classes[INTERRUPT].redirects_from_decode;
        (after, issue + halted, if in_decode { issue } else { decoded.max(0) })
    }

    pub(super) fn front_end(&self, state: &PipelineState, wait: i32) -> Option<FrontEnd<'_>> {
        let front = FrontEnd {
            keys: &self.fetch,
            wait,
            state: state.prefetch,
            now: -i32::from(state.lead),
        };
        (self.fetch.buffer_words.get() > 0).then_some(front)
    }

    /// The first cycle that the instruction spends in decode. Books those after cycle 0.
    pub(super) fn fetch_into_decode(
        &self,
        state: &PipelineState,
        front: Option<&mut FrontEnd>,
        facts: &Facts,
        wait: i32,
        ledger: &mut Ledger,
    ) -> i32 {
        let placement = Placement::of(facts.address, facts.length, &self.fetch);
        let Some(front) = front else {
            let decoded = wait * i32::from(placement.new_words(true));
            ledger.book(Cause::Fetch, decoded);
            return decoded;
        };
        // If decode misses its first chance, it has no other while the pipeline stands still.
        let first = front.now;
        front.deliver(facts, |cycle| cycle == first || cycle >= state.blocked.into());
        let second_word = placement.straddles() && !state.prefetch.in_sequence;
        let misaligned = i32::from(second_word) * front.now.min(1 + wait);
        ledger.book(Cause::MisalignedFetch, misaligned);
        ledger.book(Cause::Fetch, front.now - misaligned);
        front.now
    }

    /// When a jump in decode can ask for its target.
    fn jump_ready(&self, state: &PipelineState, facts: &Facts) -> i32 {
        let unit = state.scoreboard.unit_free(self.timing_of(facts.class)).filter(|&it| it > 0);
        self.operands_ready(&state.scoreboard, facts).max(unit.unwrap_or(i32::MIN))
    }

    pub(super) fn operands_ready(&self, scoreboard: &Scoreboard, facts: &Facts) -> i32 {
        scoreboard.last_operand(&self.rules, &facts.usage).map_or(i32::MIN, |(ready, _)| ready)
    }

    /// After this many cycles of standstill, a longer one makes no difference to the fetch.
    pub(super) fn settling_cycles(&self, wait: i32) -> i32 {
        let hidden_jump = self.hidden_jump;
        match self.fetch.buffer_words.get() {
            0 => 0,
            _ if wait == 0 => hidden_jump,
            // An interrupt in decode can follow such a jump with a fetch of its own.
            words if self.rules.decode_stage && self.classes[INTERRUPT].redirects_from_decode => {
                hidden_jump + (words + 3) * (wait + 1)
            }
            words => hidden_jump + (words + 1) * (wait + 1),
        }
    }
}
