//! Words as gates, in which equal gates are one. Wiring costs nothing here, so however a slice, a
//! mask or an extension is spelled, it comes out the same.

use std::collections::BTreeMap;

use coresweep_ir::{BinaryOp, UnaryOp, mask};
use rustc_hash::FxHashMap;

use crate::term::{Graph, Kind, Node};

/// Twice a gate's number, and one more if it is inverted.
pub type Bit = u32;
pub const ZERO: Bit = 0;
const ONE: Bit = 1;
/// The least significant first.
pub type Bits = Vec<Bit>;
/// A word as a sum of multiples of others, in which order and brackets make no difference.
type Sum = BTreeMap<Bits, u64>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Gate {
    Free,
    And(Bit, Bit),
    Xor(Bit, Bit),
}

#[derive(Default)]
pub struct Gates {
    /// Gate number 0 is the constant, and is not here.
    pub all: Vec<Gate>,
    numbers: FxHashMap<Gate, Bit>,
    quotients: FxHashMap<(BinaryOp, Bits, Bits), Bits>,
}

fn constant(value: u64, width: u32) -> Bits {
    (0..width).map(|bit| (value >> bit & 1) as Bit).collect()
}

fn inverted(a: &[Bit]) -> Bits {
    a.iter().map(|it| it ^ 1).collect()
}

fn resized(a: &[Bit], width: u32, fill: Bit) -> Bits {
    a.iter().copied().chain(std::iter::repeat(fill)).take(width as usize).collect()
}

fn shifted(op: BinaryOp, a: &[Bit], by: usize) -> Bits {
    let width = a.len();
    let bit = |at: usize| match op {
        BinaryOp::ShiftLeft => at.checked_sub(by).map_or(ZERO, |it| a[it]),
        BinaryOp::ShiftRight => a.get(at + by).map_or(ZERO, |&it| it),
        BinaryOp::ShiftRightSigned => a[(at + by).min(width - 1)],
        BinaryOp::RotateLeft => a[(at + width - by) % width],
        _ => a[(at + by) % width],
    };
    (0..width).map(bit).collect()
}

impl Gates {
    fn push(&mut self, gate: Gate) -> Bit {
        self.all.push(gate);
        2 * self.all.len() as Bit
    }

    fn gate(&mut self, gate: Gate) -> Bit {
        let bit = self.numbers.get(&gate).copied().unwrap_or_else(|| self.push(gate));
        self.numbers.insert(gate, bit);
        bit
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (a, b) if a == ZERO || a ^ b == 1 => ZERO,
            (a, b) if a == ONE || a == b => b,
            (a, b) => self.gate(Gate::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        self.and(a ^ 1, b ^ 1) ^ 1
    }

    fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let plain = match (a.min(b) & !1, a.max(b) & !1) {
            (a, b) if a == b => ZERO,
            (ZERO, b) => b,
            (a, b) => self.gate(Gate::Xor(a, b)),
        };
        plain ^ (a ^ b) & 1
    }

    fn choose(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) -> Bits {
        self.each(a, b, |gates, a, b| {
            let (then, otherwise) = (gates.and(condition, a), gates.and(condition ^ 1, b));
            if a == b { a } else { gates.or(then, otherwise) }
        })
    }

    fn each(&mut self, a: &[Bit], b: &[Bit], op: impl Fn(&mut Gates, Bit, Bit) -> Bit) -> Bits {
        a.iter().zip(b).map(|(&a, &b)| op(self, a, b)).collect()
    }

    pub fn differ(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let width = a.len().max(b.len()) as u32;
        let bits = self.each(&resized(a, width, ZERO), &resized(b, width, ZERO), Gates::xor);
        bits.into_iter().fold(ZERO, |any, it| self.or(any, it))
    }

    /// The sum, and the carry out of it.
    fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> (Bits, Bit) {
        let mut sum = Vec::new();
        for (&a, &b) in a.iter().zip(b) {
            let half = self.xor(a, b);
            sum.push(self.xor(half, carry));
            let (made, passed) = (self.and(a, b), self.and(half, carry));
            carry = self.or(made, passed);
        }
        (sum, carry)
    }

    fn multiply(&mut self, a: &[Bit], b: &[Bit]) -> Bits {
        let (a, b) = (a.min(b), a.max(b));
        a.iter().enumerate().fold(vec![ZERO; a.len()], |sum, (place, &bit)| {
            let row = self.each(&shifted(BinaryOp::ShiftLeft, b, place), a, |gates, it, _| {
                gates.and(it, bit)
            });
            self.add(&sum, &row, ZERO).0
        })
    }

    fn total(&mut self, sum: &Sum, width: u32) -> Bits {
        sum.iter().fold(constant(0, width), |total, (term, &factor)| {
            let negated = factor.wrapping_neg() & mask(width);
            let subtracts = negated.count_ones() < factor.count_ones();
            let row =
                self.multiply(&constant(if subtracts { negated } else { factor }, width), term);
            self.add(&total, &if subtracts { inverted(&row) } else { row }, subtracts.into()).0
        })
    }

    fn count(&mut self, op: UnaryOp, a: &[Bit]) -> Bits {
        let width = a.len() as u32;
        let mut last_set = |bits: Vec<Bit>| {
            (0..width).rev().fold(constant(width.into(), width), |count, at| {
                self.choose(bits[at as usize], &constant(at.into(), width), &count)
            })
        };
        match op {
            UnaryOp::Not => inverted(a),
            UnaryOp::TrailingZeros => last_set(a.to_vec()),
            UnaryOp::LeadingZeros => last_set(a.iter().rev().copied().collect()),
            UnaryOp::CountOnes => self.ones(a, width),
        }
    }

