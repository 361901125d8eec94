//! The stream core `unrolled-ascon`, driven by its programs.

use coresweep_sim::Stop;
use coresweep_workload::{InputValue, RunOptions, Workload};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::ascon::encrypted;
use crate::bench::{load, machine, run_on_both};
use crate::properties::{bytes, config};
use crate::support::{Folder, coresweep, project};

/// What the authors' state machine takes, with its chain of `u` rounds made a parameter.
fn unit_cycles(cipher: &str, u: usize, ad: usize, message: usize) -> u64 {
    let (rate, block_rounds) = if cipher == "128" { (8, 6usize) } else { (16, 8) };
    let blocks = if ad == 0 { 0 } else { ad / rate + 1 } + message / rate + 1;
    (6 + 2 * 12usize.div_ceil(u) + (blocks - 1) * block_rounds.div_ceil(u)) as u64
}

#[test]
fn every_chain_gives_rust_cryptos_answer_in_the_cycles_of_the_formula() {
    let files = coresweep::files();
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

#[test]
fn the_papers_designs_take_21_and_24_cycles_for_16_and_64_bytes() {
    for (cipher, u, cycles) in [("128", 6, 21), ("128a", 4, 24)] {
        let command = format!(
            "run ascon-{cipher}-encrypt:unrolled --length ad=16 --length message=64 --json \
             --ext unrolled-ascon:algorithm={cipher},rounds_per_cycle={u}"
        );
        let report = coresweep(&command.split(' ').collect::<Vec<_>>()).json();
        assert_eq!(report["unit_cycles"], cycles);
    }
}

#[test]
fn both_engines_agree_through_either_interface() {
    let machine = machine("cv32e40p unrolled-ascon:rounds_per_cycle=1");
    for name in ["128-unrolled", "aead128-unrolled-mmio"] {
        let program = load(project(&format!("workloads/ascon/elf/{name}.elf")));
        assert!(matches!(run_on_both(&machine, &program, 10_000).0, Stop::Exit(0)));
    }
}

#[test]
fn a_beat_out_of_order_stops_the_run() {
    let loads = "uascon.send load, a0, a1\n".repeat(5);
    let text = "uascon.send text, a0, a1\n";
    for (beats, cause) in [
        (text.to_owned(), "outside a message"),
        (loads.repeat(2), "a load beat came before"),
        (format!("{loads}{text}uascon.send ad, a0, a1\n"), "associated data came after text"),
        (format!("{loads}{text}uascon.tag\n"), "a tag beat came before"),
    ] {
        let folder = Folder::new();
        folder.write("beats.s", beats);
        let machine = "--core ibex --ext unrolled-ascon:rounds_per_cycle=1";
        assert_eq!(folder.coresweep(&format!("asm beats.s -o beats.elf {machine}")).status, 0);
        folder.coresweep(&format!("run beats.elf {machine}")).failed_with(&[cause]);
    }
}

/// The tolerances stand here as well, so that the paper's file cannot loosen them unseen.
#[test]
fn the_paper_is_reproduced() {
    let rows = coresweep(&["reproduce", "unrolled-ascon", "--json"]).json();
    let rows = rows.as_array().unwrap();
    assert_eq!(rows.len(), 143);
    for (metric, count, percent) in [
        ("cycles", 6, 0.0),
        ("rounds_per_cycle", 2, 0.0),
        ("load_transfers", 2, 0.0),
        ("throughput", 6, 0.1),
        ("throughput_per_area", 6, 1.0),
        ("flip_flops", 6, 5.0),
    ] {
        let ours = rows.iter().filter(|row| row["metric"] == metric && row["basis"] != "quoted");
        let errors: Vec<f64> =
            ours.map(|row| row["difference_percent"].as_f64().unwrap()).collect();
        assert_eq!(errors.len(), count, "{metric}");
        assert!(errors.iter().all(|it| it.abs() <= percent), "{metric}: {errors:?}");
    }
}
