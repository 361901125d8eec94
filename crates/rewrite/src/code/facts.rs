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

    /// Takes in one more way to an instruction, and says whether that changes anything.
    fn meet(&mut self, index: usize, way: &[Fact], is_only_way: bool) -> bool {
        let old = &mut self.before[index];
        let new = match old.is_empty() || is_only_way {
            true => way.to_vec(),
            false => old.iter().zip(way).map(|(old, &new)| old.widened(new)).collect(),
        };
        std::mem::replace(old, new) != *old
    }

    pub fn find(code: &Code) -> Facts {
        let (flow, count) = (&code.flow, code.instructions.len());
        let clobbered = liveness::clobbered(code);
        let used = code.instructions.iter().map(|it| it.effect.writes).filter(|&it| it != !0);
        let unknown =
            vec![Fact::unknown(); 64 - used.fold(0, |all, it| all | it).leading_zeros() as usize];
        let mut facts = Facts { before: vec![Vec::new(); count] };
        let is_start = |&it: &usize| {
            !flow.is_called[it]
                && (code.instructions[it].is_entry || code.predecessors(it).is_empty())
        };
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
                let forget = |facts: &mut [Fact], set: u64| {
                    members(set)
                        .take_while(|&it| it < unknown.len())
                        .for_each(|it| facts[it] = Fact::unknown());
                };
                let is_unclear = !effect.is_transparent()
                    || code.instructions[index].is_call()
                    || flow.is_lost[index];
                forget(
                    &mut after,
                    flow.shared | if is_unclear { liveness::may_write(code, index) } else { 0 },
                );
                for &callee in flow.callees[index].iter().filter(|&&it| flow.is_called[it]) {
                    // What a function is given to call is a pointer.
                    let given =
                        Vec::from_iter(after.iter().map(|&it| Fact { is_computed: false, ..it }));
                    open.extend(facts.meet(callee, &given, false).then_some(callee));
                }
                flow.callees[index].iter().for_each(|&it| forget(&mut after, clobbered[it]));
                for &next in flow.next[index].iter().filter(|&&it| it < count) {
                    let is_only_way =
                        flow.previous[next].len() == 1 && !code.instructions[next].is_entry;
                    open.extend(
                        facts.meet(next, &after, is_only_way && next > index).then_some(next),
                    );
                }
            }
        }
        facts
    }
}
