//! What a lockstep pipeline must be told of its caches, since it overlaps their misses with each
//! other and with its own stalls.

use std::ops::BitOrAssign;

/// What one instruction has met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Detours(pub u8);

impl Detours {
    pub(super) const FETCH_MISS: Detours = Detours(1);
    /// The word behind a jump was fetched in vain, and missed.
    pub(super) const STRAY_MISS: Detours = Detours(2);
    pub(super) const DATA_MISS: Detours = Detours(4);
    pub(super) const UNCACHED_LOAD: Detours = Detours(8);
    /// It loads bytes that the last store wrote, or that the one before did.
    pub(super) const MEETS_STORE: [Detours; 2] = [Detours(16), Detours(32)];

    pub(super) fn has(self, other: Detours) -> bool {
        self.0 & other.0 != 0
    }

    /// The part that decides when it issues.
    #[must_use]
    pub fn of_fetch(self) -> Detours {
        Detours(self.0 & Detours::FETCH_MISS.0)
    }
}

impl BitOrAssign for Detours {
    fn bitor_assign(&mut self, other: Detours) {
        self.0 |= other.0;
    }
}

/// Gathers the detours of one cache.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Watch {
    pub found: Detours,
    /// The wait states that the pipeline books for each word of a detour.
    pub wait: u32,
    /// Some access has cost more than that, by an amount that depends on the wait states.
    pub has_excess: bool,
    /// The first and the last byte of the last two stores.
    stores: [Option<[u32; 2]>; 2],
}

impl Watch {
    pub fn new(wait: i32) -> Watch {
        Watch {
            found: Detours::default(),
            wait: wait.unsigned_abs(),
            has_excess: false,
            stores: [None; 2],
        }
    }

    /// Gives the part of `cycles` that the pipeline does not book. It takes one of each detour.
    pub fn report(&mut self, detour: Detours, cycles: u32, booked: u32) -> u32 {
        let is_first = !self.found.has(detour);
        self.found |= detour;
        self.has_excess |= !is_first || cycles > booked;
        cycles.saturating_sub(booked * u32::from(is_first))
    }

    pub fn compare_with_stores(&mut self, address: u32, length: u32, is_store: bool) {
        let last = address.saturating_add(length - 1);
        if is_store {
            self.stores = [Some([address, last]), self.stores[0]];
            return;
        }
        for (store, detour) in self.stores.into_iter().zip(Detours::MEETS_STORE) {
            if store.is_some_and(|[from, to]| from <= last && address <= to) {
                self.found |= detour;
            }
        }
    }
}
