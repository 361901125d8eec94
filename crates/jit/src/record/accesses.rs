//! Loads and stores: to plain RAM, behind a check, or to a mapped register, which is written out.
//!
//! Accesses at constant offsets from one value share one check, which is narrowed for each.

use std::ops::{Range, RangeInclusive};

use coresweep_ir::{Access, BinaryOp, Flat, Operand, Slot, mask, sign_extend};
use coresweep_machine::timing::Cause;
use coresweep_sim::Mapped;
use smallvec::SmallVec;

use super::instruction::{Handler, Instruction};
use crate::builder::{Fact, Version, address_of};
use crate::lir::{Binary, Condition, Operation, Place, Size, Unary, ZERO};

/// The further apart two accesses are, the likelier it is that no one window holds both.
const FURTHEST: i64 = 4096;
/// Mapped registers may lead to others, this deep.
const MOST_NESTING: u32 = 2;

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

/// An access to RAM that has been checked.
struct Checked {
    place: Place,
    to_host: u64,
    index: Operand,
    is_swapped: bool,
    /// What is there now.
    value: u32,
}

/// The number of an access's group, and its offset in that.
pub type Member = (usize, i64);

impl Instruction<'_, '_> {
    pub(super) fn load(
        &mut self,
        to: Slot,
        access: Access,
        address: Operand,
        is_last: bool,
    ) -> Option<()> {
        let Some(Checked { place, to_host, index, is_swapped, value }) =
            self.check(access, address)
        else {
            let (value, now) = self.run_register(access, address, ZERO)?;
            self.assign(to, value, u32::MAX);
            self.try_write(to, now);
            return Some(());
        };
        // It would miss a store that waits.
        let index = if self.has_stored { self.commit_keeping(index) } else { index };
        let (builder, spare) = (self.builder(), 32 - access.width);
        let fresh = builder.free;
        let mut loaded = builder.load(place, to_host, index);
        if is_swapped {
            loaded = builder.low_unary(Unary::SwapBytes, Size::Word, loaded);
            loaded = builder.binary(BinaryOp::ShiftRight, 32, loaded, Operand::Const(spare.into()));
        }
        if is_last {
            self.commit();
        }
        self.assign(to, loaded, fresh);
        self.try_write(to, if is_swapped { value.swap_bytes() >> spare } else { value }.into());
        Some(())
    }

    fn commit_keeping(&mut self, value: Operand) -> Operand {
        let value = self.builder().snapshot(value);
        self.commit();
        value
    }

    pub(super) fn store(&mut self, access: Access, address: Operand, value: Operand) -> Option<()> {
        let Some(Checked { place, to_host, index, is_swapped, .. }) = self.check(access, address)
        else {
            return self.run_register(access, address, value).map(drop);
        };
        let mut value = self.read(value);
        let builder = self.builder();
        if is_swapped {
            value = builder.binary(
                BinaryOp::ShiftLeft,
                32,
                value,
                Operand::Const((32 - access.width).into()),
            );
            value = builder.low_unary(Unary::SwapBytes, Size::Word, value);
        }
        self.write_memory(place, to_host, index, value);
        self.has_stored = true;
        Some(())
    }

    /// None unless the access goes to plain RAM.
    fn check(&mut self, access: Access, address: Operand) -> Option<Checked> {
        let (value, hart) = (self.read(address), &self.trace.sim.hart);
        let space = &hart.isa.layout()[access.space];
        let (unit, length) = (hart.unit_bytes(access.space), access.width / 8);
        let (is_swapped, bits) =
            (space.big_endian && length > 1, space.address_bits + unit.ilog2());
        let is_timed = self.handler.nesting == 0;
        let now = value.constant().or((!self.is_committed).then(|| self.now(address)))?;
        let start = u32::try_from(now * unit).ok().filter(|_| bits <= 32)?;
        let is_aligned = start.is_multiple_of(length);
        if !is_aligned && (self.trace.sim.around.traps_misaligned || !is_timed) {
            return None;
        }

        let window = self.trace.sim.hart.window(access.space, start, access.is_store)?;
        let mut bytes = [0; 4];
        let there =
            window.bytes[(u64::from(start) - window.start) as usize..].get(..length as usize)?;
        bytes[..there.len()].copy_from_slice(there);
        let to_host = address_of(window.bytes.as_mut_ptr()).wrapping_sub(window.start);
        let mut within = window.start..window.start + window.bytes.len() as u64;
        if let Some(terms) = self.trace.sim.accesses_at(start).filter(|_| is_timed) {
            within = within.start.max(terms.addresses.start)..within.end.min(terms.addresses.end);
        }
        let crosses = start % 4 + length > 4;
        // The pipeline is told of only one crossing.
        if u64::from(start) + u64::from(length) > within.end || crosses && self.outcome.crossed {
            return None;
        }
        self.outcome.crossed |= crosses;

        let in_bytes = self.builder().binary(BinaryOp::Mul, 32, value, Operand::Const(unit));
        let (index, offset, member) = match in_bytes {
            Operand::Const(_) => (ZERO, i64::from(start), None),
            Operand::Slot(slot) => {
                let (base, offset) = self.base_of(slot, start, bits);
                let starts = within.start as i64..=(within.end - u64::from(length)) as i64;
                let alignment = if is_aligned { length } else { 4 };
                let member = self.confine(base, offset, start.into(), starts, alignment, bits)?;
                (Operand::Slot(base), offset, Some(member))
            }
        };
        if is_timed {
            self.touch(access, in_bytes, start, member)?;
        }
        // An offset has 32 bits, with a sign.
        let far = if i32::try_from(offset).is_ok() { 0 } else { 1 << 31 };
        let (place, to_host) =
            (Place::of(length as u8, (offset - far) as i32), to_host.wrapping_add(far as u64));
        Some(Checked { place, to_host, index, is_swapped, value: u32::from_le_bytes(bytes) })
    }

