//! How deep the stack gets. Each instruction that moves the stack pointer also keeps its peak.
//!
//! A program may switch to another stack, as a scheduler does. The depth then goes on from what it
//! was, so the distance between the two is never counted.

use coresweep_ir::{BinaryOp, Flat, Layout, Op, Operand, Slot};

/// How many instructions back a new stack pointer is traced.
pub(crate) const MOST_TRACED: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Stack {
    pub pointer: Slot,
    pub grows_upwards: bool,
}

impl Stack {
    /// In bytes.
    pub fn peak(self, slots: &[u64]) -> u32 {
        let [base, peak] =
            [Layout::STACK_BASE, Layout::STACK_PEAK].map(|it| slots[it.index()] as u32);
        if self.grows_upwards { peak.wrapping_sub(base) } else { base.wrapping_sub(peak) }
    }

    /// `earlier` are the instructions before it in memory, the nearest first.
    pub fn keep_peak<'a>(self, flat: &mut Flat, earlier: impl Iterator<Item = &'a Flat>) {
        if !self.is_moved_by(flat) {
            return;
        }
        flat.is_placed = true;
        let [new, base, peak] =
            [self.pointer, Layout::STACK_BASE, Layout::STACK_PEAK].map(Operand::Slot);
        if self.is_adjusted_by(flat, earlier) {
            let beyond = if self.grows_upwards { BinaryOp::AtLeast } else { BinaryOp::Less };
            let condition = binary(flat, beyond, new, peak);
            flat.ops.push(Op::Select {
                to: Layout::STACK_PEAK,
                width: 32,
                condition,
                a: new,
                b: peak,
            });
            return;
        }
        let to = temporary(flat);
        flat.ops.insert(0, Op::Copy { to, width: 32, a: new });
        let old = Operand::Slot(to);
        let [depth, popped] = [base, new].map(|it| match self.grows_upwards {
            true => binary(flat, BinaryOp::Sub, old, it),
            false => binary(flat, BinaryOp::Sub, it, old),
        });
        // A place between the old one and the base is on the same stack.
        let is_past_base = binary(flat, BinaryOp::AtLeast, depth, Operand::Const(1 << 31));
        let depth = unless(flat, is_past_base, depth);
        let is_same_stack = binary(flat, BinaryOp::AtLeast, depth, popped);
        let moved = binary(flat, BinaryOp::Sub, new, old);
        let b = unless(flat, is_same_stack, moved);
        for to in [Layout::STACK_BASE, Layout::STACK_PEAK] {
            flat.ops.push(Op::Binary { to, op: BinaryOp::Add, width: 32, a: Operand::Slot(to), b });
        }
    }

    fn is_moved_by(self, flat: &Flat) -> bool {
        flat.ops.iter().any(|op| op.destination() == Some(self.pointer))
    }

    /// Whether the new pointer is computed from the old.
    fn is_adjusted_by<'a>(self, flat: &Flat, mut earlier: impl Iterator<Item = &'a Flat>) -> bool {
        let mut wanted = sources(flat, vec![self.pointer]);
        if wanted.contains(&self.pointer) {
            // Unless this is the second half of a constant.
            let is_constant = |it| sources(it, vec![self.pointer]).is_empty();
            return flat.ops.len() > 1 || !earlier.next().is_some_and(is_constant);
        }
        earlier.take_while(|it| !self.is_moved_by(it)).any(|flat| {
            wanted = sources(flat, std::mem::take(&mut wanted));
            wanted.contains(&self.pointer)
        })
    }
}

/// The slots whose values before `flat` are computed into `wanted` after it.
fn sources(flat: &Flat, mut wanted: Vec<Slot>) -> Vec<Slot> {
    for op in flat.ops.iter().rev() {
        if let Some(to) = op.destination().filter(|to| wanted.contains(to)) {
            wanted.retain(|&slot| slot != to);
            if !matches!(op, Op::Load { .. }) {
                op.clone().operands(|operand| wanted.extend(operand.slot()));
            }
        }
    }
    wanted
}

fn temporary(flat: &mut Flat) -> Slot {
    flat.slot_count += 1;
    Slot(flat.slot_count - 1)
}

fn binary(flat: &mut Flat, op: BinaryOp, a: Operand, b: Operand) -> Operand {
    let to = temporary(flat);
    flat.ops.push(Op::Binary { to, op, width: 32, a, b });
    Operand::Slot(to)
}

/// Zero if the condition holds.
fn unless(flat: &mut Flat, condition: Operand, b: Operand) -> Operand {
    let to = temporary(flat);
    flat.ops.push(Op::Select { to, width: 32, condition, a: Operand::FALSE, b });
    Operand::Slot(to)
}
