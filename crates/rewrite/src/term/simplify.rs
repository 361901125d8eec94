//! Builds terms in their plainest form, so that two spellings of one thing mostly meet.

use coresweep_ir::BinaryOp::{self, *};
use coresweep_ir::{UnaryOp, mask, sign_extend};

use super::{Graph, Kind, Term, apply, commutes};

impl Graph {
    pub fn make(&mut self, kind: Kind, width: u32, operands: &[Term]) -> Term {
        if operands.iter().all(|&it| self.value(it).is_some()) {
            let value = |index| operands.get(index).and_then(|&it| self.value(it)).unwrap_or(0);
            return self.constant(apply(&kind, width, [0, 1, 2].map(value)));
        }
        let plainer = match (&kind, operands) {
            (&Kind::Binary(op), &[a, b]) if commutes(op) && self.value(a).is_some() => {
                Some(self.binary(op, width, b, a))
            }
            (&Kind::Binary(op), &[a, b]) => match self.value(b) {
                Some(constant) => self.plainer_with_constant(op, width, a, constant),
                None => self.plainer_binary(op, width, a, b),
            },
            (&Kind::SignExtend(from), &[a]) => self.plainer_extension(from, width, a),
            (Kind::Select, &[condition, a, b]) => match self.value(condition) {
                Some(0) => Some(b),
                Some(_) => Some(a),
                None if a == b => Some(a),
                None if self.value(b) == Some(0) && self[a].known.high <= 1 => {
                    Some(self.binary(And, 32, condition, a))
                }
                None => None,
            },
            _ => None,
        };
        plainer.unwrap_or_else(|| self.intern(kind, width, operands, None))
    }

    /// An operation of any width up to 64.
    pub fn binary(&mut self, op: BinaryOp, width: u32, a: Term, b: Term) -> Term {
        let full = width.next_multiple_of(32);
        let is_signed =
            matches!(op, DivSigned | RemSigned | ShiftRightSigned | LessSigned | AtLeastSigned);
        let a = if is_signed { self.sign_extend(a, width, full) } else { a };
        let b = if is_signed && !op.takes_amount() { self.sign_extend(b, width, full) } else { b };
        let result = self.make(Kind::Binary(op), full, &[a, b]);
        if width == full { result } else { self.low_bits(result, width) }
    }

    pub fn by_constant(&mut self, op: BinaryOp, width: u32, a: Term, b: u64) -> Term {
        let b = self.constant(b);
        self.binary(op, width, a, b)
    }

    pub fn unary(&mut self, op: UnaryOp, width: u32, a: Term) -> Term {
        let full = width.next_multiple_of(32);
        let a = match op {
            UnaryOp::Not => return self.by_constant(Xor, width, a, mask(width)),
            UnaryOp::TrailingZeros => self.by_constant(Or, full, a, mask(full) ^ mask(width)),
            UnaryOp::LeadingZeros | UnaryOp::CountOnes => a,
        };
        let count = self.make(Kind::Unary(op), full, &[a]);
        let spare = if op == UnaryOp::LeadingZeros { full - width } else { 0 };
        self.by_constant(Sub, full, count, spare.into())
    }

    pub fn low_bits(&mut self, a: Term, bits: u32) -> Term {
        let width = self[a].known.bits().max(bits).next_multiple_of(32);
        self.by_constant(And, width, a, mask(bits))
    }

    pub fn sign_extend(&mut self, a: Term, from: u32, width: u32) -> Term {
        if from == width {
            return a;
        }
        let extended = self.make(Kind::SignExtend(from), width.next_multiple_of(32), &[a]);
        self.low_bits(extended, width)
    }

