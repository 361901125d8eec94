//! Code with branches that acts as one step: arms that meet again, or a loop of constant length.

use coresweep_ir::BinaryOp::{And, Or};

use crate::code::{Code, members};
use crate::function::Function;
use crate::lift::{CONDITION, Effect, Location};
use crate::term::{Import, Known, Term, Variable};

const MOST_IN_ARMS: usize = 24;
const MOST_IN_LOOP: usize = 48;
/// The instructions that a loop may run in all.
const MOST_UNROLLED: usize = 800;
const MOST_ACCESSES: usize = 4;

pub struct Compound {
    /// Each comes after those that lead to it, but for a loop's way back.
    pub members: Vec<usize>,
    pub exit: usize,
    pub effect: Effect,
}

fn may_be_inside(code: &Code, index: usize) -> bool {
    code.instructions.get(index).is_some_and(|it| it.is_free && !it.is_pinned && !it.is_marked)
}

/// The arms of the branch that takes effect after `fork`.
pub fn arms(code: &Code, fork: usize) -> Option<Compound> {
    let (mut members, mut open) = (Vec::new(), code.successors(fork).to_vec());
    while open.len() > 1 {
        let is_inside = |it: &usize| *it == fork || members.contains(it);
        let is_ready =
            |&it: &usize| may_be_inside(code, it) && code.predecessors(it).iter().all(is_inside);
        let next =
            open.remove(open.iter().position(is_ready).filter(|_| members.len() < MOST_IN_ARMS)?);
        members.push(next);
        open.extend(code.successors(next));
        open.sort_unstable();
        open.dedup();
    }
    let exit = *open.first().filter(|&&exit| exit > fork && !code.is_slot(exit))?;
    if members.is_empty() || !(fork + 1..exit).all(|it| members.contains(&it)) {
        return None;
    }
    let mut walk = Walk::new(code, &members, |_| None);
    let way = walk.start();
    walk.leave(fork, way);
    let effect = walk.until(exit, code.live_after(fork) | 1 << CONDITION)?;
    Some(Compound { members, exit, effect })
}

/// The loop that begins at `head`, if `constant` decides how often it runs.
pub fn unrolled(
    code: &Code,
    head: usize,
    constant: impl Fn(Location) -> Option<u64>,
) -> Option<Compound> {
    let last =
        *code.predecessors(head).last().filter(|&&it| (head..head + MOST_IN_LOOP).contains(&it))?;
    let (exit, members) = (code.after(last)?, Vec::from_iter(head..=last));
    let is_closed = |&member: &usize| {
        let mut from = code.predecessors(member).iter();
        may_be_inside(code, member)
            && from.all(|it| members.contains(it) || member == head && it + 1 == head)
            && code.successors(member).iter().all(|it| (head..=exit).contains(it))
    };
    members.iter().all(is_closed).then_some(())?;
    let mut walk = Walk::new(code, &members, constant);
    let way = walk.start();
    walk.open.push((head, way));
    let effect = walk.until(exit, code.live_before(head) & !(1 << CONDITION))?;
    Some(Compound { members, exit, effect })
}

/// One way through, and the registers at its end.
#[derive(Clone)]
struct Way {
    guard: Term,
    registers: Vec<Term>,
}

struct Walk<'a> {
    code: &'a Code,
    members: &'a [usize],
    function: Function,
    initial: Vec<Term>,
    open: Vec<(usize, Way)>,
    reads: u64,
    writes: u64,
}

impl<'a> Walk<'a> {
    fn new(
        code: &'a Code,
        members: &'a [usize],
        constant: impl Fn(Location) -> Option<u64>,
    ) -> Self {
        let effects = members.iter().map(|&it| &code.instructions[it].effect);
        let (reads, writes) = effects.fold((0, 0), |all, it| (all.0 | it.reads, all.1 | it.writes));
        let mut function = Function::default();
        let graph = &mut function.graph;
        let initial = (0..=CONDITION).map(|location| {
            match ((reads | writes | 1 << CONDITION) >> location & 1, constant(location)) {
                (0, _) => graph.constant(0),
                (_, Some(value)) => graph.constant(value),
                _ if location == CONDITION => {
                    graph.variable(Variable::Input(location), Known::any(1))
                }
                _ => graph.input(location),
            }
        });
        let initial = initial.collect();
        Walk { code, members, function, initial, open: Vec::new(), reads, writes }
    }

