//! The low IR: straight code on slots, in which each operation is about one host instruction.
//!
//! A result of 32 bits has zeros above it.

use coresweep_ir::{Operand, Slot};

/// Lives in a host register of its own. See [`budget`](crate::budget).
pub const BUDGET: Slot = Slot(u32::MAX - 2);
pub const ZERO: Operand = Operand::Const(0);

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub kind: Kind,
    pub to: Option<Slot>,
    /// Those that its kind does not use are zero.
    pub inputs: [Operand; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Operation(Operation),
    /// Takes the exit with this number unless the condition holds. Its inputs are kept for the exit.
    Guard(Option<Condition>, u32),
    /// Puts these slots in memory, and has them read from there again.
    Sync {
        first: Slot,
        length: u32,
    },
    /// Puts its input in memory.
    Save,
    /// A loop is these three in turn. It ends at the `Break` unless the condition holds.
    Loop,
    Break(Condition),
    Repeat,
    Nothing,
}

/// What a host's assembler turns into code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Copy,
    Unary(Unary, Size),
    Binary(Binary, Size),
    /// For the next inst, which has a condition.
    Compare(Size),
    /// Likewise, of the bits that two words share with zero.
    Test,
    /// Likewise, of what is in memory with the third input.
    CompareAt(Place),
    Set(Condition),
    Select(Condition),
    Load(Place),
    /// To a word.
    LoadSigned(Place),
    /// Of the third input.
    Store(Place),
    /// Adds the second input to the 64 bits at the first.
    Count,
    /// Of the function at this address, whose first argument is a constant.
    Call(u64),
    Jump,
}

/// The host address that is the first input, plus the second, plus the offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub bytes: u8,
    /// The second input counts in steps of eight bytes.
    pub is_scaled: bool,
    pub offset: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Word,
    Long,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unary {
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    /// From this many bytes.
    SignExtend(u8),
    /// These two are only of words.
    ZeroExtend,
    SwapBytes,
}

/// A divisor is not zero, and a signed one not -1. An amount counts modulo the size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateRight,
    Divide { is_signed: bool, for_remainder: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Equal,
    NotEqual,
    Less,
    AtLeast,
    LessSigned,
    AtLeastSigned,
}

impl Place {
    pub const fn of(bytes: u8, offset: i32) -> Place {
        Place { bytes, is_scaled: false, offset }
    }

    /// In a table whose elements have 64 bits.
    pub const fn element(bytes: u8, offset: i32) -> Place {
        Place { bytes, is_scaled: true, offset }
    }
}

impl Binary {
    pub fn commutes(self) -> bool {
        matches!(self, Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor)
    }
}

impl Size {
    pub fn of(width: u32) -> Size {
        if width <= 32 { Size::Word } else { Size::Long }
    }

    pub fn bits(self) -> u32 {
        if self == Size::Word { 32 } else { 64 }
    }
}

impl std::ops::Not for Condition {
    type Output = Condition;
    fn not(self) -> Condition {
        match self {
            Condition::Equal => Condition::NotEqual,
            Condition::NotEqual => Condition::Equal,
            Condition::Less => Condition::AtLeast,
            Condition::AtLeast => Condition::Less,
            Condition::LessSigned => Condition::AtLeastSigned,
            Condition::AtLeastSigned => Condition::LessSigned,
        }
    }
}
