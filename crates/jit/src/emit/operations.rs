//! The operations that touch only slots.

use coresweep_ir::{BinaryOp, Op, Operand, Slot, UnaryOp, mask};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};

use super::pending::Place;
use super::slots::{container, offset_of_slot};
use super::{Emitter, TRUSTED};
use crate::output::Reason;

impl Emitter<'_, '_> {
    pub(super) fn operation(&mut self, op: &Op, at: Place) {
        let (to, value) = match *op {
            Op::Copy { to, width, a } => (to, self.peek(a, container(width))),
            Op::Unary { to, op, width, a } => (to, self.unary(op, width, a)),
            Op::Binary { to, op, width, a, b } => (to, self.binary(op, width, a, b)),
            Op::Extract { to, width, a, from, low } => {
                let whole = self.get(a, container(from));
                let shifted = if low == 0 {
                    whole
                } else {
                    self.builder.ins().ushr_imm_u(whole, i64::from(low))
                };
                let part = self.convert(shifted, container(width));
                (to, if low + width == from { part } else { self.trim(part, width) })
            }
            Op::SignExtend { to, width, a, from } => {
                let extended = self.signed(a, from, container(width));
                (to, self.trim(extended, width))
            }
            Op::Select { to, width, condition, a, b } => {
                let (a, b) = (self.get(a, container(width)), self.get(b, container(width)));
                let condition = self.condition(condition);
                (to, self.builder.ins().select(condition, a, b))
            }
            Op::Lookup { to, ref table, index } => {
                self.output.tables.push(table.clone());
                let base = self.address(table.as_ptr());
                (to, self.read_element(base, 0, table.len() as u32, index))
            }
            Op::ReadIndexed { to, first, length, index } => {
                self.save(|slot| (first.0..first.0 + length).contains(&slot.0));
                self.store_pinned(first.0..first.0 + length);
                (to, self.read_element(self.slots_address, offset_of_slot(first), length, index))
            }
            Op::WriteIndexed { first, length, index, value } => {
                return self.write_element(first, length, index, value);
            }
            Op::Loop { ref carried, ref test, condition, ref body } => {
                return self.repeat(carried, test, condition, body, at);
            }
            Op::Endless { guard } => {
                self.save_all();
                let is_endless = self.condition(guard);
                return self.bail_if(is_endless, at, Reason::Endless);
            }
            _ => unreachable!("the instruction's shape admits no {op:?} here"),
        };
        self.set(to, value);
    }

    /// Clears the bits above `width`.
    fn trim(&mut self, value: Value, width: u32) -> Value {
        if width == container(width).bits() {
            return value;
        }
        self.builder.ins().band_imm_u(value, mask(width) as i64)
    }

    /// A `width`-bit operand, extended by its sign to all of `ty`.
    fn signed(&mut self, operand: Operand, width: u32, ty: Type) -> Value {
        if let Some(narrow) = Type::int(width as u16).filter(|_| width < ty.bits()) {
            let value = self.peek(operand, container(width));
            let value = self.convert(value, narrow);
            return self.builder.ins().sextend(ty, value);
        }
        let (value, spare) = (self.get(operand, ty), i64::from(ty.bits() - width));
        if spare == 0 {
            return value;
        }
        let at_top = self.builder.ins().ishl_imm_u(value, spare);
        self.builder.ins().sshr_imm_u(at_top, spare)
    }

