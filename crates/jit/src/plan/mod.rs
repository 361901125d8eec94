//! Chooses what to compile together, and works out all that is known about it beforehand.
//!
//! A block is straight code entered at one [`Position`], pipeline state included, so its cost is a
//! constant. A region is the blocks that hang together along the edges that have been taken.

mod accesses;
mod blocks;
mod graph;
mod leads;
mod pinned;
mod ways;

use std::collections::BTreeSet;

pub use accesses::{Group, Reach};
use coresweep_ir::Slot;
use coresweep_sim::{Position, Sim, SiteId};
pub use graph::runs;
use rustc_hash::{FxHashMap, FxHashSet};
pub use ways::{Target, Test, Way, Ways, fixed_hold, fixed_holds};

use crate::profile::Profile;

const MOST_OPTIMISED_BLOCKS: usize = 64;

/// Most code runs too little to repay more than the least that makes it native.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Nothing is compiled twice, and no state stays in registers between blocks.
    Lean,
    /// Loops are whole, even if parts of them are compiled already.
    Thorough,
}

pub struct Region {
    pub effort: Effort,
    pub blocks: Vec<Block>,
    /// The number of the block at each position where one starts.
    pub numbers: FxHashMap<Position, usize>,
    /// The numbers of the blocks that can be entered from outside, the root's first.
    pub entries: Vec<usize>,
    /// The state that stays in host registers, with its width.
    pub pinned: Vec<(Slot, u32)>,
    /// The work of compiling it, in plain instructions.
    pub size: u64,
    /// The work, in the same unit, that those of its instructions have done which are not in a
    /// thorough region yet.
    pub work_done: u64,
}

pub struct Block {
    pub start: Position,
    /// All but the last have one way on, and no hold that varies.
    pub instructions: Vec<Instruction>,
    pub groups: Vec<Group>,
    /// It may be entered only with more cycles left than this. See [`leads`].
    pub lead: u64,
}

pub struct Instruction {
    pub position: Position,
    pub site: SiteId,
    pub ways: Ways,
    pub hold_varies: bool,
    pub reads_cycles: bool,
    /// How each of its accesses reaches memory.
    pub reaches: Vec<Reach>,
    /// It may leave to the reference engine, so all state must be saved before it.
    pub may_leave: bool,
    /// State that it is the last to write before anyone outside can look.
    pub settles: Vec<Slot>,
}

impl Region {
    /// How many times hotter than a small loop it must be, to repay being compiled thoroughly. Many
    /// blocks are slow to compile, and very long ones gain little.
    pub fn reluctance(&self) -> u64 {
        1 + self.blocks.len() as u64 / 32 + (self.size / 300).pow(2)
    }

    /// The optimiser gains on long blocks, and takes too long over many.
    pub fn is_worth_optimising(&self) -> bool {
        self.effort == Effort::Thorough && self.blocks.len() <= MOST_OPTIMISED_BLOCKS
    }
}

impl Block {
    pub fn last(&self) -> &Instruction {
        self.instructions.last().expect("a block is never empty")
    }
}

/// What a region may take in.
pub struct Bounds<'a> {
    pub effort: Effort,
    /// An edge that has been taken less often is left out.
    pub least_count: u64,
    pub is_compiled: &'a dyn Fn(Position) -> bool,
    /// The positions that are in a thorough region.
    pub thorough: &'a FxHashSet<Position>,
}

/// The root, the heads of loops and the places that are returned to. Every further entry would
/// constrain which registers hold the pinned state.
fn heads(blocks: &[Block], numbers: &FxHashMap<Position, usize>) -> Vec<usize> {
    let mut heads = BTreeSet::from([0]);
    for (from, block) in blocks.iter().enumerate() {
        for way in block.last().ways.all() {
            let is_computed = matches!(way.target, Target::Computed(..));
            let successors = way.successors().filter_map(|next| numbers.get(&next));
            heads.extend(successors.filter(|&&to| is_computed || to <= from));
        }
    }
    heads.into_iter().collect()
}

/// None if the first instruction cannot be compiled.
pub fn region(sim: &mut Sim, profile: &Profile, root: Position, bounds: Bounds) -> Option<Region> {
    let graph = graph::explore(sim, profile, root, &bounds);
    let (mut blocks, numbers) = blocks::cut(sim, &graph, root, bounds.effort)?;
    leads::assign(sim, &mut blocks, &numbers);
    let instructions = blocks.iter().flat_map(|block| &block.instructions);
    Some(Region {
        effort: bounds.effort,
        entries: match bounds.effort {
            Effort::Lean => (0..blocks.len()).collect(),
            Effort::Thorough => heads(&blocks, &numbers),
        },
        pinned: match bounds.effort {
            Effort::Lean => Vec::new(),
            Effort::Thorough => pinned::pinned(sim, &blocks),
        },
        size: instructions.map(|it| graph[&it.position].size()).sum(),
        work_done: graph
            .iter()
            .filter(|(position, _)| !bounds.thorough.contains(position))
            .map(|(_, node)| node.size() * node.ways.count())
            .sum(),
        blocks,
        numbers,
    })
}
