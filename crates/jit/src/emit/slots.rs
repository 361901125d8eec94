//! Keeps slots in SSA values within a block. Temporaries never reach memory.
//!
//! A value has whichever type it was made with, and is converted where it is used; since it has no
//! bit set above its width, that loses nothing.

use std::cmp::Ordering;
use std::ops::Range;

use coresweep_ir::{Operand, Slot};
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};

use super::{Emitter, TRUSTED};

/// The type in which operations of a width are done.
pub fn container(width: u32) -> Type {
    if width <= 32 { I32 } else { I64 }
}

pub fn offset_of_slot(slot: Slot) -> i32 {
    slot.0 as i32 * 8
}

impl Emitter<'_, '_> {
    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        match self.builder.func.dfg.value_type(value).bits().cmp(&ty.bits()) {
            Ordering::Less => self.builder.ins().uextend(ty, value),
            Ordering::Equal => value,
            Ordering::Greater => self.builder.ins().ireduce(ty, value),
        }
    }

    /// The operand in whatever type it has; `ty` if it has none yet.
    pub(super) fn peek(&mut self, operand: Operand, ty: Type) -> Value {
        match operand {
            Operand::Const(value) => self.constant(ty, value),
            Operand::Slot(slot) => *self.values.entry(slot).or_insert_with(|| {
                match self.pinned.iter().find(|(pinned, ..)| *pinned == slot) {
                    Some(&(_, variable, _)) => self.builder.use_var(variable),
                    None => self.builder.ins().load(
                        ty,
                        TRUSTED,
                        self.slots_address,
                        offset_of_slot(slot),
                    ),
                }
            }),
        }
    }

    pub(super) fn get(&mut self, operand: Operand, ty: Type) -> Value {
        let value = self.peek(operand, ty);
        self.convert(value, ty)
    }

    /// Left as the comparison that made it, so that Cranelift can fuse that with its use.
    pub(super) fn condition(&mut self, operand: Operand) -> Value {
        self.peek(operand, I32)
    }

    pub(super) fn is_comparison(&self, value: Value) -> bool {
        self.builder.func.dfg.value_type(value) == I8
    }

    pub(super) fn set(&mut self, slot: Slot, value: Value) {
        self.values.insert(slot, value);
        if slot.0 < self.hart.isa.layout().slot_count() && !self.unsaved.contains(&slot) {
            self.unsaved.push(slot);
        }
    }

    /// Puts the unsaved state that is `wanted` in its variable, or else in memory.
    pub(super) fn save(&mut self, wanted: impl Fn(Slot) -> bool) {
        for slot in self.unsaved.extract_if(.., |slot| wanted(*slot)).collect::<Vec<_>>() {
            let value = self.peek(Operand::Slot(slot), I64);
            // The top half of a slot whose state has at most 32 bits is zero, and stays so.
            let stored = self.convert(value, container(self.hart.isa.layout().width_of(slot)));
            match self.pinned.iter().find(|(pinned, ..)| *pinned == slot) {
                Some(&(_, variable, _)) => self.builder.def_var(variable, stored),
                None => self.store_slot(slot, stored),
            }
        }
    }

    fn store_slot(&mut self, slot: Slot, value: Value) {
        self.builder.ins().store(TRUSTED, value, self.slots_address, offset_of_slot(slot));
    }

    /// Before some state is read from memory.
    pub(super) fn store_pinned(&mut self, slots: Range<u32>) {
        for (slot, variable, _) in self.pinned.clone() {
            if slots.contains(&slot.0) {
                let value = self.builder.use_var(variable);
                self.store_slot(slot, value);
            }
        }
    }

    pub(super) fn save_all(&mut self) {
        self.save(|_| true);
    }

    /// For state that has been changed in memory.
    pub(super) fn reload_pinned(&mut self, slots: Range<u32>) {
        for &(slot, variable, ty) in self.pinned.iter().filter(|(slot, ..)| slots.contains(&slot.0))
        {
            let value =
                self.builder.ins().load(ty, TRUSTED, self.slots_address, offset_of_slot(slot));
            self.builder.def_var(variable, value);
        }
    }

    /// Has some state read again from where it is saved.
    pub(super) fn forget(&mut self, slots: Range<u32>) {
        self.save(|slot| slots.contains(&slot.0));
        self.values.retain(|slot, _| !slots.contains(&slot.0));
    }
}
