//! Where the cycles went.
//!
//! The timing function is asked once for each instruction, pipeline state and outcome that occur.
//! The answer is a [`Step`], and running it again only counts it. Causes and profiles are
//! multiplied out from those counts when they are wanted.
//!
//! Invariant: once settled, `cycles` is the cost of all counted steps plus all holds, so no cycle
//! lacks a cause.

mod recent;

use std::mem;
use std::ops::Index;
use std::sync::Arc;

use coresweep_ir::Event;
use coresweep_machine::timing::{
    BranchKind, Cause, Course, Outcome, Pipeline, PipelineState, Stalls,
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::counter::Counters;
use crate::sample::Sampler;
use crate::work::WorkAccounts;
use crate::{
    Charge, Counter, Decoded, ProfileRow, Shadows, SiteId, StateNumber, StepId, Tally, Work,
};

/// One way for one instruction to go through the pipeline. It is all that running that instruction
/// reads here, and fits one line of the host's cache.
#[derive(Debug)]
pub struct Step {
    from: StateNumber,
    /// [Packed](Outcome::packed).
    outcome: u64,
    /// The next of the same instruction.
    sibling: StepId,
    pub next: StateNumber,
    pub retires: bool,
    /// Shared, since few differ and a step is read for every instruction.
    pub stalls: Arc<Stalls>,
    /// The stalls, and one more if it retires.
    pub cycles: u32,
    pub issue_delay: u32,
    pub interrupt_window: u32,
    /// The number of what it costs any shadows.
    shadow_costs: u32,
    /// A bit for each [`Event`] that it is.
    events: u8,
    /// How often it was taken, not counting what is still on counters.
    pub count: u64,
    /// How many of those times were measured.
    measured: u64,
}

impl Step {
    /// Whether counting one for the other would change no figure.
    pub fn is_like(&self, other: &Step) -> bool {
        (self.next, self.shadow_costs) == (other.next, other.shadow_costs)
            && Arc::ptr_eq(&self.stalls, &other.stalls)
    }
}

/// An instruction's first steps are searched in turn, and any others are found by a hash.
const SEARCHED: usize = 4;
const NO_STEP: StepId = StepId(u32::MAX);

/// Which instructions a profile is of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Whole,
    /// Those that ran while the ledger was [measuring](Ledger::measure).
    Measured,
}

/// The account of one decoded instruction.
struct Account {
    address: u32,
    length: u32,
    /// The number of its [`Work`].
    work: u32,
    /// By [`Span`].
    holds: Option<Box<[Stalls; 2]>>,
}

pub struct Ledger {
    pipeline: Pipeline,
    saturation: u8,
    cycles: u64,
    instructions: u64,
    /// By [`StateNumber`], each with the number of the state of any shadows.
    states: IndexSet<(PipelineState, u32), FxBuildHasher>,
    pub shadows: Option<Box<Shadows>>,
    steps: Vec<Step>,
    distinct_stalls: FxHashMap<Stalls, Arc<Stalls>>,
    /// By [`SiteId`].
    accounts: Vec<Account>,
    first_steps: Vec<StepId>,
    rare_steps: FxHashMap<(SiteId, StateNumber, u64), StepId>,
    /// What was counted for instructions that are no longer decoded, by [`Span`].
    closed: [Vec<ProfileRow>; 2],
    closed_holds: [Stalls; 2],
    closed_events: [u64; Event::ALL.len()],
    work: WorkAccounts,
    is_measuring: bool,
    /// The instructions that were not measured, up to the last change of that; or else those that were.
    other_instructions: u64,
    pub(crate) sampler: Option<Box<Sampler>>,
    /// How many instructions will have retired before the next that it has to see.
    pub(crate) sampler_due: u64,
    /// Whether the tasks have to see each instruction.
    is_followed: bool,
    /// Like `sampler_due`, for either.
    pub(crate) next_sampled: u64,
    recent: Option<Box<recent::Recent>>,
    counters: Counters,
    is_unsettled: bool,
    /// The cycles and instructions that were run and then rewound.
    undone: (u64, u64),
}

