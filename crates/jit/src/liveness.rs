//! Looks backwards over a trace: drops what nothing needs, and notes when each value is next read.

use coresweep_ir::{Operand, Slot};

use crate::lir::{BUDGET, Inst, Kind, Operation};

/// The index of the inst that next reads a value, or one of the two below.
pub type Fate = u32;
/// The trace does not read it again, but may be left while it is part of the machine's state.
pub const KEPT: Fate = u32::MAX - 1;
pub const DEAD: Fate = u32::MAX;

#[derive(Default)]
pub struct Liveness {
    /// For each inst, the fates after it of its inputs and of its result.
    pub fates: Vec<[Fate; 4]>,
    /// For each slot, the next inst that touches it, and whether that reads it.
    next: Vec<(u32, bool)>,
    next_exit: u32,
    state_slots: u32,
}

impl Liveness {
    pub fn analyse(&mut self, insts: &mut [Inst], state_slots: u32, all_slots: usize) {
        self.fates.clear();
        self.fates.resize(insts.len(), [DEAD; 4]);
        self.next.clear();
        self.next.resize(all_slots, (u32::MAX, false));
        (self.next_exit, self.state_slots) = (u32::MAX, state_slots);
        let mut is_comparison_wanted = false;
        for (index, inst) in insts.iter_mut().enumerate().rev() {
            let result = inst.to.map_or(DEAD, |to| self.fate(to));
            let is_wanted = match inst.kind {
                Kind::Operation(
                    Operation::Compare(_) | Operation::Test | Operation::CompareAt(_),
                ) => is_comparison_wanted,
                Kind::Operation(Operation::Call(_)) => true,
                Kind::Operation(_) => inst.to.is_none() || result != DEAD,
                Kind::Nothing => false,
                Kind::Save => true,
                _ => {
                    self.next_exit = index as u32;
                    true
                }
            };
            is_comparison_wanted = is_wanted;
            if !is_wanted {
                inst.kind = Kind::Nothing;
                continue;
            }
            if let Some(next) = inst.to.and_then(|to| self.next.get_mut(to.index())) {
                *next = (index as u32, false);
            }
            let slots = inst.inputs.map(Operand::slot);
            let [a, b, c] = slots.map(|slot| slot.map_or(DEAD, |it| self.fate(it)));
            self.fates[index] = [a, b, c, result];
            for slot in slots.into_iter().flatten().filter(|&it| it != BUDGET) {
                self.next[slot.index()] = (index as u32, true);
            }
        }
    }

    /// Some of the state that the trace reads before it writes it, in the order in which it does.
    pub fn first_reads(&self, most: usize) -> Vec<Slot> {
        let mut read =
            Vec::from_iter((0..self.state_slots).map(Slot).filter(|&it| self.fate(it) < KEPT));
        read.sort_by_key(|&slot| self.fate(slot));
        read.truncate(most);
        read
    }

    /// At the point that the analysis has reached, which afterwards is the start.
    #[inline]
    pub fn fate(&self, slot: Slot) -> Fate {
        match self.next.get(slot.index()) {
            Some(&(at, true)) => at,
            Some(&(written, _)) if slot.0 >= self.state_slots || written <= self.next_exit => DEAD,
            _ => KEPT,
        }
    }
}
