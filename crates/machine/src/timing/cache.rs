//! A set-associative cache: least recently used, write-back, allocating on a write.
//!
//! This is the definition. The [directory](super::directory) and compiled code give the same faster.

use coresweep_core_file::CacheKeys;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cache {
    pub lines: Lines,
    miss_cycles: u32,
    /// The accesses that fill a line.
    words: u32,
}

/// The lines that a cache holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Lines {
    /// The line of each set that was used last, then the one before that of each, and so on.
    pub all: Vec<Line>,
    /// A power of two.
    pub sets: usize,
    /// How far an address is shifted to give the number of its line.
    pub line_shift: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(8))]
pub struct Line {
    pub number: u32,
    /// What writing it back will cost; nothing while it is clean.
    pub write_back_cycles: u32,
}

impl Line {
    /// A line has at least four bytes, so no address is in this one.
    const NONE: Line = Line { number: u32::MAX, write_back_cycles: 0 };
}

impl Lines {
    /// The first and the last line that `length` bytes lie in.
    #[inline]
    pub fn numbers_of(&self, address: u32, length: u32) -> [u32; 2] {
        let last = address.saturating_add(length.saturating_sub(1));
        [address >> self.line_shift, last >> self.line_shift]
    }

    #[inline]
    pub fn set_of(&self, number: u32) -> usize {
        number as usize & (self.sets - 1)
    }

    /// The set of the line with this number, the latest first.
    pub fn set(&self, number: u32) -> impl ExactSizeIterator<Item = &Line> {
        self.all[self.set_of(number)..].iter().step_by(self.sets)
    }
}

impl Cache {
    pub fn new(keys: &CacheKeys, bus_bytes: u32) -> Option<Cache> {
        let (count, line_shift) = (keys.lines() as usize, keys.line_bytes.get().trailing_zeros());
        let sets = count / keys.ways.get() as usize;
        keys.is_present().then(|| Cache {
            lines: Lines { all: vec![Line::NONE; count], sets, line_shift },
            miss_cycles: keys.miss_cycles.get().unsigned_abs(),
            words: keys.line_bytes.get().unsigned_abs().div_ceil(bus_bytes),
        })
    }

    /// The cycles lost in touching `length` bytes.
    #[inline(always)]
    pub fn access(&mut self, address: u32, length: u32, write: bool, transfer: u32) -> u32 {
        let [first, last] = self.lines.numbers_of(address, length);
        let mut cycles = self.touch(first, write, transfer);
        for number in first..last {
            cycles += self.touch(number + 1, write, transfer);
        }
        cycles
    }

    pub fn holds(&self, address: u32, length: u32) -> bool {
        let [first, last] = self.lines.numbers_of(address, length);
        (first..=last).all(|number| self.lines.set(number).any(|it| it.number == number))
    }

    pub fn empty(&mut self) {
        self.lines.all.fill(Line::NONE);
    }

    /// What filling a line costs, or writing one back, if the memory behind has these wait states.
    #[inline]
    pub fn transfer(&self, wait: u32) -> u32 {
        self.miss_cycles + wait * self.words
    }

    #[inline(always)]
    fn touch(&mut self, number: u32, write: bool, transfer: u32) -> u32 {
        let set = self.lines.set_of(number);
        let Lines { all, sets, .. } = &mut self.lines;
        // Each line moves down one place, up to the one that is wanted or else out of the set.
        let (mut moved, mut place) = (all[set], set + *sets);
        while moved.number != number
            && let Some(line) = all.get_mut(place)
        {
            std::mem::swap(line, &mut moved);
            place += *sets;
        }
        let owed = moved.write_back_cycles;
        let (cycles, owed) = if moved.number == number { (0, owed) } else { (owed + transfer, 0) };
        all[set] = Line { number, write_back_cycles: if write { transfer } else { owed } };
        cycles
    }
}
