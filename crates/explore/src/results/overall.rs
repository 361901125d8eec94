//! Averages each design over the workloads and input sizes, so that one front sums up a study.
//!
//! A design is a machine with a variant that every workload has. Since each workload may as well
//! use another variant, a machine also enters with the fastest variant of each.

use coresweep_energy::{Consumption, Energy};
use indexmap::{IndexMap, IndexSet};

use super::{
    Design, Detail, Figures, Front, INPUT_AXIS, Metric, Outcome, Outline, Point, Ranking, Settings,
};

/// What stands for the workload in a mean.
const OVERALL: &str = "overall";

/// The means, and the points behind each.
pub(super) fn means(
    study: &Outline,
    machines: &[Design],
    each: &Ranking,
) -> (Vec<Point>, Vec<Box<[usize]>>) {
    // Input sizes are averaged over; the other conditions keep their fronts apart.
    let mut scopes: IndexMap<String, Vec<&Front>> = IndexMap::new();
    for front in &each.fronts {
        if let Some(point) = good_points(each, front).next().map(|index| &each.points[index]) {
            let name = study.overall_name(&machines[point.machine], &point.options);
            scopes.entry(name).or_default().push(front);
        }
    }
    if scopes.values().all(|fronts| fronts.len() == 1) {
        return Default::default();
    }
    let mut means = Vec::new();
    for fronts in scopes.values() {
        let weights = weights(study, each, fronts);
        for (variant, picks) in designs(each, fronts) {
            let points: Vec<&Point> = picks.iter().map(|&index| &each.points[index]).collect();
            let mean = mean(variant, &points, &weights, &machines[points[0].machine]);
            means.push((mean, picks.into_boxed_slice()));
        }
    }
    means.into_iter().unzip()
}

fn good_points<'a>(each: &'a Ranking, front: &'a Front) -> impl Iterator<Item = usize> + 'a {
    front.entrants.iter().copied().filter(|&index| each.points[index].outcome.figures().is_some())
}

impl Outline {
    /// The name of the overall front to whose means a point adds.
    pub fn overall_name(&self, design: &Design, options: &Settings) -> String {
        self.front_name(OVERALL, design, &without_inputs(options))
    }
}

fn without_inputs(options: &Settings) -> Settings {
    options.only(|axis| !axis.starts_with(INPUT_AXIS))
}

/// The fronts' shares of the mean. A workload's weight is split among its input sizes.
fn weights(study: &Outline, each: &Ranking, fronts: &[&Front]) -> Vec<f64> {
    let workloads = fronts.iter().map(|front| &*each.points[front.entrants[0]].workload);
    let mut sizes: IndexMap<&str, f64> = IndexMap::new();
    workloads.clone().for_each(|workload| *sizes.entry(workload).or_default() += 1.0);
    let weight = |workload: &str| study.weights.get(workload).copied().unwrap_or(1.0);
    let total: f64 = sizes.keys().copied().map(weight).sum();
    workloads.map(|workload| weight(workload) / sizes[workload] / total).collect()
}

