//! What the property tests of the shipped workloads share.

use coresweep_machine::Machine;
use coresweep_testing::files;
use coresweep_workload::{InputValue, RunOptions, Workload};
use proptest::collection::{SizeRange, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sha3::digest::ExtendableOutput;

/// A workload, with a machine for each variant.
pub struct Bench {
    workload: Workload,
    machines: Vec<Machine>,
}

pub type Named<'a> = [(&'a str, &'a [u8])];

impl Bench {
    pub fn load(name: &str) -> Bench {
        let files = files();
        let workload = Workload::load(&files, name, None).unwrap();
        let specs = workload.variants.iter().map(|it| workload.default_machine(it).unwrap());
        let machines = specs.map(|spec| Machine::build(&files, &spec).unwrap()).collect();
        Bench { workload, machines }
    }

    pub fn require(&self, inputs: &Named, outputs: &Named) {
        let inputs = inputs.iter().map(|&(name, it)| (name.into(), InputValue::Bytes(it.into())));
        let options = RunOptions { inputs: inputs.collect(), ..RunOptions::default() };
        for (variant, machine) in self.workload.variants.iter().zip(&self.machines) {
            let context =
                || format!("{}:{} with {:?}", self.workload.name, variant.name, options.inputs);
            let measured = self.workload.run(variant, machine, &options).unwrap();
            assert!(measured.status.is_ok(), "{}: {:?}", context(), measured.status);
            for &(name, expected) in outputs {
                assert_eq!(measured.outputs[name], expected, "`{name}` of {}", context());
            }
        }
    }
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn a test into a longer search.
pub fn config(cases: u32) -> ProptestConfig {
    if std::env::var_os("PROPTEST_CASES").is_some() {
        return ProptestConfig::default();
    }
    let rng_seed = RngSeed::Fixed(2);
    ProptestConfig { cases, rng_seed, max_shrink_iters: 32, ..ProptestConfig::default() }
}

pub fn bytes(length: impl Into<SizeRange>) -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), length)
}

pub fn squeeze<Reference: ExtendableOutput + Default, const BYTES: usize>(
    message: &[u8],
) -> Vec<u8> {
    let mut digest = vec![0; BYTES];
    Reference::digest_xof(message, &mut digest);
    digest
}
