//! Flattened instructions, kept for the next run on the same descriptions.

use std::sync::{Mutex, PoisonError};

use coresweep_ir::Flat;
use rustc_hash::FxHashMap;

use crate::{InstructionId, Isa};

/// Enough for the short programs that notice the time of flattening, in about 3 MB.
const MOST_OPERATIONS: usize = 16_000;

/// An instruction's word, address and context.
type Key = (InstructionId, u64, u32, u64);

/// With the number of their operations.
#[derive(Default)]
pub(crate) struct Flats(Mutex<(FxHashMap<Key, Flat>, usize)>);

impl Isa {
    /// What `flatten` gives, which must depend on nothing but the key.
    pub fn remembered_flat(&self, key: Key, flatten: impl FnOnce() -> Flat) -> Flat {
        let lock = || self.flats.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().0.get(&key) {
            return known.clone();
        }
        let flat = flatten();
        let (flats, operations) = &mut *lock();
        if *operations < MOST_OPERATIONS {
            *operations += 1 + flat.ops.len();
            flats.insert(key, flat.clone());
        }
        flat
    }
}
