//! Gaussian noise, drawn from a table of quantiles so that it costs less than the simulation.

use std::f64::consts::{SQRT_2, TAU};
use std::sync::LazyLock;

use fastrand::Rng;

const LEVELS: usize = 1 << u16::BITS;

/// The middles of equally likely slices of the standard normal distribution.
static QUANTILES: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let mut z = 0.0;
    let upper = (0..LEVELS / 2).flat_map(|level| {
        z = quantile(1.0 - (2 * level + 1) as f64 / LEVELS as f64, z);
        [z as f32, -z as f32]
    });
    upper.collect()
});

/// The chance that a standard normal value is further than `z` from zero.
pub fn both_tails(z: f64) -> f64 {
    libm::erfc(z / SQRT_2)
}

/// Inverts [`both_tails`] by Newton's method, from a guess that is not too large.
fn quantile(chance: f64, mut z: f64) -> f64 {
    loop {
        let step = (both_tails(z) - chance) * TAU.sqrt() / (2.0 * libm::exp(-z * z / 2.0));
        z += step;
        if step < 1e-4 {
            return z;
        }
    }
}

pub fn add_noise(clean: &[i32], deviation: f64, generator: &mut Rng, noisy: &mut Vec<f64>) {
    let quantiles = &QUANTILES[..LEVELS];
    noisy.clear();
    noisy.extend(clean.iter().map(|&sample| {
        let level = generator.u64(..) as u16;
        f64::from(sample) + deviation * f64::from(quantiles[usize::from(level)])
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_the_moments_of_a_normal_distribution() {
        let moment = |power| {
            QUANTILES.iter().map(|&z| f64::from(z).powi(power)).sum::<f64>() / LEVELS as f64
        };
        assert_eq!([moment(1), moment(3)], [0.0, 0.0]);
        assert!((moment(2) - 1.0).abs() < 1e-4 && (moment(4) - 3.0).abs() < 2e-3);
        assert!((quantile(0.05, 0.0) - 1.959_964).abs() < 1e-6);
    }
}
