//! Turns a trace into host code in one pass. Host registers are a cache of slots and constants,
//! which writes back late and gives up what is needed last.

use coresweep_ir::{Operand, Slot, set_bits};

use crate::host::{self, Assembler, PRESERVED, REGISTERS, Source};
use crate::lir::{BUDGET, Inst, Kind, Operation};
use crate::liveness::{DEAD, Fate, KEPT, Liveness};

const COUNT: usize = REGISTERS.len();
const FREE: u32 = u32::MAX;
const CONSTANT: u32 = u32::MAX - 1;
/// A constant is taken to be wanted again this many insts after it was last.
const CONSTANT_REUSE: u32 = 24;

const MOST_PRELOADED: usize = COUNT - 3;

/// Which slot each register holds.
#[derive(Clone, Copy)]
pub struct Snapshot {
    slots: [u32; COUNT],
    /// A bit for each whose value is not in memory.
    dirty: u16,
}

impl Snapshot {
    pub const EMPTY: Snapshot = Snapshot { slots: [FREE; COUNT], dirty: 0 };

    /// Each slot that is not in memory, with the index of its register.
    pub fn unsaved(&self) -> impl Iterator<Item = (Slot, usize)> {
        set_bits(self.dirty.into()).map(|register| (Slot(self.slots[register]), register))
    }
}

struct Allocator<'a> {
    host: &'a mut Assembler,
    held: Snapshot,
    constants: [u64; COUNT],
    fates: [Fate; COUNT],
    /// A bit for each register that the current inst reads.
    locked: u16,
    now: u32,
}

/// Loads what a root reads first, and gives the registers that it then has. A trace that goes on to
/// the root brings them along, so a loop keeps its values in them.
pub fn preload(host: &mut Assembler, liveness: &Liveness, insts: &[Inst]) -> Snapshot {
    let mut held = Snapshot::EMPTY;
    for (register, slot) in liveness.first_reads(MOST_PRELOADED).into_iter().enumerate() {
        held.slots[register] = slot.0;
        let is_written = insts.iter().any(|it| it.to == Some(slot) && it.kind != Kind::Nothing);
        held.dirty |= u16::from(is_written) << register;
        host.reload(REGISTERS[register], slot);
    }
    held
}

/// The trace begins with the registers `held`, and if it ends by an exit, with those of `goal`.
/// `left` is told of each guard: its exit's number, where its jump is, and the registers there.
pub fn assemble(
    host: &mut Assembler,
    insts: &[Inst],
    liveness: &Liveness,
    [held, goal]: [Snapshot; 2],
    mut left: impl FnMut(u32, usize, Snapshot),
) {
    host.is_long = insts.len() > host::MOST_IN_SHORT_TRACE;
    let (constants, fates) = ([0; COUNT], [DEAD; COUNT]);
    let mut this = Allocator { host, held, constants, fates, locked: 0, now: 0 };
    for (register, slot) in held.slots.into_iter().enumerate() {
        this.foresee(register, if slot < CONSTANT { liveness.fate(Slot(slot)) } else { DEAD });
    }
    // For each loop that has begun, its start and then its way out.
    let mut loops = Vec::new();
    for (inst, fates) in insts.iter().zip(&liveness.fates) {
        match inst.kind {
            // The result can then take the place of the first input.
            Kind::Operation(operation @ Operation::Binary(op, _))
                if op.commutes() && fates[1] == DEAD && inst.inputs[1].slot().is_some() =>
            {
                let ([a, b, c], [x, y, z, result]) = (inst.inputs, *fates);
                this.operation(operation, &Inst { inputs: [b, a, c], ..*inst }, &[y, x, z, result])
            }
            Kind::Operation(operation) => this.operation(operation, inst, fates),
            Kind::Guard(condition, exit) => {
                if condition.is_none() {
                    this.conform(goal);
                }
                left(exit, this.host.branch(condition.map(|it| !it)), this.held);
                this.pass_inputs(inst, fates);
            }
            Kind::Sync { first, length } => this.empty(|it| it.wrapping_sub(first.0) < length),
            Kind::Save => this.empty(|it| inst.inputs[0] == Operand::Slot(Slot(it))),
            Kind::Loop => {
                this.empty(|_| true);
                loops.push(this.host.here());
            }
            Kind::Break(condition) => {
                this.empty(|_| true);
                loops.push(this.host.branch(Some(!condition)));
            }
            Kind::Repeat => {
                this.empty(|_| true);
                let [out, start] = [(); 2].map(|()| loops.pop().expect("the loop has begun"));
                let back = this.host.branch(None);
                this.host.aim(back, start);
                this.host.aim(out, this.host.here());
            }
            Kind::Nothing => {}
        }
        this.now += 1;
    }
}

