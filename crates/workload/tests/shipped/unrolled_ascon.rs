//! The stream core `unrolled-ascon`, driven by its programs.

use coresweep_testing::{files, machine};
use coresweep_workload::{InputValue, RunOptions, Workload};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::ascon::encrypted;
use crate::properties::{bytes, config};

/// What the authors' state machine takes, with its chain of `u` rounds made a parameter.
fn unit_cycles(cipher: &str, u: usize, ad: usize, message: usize) -> u64 {
    let (rate, block_rounds) = if cipher == "128" { (8, 6usize) } else { (16, 8) };
    let blocks = if ad == 0 { 0 } else { ad / rate + 1 } + message / rate + 1;
    (6 + 2 * 12usize.div_ceil(u) + (blocks - 1) * block_rounds.div_ceil(u)) as u64
}

#[test]
fn every_chain_gives_rust_cryptos_answer_in_the_cycles_of_the_formula() {
    let files = files();
    for u in 1..=12 {
        let cipher = ["128", "128a", "aead128"];
        let ways = [("unrolled", "instructions"), ("unrolled-mmio", "registers")];
        let design = (select(cipher.to_vec()), select(ways.to_vec()), any::<[bool; 2]>());
        let core = select(vec!["cv32e40p", "ibex", "picorv32"]);
        let ad = prop_oneof![1 => bytes(0), 3 => bytes(1..=40)];
        let inputs = (bytes(16), bytes(16), ad, bytes(0..=70));
        let seeded = ProptestConfig { rng_seed: RngSeed::Fixed(u as u64), ..config(2) };
        proptest!(seeded, |(design in design, core in core, (key, nonce, ad, message) in inputs)| {
            let (cipher, (variant, interface), [any_cipher, both]) = design;
            let algorithm = if any_cipher { "any" } else { cipher };
            let interface = if both { "both" } else { interface };
            let machine = machine(&format!(
                "{core} unrolled-ascon:rounds_per_cycle={u},algorithm={algorithm},interface={interface}"
            ));
            let ciphertext = encrypted(cipher, &key, &nonce, &ad, &message);
            for (way, input, output) in [
                ("encrypt", ("message", &message), ("ciphertext", &ciphertext)),
                ("decrypt", ("ciphertext", &ciphertext), ("plaintext", &message)),
            ] {
                let name = format!("ascon-{cipher}-{way}:{variant}");
                let workload = Workload::load(&files, &name, None).unwrap();
                let inputs = [("key", &key), ("nonce", &nonce), ("ad", &ad), input];
                let inputs = inputs.map(|(name, it)| (name.into(), InputValue::Bytes(it.clone())));
                let options = RunOptions { inputs: inputs.into(), ..RunOptions::default() };
                let measured = workload.run(workload.default_variant(), &machine, &options).unwrap();
                prop_assert!(measured.status.is_ok(), "{name}: {:?}", measured.status);
                prop_assert_eq!(&measured.outputs[output.0], output.1);
                prop_assert_eq!(measured.unit_cycles, unit_cycles(cipher, u, ad.len(), message.len()));
            }
        });
    }
}
