//! What one instruction does, read from the data flow that the engines run.

use coresweep_ir::BinaryOp::{Add, And, ShiftRight};
use coresweep_ir::{Flat, Op, Operand, Site, Slot, StateKind, Timing, flatten, mask};
use coresweep_spec::{InstructionId, Isa, Part, Style};
use rustc_hash::FxHashMap;

use crate::function::{Access, Function};
use crate::term::{Graph, Kind, Known, Term, Variable};

/// A register, numbered through all the core's files.
pub type Location = usize;
/// Holds a branch's outcome until it is acted on.
pub const CONDITION: Location = 63;
/// An input that stands for anything but a register.
const UNKNOWN: usize = 64;
/// The first of the inputs that stand for what a loop carries.
const CARRIED: usize = 65;
const MOST_ROUNDS: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub function: Function,
    /// Where its inputs come from, and where its results go.
    pub inputs: Vec<Location>,
    pub outputs: Vec<Location>,
    /// Sets of locations. They are right even if it is opaque.
    pub reads: u64,
    pub writes: u64,
    pub transfer: Option<Transfer>,
    /// It does something that `function` does not say.
    pub is_opaque: bool,
    pub reads_state: bool,
    pub writes_state: bool,
    pub calls_host: bool,
    pub may_trap: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub target: Target,
    /// The next instruction runs first.
    pub is_delayed: bool,
    /// But not if the branch is not taken.
    pub annuls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Fixed(u32),
    Register { location: Location, offset: u32 },
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub id: InstructionId,
    pub bits: u64,
}

impl Effect {
    /// Whether its function is all there is to it.
    pub fn is_transparent(&self) -> bool {
        !(self.is_opaque || self.reads_state || self.writes_state)
    }
}

impl Word {
    /// The instruction that begins with these four bytes, if the machine has it.
    pub fn of(isa: &Isa, bits: u32) -> Option<Word> {
        let (id, bits) = isa.decode(&coresweep_asm::to_bytes(isa, bits.into(), 4))?;
        Some(Word { id, bits })
    }

    pub fn length(self, isa: &Isa) -> u32 {
        isa[self.id].length
    }

    /// The same branch or jump, at `address` and to `target`, if that is in its reach.
    pub fn aimed(self, isa: &Isa, address: u32, target: u32) -> Option<Word> {
        let instruction = &isa[self.id];
        instruction.syntax.parts.iter().find_map(|part| {
            let Part::Field(number, style) = part else { return None };
            let field = &instruction.encoding.fields[*number];
            let value = match style {
                Style::Relative(bias) => i64::from(target.wrapping_sub(address) as i32) - bias,
                Style::Address => {
                    let page = u64::from(address + instruction.length) & !mask(field.width());
                    i64::from(target) - page as i64
                }
                _ => return None,
            };
            let bits = self.bits & !field.insert(!0) | field.insert(value as u64);
            let fits = field.number(bits) == value && instruction.encoding.matches(bits);
            fits.then_some(Word { bits, ..self })
        })
    }

    fn flat(self, isa: &Isa, pc: u32, context: u64) -> Flat {
        let (body, next_pc) =
            (isa.instruction_body(self.id, self.bits), pc.wrapping_add(self.length(isa)));
        let instruction = Some((&*body, self.bits));
        let site = Site { pc, next_pc, context, instruction, timing: Timing::None, probing: None };
        flatten(isa, site, &isa.step_body(), &[])
    }
}

/// `nop` stands in its delay slot, to show what becomes of a branch.
pub fn lift(isa: &Isa, word: Word, pc: u32, nop: Word) -> Effect {
    let mut lifter = Lifter { isa, state: Progress::default() };
    lifter.run(&word.flat(isa, pc, 0).ops);
    let (mut is_delayed, mut annuls) = (false, false);
    for (guard, context) in std::mem::take(&mut lifter.state.contexts) {
        let slot = nop.flat(isa, pc.wrapping_add(word.length(isa)), context);
        (is_delayed, annuls) = (true, annuls || !slot.executes);
        let earlier = lifter.state.jump.take();
        lifter.run(&slot.ops);
        lifter.state.jump = lifter.state.jump.map(|(_, target)| (guard, target)).or(earlier);
    }
    lifter.finish(is_delayed, annuls)
}

struct Lifter<'a> {
    isa: &'a Isa,
    state: Progress,
}

#[derive(Clone, Default)]
struct Progress {
    effect: Effect,
    slots: FxHashMap<Slot, Term>,
    jump: Option<(Term, Term)>,
    contexts: Vec<(Term, u64)>,
    /// For each input from [`CARRIED`] on, its register if it has one, and its next value.
    carried: Vec<(Option<Location>, Term)>,
    /// How many of the accesses are the loop's.
    in_round: usize,
}