/// Each design's variant and its point on every one of `fronts`.
fn designs<'a>(each: &'a Ranking, fronts: &[&Front]) -> Vec<(&'a str, Vec<usize>)> {
    #[derive(Default)]
    struct Picks<'a> {
        by_variant: IndexMap<&'a str, Vec<usize>>,
        /// Each of these two is by front.
        baselines: IndexMap<usize, usize>,
        fastest: IndexMap<usize, usize>,
    }
    let counts = |it: &Figures| [Metric::Cycles, Metric::CodeBytes].map(|metric| it.count(metric));
    let slowness = |index: usize| {
        let figures = each.points[index].outcome.figures();
        (!each.standings[index].within_limits, figures.map(counts))
    };
    let mut machines: IndexMap<(usize, &Vec<String>), Picks> = IndexMap::new();
    let all = fronts.iter().flat_map(|front| good_points(each, front));
    let builds: IndexSet<_> = all.map(|index| build(&each.points[index])).collect();
    // A point that an axis does not change, as a prebuilt one, counts for each of its values.
    let containing = |own: Vec<String>| {
        let is_within =
            |part: &[String], whole: &[String]| part.iter().all(|it| whole.contains(it));
        builds.iter().filter(move |build| is_within(&own, build))
    };
    for (number, front) in fronts.iter().enumerate() {
        let entries = good_points(each, front).flat_map(|index| {
            containing(build(&each.points[index])).map(move |build| (index, build))
        });
        for (index, build) in entries {
            let point = &each.points[index];
            let picks = machines.entry((point.machine, build)).or_default();
            picks.by_variant.entry(&point.variant).or_default().push(index);
            let baselines = point.may_be_baseline.then_some(&mut picks.baselines);
            for mix in [&mut picks.fastest].into_iter().chain(baselines) {
                let fastest = mix.entry(number).or_insert(index);
                *fastest = std::cmp::min_by_key(*fastest, index, |&index| slowness(index));
            }
        }
    }
    let designs_of = |picks: Picks<'a>| {
        let mut designs: Vec<(&str, Vec<usize>)> = picks.by_variant.into_iter().collect();
        for (name, mix) in
            [("fastest of each", picks.fastest), ("baseline of each", picks.baselines)]
        {
            let mix = (name, mix.into_values().collect());
            if designs.iter().all(|design| design.1 != mix.1) {
                designs.push(mix);
            }
        }
        designs.into_iter().filter(|design| design.1.len() == fronts.len())
    };
    let distinct: IndexSet<_> = machines.into_values().flat_map(designs_of).collect();
    distinct.into_iter().collect()
}

/// The values of the axes that have changed a point's program.
fn build(point: &Point) -> Vec<String> {
    without_inputs(&point.options).iter().map(|(axis, value)| format!("{axis}={value}")).collect()
}

/// The weighted geometric mean of each figure. Counts are rounded to whole numbers.
fn mean(variant: &str, picks: &[&Point], weights: &[f64], design: &Design) -> Point {
    let all = || picks.iter().filter_map(|point| point.outcome.figures());
    let geometric = |values: Vec<f64>| {
        if values.iter().all(|&value| value == 0.0) {
            return 0.0;
        }
        // One zero, such as a workload with no tables, must not hide all the other values.
        let logs = values.iter().map(|value| libm::log(value.max(1.0)));
        libm::exp(logs.zip(weights).map(|(log, weight)| log * weight).sum())
    };
    let mean = |metric: Metric| {
        let values = all().map(|figures| figures.count(metric) as f64);
        (metric, geometric(values.collect()).round() as u64)
    };
    let bytes: Option<Vec<f64>> = all().map(|figures| figures.processed_bytes).collect();
    let mut figures = Figures {
        checked: all().all(|figures| figures.checked),
        is_timed: all().any(|figures| figures.is_timed),
        counts: Metric::all().filter(|it| it.is_counted()).map(mean).collect(),
        processed_bytes: bytes.map(geometric).map(super::thousandths),
        // One memory has to hold each of the programs.
        memory_kge: all().map(|figures| figures.memory_kge).fold(0.0, f64::max),
        detail: Detail::overall(&Vec::from_iter(all()), geometric),
        ..Figures::default()
    };
    if let Some(hardware) = &design.hardware {
        let energies: Option<Vec<Energy>> = all().map(|figures| figures.energy(hardware)).collect();
        let time_ns = hardware
            .clock
            .map_or(0.0, |clock| clock.speed(figures.count(Metric::Cycles), None, 0.0).time_ns);
        figures.consumption =
            energies.map(|all| Consumption::mean(all.iter().zip(weights.iter().copied()), time_ns));
    }
    Point {
        machine: picks[0].machine,
        workload: OVERALL.into(),
        variant: variant.into(),
        invocation: None,
        options: picks
            .iter()
            .fold(Settings::default(), |all, it| all.and(&without_inputs(&it.options))),
        program: None,
        may_be_baseline: picks.iter().all(|point| point.may_be_baseline),
        outcome: Outcome::Ok(figures.into()),
    }
}
