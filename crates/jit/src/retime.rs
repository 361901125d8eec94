//! Books a block that did not go as it was compiled to go.
//!
//! Compiled code takes every cache to hit, and never changes one. It only notes its addresses, and
//! looks whether the lines that it needs are those last used. If any is not, the block's fetches and
//! accesses are shown to the caches here, afterwards, and the timing function is asked about the
//! holds that they cause. A block that is left halfway is booked in the same way.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use coresweep_machine::timing::{Cause, Outcome, OuterTiming};
use coresweep_sim::{Charge, Code, Counter, Ledger, Position, Sim, SiteId, StateNumber};

use crate::links::Links;
use crate::plan::{Block, Instruction, fixed_hold, fixed_holds};

/// What is kept of a block to time it again.
pub struct Trace {
    start: StateNumber,
    lead: u64,
    /// With how each ends, packed, if no cache holds it. The last one ends as an ending says.
    instructions: Vec<(SiteId, u16)>,
    /// For each instruction, the stretches that have ended with it.
    stretches: RefCell<Vec<Vec<Stretch>>>,
    /// In the order of their instructions: the fetches, the accesses, and both.
    touches: [Vec<Touch>; 3],
    /// For each way out, its outcome and where it leads, apart from the address.
    pub endings: Vec<(u16, Position)>,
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
    site: SiteId,
    /// None for a fetch.
    group: Option<u16>,
    /// From the group's first address, or from zero.
    offset: u32,
}

/// Some instructions of a trace, from one state on, of which only the last may be unusual.
struct Stretch {
    /// The first one's index, the state before it, and the last one's outcome.
    key: u64,
    next: StateNumber,
    cycles: u64,
    /// Those before the last one begins.
    lead: u64,
    counter: Counter,
}

pub struct Retimer<'a> {
    pub timing: &'a mut OuterTiming,
    pub ledger: &'a mut Ledger,
    pub code: &'a Code,
    pub links: &'a mut Links,
}

/// The most by which an instruction's fetch and accesses can delay the instructions after it.
pub fn most_delay(sim: &Sim, instruction: &Instruction) -> u64 {
    let (timing, facts) = (&sim.around.timing, &sim.code[instruction.site].facts);
    let fetch =
        timing.instruction_cache.iter().map(|it| it.longest(facts.address, facts.length.into()));
    let lengths = instruction.reaches.iter().map(|reach| reach.member.access.width / 8);
    let accesses = lengths.filter_map(|length| Some(timing.data.as_ref()?.longest(length)));
    match fetch.chain(accesses).map(u64::from).sum() {
        0 => 0,
        held => held + most_aftermath(&sim.ledger),
    }
}

/// A hold leaves another state, which may cost the time that the pipeline takes to settle.
fn most_aftermath(ledger: &Ledger) -> u64 {
    2 * u64::from(ledger.saturation())
}

impl Trace {
    pub fn new(block: &Block, timing: &OuterTiming, code: &Code) -> Trace {
        let (mut touches, mut latest_line) = (Vec::new(), None);
        for (instruction, planned) in (0..).zip(&block.instructions) {
            let (site, facts) = (planned.site, &code[planned.site].facts);
            let (length, offset) = (facts.length, facts.address);
            let fetch = Touch { instruction, length, is_store: false, site, group: None, offset };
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
            stretches: RefCell::new(block.instructions.iter().map(|_| Vec::new()).collect()),
            touches: [fetches, accesses, touches],
            endings: endings.collect(),
            addresses: block.groups.iter().map(|_| AtomicU32::new(0)).collect(),
            mode: AtomicU64::new(0),
        }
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
        self.book(trace, &touches[..touched], index - 1, outcome, 0)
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
        let (cycles, pipeline) =
            self.book(trace, touches, trace.instructions.len() - 1, outcome, held);
        let is_usual = pipeline == usual.pipeline;
        let mode = if is_usual { 0 } else { self.links.key(Position { pipeline, ..usual }) };
        trace.mode.store(mode, Relaxed);
        cycles
    }

