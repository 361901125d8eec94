//! Spares the call to the branch predictor while it has nothing to learn.

use coresweep_machine::timing::BranchKind;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

use super::{Emitter, TRUSTED};

const TARGET_BYTES: i32 = size_of::<u64>() as i32;

impl Emitter<'_, '_> {
    /// Goes to `guessed` if the predictor is [settled](coresweep_machine::timing::Settled) on this
    /// outcome, and otherwise on, which is taken to be rare.
    pub(super) fn skip_if_settled(
        &mut self,
        pc: u32,
        kind: BranchKind,
        jumps: bool,
        target: Value,
        guessed: Block,
    ) {
        let predictor = self.timing.predictor.as_ref();
        let Some(settled) = predictor.and_then(|it| it.settled(pc, kind, jumps)) else { return };
        let counter_differs = settled.counter.map(|(index, value)| {
            let table = self.read(&raw const self.output.mailbox.counters);
            let found = self.builder.ins().uload8(I64, TRUSTED, table, index as i32);
            self.builder.ins().bxor_imm_u(found, i64::from(value))
        });
        let target_differs = settled.target.map(|(index, rest)| {
            let table = self.read(&raw const self.output.mailbox.targets);
            let found = self.builder.ins().load(I64, TRUSTED, table, index as i32 * TARGET_BYTES);
            let wanted = self.builder.ins().iadd_imm_u(target, rest as i64);
            self.builder.ins().bxor(found, wanted)
        });
        let Some(differs) = self.either(counter_differs, target_differs) else { return };
        let unsettled = self.builder.create_block();
        self.builder.ins().brif(differs, unsettled, &[], guessed, &[]);
        self.switch_to_cold(unsettled);
    }
}
