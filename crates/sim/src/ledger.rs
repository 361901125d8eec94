//! Where the cycles went.
//!
//! The timing function is asked once for each instruction, pipeline state and outcome that occur.
//! The answer is a [`Step`], and running it again only counts it. Causes and profiles are
//! multiplied out from those counts when they are wanted.
//!
//! Invariant: once settled, `cycles` is the cost of all counted steps plus all holds, so no cycle
//! lacks a cause.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Index;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use coresweep_machine::timing::{Cause, Outcome, Pipeline, PipelineState, Stalls};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Decoded, ProfileRow, SiteId, Tally};

/// Stands for one state of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateNumber(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StepId(u32);

/// One way for one instruction to go through the pipeline.
#[derive(Debug)]
pub struct Step {
    pub next: StateNumber,
    pub retires: bool,
    pub stalls: Stalls,
    /// The stalls, and one more if it retires.
    pub cycles: u64,
    pub issue_delay: u32,
    /// How often it was taken, not counting what is still on counters.
    pub count: u64,
}

/// What some path through compiled code costs.
#[derive(Clone, Debug, Default)]
pub struct Charge {
    pub steps: Vec<StepId>,
    pub holds: Vec<(SiteId, Cause, u64)>,
}

/// The account of one decoded instruction.
struct Account {
    address: u32,
    length: u32,
    steps: SmallVec<[(StateNumber, Outcome, StepId); 2]>,
    holds: Stalls,
}

pub struct Ledger {
    pipeline: Pipeline,
    saturation: u8,
    cycles: u64,
    instructions: u64,
    states: Vec<PipelineState>,
    state_numbers: FxHashMap<PipelineState, StateNumber>,
    steps: Vec<Step>,
    /// By [`SiteId`].
    accounts: Vec<Account>,
    /// What was counted for instructions that are no longer decoded.
    closed: Vec<ProfileRow>,
    counters: Vec<(Arc<AtomicU64>, Charge)>,
    is_unsettled: bool,
    /// The cycles and instructions that were run and then rewound.
    undone: (u64, u64),
}

impl Ledger {
    pub const RESET: StateNumber = StateNumber(0);

    pub(crate) fn new(pipeline: Pipeline) -> Ledger {
        let reset = pipeline.reset();
        Ledger {
            saturation: pipeline.saturation(),
            pipeline,
            cycles: 0,
            instructions: 0,
            states: vec![reset],
            state_numbers: FxHashMap::from_iter([(reset, Ledger::RESET)]),
            steps: Vec::new(),
            accounts: Vec::new(),
            closed: Vec::new(),
            counters: Vec::new(),
            is_unsettled: false,
            undone: (0, 0),
        }
    }

    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// The most that [`Outcome::held`] can be.
    pub fn saturation(&self) -> u8 {
        self.saturation
    }

    #[inline]
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    pub fn instructions(&mut self) -> u64 {
        self.settle();
        self.instructions
    }

    /// Sets the clock back. The accounts keep all that has ever run.
    pub(crate) fn rewind(&mut self, cycles: u64, instructions: u64) {
        self.undone.0 += self.cycles - cycles;
        self.undone.1 += self.instructions() - instructions;
        (self.cycles, self.instructions) = (cycles, instructions);
    }

    pub(crate) fn open_account(&mut self, decoded: &Decoded) {
        let (address, length) = (decoded.pc, decoded.next_pc.wrapping_sub(decoded.pc));
        self.accounts.push(Account {
            address,
            length,
            steps: SmallVec::new(),
            holds: Stalls::default(),
        });
    }

    #[inline]
    pub fn step_for(&mut self, decoded: &Decoded, state: StateNumber, outcome: Outcome) -> StepId {
        let known = &self.accounts[decoded.site.index()].steps;
        match known.iter().find(|(from, how, _)| (*from, *how) == (state, outcome)) {
            Some(&(.., step)) => step,
            None => self.add_step(decoded, state, outcome),
        }
    }

