//! The instructions whose address is taken, and which a jump through a register may so reach.

use std::collections::BTreeSet;

use coresweep_ir::BinaryOp::{Add, Or, Sub};

use super::decode::stored_words;
use super::{Code, Instruction};
use crate::term::Kind;

impl Code {
    fn begins_a_run(&self, index: usize) -> bool {
        let Some(before) = self.before(index) else { return true };
        self.transfer_after(before).is_some_and(|(it, _)| !it.is_conditional())
            || self.instructions[before].effect.outputs.is_empty()
                && self.instructions[before].effect.function.roots().next().is_none()
    }

    pub(super) fn stored_addresses(&self) -> BTreeSet<usize> {
        let is_code = |at: u32| self.index_of(at).is_some_and(|it| self.instructions[it].has_run);
        let words = stored_words(&self.program, 1).filter(|it| !is_code(it.0));
        // A packed structure may hold a function's address at any byte.
        let targets = words.filter_map(|(at, word)| {
            self.index_of(word).filter(|&it| at % 4 == 0 || self.begins_a_run(it))
        });
        let others = self.hidden.exits.iter().chain([&self.program.entry]);
        targets.chain(others.filter_map(|&it| self.index_of(it))).collect()
    }

    /// Those that some register is seen to hold, and those whose two halves the program has.
    pub(super) fn built_addresses(&self) -> Vec<usize> {
        let mut constants = BTreeSet::new();
        let mut low_halves = BTreeSet::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            let function = &instruction.effect.function;
            let results = function.results.iter().zip(self.facts.results(self, index));
            for (&term, fact) in results.filter(|_| !instruction.is_call()) {
                let mut added =
                    [Add, Or].into_iter().flat_map(|it| function.graph.with_constant(term, it));
                match fact.known().constant() {
                    Some(value) => drop(constants.insert(value as u32)),
                    None => low_halves.extend(added.next().map(|it| it.1 as u32)),
                }
            }
        }
        let stored = stored_words(&self.program, 4).map(|it| it.1);
        let high_halves: BTreeSet<u32> =
            constants.iter().copied().chain(stored).filter(|it| it % 0x1000 == 0).collect();
        let has_halves = |&index: &usize| {
            let address = self.instructions[index].address;
            let near = address.saturating_sub(0xffff)..=address.saturating_add(0x8000);
            high_halves.range(near).any(|&it| low_halves.contains(&address.wrapping_sub(it)))
        };
        let starts = (0..self.instructions.len()).filter(|&it| self.begins_a_run(it));
        let whole = constants.iter().filter_map(|&it| self.index_of(it));
        starts.filter(has_halves).chain(whole).collect()
    }

    /// Those whose address is added to something unknown, as a label's is in threaded code.
    pub(super) fn summed_labels(&self) -> BTreeSet<usize> {
        let of_instruction = |(index, instruction): (usize, &Instruction)| {
            let (graph, inputs) = (&instruction.effect.function.graph, &instruction.effect.inputs);
            let is_sum = instruction
                .effect
                .function
                .results
                .iter()
                .any(|&it| matches!(graph[it].kind, Kind::Binary(Add | Sub)));
            match Vec::from_iter(inputs.iter().map(|&it| self.known_before(index, it).constant()))[..]
            {
                [Some(label), None] | [None, Some(label)] if is_sum => self.index_of(label as u32),
                _ => None,
            }
        };
        self.instructions.iter().enumerate().filter_map(of_instruction).collect()
    }

    /// What ran though nothing that ran leads there, such as a trap's vector.
    pub(super) fn unexplained(&self) -> Vec<usize> {
        let has_run = |index: usize| self.instructions.get(index).is_none_or(|it| it.has_run);
        let is_unexplained = |&index: &usize| {
            has_run(index)
                && !self.instructions[index].is_entry
                && !self.predecessors(index).iter().any(|&it| has_run(it))
        };
        (0..self.instructions.len()).filter(is_unexplained).collect()
    }
}
