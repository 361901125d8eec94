//! The ways in which an instruction can end, each with its step through the pipeline.

use std::cmp::Reverse;

use coresweep_ir::{Op, Operand};
use coresweep_machine::timing::{BranchKind, Cause, Outcome, Predictor};
use coresweep_sim::{Decoded, Ledger, Position, Sim, SiteId, StateNumber, StepId};
use smallvec::{SmallVec, smallvec};

use crate::profile::Habits;

/// A target that is rarer than this is left to the table of all entries.
const RAREST_TARGET: u32 = 64;

#[derive(Clone)]
pub enum Ways {
    One(Way),
    /// The second for when the test holds.
    Fork(Test, Box<[Ways; 2]>),
}

#[derive(Clone)]
pub enum Test {
    /// The guard of the operation with this index.
    Guard(usize),
    /// Asks, and so trains, the branch predictor.
    Mispredicted {
        kind: BranchKind,
        jumps: bool,
        target: Target,
    },
    Crossed,
    HeldAtLeast(u8),
}

#[derive(Clone, PartialEq)]
pub enum Target {
    Known(u32),
    /// That of the jump with this index. The likely ones come first.
    Computed(usize, Vec<u32>),
}

#[derive(Clone)]
pub struct Way {
    pub step: StepId,
    /// With only the hold that is known beforehand.
    pub outcome: Outcome,
    pub target: Target,
    pub context: u64,
    pub pipeline: StateNumber,
    /// How often it has happened.
    pub count: u64,
    /// What an access that crosses a word's end adds, if that is all that it changes.
    pub surcharge: Vec<(Cause, u64)>,
}

impl Way {
    pub fn position(&self, pc: u32) -> Position {
        Position { pc, context: self.context, pipeline: self.pipeline }
    }

    pub fn surcharge_cycles(&self) -> u64 {
        self.surcharge.iter().map(|(_, cycles)| cycles).sum()
    }

    /// The positions that it is known to lead to.
    pub fn successors(&self) -> impl Iterator<Item = Position> {
        let targets = match &self.target {
            Target::Known(pc) => std::slice::from_ref(pc),
            Target::Computed(_, likely) => likely,
        };
        targets.iter().map(|&pc| self.position(pc))
    }
}

impl Ways {
    pub fn all(&self) -> SmallVec<[&Way; 4]> {
        match self {
            Ways::One(way) => smallvec![way],
            Ways::Fork(_, sides) => sides.iter().flat_map(Ways::all).collect(),
        }
    }

    pub fn count(&self) -> u64 {
        self.all().iter().map(|way| way.count).sum()
    }

    /// The position that always comes next, if there is one.
    pub fn onward(&self) -> Option<Position> {
        match self {
            Ways::One(way @ Way { target: Target::Known(pc), .. }) => Some(way.position(*pc)),
            _ => None,
        }
    }
}

struct Explorer<'a> {
    decoded: &'a Decoded,
    ledger: &'a mut Ledger,
    position: Position,
    habits: &'a Habits,
    /// For each operation, which of the shape's guards it has.
    guard_numbers: Vec<Option<usize>>,
    predictor: Option<(&'a mut Predictor, BranchKind)>,
    /// The least and the most that it can be held, as far as the pipeline can tell.
    held: (u8, u8),
    is_retimed: bool,
}

/// The holds of an instruction that are known beforehand.
pub fn fixed_holds(decoded: &Decoded) -> impl Iterator<Item = (Cause, u64)> {
    decoded.flat.ops.iter().filter_map(|op| match *op {
        Op::Hold { why, cycles: Operand::Const(cycles) } => {
            Some((decoded.cause_of(why), cycles.min(Decoded::LONGEST_HOLD)))
        }
        _ => None,
    })
}

/// Their sum.
pub fn fixed_hold(decoded: &Decoded) -> u64 {
    fixed_holds(decoded).map(|(_, cycles)| cycles).sum()
}

/// Caches are taken to hit; see [`retime`](crate::retime).
pub fn of(sim: &mut Sim, site: SiteId, position: Position, habits: &Habits) -> Ways {
    let decoded = &sim.code[site];
    let saturation = sim.ledger.saturation();
    let least = sim.ledger.saturated(fixed_hold(decoded));
    let (shape, layout) = (&habits.shape, sim.hart.isa.layout());
    let indices = (0..decoded.flat.ops.len()).filter(|_| shape.steers);
    let mut explorer = Explorer {
        decoded,
        ledger: &mut sim.ledger,
        position,
        habits,
        guard_numbers: indices
            .map(|index| shape.guard_number(&decoded.flat, index, layout))
            .collect(),
        is_retimed: sim.around.timing.times_memory(),
        predictor: sim.around.timing.predictor.as_mut().zip(decoded.branch_kind),
        held: (least, if shape.hold_varies { saturation } else { least }),
    };
    explorer.by_guards(&mut Vec::new())
}

