//! Writes a trace while the reference engine runs it.
//!
//! Each instruction is first tried without its effects, to see which way it is about to go, and is
//! written for that way alone, behind guards. The reference engine then runs it, and says what it
//! cost. So a trace is straight code whose cost is known, and it holds no rule of the pipeline.

mod accesses;
mod caches;
mod coverage;
mod groups;
mod handlers;
mod instruction;
mod noise;
mod operations;
mod pools;
mod prediction;

use coresweep_ir::{BinaryOp, Operand, Slot};
use coresweep_machine::timing::Outcome;
use coresweep_sim::{Charge, Position, Sim, SiteId, StepId, Stop};
use coverage::Coverage;
use instruction::Instruction;

use crate::budget;
use crate::builder::address_of;
use crate::cache::Cache;
use crate::entries::Entries;
use crate::exit::{Ending, Exit, Finished, Progress, Verdict, Why};
use crate::lir::{BUDGET, Condition, Kind, Operation, Place, Size, ZERO};

pub struct Recorder<'a> {
    pub sim: &'a mut Sim,
    pub cache: &'a mut Cache,
    /// All that has run since the budget and a counter were last charged: the path to the exit that
    /// this trace begins at, and then this trace.
    path: Charge,
    pub progress: Progress,
    /// Where the current instruction begins.
    position: Position,
    /// What the exit that this trace begins at has to say of its first instruction.
    depth: u8,
    settled: u16,
    /// The trace has booked an instruction.
    pub has_concluded: bool,
    coverage: Coverage,
    groups: Vec<groups::Group>,
    /// Lines of code that are certain to have been used last in their sets.
    fetched: Vec<u32>,
    /// In a pool, the last byte that was fetched.
    fetched_until: Option<u32>,
}

/// What has become of an instruction.
pub enum Recorded {
    /// It has run, and the trace can go on.
    Plain,
    /// It has run, and the trace has ended.
    Last,
    /// It is not for compiled code, and has not run.
    Refused,
    /// It has run, but the trace is of no use.
    Spoilt(Option<Stop>),
}

