//! Runs a plan's points in parallel.
//!
//! Each machine is built once, serves all its points and is dropped, so memory does not grow with
//! the number of machines. Neighbouring machines share their descriptions.
//! No point's failure stops another; only a store that cannot be written
//! stops the sweep.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use coresweep_machine::{Machine, Workshop};
use coresweep_source::{Error, Result};
use rayon::prelude::*;

use crate::hardware::Estimator;
use crate::plan::{Job, Planned};
use crate::store::{Store, digest};
use crate::{Design, Invocation, Outcome, Part, Plan, Point, Shard, measure};
use coresweep_rewrite::Subject;

/// As much as a main thread has, since the limits on nesting are set for that.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub done: usize,
    /// How many of those came from the store.
    pub reused: usize,
    pub total: usize,
}

struct Sweep<'a> {
    plan: &'a Plan<'a>,
    outcomes: Store<Outcome>,
    estimator: Estimator,
    done: AtomicUsize,
    reused: AtomicUsize,
    total: usize,
    tell: &'a (dyn Fn(Progress) + Sync),
}

impl Plan<'_> {
    /// Measures the points of `shard` that the store in the folder `store` does not hold yet.
    ///
    /// `threads` is by default the number of processors. `tell` is called after every point.
    pub fn run(
        &self,
        shard: Shard,
        store: &Path,
        threads: Option<usize>,
        tell: &(dyn Fn(Progress) + Sync),
    ) -> Result<(Part, Progress)> {
        let planned = &self.points[shard.range(self.points.len())];
        let sweep = Sweep {
            plan: self,
            outcomes: Store::open(store, "points"),
            estimator: Estimator::new(store),
            done: AtomicUsize::new(0),
            reused: AtomicUsize::new(0),
            total: planned.len(),
            tell,
        };
        let threads = threads.unwrap_or(0).min(planned.len().max(1));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        let pool = pool.build().map_err(|error| {
            Error::new(format!("cannot start the threads: {error}"), "ask for fewer with `--jobs`")
        })?;
        let by_machine = planned.par_chunk_by(|a, b| a.machine == b.machine);
        let workshop = || Workshop::new(&self.study.files);
        let measured = by_machine.map_init(workshop, |workshop, it| sweep.machine(workshop, it));
        let measured: Vec<(Design, Vec<Point>)> =
            pool.install(|| measured.collect::<Result<_>>())?;

        let mut part =
            Part::new(shard, self.fingerprint(), self.outline.clone(), self.points.len());
        for (design, points) in measured {
            part.machines.insert(points[0].machine, design);
            part.points.extend(points);
        }
        Ok((part, sweep.progress()))
    }
}

impl Sweep<'_> {
    fn progress(&self) -> Progress {
        let [done, reused] = [&self.done, &self.reused].map(|it| it.load(Ordering::Relaxed));
        Progress { done, reused, total: self.total }
    }

    /// Measures points that all have the same machine.
    fn machine(
        &self,
        workshop: &mut Workshop,
        planned: &[Planned],
    ) -> Result<(Design, Vec<Point>)> {
        let study = self.plan.study;
        let mut design = self.plan.machines[planned[0].machine].clone();
        let built = contained(|| {
            let machine = measure::build(workshop, &study.location, &design)?;
            let hardware = self.estimator.hardware(&machine, &study.supplied_for(&design))?;
            design.hardware = Some(hardware);
            Ok((measure::fingerprint(&machine, &design), machine))
        });
        let points = planned.par_iter().with_max_len(1).map(|planned| {
            let job = &self.plan.jobs[planned.job];
            let mut program = None;
            let outcome = match &built {
                Ok((key, machine)) => self.outcome(job, key, machine, &mut program)?,
                Err(error) => Outcome::Failed {
                    status: "invalid_machine".into(),
                    cause: measure::refusal(study, error),
                },
            };
            self.done.fetch_add(1, Ordering::Relaxed);
            (self.tell)(self.progress());
            Ok(Point {
                machine: planned.machine,
                workload: job.name.to_owned(),
                variant: job.variant.name.clone(),
                options: job.options.clone(),
                program,
                invocation: job.applied_to.map(|source| {
                    let program = vec![format!("{}:{}", job.name, source.name), "--apply".into()];
                    Box::new(Invocation { program, arguments: Vec::new() })
                }),
                may_be_baseline: planned.may_be_baseline,
                outcome,
            })
        });
        let points = points.collect::<Result<_>>()?;
        Ok((design, points))
    }

    /// Also sets [`Point::program`].
    fn outcome(
        &self,
        job: &Job,
        machine_key: &str,
        machine: &Machine,
        program: &mut Option<String>,
    ) -> Result<Outcome> {
        let options = measure::run_options(&job.options, self.plan.outline.max_cycles);
        let job_key = match &job.key {
            Some(key) => key.clone(),
            None => match contained(|| job.workload.build(job.variant, machine, &options)) {
                Ok(build) => {
                    *program = build.image.as_ref().filter(|_| !job.options.is_empty()).map(digest);
                    job.workload.fingerprint_of(&build, &options)
                }
                Err(error) => return Ok(self.failed("build_failed", &error)),
            },
        };
        let key = match &job_key {
            Ok(job_key) => digest(&(machine_key, job_key, job.name, &job.variant.name)),
            Err(error) => return Ok(self.failed("not_run", error)),
        };
        if let Some(outcome) = self.outcomes.get(&key) {
            self.reused.fetch_add(1, Ordering::Relaxed);
            return Ok(outcome);
        }
        let run = || match job.applied_to {
            Some(source) => {
                Ok(Subject::new(job.workload, source, machine, &options)?.apply(machine)?.1)
            }
            None => job.workload.run(job.variant, machine, &options),
        };
        let outcome = match contained(run) {
            Ok(measured) => match measured.status.error() {
                None => Outcome::Ok(measure::figures(&measured)),
                Some(error) => self.failed(measured.status.name(), &error),
            },
            // This may be the host's fault and pass, so it is not stored.
            Err(error) => return Ok(self.failed("not_run", &error)),
        };
        self.outcomes.put(key, &outcome)?;
        Ok(outcome)
    }

    fn failed(&self, status: &str, error: &Error) -> Outcome {
        Outcome::Failed { status: status.to_owned(), cause: measure::cause(self.plan.study, error) }
    }
}

/// Keeps even a bug in coresweep to the points that meet it.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let bug = |_| Err(Error::new("coresweep itself failed here", "report the message above"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(bug)
}
