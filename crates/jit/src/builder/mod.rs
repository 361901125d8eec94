//! Writes the low IR, and remembers what is known of each slot meanwhile.

mod arithmetic;

use coresweep_ir::{Operand, Slot};

use crate::lir::{Condition, Inst, Kind, Operation, Place, Size, ZERO};

/// The value that a slot has held from some moment on.
#[derive(Clone, Copy, PartialEq)]
pub struct Version {
    pub slot: Slot,
    since: u32,
}

#[derive(Clone, Copy)]
pub enum Fact {
    Unknown,
    Constant(u64),
    /// It is `root` plus `total`, and also `base` plus `step`, wrapping at `width` bits. A width of
    /// zero stands for a plain copy.
    Sum {
        root: Version,
        total: u32,
        base: Version,
        step: u32,
        width: u8,
    },
    /// It is whether the comparison just before the inst with this index holds.
    Comparison(Condition, u32),
}

#[derive(Default)]
pub struct Builder {
    pub insts: Vec<Inst>,
    /// The insts that the current instruction has changed, each as it was.
    changed: Vec<(usize, Inst)>,
    /// For each slot, when it was last written and what is known of it.
    facts: Vec<(u32, Fact)>,
    now: u32,
    /// Nothing is known of what was written up to this moment.
    horizon: u32,
    pub state_slots: u32,
    /// The next temporary.
    pub free: u32,
}

impl Builder {
    /// One more than the highest slot that has been used.
    pub fn slot_count(&self) -> usize {
        self.facts.len().max(self.state_slots as usize)
    }

    pub fn forget_all(&mut self) {
        self.now += 1;
        self.horizon = self.now;
    }

    /// Begins an instruction. Gives what [`Builder::take_back`] needs.
    pub fn begin(&mut self) -> usize {
        self.changed.clear();
        self.insts.len()
    }

    /// Leaves the insts as they were before the instruction, but not what is known.
    pub fn take_back(&mut self, length: usize) {
        self.changed.drain(..).rev().for_each(|(index, inst)| self.insts[index] = inst);
        self.insts.truncate(length);
    }

    pub fn temporary(&mut self) -> Slot {
        self.free += 1;
        Slot(self.free - 1)
    }

    #[inline]
    pub fn version(&self, slot: Slot) -> Version {
        let written = self.facts.get(slot.index()).map_or(0, |it| it.0);
        Version { slot, since: written.max(self.horizon) }
    }

    #[inline]
    pub fn is_current(&self, version: Version) -> bool {
        self.version(version.slot) == version
    }

    #[inline]
    pub fn fact(&self, slot: Slot) -> Fact {
        match self.facts.get(slot.index()) {
            Some(&(written, fact)) if written > self.horizon => fact,
            _ => Fact::Unknown,
        }
    }

    /// Gives the slot a new version.
    #[inline]
    pub fn learn(&mut self, slot: Slot, fact: Fact) {
        if self.facts.len() <= slot.index() {
            self.facts.resize(slot.index() + 1, (0, Fact::Unknown));
        }
        self.now += 1;
        self.facts[slot.index()] = (self.now, fact);
    }

    /// The simplest operand that has the same value.
    #[inline]
    pub fn simplest(&self, operand: Operand) -> Operand {
        match operand.slot().map(|slot| (slot.0 >= self.state_slots, self.fact(slot))) {
            Some((_, Fact::Constant(value))) => Operand::Const(value),
            Some((true, Fact::Sum { base, width: 0, .. })) if self.is_current(base) => {
                Operand::Slot(base.slot)
            }
            _ => operand,
        }
    }

    #[inline]
    pub fn push(&mut self, kind: Kind, inputs: [Operand; 3]) {
        self.insts.push(Inst { kind, to: None, inputs });
    }

    /// An operation without a result.
    #[inline]
    pub fn act(&mut self, operation: Operation, inputs: [Operand; 3]) {
        self.push(Kind::Operation(operation), inputs);
    }

    #[inline]
    pub fn define(&mut self, operation: Operation, inputs: [Operand; 3], fact: Fact) -> Operand {
        let to = self.temporary();
        self.insts.push(Inst { kind: Kind::Operation(operation), to: Some(to), inputs });
        self.learn(to, fact);
        Operand::Slot(to)
    }

