//! What has been overwritten in memory since a checkpoint.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// What each range of memory held when it was first overwritten, oldest first.
#[derive(Default)]
pub(crate) struct Journal {
    pub entries: Vec<(u64, SmallVec<[u8; 8]>)>,
    pub noted: FxHashSet<(u64, usize)>,
}

impl Journal {
    pub fn note(&mut self, address: u64, old: &[u8]) {
        if self.noted.insert((address, old.len())) {
            self.entries.push((address, old.into()));
        }
    }
}
