//! Host code for each operation of the [low IR](crate::lir).
//!
//! Each host names `REGISTERS` for the allocator, of which the first `PRESERVED` survive a call, and
//! a register for the `BUDGET`. Another points at the slots. A result's register is none of the
//! inputs', unless it is the first's. Only a `Compare` and arithmetic change the flags.

// `dynasm!` converts every register's number.
#[allow(clippy::useless_conversion)]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "x86_64.rs")]
mod this;

use coresweep_ir::Slot;
use dynasmrt::SimpleAssembler;
pub use this::{
    BUDGET, JUMP_BYTES, MOST_IN_SHORT_TRACE, PRESERVED, REGISTERS, redirect, require_support,
};

use crate::lir::{Operation, Place};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Register(u8),
    /// Only one that [`Assembler::takes`].
    Constant(u64),
}

/// What compiled code leaves behind.
#[derive(Default)]
#[repr(C)]
pub struct Departure {
    pub exit: u64,
    pub budget: u64,
    pub registers: [u64; REGISTERS.len()],
}

/// Places in code are offsets from the start of all of it.
pub struct Assembler {
    code: SimpleAssembler,
    /// The place of the first byte of `code`.
    origin: usize,
    slots_address: u64,
    /// The trace may be longer than a conditional branch reaches.
    pub is_long: bool,
    /// Where every exit goes, with its number.
    leaving: usize,
}

impl Assembler {
    /// Begins with the way in, a function of the slots' address, the budget and the code to run.
    pub fn new(slots_address: u64, departure_address: u64) -> Assembler {
        let mut this = Assembler {
            code: SimpleAssembler::new(),
            origin: 0,
            slots_address,
            is_long: false,
            leaving: 0,
        };
        this.enter();
        this.leaving = this.here();
        this.leave(departure_address);
        this
    }

    pub fn here(&self) -> usize {
        self.origin + self.code.ops.len()
    }

    fn home(&self, slot: Slot) -> Source {
        Source::Constant(self.slots_address + 8 * u64::from(slot.0))
    }

    pub fn reload(&mut self, register: u8, slot: Slot) {
        let (home, none) = (self.home(slot), Source::Constant(0));
        self.emit(Operation::Load(Place::of(8, 0)), Some(register), [home, none, none]);
    }

    pub fn spill(&mut self, register: u8, slot: Slot) {
        let sources = [self.home(slot), Source::Constant(0), Source::Register(register)];
        self.emit(Operation::Store(Place::of(8, 0)), None, sources);
    }

    /// Has a branch that is not handed over yet go to `target`.
    pub fn aim(&mut self, branch: usize, target: usize) {
        let bytes = self.code.ops[branch - self.origin..].first_chunk_mut();
        redirect(bytes.expect("a branch is there"), target as i64 - branch as i64);
    }

    /// Hands over what has been assembled, with its place. What follows begins at a multiple of 16.
    pub fn hand_over(&mut self, write: impl FnOnce(usize, &[u8])) {
        write(self.origin, &self.code.ops);
        self.origin = self.here().next_multiple_of(16);
        self.code.ops.clear();
    }

    /// How far an address is from where the slots' register points, which is less code than the address itself.
    fn distance_to(&self, address: u64, offset: i32) -> i64 {
        address.wrapping_sub(self.slots_address + this::BIAS).wrapping_add_signed(offset.into())
            as i64
    }
}
