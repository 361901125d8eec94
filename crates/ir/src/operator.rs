//! The operators, and their meaning on values of at most 64 bits. Every operator is total.

use enum_map::Enum;

/// The result is as wide as the operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Enum)]
pub enum UnaryOp {
    Not,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
}

/// Both operands have one width, except that a shift or rotation takes an amount of any width up
/// to 64. A comparison gives one bit; the others keep the width.
///
/// An oversized shift moves everything out. A zero divisor gives a quotient of all ones and leaves
/// the dividend as the remainder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Enum)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    DivSigned,
    Rem,
    RemSigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    RotateRight,
    Equal,
    NotEqual,
    Less,
    LessSigned,
    AtLeast,
    AtLeastSigned,
}

/// The places of the bits that are set, the lowest first.
#[inline]
pub fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// The lowest `width` bits, for a width from 1 to 64.
#[inline]
pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline]
pub fn sign_extend(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}

impl UnaryOp {
    #[inline]
    pub fn apply(self, width: u32, a: u64) -> u64 {
        match self {
            UnaryOp::Not => !a & mask(width),
            UnaryOp::LeadingZeros => u64::from(a.leading_zeros() - (64 - width)),
            UnaryOp::TrailingZeros => u64::from(a.trailing_zeros().min(width)),
            UnaryOp::CountOnes => u64::from(a.count_ones()),
        }
    }
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | LessSigned | AtLeast | AtLeastSigned)
    }

    pub fn takes_amount(self) -> bool {
        use BinaryOp::*;
        matches!(self, ShiftLeft | ShiftRight | ShiftRightSigned | RotateLeft | RotateRight)
    }

    pub fn is_division(self) -> bool {
        use BinaryOp::*;
        matches!(self, Div | DivSigned | Rem | RemSigned)
    }

    /// The amount of a shift or rotation must be less than `width`; the flattener sees to that.
    #[inline(always)]
    pub fn apply(self, width: u32, a: u64, b: u64) -> u64 {
        let signed = |value| sign_extend(value, width);
        let back = || if b == 0 { 0 } else { u64::from(width) - b };
        let result = match self {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::Div | BinaryOp::DivSigned if b == 0 => u64::MAX,
            BinaryOp::Rem | BinaryOp::RemSigned if b == 0 => a,
            BinaryOp::Div => a / b,
            BinaryOp::DivSigned => signed(a).wrapping_div(signed(b)) as u64,
            BinaryOp::Rem => a % b,
            BinaryOp::RemSigned => signed(a).wrapping_rem(signed(b)) as u64,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::ShiftLeft => a << b,
            BinaryOp::ShiftRight => a >> b,
            BinaryOp::ShiftRightSigned => (signed(a) >> b) as u64,
            BinaryOp::RotateLeft => a << b | a >> back(),
            BinaryOp::RotateRight => a >> b | a << back(),
            BinaryOp::Equal => u64::from(a == b),
            BinaryOp::NotEqual => u64::from(a != b),
            BinaryOp::Less => u64::from(a < b),
            BinaryOp::LessSigned => u64::from(signed(a) < signed(b)),
            BinaryOp::AtLeast => u64::from(a >= b),
            BinaryOp::AtLeastSigned => u64::from(signed(a) >= signed(b)),
        };
        result & mask(width)
    }
}