    /// A slot and a constant whose sum is the address, and does not wrap this time.
    fn base_of(&mut self, address: Slot, now: u32, bits: u32) -> (Slot, i64) {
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
    fn confine(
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

    /// Gives what a load has loaded: where compiled code has it, and its value this time.
    fn run_register(
        &mut self,
        access: Access,
        address: Operand,
        value: Operand,
    ) -> Option<(Operand, u64)> {
        let (now, outer, sim) = (self.now(address) as u32, self.handler, &mut *self.trace.sim);
        let space = &sim.isa().layout()[access.space];
        let (units, is_on_bus) = (access.width / space.unit_bits, space.has_ram);
        let unit = sim.hart.unit_bytes(access.space);
        if self.is_committed || outer.nesting == MOST_NESTING || !now.is_multiple_of(units) {
            return None;
        }
        let Mapped { addresses, body } = sim.mapped(self.site, access, now)?;
        let start = (u64::from(now) * unit) as u32;
        match sim.accesses_at(start) {
            Some(_) => self.assume_value(address, Size::Word).map(drop)?,
            None => self.assume_within(address, addresses, units)?,
        }
        let output = self.run_handler(&body, is_on_bus.then_some(now), [address, value])?;
        if is_on_bus && outer.nesting == 0 {
            self.touch(access, Operand::Const(start.into()), start, None)?;
        }
        Some((self.read(output), self.now(output)))
    }

    /// Writes out the body of a trap, or of a register that is at an address `on_bus`. Gives its output.
    pub(super) fn run_handler<const N: usize>(
        &mut self,
        body: &Flat,
        on_bus: Option<u32>,
        inputs: [Operand; N],
    ) -> Option<Operand> {
        let (mut body, outer, pipeline) =
            (body.clone(), self.handler, self.trace.sim.ledger.pipeline());
        self.handler = Handler {
            nesting: outer.nesting + 1,
            cause: body.class.as_ref().map(|class| pipeline.hold_cause(pipeline.class(class))),
            delay: outer.delay + on_bus.map_or(0, |address| pipeline.data_wait_at(address)),
        };
        let builder = self.builder();
        body.move_temporaries(builder.state_slots, builder.free - builder.state_slots);
        builder.free = body.slot_count;
        let slots = &mut self.trace.sim.hart.slots;
        slots.resize(slots.len().max(body.slot_count as usize), 0);
        for (&input, &given) in body.inputs.iter().zip(&inputs) {
            self.assign(input, self.read(given), u32::MAX);
            self.try_write(input, self.now(given));
        }
        body.ops.iter().try_for_each(|op| self.operation(op, false))?;
        self.handler = outer;
        Some(body.outputs.first().copied().unwrap_or(ZERO))
    }

    fn assume_within(&mut self, address: Operand, range: Range<u64>, alignment: u32) -> Option<()> {
        let (value, first) = (self.read(address), range.start.next_multiple_of(alignment.into()));
        if value.constant().is_some() {
            return Some(());
        }
        let (builder, turn) = (self.builder(), u64::from(alignment.ilog2()));
        let above = builder.binary(BinaryOp::Sub, 32, value, Operand::Const(first));
        let turned = builder.binary(BinaryOp::RotateRight, 32, above, Operand::Const(turn));
        let count = (range.end - first).div_ceil(alignment.into()).min(1 << 30);
        builder.compare(Size::Word, turned, Operand::Const(count));
        self.guard(Condition::Less)
    }

    /// An access that the pipeline has not charged.
    pub(super) fn pay(&mut self, access: Access) -> Option<()> {
        let (sim, class) = (&self.trace.sim, self.decoded().class);
        if self.handler.nesting > 0 && sim.accesses_at(0).is_some() {
            return None;
        }
        let cycles = sim.ledger.pipeline().further_access(class, &mut self.made, access.is_store);
        if sim.ledger.shadows.is_none() {
            self.hold(Cause::DataMemory, Operand::Const(cycles));
        }
        Some(())
    }
}
