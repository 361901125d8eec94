//! Two stages of fetch, then decode, execute, memory and write-back, which move in lockstep: one
//! that halts stops all before it, bubbles too.
//!
//! Cycle 0 follows the previous instruction's last in execute, so what halts that one in a later
//! stage is booked to those behind it. A miss is not waited out in place. The line is filled
//! beside the pipeline, and the instruction is fetched again.

use coresweep_core_file::{CacheKeys, Misaligned, Port, Region};
use coresweep_ir::Usage;

use super::pipeline::{Execution, Ledger};
use super::{Cause, Detours, Facts, Pipeline, PipelineState};

/// The steps from asking for an instruction until it is in decode.
const DECODE: i32 = 2;
/// A word on the bus takes a request and its acknowledgement, besides its wait states.
const BUS_CYCLES: i32 = 2;
/// From a line's last word until the cache serves again.
const FILL_END: i32 = 2;
/// From execute to write-back.
const TO_WRITE_BACK: i32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Stages {
    memory: Option<Slot>,
    write_back: Option<Slot>,
    /// Requests queue for the data bus, two deep: the cycle in which the last is answered, and the
    /// first in which there is room for another.
    answered: i32,
    has_room: i32,
    /// For how many cycles before cycle -1 the next instruction has been in decode.
    waited: i32,
    /// The oldest first. So many instructions fit behind a load in write-back.
    replays: [Option<Replay>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Slot {
    /// How long it still halts the memory stage, and why.
    halts: i32,
    cause: Cause,
    request: Request,
    /// A unit must not start until it has retired.
    has_side_effect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Request {
    None,
    Store,
    Load,
    /// A load has been queued, and waits for its answer.
    Sent,
}

/// A load has run twice. What has followed it into decode did so the first time too, and if that
/// missed, its line was filled while the load waited to be fetched again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Replay {
    /// The load's last cycle in execute, and how much sooner that was the first time.
    executed: i32,
    sooner: i32,
    /// For how long it was then halted on its way to write-back.
    halted: i32,
    /// It was asked for again at once, unless what followed it halted the fetch just then.
    is_prompt: bool,
}

impl Replay {
    fn in_write_back(&self) -> i32 {
        self.executed + TO_WRITE_BACK
    }
}

/// The stages as they are being run forward. `now` is the next cycle to run.
struct Run {
    stages: Stages,
    now: i32,
    /// The cycles in which the memory stage has moved, which is how a result comes nearer.
    moves: i32,
    word_cycles: i32,
}

impl Run {
    /// Runs memory and write-back for a cycle. Gives the cause, if they halt the earlier stages.
    fn tick(&mut self) -> Option<Cause> {
        let (now, stages) = (self.now, &mut self.stages);
        self.now += 1;
        let request = stages.write_back.map_or(Request::None, |it| it.request);
        let is_queued = matches!(request, Request::Store | Request::Load) && now >= stages.has_room;
        if is_queued {
            stages.queue(now, self.word_cycles);
        }
        let is_waiting = match request {
            Request::None => false,
            Request::Store => !is_queued,
            Request::Load => true,
            Request::Sent => now <= stages.answered,
        };
        if let Some(slot) = stages.write_back.as_mut().filter(|_| is_queued) {
            slot.request = Request::Sent;
        }
        let halt = stages.memory.as_mut().filter(|it| it.halts > 0).map(|slot| {
            slot.halts -= 1;
            slot.cause
        });
        if is_waiting {
            return Some(Cause::DataMemory);
        }
        stages.write_back = stages.memory.take_if(|_| halt.is_none());
        self.moves += i32::from(halt.is_none());
        halt
    }

    /// The cycle that has just run has halted decode. If it did so when a load was first in
    /// write-back too, that load's replay began a cycle later.
    fn note_halt(&mut self, ledger: &mut Ledger) {
        let mut replays = self.stages.replays.iter_mut().flatten();
        if let Some(replay) = replays.find(|it| it.is_prompt && it.in_write_back() + 1 == self.now)
        {
            replay.is_prompt = false;
            self.stages.delay_replays(1);
            self.skip(1, Cause::DataCache, ledger);
        }
    }

    /// From a cycle that has just run without a halt, and began with an instruction at `step` of
    /// its fetch, up to the first such cycle that begins with it in decode. Nothing can be asked
    /// for before `may_ask`. Gives the cycle since which it has been there.
    fn fetch(&mut self, mut step: i32, may_ask: i32, cause: Cause, ledger: &mut Ledger) -> i32 {
        let mut since = self.now;
        while step < DECODE {
            let is_blocked = step == 0 && self.now - 1 < may_ask;
            step += i32::from(!is_blocked);
            since = self.now;
            self.pass(if is_blocked { Cause::InstructionCache } else { cause }, ledger);
        }
        since
    }

    /// Runs up to the end of the next cycle without a halt, which is lost to `cause`.
    fn pass(&mut self, cause: Cause, ledger: &mut Ledger) {
        while let Some(halt) = self.tick() {
            ledger.book(halt, 1);
            self.note_halt(ledger);
        }
        ledger.book(cause, 1);
    }

    /// Lets cycles pass in which only the bus moves.
    fn skip(&mut self, cycles: i32, cause: Cause, ledger: &mut Ledger) {
        ledger.book(cause, cycles);
        self.now += cycles.max(0);
    }

    /// Whether an instruction that came to decode in `cycle` has missed before a replay. If so,
    /// books what that replay was delayed by.
    fn has_filled_early(&mut self, cycle: i32, fill: i32, ledger: &mut Ledger) -> bool {
        let mut replays = std::mem::take(&mut self.stages.replays).into_iter().flatten();
        let replay = replays.find(|it| cycle <= it.in_write_back());
        replay.inspect(|it| {
            let halted = it.halted * i32::from(cycle == it.in_write_back());
            let executes = cycle - it.sooner + halted + fill + DECODE + 1;
            self.skip(executes - it.executed, Cause::InstructionCache, ledger);
        });
        replay.is_some()
    }

    /// Takes the load that has just left execute to write-back, and then through execute again.
    fn replay(&mut self, fill: Option<i32>, ledger: &mut Ledger) {
        let (first, load) = (self.now - 1, self.stages.memory);
        while self.tick().is_some() {}
        let (halted, mut asks, mut filled) = (self.now - first - TO_WRITE_BACK, self.now, 0);
        if let Some(fill) = fill {
            let queued = asks.max(self.stages.has_room);
            self.stages.queue(queued, (fill - FILL_END).max(0));
            (asks, filled) = (queued + 2, self.stages.answered + FILL_END);
        }
        let executed = filled.max(asks + DECODE + 1);
        ledger.book(Cause::DataCache, executed - first);
        (self.moves, self.now) = (self.moves + executed + 1 - self.now, executed + 1);
        (self.stages.memory, self.stages.write_back) = (load, None);
        let sooner = executed - first;
        self.stages.delay_replays(sooner);
        if let Some(place) = self.stages.replays.iter_mut().find(|it| it.is_none()) {
            *place = Some(Replay { executed, sooner, halted, is_prompt: fill.is_none() });
        }
    }

    /// The stages with the next cycle as cycle 0, and with what can no longer matter cleared.
    fn finish(self, decoded: i32, line_fill: i32) -> Stages {
        let Run { mut stages, now, .. } = self;
        stages.delay_replays(-now);
        let is_followed = |it: &Replay| decoded - now <= it.in_write_back();
        let mut replays = stages.replays.into_iter().flatten().filter(is_followed).peekable();
        let longest_wait = if replays.peek().is_some() { i32::MAX } else { line_fill };
        Stages {
            answered: (stages.answered - now).max(0),
            has_room: (stages.has_room - now).max(0),
            waited: (now - 1 - decoded).clamp(0, longest_wait),
            replays: std::array::from_fn(|_| replays.next()),
            ..stages
        }
    }
}

impl Stages {
    fn queue(&mut self, cycle: i32, takes: i32) {
        let begins = cycle.max(self.answered);
        (self.answered, self.has_room) = (begins + takes, begins + 1);
    }

    fn delay_replays(&mut self, cycles: i32) {
        self.replays.iter_mut().flatten().for_each(|it| it.executed += cycles);
    }

    fn any(&self, test: impl Fn(&Slot) -> bool) -> bool {
        self.memory.iter().chain(&self.write_back).any(test)
    }

    /// Whether a load that leaves execute now has read bytes that are still to be written.
    fn overtakes_store(before: &Stages, detours: Detours) -> bool {
        let slots = before.memory.iter().chain(&before.write_back);
        let stores = slots.filter(|it| it.request == Request::Store);
        stores.zip(Detours::MEETS_STORE).any(|(_, detour)| detours.has(detour))
    }
}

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
        if let Some((ready, cause)) = state.scoreboard.last_hazard(&self.rules, class, usage) {
            while run.moves < ready {
                run.note_halt(ledger);
                run.pass(cause, ledger);
            }
        }

        let entered = run.now;
        let drains = self.timing_of(facts.class).drains;
        let must_wait = |it: &Slot| drains || facts.offload.is_some() && it.has_side_effect;
        while run.stages.any(must_wait) {
            let halt = run.tick();
            ledger.book(halt.unwrap_or(class.cause), 1);
            run.note_halt(ledger);
        }
        let issue = run.now;

        // A class's own cycles pass in the memory stage.
        let halts = (class.cycles - self.base_cycles()).max(0) * i32::from(execution.completes);
        ledger.0[class.cause] -= u64::from(halts.unsigned_abs());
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
        let halts = self.classes.values().map(|it| it.cycles).max().unwrap_or(0);
        let queue = 4 * (BUS_CYCLES + self.memory.least_waits().data_wait);
        (halts + queue).max(self.fills()[0] + 1)
    }
}