    fn unary(&mut self, op: UnaryOp, width: u32, a: Operand) -> Value {
        let ty = container(width);
        let original = self.peek(a, ty);
        if op == UnaryOp::Not
            && width == 1
            && self.is_comparison(original)
            && let Some(&InstructionData::IntCompare { cond, args: [x, y], .. }) =
                self.definition(original)
        {
            return self.builder.ins().icmp(cond.complement(), x, y);
        }
        let (a, spare) = (self.convert(original, ty), ty.bits() - width);
        match op {
            UnaryOp::Not if spare == 0 => self.builder.ins().bnot(a),
            UnaryOp::Not => self.builder.ins().bxor_imm_u(a, mask(width) as i64),
            UnaryOp::CountOnes => self.builder.ins().popcnt(a),
            UnaryOp::LeadingZeros => {
                let count = self.builder.ins().clz(a);
                self.builder.ins().iadd_imm_s(count, -i64::from(spare))
            }
            UnaryOp::TrailingZeros => {
                let (count, most) = (self.builder.ins().ctz(a), self.constant(ty, width.into()));
                self.builder.ins().umin(count, most)
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, width: u32, a: Operand, b: Operand) -> Value {
        use BinaryOp::*;
        let ty = container(width);
        let is_signed =
            matches!(op, DivSigned | RemSigned | LessSigned | AtLeastSigned | ShiftRightSigned);
        let x = if is_signed { self.signed(a, width, ty) } else { self.get(a, ty) };
        let y = match op.takes_amount() {
            true => self.get(b, I32),
            false if is_signed => self.signed(b, width, ty),
            false => self.get(b, ty),
        };
        let is_funnel = op == Or && self.is_funnel_shift(x, y, width);
        let ins = self.builder.ins();
        let untrimmed = match op {
            Add => ins.iadd(x, y),
            Sub => ins.isub(x, y),
            Mul => ins.imul(x, y),
            ShiftLeft => ins.ishl(x, y),
            ShiftRightSigned => ins.sshr(x, y),
            Div | DivSigned | Rem | RemSigned => self.divide(op, ty, x, y),
            And => return ins.band(x, y),
            Or if is_funnel => return ins.bxor(x, y),
            Or => return ins.bor(x, y),
            Xor => return ins.bxor(x, y),
            ShiftRight => return ins.ushr(x, y),
            RotateLeft => return ins.rotl(x, y),
            RotateRight => return ins.rotr(x, y),
            Equal => return ins.icmp(IntCC::Equal, x, y),
            NotEqual => return ins.icmp(IntCC::NotEqual, x, y),
            Less => return ins.icmp(IntCC::UnsignedLessThan, x, y),
            LessSigned => return ins.icmp(IntCC::SignedLessThan, x, y),
            AtLeast => return ins.icmp(IntCC::UnsignedGreaterThanOrEqual, x, y),
            AtLeastSigned => return ins.icmp(IntCC::SignedGreaterThanOrEqual, x, y),
        };
        self.trim(untrimmed, width)
    }

    /// Whether two values are opposite shifts that share no bit. Cranelift would join their `or`
    /// into x86's double shift, which is slower than the three instructions that it replaces.
    fn is_funnel_shift(&self, x: Value, y: Value, width: u32) -> bool {
        let shift = |value| match *self.definition(value)? {
            InstructionData::Binary { opcode: opcode @ (Opcode::Ishl | Opcode::Ushr), args } => {
                let is_full_width = self.builder.func.dfg.value_type(value).bits() == width;
                match *self.definition(args[1]).filter(|_| is_full_width)? {
                    InstructionData::UnaryImm { imm, .. } => Some((opcode, imm.bits())),
                    _ => None,
                }
            }
            _ => None,
        };
        shift(x).zip(shift(y)).is_some_and(|(x, y)| x.0 != y.0 && x.1 + y.1 == i64::from(width))
    }

    fn definition(&self, value: Value) -> Option<&InstructionData> {
        let dfg = &self.builder.func.dfg;
        dfg.value_def(value).inst().map(|inst| &dfg.insts[inst])
    }

    /// The host traps on a zero divisor, and may on -1, so those divide by 1 and are put right.
    fn divide(&mut self, op: BinaryOp, ty: Type, x: Value, y: Value) -> Value {
        let [one, all_ones] = [1, mask(ty.bits())].map(|value| self.constant(ty, value));
        let mut divisor = self.builder.ins().select(y, y, one);
        let is_minus_one = self.builder.ins().icmp(IntCC::Equal, y, all_ones);
        if matches!(op, BinaryOp::DivSigned | BinaryOp::RemSigned) {
            divisor = self.builder.ins().select(is_minus_one, one, divisor);
        }
        let (result, by_zero) = match op {
            BinaryOp::Div => (self.builder.ins().udiv(x, divisor), all_ones),
            BinaryOp::Rem => (self.builder.ins().urem(x, divisor), x),
            BinaryOp::RemSigned => (self.builder.ins().srem(x, divisor), x),
            _ => {
                let (quotient, negated) =
                    (self.builder.ins().sdiv(x, divisor), self.builder.ins().ineg(x));
                (self.builder.ins().select(is_minus_one, negated, quotient), all_ones)
            }
        };
        self.builder.ins().select(y, result, by_zero)
    }

    /// Whether the index is within `length`, and the address of that element or else of the first.
    fn element(&mut self, base: Value, length: u32, index: Operand) -> (Value, Value) {
        let (index, zero) = (self.get(index, I64), self.constant(I64, 0));
        let is_within =
            self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, index, i64::from(length));
        let index = self.builder.ins().select(is_within, index, zero);
        let offset = self.builder.ins().ishl_imm_u(index, 3);
        (is_within, self.builder.ins().iadd(base, offset))
    }

    fn read_element(&mut self, base: Value, offset: i32, length: u32, index: Operand) -> Value {
        let (is_within, address) = self.element(base, length, index);
        let (element, zero) =
            (self.builder.ins().load(I64, TRUSTED, address, offset), self.constant(I64, 0));
        self.builder.ins().select(is_within, element, zero)
    }

    fn write_element(&mut self, first: Slot, length: u32, index: Operand, value: Operand) {
        let new = self.get(value, I64);
        let (is_within, address) = self.element(self.slots_address, length, index);
        self.forget(first.0..first.0 + length);
        self.store_pinned(first.0..first.0 + length);
        let old = self.builder.ins().load(I64, TRUSTED, address, offset_of_slot(first));
        let value = self.builder.ins().select(is_within, new, old);
        self.builder.ins().store(TRUSTED, value, address, offset_of_slot(first));
        self.reload_pinned(first.0..first.0 + length);
    }

    /// State is saved from round to round, and `carried` passes as the header's parameters.
    fn repeat(
        &mut self,
        carried: &[Slot],
        test: &[Op],
        condition: Operand,
        body: &[Op],
        at: Place,
    ) {
        let header = self.builder.create_block();
        let go_round = |this: &mut Self| {
            let values: Vec<Value> =
                carried.iter().map(|&it| this.get(Operand::Slot(it), I64)).collect();
            this.forget(0..this.hart.isa.layout().slot_count());
            this.jump(header, &values);
        };
        let parameters: Vec<Value> =
            carried.iter().map(|_| self.builder.append_block_param(header, I64)).collect();
        go_round(self);

        self.builder.switch_to_block(header);
        self.values.extend(carried.iter().copied().zip(parameters));
        test.iter().for_each(|op| self.operation(op, at));
        self.save_all();
        let (round, done) = (self.builder.create_block(), self.builder.create_block());
        let holds = self.condition(condition);
        self.builder.ins().brif(holds, round, &[], done, &[]);
        let after_test = self.values.clone();

        self.builder.switch_to_block(round);
        body.iter().for_each(|op| self.operation(op, at));
        go_round(self);

        self.builder.switch_to_block(done);
        self.values = after_test;
    }
}
