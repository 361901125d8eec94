//! Finds the points that only repeat the result of a machine that is no larger, as a program does
//! that leaves an extension idle.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Design, Metric, Outline, Point};

/// Of the `entrants` of one front. A repeat has all the counts of the smallest point like it, and
/// is better in nothing that the study rates.
pub(super) fn find(
    study: &Outline,
    machines: &[Design],
    points: &[Point],
    entrants: &[usize],
) -> Vec<usize> {
    let value =
        |index: usize, metric: Metric| metric.of(&machines[points[index].machine], &points[index]);
    let bits = |index, metric| value(index, metric).map(f64::to_bits);
    let clock = study.timed_metric().map(|_| Metric::ClockPs);
    let alike = Vec::from_iter(Metric::all().filter(|it| it.is_of_run()).chain(clock));
    let rated = study.objectives.iter().chain(study.limits.keys()).copied();
    let rated = Vec::from_iter(rated.chain([Metric::ClockPs, Metric::EnergyNj]));

    let ran = entrants.iter().copied().filter(|&it| points[it].outcome.figures().is_some());
    let mut by_area = Vec::from_iter(ran);
    by_area.sort_by_cached_key(|&it| {
        [Metric::AreaKge, study.speed()].map(|metric| bits(it, metric).unwrap_or(0))
    });
    let mut firsts = HashMap::new();
    by_area.retain(|&index| {
        // A digest, since a million points would otherwise each keep all these figures.
        let mut result = DefaultHasher::new();
        points[index].variant.hash(&mut result);
        alike.iter().for_each(|&metric| bits(index, metric).hash(&mut result));
        let first = *firsts.entry(result.finish()).or_insert(index);
        let gains = |&metric: &Metric| match metric.more_is_better() {
            true => value(index, metric) > value(first, metric),
            false => value(index, metric) < value(first, metric),
        };
        first != index && !rated.iter().any(gains)
    });
    by_area
}
