//! Every variant of the SHA-3 workloads, against the RustCrypto crate on random inputs.

use proptest::prelude::*;
use sha3::digest::Digest;
use sha3::{Sha3_224, Sha3_256, Sha3_384, Sha3_512, Shake128, Shake256};

use crate::properties::{Bench, bytes, config, squeeze};

fn matches(name: &str, rate: usize, reference: fn(&[u8]) -> Vec<u8>) {
    let bench = Bench::load(name);
    // In the first, both ends of the padding are in one byte.
    for (cases, length) in [(1, rate - 1..=rate - 1), (3, 0..=2 * rate)] {
        proptest!(config(cases), |(message in bytes(length))| {
            bench.require(&[("message", &message)], &[("digest", &reference(&message))]);
        });
    }
}

#[test]
fn hashes_match_rust_crypto() {
    matches("sha3-224", 144, |message| Sha3_224::digest(message).to_vec());
    matches("sha3-256", 136, |message| Sha3_256::digest(message).to_vec());
    matches("sha3-384", 104, |message| Sha3_384::digest(message).to_vec());
    matches("sha3-512", 72, |message| Sha3_512::digest(message).to_vec());
}

#[test]
fn shake_matches_rust_crypto() {
    matches("shake128", 168, squeeze::<Shake128, 32>);
    matches("shake256", 136, squeeze::<Shake256, 64>);
}
