//! AArch64. `x19` points at the slots, and `x16` and `x17` are scratch.

use dynasmrt::aarch64::{encode_logical_immediate_32bit, encode_logical_immediate_64bit};
use dynasmrt::{DynasmApi, dynasm};

use super::{Assembler, Source};
use crate::lir::{Binary, Condition, Operation, Place, Size, Unary};

pub const REGISTERS: [u8; 16] = [21, 22, 23, 24, 25, 26, 27, 28, 8, 9, 10, 11, 12, 13, 14, 15];
pub const PRESERVED: usize = 8;
pub const BUDGET: u8 = 20;
/// A branch is known by its first byte.
pub const JUMP_BYTES: usize = 4;
/// How far into the slots their register points.
pub const BIAS: u64 = 0;
/// No inst takes 200 bytes with its spills and its stub, and a conditional branch reaches 1 MiB.
pub const MOST_IN_SHORT_TRACE: usize = 5_000;
const SLOTS: u8 = 19;
const SCRATCH: u8 = 16;
const ZERO: u8 = 31;
/// An offset or an addend has 12 bits.
const SMALL: u64 = 1 << 12;

macro_rules! asm {
    ($this:ident $($line:tt)*) => { dynasm!($this.code ; .arch aarch64 $($line)*) };
}

/// One instruction in either size: its registers, and then any other operands.
macro_rules! sized {
    ($this:ident, $size:expr; $op:ident $($register:ident),+ $(; $($rest:tt)+)?) => {
        match $size {
            Size::Word => asm!($this; $op $(W($register)),+ $(, $($rest)+)?),
            Size::Long => asm!($this; $op $(X($register)),+ $(, $($rest)+)?),
        }
    };
}

/// An instruction whose operands may be the stack pointer, or else a register and a constant.
macro_rules! arithmetic {
    ($this:ident, $size:expr; $op:ident $($register:ident),+; $b:expr) => {
        match ($size, $b) {
            (size, Source::Register(b)) => sized!($this, size; $op $($register),+, b),
            (Size::Word, Source::Constant(b)) => asm!($this; $op $(WSP($register)),+, b as u32),
            (Size::Long, Source::Constant(b)) => asm!($this; $op $(XSP($register)),+, b as u32),
        }
    };
}

macro_rules! logical {
    ($this:ident, $size:expr; $op:ident $to:ident, $a:ident, $b:expr) => {
        match ($size, $b) {
            (size, Source::Register(b)) => sized!($this, size; $op $to, $a, b),
            (Size::Word, Source::Constant(b)) => asm!($this; $op WSP($to), W($a), b as u32),
            (Size::Long, Source::Constant(b)) => asm!($this; $op XSP($to), X($a), b),
        }
    };
}

macro_rules! shift {
    ($this:ident, $size:expr; $op:ident $to:ident, $a:ident, $b:expr) => {
        match $b {
            Source::Register(b) => sized!($this, $size; $op $to, $a, b),
            Source::Constant(b) => sized!($this, $size; $op $to, $a; b as u32),
        }
    };
}

/// An instruction with the name of a condition between its two parts.
macro_rules! conditional {
    ($this:ident, $condition:expr; [$($before:tt)*] $($after:tt)*) => {
        match $condition {
            Condition::Equal => asm!($this; $($before)* eq $($after)*),
            Condition::NotEqual => asm!($this; $($before)* ne $($after)*),
            Condition::Less => asm!($this; $($before)* lo $($after)*),
            Condition::AtLeast => asm!($this; $($before)* hs $($after)*),
            Condition::LessSigned => asm!($this; $($before)* lt $($after)*),
            Condition::AtLeastSigned => asm!($this; $($before)* ge $($after)*),
        }
    };
}

pub fn require_support() -> Result<(), String> {
    Ok(())
}

pub fn redirect(branch: &mut [u8; JUMP_BYTES], distance: i64) {
    let (old, words) = (u32::from_le_bytes(*branch), (distance / 4) as u32);
    let is_conditional = old >> 24 == 0x54;
    let (field, shift) = if is_conditional { (0x00ff_ffe0, 5) } else { (0x03ff_ffff, 0) };
    *branch = (old & !field | words << shift & field).to_le_bytes();
}

fn register(source: Source) -> u8 {
    match source {
        Source::Register(register) => register,
        Source::Constant(0) => ZERO,
        Source::Constant(_) => unreachable!("it takes no such constant there"),
    }
}

