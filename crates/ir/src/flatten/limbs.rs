//! Lowers values of any width to 64-bit limbs.

use smallvec::{SmallVec, smallvec};

use super::builder::Builder;
use crate::BinaryOp::{self, *};
use crate::{Bits, Operand, UnaryOp, mask};

/// The least significant limb comes first. All but the last have 64 bits.
#[derive(Clone, Debug, Default)]
pub struct Wide {
    pub limbs: SmallVec<[Operand; 1]>,
    pub width: u32,
}

impl Wide {
    pub fn narrow(width: u32, limb: Operand) -> Wide {
        Wide { limbs: smallvec![limb], width }
    }

    /// Makes each limb from its number and its width.
    pub fn build(width: u32, mut limb: impl FnMut(usize, u32) -> Operand) -> Wide {
        let limbs = (0..width.div_ceil(64)).map(|n| limb(n as usize, (width - 64 * n).min(64)));
        Wide { limbs: limbs.collect(), width }
    }

    pub fn constant(bits: &Bits) -> Wide {
        Wide::build(bits.width(), |n, _| Operand::Const(bits.limb(n as u32)))
    }

    pub fn zero(width: u32) -> Wide {
        Wide::build(width, |_, _| Operand::FALSE)
    }

    /// A small value in a wider one.
    fn widened(width: u32, low: Operand) -> Wide {
        Wide::build(width, |n, _| if n == 0 { low } else { Operand::FALSE })
    }

    pub fn low(&self) -> Operand {
        self.limbs[0]
    }

    /// Each limb with its width.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = (Operand, u32)> {
        let width = |n| (self.width - 64 * n as u32).min(64);
        self.limbs.iter().enumerate().map(move |(n, &limb)| (limb, width(n)))
    }
}

impl Builder {
    /// Up to 64 bits of `a`, from bit `low` up. Bits outside `a`, on either side, are zero.
    fn field(&mut self, a: &Wide, low: i64, width: u32) -> Operand {
        let mut field = Operand::FALSE;
        for ((limb, limb_width), start) in a.parts().zip((0..).step_by(64)) {
            let from = low.max(start);
            let to = (low + i64::from(width)).min(start + i64::from(limb_width));
            if from < to {
                let part =
                    self.extract(limb, limb_width, (from - start) as u32, (to - from) as u32);
                let part = self.binary(ShiftLeft, width, part, Operand::Const((from - low) as u64));
                field = self.binary(Or, width, field, part);
            }
        }
        field
    }

    /// A negative `low` shifts left.
    pub fn slice(&mut self, a: &Wide, low: i64, width: u32) -> Wide {
        Wide::build(width, |n, width| self.field(a, low + 64 * n as i64, width))
    }

    fn bit(&mut self, a: &Wide, index: u32) -> Operand {
        self.field(a, index.into(), 1)
    }

    pub fn concat(&mut self, high: &Wide, low: &Wide) -> Wide {
        let width = high.width + low.width;
        let (high, low) =
            (self.slice(high, -i64::from(low.width), width), self.slice(low, 0, width));
        self.limbwise(Or, &high, &low)
    }

    pub fn wide_sign_extend(&mut self, a: &Wide, width: u32) -> Wide {
        if width <= 64 {
            return Wide::narrow(width, self.sign_extend(a.low(), a.width, width));
        }
        let sign = self.bit(a, a.width - 1);
        let fill = Wide::build(width - a.width, |_, width| self.sign_extend(sign, 1, width));
        self.concat(&fill, a)
    }

    pub fn wide_select(&mut self, condition: Operand, a: &Wide, b: &Wide) -> Wide {
        Wide::build(a.width, |n, width| self.select(width, condition, a.limbs[n], b.limbs[n]))
    }

    /// `a` in at most 32 bits, or `most` if it is larger than that.
    pub fn saturate(&mut self, a: &Wide, most: u32) -> Operand {
        if a.width <= 32 && mask(a.width) <= most.into() {
            return a.low();
        }
        let most = Operand::Const(most.into());
        let within = self.compare(Less, a, &Wide::widened(a.width, most));
        let low = self.field(a, 0, 32);
        self.select(32, within, low, most)
    }