    /// As a tree, which is how programs count them too.
    fn ones(&mut self, a: &[Bit], width: u32) -> Bits {
        if a.len() == 1 {
            return resized(a, width, ZERO);
        }
        let (low, high) = a.split_at(a.len() / 2);
        let (low, high) = (self.ones(low, width), self.ones(high, width));
        self.add(&low, &high, ZERO).0
    }

    fn look_up(&mut self, table: &[u64], index: &[Bit], width: u32) -> Bits {
        let Some((&top, rest)) = index.split_last().filter(|_| !table.is_empty()) else {
            return constant(table.first().map_or(0, |&it| it), width);
        };
        let (low, high) = table.split_at(table.len().min(1 << rest.len().min(32)));
        let (low, high) = (self.look_up(low, rest, width), self.look_up(high, rest, width));
        self.choose(top, &high, &low)
    }

    fn binary(&mut self, op: BinaryOp, a: &[Bit], b: &[Bit]) -> Bits {
        use BinaryOp::*;
        match op {
            And => self.each(a, b, Gates::and),
            Or => self.each(a, b, Gates::or),
            Xor => self.each(a, b, Gates::xor),
            Mul => self.multiply(a, b),
            Add | Sub => unreachable!("those are sums"),
            Equal | NotEqual => vec![self.differ(a, b) ^ Bit::from(op == Equal)],
            Less | AtLeast | LessSigned | AtLeastSigned => {
                let (mut a, mut b, top) = (a.to_vec(), inverted(b), a.len() - 1);
                let flip = Bit::from(matches!(op, LessSigned | AtLeastSigned));
                (a[top], b[top]) = (a[top] ^ flip, b[top] ^ flip);
                vec![self.add(&a, &b, ONE).1 ^ Bit::from(matches!(op, Less | LessSigned))]
            }
            // Nothing is assumed of a division, but that equal operands give equal results.
            Div | DivSigned | Rem | RemSigned => {
                let fresh = a.iter().map(|_| self.push(Gate::Free)).collect();
                self.quotients.entry((op, a.to_vec(), b.to_vec())).or_insert(fresh).clone()
            }
            ShiftLeft | ShiftRight | ShiftRightSigned | RotateLeft | RotateRight => {
                (0..a.len().ilog2() as usize).fold(a.to_vec(), |word, stage| {
                    self.choose(b[stage], &shifted(op, &word, 1 << stage), &word)
                })
            }
        }
    }

    /// The bits of each term.
    pub fn build(&mut self, graph: &Graph) -> Vec<Bits> {
        let (mut words, mut sums): (Vec<Bits>, Vec<Sum>) = Default::default();
        for node in graph.nodes() {
            let operand =
                |index: usize| resized(&words[node.operands()[index].index()], node.width, ZERO);
            let sum = sum_of(graph, node, &words, &sums);
            let word = match (&node.kind, &sum) {
                (&Kind::Constant(value), _) => constant(value, node.width),
                (_, Some(sum)) => self.total(sum, node.width),
                (Kind::Variable(_), _) => {
                    (0..node.known.bits()).map(|_| self.push(Gate::Free)).collect()
                }
                (&Kind::Unary(op), _) => self.count(op, &operand(0)),
                (&Kind::Binary(op), _) => self.binary(op, &operand(0), &operand(1)),
                (&Kind::SignExtend(from), _) => {
                    let (a, from) = (operand(0), from as usize);
                    resized(&a[..from], node.width, a[from - 1])
                }
                (Kind::Select, _) => self.choose(operand(0)[0], &operand(1), &operand(2)),
                (Kind::Lookup(table), _) => self.look_up(table, &operand(0), node.width),
            };
            let word = resized(&word, node.width, ZERO);
            sums.push(sum.unwrap_or_else(|| Sum::from([(word.clone(), 1)])));
            words.push(word);
        }
        words
    }
}

fn sum_of(graph: &Graph, node: &Node, words: &[Bits], sums: &[Sum]) -> Option<Sum> {
    let (width, operands) = (node.width, node.operands());
    let factors = match node.kind {
        Kind::Constant(value) => return Some(Sum::from([(constant(1, width), value)])),
        Kind::Binary(BinaryOp::Add) => vec![1, 1],
        Kind::Binary(BinaryOp::Sub) => vec![1, u64::MAX],
        Kind::Binary(BinaryOp::Mul) => vec![graph.value(operands[1])?],
        Kind::Binary(BinaryOp::ShiftLeft) => vec![1 << graph.value(operands[1])?],
        _ => return None,
    };
    let mut sum = Sum::new();
    for (&operand, factor) in operands.iter().zip(factors) {
        // A sum of another width wraps elsewhere.
        let whole = Sum::from([(resized(&words[operand.index()], width, ZERO), 1)]);
        let parts = if graph[operand].width == width { &sums[operand.index()] } else { &whole };
        for (part, &times) in parts {
            let total = sum.entry(part.clone()).or_default();
            *total = total.wrapping_add(times.wrapping_mul(factor)) & mask(width);
        }
    }
    sum.retain(|_, factor| *factor != 0);
    Some(sum)
}
