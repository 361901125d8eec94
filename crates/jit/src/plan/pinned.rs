//! Chooses the state that stays in host registers from block to block.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use coresweep_ir::Slot;
use coresweep_sim::Sim;

use super::Block;

const MOST_PINNED: usize = 8;
/// Few registers survive the calls to a predictor.
const MOST_PINNED_ACROSS_CALLS: usize = 3;
/// A longer block needs the registers for itself, and hardly notices its first loads.
const LONGEST_HELPED: usize = 48;

/// The slots that short blocks most often read before they write them, each with its width.
pub fn pinned(sim: &Sim, blocks: &[Block]) -> Vec<(Slot, u32)> {
    let layout = sim.isa().layout();
    let mut reads: BTreeMap<Slot, u64> = BTreeMap::new();
    for block in blocks.iter().filter(|block| block.instructions.len() <= LONGEST_HELPED) {
        let runs = block.last().ways.count();
        let mut met = Vec::new();
        for op in block.instructions.iter().flat_map(|it| &sim.code[it.site].flat.ops) {
            op.clone().operands(|operand| {
                if let Some(slot) =
                    operand.slot().filter(|it| it.0 < layout.slot_count() && !met.contains(it))
                {
                    met.push(slot);
                    *reads.entry(slot).or_default() += runs;
                }
            });
            met.extend(op.destination());
        }
    }
    let mut slots: Vec<(Slot, u64)> = reads.into_iter().collect();
    slots.sort_by_key(|&(_, reads)| Reverse(reads));
    let calls = sim.around.timing.predictor.as_ref().is_some_and(|it| it.learns());
    let most = if calls { MOST_PINNED_ACROSS_CALLS } else { MOST_PINNED };
    slots.into_iter().take(most).map(|(slot, _)| (slot, layout.width_of(slot))).collect()
}
