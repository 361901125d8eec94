//! The ways out of a block. Each counts itself and takes its cycles from the budget.

use coresweep_sim::Charge;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::pending::{Ending, Place};
use super::{Emitter, TRUSTED};
use crate::output::{Bail, Reason};
use crate::plan::{Block, Effort, Target, Test, Way, Ways};
use crate::runtime;

/// A side of a fork that is this much rarer than the other is moved out of its way.
const RARE: u64 = 8;

/// The end of a block.
struct Exit<'a> {
    block: &'a Block,
    ending: &'a Ending,
    /// Not zero if the block has to be retimed.
    differs: Option<Value>,
    fetches_differ: Option<Value>,
    /// How many of its ways have been written.
    written: u64,
}

fn captured(values: &[(usize, Value)], index: usize) -> Value {
    values.iter().find(|(at, _)| *at == index).expect("the plan names a jump or a context write").1
}

impl Emitter<'_, '_> {
    pub(super) fn count(&mut self, charge: Charge, times: Value) {
        let counter = self.ledger.add_counter(charge);
        let (base, offset) = self.place(counter.cell().as_ptr());
        self.output.counters.push(counter);
        let old = self.builder.ins().load(I64, TRUSTED, base, offset);
        let new = self.builder.ins().iadd(old, times);
        self.builder.ins().store(TRUSTED, new, base, offset);
    }

    pub(super) fn spend(&mut self, cycles: Value) {
        let budget = self.builder.use_var(self.budget);
        let left = self.builder.ins().isub(budget, cycles);
        self.builder.def_var(self.budget, left);
    }

    /// Leaves before an instruction. Rust books what the block has cost so far.
    pub(super) fn bail_if(&mut self, condition: Value, at: Place, reason: Reason) {
        self.rarely(condition, |this| {
            let number = this.constant(I64, this.output.bails.len() as u64);
            this.jump(this.exit, &[number]);
        });
        let trace = self.output.traces.len() - 1;
        self.output.bails.push(Bail { position: at.position, trace, index: at.index, reason });
    }

    pub(super) fn leave(&mut self, block: &Block, ending: &Ending) {
        let fetches_differ = self.fetches_differ(&block.instructions);
        let differs = self.either(self.data_differs, fetches_differ);
        self.ways(
            &block.last().ways,
            &mut Exit { block, ending, differs, fetches_differ, written: 0 },
        );
    }

    fn ways(&mut self, ways: &Ways, exit: &mut Exit) {
        let (test, sides) = match ways {
            Ways::One(way) => {
                self.way(way, exit);
                exit.written += 1;
                return;
            }
            Ways::Fork(test, sides) => (test, sides),
        };
        let labels = [(); 2].map(|()| self.builder.create_block());
        let least = if self.region.effort == Effort::Thorough { ways.count() / RARE } else { 0 };
        if let Test::Mispredicted { kind, jumps, target } = test
            && sides[1].count() < least
        {
            let target = self.target_in_mode(target, 0, exit.ending);
            self.skip_if_settled(exit.block.last().position.pc, *kind, *jumps, target, labels[0]);
        }
        let holds = self.test(test, exit);
        self.builder.ins().brif(holds, labels[1], &[], labels[0], &[]);
        for (side, label) in sides.iter().zip(labels) {
            match side.count() <= least {
                true => self.switch_to_cold(label),
                false => self.builder.switch_to_block(label),
            }
            self.ways(side, exit);
        }
    }

