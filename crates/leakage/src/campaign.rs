//! Takes all the traces, in parallel, and keeps only their moments.
//!
//! Traces are summed in batches whose bounds depend on their number alone, and batches are merged
//! in order, so rounding is the same for any number of threads.

use std::ops::Range;

use coresweep_source::{Error, Result};
use fastrand::Rng;
use rayon::prelude::*;

use crate::Experiment;
use crate::moments::Moments;
use crate::noise::add_noise;
use crate::trace::{Trace, digest};
use crate::tracer::Tracer;

/// Enough to keep many threads busy.
const FEWEST_BATCHES: usize = 64;
const BATCH_TRACES: [usize; 2] = [32, 1024];
/// For the moments of all the batches in progress.
const MOST_BYTES: usize = 2 << 30;
const MOST_SUSPECTS: usize = 16;

/// The chance part of one trace.
pub struct Draw {
    pub is_fixed: bool,
    /// The secret, unless the trace is of the fixed class.
    pub secret: Vec<u8>,
    pub mask_seed: u64,
    noise: Rng,
}

pub struct Totals {
    pub fixed: Moments,
    pub random: Moments,
    /// The fewest and the most that the window took.
    pub cycles: [u64; 2],
    /// The first traces with a random secret that took unusual paths: each path, and the trace.
    pub suspects: Vec<(u64, usize)>,
}

impl Totals {
    fn new(samples: usize) -> Totals {
        let [fixed, random] = [samples; 2].map(Moments::new);
        Totals { fixed, random, cycles: [u64::MAX, 0], suspects: Vec::new() }
    }

    fn note_cycles(&mut self, [fewest, most]: [u64; 2]) {
        self.cycles = [self.cycles[0].min(fewest), self.cycles[1].max(most)];
    }

    fn suspect(&mut self, path: u64, number: usize) {
        if self.suspects.len() < MOST_SUSPECTS && self.suspects.iter().all(|it| it.0 != path) {
            self.suspects.push((path, number));
        }
    }

    fn merge(&mut self, later: Totals) {
        self.fixed.merge(&later.fixed);
        self.random.merge(&later.random);
        self.note_cycles(later.cycles);
        later.suspects.into_iter().for_each(|(path, number)| self.suspect(path, number));
    }
}

impl Experiment<'_> {
    pub(crate) fn draw(&self, number: usize) -> Draw {
        let stream = digest(Rng::with_seed(self.options.host.seed).u64(..), number as u64);
        let mut generator = Rng::with_seed(stream).fork();
        let mut secret = self.fixed_secret.clone();
        generator.fill(&mut secret);
        Draw { is_fixed: generator.bool(), secret, mask_seed: generator.u64(..), noise: generator }
    }

    /// Every trace is brought to the length of `usual`, and its path compared with that one's.
    pub(crate) fn campaign(
        &self,
        usual: &Trace,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Totals> {
        let (traces, samples) = (self.settings.traces, usual.samples.len());
        let size = (traces / FEWEST_BATCHES).clamp(BATCH_TRACES[0], BATCH_TRACES[1]);
        let threads = self.settings.threads.map_or_else(rayon::current_num_threads, Into::into);
        let fitting = MOST_BYTES / (2 * Moments::BYTES_PER_SAMPLE * samples.max(1));
        let threads = threads.min(fitting).min(traces.div_ceil(size));
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
                Error::new(
                    format!("cannot start the threads: {error}"),
                    "ask for fewer with `--jobs`",
                )
            })?;
        pool.install(|| {
            let tracers = (0..threads).into_par_iter().map(|_| self.tracer());
            let mut tracers = tracers.collect::<Result<Vec<Tracer>>>()?;
            let mut totals = Totals::new(samples);
            for first in (0..traces).step_by(size * threads) {
                let batches = tracers.par_iter_mut().enumerate().map(|(index, tracer)| {
                    let start = first + index * size;
                    self.batch(tracer, start..traces.min(start + size), usual)
                });
                for batch in batches.collect::<Vec<_>>() {
                    totals.merge(batch?);
                }
                progress(traces.min(first + size * threads));
            }
            Ok(totals)
        })
    }

    fn batch(&self, tracer: &mut Tracer, numbers: Range<usize>, usual: &Trace) -> Result<Totals> {
        let samples = usual.samples.len();
        let (mut totals, mut trace, mut noisy) =
            (Totals::new(samples), Trace::default(), Vec::new());
        for number in numbers {
            let Draw { is_fixed, secret, mask_seed, mut noise } = self.draw(number);
            tracer.run(
                if is_fixed { &self.fixed_secret } else { &secret },
                mask_seed,
                &mut trace,
            )?;
            totals.note_cycles([trace.cycles; 2]);
            if !is_fixed && trace.path != usual.path {
                totals.suspect(trace.path, number);
            }
            add_noise(trace.finish(samples), self.settings.noise, &mut noise, &mut noisy);
            if is_fixed { &mut totals.fixed } else { &mut totals.random }.add(&noisy);
        }
        Ok(totals)
    }
}