impl<'a> Recorder<'a> {
    /// Begins a trace where the hart is, or at an exit that has just been taken.
    pub fn new(sim: &'a mut Sim, cache: &'a mut Cache, exit: Option<u32>) -> Recorder<'a> {
        cache.builder.insts.clear();
        cache.builder.forget_all();
        let exit = exit.map(|it| &cache.exits[it as usize]);
        Recorder {
            path: exit.map_or_else(Charge::default, |it| cache.path_to(it)),
            progress: exit.map_or_else(Progress::default, |it| it.progress),
            position: exit.map_or(sim.hart.position, |it| it.position),
            depth: exit.map_or(0, |it| it.depth + 1),
            settled: if let Some(&Exit { why: Why::Differs { settled }, .. }) = exit {
                settled
            } else {
                0
            },
            coverage: Coverage::new(exit.map_or(0, |it| it.covered)),
            has_concluded: false,
            groups: Vec::new(),
            fetched: Vec::new(),
            fetched_until: None,
            sim,
            cache,
        }
    }

    /// Records and runs the instruction that the hart is at, or the interrupt that takes its place.
    pub fn instruction(&mut self, site: SiteId, is_interrupt: bool) -> Recorded {
        self.position = self.sim.hart.position;
        self.guard_budget();
        let (insts, exits) = (self.cache.builder.begin(), self.cache.exits.len());
        let Some(ending) = Instruction::write(self, site, is_interrupt) else {
            self.cache.builder.take_back(insts);
            self.cache.exits.truncate(exits);
            return Recorded::Refused;
        };
        let stop = step(self.sim).err();
        let record = self.sim.record();
        let Some((_, step)) = record.step.filter(|_| stop.is_none()) else {
            return Recorded::Spoilt(stop);
        };
        let held = record.holds.iter().map(|(_, cycles)| cycles).sum::<u64>() - ending.fixed_hold;
        debug_assert!(held == 0 || ending.held.is_some(), "a hold has been overlooked");
        debug_assert_eq!(ending.outcome.crossed, record.outcome.crossed);
        let ending = Ending { outcome: record.outcome, ..ending };
        self.cover(self.sim.ledger[step].interrupt_window);
        self.progress.holds = self.path.holds.len() as u32;
        self.progress.cycles += ending.fixed_hold as u32;
        self.conclude(Finished { ending, step, held })
    }

    /// Adds an instruction's step to the path, behind guards that its outcome is as it was.
    pub fn conclude(&mut self, Finished { ref ending, step, held }: Finished) -> Recorded {
        if held > budget::LONGEST_HOLD {
            return Recorded::Spoilt(None);
        }
        self.cache.builder.free = ending.free;
        if let Some(verdict) = ending.verdict {
            let recorded = match verdict {
                Verdict::Mispredicted(_) => ending.outcome.mispredicted.into(),
                Verdict::Elsewhere(_) => ending.outcome.elsewhere.into(),
                Verdict::Detours(_) => {
                    u64::from(ending.outcome.detours.0) << 1
                        | u64::from(ending.outcome.mispredicted)
                }
            };
            self.cache.builder.compare(
                Size::Word,
                Operand::Slot(verdict.slot()),
                Operand::Const(recorded),
            );
            self.guard_ending(Condition::Equal, ending);
        }
        if let Some(slot) = ending.held {
            self.spend_hold(slot, ending, step, held);
        }
        if ending.sets_alarm {
            self.lose_coverage();
        }
        self.path.steps.push(step);
        self.has_concluded = true;
        let step = &self.sim.ledger[step];
        self.progress.steps += 1;
        self.progress.cycles += step.cycles;
        self.progress.instructions += u32::from(step.retires);
        (self.depth, self.settled, self.position) = (0, 0, self.sim.hart.position);
        match ending.next_pc {
            Operand::Const(_) => Recorded::Plain,
            Operand::Slot(target) => {
                self.jump_to(target);
                Recorded::Last
            }
        }
    }

    /// Guards that a hold is one of those that give this step, and takes it from the budget.
    fn spend_hold(&mut self, slot: Slot, ending: &Ending, step: StepId, held: u64) {
        let (decoded, ledger) = (&self.sim.code[ending.site], &mut self.sim.ledger);
        let (saturation, recorded) = (ledger.saturation(), ending.outcome.held);
        let is_alike = &mut |held: &u8| {
            let outcome = Outcome { held: *held, ..ending.outcome };
            let other = ledger.step_for(decoded, self.position.pipeline, outcome);
            ledger[other].is_like(&ledger[step])
        };
        // Most holds have always the same length, so others are looked at only once one has differed.
        let (mut least, mut most) = (recorded, recorded);
        if self.depth > 0 {
            least = (0..recorded).rev().take_while(&mut *is_alike).last().unwrap_or(least);
            most = (recorded..=saturation).skip(1).take_while(is_alike).last().unwrap_or(most);
        }
        let beyond_fixed = |total: u8| u64::from(total).saturating_sub(ending.fixed_hold);
        let least = beyond_fixed(least);
        let most = if most == saturation { budget::LONGEST_HOLD } else { beyond_fixed(most) };
        debug_assert!((least..=most).contains(&held));

        let builder = &mut self.cache.builder;
        let above = builder.binary(BinaryOp::Sub, 64, Operand::Slot(slot), Operand::Const(least));
        builder.compare(Size::Long, above, Operand::Const(most - least + 1));
        self.guard_ending(Condition::Less, ending);
        if most > 0 {
            let shift = Operand::Const(budget::SHIFT.into());
            let cost =
                self.cache.builder.binary(BinaryOp::ShiftLeft, 64, Operand::Slot(slot), shift);
            self.change_budget(BinaryOp::Sub, cost);
            self.lose_coverage();
        }
    }

    fn change_budget(&mut self, op: BinaryOp, amount: Operand) {
        let builder = &mut self.cache.builder;
        if let Operand::Slot(changed) = builder.binary(op, 64, Operand::Slot(BUDGET), amount)
            && let Some(last) = builder.insts.last_mut().filter(|it| it.to == Some(changed))
        {
            last.to = Some(BUDGET);
        }
    }

    /// Leaves by a new exit unless the condition holds, or else always. `kept` is there for the exit.
    fn guard(&mut self, condition: Option<Condition>, why: Why, kept: [Operand; 3]) {
        self.cache.builder.push(Kind::Guard(condition, self.cache.exits.len() as u32), kept);
        self.cache.add_exit(why, self.position, self.progress, self.depth);
    }

    fn guard_ending(&mut self, condition: Condition, ending: &Ending) {
        let [held, verdict] = [ending.held, ending.verdict.map(Verdict::slot)]
            .map(|it| it.map_or(ZERO, Operand::Slot));
        self.guard(
            Some(condition),
            Why::Retimed(Box::new(*ending)),
            [held, verdict, ending.next_pc],
        );
    }

    /// Adds to a new counter, each unit of which stands for `charge`.
    fn count(&mut self, charge: Charge, units: Operand) {
        let counter = self.cache.counters.push_mut(self.sim.ledger.add_counter(charge));
        let cell = Operand::Const(address_of(counter.cell().as_ptr()));
        self.cache.builder.act(Operation::Count, [cell, units, ZERO]);
    }

    /// Books the path.
    fn settle(&mut self) {
        self.lose_coverage();
        let Progress { cycles, instructions, holds, .. } = std::mem::take(&mut self.progress);
        self.path.holds.truncate(holds as usize);
        self.count(self.path.clone(), Operand::TRUE);
        let cost = budget::cost(cycles.into(), instructions.into());
        self.change_budget(BinaryOp::Sub, Operand::Const(cost));
    }

    /// Ends the trace where the hart is.
    pub fn end(&mut self) -> Recorded {
        self.position = self.sim.hart.position;
        self.settle();
        self.guard(None, Why::Ended, [ZERO; 3]);
        Recorded::Last
    }

    fn jump_to(&mut self, target: Slot) {
        self.settle();
        let length = self.cache.builder.state_slots;
        self.cache.builder.push(Kind::Sync { first: Slot(0), length }, [ZERO; 3]);
        let Cache { builder, entries, .. } = self.cache;
        let (table, mode) =
            (address_of(entries.table()), Operand::Const(entries.mode(self.position)));
        let key = builder.binary(BinaryOp::Add, 64, Operand::Slot(target), mode);
        let index = builder.binary(BinaryOp::And, 32, key, Operand::Const(Entries::INDEX_MASK));
        builder.compare_at(Place::element(8, 0), table, index, key);
        self.guard(
            Some(Condition::Equal),
            Why::Jumped(target),
            [Operand::Slot(target), ZERO, ZERO],
        );
        let code = self.cache.builder.load(Place::element(8, 8), table, index);
        self.cache.builder.act(Operation::Jump, [code, ZERO, ZERO]);
    }

    /// The path of a trace that has ended.
    pub fn into_path(self) -> Charge {
        self.path
    }
}

/// Interprets one instruction. The dispatcher's loop has the other copy of this.
#[inline(never)]
pub fn step(sim: &mut Sim) -> Result<(), Stop> {
    let site = sim.site();
    sim.step_packed(site)
}
