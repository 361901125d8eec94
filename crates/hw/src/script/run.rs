//! Takes one operation through the handshake, within the unit's `step` if it has one.

use std::sync::Arc;

use coresweep_ir::{Bits, Block, Body, Evaluator, Halt, Stmt};
use rustc_hash::FxHashMap;

use super::{MOST_CYCLES, Offer, Writer};
use crate::unit::{Operation, Phase, Trigger};

type Held = FxHashMap<String, Bits>;

impl Writer<'_> {
    /// Adds the cycles of one operation, and says whether it did.
    pub(super) fn operation(&mut self, operation: &Operation, evaluator: &mut Evaluator) -> bool {
        let (first, offer) = (self.cycles.len(), self.offer(operation));
        self.idle_cycle();
        self.cycle().starts = Some(operation.name.clone());
        let addresses =
            ["pc", "next_pc"].into_iter().filter_map(|it| Some((it.into(), self.address(it)?)));
        let addresses: Held = addresses.collect();

        // The `step` itself stands for an instruction of the core's, which takes a few cycles.
        let is_foreign = operation.is_step();
        let only = |stmts| {
            Arc::new(Body { block: Block { stmts, yields: Vec::new() }, ..Body::default() })
        };
        let step = self.unit.operations.iter().find(|it| it.is_step());
        let step = step.filter(|_| !matches!(operation.trigger, Trigger::Trap(_)));
        let outer = step.map_or_else(|| only(vec![Stmt::Execute]), |it| it.body.clone());
        let inner = if is_foreign { only(Vec::new()) } else { operation.body.clone() };

        // Each run starts afresh, so that no limit of the evaluator's adds up.
        let mut trial = Evaluator::new(self.isa.layout());
        trial.slots.clone_from(&evaluator.slots);
        (trial.context, self.context) = (evaluator.context, evaluator.context);
        trial.instruction =
            Some((inner.clone(), offer.inputs.iter().map(|it| it.1.clone()).collect()));
        let (mut read_data, mut has_raised) = (None, false);
        self.enter(Phase::Step, &addresses, step.is_some());
        let outcome = trial.watch(&outer, Vec::new(), &mut |stmt, values| {
            has_raised |= matches!(stmt, Stmt::Raise { .. });
            match (stmt, self.phase) {
                (Stmt::Execute, Phase::Step) => {
                    self.expect_bit("execute", step.is_some());
                    self.enter(Phase::Operation, &addresses, false);
                    self.start(&offer, is_foreign);
                }
                (Stmt::Execute, _) if !has_raised => {
                    read_data = self.held.is_some().then_some(self.cycles.len() - 1);
                    self.held.take_if(|_| is_foreign);
                    self.release();
                    self.enter(Phase::Retire, &addresses, step.is_some());
                }
                _ => self.watch(stmt, values),
            }
            if self.cycles.len() - first < MOST_CYCLES { Ok(()) } else { Err(Halt::Endless) }
        });
        self.held.take_if(|_| step.is_none() && self.phase != Phase::Operation);
        self.release();
        self.phase = Phase::Operation;
        let name = format!("{}read_data", offer.stem);
        if let (Some(cycle), Some((_, outputs)), Some(&at)) =
            (read_data, &trial.instruction, self.outputs.get(&*name))
            && let [value] = &outputs[..]
        {
            self.cycles[cycle]
                .expected
                .insert(at, value.slice(0, self.unit.signal(&name).unwrap_or(0)));
        }
        let is_kept = matches!(outcome, Ok(_) | Err(Halt::Raised(_)));
        if is_kept {
            (evaluator.slots, evaluator.context) = (trial.slots, trial.context);
        } else {
            self.wasted += self.cycles.drain(first..).len();
        }
        is_kept
    }

    /// Small ones are common, so that a `step` sometimes finds the address that it waits for.
    fn address(&mut self, name: &str) -> Option<Bits> {
        let width = self.get(name)?.width();
        Some(self.draw(width))
    }

    fn enter(&mut self, phase: Phase, addresses: &Held, is_valid: bool) {
        (self.phase, self.held) = (phase, Some(addresses.clone()));
        addresses.iter().for_each(|(name, value)| self.set(name, value));
        self.set("valid", &Bits::new(1, u8::from(is_valid)));
        self.indices.clear();
        self.written.clear();
    }

    fn start(&mut self, offer: &Offer, is_foreign: bool) {
        self.show(offer, true);
        self.expect_bit(&format!("{}recognised", offer.stem), true);
        let names =
            offer.inputs.iter().map(|it| it.0.clone()).chain([format!("{}valid", offer.stem)]);
        let shown: Held = names.filter_map(|it| Some((it.clone(), self.get(&it)?))).collect();
        self.held.get_or_insert_default().extend(shown);
        while is_foreign && self.rng.bool() {
            self.idle_cycle();
        }
    }

    pub(super) fn release(&mut self) {
        if self.held.take().is_some() {
            self.expect_bit("done", true);
        }
    }
}
