//! The table through which regions find each other.

use coresweep_sim::{Position, StateNumber};
use rustc_hash::FxHashMap;

/// Where a compiled block is: its region's function, and its number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub code: u64,
    pub number: u64,
    /// It may be entered only with more cycles left than this.
    pub lead: u64,
}

/// An open-addressed table from a position's key to its entry. Each cell is the key, or zero, and
/// then the three fields of the entry.
pub struct Links {
    cells: Vec<[u64; 4]>,
    count: usize,
    modes: Vec<(u64, StateNumber)>,
    mode_numbers: FxHashMap<(u64, StateNumber), u64>,
}

impl Links {
    pub const INDEX_BITS: u32 = 16;
    pub const CELL_BYTES: u64 = size_of::<[u64; 4]>() as u64;
    /// Where a cell has the code, the number and the lead.
    pub const ENTRY_OFFSETS: [i32; 3] = [8, 16, 24];
    /// Puts half the address, plus a few cells for each mode, into the top bits. So neighbouring
    /// code has neighbouring cells, and a small program touches few pages.
    pub const MULTIPLIER: u64 = (1 << 47) + (37 << 16);
    /// The table stays at most half full, so every search meets an empty cell.
    const CAPACITY: usize = 1 << (Links::INDEX_BITS - 1);
    /// A lead that no budget has.
    const UNREACHABLE: u64 = i64::MAX as u64;

    pub fn new() -> Links {
        let cells = vec![[0; 4]; 1 << Links::INDEX_BITS];
        Links { cells, count: 0, modes: Vec::new(), mode_numbers: FxHashMap::default() }
    }

    pub fn address(&self) -> u64 {
        self.cells.as_ptr().expose_provenance() as u64
    }

    /// The address in the low half; in the high half a number, from 1, for the rest: the mode.
    pub fn key(&mut self, position: Position) -> u64 {
        let mode = (position.context, position.pipeline);
        let number = self.mode_numbers.entry(mode).or_insert_with(|| {
            self.modes.push(mode);
            self.modes.len() as u64
        });
        *number << 32 | u64::from(position.pc)
    }

    pub fn position(&self, key: u64) -> Option<Position> {
        let (context, pipeline) = self.modes[((key >> 32) as usize).checked_sub(1)?];
        Some(Position { pc: key as u32, context, pipeline })
    }

    /// The position's cell, which stays where it is. A position that finds no room is still
    /// reached, through the dispatcher.
    pub fn cell(&mut self, position: Position) -> Option<&mut [u64; 4]> {
        let key = self.key(position);
        let mut index = (key.wrapping_mul(Links::MULTIPLIER) >> (64 - Links::INDEX_BITS)) as usize;
        while ![0, key].contains(&self.cells[index][0]) {
            index = (index + 1) % self.cells.len();
        }
        if self.cells[index][0] == 0 {
            if self.count == Links::CAPACITY {
                return None;
            }
            self.count += 1;
            self.cells[index] = [key, 0, 0, Links::UNREACHABLE];
        }
        Some(&mut self.cells[index])
    }

    pub fn insert(&mut self, position: Position, entry: Entry) {
        if let Some([_, fields @ ..]) = self.cell(position) {
            *fields = [entry.code, entry.number, entry.lead];
        }
    }

    pub fn remove(&mut self, position: Position) {
        self.insert(position, Entry { code: 0, number: 0, lead: Links::UNREACHABLE });
    }
}
