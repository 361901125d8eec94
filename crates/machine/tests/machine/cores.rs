//! Reading core files, and settings over them.

use std::fs;

use coresweep_source::{Error, Kind, Result};

use coresweep_machine::{Core, Trust};
use coresweep_testing::files;

/// Loads a core with settings given as `key=value`.
pub(crate) fn load(name: &str, settings: &[&str]) -> Result<Core> {
    let split = |setting: &&str| setting.split_once('=').map(|(k, v)| (k.into(), v.into()));
    Core::load(&files(), name, None, &settings.iter().filter_map(split).collect::<Vec<_>>())
}

/// Writes the files, each after `format = 1`, and loads the first.
pub(crate) fn load_files(texts: &[(&str, &str)]) -> Result<Core> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in texts {
        fs::write(folder.path().join(name), format!("format = 1\n{text}")).unwrap();
    }
    load(folder.path().join(texts[0].0).to_str().unwrap(), &[])
}

fn extending_ibex(text: &str) -> Result<Core> {
    load_files(&[("mine.toml", &format!("extends = \"ibex\"\n{text}"))])
}

fn marked(error: &Error) -> (usize, &str) {
    let span = error.spans().next().expect("the error marks no line");
    (span.line(), span.text())
}

#[test]
fn every_shipped_core_loads_and_names_its_sources() {
    let names = files().names(Kind::Core);
    assert!(names.contains(&"cv32e40p".to_owned()));
    for name in names {
        let core = load(&name, &[]).unwrap();
        assert_eq!(core.name, name);
        assert!(!core.description.is_empty() && !core.timing_source.is_empty(), "{name}");
        assert!(core.area.parts.iter().all(|part| !part.source.is_empty()), "{name}");
    }
}

