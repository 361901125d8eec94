//! What is known of each register before each instruction.

use std::collections::BTreeSet;

use super::{Code, liveness, members};
use crate::lift::Location;
use crate::term::{Graph, Import, Kind, Known, Variable};

/// A [`Known`] in little room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    low: u32,
    high: u32,
    possible: u32,
    signed_bits: u8,
    /// It may come from arithmetic on what is not constant, and so be an address that nothing lists.
    pub is_computed: bool,
}

#[derive(Default)]
pub struct Facts {
    /// Empty for an instruction that is not reached yet.
    before: Vec<Vec<Fact>>,
}

impl Fact {
    fn new(known: Known, is_computed: bool) -> Fact {
        let [low, high, possible] = [known.low, known.high, known.possible].map(|it| it as u32);
        Fact { low, high, possible, signed_bits: known.signed_bits as u8, is_computed }
    }

    fn unknown() -> Fact {
        Fact::new(Known::any(32), false)
    }

    pub fn known(self) -> Known {
        let [low, high, possible] = [self.low, self.high, self.possible].map(u64::from);
        Known { low, high, possible, signed_bits: self.signed_bits.into() }
    }

    fn widened(self, other: Fact) -> Fact {
        Fact::new(self.known().widened(other.known()), self.is_computed || other.is_computed)
    }
}

impl Facts {
    pub fn before(&self, index: usize, location: Location) -> Fact {
        self.before[index].get(location).copied().unwrap_or_else(Fact::unknown)
    }

    /// Of an instruction's outputs.
    pub fn results(&self, code: &Code, index: usize) -> Vec<Fact> {
        let effect = &code.instructions[index].effect;
        let (function, mut graph) = (&effect.function, Graph::default());
        let mut import = Import::new(&function.graph);
        let input = |number: usize| self.before(index, effect.inputs[number]);
        let results = function.results.iter().map(|&result| {
            let term = import.term(&mut graph, result, &mut |graph, variable| {
                let Variable::Input(number) = variable else { return None };
                let known = input(number).known();
                Some(match known.constant() {
                    Some(value) => graph.constant(value),
                    None => graph.variable(variable, known),
                })
            });
            let is_computed = match graph[term].kind {
                Kind::Variable(Variable::Input(number)) => input(number).is_computed,
                Kind::Variable(_) | Kind::Constant(_) => false,
                // A choice between two pointers is one of them.
                Kind::Select => {
                    graph[term].operands()[1..].iter().any(|&it| match graph[it].kind {
                        Kind::Variable(Variable::Input(number)) => input(number).is_computed,
                        _ => !graph[it].operands().is_empty(),
                    })
                }
                _ => true,
            };
            Fact::new(graph[term].known, is_computed)
        });
        results.collect()
    }

    pub fn find(code: &Code) -> Facts {
        let (flow, count) = (&code.flow, code.instructions.len());
        let clobbered = liveness::clobbered(code);
        let used = code.instructions.iter().map(|it| it.effect.writes).filter(|&it| it != !0);
        let unknown =
            vec![Fact::unknown(); 64 - used.fold(0, |all, it| all | it).leading_zeros() as usize];
        let mut facts = Facts { before: vec![Vec::new(); count] };
        let is_start =
            |&it: &usize| code.instructions[it].is_entry || code.predecessors(it).is_empty();
        // A loop that nothing seems to reach is taken last, as if anything might.
        for starts in [Vec::from_iter((0..count).filter(is_start))]
            .into_iter()
            .chain((0..count).map(|it| vec![it]))
        {
            let mut open: BTreeSet<usize> =
                starts.into_iter().filter(|&it| facts.before[it].is_empty()).collect();
            open.iter().for_each(|&it| facts.before[it].clone_from(&unknown));
            while let Some(index) = open.pop_first() {
                let (effect, mut after) =
                    (&code.instructions[index].effect, facts.before[index].clone());
                for (&location, fact) in effect.outputs.iter().zip(facts.results(code, index)) {
                    after[location] = fact;
                }
                let is_call = code.instructions[index].is_call();
                let mut lost =
                    flow.callees[index].iter().fold(flow.shared, |all, &it| all | clobbered[it]);
                if !effect.is_transparent() || is_call || flow.is_lost[index] {
                    lost |= liveness::may_write(code, index);
                }
                members(lost)
                    .take_while(|&it| it < unknown.len())
                    .for_each(|it| after[it] = Fact::unknown());
                for &next in flow.next[index].iter().filter(|&&it| it < count) {
                    let old = &mut facts.before[next];
                    let is_only_way =
                        flow.previous[next].len() == 1 && !code.instructions[next].is_entry;
                    let new = match old.is_empty() || is_only_way && next > index {
                        true => after.clone(),
                        false => {
                            old.iter().zip(&after).map(|(old, &new)| old.widened(new)).collect()
                        }
                    };
                    if *old != new {
                        *old = new;
                        open.insert(next);
                    }
                }
            }
        }
        facts
    }
}
