//! One execution, many timings: machines that are timed from another's run, and execute nothing.
//!
//! They are in step with the run, so all their pipelines together have one state, which is part of
//! the ledger's. Each of the ledger's steps is then one step for each of them too, and no engine
//! has more to count than it has for one machine.

mod places;

use std::collections::BTreeMap;

use coresweep_machine::timing::{
    Cause, Facts, Met, Outcome, OuterTiming, Pipeline, PipelineState, Pool, Share, Stalls,
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use places::Places;

type Numbered<T> = IndexSet<T, FxBuildHasher>;

/// Runs of their own are cheaper once the steps outnumber these: some, some more for each decoded
/// instruction, and one for so many that have run.
const FREE_STEPS: u64 = 20_000;
const STEPS_OF_SITE: u64 = 8;
const PRICE_OF_STEP: u64 = 256;
/// What a call to the pool costs, in instructions of a run of one's own.
const PRICE_OF_CALL: u64 = 30;
/// Of all pipelines together.
const MOST_STEPS: usize = 1 << 24;
const MOST_ENCOUNTERS: usize = 1 << 18;

pub struct Shadows {
    pub pool: Pool,
    lanes: Vec<Lane>,
    /// Each has a number for each lane: of one of its states, and of some `stalls`.
    states: Numbered<Box<[u32]>>,
    costs: Numbered<Box<[u32]>>,
    stalls: Numbered<Stalls>,
    /// The steps so far, since most instructions are like others. In the place of an address, the
    /// facts have the number of its [placings](Pipeline::placing).
    steps: FxHashMap<(u32, Facts, Outcome), (u32, u32)>,
    placings: Numbered<Box<[(u32, i32)]>>,
    /// By all that one instruction has met.
    encounters: FxHashMap<SmallVec<[Met; 1]>, Encounter>,
    pub(crate) places: Places,
    /// By [`Outcome::elsewhere`].
    effects: Numbered<Effect>,
    pub(crate) is_measuring: bool,
    /// How often compiled code has had to ask the pool.
    pub calls: u64,
    /// The program may go another way on another machine, or following it does not pay.
    pub is_lost: bool,
}

struct Encounter {
    number: u32,
    effect: u32,
    /// How often it has happened, by [`Span`](crate::Span).
    counts: [u64; 2],
}

/// What the pipelines can tell of an encounter.
#[derive(PartialEq, Eq, Hash)]
struct Effect {
    /// For each of the pool's memories, how long it holds the instruction.
    held: Vec<u8>,
    others: Vec<Met>,
}

struct Lane {
    pipeline: Pipeline,
    saturation: u8,
    share: Share,
    states: Numbered<PipelineState>,
    /// Of the steps that have been multiplied out, by [`Span`](crate::Span).
    stalls: [Stalls; 2],
}

impl Shadows {
    /// Also gives the parts that all have alike, which the run itself is to have.
    pub(crate) fn new(
        pipelines: &[&Pipeline],
        function_ends: impl Iterator<Item = u32>,
    ) -> (Shadows, OuterTiming) {
        let (common, pool, shares) = Pool::new(pipelines);
        let lanes = pipelines.iter().zip(shares).map(|(&pipeline, share)| Lane {
            pipeline: pipeline.clone(),
            saturation: pipeline.saturation(),
            share,
            states: Numbered::from_iter([pipeline.reset()]),
            stalls: Default::default(),
        });
        let shadows = Shadows {
            lanes: lanes.collect(),
            states: Numbered::from_iter([vec![0; pipelines.len()].into()]),
            costs: Numbered::default(),
            stalls: Numbered::from_iter([Stalls::default()]),
            encounters: FxHashMap::default(),
            places: Places::new(function_ends),
            effects: Numbered::from_iter([Effect {
                held: vec![0; pool.memories()],
                others: Vec::new(),
            }]),
            is_measuring: false,
            steps: FxHashMap::default(),
            placings: Numbered::default(),
            calls: 0,
            is_lost: false,
            pool,
        };
        (shadows, common)
    }

    pub(crate) fn saturation(&self) -> u8 {
        self.lanes.iter().map(|lane| lane.saturation).max().unwrap_or(0)
    }

    /// Whether runs of their own would have retired these instructions sooner.
    pub fn are_too_dear(&self, retired: u64) -> bool {
        self.calls * PRICE_OF_CALL > (self.lanes.len() as u64 - 1) * retired
    }

    /// Ends the instruction at `address`, and gives its [`Outcome::elsewhere`].
    #[inline]
    pub fn conclude(&mut self, address: u32) -> u32 {
        if self.pool.met.is_empty() {
            return 0;
        }
        let Some(Encounter { number, effect, counts }) =
            self.encounters.get_mut(&self.pool.met[..])
        else {
            return self.conclude_anew(address);
        };
        *counts = [counts[0] + 1, counts[1] + u64::from(self.is_measuring)];
        if self.is_measuring {
            self.places.encounter(address, *number);
        }
        self.pool.met.clear();
        *effect
    }

    #[cold]
    fn conclude_anew(&mut self, address: u32) -> u32 {
        self.is_lost |= self.encounters.len() > MOST_ENCOUNTERS;
        if self.is_lost {
            self.pool.met.clear();
            return 0;
        }
        let (mut held, saturation) = (vec![0; self.pool.memories()], u32::from(self.saturation()));
        for &met in &self.pool.met {
            self.pool.losses(met, |part, _, cycles| {
                held[part] = (u32::from(held[part]) + cycles).min(saturation) as u8
            });
        }
        let others =
            self.pool.met.iter().filter(|it| !matches!(it, Met::Misses { .. } | Met::Waits { .. }));
        let (effect, _) =
            self.effects.insert_full(Effect { held, others: others.copied().collect() });
        let (number, effect) = (self.encounters.len() as u32, effect as u32);
        self.encounters
            .insert(self.pool.met[..].into(), Encounter { number, effect, counts: [0; 2] });
        self.conclude(address)
    }

    /// Gives the numbers of the next state and of what the step costs each machine. The run has
    /// `decoded` instructions so far, and has `retired` so many.
    pub(crate) fn step(
        &mut self,
        state: u32,
        facts: &Facts,
        outcome: Outcome,
        [decoded, retired]: [u64; 2],
    ) -> (u32, u32) {
        self.is_lost |= self.steps.len() as u64
            > FREE_STEPS + STEPS_OF_SITE * decoded + retired / PRICE_OF_STEP
            || self.steps.len() * self.lanes.len() > MOST_STEPS;
        if self.is_lost {
            return (0, 0);
        }
        let placings = self.lanes.iter().map(|lane| lane.pipeline.placing(facts.address)).collect();
        let key = (
            state,
            Facts { address: self.placings.insert_full(placings).0 as u32, ..*facts },
            outcome,
        );
        if let Some(&known) = self.steps.get(&key) {
            return known;
        }
        let effect = &self.effects[outcome.elsewhere as usize];
        let lanes = self.lanes.iter_mut().zip(&self.states[state as usize]);
        let (next, costs): (Vec<u32>, Vec<u32>) = lanes
            .map(|(lane, &state)| {
                let (next, stalls) = lane.step(state, facts, outcome, effect);
                let is_free = stalls.values().all(|&cycles| cycles == 0);
                (next, if is_free { 0 } else { self.stalls.insert_full(stalls).0 as u32 })
            })
            .unzip();
        let (next, costs) =
            (self.states.insert_full(next.into()), self.costs.insert_full(costs.into()));
        *self.steps.entry(key).or_insert((next.0 as u32, costs.0 as u32))
    }

    /// Books steps, each as the number of its costs and its counts by [`Span`](crate::Span).
    pub(crate) fn multiply_out(&mut self, steps: impl Iterator<Item = (u32, [u64; 2])>) {
        let mut counts = vec![[0; 2]; self.costs.len()];
        for (costs, [whole, measured]) in steps {
            let sums = &mut counts[costs as usize];
            *sums = [sums[0] + whole, sums[1] + measured];
        }
        for (costs, counts) in self.costs.iter().zip(counts) {
            for (lane, &stalls) in self.lanes.iter_mut().zip(costs).filter(|it| *it.1 != 0) {
                let each = &self.stalls[stalls as usize];
                for (sum, count) in lane.stalls.iter_mut().zip(counts) {
                    *sum = sum.map(|cause, n| n + each[cause] * count);
                }
            }
        }
    }

    /// For each machine and [`Span`](crate::Span), the stalls apart from the holds that all share.
    pub(crate) fn stalls(&self) -> impl Iterator<Item = [Stalls; 2]> {
        let mut lost = vec![[Stalls::default(); 2]; self.pool.memories()];
        for (encounter, Encounter { counts, .. }) in &self.encounters {
            for &met in encounter {
                self.pool.losses(met, |part, cause, cycles| {
                    (0..2).for_each(|span| {
                        lost[part][span][cause] += u64::from(cycles) * counts[span]
                    });
                });
            }
        }
        self.lanes.iter().map(move |lane| {
            let parts = lane.share.memories.into_iter().flatten();
            parts.fold(lane.stalls, |sums, part| {
                [0, 1].map(|span| sums[span].map(|cause, n| n + lost[part][span][cause]))
            })
        })
    }

    /// For each stretch that has run, its cycles on each machine. The accounts must have been closed.
    pub(crate) fn cycles_by_stretch(&self) -> BTreeMap<u32, Vec<u64>> {
        let Places { common, steps, .. } = &self.places;
        let mut cycles = BTreeMap::from_iter(
            common.iter().map(|(&stretch, &cycles)| (stretch, vec![cycles; self.lanes.len()])),
        );
        let totals = Vec::from_iter(self.stalls.iter().map(|it| it.values().sum::<u64>()));
        for (&(stretch, costs), count) in steps {
            let own = cycles.get_mut(&stretch).into_iter().flatten();
            for (sum, &stalls) in own.zip(&self.costs[costs as usize]) {
                *sum += count * totals[stalls as usize];
            }
        }
        let numbered =
            FxHashMap::from_iter(self.encounters.iter().map(|(met, it)| (it.number, met)));
        let mut lost: BTreeMap<u32, Vec<u64>> = BTreeMap::new();
        for (stretch, number, count) in self.places.encounters() {
            let by_part = lost.entry(stretch).or_insert_with(|| vec![0; self.pool.memories()]);
            for &met in numbered[&number] {
                self.pool.losses(met, |part, _, cycles| by_part[part] += count * u64::from(cycles));
            }
        }
        for (stretch, by_part) in lost {
            for (sum, lane) in cycles.get_mut(&stretch).into_iter().flatten().zip(&self.lanes) {
                *sum += lane.share.memories.iter().flatten().map(|&it| by_part[it]).sum::<u64>();
            }
        }
        cycles.retain(|_, each| each.iter().any(|&cycles| cycles > 0));
        cycles
    }
}

impl Lane {
    fn step(
        &mut self,
        state: u32,
        facts: &Facts,
        mut outcome: Outcome,
        effect: &Effect,
    ) -> (u32, Stalls) {
        let (pipeline, Share { memories, predictor }) = (&self.pipeline, self.share);
        let (mut made, mut accessing, mut crossing) = (facts.usage.certain, 0, 0);
        for &met in &effect.others {
            match met {
                Met::WrongGuess { part } => outcome.mispredicted |= predictor == Some(part.into()),
                Met::Unforeseen { is_store } => {
                    accessing += pipeline.further_access(facts.class, &mut made, is_store)
                }
                _ => crossing += pipeline.crossing_cycles(),
            }
        }
        let lost: u64 = memories.iter().flatten().map(|&part| u64::from(effect.held[part])).sum();
        outcome.held = (u64::from(outcome.held) + lost + accessing + crossing)
            .min(self.saturation.into()) as u8;
        let mut transition = pipeline.step(self.states[state as usize], facts, outcome);
        transition.stalls[Cause::DataMemory] += accessing;
        transition.stalls[Cause::MisalignedData] += crossing;
        (self.states.insert_full(transition.next).0 as u32, transition.stalls)
    }
}
