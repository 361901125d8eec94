//! One run that measures a variant on many machines.

use coresweep_machine::Machine;
use coresweep_machine::timing::Pool;
use coresweep_sim::{Span, Stop};

use crate::functions::by_function;
use crate::{Measurement, RunOptions, Variant, Workload};

/// The run looks this often whether it is still of use.
const SLICE_CYCLES: u64 = 1 << 22;

impl Workload {
    /// For machines that all [execute alike](Machine::executes_like) and have one build, what
    /// [`Workload::run`] would give on each, but for the profile.
    ///
    /// None for those that need a run of their own, which is all of them if the program reads a
    /// clock, does not end well or would be slower this way; or if a time, named regions or tasks need
    /// to know the cycle on the way.
    pub fn run_shared(
        &self,
        variant: &Variant,
        machines: &[&Machine],
        options: &RunOptions,
    ) -> Vec<Option<Measurement>> {
        let fit = machines.iter().map(|&it| Pool::admits(&it.core.pipeline).then_some(it));
        let fit = Vec::from_iter(fit);
        let admitted = Vec::from_iter(fit.iter().flatten().copied());
        let mut measured =
            self.shadow_each(variant, &admitted, options).unwrap_or_default().into_iter();
        fit.iter().map(|it| it.and_then(|_| measured.next()?)).collect()
    }

    fn shadow_each(
        &self,
        variant: &Variant,
        machines: &[&Machine],
        options: &RunOptions,
    ) -> Option<Vec<Option<Measurement>>> {
        if self.is_timed() || !self.regions.is_empty() {
            return None;
        }
        let mut sums: Option<Vec<Option<Measurement>>> = None;
        for own in self.cases(options) {
            let mut measured = self.shadow(variant, machines, &own)?;
            if let Some(case) = own.case {
                measured
                    .iter_mut()
                    .flatten()
                    .for_each(|it| it.name_case(self.case_name(case, options)));
            }
            sums = Some(match sums {
                Some(sums) => {
                    sums.into_iter().zip(measured).map(|(sum, it)| Some(sum?.and(it?))).collect()
                }
                None => measured,
            });
        }
        Some(sums?.into_iter().map(|sum| sum.map(Measurement::mean)).collect())
    }

    fn shadow(
        &self,
        variant: &Variant,
        machines: &[&Machine],
        options: &RunOptions,
    ) -> Option<Vec<Option<Measurement>>> {
        let pipelines = Vec::from_iter(machines.iter().map(|it| &it.core.pipeline));
        let mut run =
            self.start_with_shadows(variant, machines.first()?, options, &pipelines).ok()?;
        let (stop, max_cycles) = loop {
            let (slice, max_cycles) = (run.sim().ledger.cycles() + SLICE_CYCLES, run.max_cycles());
            let stop = run.resume(slice);
            let ledger = &run.sim().ledger;
            let is_too_dear =
                ledger.shadows.as_ref().is_some_and(|it| it.are_too_dear(ledger.instructions()));
            match stop {
                _ if run.sim().has_lost_shadows() => return None,
                Stop::CycleLimit if is_too_dear => return None,
                Stop::CycleLimit if slice < max_cycles => {}
                stop => break (stop, max_cycles),
            }
        };
        let mut shared =
            run.judge(stop).ok().filter(|it| it.status.is_ok() && it.tasks.is_empty())?;
        shared.profile = Vec::new();
        shared.functions.clear();
        let (tallies, places) = (run.sim_mut().shadow_tallies(), run.sim_mut().shadow_profile());
        let own = tallies.into_iter().enumerate().map(|(machine, tallies)| {
            let rows = places.iter().map(|(&address, each)| (address, each[machine]));
            let functions = by_function(run.sim().program(), rows);
            let [whole, region] = [Span::Whole, Span::Measured].map(|it| tallies[it as usize]);
            (whole.cycles < max_cycles).then(|| Measurement {
                whole,
                region,
                functions,
                ..shared.clone()
            })
        });
        Some(own.collect())
    }
}
