//! Every variant of every Ascon workload, against the RustCrypto crates on random inputs.

use ascon_aead::aead::{Aead, KeyInit, Payload};
use ascon_aead::{Ascon80pq, Ascon128, Ascon128a};
use ascon_aead128::AsconAead128;
use ascon_hash::{AsconAHash, AsconAXof, AsconHash, AsconXof, Digest as _};
use ascon_hash256::{AsconHash256, Digest as _};
use ascon_xof128::{AsconCxof128, AsconXof128, ExtendableOutput, TryCustomizedInit};
use proptest::prelude::*;

use crate::properties::{Bench, Named, bytes, config, squeeze};

/// The ciphertext and the tag, from RustCrypto.
pub fn encrypted(cipher: &str, key: &[u8], nonce: &[u8], aad: &[u8], msg: &[u8]) -> Vec<u8> {
    fn by<Cipher: Aead + KeyInit>(key: &[u8], nonce: &[u8], payload: Payload) -> Vec<u8> {
        Cipher::new_from_slice(key).unwrap().encrypt(nonce.into(), payload).unwrap()
    }
    let encrypt = match cipher {
        "128" => by::<Ascon128>,
        "128a" => by::<Ascon128a>,
        "80pq" => by::<Ascon80pq>,
        "aead128" => by::<AsconAead128>,
        _ => panic!("no cipher is called {cipher}"),
    };
    encrypt(key, nonce, Payload { msg, aad })
}

fn standard_xof(mut reference: impl ExtendableOutput, message: &[u8]) -> Vec<u8> {
    let mut digest = vec![0; 64];
    reference.update(message);
    reference.finalize_xof_into(&mut digest);
    digest
}

fn cipher_matches(name: &str, key_bytes: usize) {
    let [encrypt, decrypt] =
        ["encrypt", "decrypt"].map(|way| Bench::load(&format!("ascon-{name}-{way}")));
    // The second lengths are those of the specialized builds, which only v1.2 has.
    let lengths = [(3, 0..=40, 0..=70), (1, 0..=0, 128..=128)];
    for (cases, ad, message) in lengths.into_iter().take(if name == "aead128" { 1 } else { 2 }) {
        let inputs = (bytes(key_bytes), bytes(16), bytes(ad), bytes(message));
        proptest!(config(cases), |((key, nonce, ad, message) in inputs, flip: prop::sample::Index)| {
            let mut ciphertext = encrypted(name, &key, &nonce, &ad, &message);
            let setting = [("key", &key[..]), ("nonce", &nonce), ("ad", &ad)];
            let require = |bench: &Bench, name, text: &[u8], outputs: &Named| {
                bench.require(&[&setting[..], &[(name, text)]].concat(), outputs);
            };
            require(&encrypt, "message", &message, &[("ciphertext", &ciphertext)]);
            require(&decrypt, "ciphertext", &ciphertext, &[("valid", &[1]), ("plaintext", &message)]);

            let bit = flip.index(8 * ciphertext.len());
            ciphertext[bit / 8] ^= 1 << (bit % 8);
            require(&decrypt, "ciphertext", &ciphertext, &[("valid", &[0]), ("plaintext", &[])]);
        });
    }
}

fn digest_matches(name: &str, specialized: usize, reference: fn(&[u8]) -> Vec<u8>) {
    let bench = Bench::load(&format!("ascon-{name}"));
    for (cases, length) in [(4, 0..=70), (1, specialized..=specialized)] {
        proptest!(config(cases), |(message in bytes(length))| {
            bench.require(&[("message", &message)], &[("digest", &reference(&message))]);
        });
    }
}

#[test]
fn ciphers_match_rust_crypto_and_refuse_forgeries() {
    cipher_matches("128", 16);
    cipher_matches("128a", 16);
    cipher_matches("80pq", 20);
}

#[test]
fn digests_match_rust_crypto() {
    digest_matches("hash", 32, |message| AsconHash::digest(message).to_vec());
    digest_matches("hasha", 32, |message| AsconAHash::digest(message).to_vec());
    digest_matches("xof", 31, squeeze::<AsconXof, 32>);
    digest_matches("xofa", 31, squeeze::<AsconAXof, 32>);
}

#[test]
fn the_standards_cipher_matches_rust_crypto_and_refuses_forgeries() {
    cipher_matches("aead128", 16);
}

#[test]
fn the_standards_digests_match_rust_crypto() {
    let [hash, xof, cxof] = ["ascon-hash256", "ascon-xof128", "ascon-cxof128"].map(Bench::load);
    proptest!(config(2), |(message in bytes(0..=40), customization in bytes(0..=40))| {
        let inputs = [("message", &message[..]), ("customization", &customization)];
        let customized = AsconCxof128::try_new_customized(&customization).unwrap();
        hash.require(&inputs[..1], &[("digest", &AsconHash256::digest(&message))]);
        xof.require(&inputs[..1], &[("digest", &standard_xof(AsconXof128::default(), &message))]);
        cxof.require(&inputs, &[("digest", &standard_xof(customized, &message))]);
    });
}
