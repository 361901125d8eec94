//! What is certain about a value, whatever the program's input.

use coresweep_ir::{BinaryOp, mask};

use super::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    pub low: u64,
    pub high: u64,
    /// The bits that may be set.
    pub possible: u64,
    /// As a signed number of 32 bits it fits in this many.
    pub signed_bits: u32,
}

/// The widths that a fact is rounded up to, where paths meet and where an operand is narrowed.
const WIDTHS: [u32; 4] = [1, 8, 16, 32];

impl Known {
    pub fn any(width: u32) -> Known {
        Known { low: 0, high: mask(width), possible: mask(width), signed_bits: 32 }.tightened()
    }

    pub fn exactly(value: u64) -> Known {
        let magnitude = i32::try_from(value as i64 - (value as i64 & 1 << 31) * 2);
        let signed_bits = magnitude.map_or(32, |it| 33 - (it ^ it >> 31).leading_zeros());
        Known { low: value, high: value, possible: value, signed_bits }
    }

    pub fn constant(self) -> Option<u64> {
        (self.low == self.high).then_some(self.low)
    }

    /// The bits that it needs as an unsigned number.
    pub fn bits(self) -> u32 {
        64 - self.high.leading_zeros()
    }

    /// The narrowest usual type that holds it: its bits, and whether it is signed.
    pub fn narrow_type(self) -> Option<(u32, bool)> {
        let unsigned = Some(round(self.bits())).filter(|&it| it < 32).map(|it| (it, false));
        let signed = Some(round(self.signed_bits)).filter(|&it| it < 32).map(|it| (it, true));
        unsigned.into_iter().chain(signed).min()
    }

    /// Holds of both. It is coarse, so that a loop's facts settle in a few rounds.
    pub fn widened(self, other: Known) -> Known {
        let signed_bits = round(self.signed_bits.max(other.signed_bits));
        let any = Known::any(round(self.bits().max(other.bits())));
        if self == other { self } else { Known { signed_bits, ..any }.tightened() }
    }

    fn tightened(self) -> Known {
        let high = self.high.min(self.possible);
        let bits = (64 - high.leading_zeros()).max(1);
        let signed_bits = if bits > 32 { 32 } else { self.signed_bits.min(bits + 1).min(32) };
        Known { high, possible: self.possible & mask(bits), signed_bits, ..self }
    }

    pub(super) fn of(kind: &Kind, width: u32, [a, b, c]: [Known; 3]) -> Known {
        let any = Known::any(width);
        let known = match kind {
            &Kind::Constant(value) => return Known::exactly(value),
            Kind::Variable(_) => any,
            Kind::Unary(_) => Known { high: width.into(), ..any },
            &Kind::Binary(op) => Known::of_binary(op, width, a, b),
            &Kind::SignExtend(from) => Known { signed_bits: from, ..any },
            Kind::Select => Known {
                low: b.low.min(c.low),
                high: b.high.max(c.high),
                possible: b.possible | c.possible,
                signed_bits: b.signed_bits.max(c.signed_bits),
            },
            Kind::Lookup(table) => {
                Known { possible: table.iter().fold(0, |all, it| all | it), ..any }
            }
        };
        if width == 32 { known } else { Known { signed_bits: 32, ..known } }.tightened()
    }

    fn of_binary(op: BinaryOp, width: u32, a: Known, b: Known) -> Known {
        use BinaryOp::*;
        let (any, wider) = (Known::any(width), a.signed_bits.max(b.signed_bits));
        let zeros = |it: Known| it.possible.trailing_zeros().min(width - 1);
        let growing = |apply: &dyn Fn(u64, u64) -> Option<u64>, zeros: u32, signed_bits| {
            let ends = apply(a.low, b.low).zip(apply(a.high, b.high).filter(|&it| it <= any.high));
            let (low, high) = ends.unwrap_or((0, any.high));
            Known { low, high, possible: any.high << zeros.min(width - 1) & any.high, signed_bits }
        };
        match (op, b.constant().map(|it| it as u32)) {
            _ if op.is_comparison() => Known::any(1),
            (And, _) => Known {
                low: 0,
                high: a.high.min(b.high),
                possible: a.possible & b.possible,
                signed_bits: wider,
            },
            (Or | Xor, _) => Known { possible: a.possible | b.possible, signed_bits: wider, ..any },
            (Add, _) => growing(&u64::checked_add, zeros(a).min(zeros(b)), wider + 1),
            (Sub, _) => Known { signed_bits: wider + 1, ..any },
            (Mul, _) => {
                growing(&u64::checked_mul, zeros(a) + zeros(b), a.signed_bits + b.signed_bits)
            }
            (ShiftLeft, Some(by)) => Known {
                possible: a.possible << by & any.high,
                ..growing(&|it, _| it.checked_mul(1 << by), 0, a.signed_bits + by)
            },
            (ShiftRight, Some(by)) => {
                Known { low: a.low >> by, high: a.high >> by, possible: a.possible >> by, ..any }
            }
            (ShiftRight, None) => Known { high: a.high, ..any },
            (ShiftRightSigned, by) => {
                Known { signed_bits: a.signed_bits.saturating_sub(by.unwrap_or(0)).max(1), ..any }
            }
            _ => any,
        }
    }
}

fn round(bits: u32) -> u32 {
    WIDTHS.into_iter().find(|&it| it >= bits).unwrap_or(32)
}
