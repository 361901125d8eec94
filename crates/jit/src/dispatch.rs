//! Decides, at the start of each block, whether to interpret it, compile it or run its code.
//!
//! Code is first compiled with lean effort. Compiled code is stopped now and then to see where it
//! is, and what turns out to be very hot is compiled once more, thoroughly.

use coresweep_sim::{Position, Sim, Stop};

use crate::cache::Cache;
use crate::compiler::Failure;
use crate::links::Entry;
use crate::output::Reason;
use crate::plan::{self, Effort, runs};
use crate::warm_up::WarmUp;
use crate::{Tuning, UNAVAILABLE};

/// A check that has failed this often, for each unit of its region's size, is worth compiling again.
const TOLERATED_FAILURES: u64 = 4;
/// Samples are this many times `very_hot` cycles apart.
const SAMPLE_DISTANCE: u64 = 8;
/// Once this many operations have been profiled, code is compiled this many times sooner.
const LARGE_PROGRAM: u64 = 250_000;
const HASTE: u32 = 6;
/// The counters are added up at most once in `very_hot` cycles for this much compiled code.
const SETTLING_SPEED: u64 = 64;
/// A thorough region leaves out edges that are this much rarer than its root.
const RAREST_EDGE: u64 = 2048;

pub struct Dispatcher {
    tuning: Tuning,
    /// The operations that have been interpreted.
    interpreted: u64,
    /// The machine is where a block may begin.
    at_head: bool,
    warm_up: WarmUp,
    cache: Cache,
    /// Doubles whenever compiled code is thrown away, so that a program that keeps rewriting itself
    /// is mostly interpreted. It falls again as compiled code earns its keep.
    patience: u32,
    pub compiled_cycles: u64,
    /// Three values of `compiled_cycles`.
    cache_began: u64,
    next_sample: u64,
    next_settling: u64,
    /// A very hot position, and for how many more instructions to learn where its jumps go.
    study: Option<(Position, u64)>,
}

impl Dispatcher {
    pub fn new(tuning: Tuning) -> Dispatcher {
        Dispatcher {
            tuning,
            interpreted: 0,
            at_head: true,
            warm_up: WarmUp::default(),
            cache: Cache::default(),
            patience: 1,
            compiled_cycles: 0,
            cache_began: 0,
            next_sample: tuning.very_hot * SAMPLE_DISTANCE,
            next_settling: 0,
            study: None,
        }
    }

    #[inline]
    pub fn advance(&mut self, sim: &mut Sim, cycle_limit: u64) -> Option<Stop> {
        if let Err(stop) = sim.declutter() {
            return Some(stop);
        }
        let is_warm = self.interpreted >= self.tuning.warm_up && UNAVAILABLE.get().is_none();
        if is_warm && self.cache.is_stale(sim) {
            self.start_afresh(sim);
        }
        let deadline = cycle_limit.min(sim.next_event());
        let left = self.tuning.warm_up.saturating_sub(self.interpreted);
        if left > 0 && sim.ledger.cycles() < deadline && sim.around.timing.is_empty() {
            let done = self.warm_up.run(sim, deadline, left);
            self.interpreted += done;
            if done > 0 {
                return None;
            }
        } else if is_warm
            && self.at_head
            && self.study.is_none()
            && let Some(entry) = self.visit(sim)
            && sim.ledger.cycles() + entry.lead < deadline
        {
            return self.run(sim, entry, deadline);
        }
        match sim.step() {
            Ok(site) => {
                self.interpreted += sim.code[site].flat.ops.len() as u64;
                self.at_head = !is_warm || self.cache.profile.observe(sim, site);
            }
            Err(stop) => return Some(stop),
        }
        if self.study.is_some() {
            self.go_on_studying(sim);
        }
        None
    }

    #[cold]
    fn start_afresh(&mut self, sim: &mut Sim) {
        /// Running this many cycles pays for compiling one instruction.
        const PAYBACK: u64 = 2_000;
        if self.cache.compiled > 0 {
            let earned = (self.compiled_cycles - self.cache_began) / PAYBACK;
            let has_paid = earned >= self.cache.compiled;
            self.patience = if has_paid { 1 } else { self.patience.saturating_mul(2) };
        }
        self.cache = Cache::new(sim.code.epoch());
        (self.cache_began, self.study) = (self.compiled_cycles, None);
    }