    fn start(&mut self) -> Way {
        Way { guard: self.function.graph.constant(1), registers: self.initial.clone() }
    }

    fn rank(&self, index: usize) -> usize {
        self.members.iter().position(|&it| it == index).unwrap_or(usize::MAX)
    }

    fn until(mut self, exit: usize, live: u64) -> Option<Effect> {
        for _ in 0..MOST_UNROLLED {
            let index = self.open.iter().map(|it| it.0).min_by_key(|&it| self.rank(it))?;
            let mut way = self.merge(index);
            if index == exit {
                let outputs: Vec<Location> = members(self.writes).collect();
                self.function.results = outputs.iter().map(|&it| way.registers[it]).collect();
                let (function, inputs) = self.function.canonical();
                let reads = (self.reads | self.writes | 1 << CONDITION) & live;
                let writes = self.writes;
                return Some(Effect {
                    function,
                    inputs,
                    outputs,
                    reads,
                    writes,
                    ..Effect::default()
                });
            }
            self.execute(index, &mut way);
            self.leave(index, way);
            let goes_back = self.open.iter().any(|it| self.rank(it.0) <= self.rank(index));
            if goes_back && self.open.len() > 1 || self.function.accesses.len() > MOST_ACCESSES {
                return None;
            }
        }
        None
    }

    fn merge(&mut self, index: usize) -> Way {
        let graph = &mut self.function.graph;
        let ways = self.open.extract_if(.., |it| it.0 == index).map(|it| it.1);
        let merged = ways.collect::<Vec<_>>().into_iter().rev().reduce(|others, way| {
            let pairs = way.registers.iter().zip(others.registers);
            let registers =
                pairs.map(|(&a, b)| if a == b { a } else { graph.select(way.guard, a, b) });
            Way {
                registers: registers.collect(),
                guard: graph.binary(Or, 32, way.guard, others.guard),
            }
        });
        let way = merged.expect("some way leads there");
        if self.open.is_empty() { Way { guard: graph.constant(1), ..way } } else { way }
    }

    fn execute(&mut self, index: usize, way: &mut Way) {
        let effect = &self.code.instructions[index].effect;
        let (Function { graph, accesses, .. }, own) = (&mut self.function, &effect.function);
        let (mut import, earlier, before) =
            (Import::new(&own.graph), accesses.len(), way.registers.clone());
        let mut copy = |graph: &mut _, term| {
            import.term(graph, term, &mut |graph, variable| match variable {
                Variable::Input(number) => Some(before[effect.inputs[number]]),
                Variable::Loaded(number) => {
                    let known = Known::any(own.accesses[number].width);
                    Some(graph.variable(Variable::Loaded(earlier + number), known))
                }
                Variable::Immediate(_) => None,
            })
        };
        for access in &own.accesses {
            let mut access = access.map(|it| copy(graph, it));
            access.guard = graph.binary(And, 32, way.guard, access.guard);
            accesses.push(access);
        }
        let results = effect.outputs.iter().copied().zip(own.results.iter().copied());
        for (location, term) in results.chain(own.condition.map(|it| (CONDITION, it))) {
            way.registers[location] = copy(graph, term);
        }
    }

    fn leave(&mut self, index: usize, way: Way) {
        let graph = &mut self.function.graph;
        let ways = match self.code.transfer_after(index) {
            None => vec![(index + 1, graph.constant(1))],
            Some((maker, _)) => {
                let target = maker.target().and_then(|it| self.code.index_of(it));
                let target = target.expect("a free branch leads to an instruction");
                let is_taken = if maker.is_conditional() {
                    way.registers[CONDITION]
                } else {
                    graph.constant(1)
                };
                vec![(target, is_taken), (index + 1, graph.negate(is_taken))]
            }
        };
        for (next, condition) in ways {
            let guard = graph.binary(And, 32, way.guard, condition);
            if graph.value(guard) != Some(0) {
                self.open.push((next, Way { guard, registers: way.registers.clone() }));
            }
        }
    }
}
