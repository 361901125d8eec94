//! The state of a [lockstep](super::lockstep) pipeline, and how it moves from cycle to cycle.

use super::ledger::Ledger;
use super::{Cause, Detours};

/// The steps from asking for an instruction until it is in decode.
pub(super) const DECODE: i32 = 2;
/// A word on the bus takes a request and its acknowledgement, besides its wait states.
pub(super) const BUS_CYCLES: i32 = 2;
/// From a line's last word until the cache serves again.
const FILL_END: i32 = 2;
/// From execute to write-back.
const TO_WRITE_BACK: i32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Stages {
    pub memory: Option<Slot>,
    write_back: Option<Slot>,
    /// Requests queue for the data bus, two deep: the cycle in which the last is answered, and the
    /// first in which there is room for another.
    answered: i32,
    has_room: i32,
    /// For how many cycles before cycle -1 the next instruction has been in decode.
    pub waited: i32,
    /// The oldest first. So many instructions fit behind a load in write-back.
    replays: [Option<Replay>; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    /// How long it still halts the memory stage, and why.
    pub halts: i32,
    pub cause: Cause,
    pub request: Request,
    /// A unit must not start until it has retired.
    pub has_side_effect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Request {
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
pub(super) struct Run {
    pub stages: Stages,
    pub now: i32,
    /// The cycles in which the memory stage has moved, which is how a result comes nearer.
    pub moves: i32,
    pub word_cycles: i32,
}

impl Run {
    /// Runs memory and write-back for a cycle. Gives the cause, if they halt the earlier stages.
    pub fn tick(&mut self) -> Option<Cause> {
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
    pub fn note_halt(&mut self, ledger: &mut Ledger) {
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
    pub fn fetch(&mut self, mut step: i32, may_ask: i32, cause: Cause, ledger: &mut Ledger) -> i32 {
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
    pub fn pass(&mut self, cause: Cause, ledger: &mut Ledger) {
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
    pub fn has_filled_early(&mut self, cycle: i32, fill: i32, ledger: &mut Ledger) -> bool {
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
    pub fn replay(&mut self, fill: Option<i32>, ledger: &mut Ledger) {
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
    pub fn finish(self, decoded: i32, line_fill: i32) -> Stages {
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

    pub fn any(&self, test: impl Fn(&Slot) -> bool) -> bool {
        self.memory.iter().chain(&self.write_back).any(test)
    }

    /// Whether a load that leaves execute now has read bytes that are still to be written.
    pub fn overtakes_store(before: &Stages, detours: Detours) -> bool {
        let slots = before.memory.iter().chain(&before.write_back);
        let stores = slots.filter(|it| it.request == Request::Store);
        stores.zip(Detours::MEETS_STORE).any(|(_, detour)| detours.has(detour))
    }
}
