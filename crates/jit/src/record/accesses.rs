//! Loads and stores. One to plain RAM is done in place, behind a [check](super::groups).

use coresweep_ir::{Access, BinaryOp, Operand, Slot};
use coresweep_machine::timing::Cause;

use super::instruction::Instruction;
use crate::builder::address_of;
use crate::lir::{Place, Size, Unary, ZERO};

/// An access to RAM that has been checked.
struct Checked {
    place: Place,
    to_host: u64,
    index: Operand,
    is_swapped: bool,
    /// What is there now.
    value: u32,
}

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