#[test]
fn a_mistake_is_shown_on_its_line_with_help() {
    let cases = [
        ("[memory]\ndata_wiat = 1", 4, "data_wiat", "did you mean `data_wait`?"),
        ("[memory]\nfetch_wait = -1", 4, "-1", "from 0 to 250"),
        ("[memory]\nmisaligned = \"trapp\"", 4, "\"trapp\"", "did you mean `trap`?"),
        ("[timing]\nmull = { cycles = 2 }", 4, "mull", "did you mean `mul`?"),
        ("[timing.mul]\ncycles = 0", 4, "0", "from 1 to"),
        ("[memory.data_cache]\nbytes = 1000", 4, "1000", "a power of two"),
        ("[memory.data_cache]\nbytes = 16\nways = 2", 4, "bytes", "at least 32 bytes"),
        ("[memory.regions.rom]\nbytes = 16", 3, "rom", "give it `start` and `bytes`"),
        ("[memory.regions.top]\nstart = 0xffffff00\nbytes = 257", 3, "top", "past the last"),
        (
            "[memory.regions]\na = { start = 8, bytes = 8 }\nb = { start = 0, bytes = 9 }",
            5,
            "b",
            "`a`",
        ),
        ("isa_remove = [\"rv32n\"]", 3, "\"rv32n\"", "did you mean"),
        ("fetch.buffer_words = 1", 3, "buffer_words", "at least 2"),
        ("area.kge = nan", 3, "kge", "not an area"),
        ("parameters.counters.cycle = \"yes\"", 3, "\"yes\"", "a whole number"),
        ("when.family.rv32.extends = \"ibex\"", 3, "extends", "a case cannot give"),
        ("design.stages = 5", 3, "stages", "no design choice"),
    ];
    for (text, line, mark, message) in cases {
        let error = extending_ibex(text).unwrap_err();
        assert_eq!(marked(&error), (line, mark), "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_misspelt_setting_gets_the_nearest_key() {
    let error = load("ibex", &["memory.data_wiat=1"]).unwrap_err();
    assert_eq!(error.help(), "did you mean `data_wait`?");
    let error = load("ibex", &["memory.data_wait=slow"]).unwrap_err();
    assert!(error.title().contains("a whole number from 0"), "{error}");
    assert!(load("ibex", &["extends=cv32e40p"]).is_err());
}

#[test]
fn a_core_that_extends_nothing_must_be_complete() {
    let error = load_files(&[("a.toml", "family = \"rv32\"\nisa = [\"rv32i\"]")]).unwrap_err();
    assert!(error.title().contains("does not give `area.kge`"), "{error}");
}

#[test]
fn endless_chains_of_files_are_refused() {
    let circle = [("a.toml", "extends = \"b.toml\""), ("b.toml", "extends = \"./a.toml\"")];
    assert!(load_files(&circle).unwrap_err().title().contains("extends itself"));

    let link = |n| (format!("{n}.toml"), format!("extends = \"{}.toml\"", n + 1));
    let chain: Vec<_> = (0..20).map(link).collect();
    let chain: Vec<_> = chain.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    assert!(load_files(&chain).unwrap_err().title().contains("more than 16"));
}

#[test]
fn added_descriptions_keep_the_file_that_named_them() {
    let core = extending_ibex("isa_remove = [\"rv32c\"]\nisa_add = [\"mac.isa:n=2\"]").unwrap();
    assert!(core.isa.iter().all(|entry| entry.name() != "rv32c"));
    let (first, added) = (&core.isa[0], core.isa.last().unwrap());
    assert!(first.span.file.location.is_shipped());
    assert_eq!((added.name(), &added.span.file.location), ("mac.isa", &core.location));
}

#[test]
fn an_expression_is_found_inside_its_quotes() {
    let extra = |core: Core| {
        core.pipeline.extra_cycles().find(|(class, _)| *class == "div").map(|(_, span)| span)
    };
    let span = extra(extending_ibex("[timing.div]\nextra = \"clz(divisor)\"").unwrap()).unwrap();
    assert_eq!((span.line(), span.text()), (4, "clz(divisor)"));
    assert_eq!(extra(load("ibex", &["timing.div.extra=3"]).unwrap()).unwrap().text(), "3");
    assert!(extra(load("ibex", &["timing.div.extra="]).unwrap()).is_none());
}

#[test]
fn changing_a_checked_core_lowers_its_label() {
    let trust = |settings: &[&str]| load("cv32e40p", settings).unwrap().timing_trust;
    assert_eq!(trust(&[]), Trust::Rtl);
    assert_eq!(trust(&["memory.data_wait=1", "area.kge=1", "timing.mul.cycles=1"]), Trust::Rtl);
    assert_eq!(
        trust(&["memory.data_wait=1", "predictor.kind=none", "timing.mul.latency=1"]),
        Trust::Rtl
    );
    assert_eq!(trust(&["memory.data_wait=99"]), Trust::Estimated);
    assert_eq!(trust(&["predictor.kind=static"]), Trust::Estimated);

    let changed = extending_ibex("timing.mul.cycles = 2").unwrap();
    assert_eq!(changed.timing_trust, Trust::Estimated);
    assert!(changed.timing_source.ends_with("changed since: timing.mul.cycles"));
    let vouched = extending_ibex("timing.mul.cycles = 2\ntrust.timing = \"manual\"").unwrap();
    assert_eq!(vouched.timing_trust, Trust::Manual);
}

#[test]
fn a_choice_brings_its_keys_and_a_later_file_still_wins() {
    let base = r#"
        extends = "ibex"
        design.size = "small"
        when."design.size".small = { ports.read = 3, area.parts.unit.kge = 1 }
        when."design.size".large = { ports.read = 4, area.parts.unit.kge = 2.5 }"#;
    let with = |text: &str| {
        load_files(&[("a.toml", &format!("extends = \"b.toml\"\n{text}")), ("b.toml", base)])
    };
    let figures = |text| with(text).map(|core| (core.ports.read, core.area.kge)).unwrap();
    assert_eq!(figures(""), (3, 31.5));
    assert_eq!(figures("design.size = \"large\""), (4, 33.0));
    assert_eq!(figures("ports.read = 2"), (2, 31.5));
    assert_eq!(with("design.size = 7").unwrap_err().help(), "choose from: small, large");
}

#[test]
fn a_new_area_does_not_keep_the_old_label() {
    assert_eq!(load("ibex", &[]).unwrap().area.trust, Trust::Synthesis);
    let area = load("ibex", &["area.kge=12"]).unwrap().area;
    assert_eq!((area.kge, area.trust, area.source.as_str()), (12.0, Trust::Estimated, ""));
    assert_eq!(extending_ibex("isa_add = [\"zba\"]").unwrap().area.trust, Trust::Estimated);
}

#[test]
fn a_latency_cannot_name_a_class() {
    let settings = vec![("timing.mul.extra".into(), "{ class mul(a, b); 1 }".into())];
    let spec =
        coresweep_machine::MachineSpec { core: "ibex".into(), settings, ..Default::default() };
    let error = coresweep_machine::Machine::build(&coresweep_testing::files(), &spec);
    assert_eq!(error.err().unwrap().title(), "an `extra` cannot name a class");
}

#[test]
fn a_latency_sees_registers_before_the_instruction_writes_them() {
    let machine = coresweep_testing::machine("ibex timing.mul.extra=x[5][4:0]");
    assert!((machine.core.area.kge - 29.449311).abs() < 1e-6, "{}", machine.core.area.kge);
}