    #[inline]
    fn book(
        &mut self,
        trace: &Trace,
        touches: &[Touch],
        last: usize,
        last_outcome: u16,
        last_held: u64,
    ) -> (u64, StateNumber) {
        let (mut first, mut state, mut cycles) = (0, trace.start, 0);
        let (mut held_one, mut held) = (last, 0);
        for touch in touches {
            let lost = self.touch(trace, touch);
            if lost == 0 {
                continue;
            }
            if held > 0 && held_one != usize::from(touch.instruction) {
                let outcome = trace.instructions[held_one].1;
                cycles += self.stretch(trace, first, held_one, outcome, held, &mut state).0;
                (first, held) = (held_one + 1, 0);
            }
            (held_one, held, cycles) = (touch.instruction.into(), held + lost, cycles + lost);
        }
        if held_one != last {
            let outcome = trace.instructions[held_one].1;
            cycles += self.stretch(trace, first, held_one, outcome, held, &mut state).0;
            (first, held) = (held_one + 1, 0);
        }
        let (rest, lead) =
            self.stretch(trace, first, last, last_outcome, held + last_held, &mut state);
        debug_assert!(cycles - held + lead <= trace.lead, "an instruction may have begun too late");
        (cycles + rest, state)
    }

    #[inline(always)]
    fn touch(&mut self, trace: &Trace, touch: &Touch) -> u64 {
        let (cause, lost) = match (touch.group, &mut *self.timing) {
            (None, OuterTiming { instruction_cache: Some(cache), .. }) => {
                (Cause::InstructionCache, cache.fetch(touch.offset, touch.length.into()))
            }
            (Some(group), OuterTiming { data: Some(data), .. }) => {
                let first = trace.addresses[usize::from(group)].load(Relaxed);
                data.access(first.wrapping_add(touch.offset), touch.length.into(), touch.is_store)
            }
            _ => return 0,
        };
        if lost > 0 {
            self.ledger.explain_hold(touch.site, cause, lost.into());
        }
        lost.into()
    }

    /// Counts the instructions from `first` to `last`, and gives their cycles, without `held`, and
    /// their lead.
    #[inline(always)]
    fn stretch(
        &mut self,
        trace: &Trace,
        first: usize,
        last: usize,
        outcome: u16,
        held: u64,
        state: &mut StateNumber,
    ) -> (u64, u64) {
        let usual = Outcome::unpack(outcome);
        let held = (u64::from(usual.held) + held).min(self.ledger.saturation().into()) as u8;
        let outcome = Outcome { held, ..usual }.packed();
        let key = (first as u64) << 48 | u64::from(state.0) << 16 | u64::from(outcome);
        let known = &mut trace.stretches.borrow_mut()[last];
        let index = known.iter().position(|stretch| stretch.key == key).unwrap_or_else(|| {
            known.push(self.ask(key, &trace.instructions[first..=last], outcome, *state));
            known.len() - 1
        });
        known[index].counter.add_one();
        *state = known[index].next;
        (known[index].cycles, known[index].lead)
    }

    #[cold]
    fn ask(
        &mut self,
        key: u64,
        usual: &[(SiteId, u16)],
        last: u16,
        mut state: StateNumber,
    ) -> Stretch {
        let (mut charge, mut cycles, mut lead) = (Charge::default(), 0, 0);
        for (index, &(site, outcome)) in usual.iter().enumerate() {
            let outcome = if index + 1 == usual.len() { last } else { outcome };
            let step = self.ledger.step_for(&self.code[site], state, Outcome::unpack(outcome));
            charge.steps.push(step);
            charge.holds.extend(fixed_holds(&self.code[site]).map(|(why, it)| (site, why, it)));
            let held = fixed_hold(&self.code[site]);
            (state, lead, cycles) =
                (self.ledger[step].next, cycles, cycles + self.ledger[step].cycles + held);
        }
        Stretch { key, next: state, cycles, lead, counter: self.ledger.add_counter(charge) }
    }
}
