//! Blocks, and the instructions in them: their effects first, and then their time.

use coresweep_ir::{Op, Operand};
use coresweep_machine::timing::Outcome;
use coresweep_sim::{Charge, Decoded};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::Emitter;
use super::pending::{Ending, Place};
use crate::output::Reason;
use crate::plan::{Block, Instruction, Way, fixed_holds};

impl Emitter<'_, '_> {
    pub(super) fn block(&mut self, block: &Block) {
        self.values.clear();
        self.firsts.clear();
        (self.charge, self.cycles, self.data_differs) = (Charge::default(), 0, None);
        for (index, instruction) in block.instructions.iter().enumerate() {
            let ending = self.instruction(block, Place { position: instruction.position, index });
            if index + 1 == block.instructions.len() {
                self.save_all();
                return self.leave(block, &ending);
            }
            self.save(|slot| instruction.settles.contains(&slot));
            let way = instruction.ways.all()[0];
            self.add_surcharge(instruction, way, &ending);
            self.charge.steps.push(way.step);
            self.cycles += self.ledger[way.step].cycles;
        }
    }

    pub(super) fn add_surcharge(&mut self, instruction: &Instruction, way: &Way, ending: &Ending) {
        let Some(crossed) = ending.crossed.filter(|_| !way.surcharge.is_empty()) else { return };
        let holds = way.surcharge.iter().map(|&(cause, cycles)| (instruction.site, cause, cycles));
        let times = self.convert(crossed, I64);
        self.count(Charge { steps: Vec::new(), holds: holds.collect() }, times);
        let cycles = match way.surcharge_cycles() {
            1 => times,
            each => self.builder.ins().imul_imm_u(times, each as i64),
        };
        self.spend(cycles);
    }

    fn instruction(&mut self, block: &Block, at: Place) -> Ending {
        let instruction = &block.instructions[at.index];
        let decoded = &self.code[instruction.site];
        if instruction.may_leave {
            self.save_all();
        }
        let mut ending = Ending::default();
        if at.index == 0
            && instruction.reads_cycles
            && let Some(differs) = self.fetches_differ(&block.instructions[..1])
        {
            self.bail_if(differs, at, Reason::Interpret);
        }
        for (index, op) in decoded.flat.ops.iter().enumerate() {
            match *op {
                Op::Load { .. } | Op::Store { .. } => self.access(op, block, at, &mut ending),
                Op::Jump { guard, .. } | Op::SetContext { guard, .. } => {
                    ending.guards.push((index, self.condition(guard)));
                    if let Op::Jump { target, .. } = *op {
                        ending.targets.push((index, self.get(target, I32)));
                    }
                }
                Op::Raise { guard, .. } | Op::Stop { guard, .. } | Op::Alarm { guard, .. } => {
                    let happens = self.condition(guard);
                    // By now, a stand-in's original may have been seen to reach RAM.
                    let reason = match decoded.site == instruction.site {
                        true => Reason::Interpret,
                        false => Reason::Check { sites: vec![decoded.site], failures: 0 },
                    };
                    self.bail_if(happens, at, reason);
                }
                Op::Hold { cycles: Operand::Const(_), .. } => {}
                Op::Hold { why, cycles } => {
                    let (cycles, most) =
                        (self.get(cycles, I64), self.constant(I64, Decoded::LONGEST_HOLD));
                    ending
                        .holds
                        .push((decoded.cause_of(why), self.builder.ins().umin(cycles, most)));
                }
                Op::Counter { to, .. } => {
                    let now = self.cycles_at_issue(instruction);
                    self.set(to, now);
                }
                _ => self.operation(op, at),
            }
        }
        self.commit(instruction, &mut ending);
        ending
    }

    fn access(&mut self, op: &Op, block: &Block, at: Place, ending: &mut Ending) {
        let (Op::Load { access, address, .. } | Op::Store { access, address, .. }) = *op else {
            return;
        };
        let reach = block.instructions[at.index].reaches[ending.accesses.len()];
        let address = self.get(address, I32);
        let checked = self.check(address, (reach, &block.groups[reach.group]), at);
        if reach.member.may_cross {
            let in_word = self.builder.ins().band_imm_u(address, 3);
            let last_fitting = i64::from(4 - access.width / 8);
            let crosses =
                self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, in_word, last_fitting);
            // An outcome has room for one crossing.
            if let Some(earlier) = ending.crossed {
                let again = self.builder.ins().band(earlier, crosses);
                self.bail_if(again, at, Reason::Interpret);
            }
            ending.crossed =
                Some(ending.crossed.map_or(crosses, |it| self.builder.ins().bor(it, crosses)));
        }
        let stored = match *op {
            Op::Store { value, .. } => Some(self.get(value, I32)),
            _ => None,
        };
        if let Some(to) = op.destination() {
            let loaded = self.load(checked);
            self.set(to, loaded);
        }
        ending.accesses.push((checked, stored));
    }

    fn cycles_at_issue(&mut self, instruction: &Instruction) -> Value {
        let decoded = &self.code[instruction.site];
        let step = self.ledger.step_for(decoded, instruction.position.pipeline, Outcome::default());
        let (deadline, budget) =
            (self.read(&raw const self.output.mailbox.deadline), self.builder.use_var(self.budget));
        let at_block = self.builder.ins().isub(deadline, budget);
        let since = self.cycles + u64::from(self.ledger[step].issue_delay);
        self.builder.ins().iadd_imm_u(at_block, since as i64)
    }

    /// Nothing can make the instruction leave any more: does its stores, and books its holds.
    fn commit(&mut self, instruction: &Instruction, ending: &mut Ending) {
        let site = instruction.site;
        for &(checked, stored) in &ending.accesses {
            stored.into_iter().for_each(|value| self.store(checked, value));
        }
        for &(cause, cycles) in &ending.holds {
            self.count(Charge { steps: Vec::new(), holds: vec![(site, cause, 1)] }, cycles);
        }
        let varying = ending.holds.iter().map(|&(_, cycles)| cycles);
        ending.varying_hold = varying.reduce(|a, b| self.builder.ins().iadd(a, b));
        if let Some(cycles) = ending.varying_hold {
            self.spend(cycles);
        }
        for (cause, cycles) in fixed_holds(&self.code[site]) {
            self.charge.holds.push((site, cause, cycles));
            self.cycles += cycles;
            ending.fixed_hold += cycles;
        }
    }
}
