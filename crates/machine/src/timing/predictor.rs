//! Branch prediction.

use coresweep_core_file::{PredictorKeys, PredictorKind};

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
    /// The address of a jump or taken branch in the high half, and where it last went in the low.
    targets: Vec<u64>,
}

/// What the [tables](Predictor::tables) hold when a guess is right and teaches nothing.
pub struct Settled {
    /// The index of a counter, and its value.
    pub counter: Option<(usize, u8)>,
    /// The index of a target, and its value less the address that the branch goes to.
    pub target: Option<(usize, u64)>,
}

/// No instruction begins at the last address.
const NO_TARGET: u64 = u64::MAX;
const WEAKLY_TAKEN: u8 = 2;
const STRONGLY_TAKEN: u8 = 3;

impl Predictor {
    pub(super) fn new(keys: &PredictorKeys) -> Option<Predictor> {
        let tables = (keys.kind == PredictorKind::Bimodal).then(|| Tables {
            counters: vec![WEAKLY_TAKEN - 1; keys.counters.get() as usize],
            targets: vec![NO_TARGET; keys.targets.get() as usize],
        });
        (keys.kind != PredictorKind::None).then_some(Predictor { tables })
    }

    /// Whether a guess depends on what has run before.
    pub fn learns(&self) -> bool {
        self.tables.is_some()
    }

    /// The counters and the targets; both are empty unless it [learns](Predictor::learns).
    pub fn tables(&self) -> (&[u8], &[u64]) {
        self.tables.as_ref().map_or((&[], &[]), |it| (&it.counters, &it.targets))
    }

    /// When an engine need not call [`Predictor::resolve`], if the tables can tell.
    pub fn settled(&self, address: u32, kind: BranchKind, taken: bool) -> Option<Settled> {
        let (counter, entry) = self.tables.as_ref()?.indices(address);
        let conditional = kind == BranchKind::Conditional;
        (conditional || taken).then(|| Settled {
            counter: conditional.then_some((counter, if taken { STRONGLY_TAKEN } else { 0 })),
            target: taken.then_some((entry, target_entry(address, 0))),
        })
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
            *counter = counter.saturating_add_signed(step).min(STRONGLY_TAKEN);
        }
        let Some(target) = went_to else { return guesses_taken };
        *entry = target_entry(address, target);
        !guesses_taken | (to != target)
    }
}
