//! Branch prediction. This is the definition; compiled code does the same to the tables in place.

use coresweep_core_file::{PredictorKeys, PredictorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BranchKind {
    Conditional,
    /// A jump whose target is in the instruction.
    Direct,
    /// A jump through a register.
    Indirect,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Predictor {
    /// Without tables, the guess is that a branch is taken if it goes backwards.
    tables: Option<Tables>,
}

/// Of [`Entries`]. Both are indexed by the halfword of the instruction's address.
#[derive(Clone, Debug, PartialEq)]
struct Tables {
    counters: Vec<u8>,
    targets: Vec<u64>,
}

/// The two entries of a predictor's tables that are for one branch.
pub struct Entries<'a> {
    /// It counts from 0 to [`Entries::STRONGLY_TAKEN`], and its upper bit is the guess.
    pub counter: &'a u8,
    /// The address of the last jump or taken branch in the high half, and where it went in the low.
    pub target: &'a u64,
}

impl Entries<'_> {
    pub const STRONGLY_TAKEN: u8 = 3;
}

/// No instruction begins at the last address.
const NO_TARGET: u64 = u64::MAX;
const WEAKLY_TAKEN: u8 = 2;

impl Predictor {
    pub(super) fn new(keys: &PredictorKeys) -> Option<Predictor> {
        let tables = (keys.kind == PredictorKind::Bimodal).then(|| Tables {
            counters: vec![WEAKLY_TAKEN - 1; keys.counters.get() as usize],
            targets: vec![NO_TARGET; keys.targets.get() as usize],
        });
        (keys.kind != PredictorKind::None).then_some(Predictor { tables })
    }

    /// None if no guess depends on what has run before.
    pub fn entries(&self, address: u32) -> Option<Entries<'_>> {
        let tables = self.tables.as_ref()?;
        let (counter, target) = tables.indices(address);
        Some(Entries { counter: &tables.counters[counter], target: &tables.targets[target] })
    }

    /// Whether the guess was wrong. `target` is where it goes if taken, even when it is not.
    #[inline(always)]
    pub fn resolve(&mut self, address: u32, kind: BranchKind, taken: bool, target: u32) -> bool {
        match (&mut self.tables, kind) {
            (Some(tables), _) => tables.resolve(address, kind, taken.then_some(target)),
            (None, BranchKind::Conditional) => taken != (target <= address),
            (None, BranchKind::Direct) => false,
            (None, BranchKind::Indirect) => true,
        }
    }
}

#[inline(always)]
fn target_entry(address: u32, target: u32) -> u64 {
    u64::from(address) << 32 | u64::from(target)
}

impl Tables {
    /// Of the address's counter and target.
    #[inline(always)]
    fn indices(&self, address: u32) -> (usize, usize) {
        let index = |length: usize| (address as usize >> 1) & (length - 1);
        (index(self.counters.len()), index(self.targets.len()))
    }

    #[inline(always)]
    fn resolve(&mut self, address: u32, kind: BranchKind, went_to: Option<u32>) -> bool {
        let (counter, entry) = self.indices(address);
        let (counter, entry) = (&mut self.counters[counter], &mut self.targets[entry]);

        let conditional = kind == BranchKind::Conditional;
        let expects_taken = !conditional | (*counter >= WEAKLY_TAKEN);
        // No branches: the host would mispredict them whenever the guest does.
        let [from, to] = [(*entry >> 32) as u32, *entry as u32];
        let guesses_taken = expects_taken & (from == address);

        if conditional {
            let step = if went_to.is_some() { 1 } else { -1 };
            *counter = counter.saturating_add_signed(step).min(Entries::STRONGLY_TAKEN);
        }
        let Some(target) = went_to else { return guesses_taken };
        *entry = target_entry(address, target);
        !guesses_taken | (to != target)
    }
}
