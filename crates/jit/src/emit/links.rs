//! The way from one region to another, through the [table](Links) of entries.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_codegen::isa::CallConv;

use super::{Emitter, TRUSTED, signature};
use crate::links::Links;

impl Emitter<'_, '_> {
    pub(super) fn link_to(&mut self, key: Value) {
        let link = *self.link.get_or_insert_with(|| {
            let link = self.builder.create_block();
            self.builder.append_block_param(link, I64);
            link
        });
        self.jump(link, &[key]);
    }

    /// The search of [`Links::cell`].
    pub(super) fn link_block(&mut self) {
        let Some(link) = self.link else { return };
        let key = self.builder.block_params(link)[0];
        self.switch_to_cold(link);
        let hash = self.builder.ins().imul_imm_u(key, Links::MULTIPLIER as i64);
        let first = self.builder.ins().ushr_imm_u(hash, i64::from(64 - Links::INDEX_BITS));
        let probe = self.builder.create_block();
        let index = self.builder.append_block_param(probe, I64);
        self.jump(probe, &[first]);

        self.builder.switch_to_block(probe);
        let offset = self.builder.ins().ishl_imm_u(index, i64::from(Links::CELL_BYTES.ilog2()));
        let cell = self.builder.ins().iadd_imm_u(offset, self.output.links.address() as i64);
        let stored = self.builder.ins().load(I64, TRUSTED, cell, 0);
        let matches = self.builder.ins().icmp(IntCC::Equal, stored, key);
        self.branch_off(matches, self.follow, &[cell]);
        let next = self.builder.ins().iadd_imm_u(index, 1);
        let next = self.builder.ins().band_imm_u(next, (1 << Links::INDEX_BITS) - 1);
        self.builder.ins().brif(stored, probe, &[next.into()], self.exit, &[key.into()]);
    }

    pub(super) fn follow_block(&mut self, cell: Value) {
        self.switch_to_cold(self.follow);
        let [code, number, lead] =
            Links::ENTRY_OFFSETS.map(|at| self.builder.ins().load(I64, TRUSTED, cell, at));
        let budget = self.builder.use_var(self.budget);
        let is_short = self.builder.ins().icmp(IntCC::SignedLessThanOrEqual, budget, lead);
        self.rarely(is_short, |this| {
            let key = this.builder.ins().load(I64, TRUSTED, cell, 0);
            this.jump(this.exit, &[key]);
        });
        self.store_pinned(0..u32::MAX);
        let callee = self.builder.import_signature(signature(CallConv::Tail, 3));
        self.builder.ins().return_call_indirect(
            callee,
            code,
            &[self.slots_address, budget, number],
        );
    }
}