impl Assembler {
    /// Whether an input can be this constant, without a register.
    #[inline]
    pub fn takes(&self, operation: Operation, input: usize, value: u64) -> bool {
        use Binary::*;
        let is_mask = |size| match size {
            Size::Word => encode_logical_immediate_32bit(value as u32).is_some(),
            Size::Long => encode_logical_immediate_64bit(value).is_some(),
        };
        match (operation, input) {
            (Operation::Copy | Operation::Call(_) | Operation::Set(_), _)
            | (Operation::Count, 0) => true,
            (_, 0) => false,
            (Operation::Binary(Add, Size::Word), 1) => value < SMALL || (1 << 32) - value < SMALL,
            (Operation::Binary(Add | Sub, _) | Operation::Compare(_) | Operation::Count, 1) => {
                value < SMALL
            }
            (Operation::Binary(And | Or | Xor, size), 1) => is_mask(size),
            (Operation::Test, 1) => is_mask(Size::Word),
            (
                Operation::Binary(ShiftLeft | ShiftRight | ShiftRightSigned | RotateRight, size),
                1,
            ) => value < size.bits().into(),
            (Operation::CompareAt(_), 2) => value < SMALL,
            _ => value == 0,
        }
    }

    #[inline]
    pub fn emit(&mut self, operation: Operation, to: Option<u8>, [a, b, c]: [Source; 3]) {
        let to = to.unwrap_or(SCRATCH + 1);
        match operation {
            Operation::Copy => self.copy(to, a),
            Operation::Unary(op, size) => self.unary(op, size, to, register(a)),
            Operation::Binary(op, size) => self.binary(op, size, to, register(a), b),
            Operation::Compare(size) => {
                let a = register(a);
                arithmetic!(self, size; cmp a; b);
            }
            Operation::Test => match b {
                Source::Constant(bits) => asm!(self; tst W(register(a)), bits as u32),
                Source::Register(b) => asm!(self; tst W(register(a)), W(b)),
            },
            Operation::CompareAt(place) => {
                self.emit(Operation::Load(place), Some(to), [a, b, c]);
                arithmetic!(self, Size::of(8 * u32::from(place.bytes)); cmp to; c);
            }
            Operation::Set(condition) => conditional!(self, condition; [cset W(to),]),
            Operation::Select(condition) => {
                conditional!(self, condition; [csel X(to), X(register(a)), X(register(b)),])
            }
            Operation::Load(place) => match (self.address(place, a, b), place.bytes) {
                ((base, offset), 1) => asm!(self; ldrb W(to), [XSP(base), offset]),
                ((base, offset), 2) => asm!(self; ldrh W(to), [XSP(base), offset]),
                ((base, offset), 4) => asm!(self; ldr W(to), [XSP(base), offset]),
                ((base, offset), _) => asm!(self; ldr X(to), [XSP(base), offset]),
            },
            Operation::LoadSigned(place) => match (self.address(place, a, b), place.bytes) {
                ((base, offset), 1) => asm!(self; ldrsb W(to), [XSP(base), offset]),
                ((base, offset), _) => asm!(self; ldrsh W(to), [XSP(base), offset]),
            },
            Operation::Store(place) => {
                match (self.address(place, a, b), register(c), place.bytes) {
                    ((base, offset), value, 1) => asm!(self; strb W(value), [XSP(base), offset]),
                    ((base, offset), value, 2) => asm!(self; strh W(value), [XSP(base), offset]),
                    ((base, offset), value, 4) => asm!(self; str W(value), [XSP(base), offset]),
                    ((base, offset), value, _) => asm!(self; str X(value), [XSP(base), offset]),
                }
            }
            Operation::Count => {
                let (base, offset) = self.address(Place::of(8, 0), a, Source::Constant(0));
                asm!(self; ldr X(to), [XSP(base), offset]);
                arithmetic!(self, Size::Long; add to, to; b);
                asm!(self; str X(to), [XSP(base), offset]);
            }
            Operation::Call(function) => {
                for (argument, source) in
                    [(0, a), (1, b), (2, c), (SCRATCH, Source::Constant(function))]
                {
                    self.copy(argument, source);
                }
                asm!(self; blr x16; mov X(to), x0);
            }
            Operation::Jump => asm!(self; br X(register(a))),
        }
    }

    pub fn copy(&mut self, to: u8, from: Source) {
        match from {
            Source::Register(from) if from == to => {}
            Source::Register(from) => asm!(self; mov X(to), X(from)),
            Source::Constant(value) => {
                asm!(self; movz X(to), value as u32 & 0xffff);
                for shift in [16, 32, 48].into_iter().filter(|it| (value >> it) as u16 != 0) {
                    asm!(self; movk X(to), (value >> shift) as u32 & 0xffff, lsl shift);
                }
            }
        }
    }

