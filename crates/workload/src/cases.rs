//! A workload with several sets of inputs is run on each, and its figures are summed and averaged.

use std::collections::BTreeMap;
use std::ops::Add;
use std::sync::Arc;

use coresweep_sim::{ProfileRow, Tally, Task};

use crate::measurement::Case;
use crate::{Measurement, RunOptions, Workload};

impl Workload {
    /// The options for each run that these stand for.
    pub(crate) fn cases(&self, options: &RunOptions) -> impl Iterator<Item = RunOptions> {
        let varying = self.inputs.iter().filter(|it| !options.inputs.contains_key(it.0));
        let count = varying.map(|(_, input)| input.given.all.len()).max().unwrap_or(1);
        (0..if options.case.is_some() { 1 } else { count }).map(move |case| RunOptions {
            case: options.case.or((count > 1).then_some(case)),
            ..options.clone()
        })
    }

    /// That of its first file, or else its number.
    pub(crate) fn case_name(&self, case: usize, options: &RunOptions) -> String {
        let varying = self.inputs.iter().filter(|it| !options.inputs.contains_key(it.0));
        let mut lists = varying.map(|(_, input)| &input.given.all).filter(|all| all.len() > 1);
        lists.find_map(|all| all[case].file.clone()).unwrap_or_else(|| format!("#{}", case + 1))
    }
}

impl Measurement {
    pub(crate) fn name_case(&mut self, name: String) {
        let outputs = std::mem::take(&mut self.outputs);
        self.cases = vec![Case { name, cycles: self.region.cycles, outputs }];
    }

    /// With another good run: counts add up, and sizes are the largest.
    pub(crate) fn and(mut self, more: Measurement) -> Measurement {
        self.checked &= more.checked;
        self.stdout.extend(more.stdout);
        self.stderr.extend(more.stderr);
        join(&mut self.warnings, more.warnings, String::eq, |_, _| {});
        (self.region, self.whole) = (self.region + more.region, self.whole + more.whole);
        self.unit_cycles += more.unit_cycles;
        self.random_bits += more.random_bits;
        self.processed_bytes = self.processed_bytes.zip(more.processed_bytes).map(|(a, b)| a + b);
        for (size, other) in [
            (&mut self.code_bytes, more.code_bytes),
            (&mut self.table_bytes, more.table_bytes),
            (&mut self.region_code_bytes, more.region_code_bytes),
            (&mut self.stack_bytes, more.stack_bytes),
            (&mut self.variable_bytes, more.variable_bytes),
        ] {
            *size = other.max(*size);
        }
        self.functions = summed(self.functions.into_iter().chain(more.functions)).collect();
        let rows = self.profile.iter().chain(&more.profile);
        let rows = summed(rows.map(|row| ((row.address, row.length), row.tally())));
        self.profile =
            Vec::from_iter(rows.map(|((at, length), it)| ProfileRow::new(at, length, it)));

        let (activity, other) = (Arc::make_mut(&mut self.activity), &*more.activity);
        join(&mut activity.work, other.work.clone(), |a, b| a.0 == b.0, |a, b| a.1 += b.1);
        activity.logged.iter_mut().zip(&other.logged).for_each(|(a, b)| a.1 += b.1);
        for (&operation, strata) in &other.sample {
            let own = activity.sample.entry(operation).or_default();
            strata.iter().for_each(|(&key, stratum)| own.entry(key).or_default().add(stratum));
        }

        self.latency.add(more.latency);
        for (visits, other) in self.regions.values_mut().zip(more.regions.values()) {
            visits.elapsed.add(other.elapsed);
            visits.own.add(other.own);
        }
        join(&mut self.tasks, more.tasks, |a, b| a.name == b.name, add_task);
        self.cases.extend(more.cases);
        self
    }

    /// Of a sum over several runs. Each count is rounded.
    pub fn mean(mut self) -> Measurement {
        let runs = self.cases.len() as u64;
        if runs <= 1 {
            return self;
        }
        let mean = |sum: u64| (sum + runs / 2) / runs;
        for tally in [&mut self.region, &mut self.whole] {
            *tally = mean_tally(*tally, mean);
        }
        for row in &mut self.profile {
            // What ran at all must not seem never to have.
            let stalls = row.tally().stalls.map(|_, cycles| mean(cycles));
            let tally = Tally::new(row.executions.div_ceil(runs), stalls);
            *row = ProfileRow::new(row.address, row.length, tally);
        }
        let activity = Arc::make_mut(&mut self.activity);
        let strata = activity.sample.values_mut().flat_map(|it| it.values_mut());
        strata.for_each(|it| it.weight /= runs as f64);
        let counts = [&mut self.unit_cycles, &mut self.random_bits].into_iter();
        let counts = counts.chain(&mut self.processed_bytes).chain(self.functions.values_mut());
        let counts = counts.chain(activity.work.iter_mut().map(|it| &mut it.1));
        let counts = counts.chain(activity.logged.iter_mut().map(|it| &mut it.1));
        let of_tasks = self
            .tasks
            .iter_mut()
            .flat_map(|it| [&mut it.cycles, &mut it.instructions, &mut it.turns]);
        counts.chain(of_tasks).for_each(|count| *count = mean(*count));
        self
    }
}

/// Rounds the running sum, so that the parts add up to the mean of the cycles.
fn mean_tally(sum: Tally, mean: impl Fn(u64) -> u64) -> Tally {
    let mut before = sum.instructions;
    let stalls = sum.stalls.map(|_, cycles| {
        before += cycles;
        mean(before) - mean(before - cycles)
    });
    Tally::new(mean(sum.instructions), stalls)
}

fn add_task(task: &mut Task, more: Task) {
    task.cycles += more.cycles;
    task.instructions += more.instructions;
    task.turns += more.turns;
    task.stack_bytes = task.stack_bytes.max(more.stack_bytes);
    task.profile = summed(task.profile.iter().copied().chain(more.profile)).collect();
}

/// In order of key.
fn summed<K: Ord, V>(rows: impl Iterator<Item = (K, V)>) -> impl Iterator<Item = (K, V)>
where
    V: Copy + Default + Add<Output = V>,
{
    let mut sums = BTreeMap::new();
    for (key, more) in rows {
        let sum: &mut V = sums.entry(key).or_default();
        *sum = *sum + more;
    }
    sums.into_iter()
}

fn join<T>(all: &mut Vec<T>, more: Vec<T>, is_same: fn(&T, &T) -> bool, add: fn(&mut T, T)) {
    for new in more {
        match all.iter_mut().find(|known| is_same(known, &new)) {
            Some(known) => add(known, new),
            None => all.push(new),
        }
    }
}
