//! Cuts a region's instructions into blocks.

use coresweep_sim::{Position, Sim};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::Tracker;
use super::graph::Graph;
use super::{Block, Effort, Instruction, Way};

const MOST_IN_BLOCK: usize = 2_000;
/// One miss has its whole block looked at again.
const MOST_IN_RETIMED_BLOCK: usize = 128;
/// A thorough region goes on past joins, and so copies instructions, until it has copied this many.
const MOST_COPIED: usize = 400;

struct Cutter<'a> {
    sim: &'a Sim,
    graph: &'a Graph<'a>,
    copies_left: usize,
}

/// The blocks, the root's first, and the number of each.
pub fn cut(
    sim: &Sim,
    graph: &Graph,
    root: Position,
    effort: Effort,
) -> Option<(Vec<Block>, FxHashMap<Position, usize>)> {
    graph.get(&root)?;
    let copies_left = if effort == Effort::Thorough { MOST_COPIED } else { 0 };
    let mut cutter = Cutter { sim, graph, copies_left };
    let (mut blocks, mut starts) = (Vec::new(), vec![root]);
    let mut numbers = FxHashMap::from_iter([(root, 0)]);
    while let Some(&start) = starts.get(blocks.len()) {
        let block = cutter.block(start);
        let successors = block.last().ways.all().into_iter().flat_map(Way::successors);
        for next in successors.filter(|next| graph.contains_key(next)) {
            numbers.entry(next).or_insert_with(|| {
                starts.push(next);
                starts.len() - 1
            });
        }
        blocks.push(block);
    }
    Some((blocks, numbers))
}

impl Cutter<'_> {
    fn block(&mut self, start: Position) -> Block {
        let is_retimed = self.sim.around.timing.times_memory();
        let most = if is_retimed { MOST_IN_RETIMED_BLOCK } else { MOST_IN_BLOCK };
        let (mut instructions, mut accesses) = (Vec::new(), Tracker::default());
        let (mut position, mut is_copying) = (start, false);
        loop {
            let node = &self.graph[&position];
            let shape = &node.habits.shape;
            let reaches = accesses.follow(&self.sim.hart, &self.sim.code[node.site], node.habits);
            instructions.push(Instruction {
                position,
                site: node.site,
                ways: node.ways.clone(),
                hold_varies: shape.hold_varies,
                reads_cycles: shape.reads_cycles,
                may_leave: shape.may_abort
                    || is_retimed && shape.reads_cycles
                    || reaches.iter().any(|reach| reach.may_fail),
                reaches,
                settles: Vec::new(),
            });
            self.copies_left = self.copies_left.saturating_sub(is_copying.into());

            let onward = node.ways.onward().filter(|_| !shape.hold_varies);
            let Some((&next, node)) = onward.and_then(|it| self.graph.get_key_value(&it)) else {
                break;
            };
            let may_copy =
                || self.copies_left > 0 && instructions.iter().all(|it| it.position != next);
            // Until a block is retimed, nobody knows what time it is in it.
            let needs_the_time = is_retimed && node.habits.shape.reads_cycles;
            if instructions.len() == most || needs_the_time || node.is_join && !may_copy() {
                break;
            }
            (position, is_copying) = (next, is_copying || node.is_join);
        }
        self.find_last_writes(&mut instructions);
        Block { start, instructions, groups: accesses.groups, lead: 0 }
    }

    fn find_last_writes(&self, instructions: &mut [Instruction]) {
        let state_slots = self.sim.isa().layout().slot_count();
        let mut written_later = FxHashSet::default();
        for instruction in instructions.iter_mut().rev() {
            let ops = &self.sim.code[instruction.site].flat.ops;
            let written = ops.iter().filter_map(|op| op.destination());
            instruction.settles =
                written.filter(|&it| it.0 < state_slots && written_later.insert(it)).collect();
            if instruction.may_leave {
                written_later.clear();
            }
        }
    }
}