impl Explorer<'_> {
    fn by_guards(&mut self, decided: &mut Vec<bool>) -> Ways {
        let Some(&index) = self.habits.shape.guards.get(decided.len()) else {
            return self.by_prediction(decided);
        };
        let sides = [false, true].map(|holds| {
            decided.push(holds);
            let ways = self.by_guards(decided);
            decided.pop();
            ways
        });
        Ways::Fork(Test::Guard(index), Box::new(sides))
    }

    fn by_prediction(&mut self, guards: &[bool]) -> Ways {
        let (mut jump, mut context) = (None, self.position.context);
        for (index, (op, number)) in
            self.decoded.flat.ops.iter().zip(&self.guard_numbers).enumerate()
        {
            match op {
                _ if number.is_some_and(|number| !guards[number]) => {}
                Op::Jump { target: Operand::Const(pc), .. } => {
                    jump = Some(Target::Known(*pc as u32))
                }
                Op::Jump { .. } => jump = Some(Target::Computed(index, self.likely_targets())),
                Op::SetContext { mask, value: Operand::Const(value), .. } => {
                    context = context & !mask | value
                }
                _ => {}
            }
        }
        let (jumps, guess) =
            (jump.is_some(), jump.clone().unwrap_or(Target::Known(self.decoded.likely_target)));
        let target = jump.unwrap_or(Target::Known(self.decoded.next_pc));
        let mispredicted = match (&mut self.predictor, &guess) {
            (None, _) => Ok(false),
            (Some((predictor, kind)), &Target::Known(pc)) if !predictor.learns() => {
                Ok(predictor.resolve(self.position.pc, *kind, jumps, pc))
            }
            (Some((_, kind)), _) => Err(Test::Mispredicted { kind: *kind, jumps, target: guess }),
        };
        let mut side = |mispredicted| {
            let outcome = Outcome { jumped: jumps, mispredicted, ..Outcome::default() };
            self.by_crossing(outcome, &target, context)
        };
        match mispredicted {
            Ok(known) => side(known),
            Err(test) => Ways::Fork(test, Box::new([false, true].map(side))),
        }
    }

    fn likely_targets(&self) -> Vec<u32> {
        let mut targets = self.habits.targets.clone();
        targets.sort_by_key(|&(_, count)| Reverse(count));
        let least = targets.first().map_or(0, |(_, count)| count / RAREST_TARGET);
        targets.into_iter().filter(|&(_, count)| count >= least).map(|(pc, _)| pc).collect()
    }

    fn by_crossing(&mut self, outcome: Outcome, target: &Target, context: u64) -> Ways {
        let may_cross = self.habits.accesses.iter().any(|access| access.is_misaligned);
        let mut side = |crossed| self.by_hold(Outcome { crossed, ..outcome }, target, context);
        if !may_cross {
            return side(false);
        }
        let sides = [false, true].map(side);
        self.merged(&sides).map_or_else(|| Ways::Fork(Test::Crossed, Box::new(sides)), Ways::One)
    }

    /// One way for an access whether it crosses or not, so that its block can go on.
    fn merged(&self, sides: &[Ways; 2]) -> Option<Way> {
        let [Ways::One(within), Ways::One(across)] = sides else { return None };
        let [less, more] = [within, across].map(|way| &self.ledger[way.step].stalls);
        let extra = more.iter().map(|(cause, n)| Some((cause, n.checked_sub(less[cause])?)));
        let mut surcharge: Vec<(Cause, u64)> = extra.collect::<Option<_>>()?;
        surcharge.retain(|&(_, cycles)| cycles > 0);
        let count = within.count + across.count;
        (within.pipeline == across.pipeline && !self.is_retimed).then(|| Way {
            count,
            surcharge,
            ..within.clone()
        })
    }

    /// Holds of neighbouring lengths that the pipeline treats alike share one way.
    fn by_hold(&mut self, outcome: Outcome, target: &Target, context: u64) -> Ways {
        let mut runs: Vec<(u8, Way)> = Vec::new();
        for held in self.held.0..=self.held.1 {
            let id = self.ledger.step_for(
                self.decoded,
                self.position.pipeline,
                Outcome { held, ..outcome },
            );
            let (step, ledger) = (&self.ledger[id], &*self.ledger);
            match runs.last_mut() {
                Some((_, way))
                    if (way.pipeline, &ledger[way.step].stalls) == (step.next, &step.stalls) =>
                {
                    way.count += step.count;
                }
                _ => {
                    let outcome = Outcome { held: self.held.0, ..outcome };
                    let (target, pipeline, count) = (target.clone(), step.next, step.count);
                    let (step, surcharge) = (id, Vec::new());
                    let way = Way { step, outcome, target, context, pipeline, count, surcharge };
                    runs.push((held, way));
                }
            }
        }
        // Misses have spread its runs over other states and holds.
        if self.is_retimed {
            let alike = |_, other| Outcome { held: 0, ..other } == outcome;
            let count = self.ledger.runs(self.decoded.site, alike).div_ceil(runs.len() as u64);
            runs.iter_mut().for_each(|(_, way)| way.count = count);
        }
        let longest_first = runs.into_iter().rev().map(|(from, way)| (from, Ways::One(way)));
        let fork = |(from, longer), (next_from, shorter)| {
            (next_from, Ways::Fork(Test::HeldAtLeast(from), Box::new([shorter, longer])))
        };
        longest_first.reduce(fork).expect("the range of holds is never empty").1
    }
}
