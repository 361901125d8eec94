//! Turns what a body says about time into notes. An operation runs at once: its ticks are only
//! counted, and told at its end.

use std::mem;

use super::{Flattener, Frame, Timing, Traced, Wide};
use crate::{Access, BinaryOp, Body, Log, Note, Op, Operand, Slot, Stmt, Value};

/// The ticks of the current operation.
#[derive(Clone, Copy)]
pub struct Clock {
    /// On the current path. Branches that tick alike thus leave no trace of their condition.
    pub ticks: Operand,
    detached: Operand,
    ticks_at_detach: Operand,
    is_staging: Operand,
}

impl Default for Clock {
    fn default() -> Clock {
        let none = Operand::FALSE;
        Clock { ticks: none, detached: none, ticks_at_detach: none, is_staging: none }
    }
}

impl Clock {
    pub fn is_detached(&self) -> bool {
        self.detached == Operand::TRUE
    }
}

impl Flattener<'_> {
    fn note(&mut self, note: Note, values: &[Traced]) {
        match self.site.timing {
            Timing::None => {}
            Timing::Notes => {
                let values = values.iter().flat_map(|it| it.wide.limbs.clone()).collect();
                self.build.ops.push(Op::Note { guard: self.guard, note, values });
            }
            Timing::Holds => self.hold_for(&note, values),
        }
    }

    /// A body with a clock of its own.
    pub(super) fn operation(&mut self, body: &Body, inputs: Vec<Traced>) -> Vec<Traced> {
        let (outer_clock, before) = (mem::take(&mut self.clock), self.hazards);
        self.hazards.in_extension |= body.is_added;
        let unit = body.busy_until.map(|state| self.library.layout()[state].name.as_str().into());
        let is_held = self.site.timing == Timing::Holds;
        if let Some(unit) = body.busy_until.filter(|&it| is_held && self.library.launches(it)) {
            let (guard, note) = (self.guard, Note::Join(unit));
            self.build.ops.push(Op::Note { guard, note, values: Vec::new() });
        }
        if let Some(unit) = Option::clone(&unit) {
            self.note(Note::Begin(unit), &[]);
        }
        if let Some(log) = body.log.filter(|_| is_held) {
            self.log(log, &inputs);
        }
        let outputs = match body.busy_until.filter(|_| is_held && body.is_launched) {
            Some(unit) => {
                self.launch(body, unit, inputs);
                Vec::new()
            }
            None => self.body(body, inputs),
        };

        let Clock { ticks, detached, ticks_at_detach, is_staging } = self.clock;
        let awaited = self.build.select(64, detached, ticks_at_detach, ticks);
        if unit.is_some() || body.is_counted || awaited != Operand::FALSE {
            self.timed_edge();
            let [earlier, now] = [before, self.hazards].map(|it| (it.usage.loads, it.usage.stores));
            let follows_accesses = detached != Operand::FALSE && earlier != now;
            let values = [awaited, ticks, is_staging].map(|it| Wide::narrow(64, it).into());
            self.note(Note::End { unit, is_counted: body.is_counted, follows_accesses }, &values);
        }
        self.clock = outer_clock;
        (self.hazards.mode, self.hazards.in_extension) = (before.mode, before.in_extension);
        outputs
    }

    fn log(&mut self, Log { first, access_bits }: Log, inputs: &[Traced]) {
        let before = self.snapshot(first, 64);
        let count = self.build.binary(BinaryOp::Add, 64, before, Operand::Const(1));
        let input = |index: usize| inputs.get(index).map_or(Operand::FALSE, |it| it.wide.low());
        let [access_bits, pc] = [access_bits, self.site.pc].map(|it| Operand::Const(it.into()));
        let values = [count, input(0), input(1), access_bits, pc];
        self.flat.is_placed = true;
        for (slot, value) in (first.0..).map(Slot).zip(values) {
            self.build.assign(self.guard, slot, 64, value);
        }
    }

    /// A statement that is no part of the data flow.
    pub(super) fn time(&mut self, frame: &Frame, stmt: &Stmt) {
        let Clock { ticks, detached, ticks_at_detach, is_staging } = self.clock;
        match stmt {
            Stmt::Tick => {
                self.edge(frame, stmt);
                self.clock.ticks = self.build.binary(BinaryOp::Add, 64, ticks, Operand::Const(1));
            }
            Stmt::Ticks(count) => {
                self.timed_edge();
                let count = frame.get(*count).wide.low();
                self.clock.ticks = self.build.binary(BinaryOp::Add, 64, ticks, count);
            }
            Stmt::Detach => {
                self.clock.ticks_at_detach =
                    self.build.select(64, detached, ticks_at_detach, ticks);
                self.clock.detached = self.build.or(detached, self.guard);
            }
            Stmt::Staging => self.clock.is_staging = self.build.or(is_staging, self.guard),
            Stmt::Stall(cycles) => self.note(Note::Stall, &frame.all(&[*cycles])),
            Stmt::Lag(cycles) => self.note(Note::Lag, &frame.all(&[*cycles])),
            Stmt::Class(class, values) => {
                self.flat.class = Some(class.name.clone());
                self.note(Note::Class(class.clone()), &frame.all(values));
            }
            Stmt::Hazards(mode) => self.hazards.mode = *mode,
            _ => {}
        }
    }

    /// Has an access charged, by the pipeline or else as it is made. Says whether it takes time.
    pub(super) fn time_access(&mut self, access: Access, address: &Traced) -> bool {
        let is_timed = !self.hazards.is_blind() && self.library.layout()[access.space].has_ram;
        let is_certain = self.flat.executes && self.guard == Operand::TRUE && !self.in_loop;
        if is_timed && !(is_certain && self.hazards.make_certain(access)) {
            self.note(Note::Access(access), std::slice::from_ref(address));
        }
        is_timed
    }

    fn timed_edge(&mut self) {
        if self.site.probing.is_some_and(|it| it.tells_time()) {
            self.build.ops.push(Op::Edge { guard: self.guard, held: vec![(0, self.clock.ticks)] });
        }
    }

    fn edge(&mut self, frame: &Frame, tick: &Stmt) {
        self.timed_edge();
        if let Some(probing) = self.site.probing.filter(|it| !it.tells_time()) {
            let limbs = |&(value, first): &(Value, u32)| {
                (first..).zip(frame.get(value).wide.limbs.iter().copied())
            };
            let held = probing.held(tick).iter().flat_map(limbs).collect();
            self.build.ops.push(Op::Edge { guard: self.guard, held });
        }
    }
}
