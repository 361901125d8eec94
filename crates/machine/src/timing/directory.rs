//! Many caches with one length of line, simulated together.
//!
//! Each line of memory has one entry: when it was last used, and which caches hold it. So a hit in
//! all of them is one test and one store, whatever their shapes, and only a miss looks at a set.

use super::Lines;

/// The time of a line's last use. Then a bit for each cache that holds it, and from
/// [`Directory::MOST_CACHES`] on for each in which it is dirty.
pub type Entry = [u64; 2];

/// Only the entries that are touched take memory.
const MOST_CHUNKS: usize = 16;

pub struct Directory {
    pub line_shift: u32,
    /// Counts the uses of all lines.
    pub clock: u64,
    caches: Vec<Shape>,
    /// The sets of all the caches: for each way, the index of an entry.
    ways: Vec<u32>,
    /// First the entry of an empty way, and then the chunks. It never moves.
    entries: Vec<Entry>,
    /// The upper bits of the addresses of each chunk.
    chunks: Vec<u32>,
}

struct Shape {
    first_way: usize,
    ways: usize,
    set_mask: usize,
}

/// A bit for each cache that has filled a line, and for each that has written one back for it.
pub(super) type Misses = [u32; 2];

impl Directory {
    pub const MOST_CACHES: u32 = 32;
    /// A chunk is for the addresses that differ only in this many bits.
    pub const CHUNK_SHIFT: u32 = 24;

    /// For empty caches of these shapes.
    pub(super) fn new(all: &[&Lines]) -> Directory {
        let (line_shift, mut count) = (all[0].line_shift, 0);
        let shape = |lines: &&Lines| {
            count += lines.all.len();
            Shape {
                first_way: count - lines.all.len(),
                ways: lines.all.len() / lines.sets,
                set_mask: lines.sets - 1,
            }
        };
        let caches = all.iter().map(shape).collect();
        // If the host has no room, every line is past the last chunk.
        let entries =
            bytemuck::try_zeroed_vec(1 + (MOST_CHUNKS << (Directory::CHUNK_SHIFT - line_shift)));
        Directory {
            line_shift,
            clock: 0,
            caches,
            ways: vec![0; count],
            entries: entries.unwrap_or_default(),
            chunks: Vec::new(),
        }
    }

    /// The bits of all its caches.
    #[inline]
    pub fn everywhere(&self) -> u32 {
        u32::MAX >> (Directory::MOST_CACHES - self.caches.len() as u32)
    }

    /// The chunk of an address, and the index of its entry there. None if nothing there has been used.
    pub fn entries_at(&self, address: u32) -> Option<(&[Entry], usize)> {
        let (first, index) = self.place(address >> self.line_shift)?;
        Some((
            self.entries.get(first..first + (1 << (Directory::CHUNK_SHIFT - self.line_shift)))?,
            index,
        ))
    }

    #[inline(always)]
    fn place(&self, line: u32) -> Option<(usize, usize)> {
        let bits = Directory::CHUNK_SHIFT - self.line_shift;
        let chunk = self.chunks.iter().position(|&it| it == line >> bits)?;
        Some((1 + (chunk << bits), (line & ((1 << bits) - 1)) as usize))
    }

    /// Uses a line in the caches whose bits are in `wanted`. None if it has no room for that line.
    #[inline(always)]
    pub(super) fn touch(&mut self, line: u32, write: bool, wanted: u32) -> Option<Misses> {
        let (first, index) = self.place(line).or_else(|| {
            self.chunks.push(line >> (Directory::CHUNK_SHIFT - self.line_shift));
            self.place(line)
        })?;
        let (index, entries) = (first + index, &mut self.entries[..]);
        let [_, flags] = *entries.get(index)?;
        let filled = wanted & !flags as u32;
        let (mut left, mut written_back) = (filled, 0);
        while left != 0 {
            let bit = left.trailing_zeros();
            left &= left - 1;
            let Shape { first_way, ways, set_mask } = self.caches[bit as usize];
            let set = &mut self.ways[first_way + (line as usize & set_mask) * ways..][..ways];
            let oldest = match ways {
                1 => 0,
                2 => oldest(&set[..2], entries),
                4 => oldest(&set[..4], entries),
                8 => oldest(&set[..8], entries),
                _ => oldest(set, entries),
            };
            let [_, old] = &mut entries[std::mem::replace(&mut set[oldest], index as u32) as usize];
            written_back |= (*old >> Directory::MOST_CACHES) as u32 & 1 << bit;
            *old &= !((1 | 1 << Directory::MOST_CACHES) << bit);
        }
        let dirty = u64::from(wanted * u32::from(write)) << Directory::MOST_CACHES;
        self.clock += 1;
        entries[index] = [self.clock, flags | u64::from(filled) | dirty];
        Some([filled, written_back])
    }
}

/// The way that was used longest ago. No branches: the host could not predict them.
#[inline(always)]
fn oldest(set: &[u32], entries: &[Entry]) -> usize {
    let keys = (0..).zip(set).map(|(way, &index)| entries[index as usize][0] << 8 | way);
    usize::from(keys.fold(u64::MAX, u64::min) as u8)
}
