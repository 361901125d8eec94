//! The Pareto front of a set of costs, and its knee. Costs are finite and not negative.

use std::collections::BTreeMap;

/// The indices of the rows that no other row dominates, in ascending order of cost.
///
/// A row dominates another if it is nowhere higher and somewhere lower, so equal rows share their
/// fate. The time is O(n log n) for up to three objectives.
pub fn front(costs: &[Vec<f64>]) -> Vec<usize> {
    // The bits of floats that are not negative are ordered as the floats are.
    let key = |row: usize| costs[row].iter().map(|cost| cost.to_bits());
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by(|&a, &b| key(a).cmp(key(b)));

    // In this order only an earlier row can dominate, and it is no higher in the first objective.
    let mut kept: Vec<usize> = Vec::new();
    let mut stairs = Staircase::default();
    for equal in order.chunk_by(|&a, &b| key(a).eq(key(b))) {
        let row = &costs[equal[0]];
        let objective = |index: usize| row.get(index).map_or(0, |cost| cost.to_bits());
        let covered = !stairs.insert(objective(1), objective(2));
        let beats_it = |&other: &usize| costs[other].iter().zip(row).all(|(a, b)| a <= b);
        let dominated = covered && (row.len() <= 3 || kept.iter().any(beats_it));
        if !dominated {
            kept.extend(equal);
        }
    }
    kept
}

/// A front in two dimensions: as x rises, y falls.
#[derive(Default)]
struct Staircase(BTreeMap<u64, u64>);

impl Staircase {
    /// Adds a corner, unless one that is there is as low in both dimensions.
    fn insert(&mut self, x: u64, y: u64) -> bool {
        if self.0.range(..=x).next_back().is_some_and(|(_, &lowest)| lowest <= y) {
            return false;
        }
        while let Some((&beaten, _)) = self.0.range(x..).next().filter(|(_, other)| **other >= y) {
            self.0.remove(&beaten);
        }
        self.0.insert(x, y);
        true
    }
}

/// An objective whose worst value is less than this many times its best offers no trade-off.
const LEAST_TRADE: f64 = 1.02;
/// No objective's scale spans a smaller ratio, so that a slight difference stays slight.
const LEAST_SCALE: f64 = 1.1;
/// What the worst value counts for, since an end of the front is a compromise only if it wins well.
const WORST: f64 = 1.25;

/// The member of a front that is the best compromise: with each objective on a logarithmic scale
/// from 0 (the front's best) to 1 (its worst), the one with the least sum.
///
/// A front has no knee unless it has three distinct points, and two objectives to trade.
pub fn knee(costs: &[Vec<f64>], front: &[usize]) -> Option<usize> {
    if front.chunk_by(|&a, &b| costs[a] == costs[b]).count() < 3 {
        return None;
    }
    let mut sums = vec![0.0; front.len()];
    let mut traded = 0;
    for (objective, _) in costs[front[0]].iter().enumerate() {
        // `libm` gives the same bits on every host, as the host's own logarithm need not.
        let logs: Vec<f64> = front.iter().map(|&row| libm::log1p(costs[row][objective])).collect();
        let best = logs.iter().copied().fold(f64::INFINITY, f64::min);
        let range = logs.iter().copied().fold(best, f64::max) - best;
        traded += usize::from(range >= libm::log(LEAST_TRADE));
        for (sum, log) in sums.iter_mut().zip(logs) {
            let scaled = (log - best) / range.max(libm::log(LEAST_SCALE));
            *sum += if scaled < 1.0 { scaled } else { WORST };
        }
    }
    let best = front.iter().zip(sums).min_by(|a, b| a.1.total_cmp(&b.1));
    best.filter(|_| traded >= 2).map(|(&row, _)| row)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    /// An index into the fronts.
    pub front: usize,
    /// Whether the point ran well and keeps to the study's limits.
    pub within_limits: bool,
    pub pareto: bool,
    pub knee: bool,
    /// It is neither on the front nor the baseline, and has only the result of a machine that is no larger.
    pub repeat: bool,
    pub baseline: bool,
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{front, knee};

    fn brute_force(costs: &[Vec<f64>]) -> Vec<usize> {
        let dominates = |a: &Vec<f64>, b: &Vec<f64>| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
        let undominated = |&row: &usize| !costs.iter().any(|other| dominates(other, &costs[row]));
        (0..costs.len()).filter(undominated).collect()
    }

    /// Few distinct values, so that ties are common.
    fn tables() -> impl Strategy<Value = Vec<Vec<f64>>> {
        (1..=5usize, 2..40u32).prop_flat_map(|(objectives, values)| {
            vec(vec((0..values).prop_map(|value| f64::from(value) / 4.0), objectives), 0..80)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_front_is_the_brute_force_front(costs in tables()) {
            let mut fast = front(&costs);
            fast.sort();
            prop_assert_eq!(fast, brute_force(&costs));
        }
    }

    #[test]
    fn a_plane_of_100_000_points_is_all_front() {
        let plane = (0..100_000).map(|i| (f64::from(i / 250), f64::from(i % 250)));
        let mut costs: Vec<Vec<f64>> = plane.map(|(x, y)| vec![x, y, 1000.0 - x - y]).collect();
        costs.push(vec![10.0, 10.0, 981.0]);
        let kept = front(&costs);
        assert_eq!(kept.len(), 100_000);
        assert!(!kept.contains(&100_000));
    }

    #[test]
    fn the_knee_is_where_the_front_bends() {
        let costs = [[1000.0, 40.0], [110.0, 42.0], [100.0, 80.0], [500.0, 41.0]].map(Vec::from);
        assert_eq!(knee(&costs, &front(&costs)), Some(1));
        assert_eq!(knee(&costs[..2], &front(&costs[..2])), None);
    }

    #[test]
    fn a_slight_gain_does_not_make_a_knee() {
        let knee = |costs: &[Vec<f64>]| knee(costs, &front(costs));
        let flat = [[4557.0, 52.0], [4523.0, 55.0], [4518.0, 58.0]];
        assert_eq!(knee(&flat.map(Vec::from)), None);
        let few_bytes = [
            [900.0, 1003.0, 40.0],
            [300.0, 1003.0, 44.0],
            [400.0, 1000.0, 45.0],
            [290.0, 1003.0, 60.0],
        ];
        assert_eq!(knee(&few_bytes.map(Vec::from)), Some(1));
        let middling = [
            [19262.0, 1954.0, 30.5],
            [5215.0, 1800.0, 36.2],
            [7356.0, 1567.0, 39.0],
            [6142.0, 724.0, 52.0],
        ];
        assert_eq!(knee(&middling.map(Vec::from)), Some(1));
        let clear_winner = [[9418.0, 6555.0, 40.3], [4031.0, 3829.0, 42.6], [276.0, 885.0, 45.5]];
        assert_eq!(knee(&clear_winner.map(Vec::from)), Some(2));
    }
}
