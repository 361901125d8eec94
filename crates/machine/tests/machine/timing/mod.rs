//! Instructions are written as their class and then words: `w1` writes register 1, `r1` reads it,
//! `c` is compressed, `@2` gives the address, `+3` holds it, and `taken`, `crossed`, `trapped`,
//! `mispredicted` and `skipped` are as they say. `next=2` and `half=4` are the lengths that follow.

mod cores;
mod outer;
mod rules;

use coresweep_ir::{Accesses, RegisterSet, Usage};

use crate::cores::load;
use coresweep_machine::timing::{Cause, Facts, Outcome, Pipeline, Stalls};

fn pipeline(core: &str, settings: &[&str]) -> Pipeline {
    load(core, settings).unwrap().pipeline
}

fn instruction(pipeline: &Pipeline, text: &str, address: u32) -> (Facts, Outcome) {
    let mut words = text.split_whitespace();
    let name = words.next().unwrap();
    let (loads, stores) = (u8::from(name == "load"), u8::from(name == "store"));
    let certain = Accesses { loads: loads.into(), stores: stores.into() };
    let usage = Usage { loads, stores, certain, ..Usage::default() };
    let class = pipeline.class(name);
    let mut facts = Facts {
        offload: None,
        dropped: Default::default(),
        class,
        address,
        length: 4,
        next_length: 4,
        next_half_length: 2,
        retires: true,
        usage,
    };
    let jumped = matches!(name, "jump" | "jump_register" | "trap_return");
    let mut outcome = Outcome { jumped, ..Outcome::default() };
    for word in words {
        let number = || word[1..].parse::<u32>().unwrap();
        match word {
            "c" => facts.length = 2,
            "next=2" => facts.next_length = 2,
            "half=4" => facts.next_half_length = 4,
            "skipped" => facts.retires = false,
            "taken" => outcome.jumped = true,
            "crossed" => outcome.crossed = true,
            "trapped" => outcome.trapped = true,
            "mispredicted" => outcome.mispredicted = true,
            _ if word.starts_with('@') => facts.address = number(),
            _ if word.starts_with('+') => outcome.held = number() as u8,
            _ if word.starts_with('w') => facts.usage.writes |= RegisterSet(1 << number()),
            _ => facts.usage.reads |= RegisterSet(1 << number()),
        }
    }
    let usage = &mut facts.usage;
    match name {
        "load" => usage.load_address = usage.reads,
        "store" => usage.store_data = usage.reads,
        "branch" => usage.condition = usage.reads,
        "jump_register" => usage.target = usage.reads,
        "unforwarded" => usage.unforwarded = usage.reads,
        _ => {}
    }
    (facts, outcome)
}

/// Each instruction's cycles and stalls, after one `alu` that fills the pipeline.
fn run(pipeline: &Pipeline, program: &str) -> Vec<(u64, Stalls)> {
    let mut state = pipeline.reset();
    let mut address = 0u32.wrapping_sub(4);
    let step = |text| {
        let (facts, outcome) = instruction(pipeline, text, address);
        address = facts.address.wrapping_add(facts.length.into());
        let held = outcome.held.min(pipeline.saturation());
        let transition = pipeline.step(state, &facts, Outcome { held, ..outcome });
        state = transition.next;
        let own = u64::from(facts.retires && !outcome.trapped) + u64::from(outcome.held);
        (own + transition.stalls.values().sum::<u64>(), transition.stalls)
    };
    ["alu"].into_iter().chain(program.split(';')).map(step).collect::<Vec<_>>().split_off(1)
}

#[track_caller]
fn check(pipeline: &Pipeline, cases: &[(&str, &[u64])]) {
    for (program, expected) in cases {
        let cycles: Vec<u64> = run(pipeline, program).iter().map(|(cycles, _)| *cycles).collect();
        assert_eq!(cycles, *expected, "{program}");
    }
}

/// The stalls of the last instruction.
fn causes(pipeline: &Pipeline, program: &str) -> Vec<(Cause, u64)> {
    let (_, stalls) = run(pipeline, program).pop().unwrap();
    stalls.into_iter().filter(|&(_, cycles)| cycles > 0).collect()
}