impl Ledger {
    pub(crate) fn new(pipeline: Pipeline) -> Ledger {
        let reset = pipeline.reset();
        Ledger {
            saturation: pipeline.saturation(),
            pipeline,
            cycles: 0,
            instructions: 0,
            states: IndexSet::from_iter([(reset, 0)]),
            shadows: None,
            steps: Vec::new(),
            distinct_stalls: FxHashMap::default(),
            accounts: Vec::new(),
            first_steps: Vec::new(),
            rare_steps: FxHashMap::default(),
            closed: Default::default(),
            closed_holds: Default::default(),
            closed_events: Default::default(),
            work: WorkAccounts::default(),
            is_measuring: false,
            other_instructions: 0,
            sampler: None,
            sampler_due: u64::MAX,
            is_followed: false,
            next_sampled: u64::MAX,
            recent: None,
            counters: Counters::default(),
            is_unsettled: false,
            undone: (0, 0),
        }
    }

    pub(crate) fn add_shadows(&mut self, shadows: Shadows) {
        let shadows = self.shadows.insert(shadows.into());
        self.saturation = self.saturation.max(shadows.saturation());
    }

    /// The program has learnt the time, or set an alarm.
    pub fn lose_shadows(&mut self) {
        self.shadows.iter_mut().for_each(|shadows| shadows.is_lost = true);
    }

    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The most that [`Outcome::held`] can be.
    #[inline]
    pub fn saturation(&self) -> u8 {
        self.saturation
    }

    /// The [`Outcome::held`] of a hold of this many cycles.
    #[inline]
    pub fn saturated(&self, cycles: u64) -> u8 {
        cycles.min(self.saturation.into()) as u8
    }

    #[inline]
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    #[inline]
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    pub fn events(&mut self, event: Event) -> u64 {
        self.settle();
        let steps = self.steps.iter().filter(|step| step.events >> event as u8 & 1 == 1);
        self.closed_events[event as usize] + steps.map(|step| step.count).sum::<u64>()
    }

    /// Sets the clock back. The accounts keep all that has ever run.
    pub(crate) fn rewind(&mut self, cycles: u64, instructions: u64) {
        self.undone.0 += self.cycles - cycles;
        self.undone.1 += self.instructions - instructions;
        (self.cycles, self.instructions) = (cycles, instructions);
    }

    pub(crate) fn open_account(&mut self, decoded: &Decoded) {
        let (address, length) = (decoded.pc, decoded.next_pc.wrapping_sub(decoded.pc));
        self.accounts.push(Account {
            address,
            length,
            work: self.work.number_of(decoded),
            holds: None,
        });
        if self.sampler.as_ref().is_some_and(|sampler| sampler.wants(decoded)) {
            (self.sampler_due, self.next_sampled) = (0, 0);
        }
        self.first_steps.push(NO_STEP);
    }

    #[inline]
    pub fn step_for(&mut self, decoded: &Decoded, state: StateNumber, outcome: Outcome) -> StepId {
        let is_it =
            |(_, step): &(StepId, &Step)| (step.from, step.outcome) == (state, outcome.packed());
        let known = self.steps_of(decoded.site).take(SEARCHED).find(is_it).map(|(id, _)| id);
        known.unwrap_or_else(|| self.rare_step(decoded, state, outcome))
    }

    #[cold]
    fn rare_step(&mut self, decoded: &Decoded, state: StateNumber, outcome: Outcome) -> StepId {
        let key = (decoded.site, state, outcome.packed());
        let last = self.steps_of(decoded.site).take(SEARCHED).map(|it| it.0).enumerate().last();
        let is_rare = last.is_some_and(|(index, _)| index + 1 == SEARCHED);
        if let Some(&known) = is_rare.then(|| self.rare_steps.get(&key)).flatten() {
            return known;
        }
        let id = self.add_step(decoded, state, outcome);
        let link = match last {
            Some((_, last)) => &mut self.steps[last.0 as usize].sibling,
            None => &mut self.first_steps[decoded.site.index()],
        };
        self.steps[id.0 as usize].sibling = mem::replace(link, id);
        self.rare_steps.extend(is_rare.then_some((key, id)));
        id
    }

