//! What a Linux loader gives a program: a stack with its arguments, a heap, and random bytes.
//!
//! Stack and heap share the largest stretch of [`AREA`] that no segment takes up. The heap does not
//! simply follow the program, because it would grow over the devices.

use std::ops::Range;

use coresweep_program::{Program, Segment};
use coresweep_source::{Error, Result};

use super::guest::{Guest, Words};

const AREA: Range<u64> = 0x3000_0000..0x7fff_0000;
const PAGE_BYTES: u32 = 4096;
const STACK_BYTES: u32 = 8 << 20;
/// Below the stack, and never RAM, so that an overflow is caught.
const GUARD_BYTES: u32 = 1 << 20;
const MOST_ARGUMENT_BYTES: usize = 1 << 20;

const AT_NULL: u32 = 0;
const AT_PHDR: u32 = 3;
const AT_PHENT: u32 = 4;
const AT_PHNUM: u32 = 5;
const AT_PAGESZ: u32 = 6;
const AT_ENTRY: u32 = 9;
const AT_RANDOM: u32 = 25;
const PROGRAM_HEADER_BYTES: u32 = 32;

#[derive(Clone)]
pub struct Process {
    command: Vec<String>,
    big_endian: bool,
    entry: u32,
    program_headers: Range<u32>,
    /// Ends at the program break.
    heap: Range<u32>,
    /// Anonymous mappings grow down from the bottom of the stack to here.
    lowest_mapping: u32,
    stack_top: u32,
    pub random_state: u64,
    /// The most that the heap and the mappings have taken together.
    pub peak_heap_bytes: u32,
}

impl Process {
    pub fn new(program: &Program, command: Vec<String>, seed: u64) -> Process {
        let free = largest_gap(&program.segments);
        Process {
            command,
            big_endian: program.big_endian,
            entry: program.entry,
            program_headers: program.abi.program_headers.clone().unwrap_or_default(),
            heap: free.start..free.start,
            lowest_mapping: free.end - STACK_BYTES - GUARD_BYTES,
            stack_top: free.end,
            random_state: seed,
            peak_heap_bytes: 0,
        }
    }

    /// The guard below the stack, and the stack.
    pub fn stack(&self) -> [Range<u64>; 2] {
        let bottom = u64::from(self.stack_top - STACK_BYTES);
        [bottom - u64::from(GUARD_BYTES)..bottom, bottom..self.stack_top.into()]
    }

