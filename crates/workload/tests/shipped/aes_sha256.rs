//! Every variant of the AES and SHA-256 workloads, against the RustCrypto crates on random inputs.

use aes::Aes128;
use aes::cipher::{BlockEncrypt, KeyInit};
use proptest::prelude::*;
use sha2::{Digest, Sha256};

use crate::properties::{Bench, bytes, config};

#[test]
fn aes_matches_rust_crypto_on_the_whole_blocks_of_its_input() {
    let [encrypt, decrypt] = ["aes-128-encrypt", "aes-128-decrypt"].map(Bench::load);
    for (cases, length) in [(1, 0..=15), (6, 16..=200)] {
        proptest!(config(cases), |(key in bytes(16), message in bytes(length))| {
            let reference = Aes128::new_from_slice(&key).unwrap();
            let plaintext = &message[..message.len() / 16 * 16];
            let mut ciphertext = plaintext.to_vec();
            for block in ciphertext.chunks_mut(16) {
                reference.encrypt_block(block.into());
            }
            encrypt.require(&[("key", &key), ("message", &message)], &[("ciphertext", &ciphertext)]);
            decrypt.require(&[("key", &key), ("ciphertext", &ciphertext)], &[("plaintext", plaintext)]);
        });
    }
}

#[test]
fn sha256_matches_rust_crypto() {
    let bench = Bench::load("sha-256");
    // From 56 bytes on, the padding takes a block of its own. 4096 is the capacity.
    let edges = [0, 55, 56, 64, 4096].map(|length| (1, length..=length));
    for (cases, length) in edges.into_iter().chain([(6, 0..=200)]) {
        proptest!(config(cases), |(message in bytes(length))| {
            bench.require(&[("message", &message)], &[("digest", &Sha256::digest(&message))]);
        });
    }
}