    pub fn wide_unary(&mut self, op: UnaryOp, a: &Wide) -> Wide {
        if op == UnaryOp::Not || a.width <= 64 {
            return Wide::build(a.width, |n, width| self.unary(op, width, a.limbs[n]));
        }
        let mut parts: Vec<_> = a.parts().collect();
        if op == UnaryOp::TrailingZeros {
            parts.reverse();
        }
        let mut total = Operand::FALSE;
        for (limb, width) in parts {
            if op != UnaryOp::CountOnes {
                let run_goes_on = self.binary(Equal, width, limb, Operand::FALSE);
                total = self.select(64, run_goes_on, total, Operand::FALSE);
            }
            let count = self.unary(op, width, limb);
            total = self.binary(Add, 64, total, count);
        }
        Wide::widened(a.width, total)
    }

    pub fn wide_binary(&mut self, op: BinaryOp, a: &Wide, b: &Wide) -> Wide {
        match op {
            RotateLeft | RotateRight => self.rotate(op, a, b),
            _ if op.takes_amount() => self.shift(op, a, b),
            _ if op.is_comparison() => Wide::narrow(1, self.compare(op, a, b)),
            Add | Sub if a.width > 64 => self.add(op, a, b),
            Mul if a.width > 64 => self.multiply(a, b),
            _ if op.is_division() && a.width > 64 => self.divide(op, a, b),
            _ => self.limbwise(op, a, b),
        }
    }

    fn limbwise(&mut self, op: BinaryOp, a: &Wide, b: &Wide) -> Wide {
        Wide::build(a.width, |n, width| self.binary(op, width, a.limbs[n], b.limbs[n]))
    }

    /// The highest limbs that differ decide; only the top one has a sign.
    fn compare(&mut self, op: BinaryOp, a: &Wide, b: &Wide) -> Operand {
        let unsigned = match op {
            LessSigned => Less,
            AtLeastSigned => AtLeast,
            _ => op,
        };
        let mut result = None;
        for (n, (limb, width)) in a.parts().enumerate() {
            let op = if n + 1 == a.limbs.len() { op } else { unsigned };
            let here = self.binary(op, width, limb, b.limbs[n]);
            result = Some(result.map_or(here, |below| {
                let tied = self.binary(Equal, width, limb, b.limbs[n]);
                self.select(1, tied, below, here)
            }));
        }
        result.unwrap_or(Operand::FALSE)
    }

    fn add(&mut self, op: BinaryOp, a: &Wide, b: &Wide) -> Wide {
        let (b, mut carry) = match op {
            Sub => (&self.wide_unary(UnaryOp::Not, b), Operand::TRUE),
            _ => (b, Operand::FALSE),
        };
        Wide::build(a.width, |n, width| {
            let partial = self.binary(Add, width, a.limbs[n], b.limbs[n]);
            let sum = self.binary(Add, width, partial, carry);
            let first = self.binary(Less, width, partial, a.limbs[n]);
            let second = self.binary(Less, width, sum, partial);
            carry = self.or(first, second);
            sum
        })
    }

    /// Long multiplication in 32-bit digits, whose products and carries fit a limb.
    fn multiply(&mut self, a: &Wide, b: &Wide) -> Wide {
        let count = a.width.div_ceil(32) as usize;
        let mut digits = |a| (0..count).map(|n| self.field(a, 32 * n as i64, 32)).collect();
        let (a_digits, b_digits): (Vec<_>, Vec<_>) = (digits(a), digits(b));
        let mut product = vec![Operand::FALSE; count.next_multiple_of(2)];
        for (i, &a_digit) in a_digits.iter().enumerate() {
            let mut carry = Operand::FALSE;
            for (digit, &b_digit) in product[i..count].iter_mut().zip(&b_digits) {
                let term = self.binary(Mul, 64, a_digit, b_digit);
                let term = self.binary(Add, 64, term, *digit);
                let term = self.binary(Add, 64, term, carry);
                (*digit, carry) = (self.extract(term, 64, 0, 32), self.extract(term, 64, 32, 32));
            }
        }
        Wide::build(a.width, |n, width| {
            let high = self.binary(ShiftLeft, 64, product[2 * n + 1], Operand::Const(32));
            let limb = self.binary(Or, 64, high, product[2 * n]);
            self.extract(limb, 64, 0, width)
        })
    }

