//! What compiled code shares with Rust while it runs, and the calls that it can make.

#![allow(unsafe_code)]

use std::ptr;

use coresweep_ir::FloatOp;
use coresweep_machine::timing::{BranchKind, Pool};
use coresweep_sim::{Ledger, Sim, Surroundings};

use crate::budget;
use crate::host::Departure;

/// A function with the convention that compiled code has on this host.
macro_rules! host_function {
    ($(#[$note:meta])* fn $($rest:tt)*) => {
        #[cfg(target_arch = "x86_64")]
        $(#[$note])* pub extern "sysv64" fn $($rest)*
        #[cfg(not(target_arch = "x86_64"))]
        $(#[$note])* pub extern "C" fn $($rest)*
    };
}

/// Read and written by compiled code at its address, which is why it is always boxed.
pub struct Mailbox {
    pub departure: Departure,
    /// The cycle at which the budget is spent.
    pub deadline: u64,
    /// The instructions that had retired when compiled code was entered.
    pub instructions: u64,
    /// The cycle in which it was entered, and its deadline if there were no alarm.
    pub began: u64,
    pub limit: u64,
    /// Those of the machine, which lends them for as long as compiled code runs.
    around: *mut Surroundings,
    ledger: *mut Ledger,
}

// SAFETY: the pointers are set anew each time that compiled code is entered.
unsafe impl Send for Mailbox {}

impl Default for Mailbox {
    fn default() -> Mailbox {
        let (departure, around, ledger) = (Departure::default(), ptr::null_mut(), ptr::null_mut());
        Mailbox { departure, deadline: 0, instructions: 0, began: 0, limit: 0, around, ledger }
    }
}

impl Mailbox {
    /// Gives the budget.
    pub fn prepare(&mut self, sim: &mut Sim, limit: u64) -> u64 {
        (self.began, self.instructions) = (sim.ledger.cycles(), sim.ledger.instructions());
        self.limit = limit.min(self.began + budget::MOST_CYCLES).max(self.began);
        self.deadline = sim.around.alarm.clamp(self.began, self.limit);
        (self.around, self.ledger) = (&raw mut sim.around, &raw mut sim.ledger);
        budget::of(self.deadline - self.began)
    }

    fn around(&mut self) -> &mut Surroundings {
        // SAFETY: only compiled code calls this, and nothing else uses the machine while that runs.
        unsafe { &mut *self.around }
    }

    fn ledger(&mut self) -> &mut Ledger {
        // SAFETY: likewise.
        unsafe { &mut *self.ledger }
    }

    fn pool(&mut self) -> Option<&mut Pool> {
        Some(&mut self.ledger().shadows.as_mut()?.pool)
    }
}

const BRANCH_KINDS: [BranchKind; 3] =
    [BranchKind::Conditional, BranchKind::Direct, BranchKind::Indirect];

/// The last argument of [`access`].
pub fn packed_access(length: u32, is_store: bool) -> u64 {
    u64::from(length) << 1 | u64::from(is_store)
}

/// The last argument of [`predict`].
pub fn packed_branch(pc: u32, kind: BranchKind, jumps: bool) -> u64 {
    let kind = BRANCH_KINDS.iter().position(|&it| it == kind).unwrap_or(0) as u64;
    kind << 33 | u64::from(jumps) << 32 | u64::from(pc)
}

// For the parts in a pool the next three give nothing, and `conclude` then tells of them all.

host_function! {
    /// Gives the cycles that are lost.
    fn fetch(mailbox: &mut Mailbox, address: u64, length: u64) -> u64 {
        let (address, length) = (address as u32, length as u32);
        if let Some(fetching) = &mut mailbox.around().timing.fetching {
            return fetching.access(address, length, false).1.into();
        }
        mailbox.pool().into_iter().for_each(|pool| pool.fetch(address, length));
        0
    }
}

host_function! {
    /// Gives the cycles that are lost.
    fn access(mailbox: &mut Mailbox, address: u64, packed: u64) -> u64 {
        let (address, length, is_store) = (address as u32, packed as u32 >> 1, packed & 1 == 1);
        if let Some(data) = &mut mailbox.around().timing.data {
            return data.access(address, length, is_store).1.into();
        }
        mailbox.pool().into_iter().for_each(|pool| pool.access(address, length, is_store));
        0
    }
}

host_function! {
    /// Gives whether the guess was wrong.
    fn predict(mailbox: &mut Mailbox, target: u64, packed: u64) -> u64 {
        let (pc, kind) = (packed as u32, BRANCH_KINDS[(packed >> 33) as usize]);
        let (jumps, target) = (packed >> 32 & 1 == 1, target as u32);
        if let Some(predictor) = &mut mailbox.around().timing.predictor {
            return predictor.resolve(pc, kind, jumps, target).into();
        }
        mailbox.pool().into_iter().for_each(|pool| pool.resolve(pc, kind, jumps, target));
        0
    }
}

host_function! {
    fn stray(mailbox: &mut Mailbox, address: u64) -> u64 {
        mailbox.around().timing.stray_to(address as u32);
        0
    }
}

host_function! {
    /// Gives a [verdict](crate::exit::Verdict::Detours).
    fn detours(mailbox: &mut Mailbox, mispredicted: u64) -> u64 {
        u64::from(mailbox.around().timing.take_detours().0) << 1 | mispredicted
    }
}

host_function! {
    fn conclude(mailbox: &mut Mailbox, address: u64) -> u64 {
        mailbox.ledger().shadows.as_mut().map_or(0, |shadows| {
            shadows.calls += 1;
            shadows.conclude(address as u32).into()
        })
    }
}

host_function! {
    /// Gives what to add to the budget.
    fn set_alarm(mailbox: &mut Mailbox, at: u64) -> u64 {
        mailbox.around().alarm = at;
        if at != u64::MAX {
            mailbox.ledger().lose_shadows();
        }
        let deadline = at.clamp(mailbox.began, mailbox.limit);
        deadline.wrapping_sub(std::mem::replace(&mut mailbox.deadline, deadline)) << budget::SHIFT
    }
}

host_function! {
    /// Each of the last two arguments holds two of the operation's.
    fn float(op: u64, a_and_b: u64, mode_and_c: u64) -> u64 {
        FloatOp::numbered(op as usize).apply([a_and_b >> 32, a_and_b, mode_and_c, mode_and_c >> 32])
    }
}