    /// `value` is not used again if it is a temporary from `fresh` on.
    #[inline]
    pub fn assign(&mut self, to: Slot, value: Operand, fresh: u32) {
        let fact = match (value, self.insts.last_mut()) {
            (Operand::Slot(slot), Some(last)) if slot.0 >= fresh && last.to == Some(slot) => {
                last.to = Some(to);
                return self.learn(to, self.fact(slot));
            }
            (Operand::Slot(slot), _) if slot == to => return,
            (Operand::Const(value), _) => Fact::Constant(value),
            (Operand::Slot(slot), _) => match self.fact(slot) {
                Fact::Unknown => self.sum(slot, 0, 0),
                Fact::Sum { root, total, width, .. } if width > 0 => {
                    Fact::Sum { root, total, base: self.version(slot), step: 0, width }
                }
                Fact::Sum { root, .. } => {
                    Fact::Sum { root, total: 0, base: self.version(slot), step: 0, width: 0 }
                }
                known => known,
            },
        };
        let (kind, inputs) = (Kind::Operation(Operation::Copy), [value, ZERO, ZERO]);
        self.insts.push(Inst { kind, to: Some(to), inputs });
        self.learn(to, fact);
    }

    /// The value as it is now, whatever is written later in the instruction.
    pub fn snapshot(&mut self, value: Operand) -> Operand {
        match value {
            Operand::Slot(slot) if slot.0 < self.state_slots => {
                self.define(Operation::Copy, [value, ZERO, ZERO], Fact::Unknown)
            }
            _ => value,
        }
    }

    /// What is known of `slot` plus `step`.
    #[inline]
    pub fn sum(&self, slot: Slot, step: u32, width: u8) -> Fact {
        let base = self.version(slot);
        let (root, total) = match self.fact(slot) {
            Fact::Sum { root, total, width: earlier, .. } if [0, width].contains(&earlier) => {
                (root, total)
            }
            _ => (base, 0),
        };
        Fact::Sum { root, total: total.wrapping_add(step), base, step, width }
    }

    #[inline]
    pub fn compare(&mut self, size: Size, a: Operand, b: Operand) {
        self.act(Operation::Compare(size), [a, b, ZERO]);
    }

    /// Compares, so that the condition that it gives holds if `truth` is not zero.
    #[inline]
    pub fn test(&mut self, truth: Slot) -> Condition {
        if let Fact::Comparison(condition, at) = self.fact(truth) {
            let (comparison, since) = (self.insts[at as usize - 1], &self.insts[at as usize..]);
            let is_changed = |slot| comparison.inputs.contains(&Operand::Slot(slot));
            if since.len() < 16 && !since.iter().filter_map(|it| it.to).any(is_changed) {
                self.insts.push(comparison);
                return condition;
            }
        }
        self.compare(Size::Word, Operand::Slot(truth), ZERO);
        Condition::NotEqual
    }

    pub fn load(&mut self, place: Place, base: u64, index: Operand) -> Operand {
        let (base, index) = at(place, base, index);
        self.define(Operation::Load(place), [base, index, ZERO], Fact::Unknown)
    }

    pub fn compare_at(&mut self, place: Place, base: u64, index: Operand, value: Operand) {
        let (base, index) = at(place, base, index);
        self.act(Operation::CompareAt(place), [base, index, value]);
    }

    pub fn store(&mut self, place: Place, base: u64, index: Operand, value: Operand) {
        let (base, index) = at(place, base, index);
        self.act(Operation::Store(place), [base, index, value]);
    }
}

/// A base and an index, of which only the base may be a constant.
fn at(place: Place, base: u64, index: Operand) -> (Operand, Operand) {
    match index {
        Operand::Const(index) => {
            (Operand::Const(base.wrapping_add(index << if place.is_scaled { 3 } else { 0 })), ZERO)
        }
        Operand::Slot(_) => (Operand::Const(base), index),
    }
}

pub fn address_of<T>(place: *const T) -> u64 {
    place.expose_provenance() as u64
}
