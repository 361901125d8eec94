//! Takes all the traces, in parallel, and keeps only their moments.
//!
//! Traces are summed in batches whose bounds depend on their number alone, and batches are merged
//! in order, so rounding is the same for any number of threads.

use std::ops::Range;

use coresweep_source::{Error, Result};
use fastrand::Rng;
use rayon::prelude::*;

use crate::Experiment;
use crate::moments::{Moments, Totals};
use crate::noise::add_noise;
use crate::trace::Trace;
use crate::tracer::Tracer;

/// Enough to keep many threads busy.
const FEWEST_BATCHES: usize = 64;
const BATCH_TRACES: [usize; 2] = [32, 1024];
/// For the moments of all the batches in progress.
const MOST_BYTES: usize = 2 << 30;

/// The chance part of one trace.
pub struct Draw {
    pub is_fixed: bool,
    /// The secret, unless the trace is of the fixed class.
    pub secret: Vec<u8>,
    pub mask_seed: u64,
    noise: Rng,
}

impl Totals {
    fn new(samples: usize) -> Totals {
        let [fixed, random] = [samples; 2].map(Moments::new);
        Totals { fixed, random, cycles: [u64::MAX, 0] }
    }

    fn note_cycles(&mut self, [fewest, most]: [u64; 2]) {
        self.cycles = [self.cycles[0].min(fewest), self.cycles[1].max(most)];
    }

    fn merge(&mut self, later: Totals) {
        self.fixed.merge(&later.fixed);
        self.random.merge(&later.random);
        self.note_cycles(later.cycles);
    }
}

impl Experiment<'_> {
    pub(crate) fn draw(&self, number: usize) -> Draw {
        let mixed = Rng::with_seed(self.options.host.seed).u64(..) ^ number as u64;
        let mut generator =
            Rng::with_seed(mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)).fork();
        let mut random = self.fixed_secret.clone();
        generator.fill(&mut random);
        let bytes = random.into_iter().zip(&self.fixed_secret).zip(&self.is_public);
        let secret = bytes
            .map(|((random, &fixed), &is_public)| if is_public { fixed } else { random })
            .collect();
        Draw { is_fixed: generator.bool(), secret, mask_seed: generator.u64(..), noise: generator }
    }

    /// Every trace is brought to the length of `usual`.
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
                usual.visits,
                &mut trace,
            )?;
            totals.note_cycles([trace.cycles; 2]);
            add_noise(trace.finish(samples), self.settings.noise, &mut noise, &mut noisy);
            if is_fixed { &mut totals.fixed } else { &mut totals.random }.add(&noisy);
        }
        Ok(totals)
    }
}
