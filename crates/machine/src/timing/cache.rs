//! A set-associative cache: least recently used, write-back, allocating on a write.

use coresweep_core_file::CacheKeys;

#[derive(Clone, Debug)]
pub struct Cache {
    /// Set after set, each with its most recently used line first.
    lines: Vec<Line>,
    /// See [`Cache::latest`].
    latest: Vec<[u32; 2]>,
    ways: usize,
    line_shift: u32,
    miss_cycles: u32,
    /// The accesses that fill a line.
    words: u32,
}

#[derive(Clone, Copy, Debug)]
struct Line {
    number: u32,
    /// What writing it back will cost; nothing while it is clean.
    write_back_cycles: u32,
}

/// A line has at least four bytes, so no address is in this one.
const NO_LINE: u32 = u32::MAX;

impl Cache {
    pub(super) fn new(keys: &CacheKeys, bus_bytes: u32) -> Option<Cache> {
        let (lines, ways) = (keys.lines() as usize, keys.ways.get() as usize);
        keys.is_present().then(|| Cache {
            lines: vec![Line { number: NO_LINE, write_back_cycles: 0 }; lines],
            latest: vec![[NO_LINE; 2]; lines / ways],
            ways,
            line_shift: keys.line_bytes.get().trailing_zeros(),
            miss_cycles: keys.miss_cycles.get().unsigned_abs(),
            words: keys.line_bytes.get().unsigned_abs().div_ceil(bus_bytes),
        })
    }

    /// For each set, the line that was used last, and that line again if it is dirty. Reading the
    /// first, or writing the second, costs nothing and changes nothing. The number of sets is a
    /// power of two, and a line's set is given by the low bits of its number.
    pub fn latest(&self) -> &[[u32; 2]] {
        &self.latest
    }

    /// How far an address is shifted to give the number of its line.
    pub fn line_shift(&self) -> u32 {
        self.line_shift
    }

    /// The first and the last line that `length` bytes lie in.
    #[inline]
    pub(super) fn lines_of(&self, address: u32, length: u32) -> [u32; 2] {
        let last = address.saturating_add(length.saturating_sub(1));
        [address >> self.line_shift, last >> self.line_shift]
    }

    /// Whether `length` bytes lie in one of the [latest](Cache::latest) lines.
    #[inline(always)]
    pub(super) fn is_quiet(&self, address: u32, length: u32, write: bool) -> bool {
        let [first, last] = self.lines_of(address, length);
        let latest = self.latest[first as usize & (self.latest.len() - 1)];
        latest[usize::from(write)] == first && first == last
    }

    /// The cycles lost in touching `length` bytes, if the memory behind has `wait` wait states.
    #[inline(always)]
    pub(super) fn access(&mut self, address: u32, length: u32, write: bool, wait: u32) -> u32 {
        let ([first, last], transfer) = (self.lines_of(address, length), self.transfer(wait));
        let mut cycles = self.touch(first, write, transfer);
        for number in first..last {
            cycles += self.touch(number + 1, write, transfer);
        }
        cycles
    }

    /// The most that [`Cache::access`] can give.
    pub(super) fn longest(&self, length: u32, wait: u32) -> u32 {
        let lines = 1 + length.saturating_sub(1).div_ceil(1 << self.line_shift);
        lines * 2 * self.transfer(wait)
    }

    #[inline]
    fn transfer(&self, wait: u32) -> u32 {
        self.miss_cycles + wait * self.words
    }

    #[inline(always)]
    fn touch(&mut self, number: u32, write: bool, transfer: u32) -> u32 {
        let set = number as usize & (self.latest.len() - 1);
        // Each line moves down one place, up to the one that is wanted or else out of the set.
        let mut moved = Line { number, write_back_cycles: 0 };
        let lines = &mut self.lines[set * self.ways..][..self.ways];
        for line in &mut *lines {
            std::mem::swap(line, &mut moved);
            if moved.number == number {
                break;
            }
        }
        let owed = moved.write_back_cycles;
        let (cycles, owed) = if moved.number == number { (0, owed) } else { (owed + transfer, 0) };
        let write_back_cycles = if write { transfer } else { owed };
        lines[0] = Line { number, write_back_cycles };
        let is_dirty = write_back_cycles == transfer;
        self.latest[set] = [number, if is_dirty { number } else { NO_LINE }];
        cycles
    }
}