    fn test(&mut self, test: &Test, &Exit { block, ending, .. }: &Exit) -> Value {
        match test {
            Test::Guard(index) => captured(&ending.guards, *index),
            Test::Crossed => {
                ending.crossed.expect("it is planned only with an access that may cross")
            }
            Test::HeldAtLeast(least) => {
                let held = ending.varying_hold.expect("it is planned only with a hold that varies");
                let rest = u64::from(*least) - ending.fixed_hold;
                self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, held, rest as i64)
            }
            Test::Mispredicted { kind, jumps, target } => {
                let pc = self.constant(I64, block.last().position.pc.into());
                let target = self.target_in_mode(target, 0, ending);
                self.call(runtime::predictor(*kind, *jumps) as *const (), &[pc, target])
            }
        }
    }

    fn target_in_mode(&mut self, target: &Target, mode: u64, ending: &Ending) -> Value {
        match *target {
            Target::Known(pc) => self.constant(I64, mode + u64::from(pc)),
            Target::Computed(index, _) => {
                let target = self.convert(captured(&ending.targets, index), I64);
                self.builder.ins().iadd_imm_u(target, mode as i64)
            }
        }
    }

    fn way(&mut self, way: &Way, exit: &Exit) {
        match exit.differs {
            // Retiming is right in any case, and less to compile.
            Some(_) if way.count == 0 && self.region.effort == Effort::Lean => {
                return self.retime(way, exit);
            }
            Some(differs) => self.rarely(differs, |this| this.retime(way, exit)),
            None => {}
        }
        self.add_surcharge(exit.block.last(), way, exit.ending);
        let mut charge = self.charge.clone();
        charge.steps.push(way.step);
        let cycles = self.cycles + self.ledger[way.step].cycles;
        let [once, cost] = [1, cycles].map(|it| self.constant(I64, it));
        self.count(charge, once);
        self.spend(cost);
        // More than this is certain to be left.
        let before_last = exit.block.instructions.iter().rev().skip(1).map(|it| it.ways.all()[0]);
        let most = cycles + before_last.chain([way]).map(Way::surcharge_cycles).sum::<u64>();
        let left = exit.block.lead.checked_sub(most).filter(|_| !exit.block.last().hold_varies);
        self.go(way, left, exit.ending);
    }

    fn retime(&mut self, way: &Way, exit: &Exit) {
        let [number, zero] = [exit.written, 0].map(|it| self.constant(I64, it));
        let [fetches, data] = [exit.fetches_differ, self.data_differs]
            .map(|it| it.map_or(zero, |it| self.convert(it, I64)));
        let (trace, held) = (self.address(self.trace()), exit.ending.varying_hold.unwrap_or(zero));
        let cycles = self.call(runtime::retime as *const (), &[trace, number, held, fetches, data]);
        self.spend(cycles);
        let mode = self.read(&raw const self.trace().mode);
        self.rarely(mode, |this| {
            let target = this.target_in_mode(&way.target, 0, exit.ending);
            let key = this.builder.ins().iadd(mode, target);
            this.link_to(key);
        });
        self.go(way, None, exit.ending);
    }

    /// Goes to the way's target: directly if it is in this region, and otherwise through the table.
    fn go(&mut self, way: &Way, left: Option<u64>, ending: &Ending) {
        for next in way.successors() {
            let Some(&number) = self.region.numbers.get(&next) else { continue };
            let Target::Computed(index, _) = way.target else {
                return self.enter(number, left);
            };
            let target = captured(&ending.targets, index);
            let is_this = self.builder.ins().icmp_imm_u(IntCC::Equal, target, i64::from(next.pc));
            let [this, other] = [(); 2].map(|()| self.builder.create_block());
            self.builder.ins().brif(is_this, this, &[], other, &[]);
            self.builder.switch_to_block(this);
            self.enter(number, left);
            self.builder.switch_to_block(other);
        }
        if let Target::Known(pc) = way.target
            && let Some(cell) = self.output.links.cell(way.position(pc)).map(|it| it.as_ptr())
        {
            let cell = self.address(cell);
            return self.jump(self.follow, &[cell]);
        }
        let mode = self.output.links.key(way.position(0));
        let key = self.target_in_mode(&way.target, mode, ending);
        self.link_to(key);
    }

    /// Jumps to one of the region's blocks, or returns if the budget may not last through it.
    fn enter(&mut self, number: usize, left: Option<u64>) {
        let (block, label) = (&self.region.blocks[number], self.labels[number]);
        if left.is_some_and(|left| left >= block.lead) {
            return self.jump(label, &[]);
        }
        let (budget, short) = (self.builder.use_var(self.budget), self.builder.create_block());
        let lasts =
            self.builder.ins().icmp_imm_s(IntCC::SignedGreaterThan, budget, block.lead as i64);
        self.builder.ins().brif(lasts, label, &[], short, &[]);
        self.switch_to_cold(short);
        let key = self.output.links.key(block.start);
        let key = self.constant(I64, key);
        self.jump(self.exit, &[key]);
    }
}
