//! π16-Cipher: its programs and its three units against a model, and their cycles against formulas.

mod known_answers;
mod model;

use coresweep_machine::Machine;
use coresweep_testing::{files, machine};
use coresweep_workload::{InputValue, Measurement, RunOptions, Workload};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::properties::{Bench, Named, bytes, config};
use model::Message;

/// A workload's variant for one unit, and the unit with these parameters on the family's own core.
fn on_unit(job: &str, family: &str, unit: &str, values: &[(&str, usize)]) -> (Workload, Machine) {
    let workload = Workload::load(&files(), &format!("{job}:{family}-{unit}"), None);
    let settings = values.iter().map(|(name, value)| format!(" pi16-{unit}.{name}={value}"));
    let settings: String = settings.collect();
    (workload.unwrap(), machine(&format!("{family} pi16-{unit}{settings}")))
}

/// The status is left alone: with other than three rounds, the output is not the baseline's.
fn run((workload, machine): &(Workload, Machine), inputs: &Named) -> Measurement {
    let inputs = inputs.iter().map(|&(name, it)| (name.into(), InputValue::Bytes(it.into())));
    let options = RunOptions { inputs: inputs.collect(), ..RunOptions::default() };
    workload.run(workload.default_variant(), machine, &options).unwrap()
}

fn keys() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![bytes(12), bytes(16)]
}

fn smns() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![bytes(0), bytes(16)]
}

fn families() -> impl Strategy<Value = &'static str> {
    select(&["rv32", "pic24"][..])
}

#[test]
fn every_variant_matches_the_model_and_refuses_forgeries() {
    let [encrypt, decrypt] = ["pi16-cipher-encrypt", "pi16-cipher-decrypt"].map(Bench::load);
    let inputs = (keys(), bytes(4), bytes(0..=20), smns(), bytes(0..=36));
    proptest!(config(3), |((key, pmn, ad, smn, text) in inputs, flip: Index)| {
        let (sent_smn, mut sent) = Message::new(&key, &pmn, 3).encrypt(&ad, &smn, &text);
        let setting = [("key", &key[..]), ("pmn", &pmn), ("ad", &ad)];
        encrypt.require(
            &[&setting[..], &[("smn", &smn), ("message", &text)]].concat(),
            &[("encrypted_smn", &sent_smn), ("ciphertext", &sent)],
        );
        let receive = |sent: &[u8], outputs: &Named| {
            let received = [("encrypted_smn", &sent_smn[..]), ("ciphertext", sent)];
            decrypt.require(&[&setting[..], &received].concat(), outputs);
        };
        receive(&sent, &[("valid", &[1]), ("smn", &smn), ("plaintext", &text)]);
        let bit = flip.index(8 * sent.len());
        sent[bit / 8] ^= 1 << (bit % 8);
        receive(&sent, &[("valid", &[0]), ("smn", &[]), ("plaintext", &[])]);
    });
}

/// Random keys almost never carry out of the counter's first word, so this looks for one that does.
#[test]
fn the_counter_carries_between_its_words() {
    let (key, text) = ([7; 12], [9; 64]);
    let pmns = (0u32..).map(u32::to_le_bytes);
    let mut starts = pmns.map(|pmn| (pmn, Message::new(&key, &pmn, 3)));
    let (pmn, mut message) = starts.find(|(_, it)| it.counter as u16 >= 0xfffc).unwrap();
    Bench::load("pi16-paper-mode").require(
        &[("key", &key), ("pmn", &pmn), ("message", &text)],
        &[("ciphertext", &message.blocks(&text)), ("tag", &message.tag)],
    );
}

#[test]
fn the_engine_takes_twelve_cycles_for_each_star_operation() {
    for family in ["rv32", "pic24"] {
        for (job, stars) in [("pi16-star", 1), ("pi16-permutation", 24)] {
            let measured = run(&on_unit(job, family, "arx", &[]), &[]);
            assert!(measured.status.is_ok());
            assert_eq!(measured.unit_cycles, 12 * stars);
        }
    }
}

#[test]
fn the_function_core_follows_the_model_and_its_formula() {
    let parameters = (1..=4usize, 0..=64usize, 1..=64usize);
    proptest!(config(8), |((rounds, transfer, setup) in parameters, family in families(), state in bytes(32))| {
        let values = [("rounds", rounds), ("transfer", transfer), ("setup", setup)];
        let unit = on_unit("pi16-permutation", family, "function", &values);
        let measured = run(&unit, &[("state", &state)]);
        assert_eq!(measured.outputs["state"], model::pi(&state, rounds));
        assert_eq!(measured.unit_cycles as usize, 8 * rounds * (12 + transfer) + setup);
    });
}

#[test]
fn the_processor_follows_the_model_and_its_formula_in_both_modes() {
    let parameters = (1..=4usize, 0..=64usize, 1..=64usize, 32..=128usize, 0..=255usize);
    let inputs = (families(), keys(), bytes(4), bytes(0..=36), smns(), bytes(0..=50));
    proptest!(config(5), |(parameters in parameters, (family, key, pmn, ad, smn, text) in inputs)| {
        let (rounds, transfer, setup, moving, fixed) = parameters;
        let values = [
            ("rounds", rounds), ("transfer", transfer), ("setup", setup), ("move", moving), ("fixed", fixed),
        ];
        let require = |job, inputs: &Named, outputs: &Named, calls: usize| {
            let inputs = [&[("key", &key[..]), ("pmn", &pmn)], inputs].concat();
            let measured = run(&on_unit(job, family, "processor", &values), &inputs);
            outputs.iter().for_each(|&(name, it)| assert_eq!(measured.outputs[name], it, "{name}"));
            let pi_cycles = 8 * rounds * (12 + transfer) + setup;
            assert_eq!(measured.unit_cycles as usize, calls * (pi_cycles + moving) + fixed);
        };

        let (sent_smn, sent) = Message::new(&key, &pmn, rounds).encrypt(&ad, &smn, &text);
        let calls = 2 + 2 * (ad.len() / 16 + 1 + smn.len() / 16 + text.len() / 16 + 1);
        let sent = [("ad", &ad[..]), ("encrypted_smn", &sent_smn), ("ciphertext", &sent)];
        let plain = [("ad", &ad[..]), ("smn", &smn), ("message", &text)];
        require("pi16-cipher-encrypt", &plain, &sent[1..], calls);
        require("pi16-cipher-decrypt", &sent, &[("smn", &smn), ("plaintext", &text)], calls);

        let (blocks, mut message) = (&text[..text.len() / 16 * 16], Message::new(&key, &pmn, rounds));
        let outputs = [("ciphertext", &message.blocks(blocks)[..]), ("tag", &message.tag)];
        require("pi16-paper-mode", &[("message", blocks)], &outputs, 1 + 2 * (text.len() / 16));
    });
}
