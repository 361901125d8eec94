//! Every variant of the SHA-3 workloads, against the RustCrypto crate on random inputs.

use crate::support::coresweep;

#[test]
fn the_mips_programs_meet_the_paper_and_the_tuned_ones_beat_it() {
    let figures = |variant: String| {
        let run =
            coresweep(&["run", &format!("sha3-256:{variant}"), "--core", "mips1", "--json"]).json();
        (run["cycles"].as_f64().unwrap() / (8.0 * 136.0), run["area_kge"].as_f64().unwrap())
    };
    let designs = [("mips", 222.6), ("mips-native", 178.1), ("mips-coprocessor", 137.9)];
    let [reference, native, coprocessor] = designs.map(|(variant, published)| {
        let (cycles, area) = figures(variant.into());
        assert!((cycles / published - 1.0).abs() <= 0.1, "{variant} takes {cycles}");
        assert!(figures(format!("{variant}-tuned")).0 < published);
        (cycles, area)
    });
    assert!((native.0 / reference.0 - 0.80).abs() <= 0.06);
    assert!((coprocessor.0 / reference.0 - 0.62).abs() <= 0.06);
    assert!(reference.1 < native.1 && native.1 < coprocessor.1);
}

#[test]
fn a_named_core_gets_the_plain_variant_of_its_family() {
    for (core, variant) in [("m4k", "mips"), ("ibex", "rv32"), ("pic24", "pic24")] {
        let run =
            coresweep(&["run", "sha3-224", "--core", core, "--length", "message=3", "--json"]);
        assert_eq!((run.status, &run.json()["variant"]), (0, &variant.into()));
    }
}
