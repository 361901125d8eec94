//! Writes one instruction, for the way that it is about to go.
//!
//! A failed guard leaves *before* the instruction. So its stores and its changes of state wait until
//! its last guard has passed, and an instruction that cannot wait so long is not compiled.

use coresweep_ir::{Access, Accesses, BinaryOp, Counter, Hold, Op, Operand, Slot};
use coresweep_machine::timing::{Cause, Outcome};
use coresweep_sim::{Charge, Decoded, SiteId};
use smallvec::SmallVec;

use super::Recorder;
use crate::builder::{Builder, Fact, address_of};
use crate::exit::{Ending, Verdict, Why};
use crate::lir::{BUDGET, Condition, Inst, Kind, Operation, Place, Size, ZERO};
use crate::{budget, runtime};

/// A computed jump is compared with this many targets before it is looked up.
const GUESSED_TARGETS: u8 = 2;
const MOST_INSTS: usize = 30_000;
const LONGEST_FIXED_HOLD: u64 = 1 << 16;

pub struct Instruction<'a, 'b> {
    pub trace: &'a mut Recorder<'b>,
    pub site: SiteId,
    /// Nothing waits any more, so no guard can follow.
    pub is_committed: bool,
    /// State that has been written, each with the temporary that has its value meanwhile.
    waiting_writes: SmallVec<[(Slot, Slot); 4]>,
    waiting_stores: SmallVec<[Inst; 4]>,
    /// The old values of the state that trying it has changed.
    undo: SmallVec<[(Slot, u64); 4]>,
    /// How many conditions it has met.
    conditions: u16,
    pub handler: Handler,
    pub has_stored: bool,
    pub made: Accesses,
    pub outcome: Outcome,
    target: Option<Operand>,
    context: u64,
    fixed_hold: u64,
    pub holds: SmallVec<[(Cause, Operand); 1]>,
    alarm: Option<Operand>,
    pub noise: Noise,
}

/// The mapped registers that are being written out.
#[derive(Clone, Copy, Default)]
pub struct Handler {
    pub nesting: u32,
    pub cause: Option<Cause>,
    pub delay: u64,
}

/// What is [to be shown](super::noise) to the caches and the predictor.
#[derive(Default)]
pub struct Noise {
    pub fetch: bool,
    /// Each with its address.
    pub accesses: SmallVec<[(Access, Operand, Cause); 1]>,
    pub branch: bool,
    /// Where it jumps this time, if it does.
    pub target: u32,
    /// What its fetch is known to lose.
    pub fetch_delay: u64,
    /// What it is going to do to the data cache.
    pub has_reordered: bool,
    pub has_dirtied: bool,
}

fn may_be_guarded(op: &Op) -> bool {
    match op {
        Op::Jump { guard, target: value } | Op::SetContext { guard, value, .. } => {
            guard.slot().or(value.slot()).is_some()
        }
        Op::Load { .. } | Op::Store { .. } | Op::Pay { .. } | Op::Host { .. } => true,
        Op::Raise { .. } | Op::Stop { .. } | Op::Alarm { .. } => true,
        _ => false,
    }
}

impl Instruction<'_, '_> {
    /// None if it is not for compiled code. The machine is left as it was.
    pub fn write(trace: &mut Recorder, site: SiteId, is_interrupt: bool) -> Option<Ending> {
        let Decoded { template, context, .. } = &trace.sim.code[site];
        let flat = &template.clone().flat;
        trace.cache.builder.free = flat.slot_count;
        let mut this = Instruction {
            site,
            is_committed: false,
            waiting_writes: SmallVec::new(),
            waiting_stores: SmallVec::new(),
            undo: SmallVec::new(),
            conditions: 0,
            handler: Handler::default(),
            has_stored: false,
            made: flat.usage.certain,
            outcome: Outcome::default(),
            target: None,
            context: *context,
            fixed_hold: 0,
            holds: SmallVec::new(),
            alarm: None,
            noise: Noise::default(),
            trace,
        };
        let verdict =
            if is_interrupt { this.interrupt().map(|()| None) } else { this.whole(&flat.ops) };
        let ending = verdict.and_then(|it| this.end(it));
        for &(slot, old) in this.undo.iter().rev() {
            this.trace.sim.hart.slots[slot.index()] = old;
        }
        ending
    }

    fn interrupt(&mut self) -> Option<()> {
        let body = self.trace.sim.alarm_body(self.site)?;
        self.run_handler(&body, None, [])?;
        self.commit();
        self.target.map(drop)
    }

