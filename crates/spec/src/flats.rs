//! Flattened instructions, kept for the next run on the same descriptions.

use std::sync::PoisonError;

use coresweep_ir::Flat;

use crate::Isa;
use crate::isa::FlatKey;

/// Enough for the short programs that notice the time of flattening, in about 3 MB.
const MOST_OPERATIONS: usize = 16_000;

impl Isa {
    /// What `flatten` gives, which must depend on nothing but the key.
    pub fn remembered_flat(&self, key: FlatKey, flatten: impl FnOnce() -> Flat) -> Flat {
        let lock = || self.flats.lock().unwrap_or_else(PoisonError::into_inner);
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