    pub fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let width = self[a].known.bits().max(self[b].known.bits()).max(1).next_multiple_of(32);
        self.make(Kind::Select, width, &[condition, a, b])
    }

    /// Of a condition.
    pub fn negate(&mut self, condition: Term) -> Term {
        self.by_constant(Xor, 32, condition, 1)
    }

    fn plainer_extension(&mut self, from: u32, width: u32, a: Term) -> Option<Term> {
        let known = self[a].known;
        if known.bits() < from || width == 32 && known.signed_bits <= from {
            return Some(a);
        }
        let whole = self.unmasked(a, from, width, 1);
        (whole != a).then(|| self.make(Kind::SignExtend(from), width, &[whole]))
    }

    /// A term with the same low bits, without the masks on it and on the parts of a sum.
    fn unmasked(&mut self, term: Term, bits: u32, width: u32, depth: u32) -> Term {
        let node = self[term].clone();
        match (self.with_constant(term, And), &node.kind, node.operands()) {
            _ if node.width != width => term,
            (Some((inner, kept)), ..) if kept & mask(bits) == mask(bits) => {
                self.unmasked(inner, bits, width, depth)
            }
            (_, &Kind::Binary(op @ (Add | Sub)), &[a, b]) if depth > 0 => {
                let [a, b] = [a, b].map(|it| match self.value(it) {
                    Some(value) => self.constant(sign_extend(value, bits) as u64 & mask(width)),
                    None => self.unmasked(it, bits, width, depth - 1),
                });
                self.binary(op, width, a, b)
            }
            _ => term,
        }
    }

    fn plainer_binary(&mut self, op: BinaryOp, width: u32, a: Term, b: Term) -> Option<Term> {
        match op {
            Sub | Xor | NotEqual | Less | LessSigned if a == b => Some(self.constant(0)),
            Equal | AtLeast | AtLeastSigned if a == b => Some(self.constant(1)),
            And | Or if a == b => Some(a),
            Or | Xor | Add => [(a, b), (b, a)].into_iter().find_map(|(up, down)| {
                let (x, left) = self.with_constant(up, ShiftLeft)?;
                let is_rest = self.with_constant(down, ShiftRight)? == (x, u64::from(width) - left);
                (is_rest && self[up].width == width)
                    .then(|| self.by_constant(RotateLeft, width, x, left))
            }),
            _ => None,
        }
    }

    fn plainer_with_constant(&mut self, op: BinaryOp, width: u32, a: Term, c: u64) -> Option<Term> {
        let (known, all, bits) = (self[a].known, mask(width), u64::from(width));
        let inner = |op| self.with_constant(a, op).filter(|_| self[a].width == width);
        let (same, shifted_up) = (inner(op), inner(ShiftLeft).filter(|it| it.1 == c));
        Some(match (op, same, shifted_up) {
            (Add | Sub | Or | Xor, ..) if c == 0 => a,
            _ if op.takes_amount() && c == 0 => a,
            (Mul, ..) if c == 1 => a,
            (Rem, ..) if c.is_power_of_two() => self.by_constant(And, width, a, c - 1),
            (Div, ..) if c.is_power_of_two() => {
                self.by_constant(ShiftRight, width, a, c.ilog2().into())
            }
            (And, ..) if known.possible & !c == 0 => a,
            (And, ..) if known.possible & c == 0 => self.constant(0),
            (Sub, ..) => self.by_constant(Add, width, a, c.wrapping_neg() & all),
            (RotateRight, ..) => self.by_constant(RotateLeft, width, a, bits - c),
            (Add | And | Or | Xor, Some((x, first)), _) => {
                self.by_constant(op, width, x, op.apply(width, first, c))
            }
            (ShiftRightSigned, ..) if known.bits() < width => {
                self.by_constant(ShiftRight, width, a, c)
            }
            (ShiftRight, _, Some((x, _))) => self.by_constant(And, width, x, all >> c),
            (ShiftRightSigned, _, Some((x, _))) => {
                self.make(Kind::SignExtend(width - c as u32), width, &[x])
            }
            (NotEqual, ..) if c == 0 && known.high <= 1 => a,
            (Equal, ..) if c == 0 && known.high <= 1 => self.negate(a),
            (Xor, ..) if c == 1 => {
                let node = self[a].clone();
                let Kind::Binary(comparison) = node.kind else { return None };
                self.make(Kind::Binary(opposite(comparison)?), node.width, node.operands())
            }
            _ => return None,
        })
    }
}

fn opposite(op: BinaryOp) -> Option<BinaryOp> {
    let pairs = [(Equal, NotEqual), (Less, AtLeast), (LessSigned, AtLeastSigned)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|it| it.0 == op).map(|it| it.1)
}
