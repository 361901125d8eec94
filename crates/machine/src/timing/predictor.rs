//! Branch prediction.

use crate::core::format::{PredictorKeys, PredictorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BranchKind {
    Conditional,
    /// A jump whose target is in the instruction.
    Direct,
    /// A jump through a register.
    Indirect,
}

#[derive(Clone, Debug)]
pub struct Predictor {
    /// Without tables, the guess is that a branch is taken if it goes backwards.
    tables: Option<Tables>,
}

/// Both are indexed by the halfword of the instruction's address.
#[derive(Clone, Debug)]
struct Tables {
    /// Two-bit saturating counters.
    counters: Vec<u8>,
    /// The address of a jump or taken branch, and where it last went.
    targets: Vec<Option<[u32; 2]>>,
}

const WEAKLY_TAKEN: u8 = 2;
const STRONGLY_TAKEN: u8 = 3;

impl Predictor {
    pub(super) fn new(keys: &PredictorKeys) -> Option<Predictor> {
        let tables = (keys.kind == PredictorKind::Bimodal).then(|| Tables {
            counters: vec![WEAKLY_TAKEN - 1; keys.counters.get() as usize],
            targets: vec![None; keys.targets.get() as usize],
        });
        (keys.kind != PredictorKind::None).then_some(Predictor { tables })
    }

    /// Whether a guess depends on what has run before.
    pub fn learns(&self) -> bool {
        self.tables.is_some()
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

impl Tables {
    #[inline(always)]
    fn resolve(&mut self, address: u32, kind: BranchKind, went_to: Option<u32>) -> bool {
        let index = |length: usize| (address as usize >> 1) & (length - 1);
        let (counter, entry) = (index(self.counters.len()), index(self.targets.len()));
        let (counter, entry) = (&mut self.counters[counter], &mut self.targets[entry]);

        let conditional = kind == BranchKind::Conditional;
        let expects_taken = !conditional | (*counter >= WEAKLY_TAKEN);
        // No branches: the host would mispredict them whenever the guest does.
        let [from, to] = entry.unwrap_or([!address, 0]);
        let guesses_taken = expects_taken & (from == address);

        if conditional {
            let step = if went_to.is_some() { 1 } else { -1 };
            *counter = counter.saturating_add_signed(step).min(STRONGLY_TAKEN);
        }
        let Some(target) = went_to else { return guesses_taken };
        *entry = Some([address, target]);
        !guesses_taken | (to != target)
    }
}
