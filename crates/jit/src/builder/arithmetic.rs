//! The flat IR's operators, on any width, in the low IR's two sizes.

use coresweep_ir::{BinaryOp, Operand, Slot, UnaryOp, mask, sign_extend};

use super::{Builder, Fact};
use crate::lir::{Binary, Condition, Inst, Kind, Operation, Place, Size, Unary, ZERO};

/// How many insts back the two halves of a rotation are looked for.
const NEARBY: usize = 12;

impl Builder {
    #[inline]
    pub fn binary(&mut self, op: BinaryOp, width: u32, a: Operand, b: Operand) -> Operand {
        use BinaryOp::*;
        use Operand::{Const, Slot};
        let size = Size::of(width);
        let (low, is_trimmed) = match (op, a, b) {
            (_, Const(a), Const(b)) => return Const(op.apply(width, a, b)),
            (Add | Mul | And | Or | Xor | Equal | NotEqual, Const(_), _) => {
                return self.binary(op, width, b, a);
            }
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight, _, Const(0)) | (Mul, _, Const(1)) => {
                return a;
            }
            (Add, Slot(slot), Const(step)) if width <= 32 => {
                let (fact, sum) =
                    (self.sum(slot, step as u32, width as u8), self.low(Binary::Add, size, a, b));
                let sum = self.trimmed(sum, width);
                sum.slot().inspect(|&it| self.learn(it, fact));
                return sum;
            }
            (Equal | NotEqual, Slot(slot), Const(bit @ 0..=1))
                if let Fact::Comparison(..) = self.fact(slot) =>
            {
                return if (op == Equal) == (bit == 1) {
                    a
                } else {
                    self.unary(UnaryOp::Not, 1, a)
                };
            }
            (Add, ..) => (Binary::Add, false),
            (Sub, ..) => (Binary::Sub, false),
            (Mul, ..) => (Binary::Mul, false),
            (And, ..) => (Binary::And, true),
            (Or, ..) => (Binary::Or, true),
            (Xor, ..) => (Binary::Xor, true),
            (ShiftLeft, ..) => (Binary::ShiftLeft, false),
            (ShiftRight, ..) => (Binary::ShiftRight, true),
            (RotateRight, ..) => (Binary::RotateRight, true),
            (RotateLeft, ..) => {
                let back = self.binary(Sub, 32, Const(width.into()), b);
                let back = back.constant().map_or(back, |it| Const(it % u64::from(width)));
                return self.low(Binary::RotateRight, size, a, back);
            }
            (ShiftRightSigned, ..) => {
                let a = self.signed(a, width, size);
                let shifted = self.low(Binary::ShiftRightSigned, size, a, b);
                return self.trimmed(shifted, width);
            }
            (Div | DivSigned | Rem | RemSigned, ..) => return self.divide(op, width, a, b),
            (Equal, ..) => return self.comparison(Condition::Equal, size, a, b),
            (NotEqual, ..) => return self.comparison(Condition::NotEqual, size, a, b),
            (Less, ..) => return self.comparison(Condition::Less, size, a, b),
            (AtLeast, ..) => return self.comparison(Condition::AtLeast, size, a, b),
            (LessSigned | AtLeastSigned, ..) => {
                let [a, b] = [a, b].map(|it| self.signed(it, width, size));
                let less = Condition::LessSigned;
                return self.comparison(if op == LessSigned { less } else { !less }, size, a, b);
            }
        };
        let result = self.low(low, size, a, b);
        if is_trimmed { result } else { self.trimmed(result, width) }
    }

    #[inline]
    pub fn low(&mut self, op: Binary, size: Size, a: Operand, b: Operand) -> Operand {
        self.define(Operation::Binary(op, size), [a, b, ZERO], Fact::Unknown)
    }

    pub fn low_unary(&mut self, op: Unary, size: Size, a: Operand) -> Operand {
        self.define(Operation::Unary(op, size), [a, ZERO, ZERO], Fact::Unknown)
    }

    #[inline]
    fn comparison(&mut self, condition: Condition, size: Size, a: Operand, b: Operand) -> Operand {
        self.compare(size, a, b);
        let fact = Fact::Comparison(condition, self.insts.len() as u32);
        self.define(Operation::Set(condition), [ZERO; 3], fact)
    }

    /// Clears the bits above `width` of a result that has the size for that width.
    #[inline]
    fn trimmed(&mut self, value: Operand, width: u32) -> Operand {
        let size = Size::of(width);
        self.binary_unless(width == size.bits(), BinaryOp::And, size.bits(), value, mask(width))
    }

    #[inline]
    fn binary_unless(
        &mut self,
        is_idle: bool,
        op: BinaryOp,
        width: u32,
        a: Operand,
        b: u64,
    ) -> Operand {
        if is_idle { a } else { self.binary(op, width, a, Operand::Const(b)) }
    }

    /// A `width`-bit value, extended by its sign to all of `size`.
    fn signed(&mut self, value: Operand, width: u32, size: Size) -> Operand {
        let spare = Operand::Const((size.bits() - width).into());
        match (value, width) {
            _ if spare == ZERO => value,
            (Operand::Const(it), _) => {
                Operand::Const(sign_extend(it, width) as u64 & mask(size.bits()))
            }
            (_, 8 | 16 | 32) => self.low_unary(Unary::SignExtend(width as u8 / 8), size, value),
            _ => {
                let at_top = self.low(Binary::ShiftLeft, size, value, spare);
                self.low(Binary::ShiftRightSigned, size, at_top, spare)
            }
        }
    }

    pub fn sign_extend(&mut self, value: Operand, from: u32, width: u32) -> Operand {
        if let Some(&Inst { kind: Kind::Operation(Operation::Load(place)), to, inputs }) =
            self.insts.last()
            && (to, 8 * u32::from(place.bytes), width) == (value.slot(), from, 32)
            && !inputs.contains(&value)
        {
            return self.define(Operation::LoadSigned(place), inputs, Fact::Unknown);
        }
        let extended = self.signed(value, from, Size::of(width));
        self.trimmed(extended, width)
    }

    pub fn extract(&mut self, value: Operand, from: u32, low: u32, width: u32) -> Operand {
        let shifted = self.binary_unless(low == 0, BinaryOp::ShiftRight, from, value, low.into());
        match shifted {
            _ if low + width == from => shifted,
            Operand::Const(it) => Operand::Const(it & mask(width)),
            _ if width == 32 => self.low_unary(Unary::ZeroExtend, Size::Word, shifted),
            _ => self.trimmed(shifted, width),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, width: u32, a: Operand) -> Operand {
        let (size, slot) = match a {
            Operand::Const(a) => return Operand::Const(op.apply(width, a)),
            Operand::Slot(slot) => (Size::of(width), slot),
        };
        let spare = size.bits() - width;
        match op {
            UnaryOp::Not if let (1, Fact::Comparison(condition, at)) = (width, self.fact(slot)) => {
                let xor = Operation::Binary(Binary::Xor, size);
                self.define(xor, [a, Operand::TRUE, ZERO], Fact::Comparison(!condition, at))
            }
            UnaryOp::Not => self.low(Binary::Xor, size, a, Operand::Const(mask(width))),
            UnaryOp::CountOnes => self.low_unary(Unary::CountOnes, size, a),
            UnaryOp::LeadingZeros => {
                let count = self.low_unary(Unary::LeadingZeros, size, a);
                self.binary(BinaryOp::Sub, 32, count, Operand::Const(spare.into()))
            }
            UnaryOp::TrailingZeros => {
                let above = 1u64.unbounded_shl(width);
                let bounded = self.binary_unless(spare == 0, BinaryOp::Or, size.bits(), a, above);
                self.low_unary(Unary::TrailingZeros, size, bounded)
            }
        }
    }

    pub fn select(&mut self, truth: Operand, a: Operand, b: Operand) -> Operand {
        match truth {
            Operand::Const(truth) => [b, a][usize::from(truth != 0)],
            Operand::Slot(truth) => {
                // The result is likeliest to replace the second.
                let condition = !self.test(truth);
                self.define(Operation::Select(condition), [b, a, ZERO], Fact::Unknown)
            }
        }
    }

    pub fn least(&mut self, value: Operand, most: u64) -> Operand {
        let is_less = self.binary(BinaryOp::Less, 64, value, Operand::Const(most));
        self.select(is_less, value, Operand::Const(most))
    }

    /// If `to` is about to be joined with `other` and they are opposite shifts of one word, has the
    /// shift that gave `to` rotate instead. None if it cannot.
    pub fn make_rotation(&mut self, to: Slot, other: Slot) -> Option<()> {
        let recent = self.insts.len().saturating_sub(NEARBY);
        let insts = &mut self.insts[recent..];
        let [own_at, other_at] =
            [to, other].map(|slot| insts.iter().rposition(|it| it.to == Some(slot)));
        let (own_at, other_at) = own_at.zip(other_at)?;
        // How far to the right, modulo 32.
        let shift = |inst: &Inst| match (inst.kind, inst.inputs[1].constant()?) {
            (Kind::Operation(Operation::Binary(op @ Binary::ShiftRight, Size::Word)), by) => {
                Some((op, by))
            }
            (Kind::Operation(Operation::Binary(op @ Binary::ShiftLeft, Size::Word)), by) => {
                Some((op, 32 - by))
            }
            _ => None,
        };
        let (source, own, opposite) =
            (insts[own_at].inputs[0], shift(&insts[own_at])?, shift(&insts[other_at])?);
        let mut between = insts[own_at.min(other_at)..own_at.max(other_at)].iter();
        let is_unseen = |it: &Inst| {
            matches!(it.kind, Kind::Operation(_)) && !it.inputs.contains(&Operand::Slot(to))
        };
        let fits = own.0 != opposite.0
            && own.1 == opposite.1
            && insts[other_at].inputs[0] == source
            && between.all(|it| matches!(it.kind, Kind::Operation(_)) && it.to != source.slot())
            && insts[own_at + 1..].iter().all(is_unseen);
        fits.then_some(())?;
        self.changed.push((recent + own_at, insts[own_at]));
        insts[own_at].kind = Kind::Operation(Operation::Binary(Binary::RotateRight, Size::Word));
        insts[own_at].inputs[1] = Operand::Const(own.1);
        self.learn(to, Fact::Unknown);
        Some(())
    }

    /// The host traps on a zero divisor, and may on -1, so those divide by 1 and are put right.
    fn divide(&mut self, op: BinaryOp, width: u32, a: Operand, b: Operand) -> Operand {
        let is_signed = matches!(op, BinaryOp::DivSigned | BinaryOp::RemSigned);
        let for_remainder = matches!(op, BinaryOp::Rem | BinaryOp::RemSigned);
        let (size, all_ones) = (Size::of(width), Operand::Const(mask(width)));
        let is_zero = self.binary(BinaryOp::Equal, width, b, ZERO);
        let is_minus_one = match is_signed {
            true => self.binary(BinaryOp::Equal, width, b, all_ones),
            false => Operand::FALSE,
        };
        let [x, y] = [a, b].map(|it| if is_signed { self.signed(it, width, size) } else { it });
        let y = self.select(is_zero, Operand::TRUE, y);
        let y = self.select(is_minus_one, Operand::TRUE, y);
        let mut result = self.low(Binary::Divide { is_signed, for_remainder }, size, x, y);
        result = self.trimmed(result, width);
        if !for_remainder {
            let negated = self.binary(BinaryOp::Sub, width, ZERO, a);
            result = self.select(is_minus_one, negated, result);
        }
        self.select(is_zero, if for_remainder { a } else { all_ones }, result)
    }

    /// Whether the index is within `length`, and that index or else the first.
    fn bounded(&mut self, index: Operand, length: u32) -> (Operand, Operand) {
        let is_within = self.binary(BinaryOp::Less, 32, index, Operand::Const(length.into()));
        (is_within, self.select(is_within, index, ZERO))
    }

    /// Of a table of 64-bit elements that is not empty. Zero past its end.
    pub fn element(&mut self, table: u64, length: u32, index: Operand) -> Operand {
        let (is_within, index) = self.bounded(index, length);
        let element = self.load(Place::element(8, 0), table, index);
        self.select(is_within, element, ZERO)
    }

    pub fn set_element(&mut self, table: u64, length: u32, index: Operand, new: Operand) {
        let (is_within, index) = self.bounded(index, length);
        let old = self.load(Place::element(8, 0), table, index);
        let value = self.select(is_within, new, old);
        self.store(Place::element(8, 0), table, index, value);
    }
}
