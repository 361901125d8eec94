//! A `test` block for an instruction. Its right values come from the data flow of the code that
//! the instruction replaces, not from its description.

use std::collections::BTreeMap;

use coresweep_rewrite::term::Variable;
use coresweep_rewrite::{Access, MOST_ROUNDS};
use itertools::Itertools;

use super::expression::number;
use super::{immediate_name, operand_name};
use crate::candidate::Candidate;

const TRIES: u64 = 300;
const OFFSET: u32 = 16;

#[derive(Default)]
struct Example {
    inputs: Vec<u64>,
    /// By address, with their widths.
    before: BTreeMap<u64, (u32, u64)>,
    after: BTreeMap<u64, (u32, u64)>,
    results: Vec<u64>,
    branches: bool,
    rounds: u64,
}

pub fn test(candidate: &Candidate, mnemonic: &str, memory: &str) -> Vec<String> {
    let examples = (0..TRIES).filter_map(|seed| example(candidate, seed));
    let dullness = |it: &Example| {
        let is_plain = |value: &&u64| **value <= 1 || it.inputs.contains(value);
        (
            it.before.len() + it.after.len() > 8,
            it.rounds.abs_diff(2),
            it.results.iter().filter(is_plain).count(),
        )
    };
    let Some(example) = examples.min_by_key(dullness).filter(|it| !dullness(it).0) else {
        return Vec::new();
    };
    let place = |(address, (width, value)): (&u64, &(u32, u64))| {
        (format!("{memory}[{address:#x}, {width}]"), number(*value))
    };
    let registers = candidate.operands.iter().enumerate().filter_map(|(index, it)| {
        Some(format!("{} = {}", operand_name(candidate, index), number(example.inputs[it.input?])))
    });
    let immediates = candidate.immediates.iter().enumerate().map(|(index, it)| {
        format!("{} = {}", immediate_name(candidate, index), it.example() as i32)
    });
    let offset = (candidate.offset_bits > 0).then(|| format!("offset = {OFFSET}"));
    let mut lines = example
        .before
        .iter()
        .map(place)
        .map(|(place, value)| format!("{place} = {value};"))
        .collect_vec();
    let named = if example.results.is_empty() && offset.is_none() { "" } else { "let after = " };
    lines.push(format!(
        "{named}run \"{mnemonic}\"({});",
        registers.chain(immediates).chain(offset.clone()).join(", ")
    ));
    let results = example
        .results
        .iter()
        .enumerate()
        .map(|(index, &it)| (format!("after.{}", operand_name(candidate, index)), number(it)));
    let next = offset
        .map(|_| ("after.next_pc".into(), if example.branches { OFFSET } else { 4 }.to_string()));
    let checks = results.chain(next).chain(example.after.iter().map(place)).collect_vec();
    if checks.is_empty() {
        return Vec::new();
    }
    lines.extend(checks.into_iter().map(|(what, value)| format!("assert {what} == {value};")));
    lines
}

/// None if its accesses are misaligned, or overlap in part.
fn example(candidate: &Candidate, seed: u64) -> Option<Example> {
    let (function, mut random) = (&*candidate.function, fastrand::Rng::with_seed(seed));
    let addressing = function.graph.support(function.accesses.iter().map(|it| it.address));
    let input = |number| match addressing.contains(&Variable::Input(number))
        || function.repeats && random.bool()
    {
        true => [0x1000, 0x1002, 0x1004, 0x1008, 0x2000, 0, 2][random.usize(..7)],
        false => random.u32(..).into(),
    };
    let mut inputs: Vec<u64> = (0..function.inputs).map(input).collect();
    let mut example = Example { inputs: inputs.clone(), ..Example::default() };
    let mut is_clean = true;
    loop {
        let mut loads = Vec::new();
        let mut load = |number: usize, values: &[u64]| {
            for access in function.accesses.iter().take(number + 1).skip(loads.len()) {
                let value = example.access(access, values, &mut random);
                is_clean &= value.is_some();
                loads.push(value.unwrap_or(0));
            }
            loads.get(number).copied().unwrap_or(0)
        };
        let values = function.graph.evaluate(|variable, values| match variable {
            Variable::Input(number) => inputs[number],
            Variable::Immediate(number) => candidate.immediates[number].example(),
            Variable::Loaded(number) => load(number, values),
        });
        load(function.accesses.len(), &values);
        example.results = function.results.iter().map(|it| values[it.index()]).collect();
        example.branches = function.condition.is_some_and(|it| values[it.index()] != 0);
        example.rounds += 1;
        if !(function.repeats && example.branches && example.rounds < MOST_ROUNDS && is_clean) {
            return is_clean.then_some(example);
        }
        for (input, result) in candidate.operands.iter().filter_map(|it| it.input.zip(it.result)) {
            inputs[input] = example.results[result];
        }
    }
}

impl Example {
    fn access(
        &mut self,
        access: &Access,
        values: &[u64],
        random: &mut fastrand::Rng,
    ) -> Option<u64> {
        let (address, width, mask) =
            (values[access.address.index()], access.width, coresweep_ir::mask(access.width));
        if values[access.guard.index()] == 0 {
            return Some(0);
        }
        let mut near = self
            .before
            .range(address & !3..=address | 3)
            .chain(self.after.range(address & !3..=address | 3));
        (address % u64::from(width / 8) == 0 && near.all(|it| it.1.0 == width)).then_some(())?;
        if let Some(stored) = access.stored {
            self.after.insert(address, (width, values[stored.index()] & mask));
        }
        let fresh = (width, random.u64(..) & mask);
        Some(
            self.after
                .get(&address)
                .unwrap_or_else(|| self.before.entry(address).or_insert(fresh))
                .1,
        )
    }
}
