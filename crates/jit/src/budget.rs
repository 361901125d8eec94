//! One host register counts both the cycles that compiled code may still use and the instructions
//! that it has retired: the first, signed, above [`SHIFT`] bits in which the second counts down.

pub const SHIFT: u32 = 24;
pub const UNRETIRED: u64 = (1 << SHIFT) - 1;
/// Compiled code runs for at most this many cycles at once, so that the low bits never run out.
pub const MOST_CYCLES: u64 = 1 << (SHIFT - 1);
/// A longer hold is booked outside it.
pub const LONGEST_HOLD: u64 = (1 << 30) - 1;

pub fn of(cycles: u64) -> u64 {
    cycles << SHIFT | UNRETIRED
}

/// What is subtracted for some cycles and instructions.
pub fn cost(cycles: u64, instructions: u64) -> u64 {
    cycles << SHIFT | instructions
}

/// The cycles that are left, and the instructions that have retired.
pub fn split(budget: u64) -> (i64, u64) {
    (budget as i64 >> SHIFT, !budget & UNRETIRED)
}