impl Lifter<'_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.state.effect.function.graph
    }

    fn is_state(&self, slot: Slot) -> bool {
        slot.0 < self.isa.layout().slot_count()
    }

    fn location(&self, slot: Slot) -> Option<Location> {
        let layout = self.isa.layout();
        let (id, index, _) = layout.owner(slot)?;
        let StateKind::Registers { first_bit, .. } = layout[id].kind else { return None };
        let is_own = self.isa.modules().iter().any(|it| it.is_family && it.states.contains(&id));
        let location = (first_bit + index) as Location;
        (is_own && layout[id].width == 32 && location < CONDITION).then_some(location)
    }

    fn read(&mut self, operand: Operand) -> Term {
        let slot = match operand {
            Operand::Const(value) => return self.graph().constant(value),
            Operand::Slot(slot) => slot,
        };
        if let Some(&term) = self.state.slots.get(&slot) {
            return term;
        }
        let location = self.location(slot);
        match location {
            Some(location) => self.state.effect.reads |= 1 << location,
            None => self.state.effect.reads_state = true,
        }
        self.graph().input(location.unwrap_or(UNKNOWN))
    }

    fn run(&mut self, ops: &[Op]) {
        for op in ops {
            let mut operands = Vec::new();
            if !matches!(op, Op::Loop { .. }) {
                op.clone().operands(|it| operands.push(self.read(*it)));
            }
            let result = self.operation(op, &operands);
            if let Some(slot) = op.destination() {
                let result = result.unwrap_or_else(|| self.graph().input(UNKNOWN));
                self.state.slots.insert(slot, result);
            }
        }
    }

    fn operation(&mut self, op: &Op, operands: &[Term]) -> Option<Term> {
        let Progress { effect, jump, contexts, .. } = &mut self.state;
        let Function { graph, accesses, .. } = &mut effect.function;
        match (op, operands) {
            (Op::Copy { .. }, &[a]) => return Some(a),
            (&Op::Unary { op, width, .. }, &[a]) => return Some(graph.unary(op, width, a)),
            (&Op::Binary { op, width, .. }, &[a, b]) => return Some(graph.binary(op, width, a, b)),
            (&Op::Extract { width, from, low, .. }, &[a]) => {
                let shifted = graph.by_constant(ShiftRight, from, a, low.into());
                return Some(graph.low_bits(shifted, width));
            }
            (&Op::SignExtend { width, from, .. }, &[a]) => {
                return Some(graph.sign_extend(a, from, width));
            }
            (Op::Select { .. }, &[condition, a, b]) => return Some(graph.select(condition, a, b)),
            (Op::Lookup { table, .. }, _) => {
                let width = if table.iter().all(|it| it >> 32 == 0) { 32 } else { 64 };
                return Some(graph.make(Kind::Lookup(table.clone()), width, operands));
            }
            (Op::Load { access, .. } | Op::Store { access, .. }, &[guard, address, ..])
                if access.space == Isa::CODE =>
            {
                let (width, stored) = (access.width, operands.get(2).copied());
                accesses.push(Access { guard, address, width, stored });
                let loaded = Variable::Loaded(accesses.len() - 1);
                return Some(graph.variable(loaded, Known::any(width)));
            }
            (Op::Jump { .. }, &[guard, target]) if jump.is_none() => *jump = Some((guard, target)),
            (&Op::SetContext { value: Operand::Const(value), .. }, &[guard, _]) => {
                contexts.extend((value != 0).then_some((guard, value)));
            }
            (Op::Endless { .. }, _) => {}
            (Op::Raise { .. } | Op::Stop { .. }, _) => effect.may_trap = true,
            (Op::Host { .. }, _) => (effect.calls_host, effect.is_opaque) = (true, true),
            (Op::Loop { carried, test, condition, body }, _) => {
                let before = self.state.clone();
                if self.unroll(test, *condition, body).is_none() {
                    self.state = before;
                    if self.repeat(carried, test, *condition, body).is_none() {
                        self.touch_all(true);
                    }
                }
            }
            (&(Op::ReadIndexed { first, .. } | Op::WriteIndexed { first, .. }), _) => {
                (effect.is_opaque, effect.reads_state) = (true, true);
                self.touch_all(self.location(first).is_some());
            }
            _ => effect.is_opaque = true,
        }
        None
    }

    fn touch_all(&mut self, may_have: bool) {
        if may_have {
            let effect = &mut self.state.effect;
            (effect.reads, effect.writes, effect.is_opaque) = (!0, !0, true);
        }
    }

    fn test(&mut self, test: &[Op], condition: Operand) -> Term {
        self.run(test);
        self.read(condition)
    }

    fn unroll(&mut self, test: &[Op], condition: Operand, body: &[Op]) -> Option<()> {
        for _ in 0..MOST_ROUNDS {
            let goes_on = self.test(test, condition);
            if self.graph().value(goes_on)? == 0 {
                return Some(());
            }
            self.run(body);
        }
        None
    }

    /// Reads a loop whose rounds are all alike, apart from a count that bounds them.
    fn repeat(&mut self, slots: &[Slot], test: &[Op], again: Operand, body: &[Op]) -> Option<()> {
        let states = body.iter().filter_map(Op::destination).filter(|&it| self.is_state(it));
        let mut slots: Vec<Slot> = states.chain(slots.iter().copied()).collect();
        slots.sort();
        slots.dedup();
        let Progress { effect, slots: values, carried, .. } = &mut self.state;
        let graph = &mut effect.function.graph;
        let is_count = |slot: &Slot| values.get(slot).is_some_and(|&it| graph.value(it).is_some());
        let (counts, data): (Vec<Slot>, Vec<Slot>) = slots.into_iter().partition(is_count);
        for slot in &data {
            let register = match values.get(slot).map(|&it| &graph[it].kind) {
                Some(&Kind::Variable(Variable::Input(it))) if it < UNKNOWN => Some(it),
                Some(_) => return None,
                None => None,
            };
            carried.push((register, graph.input(CARRIED + carried.len())));
        }
        let starts: Vec<Term> = carried.iter().map(|it| it.1).collect();
        let (yes, no) = (graph.constant(1), graph.constant(0));
        let is_first = effect.function.accesses.is_empty() && !effect.function.repeats;
        (is_first && self.test(test, again) == yes).then_some(())?;
        let mut first = None;
        for _ in 0..MOST_ROUNDS {
            self.state.slots.extend(data.iter().copied().zip(starts.iter().copied()));
            self.state.effect.function.accesses.clear();
            self.run(test);
            self.run(body);
            let goes_on = self.test(test, again);
            let Progress { effect, slots, carried, .. } = &mut self.state;
            let nexts: Vec<Term> = data.iter().map(|it| slots[it]).collect();
            let round = (nexts, effect.function.accesses.clone());
            let (usual, condition) = first.get_or_insert((round.clone(), goes_on));
            (*usual == round && [*condition, no].contains(&goes_on)).then_some(())?;
            if goes_on == no {
                carried.iter_mut().zip(round.0).for_each(|(it, next)| it.1 = next);
                (effect.function.condition, effect.function.repeats) = (Some(*condition), true);
                self.state.in_round = round.1.len();
                return Some(());
            }
            for slot in &counts {
                if slots[slot] == goes_on {
                    slots.insert(*slot, yes);
                }
                effect.function.graph.value(slots[slot])?;
            }
        }
        None
    }

    fn finish(mut self, is_delayed: bool, annuls: bool) -> Effect {
        let mut written: Vec<(Slot, Term)> = self.state.slots.clone().into_iter().collect();
        written.sort();
        for (slot, term) in written {
            let (location, is_state) = (self.location(slot), self.is_state(slot));
            let effect = &mut self.state.effect;
            effect.writes_state |= is_state && location.is_none() && !is_delayed;
            if let Some(location) = location {
                effect.writes |= 1 << location;
                effect.outputs.push(location);
                effect.function.results.push(term);
            }
        }
        let Progress { mut effect, jump, carried, in_round, .. } = self.state;
        if let Some((guard, target)) = jump {
            let graph = &effect.function.graph;
            effect.transfer =
                Some(Transfer { target: target_of(graph, target), is_delayed, annuls });
            effect.is_opaque |= effect.function.repeats;
            effect.function.condition = Some(guard).filter(|&it| graph.value(it).is_none());
        } else {
            // The check of a jump's alignment is the only trap that a rewrite cannot meet.
            effect.is_opaque |= effect.may_trap;
        }
        let (function, inputs) = effect.function.canonical();
        if function.repeats {
            let results = || effect.outputs.iter().copied().zip(effect.function.results.clone());
            let goes_back = |&(register, next): &(Option<Location>, Term)| {
                register.is_some_and(|register| results().any(|it| it == (register, next)))
            };
            let is_sound = |&input: &usize| match input.checked_sub(CARRIED) {
                Some(number) => goes_back(&carried[number]),
                None => !effect.outputs.contains(&input),
            };
            effect.is_opaque |= !inputs.iter().all(is_sound) || function.accesses.len() != in_round;
        }
        let location = |input: usize| match input.checked_sub(CARRIED) {
            Some(number) => carried[number].0.unwrap_or(UNKNOWN),
            None => input,
        };
        Effect { function, inputs: inputs.into_iter().map(location).collect(), ..effect }
    }
}

fn target_of(graph: &Graph, term: Term) -> Target {
    // A mask only clears the bits that no instruction's address has.
    let aligned = graph.with_constant(term, And).filter(|it| it.1 | 3 == 0xffff_ffff);
    let term = aligned.map_or(term, |it| it.0);
    let (base, offset) = graph.with_constant(term, Add).unwrap_or((term, 0));
    match graph[base].kind {
        Kind::Constant(address) => Target::Fixed(address as u32),
        Kind::Variable(Variable::Input(location)) if location < UNKNOWN => {
            Target::Register { location, offset: offset as u32 }
        }
        _ => Target::Unknown,
    }
}
