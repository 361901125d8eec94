//! Books a block that did not go as it was compiled to go.
//!
//! Compiled code takes every cache to hit, and never changes one. It only notes its addresses, and
//! looks whether the lines that it needs are those last used. If any is not, the block's fetches and
//! accesses are shown to the caches here, afterwards, and the timing function is asked about the
//! holds that they cause. A block that is left halfway is booked in the same way.

use std::cell::RefCell;
use std::slice::Iter;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use coresweep_machine::timing::{Cause, Outcome, OuterTiming};
use coresweep_sim::{Charge, Code, Counter, Ledger, Position, SiteId, StateNumber};

use crate::links::Links;
use crate::plan::{Block, fixed_hold, fixed_holds};

/// What is kept of a block to time it again.
pub struct Trace {
    start: StateNumber,
    lead: u64,
    /// With how each ends, packed, if no cache holds it. The last one ends as an ending says.
    instructions: Vec<(SiteId, u32)>,
    /// For each instruction, the stretches that have ended at it. Empty until the first one.
    stretches: RefCell<Box<[Vec<Stretch>]>>,
    /// In the order of their instructions: the fetches, the accesses, and both.
    touches: [Vec<Touch>; 3],
    /// For each way out, its outcome and where it leads, apart from the address.
    pub endings: Vec<(u32, Position)>,
    /// Written by compiled code: the first address of each group of accesses.
    pub addresses: Box<[AtomicU32]>,
    /// For compiled code: the upper half of the key of the position that retiming has led to, or
    /// zero if that is the ending's own.
    pub mode: AtomicU64,
}

#[derive(Clone, Copy)]
struct Touch {
    instruction: u16,
    length: u8,
    is_store: bool,
    /// None for a fetch.
    group: Option<u16>,
    /// From the group's first address, or from zero.
    offset: u32,
}

/// How far a block has been booked.
#[derive(Clone, Copy, PartialEq)]
struct Progress {
    /// The first instruction that is not counted yet, and the state before it.
    instruction: u16,
    state: StateNumber,
    /// What caches have held that instruction so far, as far as the pipeline can tell.
    held: u8,
}

/// What happens to the instruction at the end of a stretch.
#[derive(Clone, Copy, PartialEq)]
enum Event {
    /// One of its touches loses cycles.
    Loss(Cause, u32),
    /// It completes with this outcome, packed.
    End(u32),
}

/// Some instructions that go as they were compiled to go, and then an event.
struct Stretch {
    from: Progress,
    event: Event,
    to: Progress,
    cycles: u64,
    /// Those before the event's instruction begins.
    lead: u64,
    counter: Counter,
}

pub struct Retimer<'a> {
    pub timing: &'a mut OuterTiming,
    pub ledger: &'a mut Ledger,
    pub code: &'a Code,
    pub links: &'a mut Links,
}

impl Trace {
    pub fn new(block: &Block, timing: &OuterTiming, code: &Code) -> Trace {
        let (mut touches, mut latest_line) = (Vec::new(), None);
        for (instruction, planned) in (0..).zip(&block.instructions) {
            let facts = &code[planned.site].facts;
            let (length, offset) = (facts.length, facts.address);
            let fetch = Touch { instruction, length, is_store: false, group: None, offset };
            let cache = timing.instruction_cache.as_ref();
            // Fetching from the line that was used last costs nothing and changes nothing.
            if let Some(lines) = cache.and_then(|it| it.lines_of(offset, length.into()))
                && latest_line.replace(lines[1]).is_none_or(|latest| lines != [latest; 2])
            {
                touches.push(fetch);
            }
            touches.extend(planned.reaches.iter().filter(|_| timing.data.is_some()).map(|it| {
                Touch {
                    length: (it.member.access.width / 8) as u8,
                    is_store: it.member.access.is_store,
                    group: Some(it.group as u16),
                    offset: it.member.offset as u32,
                    ..fetch
                }
            }));
        }
        let instructions =
            block.instructions.iter().map(|it| (it.site, it.ways.all()[0].outcome.packed()));
        let endings =
            block.last().ways.all().into_iter().map(|it| (it.outcome.packed(), it.position(0)));
        let (fetches, accesses) = touches.iter().partition(|touch| touch.group.is_none());
        Trace {
            start: block.start.pipeline,
            lead: block.lead,
            instructions: instructions.collect(),
            stretches: RefCell::default(),
            touches: [fetches, accesses, touches],
            endings: endings.collect(),
            addresses: block.groups.iter().map(|_| AtomicU32::new(0)).collect(),
            mode: AtomicU64::new(0),
        }
    }