    #[inline]
    fn steps_of(&self, site: SiteId) -> impl Iterator<Item = (StepId, &Step)> {
        let mut next = self.first_steps[site.index()];
        std::iter::from_fn(move || {
            let step = self.steps.get(next.0 as usize)?;
            Some((mem::replace(&mut next, step.sibling), step))
        })
    }

    /// Asks the timing function again, for the details of one of an instruction's steps.
    pub(crate) fn course(&self, decoded: &Decoded, step: StepId) -> Course {
        let (state, _) = self.states[self[step].from.0 as usize];
        self.pipeline.course(state, &decoded.facts(), Outcome::unpack(self[step].outcome))
    }

    /// How often an instruction has run, not counting what is still on counters.
    pub fn runs(&self, site: SiteId) -> u64 {
        self.runs_with(site, |_| true)
    }

    /// Likewise, with an outcome that is `wanted`.
    #[inline]
    pub fn runs_with(&self, site: SiteId, wanted: impl Fn(Outcome) -> bool) -> u64 {
        self.steps_of(site)
            .filter(|(_, it)| wanted(Outcome::unpack(it.outcome)))
            .map(|(_, it)| it.count)
            .sum()
    }

    fn add_step(&mut self, decoded: &Decoded, state: StateNumber, outcome: Outcome) -> StepId {
        let (own, others) = self.states[state.0 as usize];
        let (facts, size) = (decoded.facts(), [self.accounts.len() as u64, self.instructions]);
        let transition = self.pipeline.step(own, &facts, outcome);
        let (others, shadow_costs) =
            self.shadows.as_mut().map_or((0, 0), |it| it.step(others, &facts, outcome, size));
        let next = StateNumber(self.states.insert_full((transition.next, others)).0 as u32);
        let (retires, stalls) = (facts.retires && !outcome.trapped, transition.stalls);
        let cycles = Tally::new(retires.into(), stalls).cycles as u32;
        let (id, issue_delay) = (StepId(self.steps.len() as u32), transition.issue_delay);
        let events = if retires { events(decoded, outcome) } else { 0 };
        let stalls = self.distinct_stalls.entry(stalls).or_insert_with(|| stalls.into()).clone();
        self.steps.push(Step {
            from: state,
            outcome: outcome.packed(),
            sibling: NO_STEP,
            next,
            retires,
            stalls,
            cycles,
            issue_delay,
            interrupt_window: transition.interrupt_window,
            shadow_costs,
            events,
            count: 0,
            measured: 0,
        });
        id
    }

    #[inline]
    pub fn count(&mut self, step: StepId, times: u64) {
        self.cycles += u64::from(self[step].cycles) * times;
        self.instructions += u64::from(self[step].retires) * times;
        self.explain_step(step, times);
    }

    pub(crate) fn hold(&mut self, site: SiteId, cause: Cause, cycles: u64) {
        self.cycles += cycles;
        self.explain_hold(site, cause, cycles);
    }

    /// For an engine that counts by itself: each unit that it adds to the counter stands for `charge`.
    pub fn add_counter(&mut self, charge: Charge) -> Counter {
        self.counters.add(charge)
    }

    /// Lets the time pass that such an engine has put on its counters.
    #[inline]
    pub fn advance(&mut self, cycles: u64, instructions: u64) {
        self.cycles += cycles;
        self.instructions += instructions;
        self.is_unsettled = true;
    }

    /// Starts or stops adding to [`Span::Measured`].
    pub fn measure(&mut self, is_on: bool) {
        self.settle();
        if mem::replace(&mut self.is_measuring, is_on) != is_on {
            self.other_instructions = self.instructions.saturating_sub(self.other_instructions);
        }
        self.shadows.iter_mut().for_each(|shadows| shadows.is_measuring = is_on);
        self.plan_sampling();
    }

    /// None unless it is measuring now.
    pub(crate) fn measured_instructions(&self) -> Option<u64> {
        self.is_measuring.then(|| self.instructions.saturating_sub(self.other_instructions))
    }

