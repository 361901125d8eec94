//! Writes out the bodies of mapped registers and of the alarm's trap, where they would run.

use std::ops::Range;

use coresweep_ir::{Access, BinaryOp, Flat, Operand};
use coresweep_sim::Mapped;

use super::instruction::{Handler, Instruction};
use crate::lir::{Condition, Size, ZERO};

/// Mapped registers may lead to others, this deep.
const MOST_NESTING: u32 = 2;

impl Instruction<'_, '_> {
    /// Gives what a load has loaded: where compiled code has it, and its value this time.
    pub(super) fn run_register(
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
}