    fn whole(&mut self, ops: &[Op]) -> Option<Option<Verdict>> {
        self.fetch()?;
        let is_predicted = self.is_predicted();
        let guarded = ops.iter().rposition(may_be_guarded).map_or(0, |last| last + 1);
        for (index, op) in ops.iter().enumerate() {
            if index >= guarded && !is_predicted {
                self.commit();
            }
            self.operation(op, index + 1 == guarded && !is_predicted)?;
        }
        if is_predicted {
            self.noise.branch = self.is_committed || self.guard_settled(self.target).is_none();
        }
        self.commit();
        self.make_noise(self.target)
    }

    fn end(&mut self, verdict: Option<Verdict>) -> Option<Ending> {
        let mut held = ZERO;
        for (cause, cycles) in std::mem::take(&mut self.holds) {
            self.trace
                .count(Charge { steps: Vec::new(), holds: vec![(self.site, cause, 1)] }, cycles);
            held = self.builder().binary(BinaryOp::Add, 64, held, cycles);
        }
        if let Some(at) = self.alarm {
            let change = self.call(runtime::set_alarm as *const (), at, 0);
            self.trace.change_budget(BinaryOp::Add, change);
        }
        let is_small =
            self.builder().insts.len() < MOST_INSTS && self.fixed_hold < LONGEST_FIXED_HOLD;
        is_small.then(|| Ending {
            site: self.site,
            outcome: self.outcome,
            fixed_hold: self.fixed_hold,
            held: held.slot(),
            verdict,
            sets_alarm: self.alarm.is_some(),
            next_pc: self.target.unwrap_or(Operand::Const(self.decoded().next_pc.into())),
            next_context: self.context,
            free: self.builder().free,
        })
    }

    #[inline]
    pub fn builder(&mut self) -> &mut Builder {
        &mut self.trace.cache.builder
    }

    #[inline]
    pub fn decoded(&self) -> &Decoded {
        &self.trace.sim.code[self.site]
    }

    /// Its value this time. That is known only until the instruction is committed.
    #[inline]
    pub fn now(&self, operand: Operand) -> u64 {
        operand.read(&self.trace.sim.hart.slots)
    }

    /// Where compiled code has its value.
    #[inline]
    pub fn read(&self, operand: Operand) -> Operand {
        let waiting = self.waiting_writes.iter().find(|it| operand == Operand::Slot(it.0));
        self.trace.cache.builder.simplest(waiting.map_or(operand, |it| Operand::Slot(it.1)))
    }

    /// Like [`read`](Self::read), for a use at the instruction's end.
    pub fn keep(&mut self, operand: Operand) -> Operand {
        let value = self.read(operand);
        self.builder().snapshot(value)
    }

    /// `fresh` is as for [`Builder::assign`].
    #[inline]
    pub fn assign(&mut self, mut to: Slot, value: Operand, fresh: u32) {
        let builder = &mut self.trace.cache.builder;
        if to.0 < builder.state_slots && !self.is_committed {
            self.waiting_writes.retain(|it| it.0 != to);
            let temporary = builder.temporary();
            self.waiting_writes.push((to, temporary));
            to = temporary;
        }
        builder.assign(to, value, fresh);
    }

    /// Sets what [`now`](Self::now) gives.
    pub fn try_write(&mut self, to: Slot, value: u64) {
        let old = std::mem::replace(&mut self.trace.sim.hart.slots[to.index()], value);
        self.undo.push((to, old));
    }

    #[inline]
    pub fn commit(&mut self) {
        if !std::mem::replace(&mut self.is_committed, true) {
            let builder = &mut self.trace.cache.builder;
            builder.insts.extend(self.waiting_stores.drain(..));
            for (to, value) in self.waiting_writes.drain(..) {
                builder.assign(to, builder.simplest(Operand::Slot(value)), u32::MAX);
            }
        }
    }

    /// A store that waits for the commit.
    pub fn write_memory(&mut self, place: Place, base: u64, index: Operand, value: Operand) {
        let builder = &mut self.trace.cache.builder;
        builder.store(place, base, index, value);
        self.waiting_stores.extend(builder.insts.pop_if(|_| !self.is_committed));
    }

    /// Leaves unless the last comparison has this result.
    #[inline]
    pub fn guard(&mut self, condition: Condition) -> Option<()> {
        let why = Why::Differs { settled: self.conditions };
        (!self.is_committed).then(|| self.trace.guard(Some(condition), why, [ZERO; 3]))
    }

    /// Gives whether a guard of the flat IR holds this time, and leaves whenever that is otherwise.
    #[inline]
    pub fn assume(&mut self, truth: Operand) -> Option<bool> {
        self.conditions = self.conditions.checked_add(1)?;
        let slot = match self.read(truth) {
            Operand::Const(known) => return Some(known != 0),
            Operand::Slot(slot) => slot,
        };
        let holds = self.now(truth) != 0;
        if self.conditions > self.trace.settled || self.is_committed {
            let condition = self.builder().test(slot);
            self.guard(if holds { condition } else { !condition })?;
        }
        self.builder().learn(slot, Fact::Constant(holds.into()));
        Some(holds)
    }