    /// Shows touches to the caches until one loses cycles.
    #[inline(always)]
    fn next_loss(
        &self,
        touches: &mut Iter<Touch>,
        timing: &mut OuterTiming,
    ) -> Option<(usize, Event)> {
        for touch in touches {
            let length = touch.length.into();
            let (cause, lost) = match touch.group {
                None => {
                    let cache = timing.instruction_cache.as_mut()?;
                    (Cause::InstructionCache, cache.fetch(touch.offset, length))
                }
                Some(group) => {
                    let first = self.addresses[usize::from(group)].load(Relaxed);
                    let address = first.wrapping_add(touch.offset);
                    timing.data.as_mut()?.access(address, length, touch.is_store)
                }
            };
            if lost > 0 {
                return Some((touch.instruction.into(), Event::Loss(cause, lost)));
            }
        }
        None
    }
}

impl Retimer<'_> {
    /// Books the instructions before the one with this index. Gives their cycles and the next state.
    pub fn before(&mut self, trace: &Trace, index: usize) -> (u64, StateNumber) {
        let Some(&(_, outcome)) = trace.instructions[..index].last() else {
            return (0, trace.start);
        };
        let [.., touches] = &trace.touches;
        let touched = touches.partition_point(|it| usize::from(it.instruction) < index);
        self.book(trace, &touches[..touched], index - 1, outcome)
    }

    /// Books a whole block, whose last instruction has been `held` and has paid for that already.
    /// `differ` is whether its fetches, and its accesses, need showing to their caches.
    #[inline]
    pub fn whole(&mut self, trace: &Trace, ending: usize, held: u64, differ: [bool; 2]) -> u64 {
        let (outcome, usual) = trace.endings[ending];
        let touches = match (differ, &trace.touches) {
            ([_, false], [fetches, ..]) => fetches,
            ([false, _], [_, accesses, _]) => accesses,
            (_, [.., both]) => both,
        };
        let outcome = if held == 0 { outcome } else { self.held_longer(outcome, held).packed() };
        let (cycles, pipeline) = self.book(trace, touches, trace.instructions.len() - 1, outcome);
        let is_usual = pipeline == usual.pipeline;
        let mode = if is_usual { 0 } else { self.links.key(Position { pipeline, ..usual }) };
        trace.mode.store(mode, Relaxed);
        cycles
    }

    #[inline(always)]
    fn book(
        &mut self,
        trace: &Trace,
        touches: &[Touch],
        last: usize,
        outcome: u32,
    ) -> (u64, StateNumber) {
        let mut stretches = trace.stretches.borrow_mut();
        if stretches.is_empty() {
            *stretches = trace.instructions.iter().map(|_| Vec::new()).collect();
        }
        let mut from = Progress { instruction: 0, state: trace.start, held: 0 };
        let (mut touches, mut cycles) = (touches.iter(), 0);
        loop {
            let loss = trace.next_loss(&mut touches, self.timing);
            let (at, event) = loss.unwrap_or((last, Event::End(outcome)));
            let known = &mut stretches[at];
            let stretch = match known.iter().find(|it| it.from == from && it.event == event) {
                Some(stretch) => stretch,
                None => known.push_mut(self.ask(trace, from, at, event)),
            };
            debug_assert!(
                at == usize::from(from.instruction) || cycles + stretch.lead <= trace.lead,
                "an instruction may have begun too late"
            );
            stretch.counter.add_one();
            (from, cycles) = (stretch.to, cycles + stretch.cycles);
            if loss.is_none() {
                return (cycles, from.state);
            }
        }
    }

    fn held_longer(&self, outcome: u32, cycles: u64) -> Outcome {
        let usual = Outcome::unpack(outcome);
        Outcome { held: self.ledger.saturated(u64::from(usual.held) + cycles), ..usual }
    }

    #[cold]
    fn ask(&mut self, trace: &Trace, from: Progress, at: usize, event: Event) -> Stretch {
        let (mut charge, mut to, mut cycles) = (Charge::default(), from, 0);
        for &(site, outcome) in &trace.instructions[from.instruction.into()..at] {
            cycles += self.complete(site, outcome, &mut to, &mut charge);
        }
        let (lead, (site, _)) = (cycles, trace.instructions[at]);
        cycles += match event {
            Event::End(outcome) => self.complete(site, outcome, &mut to, &mut charge),
            Event::Loss(cause, lost) => {
                charge.holds.push((site, cause, lost.into()));
                to.held = self.ledger.saturated(u64::from(to.held) + u64::from(lost));
                lost.into()
            }
        };
        Stretch { from, event, to, cycles, lead, counter: self.ledger.add_counter(charge) }
    }

    /// Adds an instruction to a charge, and gives its cycles without those lost to caches.
    fn complete(
        &mut self,
        site: SiteId,
        outcome: u32,
        progress: &mut Progress,
        charge: &mut Charge,
    ) -> u64 {
        let (decoded, outcome) =
            (&self.code[site], self.held_longer(outcome, progress.held.into()));
        let step = self.ledger.step_for(decoded, progress.state, outcome);
        charge.steps.push(step);
        charge.holds.extend(fixed_holds(decoded).map(|(why, cycles)| (site, why, cycles)));
        let (instruction, state) = (progress.instruction + 1, self.ledger[step].next);
        *progress = Progress { instruction, state, held: 0 };
        self.ledger[step].cycles + fixed_hold(decoded)
    }
}
