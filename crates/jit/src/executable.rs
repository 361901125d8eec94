//! Owns compiled code, and is the only place that writes or enters it.
//!
//! Why no guest can reach other host memory. Compiled code touches:
//! - slots, at constant offsets or at indices compared with their array's length, and it runs only
//!   while they have not moved;
//! - guest RAM, only after a check that the whole access lies in a window of a region, and a
//!   machine's regions never move or shrink;
//! - constant tables, after a like check, and counters, both kept alive by its [cache](crate::cache);
//! - the mailbox and the table of entries, which that cache owns and never reallocates;
//! - the tables of the caches and predictors, at indices masked to their lengths.
//!
//! It jumps only to what the same cache has compiled.

#![allow(unsafe_code)]

use std::{mem, slice};

use dynasmrt::cache_control;
use region::{Allocation, Protection};

use crate::host;

/// Only the pages that are written take memory.
pub const BYTES: usize = 64 << 20;

#[cfg(target_arch = "x86_64")]
type WayIn = extern "sysv64" fn(*mut u64, u64, u64);
#[cfg(not(target_arch = "x86_64"))]
type WayIn = extern "C" fn(*mut u64, u64, u64);

pub struct Executable(Allocation);

// SAFETY: the mapping belongs to this value alone, and no thread has a special claim on it.
unsafe impl Send for Executable {}

impl Executable {
    /// An error says why this host cannot run compiled code.
    pub fn new() -> Result<Executable, String> {
        host::require_support()?;
        let mapped = region::alloc(BYTES, Protection::READ_WRITE_EXECUTE);
        mapped.map(Executable).map_err(|error| format!("it has no executable memory: {error}"))
    }

    pub fn address(&self, place: usize) -> u64 {
        (self.0.as_ptr::<u8>().expose_provenance() + place) as u64
    }

    pub fn change(&mut self, place: usize, length: usize, change: impl FnOnce(&mut [u8])) {
        // SAFETY: the mapping has this many bytes, and none runs while it is borrowed here.
        let all = unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr::<u8>(), BYTES) };
        let bytes = &mut all[place..][..length];
        protect_from_writes(false);
        change(bytes);
        protect_from_writes(true);
        cache_control::synchronize_icache(bytes);
        cache_control::prepare_for_execution(bytes);
    }

    /// # Safety
    /// The code must begin with an assembler's way in, and `place` must be the start of a trace. All
    /// of it must have been compiled for the mailbox, and for its machine as that is now.
    pub unsafe fn run(&mut self, slots: *mut u64, budget: u64, place: usize) {
        // SAFETY: the way in has this signature. The module's comment says what the code touches.
        unsafe {
            let enter: WayIn = mem::transmute(self.0.as_ptr::<u8>());
            enter(slots, budget, self.address(place));
        }
    }
}

/// On Apple's processors a thread can either write such memory or run it.
fn protect_from_writes(_is_protected: bool) {
    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    {
        unsafe extern "C" {
            safe fn pthread_jit_write_protect_np(enabled: i32);
        }
        pthread_jit_write_protect_np(_is_protected.into());
    }
}