    /// Restoring division of the magnitudes.
    fn divide(&mut self, op: BinaryOp, a: &Wide, b: &Wide) -> Wide {
        let width = a.width;
        let signed = matches!(op, DivSigned | RemSigned);
        let mut sign = |a| if signed { self.bit(a, width - 1) } else { Operand::FALSE };
        let (a_sign, b_sign) = (sign(a), sign(b));
        let (dividend, divisor) = (self.negate_if(a_sign, a), self.negate_if(b_sign, b));
        let divisor = self.slice(&divisor, 0, width + 1);
        let (mut quotient, mut remainder) = (Wide::zero(0), Wide::zero(width));
        for index in (0..width).rev() {
            let next = Wide::narrow(1, self.bit(&dividend, index));
            let partial = self.concat(&remainder, &next);
            let fits = self.compare(AtLeast, &partial, &divisor);
            let reduced = self.add(Sub, &partial, &divisor);
            let partial = self.wide_select(fits, &reduced, &partial);
            remainder = self.slice(&partial, 0, width);
            quotient = self.concat(&quotient, &Wide::narrow(1, fits));
        }
        if matches!(op, Rem | RemSigned) {
            return self.negate_if(a_sign, &remainder);
        }
        let signs_differ = self.binary(Xor, 1, a_sign, b_sign);
        let is_defined = self.compare(NotEqual, b, &Wide::zero(width));
        let negative = self.and(signs_differ, is_defined);
        self.negate_if(negative, &quotient)
    }

    fn negate_if(&mut self, condition: Operand, a: &Wide) -> Wide {
        let negated = self.add(Sub, &Wide::zero(a.width), a);
        self.wide_select(condition, &negated, a)
    }

    fn shift(&mut self, op: BinaryOp, a: &Wide, amount: &Wide) -> Wide {
        let width = a.width;
        let most = self.saturate(amount, width - 1);
        let shifted = if width <= 64 {
            Wide::narrow(width, self.binary(op, width, a.low(), most))
        } else {
            let bits = width.ilog2() + 1;
            let most = Wide::narrow(bits, self.extract(most, 32, 0, bits));
            self.in_stages(a, &most, |this, a, by| match op {
                ShiftLeft => this.slice(a, -i64::from(by), width),
                ShiftRight => this.slice(a, by.into(), width),
                _ => {
                    let top = this.slice(a, by.into(), width - by);
                    this.wide_sign_extend(&top, width)
                }
            })
        };
        if op == ShiftRightSigned || mask(amount.width) < width.into() {
            return shifted;
        }
        let within = self.binary(Less, amount.width, amount.low(), Operand::Const(width.into()));
        self.wide_select(within, &shifted, &Wide::zero(width))
    }

    fn rotate(&mut self, op: BinaryOp, a: &Wide, amount: &Wide) -> Wide {
        let width = a.width;
        if width == 32 || width == 64 {
            let amount = self.field(amount, 0, width.ilog2());
            return Wide::narrow(width, self.binary(op, width, a.low(), amount));
        }
        self.in_stages(a, amount, |this, a, by| {
            let right = if op == RotateRight { by } else { width - by };
            let (high, low) = (this.slice(a, 0, right), this.slice(a, right.into(), width - right));
            this.concat(&high, &low)
        })
    }

    /// Applies `by_constant` for each bit of the amount, with that bit's weight modulo the width.
    fn in_stages(
        &mut self,
        a: &Wide,
        amount: &Wide,
        by_constant: impl Fn(&mut Builder, &Wide, u32) -> Wide,
    ) -> Wide {
        let within_width = |by: u64| (by % u64::from(a.width)) as u32;
        if let Operand::Const(by) = amount.low() {
            return by_constant(self, a, within_width(by));
        }
        (0..amount.width).fold(a.clone(), |a, index| {
            let moved = by_constant(self, &a, within_width(1 << index));
            let chosen = self.bit(amount, index);
            self.wide_select(chosen, &moved, &a)
        })
    }
}
