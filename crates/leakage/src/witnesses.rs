//! Compares runs that differ in the secret and in nothing else, instruction by instruction.
//!
//! With the masks alike, whatever differs depends on the secret; a random delay is not mistaken
//! for that.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Model;
use crate::trace::{Switching, Trace};

/// What depends on the secret, at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Symptom {
    /// What runs next.
    Branch,
    /// Where it loads or stores.
    Address,
    /// How long it takes, or its unit.
    Cycles,
}

impl Symptom {
    pub fn name(self) -> &'static str {
        match self {
            Symptom::Branch => "branch",
            Symptom::Address => "address",
            Symptom::Cycles => "cycles",
        }
    }
}

/// By the instruction's address, each with the first secret that showed it.
#[derive(Default)]
pub struct Symptoms(pub BTreeMap<(Symptom, u32), Vec<u8>>);

impl Symptoms {
    /// Looks as far as the two runs go the same way. `secret` is that of `other`.
    pub fn compare(&mut self, fixed: &Trace, other: &Trace, secret: &[u8]) {
        let mut note = |symptom, pc| {
            self.0.entry((symptom, pc)).or_insert_with(|| secret.to_vec());
        };
        let mut earlier = None;
        for (a, b) in fixed.instructions.iter().zip(&other.instructions) {
            let before = earlier.replace(a).unwrap_or(a);
            if a.is_skipped != b.is_skipped {
                return note(Symptom::Branch, before.pc);
            }
            if a.addresses != b.addresses {
                note(Symptom::Address, a.pc);
            }
            if a.next_pc != b.next_pc {
                let is_delay_slot = before.is_branch && !a.is_branch;
                return note(Symptom::Branch, if is_delay_slot { before.pc } else { a.pc });
            }
            if (a.cycles, a.ticks) != (b.cycles, b.ticks) {
                note(Symptom::Cycles, a.pc);
            }
        }
    }
}

/// Finds whose switching each sample of one trace shows. The core and several units may all be at
/// work in one cycle, so the one that changes most with the secret is taken.
pub struct Owners<'a> {
    usual: &'a Trace,
    /// For each of its switchings.
    sensitivity: Vec<u64>,
}

impl<'a> Owners<'a> {
    pub fn new(usual: &'a Trace) -> Owners<'a> {
        Owners { usual, sensitivity: vec![0; usual.switchings.len()] }
    }

    pub fn compare(&mut self, other: &Trace) {
        let pairs = self.usual.switchings.iter().zip(&other.switchings);
        let alike = pairs.take_while(|(a, b)| (a.pc, a.tick) == (b.pc, b.tick));
        for ((a, b), sensitivity) in alike.zip(&mut self.sensitivity) {
            *sensitivity += u64::from(a.amount.abs_diff(b.amount));
        }
    }

    /// One for each sample.
    pub fn finish(self, model: Model) -> Vec<Switching> {
        let mut best: Vec<Option<(u64, Switching)>> = vec![None; self.usual.samples.len()];
        for (&switching, sensitivity) in self.usual.switchings.iter().zip(self.sensitivity) {
            let best = &mut best[switching.cycle as usize];
            if best.is_none_or(|(most, _)| sensitivity > most) {
                *best = Some((sensitivity, switching));
            }
        }
        // A stall belongs to the instruction that ends it.
        for at in (1..best.len()).rev() {
            best[at - 1] = best[at - 1].or(best[at].map(|(_, owner)| (0, owner)));
        }
        // A weight stays until it is overwritten.
        for at in (1..best.len()).filter(|_| model == Model::Weight) {
            if let (Some((1.., _)), Some((0, _))) = (best[at - 1], best[at]) {
                best[at] = best[at - 1];
            }
        }
        best.into_iter().flatten().map(|(_, owner)| owner).collect()
    }
}