    /// Likewise for any value.
    pub fn assume_value(&mut self, operand: Operand, size: Size) -> Option<u64> {
        let value = self.read(operand);
        value.constant().or_else(|| {
            let now = self.now(operand);
            self.builder().compare(size, value, Operand::Const(now));
            self.guard(Condition::Equal).map(|()| now)
        })
    }

    pub fn call(&mut self, function: *const (), first: Operand, second: u64) -> Operand {
        let mailbox = Operand::Const(address_of(&raw const *self.trace.cache.mailbox));
        let inputs = [mailbox, first, Operand::Const(second)];
        self.builder().define(Operation::Call(address_of(function)), inputs, Fact::Unknown)
    }

    /// `is_last` says that no later operation needs a guard.
    pub fn operation(&mut self, op: &Op, is_last: bool) -> Option<()> {
        match *op {
            Op::Load { to, guard, access, address } => match self.assume(guard)? {
                true => self.load(to, access, address, is_last)?,
                false => self.set_false(to),
            },
            Op::Store { guard, access, address, value } if self.assume(guard)? => {
                self.store(access, address, value)?
            }
            Op::Pay { guard, access, .. } if self.assume(guard)? => self.pay(access)?,
            Op::Jump { guard, target } if self.assume(guard)? => {
                let is_guessed = !self.is_committed && self.trace.depth < GUESSED_TARGETS;
                self.noise.target = self.now(target) as u32;
                self.target = Some(match is_guessed {
                    true => Operand::Const(self.assume_value(target, Size::Word)?),
                    false => self.keep(target),
                });
            }
            Op::SetContext { guard, mask, value } if self.assume(guard)? => {
                self.context = self.context & !mask | self.assume_value(value, Size::Long)?;
            }
            Op::Alarm { guard, at } if self.assume(guard)? => self.alarm = Some(self.keep(at)),
            Op::Raise { guard, .. } | Op::Stop { guard, .. } if self.assume(guard)? => return None,
            Op::Host { to, guard, .. } => (!self.assume(guard)?).then(|| self.set_false(to))?,
            Op::Hold { why, cycles } => {
                let named = self.handler.cause.filter(|_| why == Hold::Latency);
                let cycles = self.keep(cycles);
                self.hold(named.unwrap_or(self.decoded().cause_of(why)), cycles);
            }
            Op::Counter { to, counter } => self.counter(to, counter)?,
            Op::Loop { ref carried, ref test, condition, ref body } => {
                self.repeat(carried, test, condition, body)?
            }
            Op::Endless { guard } => {
                let Operand::Slot(is_endless) = self.read(guard) else { return None };
                let condition = self.builder().test(is_endless);
                self.trace.guard(Some(!condition), Why::Endless, [ZERO; 3]);
            }
            Op::WriteIndexed { first, length, index, value } => {
                self.commit();
                let (array, index, value) =
                    (self.array(first, length), self.read(index), self.read(value));
                self.builder().set_element(array, length, index, value);
                // Reading its inputs may have put elements back in registers.
                self.array(first, length);
                self.builder().forget_all();
            }
            _ => self.compute(op),
        }
        Some(())
    }

    fn set_false(&mut self, to: Slot) {
        self.try_write(to, 0);
        self.assign(to, Operand::FALSE, u32::MAX);
    }

    pub fn hold(&mut self, cause: Cause, cycles: Operand) {
        match self.builder().least(cycles, Decoded::LONGEST_HOLD) {
            ZERO => {}
            Operand::Const(cycles) => {
                self.trace.path.holds.push((self.site, cause, cycles));
                self.fixed_hold += cycles;
            }
            cycles => self.holds.push((cause, cycles)),
        }
    }

    /// Puts an array of state in memory, and gives its address.
    fn array(&mut self, first: Slot, length: u32) -> u64 {
        if self.waiting_writes.iter().any(|it| it.0.0.wrapping_sub(first.0) < length) {
            self.commit();
        }
        self.builder().push(Kind::Sync { first, length }, [ZERO; 3]);
        address_of(&raw const self.trace.sim.hart.slots[first.index()])
    }

