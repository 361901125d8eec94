//! The table in which compiled code finds the target of a computed jump.

use coresweep_sim::{Position, StateNumber};
use rustc_hash::FxHashMap;

const CELLS: usize = 1 << 15;

/// A cell has a position's key, or zero, and the address of its code. A position that has lost its
/// cell to another is found through the dispatcher, and takes it back.
#[derive(Default)]
pub struct Entries {
    /// Empty until it is needed.
    cells: Vec<[u64; 2]>,
    modes: FxHashMap<(u64, StateNumber), u64>,
}

impl Entries {
    /// The bits of a key that give its cell's offset, in steps of eight bytes.
    pub const INDEX_MASK: u64 = 2 * (CELLS as u64 - 1);

    /// It stays where it is.
    pub fn table(&mut self) -> *const [u64; 2] {
        if self.cells.is_empty() {
            self.cells = vec![[0; 2]; CELLS];
        }
        self.cells.as_ptr()
    }

    /// What is added to the address for a key. Neighbouring code has neighbouring cells, so that a
    /// small program touches few pages.
    pub fn mode(&mut self, position: Position) -> u64 {
        let next = self.modes.len() as u64 + 1;
        *self.modes.entry((position.context, position.pipeline)).or_insert(next * ((1 << 33) + 74))
    }

    pub fn insert(&mut self, position: Position, code: u64) {
        let key = self.mode(position) + u64::from(position.pc);
        self.cells[(key & Entries::INDEX_MASK) as usize / 2] = [key, code];
    }
}