    pub fn words<'a>(&self, guest: &'a mut dyn Guest) -> Words<'a> {
        Words { guest, big_endian: self.big_endian }
    }

    /// Lays out `argc`, `argv`, an empty environment and the auxiliary vector. Gives their address.
    pub fn start(&mut self, guest: &mut dyn Guest) -> Result<u32> {
        let no_room = || {
            let title = format!(
                "there is no room for a stack between {:#x} and {:#x}",
                AREA.start, AREA.end
            );
            Error::new(title, "link the segments closer together")
        };
        if self.lowest_mapping < self.heap.start {
            return Err(no_room());
        }
        let mut text = self.random_bytes(16);
        let mut offsets = Vec::new();
        for argument in &self.command {
            offsets.push(text.len() as u32);
            text.extend(argument.bytes().chain([0]));
        }
        if text.len() > MOST_ARGUMENT_BYTES {
            let title = "the program's arguments are longer than the limit of 1 MiB";
            return Err(Error::new(title, "give it the data on standard input"));
        }
        let text_address = self.stack_top - text.len() as u32;
        let mut table = vec![offsets.len() as u32];
        table.extend(offsets.iter().map(|offset| text_address + offset));
        table.extend([0, 0]);
        table.extend_from_slice(
            [
                [AT_PHDR, self.program_headers.start],
                [AT_PHENT, PROGRAM_HEADER_BYTES],
                [AT_PHNUM, self.program_headers.len() as u32 / PROGRAM_HEADER_BYTES],
                [AT_PAGESZ, PAGE_BYTES],
                [AT_ENTRY, self.entry],
                [AT_RANDOM, text_address],
                [AT_NULL, 0],
            ]
            .as_flattened(),
        );
        let stack_pointer = (text_address - 4 * table.len() as u32) & !15;
        guest.map(self.stack()[1].clone())?;
        guest.write(text_address, &text).ok_or_else(no_room)?;
        self.words(guest).write(stack_pointer, &table).ok_or_else(no_room)?;
        Ok(stack_pointer)
    }

    /// Moves the program break if it can, and says where it is.
    pub fn set_break(&mut self, guest: &mut dyn Guest, wanted: u32) -> u32 {
        if (self.heap.start..self.heap.end).contains(&wanted) {
            clear(guest, wanted..self.heap.end);
            self.heap.end = wanted;
        } else if (self.heap.end..=self.lowest_mapping).contains(&wanted)
            && guest.map(self.heap.end.into()..wanted.into()).is_ok()
        {
            self.heap.end = wanted;
            self.note_growth();
        }
        self.heap.end
    }

    fn note_growth(&mut self) {
        let mapped = self.stack_top - STACK_BYTES - GUARD_BYTES - self.lowest_mapping;
        self.peak_heap_bytes = self.peak_heap_bytes.max(self.heap.len() as u32 + mapped);
    }

    pub fn map(&mut self, guest: &mut dyn Guest, length: u32) -> Option<u32> {
        let length = length.checked_next_multiple_of(PAGE_BYTES)?;
        let start = self.lowest_mapping.checked_sub(length).filter(|&it| it >= self.heap.end)?;
        guest.map(start.into()..self.lowest_mapping.into()).ok()?;
        self.lowest_mapping = start;
        self.note_growth();
        Some(start)
    }

    /// Only the newest mapping is given back; the others stay, unused.
    pub fn unmap(&mut self, guest: &mut dyn Guest, address: u32, length: u32) {
        let end = (u64::from(address) + u64::from(length)).next_multiple_of(PAGE_BYTES.into());
        if address == self.lowest_mapping && end <= self.stack()[0].start {
            self.lowest_mapping = end as u32;
            clear(guest, address..self.lowest_mapping);
        }
    }

    /// SplitMix64, which stays the same from release to release as no crate promises to.
    pub fn random_bytes(&mut self, length: usize) -> Vec<u8> {
        let words = std::iter::repeat_with(|| {
            self.random_state = self.random_state.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mix = |z: u64, shift: u32, factor: u64| (z ^ z >> shift).wrapping_mul(factor);
            let z = mix(self.random_state, 30, 0xbf58_476d_1ce4_e5b9);
            mix(mix(z, 27, 0x94d0_49bb_1331_11eb), 31, 1)
        });
        words.flat_map(u64::to_le_bytes).take(length).collect()
    }
}

/// Memory that is given back must be zero when it is handed out again.
fn clear(guest: &mut dyn Guest, range: Range<u32>) {
    for start in range.clone().step_by(PAGE_BYTES as usize) {
        guest.write(start, &[0; PAGE_BYTES as usize][..PAGE_BYTES.min(range.end - start) as usize]);
    }
}

fn largest_gap(segments: &[Segment]) -> Range<u32> {
    let page = u64::from(PAGE_BYTES);
    let taken = segments.iter().flat_map(|it| [it.stored_range(), it.virtual_range()]);
    let mut taken: Vec<Range<u64>> = taken.filter(|it| it.start < AREA.end).collect();
    taken.push(AREA.end..AREA.end);
    taken.sort_by_key(|range| range.start);
    let (mut free_from, mut largest) = (AREA.start, AREA.start..AREA.start);
    for range in taken {
        let free_until = range.start / page * page;
        if free_until.saturating_sub(free_from) > largest.end - largest.start {
            largest = free_from..free_until;
        }
        free_from = range.end.next_multiple_of(page).max(free_from);
    }
    largest.start as u32..largest.end as u32
}
