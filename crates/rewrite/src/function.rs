//! What an instruction, or a group of them, computes: apart from which registers it uses.

use std::hash::Hasher;

use coresweep_ir::mask;
use rustc_hash::FxHasher;

use crate::term::{Graph, Import, Kind, Term, Variable};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub graph: Graph,
    pub inputs: usize,
    /// In the order in which they are made.
    pub accesses: Vec<Access>,
    pub results: Vec<Term>,
    /// Whether it branches, or goes round again.
    pub condition: Option<Term>,
    /// All else is one round of a loop, whose results are the next round's inputs. It may stop
    /// after any round, and must once its condition is false.
    pub repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub guard: Term,
    pub address: Term,
    pub width: u32,
    pub stored: Option<Term>,
}

/// What must agree before two functions are worth comparing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outline {
    pub results: usize,
    loads: usize,
    stores: usize,
    has_condition: bool,
    repeats: bool,
}

/// Inputs that tell functions apart: at random, and at the edges where comparisons turn.
const EDGES: [u64; 8] = [0, 1, 2, 0xffff_ffff, 0x8000_0000, 0x7fff, 0xff, 0xffff_8000];
const VECTORS: u64 = 12;

impl Access {
    pub fn terms(&self) -> impl Iterator<Item = Term> + use<> {
        [self.guard, self.address].into_iter().chain(self.stored)
    }

    pub fn map(&self, mut copy: impl FnMut(Term) -> Term) -> Access {
        let (guard, address) = (copy(self.guard), copy(self.address));
        Access { guard, address, width: self.width, stored: self.stored.map(copy) }
    }
}

impl Function {
    /// All that can be seen of it.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        let accesses = self.accesses.iter().flat_map(Access::terms);
        accesses.chain(self.results.iter().copied()).chain(self.condition)
    }

    pub fn loads(&self) -> u32 {
        self.accesses.iter().filter(|it| it.stored.is_none()).count() as u32
    }

    pub fn outline(&self) -> Outline {
        let stores = self.accesses.iter().filter(|it| it.stored.is_some()).count();
        Outline {
            results: self.results.len(),
            loads: self.accesses.len() - stores,
            stores,
            has_condition: self.condition.is_some(),
            repeats: self.repeats,
        }
    }

    pub fn constants(&self) -> impl Iterator<Item = (Term, u64)> {
        self.graph.terms().filter_map(|term| Some((term, self.graph.value(term)?)))
    }

    fn mapped(&self, mut copy: impl FnMut(&mut Graph, Term) -> Term) -> Function {
        let mut graph = Graph::default();
        let mut copy = |term| copy(&mut graph, term);
        let accesses = self.accesses.iter().map(|it| it.map(&mut copy)).collect();
        let results = self.results.iter().copied().map(&mut copy).collect();
        let condition = self.condition.map(copy);
        Function { graph, accesses, results, condition, ..*self }
    }

    /// With other terms in place of those that `replace` names.
    pub fn substituted(
        &self,
        mut replace: impl FnMut(&mut Graph, &mut Import, Term) -> Option<Term>,
    ) -> Function {
        let (mut import, mut next) = (Import::new(&self.graph), 0);
        self.mapped(|graph, root| {
            for term in (next..=root.0).map(Term) {
                replace(graph, &mut import, term).inspect(|&copy| import.replace(term, copy));
            }
            next = next.max(root.0 + 1);
            import.term(graph, root, &mut |_, _| None)
        })
    }

    /// Without dead terms, and in an order that depends only on its shape. The inputs are
    /// numbered afresh, and the list says what each was.
    pub fn canonical(&self) -> (Function, Vec<usize>) {
        let (mut copies, mut inputs) = (vec![None; self.graph.nodes().len()], Vec::new());
        let function = self.mapped(|to, term| self.copy(to, term, &mut copies, &mut inputs));
        (Function { inputs: inputs.len(), ..function }, inputs)
    }

    fn copy(
        &self,
        to: &mut Graph,
        term: Term,
        copies: &mut [Option<Term>],
        inputs: &mut Vec<usize>,
    ) -> Term {
        if let Some(copy) = copies[term.index()] {
            return copy;
        }
        let node = &self.graph[term];
        let mut operands = [Term(0); 3];
        let operands = &mut operands[..node.operands().len()];
        operands.copy_from_slice(node.operands());
        if node.commutes() {
            operands.sort_by_key(|&it| std::cmp::Reverse(self.graph[it].shape));
        }
        operands.iter_mut().for_each(|it| *it = self.copy(to, *it, copies, inputs));
        let mut kind = node.kind.clone();
        if let Kind::Variable(Variable::Input(number)) = &mut kind {
            inputs.push(std::mem::replace(number, inputs.len()));
        }
        *copies[term.index()].insert(to.intern(kind, node.width, operands, Some(node.known)))
    }

    /// Its terms' values on each test vector. Input `n` takes the vector's `sources[n]`, or zero.
    pub(crate) fn samples(&self, sources: &[Option<usize>]) -> Vec<Vec<u64>> {
        let sample = |vector: u64| {
            self.graph.evaluate(|variable, values| match variable {
                Variable::Input(n) => sources[n].map_or(0, |source| pick(vector, source as u64)),
                Variable::Loaded(n) => {
                    let Access { guard, width, .. } = self.accesses[n];
                    values[guard.index()] * (pick(vector, 100 + n as u64) & mask(width))
                }
                Variable::Immediate(_) => 0,
            })
        };
        (0..VECTORS).map(sample).collect()
    }

    /// A hash of what can be seen in `samples`, with the results in this order. Functions that
    /// differ in it are different; those that agree are still to be proved equal.
    pub(crate) fn signature(&self, samples: &[Vec<u64>], order: &[usize]) -> u64 {
        let mut hasher = FxHasher::default();
        for values in samples {
            for access in self.accesses.iter().filter(|it| values[it.guard.index()] != 0) {
                hasher.write_u32(access.width);
                access.terms().for_each(|it| hasher.write_u64(values[it.index()]));
            }
            let seen = order.iter().map(|&it| self.results[it]).chain(self.condition);
            seen.for_each(|it| hasher.write_u64(values[it.index()]));
        }
        hasher.finish()
    }
}

fn pick(vector: u64, place: u64) -> u64 {
    let random = fastrand::Rng::with_seed(vector << 8 | place).u64(..);
    match vector % 4 {
        0 => EDGES[random as usize % EDGES.len()],
        1 => random % 4,
        _ => random >> 32,
    }
}
