//! Two stages of fetch, then decode, execute, memory and write-back, which move in lockstep: one
//! that halts stops all before it, bubbles too.
//!
//! Cycle 0 follows the previous instruction's last in execute, so what halts that one in a later
//! stage is booked to those behind it. A miss is not waited out in place. The line is filled
//! beside the pipeline, and the instruction is fetched again.

use coresweep_core_file::{CacheKeys, Misaligned, Port, Region};
use coresweep_ir::Usage;

use super::ledger::{Ledger, Phase};
use super::pipeline::Execution;
use super::stages::{BUS_CYCLES, DECODE, Request, Run, Slot, Stages};
use super::{Cause, Detours, Facts, Pipeline, PipelineState};

impl Pipeline {
    /// The next state, and the cycle of issue.
    pub(super) fn march(
        &self,
        state: PipelineState,
        facts: &Facts,
        execution: &Execution,
        detours: Detours,
        ledger: &mut Ledger,
    ) -> (PipelineState, i32) {
        let (class, usage, [line_fill, data_fill]) = (execution.class, &facts.usage, self.fills());
        let word_cycles = BUS_CYCLES + self.memory.least_waits().data_wait;
        let mut run = Run { stages: state.stages, now: 0, moves: 0, word_cycles };

        let decoded = -1 - state.stages.waited;
        if detours.has(Detours::FETCH_MISS) && !run.has_filled_early(decoded, line_fill, ledger) {
            run.fetch(0, decoded + line_fill, Cause::InstructionCache, ledger);
        }
        (0..self.memory.pipeline_fetch_wait(facts.address))
            .for_each(|_| run.pass(Cause::Fetch, ledger));
        ledger.phase = Phase::Operands;
        if let Some((ready, cause)) = state.scoreboard.last_hazard(&self.rules, class, usage) {
            while run.moves < ready {
                run.note_halt(ledger);
                run.pass(cause, ledger);
            }
        }

        let entered = run.now;
        ledger.phase = Phase::Admission;
        let drains = self.timing_of(facts.class).drains;
        let must_wait = |it: &Slot| drains || facts.offload.is_some() && it.has_side_effect;
        while run.stages.any(must_wait) {
            let halt = run.tick();
            ledger.book(halt.unwrap_or(class.cause), 1);
            run.note_halt(ledger);
        }
        let issue = run.now;
        ledger.phase = Phase::Execution;

        // A class's own cycles pass in the memory stage.
        let halts = (class.cycles - self.base_cycles()).max(0) * i32::from(execution.completes);
        ledger.unbook(class.cause, halts);
        let is_queued = self.memory.data_cache.writes_through() && execution.completes;
        let further_stores = usage.certain.stores.saturating_sub(1) as i32 * i32::from(is_queued);
        ledger.book(Cause::DataMemory, further_stores * word_cycles);
        for _ in 1..execution.cycles - halts + further_stores * word_cycles {
            run.tick();
        }
        let mut before = run.stages;
        while let Some(halt) = run.tick() {
            ledger.book(halt, 1);
            run.note_halt(ledger);
            before = run.stages;
        }
        let request = match detours.has(Detours::UNCACHED_LOAD) {
            true => Request::Load,
            false if is_queued && usage.stores > 0 => Request::Store,
            false => Request::None,
        };
        let has_side_effect =
            usage.loads > 0 || usage.stores > 0 || class.branch_kind.is_some() || class.drains;
        let cause = if halts > 0 { class.cause } else { Cause::Execute };
        run.stages.memory = Some(Slot { halts, cause, request, has_side_effect });

        let mut decoded = entered;
        let has_missed = detours.has(Detours::DATA_MISS);
        if has_missed || Stages::overtakes_store(&before, detours) {
            let first = run.now;
            run.replay(has_missed.then_some(data_fill), ledger);
            decoded += run.now - first;
        }

        let mut scoreboard = state.scoreboard;
        let moves = run.moves;
        scoreboard.advance(moves);
        if execution.completes {
            let older = scoreboard;
            scoreboard.record(class, usage, -1);
            // A reader waits for every write on its way, even one that a later write replaces.
            scoreboard.keep_later(&older);
        }
        ledger.phase = Phase::Refill;
        if let Some((penalty, cause)) = execution.redirect.filter(|it| it.0 > 0) {
            let strays = detours.has(Detours::STRAY_MISS) && penalty >= DECODE;
            let fills = strays && !run.has_filled_early(entered, line_fill, ledger);
            let may_ask = if fills { entered + line_fill } else { i32::MIN };
            // The word that is dropped may wait for its operands, and the fetch then waits too.
            let dropped = Usage { reads: facts.dropped.reads, ..Usage::default() };
            let hazard = scoreboard.last_operand(&self.rules, &dropped).filter(|it| it.0 > 0);
            let is_seen = penalty >= DECODE && !fills && run.now == entered + 1;
            let step = DECODE - penalty - i32::from(is_seen && hazard.is_some());
            decoded = run.fetch(step, may_ask, cause, ledger);
        }
        scoreboard.advance(run.moves - moves);
        scoreboard.settle(-self.rules.early.most());
        (PipelineState { scoreboard, stages: run.finish(decoded, line_fill), ..state }, issue)
    }

    /// Whether both meet the same detours in any program.
    pub(super) fn detours_like(&self, other: &Pipeline) -> bool {
        let shape = |it: &CacheKeys| (it.bytes, it.ways, it.line_bytes, it.write_through);
        let shapes = |it: &Pipeline| it.memory.caches().map(|(_, cache)| shape(cache));
        let region = |it: &Region| (it.start, it.bytes, it.cached);
        let regions = |it: &Pipeline| Vec::from_iter(it.memory.regions.values().map(region));
        match (self.is_lockstep(), other.is_lockstep()) {
            (true, true) => {
                (shapes(self), regions(self), &self.predictor)
                    == (shapes(other), regions(other), &other.predictor)
            }
            (own, others) => own == others,
        }
    }

    /// Whether its detours are all that its memories cost it, bar an instruction with several.
    pub(super) fn books_all_accesses(&self) -> bool {
        let (memory, least) = (&self.memory, self.memory.least_waits());
        let is_quickest =
            |it: Port| (it.data_wait, it.fetch_wait) == (least.data_wait, least.fetch_wait);
        memory.all_ports().all(is_quickest)
            && memory.misaligned == Misaligned::Trap
            && memory.data_cache.writes_through()
            && self.fills().iter().all(|&cycles| cycles > 0)
    }

    /// What it takes to fill a line of each cache from the quickest memory.
    fn fills(&self) -> [i32; 2] {
        let (memory, waits) = (&self.memory, self.memory.least_waits());
        [
            memory.instruction_cache.fill_cycles(self.fetch.word_bytes.get(), waits.fetch_wait),
            memory.data_cache.fill_cycles(super::outer::DATA_BUS_BYTES, waits.data_wait),
        ]
    }

    /// After so long in execute, the stages behind are empty and the next line has been filled.
    pub(super) fn draining_cycles(&self) -> i32 {
        let halts = self.all_classes().map(|it| it.cycles).max().unwrap_or(0);
        let queue = 4 * (BUS_CYCLES + self.memory.least_waits().data_wait);
        (halts + queue).max(self.fills()[0] + 1)
    }
}
