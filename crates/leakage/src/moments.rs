//! The first four moments of each sample, gathered in one pass, and Welch's t from them.
//!
//! The updates are those for central moments, which stay accurate when a mean dwarfs its spread.

use crate::Order;

/// Stands for the t of two classes that differ and have no spread at all.
const LARGEST_T: f64 = 1e6;

/// Each vector has one entry for each sample. `m2` is the sum of squared deviations, and so on.
#[derive(Clone, Debug)]
pub struct Moments {
    pub count: u64,
    pub mean: Vec<f64>,
    m2: Vec<f64>,
    m3: Vec<f64>,
    m4: Vec<f64>,
}

impl Moments {
    pub const BYTES_PER_SAMPLE: usize = 4 * size_of::<f64>();

    pub fn new(samples: usize) -> Moments {
        let [mean, m2, m3, m4] = std::array::from_fn(|_| vec![0.0; samples]);
        Moments { count: 0, mean, m2, m3, m4 }
    }

    pub fn add(&mut self, trace: &[f64]) {
        self.count += 1;
        let (n, length) = (self.count as f64, trace.len());
        let (share, third, fourth) = (1.0 / n, n - 2.0, n * n - 3.0 * n + 3.0);
        // Slices of one known length let the loop be vectorised.
        let (mean, m2) = (&mut self.mean[..length], &mut self.m2[..length]);
        let (m3, m4) = (&mut self.m3[..length], &mut self.m4[..length]);
        for at in 0..length {
            let deviation = trace[at] - mean[at];
            let shift = deviation * share;
            let growth = deviation * (deviation - shift);
            mean[at] += shift;
            m4[at] += shift * (shift * (growth * fourth + 6.0 * m2[at]) - 4.0 * m3[at]);
            m3[at] += shift * (growth * third - 3.0 * m2[at]);
            m2[at] += growth;
        }
    }

    pub fn merge(&mut self, other: &Moments) {
        if other.count == 0 {
            return;
        }
        let (own, n) = (self.count as f64, (self.count + other.count) as f64);
        let (a, b) = (own / n, other.count as f64 / n);
        self.count += other.count;
        for at in 0..self.mean.len() {
            let gap = other.mean[at] - self.mean[at];
            let growth = gap * gap * n * a * b;
            let ([a2, a3], [b2, b3]) = ([self.m2[at], self.m3[at]], [other.m2[at], other.m3[at]]);
            self.mean[at] += gap * b;
            self.m2[at] += b2 + growth;
            self.m3[at] += b3 + gap * (growth * (a - b) + 3.0 * (a * b2 - b * a2));
            self.m4[at] += other.m4[at]
                + gap * gap * (growth * (a * a - a * b + b * b) + 6.0 * (a * a * b2 + b * b * a2))
                + 4.0 * gap * (a * b3 - b * a3);
        }
    }

    /// What a test compares, and the variance of that estimate. At second order, a sample is
    /// replaced by its squared distance from the mean.
    fn estimate(&self, order: Order, at: usize) -> (f64, f64) {
        let n = self.count as f64;
        let variance = self.m2[at] / n;
        let (value, spread) = match order {
            Order::First => (self.mean[at], variance),
            Order::Second => (variance, (self.m4[at] / n - variance * variance).max(0.0)),
        };
        (value, spread / (n - 1.0))
    }

    /// Welch's t for each sample. Both classes need at least two traces.
    pub fn welch(&self, other: &Moments, order: Order) -> Vec<f64> {
        let t = |at| match (self.estimate(order, at), other.estimate(order, at)) {
            ((a, _), (b, _)) if a == b => 0.0,
            ((a, u), (b, v)) => ((a - b) / (u + v).sqrt()).clamp(-LARGEST_T, LARGEST_T),
        };
        (0..self.mean.len()).map(t).collect()
    }
}

pub struct Totals {
    pub fixed: Moments,
    pub random: Moments,
    /// The fewest and the most that the window took.
    pub cycles: [u64; 2],
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn streamed(values: &[f64], batch: usize) -> Moments {
        let mut total = Moments::new(1);
        for values in values.chunks(batch) {
            let mut part = Moments::new(1);
            values.iter().for_each(|&value| part.add(&[value]));
            total.merge(&part);
            total.merge(&Moments::new(1));
        }
        total
    }

    fn mean(values: &[f64]) -> f64 {
        values.iter().sum::<f64>() / values.len() as f64
    }

    fn deviations(values: &[f64], power: i32) -> Vec<f64> {
        let mean = mean(values);
        values.iter().map(|value| (value - mean).powi(power)).collect()
    }

    fn textbook_t(a: &[f64], b: &[f64]) -> f64 {
        let error = |it: &[f64]| mean(&deviations(it, 2)) / (it.len() - 1) as f64;
        (mean(a) - mean(b)) / (error(a) + error(b)).sqrt()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn one_pass_in_any_batches_equals_two_passes(
            fixed in vec(-50.0..50.0, 8..200),
            random in vec(-20.0..90.0, 8..200),
            offset in prop_oneof![Just(0.0), 0.0..1e6],
            batch in 1..220usize,
        ) {
            let [a, b]: [Vec<f64>; 2] =
                [fixed, random].map(|class| class.iter().map(|it: &f64| it + offset).collect());
            let (ours, other) = (streamed(&a, batch), streamed(&b, batch));
            prop_assert!((ours.mean[0] - mean(&a)).abs() < 1e-7);
            for (power, sum) in [(2, ours.m2[0]), (3, ours.m3[0]), (4, ours.m4[0])] {
                let terms = deviations(&a, power);
                let scale: f64 = terms.iter().map(|it| it.abs()).sum();
                prop_assert!((sum - terms.iter().sum::<f64>()).abs() < 1e-8 * scale, "{power}");
            }
            let expected = [textbook_t(&a, &b), textbook_t(&deviations(&a, 2), &deviations(&b, 2))];
            for (order, t) in Order::ALL.into_iter().zip(expected) {
                prop_assert!((ours.welch(&other, order)[0] - t).abs() < 1e-6, "{order:?}");
            }
        }
    }

    #[test]
    fn classes_without_spread_give_a_finite_t() {
        let [three, five] = [3.0, 5.0].map(|value| streamed(&[value; 10], 3));
        assert_eq!(three.welch(&three, Order::First), [0.0]);
        assert_eq!(three.welch(&five, Order::First), [-LARGEST_T]);
        assert_eq!(three.welch(&five, Order::Second), [0.0]);
    }
}
