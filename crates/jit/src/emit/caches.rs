//! Looks whether a block's fetches and accesses were all free. If not, it is
//! [retimed](crate::retime).

use coresweep_machine::timing::Cache;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::{Emitter, TRUSTED};
use crate::plan::{Group, Instruction};

/// The size of an element of [`Cache::latest`], and of each of its halves.
const SET_BYTES: i32 = 8;
const LINE_NUMBER_BYTES: i32 = 4;

impl Emitter<'_, '_> {
    pub(super) fn either(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        a.into_iter().chain(b).reduce(|a, b| self.builder.ins().bor(a, b))
    }

    /// Not zero if a line of these instructions is not the latest of its set.
    pub(super) fn fetches_differ(&mut self, instructions: &[Instruction]) -> Option<Value> {
        let fetching = self.timing.instruction_cache.as_ref()?;
        let facts = instructions.iter().map(|it| &self.code[it.site].facts);
        let extents = facts.filter_map(|it| fetching.lines_of(it.address, it.length.into()));
        let mut lines: Vec<u32> = extents.flat_map(|[first, last]| first..=last).collect();
        lines.sort_unstable();
        lines.dedup();
        let (latest, mut differs) =
            (self.read(&raw const self.output.mailbox.instruction_lines), None);
        for line in lines {
            let set = line as usize & (fetching.cache().latest().len() - 1);
            let found = self.builder.ins().load(I32, TRUSTED, latest, set as i32 * SET_BYTES);
            let difference = self.builder.ins().bxor_imm_u(found, i64::from(line));
            differs = self.either(differs, Some(difference));
        }
        differs
    }

    /// Keeps the first address of the group with this number, and adds to `data_differs`.
    pub(super) fn note_addresses(&mut self, group: &Group, number: usize, first: Value) {
        let Some(data) = &self.timing.data else { return };
        self.write(&raw const self.trace().addresses[number], first);

        let (quiet, is_cached) = data.quiet_around(group.constant.unwrap_or(group.samples[0]));
        if quiet != (0..1 << 32) {
            let placements = (quiet.end + 1).saturating_sub(quiet.start + group.span.len() as u64);
            let shift = (group.span.start as u32).wrapping_sub(quiet.start as u32);
            let offset = self.builder.ins().iadd_imm_u(first, i64::from(shift));
            let (outside, placements) = (IntCC::UnsignedGreaterThanOrEqual, placements as i64);
            let is_outside = self.builder.ins().icmp_imm_u(outside, offset, placements);
            let is_outside = self.convert(is_outside, I32);
            self.data_differs = self.either(self.data_differs, Some(is_outside));
        }
        let Some(cache) = data.cache().filter(|_| is_cached) else { return };
        let latest = self.read(&raw const self.output.mailbox.data_lines);
        let [loads, stores] =
            [false, true].map(|it| group.line_witnesses(it, 1 << cache.line_shift()));
        let loads = loads.iter().filter(|offset| !stores.contains(offset)).map(|&it| (it, false));
        for (offset, is_store) in loads.chain(stores.iter().map(|&it| (it, true))) {
            let address = self.builder.ins().iadd_imm_s(first, i64::from(offset));
            let difference = self.line_differs(cache, latest, address, is_store);
            self.data_differs = self.either(self.data_differs, Some(difference));
        }
    }

    fn line_differs(&mut self, cache: &Cache, latest: Value, address: Value, dirty: bool) -> Value {
        let line = self.builder.ins().ushr_imm_u(address, i64::from(cache.line_shift()));
        let set = self.builder.ins().band_imm_u(line, cache.latest().len() as i64 - 1);
        let set = self.convert(set, I64);
        let offset = self.builder.ins().ishl_imm_u(set, i64::from(SET_BYTES.ilog2()));
        let element = self.builder.ins().iadd(latest, offset);
        let half = i32::from(dirty) * LINE_NUMBER_BYTES;
        let found = self.builder.ins().load(I32, TRUSTED, element, half);
        self.builder.ins().bxor(line, found)
    }
}
