//! A new case is a new file, in the folder of the pass that it is for. Its snapshot is the result.

use std::sync::Arc;

use coresweep_ir::text::{read_body, read_flat, write_body, write_flat};
use coresweep_ir::*;

/// `x` has four registers, the first of them zero. The core divides in as many cycles as its
/// operand says.
struct Bench(Layout);

impl Bench {
    fn new() -> Bench {
        let mut layout = Layout::default();
        let registers = StateKind::Registers { first_bit: 0, first_is_zero: true };
        for (name, shape, kind) in [
            ("x", (32, 4), registers),
            ("wide", (100, 1), StateKind::Plain),
            ("free_at", (64, 1), StateKind::Plain),
            ("mode", (2, 1), StateKind::Context { shift: 0 }),
        ] {
            layout.add_state(name.into(), shape, kind, Vec::new());
        }
        layout.spaces.push(Space {
            name: "memory".into(),
            address_bits: 32,
            unit_bits: 8,
            big_endian: false,
            has_ram: true,
            uncached_view: None,
        });
        Bench(layout)
    }
}

impl Library for Bench {
    fn layout(&self) -> &Layout {
        &self.0
    }

    fn latency(&self, class: &Arc<Class>) -> Option<Arc<Body>> {
        (&*class.name == "div")
            .then(|| read_body(self, "body (v0: u32) { stall v0 }").unwrap().into())
    }

    fn trap_names(&self) -> Vec<&str> {
        vec!["overflow"]
    }
}

fn cases(pattern: &str, pass: impl Fn(&Bench, &str) -> String) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::glob!(pattern, |path| {
            let result = pass(&Bench::new(), &std::fs::read_to_string(path).unwrap());
            insta::assert_snapshot!(pattern.split('/').nth(1).unwrap(), result);
        });
    });
}

fn body(bench: &Bench, text: &str) -> Body {
    let body = read_body(bench, text).unwrap();
    assert_eq!(body.verify(&bench.0), Ok(()));
    let written = write_body(bench, &body);
    assert_eq!(write_body(bench, &read_body(bench, &written).unwrap()), written);
    body
}

fn site(timing: Timing) -> Site<'static> {
    Site { pc: 0x100, next_pc: 0x104, context: 2, timing, ..Site::default() }
}

fn written(bench: &Bench, flat: &Flat) -> String {
    let text = write_flat(bench, flat);
    assert_eq!(write_flat(bench, &read_flat(bench, &text).unwrap()), text);
    text
}

#[test]
fn flattening() {
    cases("passes/flatten/*.ir", |bench, text| {
        written(bench, &flatten_untidied(bench, site(Timing::None), &body(bench, text), &[]))
    });
}

#[test]
fn tidying() {
    cases("passes/tidy/*.ir", |bench, text| {
        let mut flat = read_flat(bench, text).unwrap();
        tidy(&mut flat, &bench.0);
        written(bench, &flat)
    });
}

#[test]
fn timing() {
    cases("passes/timing/*.ir", |bench, text| {
        let stage = |timing| {
            let flat = flatten(bench, site(timing), &body(bench, text), &[]);
            format!("// {timing:?}\n{}", written(bench, &flat))
        };
        [Timing::None, Timing::Notes, Timing::Holds].map(stage).join("\n")
    });
}

/// Each line is a faulty text, and after `//` its flaw.
#[test]
fn verifying() {
    let bench = Bench::new();
    for line in include_str!("passes/flaws.ir").lines().filter(|line| !line.is_empty()) {
        let (text, expected) = line.split_once(" // ").unwrap();
        let verdict = match text.starts_with("body") {
            true => read_body(&bench, text).map(|body| body.verify(&bench.0)),
            false => read_flat(&bench, text).map(|flat| flat.verify(&bench.0)),
        };
        let found = verdict.and_then(|it| it.map_err(|flaw| flaw.to_string()));
        assert_eq!(found, Err(expected.to_owned()), "{text}");
    }
}
