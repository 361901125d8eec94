//! The answers of π-Cipher's reference code, from the model and from every variant.

use super::model::{Message, bytes_of, chunks, pi, round, star};
use super::{on_unit, run};
use crate::vectors::{records, require};

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn the_star_operation_and_pi_give_the_known_answers() {
    let stars = records("pi16-cipher/star", 64);
    for it in &stars {
        assert_eq!(bytes_of(&[star(chunks(&it["X"])[0], chunks(&it["Y"])[0])]), it["Z"]);
    }
    require("pi16-star", &stars, &[("x", "X"), ("y", "Y")], &[("z", "Z")]);

    let calls = records("pi16-cipher/pi-function", 32);
    calls.iter().for_each(|it| assert_eq!(pi(&it["In"], 3), it["Out"]));
    require("pi16-permutation", &calls, &[("state", "In")], &[("state", "Out")]);
}

/// The file has chains of three rounds.
#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn each_round_gives_the_known_answers() {
    let chains = records("pi16-cipher/round", 36);
    for number in 0..3 {
        let unit = on_unit("pi16-permutation", "rv32", "function", &[("rounds", number + 1)]);
        for chain in chains.chunks(3) {
            let it = &chain[number];
            assert_eq!(round(&it["In"], number), [&it["Forward"][..], &it["Out"]]);
            assert_eq!(run(&unit, &[("state", &chain[0]["In"])]).outputs["state"], it["Out"]);
        }
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn the_papers_mode_gives_the_known_answers() {
    let records = records("pi16-cipher/processor-mode", 32);
    for it in &records {
        let mut message = Message::new(&it["Key"], &it["PMN"], 3);
        assert_eq!(message.common, it["CIS"]);
        assert_eq!(message.counter.to_be_bytes(), it["Ctr"][..]);
        assert_eq!([message.blocks(&it["PT"]), message.tag], [&it["CT"][..], &it["Tag"]]);
    }
    let inputs = [("key", "Key"), ("pmn", "PMN"), ("message", "PT")];
    require("pi16-paper-mode", &records, &inputs, &[("ciphertext", "CT"), ("tag", "Tag")]);
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn the_cipher_gives_the_known_answers() {
    let files = ["096", "128"].map(|it| records(&format!("pi16-cipher/aead-pi16cipher{it}"), 208));
    let mut records = files.concat();
    for it in &mut records {
        let (smn, text) =
            Message::new(&it["Key"], &it["PMN"], 3).encrypt(&it["AD"], &it["SMN"], &it["PT"]);
        assert_eq!([&smn[..], &text].concat(), it["CT"]);
        it.extend([("Encrypted SMN".into(), smn), ("Text and tag".into(), text)]);
    }
    let setting = [("key", "Key"), ("pmn", "PMN"), ("ad", "AD")];
    let sent = [("encrypted_smn", "Encrypted SMN"), ("ciphertext", "Text and tag")];
    let inputs = [&setting[..], &[("smn", "SMN"), ("message", "PT")]].concat();
    require("pi16-cipher-encrypt", &records, &inputs, &sent);
    let outputs = [("smn", "SMN"), ("plaintext", "PT"), ("valid", "True")];
    require("pi16-cipher-decrypt", &records, &[&setting[..], &sent].concat(), &outputs);
}
