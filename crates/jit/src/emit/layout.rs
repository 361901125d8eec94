//! Keeps rare code out of hot loops.

use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Block, Function};

/// Marks as cold each block that is reached only through cold ones. Cranelift does not, and would
/// put it between the hot blocks, which then have to jump over it.
pub fn spread_cold(function: &mut Function) {
    let mut warm = EntitySet::new();
    let mut waiting = Vec::from_iter(function.layout.entry_block());
    while let Some(block) = waiting.pop() {
        if !function.layout.is_cold(block) && warm.insert(block) {
            waiting.extend(function.block_successors(block));
        }
    }
    let cold: Vec<Block> = function.layout.blocks().filter(|&it| !warm.contains(it)).collect();
    cold.into_iter().for_each(|block| function.layout.set_cold(block));
}