    /// A base, and an offset that an access to the place can have.
    fn address(&mut self, place: Place, base: Source, index: Source) -> (u8, u32) {
        let bytes = i64::from(place.bytes);
        let fits =
            |offset: i64| offset % bytes == 0 && (0..SMALL as i64).contains(&(offset / bytes));
        let (mut base, mut offset) = match base {
            Source::Register(base) => (base, i64::from(place.offset)),
            Source::Constant(at) if fits(self.distance_to(at, place.offset)) => {
                (SLOTS, self.distance_to(at, place.offset))
            }
            Source::Constant(at) => {
                self.copy(SCRATCH, Source::Constant(at.wrapping_add_signed(place.offset.into())));
                (SCRATCH, 0)
            }
        };
        if let Source::Register(index) = index {
            asm!(self; add x16, X(base), X(index), lsl 3 * u32::from(place.is_scaled));
            base = SCRATCH;
        }
        if !fits(offset) {
            self.copy(SCRATCH + 1, Source::Constant(offset.unsigned_abs()));
            match offset < 0 {
                true => asm!(self; sub x16, X(base), x17),
                false => asm!(self; add x16, X(base), x17),
            }
            (base, offset) = (SCRATCH, 0);
        }
        (base, offset as u32)
    }

    fn unary(&mut self, op: Unary, size: Size, to: u8, a: u8) {
        match op {
            Unary::LeadingZeros => sized!(self, size; clz to, a),
            Unary::TrailingZeros => {
                sized!(self, size; rbit to, a);
                sized!(self, size; clz to, to);
            }
            Unary::CountOnes => {
                asm!(self; fmov d0, X(a); cnt v0.b8, v0.b8; addv b0, v0.b8; fmov W(to), s0)
            }
            Unary::SignExtend(bytes) => sized!(self, size; sbfm to, a; 0, 8 * u32::from(bytes) - 1),
            Unary::ZeroExtend => asm!(self; mov W(to), W(a)),
            Unary::SwapBytes => asm!(self; rev W(to), W(a)),
        }
    }

    fn binary(&mut self, op: Binary, size: Size, to: u8, a: u8, b: Source) {
        match (op, b) {
            (Binary::Add, Source::Constant(b @ SMALL..)) => {
                asm!(self; sub WSP(to), WSP(a), (b as u32).wrapping_neg())
            }
            (Binary::Add, _) => arithmetic!(self, size; add to, a; b),
            (Binary::Sub, _) => arithmetic!(self, size; sub to, a; b),
            (Binary::And, _) => logical!(self, size; and to, a, b),
            (Binary::Or, _) => logical!(self, size; orr to, a, b),
            (Binary::Xor, _) => logical!(self, size; eor to, a, b),
            (Binary::ShiftLeft, _) => shift!(self, size; lsl to, a, b),
            (Binary::ShiftRight, _) => shift!(self, size; lsr to, a, b),
            (Binary::ShiftRightSigned, _) => shift!(self, size; asr to, a, b),
            (Binary::RotateRight, _) => shift!(self, size; ror to, a, b),
            (Binary::Mul, _) => {
                let b = register(b);
                sized!(self, size; mul to, a, b);
            }
            (Binary::Divide { is_signed, for_remainder }, _) => {
                let (b, quotient) = (register(b), if for_remainder { SCRATCH } else { to });
                match is_signed {
                    true => sized!(self, size; sdiv quotient, a, b),
                    false => sized!(self, size; udiv quotient, a, b),
                }
                if for_remainder {
                    sized!(self, size; msub to, quotient, b, a);
                }
            }
        }
    }

    /// A branch that is still to be [aimed](Assembler::aim).
    pub fn branch(&mut self, condition: Option<Condition>) -> usize {
        match condition {
            Some(condition) if self.is_long => conditional!(self, !condition; [b.] 8; b 0),
            Some(condition) => conditional!(self, condition; [b.] 0),
            None => asm!(self; b 0),
        }
        self.here() - JUMP_BYTES
    }

    /// Has a branch leave by an exit. Gives a branch that can later be sent anywhere else, which a
    /// conditional one cannot.
    pub fn stub(&mut self, branch: usize, exit: u32) -> usize {
        self.aim(branch, self.here());
        let door = self.branch(None);
        self.aim(door, self.here());
        self.copy(SCRATCH, Source::Constant(exit.into()));
        let onward = self.branch(None);
        self.aim(onward, self.leaving);
        door
    }

    pub(super) fn enter(&mut self) {
        asm!(self; stp x29, x30, [sp, -96]!; mov x29, sp);
        for first in (19..29).step_by(2) {
            asm!(self; stp X(first), X(first + 1), [sp, 8 * (i32::from(first) - 17)]);
        }
        asm!(self; mov x19, x0; mov x20, x1; br x2);
    }

    pub(super) fn leave(&mut self, departure: u64) {
        self.copy(SLOTS, Source::Constant(departure));
        for (index, register) in (0..).zip([SCRATCH, BUDGET].into_iter().chain(REGISTERS)) {
            asm!(self; str X(register), [x19, 8 * index]);
        }
        for first in (19..29).step_by(2) {
            asm!(self; ldp X(first), X(first + 1), [sp, 8 * (i32::from(first) - 17)]);
        }
        asm!(self; ldp x29, x30, [sp], 96; ret);
    }
}
