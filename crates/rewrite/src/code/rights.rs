//! Which instructions may be moved, and which replaced.

use std::collections::BTreeSet;

use coresweep_program::SymbolKind;

use super::decode::knows_its_address;
use super::{Code, set_of};
use crate::lift::Target;

impl Code {
    /// Code is sure if it ran, begins a function, or follows from such code. What comes after a
    /// call that never returns may be data.
    pub(super) fn find_sure_code(&mut self) {
        let (flow, count) = (&self.flow, self.instructions.len());
        let mut returns = flow.returns.clone();
        flow.settle_backwards(|node| {
            let any = |list: &[usize]| list.iter().any(|&it| returns[it]);
            let goes_on = flow.callees[node].is_empty() || any(&flow.callees[node]);
            let changes = !returns[node] && goes_on && any(&flow.next[node]);
            returns[node] |= changes;
            changes
        });
        let named = self.program.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
        let mut open: Vec<usize> = named.filter_map(|it| self.index_of(it.address)).collect();
        open.extend((0..count).filter(|&it| self.instructions[it].has_run));
        let mut is_sure = vec![false; count];
        while let Some(node) = open.pop() {
            if node < count && !std::mem::replace(&mut is_sure[node], true) {
                let callees = &flow.callees[node];
                let goes_on = callees.is_empty() || callees.iter().any(|&it| returns[it]);
                let may_exit = self.instructions[node].effect.is_opaque
                    && self.after(node).is_some_and(|it| self.instructions[it].is_entry);
                open.extend(callees);
                open.extend(flow.next[node].iter().filter(|_| goes_on && !may_exit));
            }
        }
        for (instruction, is_sure) in self.instructions.iter_mut().zip(is_sure) {
            let is_left = self.left_alone.iter().any(|it| it.contains(&instruction.address));
            instruction.is_movable =
                is_sure && !is_left && !self.hidden.covered.contains(&instruction.address);
        }
    }

    /// A handler is whatever leads to a jump to an address that the core itself has kept.
    pub(super) fn find_handlers(&mut self) {
        let count = self.instructions.len();
        let leaves_handler = |&index: &usize| {
            self.instructions[index].effect.transfer.is_some_and(|it| it.target == Target::Unknown)
        };
        let mut open: Vec<usize> = (0..count).filter(leaves_handler).collect();
        let has_handlers = !open.is_empty();
        let (mut seen, mut used, mut restored) = (BTreeSet::new(), 0, 0);
        while let Some(node) = open.pop() {
            if node < count && seen.insert(node) {
                let effect = &self.instructions[node].effect;
                used |= effect.reads | effect.writes;
                restored |= if effect.function.accesses.is_empty() { 0 } else { effect.writes };
                open.extend(self.predecessors(node));
            }
        }
        let stack = set_of(self.isa.family().calls.stack_pointer);
        (self.flow.has_handlers, self.flow.shared) = (has_handlers, used & !restored & !stack);
    }

    /// Says what each instruction may undergo.
    pub(super) fn grant(&mut self, taken: &BTreeSet<usize>) {
        let count = self.instructions.len();
        let mut pinned: BTreeSet<usize> = taken.clone();
        for symbol in self.program.symbols.iter().filter(|it| it.kind != SymbolKind::Constant) {
            let Some(index) = self.index_of(symbol.address) else { continue };
            let is_target = self.predecessors(index).iter().any(|&it| it + 1 != index);
            self.instructions[index].is_marked = !is_target;
            pinned.extend((symbol.kind == SymbolKind::Function).then_some(index));
        }
        let keeps_calls = self.program.has_exception_tables();
        for (index, it) in self.instructions.iter().enumerate() {
            let is_aimed = it.word.aimed(&self.isa, it.address, it.address).is_some();
            let links_only = it.is_call()
                && it.target().is_some_and(|to| to.wrapping_sub(it.end()) <= it.length);
            let uses_address =
                it.effect.transfer.is_none() && knows_its_address(&self.isa, it.word);
            if it.is_entry
                || !it.is_movable
                || self.predecessors(index).is_empty()
                || uses_address && !it.effect.is_opaque
                || links_only
                || it.is_call() && keeps_calls
            {
                pinned.insert(index);
            }
            if !(it.is_movable && is_aimed) {
                pinned.extend(it.target().and_then(|it| self.index_of(it)));
            }
        }
        let slots: Vec<usize> = pinned.iter().copied().filter(|&it| self.is_slot(it)).collect();
        pinned.extend(slots.iter().map(|it| it - 1));
        // An interrupt may use the stack below its pointer, so accesses stay on their side of it.
        let stack = set_of(self.isa.family().calls.stack_pointer);
        let is_plain = |index: usize| {
            let (it, effect) = (&self.instructions[index], &self.instructions[index].effect);
            let is_direct = effect.transfer.is_none_or(|transfer| {
                !transfer.annuls
                    && !it.is_call()
                    && it.target().and_then(|it| self.index_of(it)).is_some()
            });
            let does_something =
                effect.transfer.is_some() || effect.function.roots().next().is_some();
            it.is_movable
                && !self.flow.is_lost[index]
                && effect.is_transparent()
                && !effect.function.repeats
                && is_direct
                && (does_something || self.is_slot(index) && it.word == self.nops[0])
                && (effect.transfer.is_some() || !knows_its_address(&self.isa, it.word))
                && effect.writes & stack | (effect.reads | effect.writes) & self.flow.shared == 0
        };
        let is_free = |index: usize| {
            let branch = index - usize::from(self.is_slot(index));
            let slot = self.after(branch).filter(|_| self.instructions[branch].is_delayed());
            is_plain(branch)
                && slot.map_or(!self.instructions[branch].is_delayed(), |slot| {
                    is_plain(slot)
                        && self.predecessors(slot) == [branch]
                        && !pinned.contains(&slot)
                        && self.instructions[slot].effect.transfer.is_none()
                })
        };
        let free: Vec<bool> = (0..count).map(is_free).collect();
        for (index, instruction) in self.instructions.iter_mut().enumerate() {
            (instruction.is_free, instruction.is_pinned) = (free[index], pinned.contains(&index));
        }
    }
}
