//! Shipped descriptions are lowered only on first use, so this checks them all.

use coresweep_ir::text::{read_body, write_body};
use coresweep_machine::{Machine, MachineSpec};
use coresweep_source::Kind;
use coresweep_spec::{Module, Outline};
use coresweep_testing::files;

fn build(core: &str, extensions: &[&str], settings: &[(&str, &str)]) -> Result<Machine, String> {
    let spec = MachineSpec {
        core: core.into(),
        extensions: extensions.iter().map(|text| text.parse().unwrap()).collect(),
        settings: settings.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
        relative_to: None,
    };
    Machine::build(&files(), &spec).map_err(|error| error.to_string())
}

fn check(machine: &Machine, wanted: impl Fn(&Module) -> bool) {
    for module in machine.isa.modules().iter().filter(|module| wanted(module)) {
        let tests = machine.isa.run_tests(module.id).into_iter().map(|test| test.outcome);
        for outcome in tests.chain([machine.isa.check(module.id)]) {
            outcome.unwrap_or_else(|error| panic!("on {}: {error}", machine.core.name));
        }
    }
}

#[test]
fn every_core_and_extension_lowers_and_passes_its_tests() {
    let files = files();
    let mut plain_cores: Vec<Machine> = Vec::new();
    for core in files.names(Kind::Core) {
        let machine = build(&core, &[], &[]).unwrap_or_else(|error| panic!("{error}"));
        check(&machine, |_| true);
        if plain_cores.iter().all(|known| known.core.family != machine.core.family) {
            plain_cores.push(machine);
        }
    }
    for name in files.names(Kind::Extension) {
        let outline =
            Outline::read(&files, &files.shipped(Kind::Extension, &name).unwrap()).unwrap();
        assert!(!outline.summary.is_empty(), "{name} does not say what it is");
        for (family, _) in outline.encodes_for {
            for core in plain_cores.iter().filter(|machine| machine.core.family == family) {
                let machine =
                    build(&core.core.name, &[&name], &[]).unwrap_or_else(|error| panic!("{error}"));
                check(&machine, |module| machine.is_added(module.id));
            }
        }
    }
}

#[test]
fn unrolling_keeps_the_permutation() {
    for rounds in 1..=12 {
        let machine = build("cv32e40p", &[&format!("chimera-cr:rounds_per_cycle={rounds}")], &[]);
        check(&machine.unwrap(), |module| module.name == "chimera-cr");
    }
}

#[test]
fn a_setting_overrides_the_parameter_given_with_an_extension() {
    let settings = [("chimera-cr.rounds_per_cycle", "3"), ("memory.data_wait", "1")];
    let machine =
        build("cv32e40p", &["chimera-cr:rounds_per_cycle=2", "rv32m"], &settings).unwrap();
    let added: Vec<_> =
        machine.extensions().map(|it| (&*it.name, &*it.parameters[0].value)).collect();
    assert_eq!(added, [("chimera-cr", "3")]);
}

#[test]
fn a_wrong_parameter_is_explained() {
    let refusal = |extension, settings| build("cv32e40p", &[extension], settings).err().unwrap();
    assert!(refusal("chimera-cr:rounds_per_cycle=13", &[]).contains("choose from 1 to 12"));
    assert!(
        refusal("chimera-cr:round_per_cycle=2", &[]).contains("did you mean `rounds_per_cycle`?")
    );
    assert!(
        refusal("chimera-cr", &[("chimera-rc.idle_cycles", "1")])
            .contains("did you mean `chimera-cr`?")
    );
}

#[test]
fn rv32e_takes_sixteen_registers_and_their_area_away() {
    let [full, embedded] = [&[][..], &["rv32e"]].map(|it| build("ibex", it, &[]).unwrap());
    let decodes = |machine: &Machine, rd: u32| machine.isa.decode(&(rd << 7 | 0x13).to_le_bytes());
    assert!(decodes(&full, 16).is_some() && decodes(&embedded, 15).is_some());
    assert!(decodes(&embedded, 16).is_none());
    let saved = full.core.area.kge - embedded.core.area.kge;
    assert!((saved - 16.0 * 32.0 * 0.0114).abs() < 1e-9, "{saved}");
}

#[test]
fn the_standard_extensions_load_together_on_a_core_without_traps() {
    let all =
        ["rv32a", "zba", "zbb", "zbs", "zbc", "zbkb", "zbkx", "zkne", "zknd", "zknh", "rv32e"];
    let machine = build("picorv32", &all, &[]).unwrap();
    check(&machine, |module| machine.is_added(module.id));
}

#[test]
fn mips_passes_its_tests_in_the_other_byte_order() {
    let machine = build("m4k", &[], &[("mips.big_endian", "true")]).unwrap();
    assert!(machine.isa.code_space().big_endian);
    check(&machine, |_| true);
}

#[test]
fn the_bodies_of_each_family_are_read_back_from_their_text() {
    for core in ["rv32 chimera-cr masked-ascon", "m4k", "pic24"] {
        let isa = coresweep_testing::machine(core).isa;
        for body in isa.modules().iter().flat_map(|module| isa.bodies(module.id)).step_by(7) {
            let text = write_body(&*isa, &body.unwrap());
            let again = read_body(&*isa, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
            assert_eq!((again.verify(isa.layout()), write_body(&*isa, &again)), (Ok(()), text));
        }
    }
}
