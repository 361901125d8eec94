//! A new case is a new file: in `language/` with `test` blocks that must pass, in `errors/`
//! with a snapshot of the messages, or in `lowering/` with a snapshot of the IR.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use coresweep_ir::text::{read_body, write_body};
use coresweep_source::{Catalogue, Files, Kind, Location, Result};
use coresweep_spec::{Isa, ModuleId, Request};

/// The project's folders, and the cases under `tests/` by a path that is the same everywhere.
struct Checkout;

impl Catalogue for Checkout {
    fn file(&self, path: &str) -> Option<Cow<'static, [u8]>> {
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        here.join("tests").file(path).or_else(|| here.join("../..").file(path))
    }

    fn entries(&self, _: &str) -> Vec<String> {
        Vec::new()
    }
}

/// Adds the file to RV32I.
fn load(path: &Path) -> Result<(Isa, Vec<ModuleId>)> {
    let files = Files::new(Checkout);
    let [name, folder] = [path, path.parent().unwrap()].map(|it| it.file_name().unwrap().display());
    let case = Location::Shipped(format!("{folder}/{name}"));
    let request = Request {
        files: vec![files.shipped(Kind::Base, "rv32i").unwrap(), case],
        ..Request::default()
    };
    Isa::load(&files, &request)
}

/// Gives the number of tests that ran.
fn check(path: &Path) -> Result<usize> {
    let (isa, modules) = load(path)?;
    isa.check(modules[1])?;
    let results = isa.run_tests(modules[1]);
    results.iter().try_for_each(|test| test.outcome.clone()).map(|()| results.len())
}

#[test]
fn the_language_means_what_the_manual_says() {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/language");
    for entry in folder.read_dir().unwrap() {
        let tests = check(&entry.unwrap().path()).unwrap_or_else(|error| panic!("{error}"));
        assert!(tests > 0);
    }
}

#[test]
fn bad_descriptions_are_explained() {
    insta::glob!("errors/*.isa", |path| {
        let error = check(path).expect_err("it was accepted");
        insta::assert_snapshot!(error.to_string());
    });
}

#[test]
fn lowering() {
    insta::glob!("lowering/*.isa", |path| {
        let (isa, modules) = load(path).unwrap();
        let bodies = isa.bodies(modules[1]).map(|body| write_body(&isa, &body.unwrap()));
        let bodies = Vec::from_iter(bodies.inspect(|text| {
            assert_eq!(write_body(&isa, &read_body(&isa, text).unwrap()), *text);
        }));
        insta::assert_snapshot!(bodies.join("\n"));
    });
}

/// Each line of a sound description is damaged in turn, in ways that people do.
#[test]
fn one_mistake_gives_one_message() {
    let sound = include_str!("language/mistakes.isa");
    let folder = tempfile::tempdir().unwrap();
    let mistakes = [
        (";", ""),
        ("{\n", "\n"),
        ("}\n", "\n"),
        (")", ""),
        ("]", ""),
        ("\"", ""),
        (" = ", " == "),
        ("u32", "u3x"),
        ("state", "stat"),
        ("insn", "inns"),
        ("fn ", "func "),
        ("let ", "lett "),
        ("const", "konst"),
        ("rs1", "#"),
        ("mix", "mxi"),
        ("total", "totl"),
        ("encode", "encod"),
    ];
    let mut refused = 0;
    for (old, new) in mistakes {
        for (at, _) in sound.match_indices(old) {
            let path = folder.path().join("a.isa");
            let text = format!("{}{new}{}", &sound[..at], &sound[at + old.len()..]);
            std::fs::write(&path, text).unwrap();
            let files = Files::new(Checkout);
            let locations = vec![files.shipped(Kind::Base, "rv32i").unwrap(), Location::Disk(path)];
            let loaded = Isa::load(&files, &Request { files: locations, ..Request::default() });
            if let Err(error) = loaded.and_then(|(isa, modules)| isa.check(modules[1])) {
                let text = error.to_string();
                let is_one = text.matches("error: ").count() == 1 && text.contains("a.isa:");
                assert!(is_one, "{old:?} at line {}:\n{text}", sound[..at].lines().count());
                refused += 1;
            }
        }
    }
    assert!(refused > 80, "{refused}");
}