    pub(crate) fn plan_sampling(&mut self) {
        let sampling = self.sampler.as_ref().zip(self.measured_instructions());
        self.sampler_due = sampling.map_or(u64::MAX, |(sampler, measured)| {
            self.instructions + sampler.next_window(measured).0
        });
        self.follow(self.is_followed);
    }

    pub(crate) fn follow(&mut self, is_on: bool) {
        (self.is_followed, self.next_sampled) = (is_on, if is_on { 0 } else { self.sampler_due });
    }

    /// Multiplies the counters out.
    pub fn settle(&mut self) {
        if !mem::take(&mut self.is_unsettled) {
            return;
        }
        let mut counters = mem::take(&mut self.counters);
        counters.collect(|charge, times| {
            charge.steps.iter().for_each(|&step| self.explain_step(step, times));
            for &(site, cause, cycles) in &charge.holds {
                self.explain_hold(site, cause, cycles * times);
            }
        });
        self.counters = counters;
    }

    #[inline]
    fn explain_step(&mut self, step: StepId, times: u64) {
        let step = &mut self.steps[step.0 as usize];
        step.count += times;
        step.measured += u64::from(self.is_measuring) * times;
    }

    #[inline]
    fn explain_hold(&mut self, site: SiteId, cause: Cause, cycles: u64) {
        let [whole, measured] = &mut **self.accounts[site.index()].holds.get_or_insert_default();
        whole[cause] += cycles;
        measured[cause] += u64::from(self.is_measuring) * cycles;
    }

    /// Takes back as many of the cycles after `cycle` as the instruction before `pc` has slept for.
    pub fn wake_at(&mut self, cycle: u64, pc: u32) {
        self.settle();
        let before = self.accounts.iter_mut().filter(|it| it.address.wrapping_add(it.length) == pc);
        for [whole, measured] in before.filter_map(|it| it.holds.as_deref_mut()) {
            let excess = self.cycles.saturating_sub(cycle).min(whole[Cause::Sleep]);
            self.cycles -= excess;
            whole[Cause::Sleep] -= excess;
            measured[Cause::Sleep] -=
                excess.min(measured[Cause::Sleep]) * u64::from(self.is_measuring);
        }
    }

    /// Keeps the counts, and frees every [`SiteId`] and [`StepId`].
    pub(crate) fn close_accounts(&mut self) {
        self.settle();
        self.close_recent();
        self.closed_events = Event::ALL.map(|(event, _)| self.events(event));
        for span in [Span::Whole, Span::Measured] {
            let closed = mem::take(&mut self.closed[span as usize]);
            self.closed[span as usize] = self.with_open_rows(closed, span);
        }
        self.work.close(self.open_work().collect());
        self.closed_holds = [Span::Whole, Span::Measured].map(|span| self.holds(span));
        self.book_shadows();
        self.counters = Counters::default();
        self.accounts.clear();
        self.first_steps.clear();
        self.rare_steps.clear();
        self.steps.clear();
    }

    fn book_shadows(&mut self) {
        let Some(mut shadows) = self.shadows.take() else { return };
        shadows
            .multiply_out(self.steps.iter().map(|it| (it.shadow_costs, [it.count, it.measured])));
        for (site, account) in (0..).map(SiteId).zip(&self.accounts) {
            let steps = || self.steps_of(site).map(|it| it.1);
            let holds = account.holds.iter().flat_map(|it| it[Span::Measured as usize].values());
            let retired = steps().filter(|it| it.retires).map(|it| &it.measured);
            let costs = steps().map(|it| (it.shadow_costs, it.measured));
            shadows.places.book(account.address, holds.chain(retired).sum(), costs);
        }
        self.shadows = Some(shadows);
    }

    fn holds(&self, span: Span) -> Stalls {
        let open = self.accounts.iter().filter_map(|it| Some(&it.holds.as_ref()?[span as usize]));
        open.fold(self.closed_holds[span as usize], |sum, it| sum.map(|cause, n| n + it[cause]))
    }

