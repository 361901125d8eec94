//! Finds loops by watching them go round, and keeps the rounds that each most often makes.
//!
//! A loop is a direct jump backwards, and a round is all that runs from one taking of it to the next.

use std::collections::VecDeque;
use std::rc::Rc;

use coresweep_program::SymbolKind;
use coresweep_sim::ProfileRow;
use coresweep_sim::observers::Executed;
use coresweep_trace::{Flow, Passage, Stager};
use rustc_hash::FxHashMap;

/// In instructions.
pub const LONGEST_ROUND: usize = 4096;
const MOST_DRAWN: usize = 240;
/// Of a run without loops.
const FIRST_DRAWN: usize = 48;
const MOST_LOOPS: usize = 2048;
/// Of each loop.
const MOST_KINDS: usize = 4;

#[derive(Clone)]
pub struct Round {
    /// How often one of this many instructions and cycles was seen.
    times: u64,
    pub instructions: usize,
    pub cycles: i64,
    /// Without inner loops: those of the instructions that ran once.
    own_cycles: i64,
    /// In order, each with how often it ran.
    pub addresses: Vec<(u32, u64)>,
    /// Its first instructions. If those are all, the first of the next round follows.
    pub passages: Vec<Rc<Passage>>,
}

pub struct HotLoop {
    /// The target of its jump, and that jump.
    pub ends: [u32; 2],
    pub round: Round,
}

#[derive(Default)]
struct Loop {
    /// The number of the instruction that its last round began with.
    began: Option<u64>,
    kinds: Vec<Round>,
}

#[derive(Default)]
pub struct Loops {
    stager: Stager,
    /// The latest instructions, with no gap between them, and how many have come before those.
    recent: VecDeque<Rc<Passage>>,
    forgotten: u64,
    /// Where the last instruction was, if it jumped back.
    jump: Option<u32>,
    all: FxHashMap<[u32; 2], Loop>,
    pub first: Vec<Rc<Passage>>,
}

impl Round {
    /// `rows` end with the first instruction of the next.
    fn new(rows: Vec<Rc<Passage>>, cycles: i64) -> Round {
        let instructions = rows.len() - 1;
        let mut booked = Vec::from_iter(rows[..instructions].iter().map(|it| it.booked));
        booked.sort_unstable_by_key(|it| it.what);
        let groups = || booked.chunk_by(|a, b| a.what == b.what);
        Round {
            times: 1,
            instructions,
            cycles,
            own_cycles: groups().filter(|it| it.len() == 1).map(|it| it[0].to - it[0].from).sum(),
            addresses: groups().map(|it| (it[0].what, it.len() as u64)).collect(),
            passages: rows.into_iter().take(MOST_DRAWN).collect(),
        }
    }
}

impl Loop {
    fn usual(&self) -> Option<&Round> {
        self.kinds.iter().max_by_key(|it| it.times)
    }

    fn seen_cycles(&self) -> u64 {
        self.usual().map_or(0, |it| it.times * it.own_cycles as u64)
    }
}

/// A loop in assembly may well go back to a label, but not to the start of another declared function.
fn is_tail_call(&Executed { sim, decoded, .. }: &Executed) -> bool {
    let program = sim.program();
    let entered = program.function_at(sim.pc()).filter(|it| !it.range.contains(&decoded.pc));
    let symbol = entered
        .filter(|it| it.range.start == sim.pc())
        .and_then(|it| program.symbols.get(&it.name));
    symbol.is_some_and(|it| it.kind == SymbolKind::Function)
}

impl Loops {
    pub fn see(&mut self, executed: &Executed, flow: Flow, counts: bool) {
        let follows = self.recent.back().is_some_and(|it| it.booked.to == executed.start as i64);
        if !follows || !counts {
            (self.forgotten, self.jump) = (self.forgotten + self.recent.len() as u64, None);
            self.recent.clear();
        }
        if !counts {
            return;
        }
        let (passage, pc) = (Rc::new(self.stager.place(executed)), executed.decoded.pc);
        if self.forgotten == 0 && self.first.len() < FIRST_DRAWN {
            self.first.push(passage.clone());
        }
        self.recent.push_back(passage);
        if self.recent.len() > LONGEST_ROUND + 1 {
            self.recent.pop_front();
            self.forgotten += 1;
        }
        let goes_back = flow == Flow::Direct && executed.sim.pc() <= pc && !is_tail_call(executed);
        if let Some(jump) = std::mem::replace(&mut self.jump, goes_back.then_some(pc)) {
            self.end_round([pc, jump]);
        }
    }

    fn end_round(&mut self, ends: [u32; 2]) {
        if self.all.len() == MOST_LOOPS && !self.all.contains_key(&ends) {
            let mean = self.all.values().map(Loop::seen_cycles).sum::<u64>() / MOST_LOOPS as u64;
            self.all.retain(|_, it| it.seen_cycles() > mean);
        }
        let (last, Loop { began, kinds }) =
            (self.recent.len() - 1, self.all.entry(ends).or_default());
        let began = began.replace(self.forgotten + last as u64);
        let Some(first) = began.and_then(|it| it.checked_sub(self.forgotten)).map(|it| it as usize)
        else {
            return;
        };
        let cycles = self.recent[last].booked.from - self.recent[first].booked.from;
        if let Some(kind) =
            kinds.iter_mut().find(|it| (it.instructions, it.cycles) == (last - first, cycles))
        {
            kind.times += 1;
            return;
        }
        kinds.sort_by_key(|it| std::cmp::Reverse(it.times));
        kinds.truncate(MOST_KINDS - 1);
        kinds.push(Round::new(self.recent.range(first..).cloned().collect(), cycles));
    }

    /// The one with the most cycles in a whole profile, apart from those of loops inside it.
    pub fn hottest(&self, profile: &[ProfileRow]) -> Option<HotLoop> {
        let weight = |ends: [u32; 2], round: &Round| {
            let rounds = |address: u32| {
                let all = profile.binary_search_by_key(&address, |it| it.address).ok()?;
                let each = round.addresses.binary_search_by_key(&address, |it| it.0).ok()?;
                Some(profile[all].executions / round.addresses[each].1)
            };
            ends.map(rounds).into_iter().min().flatten().unwrap_or(0) * round.own_cycles as u64
        };
        let usual = self.all.iter().filter_map(|(&ends, it)| Some((ends, it.usual()?)));
        let (ends, round) = usual.max_by_key(|&(ends, round)| (weight(ends, round), ends))?;
        Some(HotLoop { ends, round: round.clone() })
    }
}
