//! The masked Ascon unit: its answers, its cycles and its random bits, and its area beside its
//! authors' syntheses.

use coresweep_testing::files;

use coresweep_machine::{Machine, MachineSpec};
use coresweep_workload::{InputValue, Measurement, RunOptions, Workload};
use proptest::prelude::*;

use crate::properties::{Named, bytes, config};

#[derive(Clone, Copy, Debug)]
struct Design {
    order: u64,
    parallel: u64,
    recombine: bool,
    guards: bool,
}

impl Design {
    fn new(order: u64, parallel: u64) -> Design {
        Design { order, parallel, recombine: false, guards: false }
    }

    fn extension(self) -> String {
        let Design { order, parallel, recombine, guards } = self;
        format!(
            "masked-ascon:order={order},parallel={parallel},recombine={recombine},guards={guards}"
        )
    }

    fn machine(self) -> Machine {
        let extensions = vec![self.extension().parse().unwrap()];
        let spec = MachineSpec { core: "cv32e40p".into(), extensions, ..Default::default() };
        Machine::build(&files(), &spec).unwrap()
    }

    /// The timing of the authors' RTL.
    fn cycles(self, ad: usize, message: usize) -> u64 {
        let masked_round = 64u64.div_ceil(self.parallel) + 3;
        let bulk_round = 64u64.div_ceil(self.parallel * (self.order + 1)) + 2;
        let blocks = if ad == 0 { 0 } else { ad / 16 + 1 } + message / 16;
        3 + 24 * masked_round + blocks as u64 * (8 * bulk_round + 1)
    }

    fn random_bits(self) -> u64 {
        let pairs = if self.guards { 0 } else { self.order * (self.order + 1) / 2 };
        let sharings = if self.recombine { 24 } else { 2 };
        320 * (24 * pairs + sharings * self.order)
    }
}

fn designs() -> impl Strategy<Value = Design> {
    (0..=5u64, 1..=64u64, any::<bool>(), any::<bool>()).prop_map(
        |(order, parallel, recombine, guards)| Design {
            order,
            parallel,
            recombine,
            guards: guards && order <= 2,
        },
    )
}

fn run(program: &str, machine: &Machine, seed: u64, inputs: &Named) -> Measurement {
    let workload = Workload::load(&files(), program, None).unwrap();
    let inputs = inputs.iter().map(|&(name, it)| (name.into(), InputValue::Bytes(it.into())));
    let mut options = RunOptions { inputs: inputs.collect(), ..RunOptions::default() };
    options.host.seed = seed;
    let measured = workload.run(workload.default_variant(), machine, &options).unwrap();
    assert!(measured.status.is_ok(), "{program}: {:?}", measured.status);
    measured
}

#[test]
fn any_design_matches_rust_crypto_in_the_cycles_and_random_bits_of_the_formulas() {
    let inputs = (bytes(16), bytes(16), bytes(0..=40), bytes(0..=70));
    proptest!(config(12), |(design in designs(), key_order in 0..=2, seed: u64, (key, nonce, ad, message) in inputs)| {
        let ciphertext = crate::ascon::encrypted("aead128", &key, &nonce, &ad, &message);
        let machine = design.machine();
        let setting = [("key", &key[..]), ("nonce", &nonce), ("ad", &ad)];
        let with = |text| [&setting[..], &[text]].concat();

        // The key may come in fewer shares than the unit has, or in more.
        let encrypt = format!("masked-ascon:order{key_order}");
        let encrypted = run(&encrypt, &machine, seed, &with(("message", &message)));
        prop_assert_eq!(&encrypted.outputs["ciphertext"], &ciphertext);
        let decrypt = "ascon-aead128-decrypt:masked";
        let decrypted = run(decrypt, &machine, seed, &with(("ciphertext", &ciphertext)));
        prop_assert_eq!(&decrypted.outputs["plaintext"], &message);
        prop_assert_eq!(&decrypted.outputs["valid"], &[1]);
        for measured in [encrypted, decrypted] {
            prop_assert_eq!(measured.unit_cycles, design.cycles(ad.len(), message.len()));
            prop_assert_eq!(measured.random_bits, design.random_bits());
        }
    });
}

#[test]
fn a_message_takes_the_cycles_that_were_measured_on_the_authors_rtl() {
    let measured = [
        (Design::new(1, 32), [148, 198, 223]),
        (Design::new(2, 22), [172, 222, 247]),
        (Design::new(3, 4), [508, 606, 655]),
    ];
    for (design, [short, full, long]) in measured {
        let machine = design.machine();
        for (ad, message, cycles) in
            [(1, 0, short), (5, 5, short), (16, 16, full), (17, 32, long), (32, 31, long)]
        {
            let inputs = [("ad", &[7; 32][..ad]), ("message", &[9; 32][..message])];
            let ours = run("masked-ascon:order1", &machine, 0, &inputs).unit_cycles;
            assert_eq!(ours, cycles, "{design:?} with {ad} and {message} bytes");
        }
    }
}

#[test]
fn each_order_alone_has_the_papers_widest_datapath() {
    for (order, parallel) in [(0, 64), (1, 32), (2, 22), (3, 16), (4, 13), (5, 11)] {
        let extensions = vec![format!("masked-ascon:order={order}").parse().unwrap()];
        let spec = MachineSpec { core: "ibex".into(), extensions, ..Default::default() };
        let machine = Machine::build(&files(), &spec).unwrap();
        let mut parameters = machine.extensions().flat_map(|module| &module.parameters);
        assert_eq!(
            parameters.find(|it| it.name == "parallel").unwrap().value,
            parallel.to_string()
        );
    }
}