    #[cold]
    fn add_step(&mut self, decoded: &Decoded, state: StateNumber, outcome: Outcome) -> StepId {
        let transition = self.pipeline.step(self.states[state.0 as usize], &decoded.facts, outcome);
        let next = *self.state_numbers.entry(transition.next).or_insert_with(|| {
            self.states.push(transition.next);
            StateNumber(self.states.len() as u32 - 1)
        });
        let (retires, stalls) = (decoded.facts.retires && !outcome.trapped, transition.stalls);
        let cycles = Tally::new(retires.into(), stalls).cycles;
        let (id, issue_delay) = (StepId(self.steps.len() as u32), transition.issue_delay);
        self.steps.push(Step { next, retires, stalls, cycles, issue_delay, count: 0 });
        self.accounts[decoded.site.index()].steps.push((state, outcome, id));
        id
    }

    #[inline]
    pub(crate) fn count(&mut self, step: StepId, times: u64) {
        self.cycles += self[step].cycles * times;
        self.explain_step(step, times);
    }

    pub(crate) fn hold(&mut self, site: SiteId, cause: Cause, cycles: u64) {
        self.cycles += cycles;
        self.explain_hold(site, cause, cycles);
    }

    /// For an engine that counts by itself: each unit that it adds to the counter stands for `charge`.
    pub fn add_counter(&mut self, charge: Charge) -> Arc<AtomicU64> {
        let counter = Arc::<AtomicU64>::default();
        self.counters.push((counter.clone(), charge));
        counter
    }

    /// Lets the time pass that such an engine has put on its counters.
    pub fn advance(&mut self, cycles: u64) {
        self.cycles += cycles;
        self.is_unsettled = true;
    }

    /// Multiplies the counters out, and drops those that no engine has any more.
    pub fn settle(&mut self) {
        if !mem::take(&mut self.is_unsettled) {
            return;
        }
        let mut counters = mem::take(&mut self.counters);
        for (counter, charge) in counters.iter().filter(|(it, _)| it.load(Relaxed) > 0) {
            let times = counter.swap(0, Relaxed);
            charge.steps.iter().for_each(|&step| self.explain_step(step, times));
            for &(site, cause, cycles) in &charge.holds {
                self.explain_hold(site, cause, cycles * times);
            }
        }
        counters.retain(|(counter, _)| Arc::strong_count(counter) > 1);
        self.counters = counters;
    }

    #[inline]
    fn explain_step(&mut self, step: StepId, times: u64) {
        let step = &mut self.steps[step.0 as usize];
        step.count += times;
        self.instructions += u64::from(step.retires) * times;
    }

    fn explain_hold(&mut self, site: SiteId, cause: Cause, cycles: u64) {
        self.accounts[site.index()].holds[cause] += cycles;
    }

    /// Keeps the counts, and frees every [`SiteId`] and [`StepId`].
    pub(crate) fn close_accounts(&mut self) {
        self.settle();
        self.closed = self.profile();
        self.counters.clear();
        self.accounts.clear();
        self.steps.clear();
    }

    fn rows(&self) -> impl Iterator<Item = ProfileRow> {
        let open = self.accounts.iter().map(|&Account { address, length, ref steps, holds }| {
            let mut row = ProfileRow { address, length, executions: 0, stalls: holds };
            for step in steps.iter().map(|&(.., id)| &self[id]) {
                row.executions += u64::from(step.retires) * step.count;
                row.stalls = row.stalls.map(|cause, n| n + step.stalls[cause] * step.count);
            }
            row
        });
        open.chain(self.closed.iter().copied())
    }

    /// The instructions that took any time, in order of address.
    pub fn profile(&self) -> Vec<ProfileRow> {
        let mut rows: BTreeMap<u32, ProfileRow> = BTreeMap::new();
        for row in self.rows().filter(|row| row.tally().cycles > 0) {
            let merge = |known: &mut ProfileRow| {
                let Tally { instructions, stalls, .. } = known.tally() + row.tally();
                (known.executions, known.stalls) = (instructions, stalls);
                known.length = known.length.max(row.length);
            };
            rows.entry(row.address).and_modify(merge).or_insert(row);
        }
        rows.into_values().collect()
    }

    pub fn tally(&self) -> Tally {
        let tally = self.rows().fold(Tally::default(), |sum, row| sum + row.tally());
        let ever = (self.cycles + self.undone.0, self.instructions + self.undone.1);
        debug_assert_eq!((tally.cycles, tally.instructions), ever);
        tally
    }
}

impl Index<StepId> for Ledger {
    type Output = Step;
    fn index(&self, id: StepId) -> &Step {
        &self.steps[id.0 as usize]
    }
}
