//! Accesses at constant offsets from one value share one check, which is narrowed for each.

use std::ops::RangeInclusive;

use coresweep_ir::{Operand, Slot, mask, sign_extend};
use smallvec::SmallVec;

use super::instruction::Instruction;
use crate::builder::{Fact, Version};
use crate::lir::{Binary, Condition, Operation, Size, ZERO};

/// The further apart two accesses are, the likelier it is that no one window holds both.
const FURTHEST: i64 = 4096;

pub struct Group {
    root: Version,
    bits: u32,
    /// The value that is checked is `root` plus this.
    total: u32,
    /// What that value was when it was recorded, and what it may be. It must also be as it was
    /// modulo `alignment`, so every access crosses a word's end or not as it did then.
    recorded: i64,
    allowed: RangeInclusive<i64>,
    alignment: u32,
    /// The index of the first of the check's insts.
    check: usize,
    /// Offsets from that value whose lines were used last in their sets, and whether they are dirty.
    pub latest: SmallVec<[(i64, bool); 4]>,
}

/// The number of an access's group, and its offset in that.
pub type Member = (usize, i64);

impl Instruction<'_, '_> {
    /// A slot and a constant whose sum is the address, and does not wrap this time.
    pub(super) fn base_of(&mut self, address: Slot, now: u32, bits: u32) -> (Slot, i64) {
        let builder = self.builder();
        if let Fact::Sum { base, step, width, .. } = builder.fact(address)
            && address.0 >= builder.state_slots
            && u32::from(width) == bits
            && builder.is_current(base)
            && let offset = sign_extend(step.into(), bits)
            && (0..=mask(bits) as i64).contains(&(i64::from(now) - offset))
        {
            return (base.slot, offset);
        }
        (address, 0)
    }

    /// Guards that `base` plus `offset`, which is `now` this time, is one of `starts`.
    pub(super) fn confine(
        &mut self,
        base: Slot,
        offset: i64,
        now: i64,
        starts: RangeInclusive<i64>,
        alignment: u32,
        bits: u32,
    ) -> Option<Member> {
        let builder = &mut self.trace.cache.builder;
        let (root, total) = match builder.fact(base) {
            Fact::Sum { root, total, width, .. } if [0, bits].contains(&width.into()) => {
                (root, total)
            }
            _ => (builder.version(base), 0),
        };
        let recorded = now - offset;
        let distance = |group: &Group| sign_extend(total.wrapping_sub(group.total).into(), bits);
        let fits = |group: &Group| {
            (group.root, group.bits) == (root, bits)
                && group.recorded + distance(group) == recorded
                && distance(group).abs() < FURTHEST
        };
        let number = match self.trace.groups.iter().rposition(fits) {
            Some(number) => number,
            None => {
                let (check, allowed, latest) =
                    (builder.insts.len(), 0..=mask(bits) as i64, SmallVec::new());
                let above = builder.low(Binary::Add, Size::Word, Operand::Slot(base), ZERO);
                builder.act(Operation::Test, [above, ZERO, ZERO]);
                self.guard(Condition::Equal)?;
                self.trace.groups.push(Group {
                    root,
                    bits,
                    total,
                    recorded,
                    allowed,
                    alignment,
                    check,
                    latest,
                });
                self.trace.groups.len() - 1
            }
        };
        let group = &mut self.trace.groups[number];
        let (to_base, to_access) = (distance(group), distance(group) + offset);
        let least = (starts.start() - to_access).max(-to_base).max(*group.allowed.start());
        let most =
            (starts.end() - to_access).min(mask(bits) as i64 - to_base).min(*group.allowed.end());
        (group.allowed, group.alignment) = (least..=most, group.alignment.max(alignment));

        // One test of bits checks both range and alignment, for a stretch whose length is a power
        // of two. That is at one end of what is allowed, and more than half of it.
        let alignment = i64::from(group.alignment);
        let first = least + (group.recorded - least) % alignment;
        let last = most - (most - group.recorded) % alignment;
        let length = 1 << (last - first + alignment).ilog2();
        let first = if group.recorded < first + length { first } else { last + alignment - length };
        let [add, test, ..] = &mut self.trace.cache.builder.insts[group.check..] else {
            unreachable!("a check has these insts")
        };
        add.inputs[1] = Operand::Const((first as u32).wrapping_neg().into());
        test.inputs[1] = Operand::Const(!(length - alignment) as u32 as u64);
        Some((number, to_access))
    }
}
