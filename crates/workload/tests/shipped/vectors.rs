//! The known answers of ascon-c and XKCP, through every variant of every Ascon and SHA-3 workload.
//!
//! Each program is loaded once and entered again for every record, since decoding it takes far
//! longer than running it.

use coresweep_testing::{files, shared_file};
use std::collections::HashMap;

use coresweep_jit::Native;
use coresweep_machine::Machine;
use coresweep_sim::{Options, Sim, Stop};
use coresweep_workload::Workload;

type Record = HashMap<String, Vec<u8>>;

/// Pairs of a program's symbol and a record's field.
type Fields<'a> = [(&'a str, &'a str)];

fn vectors(name: &str, count: usize) -> Vec<Record> {
    let folder = match name {
        "ascon-aead128" | "ascon-hash256" | "ascon-xof128" | "ascon-cxof128" => "ascon-sp800-232",
        _ if name.starts_with("ascon") => "ascon-v1.2",
        _ => "sha3",
    };
    records(&format!("{folder}/{name}"), count)
}

/// The records of a known-answer file, which must have `count` of them. A value with spaces is a
/// list of words, which are given in little-endian order.
pub fn records(path: &str, count: usize) -> Vec<Record> {
    let text = std::fs::read_to_string(shared_file(&format!("vectors/{path}.txt")));
    let bytes = |value: &str| {
        let words = value.split(' ').map(|word| hex::decode(word).unwrap());
        if value.contains(' ') {
            words.flat_map(|word| word.into_iter().rev()).collect()
        } else {
            words.flatten().collect()
        }
    };
    let record = |text: &str| {
        let fields = text.lines().filter_map(|line| line.split_once(" ="));
        let fields = fields
            .filter(|&(name, _)| !["Count", "Len", "Round"].contains(&name))
            .chain([("True", "01")]);
        fields.map(|(name, value)| (name.to_owned(), bytes(value.trim()))).collect()
    };
    let records: Vec<_> = text.unwrap().trim().split("\n\n").map(record).collect();
    assert_eq!(records.len(), count);
    records
}

pub fn require(workload: &str, records: &[Record], inputs: &Fields, outputs: &Fields) {
    let files = files();
    let workload = Workload::load(&files, workload, None).unwrap();
    for variant in &workload.variants {
        let machine = Machine::build(&files, &workload.default_machine(variant).unwrap()).unwrap();
        let program = variant.prebuilt().unwrap();
        let mut engine = Native::new(Sim::new(&machine, program, Options::default()).unwrap());
        // A cipher encrypts while this has its initial value, which depends on the program.
        let direction = program
            .symbol("ciphertext_length")
            .map(|it| (it.address, engine.sim().read_memory(it.address, it.size).unwrap()));
        for (index, record) in records.iter().enumerate() {
            let [inputs, outputs] = [inputs, outputs].map(|fields| {
                let places = fields.iter().flat_map(|&(symbol, field)| {
                    let length = (record[field].len() as u32).to_le_bytes();
                    let length = program
                        .symbol(&format!("{symbol}_length"))
                        .map(|it| (it, length[..it.size as usize].to_vec()));
                    length
                        .into_iter()
                        .chain([(program.symbol(symbol).unwrap(), record[field].clone())])
                });
                places.collect::<Vec<_>>()
            });
            let sim = engine.sim_mut();
            sim.set_pc(program.entry);
            // The last record's outputs must not pass for this one's.
            for (symbol, bytes) in &outputs {
                sim.write_memory(symbol.address, &vec![0xff; bytes.len()]).unwrap();
            }
            if let Some((address, initial)) = &direction {
                sim.write_memory(*address, initial).unwrap();
            }
            for (symbol, bytes) in &inputs {
                sim.write_memory(symbol.address, bytes).unwrap();
            }
            let context = format!("record {index} in {}:{}", workload.name, variant.name);
            assert!(matches!(engine.run(u64::MAX), Stop::Exit(0)), "{context}");
            for (symbol, expected) in outputs {
                let actual = engine.sim().read_memory(symbol.address, expected.len() as u32);
                assert_eq!(actual, Some(expected), "`{}` for {context}", symbol.name);
            }
        }
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn ciphers_give_the_known_answers() {
    let inputs = |text| [("key", "Key"), ("nonce", "Nonce"), ("ad", "AD"), text];
    for name in ["ascon-128", "ascon-128a", "ascon-80pq", "ascon-aead128"] {
        let (records, ciphertext) = (vectors(name, 1089), ("ciphertext", "CT"));
        require(&format!("{name}-encrypt"), &records, &inputs(("message", "PT")), &[ciphertext]);
        let outputs = [("plaintext", "PT"), ("valid", "True")];
        require(&format!("{name}-decrypt"), &records, &inputs(ciphertext), &outputs);
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn digests_give_the_known_answers() {
    for name in
        ["ascon-hash", "ascon-hasha", "ascon-xof", "ascon-xofa", "ascon-hash256", "ascon-xof128"]
    {
        require(name, &vectors(name, 263), &[("message", "Msg")], &[("digest", "MD")]);
    }
    let (name, inputs) = ("ascon-cxof128", [("message", "Msg"), ("customization", "Z")]);
    require(name, &vectors(name, 1089), &inputs, &[("digest", "MD")]);
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn tags_give_the_known_answers() {
    for (name, count) in [("ascon-mac", 263), ("ascon-prf", 263), ("ascon-prfshort", 17)] {
        require(
            name,
            &vectors(name, count),
            &[("key", "Key"), ("message", "Msg")],
            &[("tag", "Tag")],
        );
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn sha3_gives_the_known_answers() {
    for name in ["sha3-224", "sha3-256", "sha3-384", "sha3-512"] {
        require(name, &vectors(name, 256), &[("message", "Msg")], &[("digest", "MD")]);
    }
    for (name, bytes) in [("shake128", 32), ("shake256", 64)] {
        let mut records = vectors(name, 256);
        records.iter_mut().for_each(|record| record.get_mut("Squeezed").unwrap().truncate(bytes));
        require(name, &records, &[("message", "Msg")], &[("digest", "Squeezed")]);
    }
}

/// The vectors set the first share of the key. The others are zero, and the unit masks them all.
#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn masked_ascon_gives_the_known_answers_at_each_order() {
    let inputs = [("key", "Key"), ("nonce", "Nonce"), ("ad", "AD"), ("message", "PT")];
    require("masked-ascon", &vectors("ascon-aead128", 1089), &inputs, &[("ciphertext", "CT")]);
}