impl Allocator<'_> {
    #[inline]
    fn operation(&mut self, operation: Operation, inst: &Inst, fates: &[Fate; 4]) {
        let registers = inst.inputs.map(|input| self.find(input));
        self.locked = registers.iter().flatten().fold(0, |set, it| set | 1 << it);
        let mut sources = [Source::Constant(0); 3];
        let mut first = None;
        for index in 0..3 {
            sources[index] = match inst.inputs[index] {
                Operand::Slot(BUDGET) => Source::Register(host::BUDGET),
                Operand::Const(value) if self.host.takes(operation, index, value) => {
                    Source::Constant(value)
                }
                input => {
                    let register = registers[index].unwrap_or_else(|| self.fetch(input));
                    let is_slot = input.slot().is_some();
                    self.fates[register] =
                        if is_slot { fates[index] } else { self.now + CONSTANT_REUSE };
                    first = first.or((index == 0 && is_slot).then_some(register));
                    Source::Register(REGISTERS[register])
                }
            };
        }
        for register in set_bits(self.locked.into()) {
            self.foresee(register, self.fates[register]);
        }
        if let Operation::Call(_) = operation {
            (PRESERVED..COUNT).for_each(|register| self.evict(register));
        }
        let to = inst.to.map(|slot| match slot {
            BUDGET => host::BUDGET,
            _ => REGISTERS[self.define(slot, first, fates[3])],
        });
        self.host.emit(operation, to, sources);
    }

    #[inline]
    fn find(&self, operand: Operand) -> Option<usize> {
        match operand {
            Operand::Slot(slot) => self.held.slots.iter().position(|&it| it == slot.0),
            Operand::Const(0) => None,
            Operand::Const(value) => (0..COUNT)
                .find(|&it| self.held.slots[it] == CONSTANT && self.constants[it] == value),
        }
    }

    fn fetch(&mut self, operand: Operand) -> usize {
        // An inst may have one input twice.
        if let Some(register) = self.find(operand) {
            return register;
        }
        let register = self.vacate();
        match operand {
            Operand::Slot(slot) => {
                self.host.reload(REGISTERS[register], slot);
                self.held.slots[register] = slot.0;
            }
            Operand::Const(value) => {
                self.host.copy(REGISTERS[register], Source::Constant(value));
                (self.held.slots[register], self.constants[register]) = (CONSTANT, value);
            }
        }
        self.locked |= 1 << register;
        register
    }

    /// Finds a register for a result: that of the first input, if it can be spared.
    #[inline]
    fn define(&mut self, slot: Slot, first: Option<usize>, fate: Fate) -> usize {
        if let Some(old) = self.find(Operand::Slot(slot)) {
            self.foresee(old, DEAD);
        }
        let is_spare = |&it: &usize| self.fates[it] >= KEPT && self.held.dirty >> it & 1 == 0;
        let register = first.filter(is_spare).unwrap_or_else(|| self.vacate());
        self.held.slots[register] = slot.0;
        self.held.dirty |= 1 << register;
        self.foresee(register, fate);
        register
    }

    #[inline]
    fn vacate(&mut self) -> usize {
        let worth = |register: usize| match self.fates[register] {
            _ if self.locked >> register & 1 == 1 => 0,
            DEAD => u64::MAX,
            // A constant that has not been wanted in time.
            fate if fate < self.now => u64::MAX - 1,
            fate => 2 * u64::from(fate) + u64::from(!self.held.dirty >> register & 1) + 1,
        };
        let register = (0..COUNT).rev().max_by_key(|&it| worth(it)).expect("a host has registers");
        self.evict(register);
        register
    }

    #[inline]
    fn evict(&mut self, register: usize) {
        self.save(register);
        self.foresee(register, DEAD);
    }

    #[inline]
    fn save(&mut self, register: usize) {
        if self.held.dirty >> register & 1 == 1 {
            self.host.spill(REGISTERS[register], Slot(self.held.slots[register]));
            self.held.dirty &= !(1 << register);
        }
    }

    fn conform(&mut self, goal: Snapshot) {
        for register in set_bits(self.held.dirty.into()) {
            if goal.unsaved().all(|(slot, _)| slot.0 != self.held.slots[register]) {
                self.save(register);
            }
        }
        let is_wrong =
            |held: &Snapshot, it: usize| ![FREE, held.slots[it]].contains(&goal.slots[it]);
        while let Some(any) = (0..COUNT).find(|&it| is_wrong(&self.held, it)) {
            // A register is best filled once what it holds has moved on.
            let is_vacant = |&it: &usize| {
                self.held.slots[it] >= CONSTANT || !goal.slots.contains(&self.held.slots[it])
            };
            let register =
                (0..COUNT).filter(|&it| is_wrong(&self.held, it)).find(is_vacant).unwrap_or(any);
            self.evict(register);
            let slot = Slot(goal.slots[register]);
            match self.find(Operand::Slot(slot)) {
                Some(from) => {
                    self.host.copy(REGISTERS[register], Source::Register(REGISTERS[from]));
                    self.foresee(from, DEAD);
                }
                None => self.host.reload(REGISTERS[register], slot),
            }
            self.held.slots[register] = slot.0;
        }
        self.held = goal;
    }

    fn empty(&mut self, is_meant: impl Fn(u32) -> bool) {
        for register in 0..COUNT {
            if is_meant(self.held.slots[register]) {
                self.evict(register);
            }
        }
    }

    fn pass_inputs(&mut self, inst: &Inst, fates: &[Fate; 4]) {
        for (input, &fate) in inst.inputs.iter().zip(fates) {
            if let Some(register) = input.slot().and_then(|_| self.find(*input)) {
                self.foresee(register, fate);
            }
        }
    }

    #[inline]
    fn foresee(&mut self, register: usize, fate: Fate) {
        self.fates[register] = fate;
        if fate == DEAD {
            self.held.slots[register] = FREE;
            self.held.dirty &= !(1 << register);
        }
    }
}
