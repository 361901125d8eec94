//! Data flow as a graph of words, in which equal terms are one node.
//!
//! Invariant: an operation has 32 or 64 bits, its operands have no bit set above that, and they
//! come before it in the graph.

mod known;
mod simplify;

use std::hash::BuildHasher;
use std::ops::Index;
use std::sync::Arc;

use coresweep_ir::{BinaryOp, UnaryOp, mask, sign_extend};
pub use known::Known;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Input(usize),
    /// What the access with this number gave; zero if it was not made.
    Loaded(usize),
    Immediate(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(u64),
    Variable(Variable),
    Unary(UnaryOp),
    Binary(BinaryOp),
    /// From this many bits.
    SignExtend(u32),
    /// The condition is 0 or 1.
    Select,
    /// Zero past the end.
    Lookup(Arc<[u64]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub width: u32,
    slots: [Term; 3],
    pub known: Known,
    /// A hash that is blind to which constants and inputs it has.
    pub shape: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    nodes: Vec<Node>,
}

impl Term {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub fn operands(&self) -> &[Term] {
        &self.slots[..match self.kind {
            Kind::Constant(_) | Kind::Variable(_) => 0,
            Kind::Unary(_) | Kind::SignExtend(_) | Kind::Lookup(_) => 1,
            Kind::Binary(_) => 2,
            Kind::Select => 3,
        }]
    }

    pub fn commutes(&self) -> bool {
        matches!(self.kind, Kind::Binary(op) if commutes(op))
    }
}

fn commutes(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Add | Mul | And | Or | Xor | Equal | NotEqual)
}

impl Graph {
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = Term> + use<> {
        (0..self.nodes.len() as u32).map(Term)
    }

    pub fn constant(&mut self, value: u64) -> Term {
        self.intern(Kind::Constant(value), if value >> 32 == 0 { 32 } else { 64 }, &[], None)
    }

    pub fn variable(&mut self, variable: Variable, known: Known) -> Term {
        self.intern(Kind::Variable(variable), 32, &[], Some(known))
    }

    pub fn input(&mut self, number: usize) -> Term {
        self.variable(Variable::Input(number), Known::any(32))
    }

    pub fn value(&self, term: Term) -> Option<u64> {
        if let Kind::Constant(value) = self[term].kind { Some(value) } else { None }
    }

    /// The other operand and the constant, if `term` is `op` with one.
    pub fn with_constant(&self, term: Term, op: BinaryOp) -> Option<(Term, u64)> {
        let Node { kind, slots: [a, b, _], .. } = &self[term];
        (*kind == Kind::Binary(op)).then(|| Some((*a, self.value(*b)?)))?
    }

    /// Adds a node as it is, but for the order of operands that commute.
    pub(crate) fn intern(
        &mut self,
        kind: Kind,
        width: u32,
        operands: &[Term],
        known: Option<Known>,
    ) -> Term {
        let mut slots = [Term(0); 3];
        slots[..operands.len()].copy_from_slice(operands);
        let is_free = matches!(kind, Kind::Binary(op) if commutes(op));
        if is_free {
            slots[..2].sort_by_key(|&it| (self.value(it).is_some(), it));
        }
        let is_same = |it: &Node| it.slots == slots && it.width == width && it.kind == kind;
        if let Some(index) = self.nodes.iter().rposition(is_same) {
            return Term(index as u32);
        }
        let (mut facts, mut shapes) = ([Known::exactly(0); 3], [0; 3]);
        for (index, &operand) in slots[..operands.len()].iter().enumerate() {
            (facts[index], shapes[index]) = (self[operand].known, self[operand].shape);
        }
        if is_free {
            shapes.sort_unstable();
        }
        let shape = match &kind {
            Kind::Constant(_) => 1,
            Kind::Variable(Variable::Input(_)) => 2,
            _ => FxBuildHasher.hash_one((&kind, shapes)),
        };
        let known = known.unwrap_or_else(|| Known::of(&kind, width, facts));
        self.nodes.push(Node { kind, width, slots, known, shape });
        Term(self.nodes.len() as u32 - 1)
    }

    /// Every term's value. `variable` sees those of the terms before it.
    pub fn evaluate(&self, mut variable: impl FnMut(Variable, &[u64]) -> u64) -> Vec<u64> {
        let mut values: Vec<u64> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            values.push(match node.kind {
                Kind::Variable(it) => variable(it, &values),
                _ => {
                    let operands = node.slots.map(|it| values.get(it.index()).map_or(0, |&it| it));
                    apply(&node.kind, node.width, operands)
                }
            });
        }
        values
    }

    /// The variables that some terms depend on.
    pub fn support(&self, terms: impl IntoIterator<Item = Term>) -> Vec<Variable> {
        let mut is_needed = vec![false; self.nodes.len()];
        terms.into_iter().for_each(|it| is_needed[it.index()] = true);
        let mut variables = Vec::new();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[index] {
                node.operands().iter().for_each(|it| is_needed[it.index()] = true);
                variables.extend(if let Kind::Variable(it) = node.kind { Some(it) } else { None });
            }
        }
        variables
    }
}

fn apply(kind: &Kind, width: u32, [a, b, c]: [u64; 3]) -> u64 {
    match kind {
        Kind::Constant(value) => *value,
        Kind::Variable(_) => unreachable!("it has no operands to compute it from"),
        Kind::Unary(op) => op.apply(width, a),
        Kind::Binary(op) if op.takes_amount() => op.apply(width, a, b % u64::from(width)),
        Kind::Binary(op) => op.apply(width, a, b),
        Kind::SignExtend(from) => sign_extend(a, *from) as u64 & mask(width),
        Kind::Select => [c, b][usize::from(a != 0)],
        Kind::Lookup(table) => table.get(a as usize).map_or(0, |&it| it),
    }
}

impl Index<Term> for Graph {
    type Output = Node;
    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }
}

/// Copies terms of one graph into another, simplified anew.
pub struct Import<'a> {
    from: &'a Graph,
    copies: Vec<Option<Term>>,
}

impl<'a> Import<'a> {
    pub fn new(from: &'a Graph) -> Import<'a> {
        Import { from, copies: vec![None; from.nodes.len()] }
    }

    /// Says what a term is to become.
    pub fn replace(&mut self, term: Term, copy: Term) {
        self.copies[term.index()] = Some(copy);
    }

    /// A variable for which `bind` has nothing stays as it is.
    pub fn term(
        &mut self,
        to: &mut Graph,
        term: Term,
        bind: &mut impl FnMut(&mut Graph, Variable) -> Option<Term>,
    ) -> Term {
        if let Some(copy) = self.copies[term.index()] {
            return copy;
        }
        let node = &self.from[term];
        let copy = match node.kind {
            Kind::Variable(it) => bind(to, it).unwrap_or_else(|| to.variable(it, node.known)),
            _ => {
                let mut operands = node.slots;
                for (copy, &operand) in operands.iter_mut().zip(node.operands()) {
                    *copy = self.term(to, operand, bind);
                }
                to.make(node.kind.clone(), node.width, &operands[..node.operands().len()])
            }
        };
        self.replace(term, copy);
        copy
    }
}
