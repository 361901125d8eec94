//! Devices that a program's large arrays or its heap have grown over.
//!
//! Such an address is RAM to the loop that fills the array, and a device to the code that names it.
//! So it is a device for an instruction that has never gone to RAM.

use std::ops::Range;

use coresweep_program::Program;

/// A symbol up to this size is a variable that the linker has put there, and no large array.
const MOST_VARIABLE_BYTES: u64 = 4096;

/// Whether a device lies deep in memory that a segment only reserves.
pub(crate) fn is_buried(program: &Program, device: &Range<u64>) -> bool {
    let is_reserved = program.segments.iter().any(|segment| {
        let filled = u64::from(segment.virtual_address) + segment.bytes.len() as u64;
        (filled + MOST_VARIABLE_BYTES..segment.virtual_range().end).contains(&device.start)
    });
    let near = device.start.saturating_sub(MOST_VARIABLE_BYTES)..device.end;
    is_reserved
        && program
            .symbols
            .iter()
            .all(|symbol| symbol.size == 0 || !near.contains(&symbol.address.into()))
}