    /// An operation that only sets a slot. Any other has a guard that does not hold.
    #[inline]
    fn compute(&mut self, op: &Op) {
        let Some(to) = op.destination() else { return };
        if let Op::Binary {
            op: BinaryOp::Or | BinaryOp::Add | BinaryOp::Xor,
            width: 32,
            a: Operand::Slot(a),
            b: Operand::Slot(b),
            ..
        } = *op
            && self.is_committed
            && [a, b].contains(&to)
            && self.builder().make_rotation(to, if a == to { b } else { a }).is_some()
        {
            return;
        }
        let fresh = self.builder().free;
        let value = match *op {
            Op::Copy { a, .. } => self.read(a),
            Op::Unary { op, width, a, .. } => self.with([a], |it, [a]| it.unary(op, width, a)),
            Op::Binary { op, width, a, b, .. } => {
                self.with([a, b], |it, [a, b]| it.binary(op, width, a, b))
            }
            Op::Extract { width, a, from, low, .. } => {
                self.with([a], |it, [a]| it.extract(a, from, low, width))
            }
            Op::SignExtend { width, a, from, .. } => {
                self.with([a], |it, [a]| it.sign_extend(a, from, width))
            }
            Op::Select { condition, a, b, .. } => {
                self.with([condition, a, b], |it, [condition, a, b]| it.select(condition, a, b))
            }
            Op::Lookup { ref table, index, .. } if !table.is_empty() => {
                let table = self.trace.cache.tables.push_mut(table.clone());
                let (address, length) = (address_of(table.as_ptr()), table.len() as u32);
                self.with([index], |it, [index]| it.element(address, length, index))
            }
            Op::ReadIndexed { first, length, index, .. } => {
                let array = self.array(first, length);
                self.with([index], |it, [index]| it.element(array, length, index))
            }
            _ => ZERO,
        };
        self.assign(to, value, fresh);
        if !self.is_committed {
            self.undo.push((to, self.now(Operand::Slot(to))));
            op.compute(&mut self.trace.sim.hart.slots);
        }
    }

    #[inline(always)]
    fn with<const N: usize>(
        &mut self,
        operands: [Operand; N],
        write: impl FnOnce(&mut Builder, [Operand; N]) -> Operand,
    ) -> Operand {
        let values = operands.map(|it| self.read(it));
        write(self.builder(), values)
    }

    fn counter(&mut self, to: Slot, counter: Counter) -> Option<()> {
        let (sim, mailbox) = (&mut *self.trace.sim, &*self.trace.cache.mailbox);
        let (decoded, progress) = (&sim.code[self.site], self.trace.progress);
        let (cell, more, now) = match counter {
            Counter::Cycles if !self.noise.fetch => {
                let step =
                    sim.ledger.step_for(decoded, sim.hart.position.pipeline, Outcome::default());
                let delay = self.handler.delay
                    + self.noise.fetch_delay
                    + u64::from(sim.ledger[step].issue_delay);
                (
                    &raw const mailbox.deadline,
                    u64::from(progress.cycles) + delay,
                    sim.ledger.cycles() + delay,
                )
            }
            Counter::Instructions => {
                let more = u64::from(progress.instructions) + budget::UNRETIRED;
                (&raw const mailbox.instructions, more, sim.ledger.instructions())
            }
            _ => return None,
        };
        let (builder, budget) = (self.builder(), Operand::Slot(BUDGET));
        let fresh = builder.free;
        let unspent = match counter {
            Counter::Cycles => builder.binary(
                BinaryOp::ShiftRightSigned,
                64,
                budget,
                Operand::Const(budget::SHIFT.into()),
            ),
            _ => builder.binary(BinaryOp::And, 32, budget, Operand::Const(budget::UNRETIRED)),
        };
        let end = builder.load(Place::of(8, 0), address_of(cell), ZERO);
        let at_start = builder.binary(BinaryOp::Sub, 64, end, unspent);
        let value = builder.binary(BinaryOp::Add, 64, at_start, Operand::Const(more));
        self.assign(to, value, fresh);
        self.try_write(to, now);
        Some(())
    }

    fn repeat(
        &mut self,
        carried: &[Slot],
        test: &[Op],
        condition: Operand,
        body: &[Op],
    ) -> Option<()> {
        let go_round = |this: &mut Self, kind| {
            let builder = this.builder();
            carried
                .iter()
                .for_each(|&slot| builder.push(Kind::Save, [Operand::Slot(slot), ZERO, ZERO]));
            builder.push(kind, [ZERO; 3]);
            builder.forget_all();
        };
        let write = |this: &mut Self, ops: &[Op]| {
            let is_repeatable = |op: &Op| {
                !may_be_guarded(op)
                    && !matches!(op, Op::Hold { .. } | Op::Jump { .. } | Op::SetContext { .. })
            };
            ops.iter().try_for_each(|op| is_repeatable(op).then(|| this.operation(op, false))?)
        };
        self.commit();
        go_round(self, Kind::Loop);
        write(self, test)?;
        let condition = self.read(condition).slot()?;
        let condition = self.builder().test(condition);
        self.builder().push(Kind::Break(condition), [ZERO; 3]);
        write(self, body)?;
        go_round(self, Kind::Repeat);
        Some(())
    }
}