    fn visit(&mut self, sim: &mut Sim) -> Option<Entry> {
        let position = sim.hart.position;
        let head = self.cache.heads.entry(position).or_default();
        if let Some((entry, _)) = head.entry {
            return Some(entry);
        }
        head.visits = head.visits.saturating_add(1);
        // A program that keeps the interpreter busy is large, and has most of its run before it.
        let is_large = self.interpreted > LARGE_PROGRAM + self.tuning.warm_up;
        let hot = if is_large { self.tuning.hot.div_ceil(HASTE).max(2) } else { self.tuning.hot };
        if head.visits < hot.saturating_mul(self.patience).max(head.retry_at) {
            return None;
        }
        // A block that cannot be compiled is tried again, ever more rarely.
        head.retry_at = head.visits.saturating_mul(2);
        self.cache.profile.try_stand_in(sim);
        let region = self.cache.plan(sim, position, Effort::Lean, 1)?;
        self.compile(sim, &region);
        self.cache.entry(position).map(|(entry, _)| entry)
    }

    fn compile(&mut self, sim: &mut Sim, region: &plan::Region) {
        if self.cache.is_full() {
            self.start_afresh(sim);
            return;
        }
        match self.cache.compile(sim, region, self.tuning.verify) {
            Ok(()) => {}
            // It is interpreted, and tried again ever more rarely.
            Err(Failure::Function(reason)) => assert!(!self.tuning.verify, "{reason}"),
            Err(Failure::Host(reason)) => drop(UNAVAILABLE.set(reason)),
        }
    }

    fn run(&mut self, sim: &mut Sim, entry: Entry, deadline: u64) -> Option<Stop> {
        let (cache, before) = (&mut self.cache, sim.ledger.cycles());
        let until_sample = self.next_sample.saturating_sub(self.compiled_cycles);
        let deadline = deadline.min(before + entry.lead + until_sample + 1);
        let compiler = cache.compiler.as_mut()?;
        // SAFETY: the cache's heads have only entries of its compiler, and the cache is of this
        // machine's current epoch, which no other machine has.
        #[allow(unsafe_code)]
        let (number, bail) = unsafe { compiler.run(sim, entry, deadline) };
        self.compiled_cycles += sim.ledger.cycles() - before;
        self.at_head = bail.is_none();
        match bail {
            None if self.compiled_cycles >= self.next_sample => self.sample(sim, number),
            None | Some(Reason::Interpret) => {}
            Some(Reason::Endless) => return Some(sim.endless()),
            Some(Reason::Check { sites, failures }) => {
                let region = &cache.regions[number];
                *failures += 1;
                if *failures >= TOLERATED_FAILURES * region.size && failures.is_power_of_two() {
                    if sites.len() > 1 && !cache.profile.has_learnt_since(region.lessons, sites) {
                        cache.profile.separate(sites);
                    }
                    if cache.profile.has_learnt_since(region.lessons, sites) {
                        cache.retire(number);
                    }
                }
            }
        }
        None
    }

    /// The region with this number has just been running.
    #[cold]
    fn sample(&mut self, sim: &mut Sim, number: usize) {
        let (position, very_hot) = (sim.hart.position, self.tuning.very_hot);
        self.next_sample = self.compiled_cycles + very_hot * SAMPLE_DISTANCE;
        // A loop may pass through lean and thorough regions in turn, and stop in either.
        let owner = self.cache.entry(position).map(|(_, owner)| owner);
        let is_lean = |&it: &usize| self.cache.regions[it].effort == Effort::Lean;
        let Some(number) = [number].into_iter().chain(owner).find(is_lean) else { return };
        let leads_to_thorough = owner.is_some_and(|it| !is_lean(&it));
        let region = &mut self.cache.regions[number];
        region.samples = region.samples.saturating_add(1);
        // Unless an eighth of it can be very hot, it is not worth another look.
        if 8 * SAMPLE_DISTANCE * u64::from(region.samples) < region.size {
            return;
        }
        // It keeps the program in a lean copy of what has been compiled thoroughly.
        if leads_to_thorough && region.starts.contains(&position) {
            return self.cache.retire(number);
        }
        if !region.samples.is_power_of_two() || self.compiled_cycles < self.next_settling {
            return;
        }
        let root = region.starts.first().copied().filter(|_| leads_to_thorough).unwrap_or(position);
        sim.ledger.settle();
        self.next_settling = self.compiled_cycles + self.cache.compiled * very_hot / SETTLING_SPEED;
        if runs(sim, root) >= very_hot {
            self.study = Some((root, very_hot / 16));
        }
    }

    fn go_on_studying(&mut self, sim: &mut Sim) {
        match &mut self.study {
            Some((_, left @ 1..)) => *left -= 1,
            Some((root, 0)) if !self.cache.is_stale(sim) => {
                let (root, least_count) = (
                    *root,
                    (runs(sim, *root) / RAREST_EDGE).max(self.tuning.very_hot.div_ceil(32)),
                );
                self.study = None;
                if let Some(region) = self.cache.plan(sim, root, Effort::Thorough, least_count)
                    && region.work_done / region.size >= self.tuning.very_hot * region.reluctance()
                {
                    self.compile(sim, &region);
                }
            }
            _ => {}
        }
    }
}