    /// What each shadow would have counted, by [`Span`]. The accounts must have been closed.
    pub(crate) fn shadow_tallies(&self) -> Vec<[Tally; 2]> {
        let instructions = self.closed.each_ref().map(|it| it.iter().map(|it| it.executions).sum());
        let tallies = |own: [Stalls; 2]| {
            let stalls = |span: usize| own[span].map(|cause, n| n + self.closed_holds[span][cause]);
            [0, 1].map(|span| Tally::new(instructions[span], stalls(span)))
        };
        self.shadows.iter().flat_map(|shadows| shadows.stalls()).map(tallies).collect()
    }

    pub(crate) fn closed_rows(&self) -> usize {
        self.closed[Span::Whole as usize].len()
    }

    fn tally_of(&self, site: usize, span: Span) -> Tally {
        let account = &self.accounts[site];
        let mut stalls = account.holds.as_ref().map(|it| it[span as usize]).unwrap_or_default();
        let mut instructions = 0;
        for (_, step) in self.steps_of(SiteId(site as u32)) {
            let count = if span == Span::Whole { step.count } else { step.measured };
            instructions += u64::from(step.retires) * count;
            if step.cycles > step.retires.into() {
                stalls = stalls.map(|cause, n| n + step.stalls[cause] * count);
            }
        }
        Tally::new(instructions, stalls)
    }

    fn with_open_rows(&self, mut rows: Vec<ProfileRow>, span: Span) -> Vec<ProfileRow> {
        let open =
            self.accounts.iter().enumerate().map(|(site, it)| (it, self.tally_of(site, span)));
        let open = open.filter(|(_, tally)| tally.cycles > 0);
        rows.extend(open.map(|(it, tally)| ProfileRow::new(it.address, it.length, tally)));
        rows.sort_unstable_by_key(|row| row.address);
        rows.dedup_by(|row, kept| {
            let is_same = row.address == kept.address;
            if is_same {
                *kept = ProfileRow::new(
                    kept.address,
                    kept.length.max(row.length),
                    kept.tally() + row.tally(),
                );
            }
            is_same
        });
        rows
    }

    /// The instructions that took any time, in order of address.
    pub fn profile(&self, span: Span) -> Vec<ProfileRow> {
        self.with_open_rows(self.closed[span as usize].clone(), span)
    }

    fn open_work(&self) -> impl Iterator<Item = (u32, u32, u64)> {
        let rows = (0..).map(SiteId).zip(&self.accounts).map(|(site, account)| {
            let retiring = self.steps_of(site).filter(|(_, step)| step.retires);
            (account.address, account.work, retiring.map(|(_, step)| step.measured).sum())
        });
        rows.filter(|&(.., count)| count > 0)
    }

    /// How often each kind of instruction has retired in [`Span::Measured`].
    pub fn work(&self) -> Vec<(Work, u64)> {
        self.work.totals(self.open_work())
    }

    /// The same with each one's address, in no order.
    pub fn work_by_address(&self) -> impl Iterator<Item = (u32, Work, u64)> {
        self.work.by_address(self.open_work())
    }

    pub fn tally(&self) -> Tally {
        let open = (0..self.accounts.len()).map(|site| self.tally_of(site, Span::Whole));
        let closed = self.closed[Span::Whole as usize].iter().map(ProfileRow::tally);
        let tally = open.chain(closed).fold(Tally::default(), |sum, it| sum + it);
        let ever = (self.cycles + self.undone.0, self.instructions + self.undone.1);
        debug_assert_eq!((tally.cycles, tally.instructions), ever);
        tally
    }
}

fn events(decoded: &Decoded, outcome: Outcome) -> u8 {
    let is_branch = decoded.branch_kind == Some(BranchKind::Conditional);
    let is = |event| match event {
        Event::Load => decoded.flat.usage.certain.loads > 0,
        Event::Store => decoded.flat.usage.certain.stores > 0,
        Event::Jump => decoded.branch_kind.is_some() && !is_branch,
        Event::Branch => is_branch,
        Event::TakenBranch => is_branch && outcome.jumped,
        Event::Compressed => decoded.length < 4,
    };
    Event::ALL.into_iter().map(|(event, _)| u8::from(is(event)) << event as u8).sum()
}

impl Index<StepId> for Ledger {
    type Output = Step;
    #[inline]
    fn index(&self, id: StepId) -> &Step {
        &self.steps[id.0 as usize]
    }
}
