//! Finds the instructions of a region, by following the edges that have been taken.

use std::collections::VecDeque;

use coresweep_sim::{Position, Sim, SiteId};
use rustc_hash::FxHashMap;

use super::{Bounds, Effort, Ways, ways};
use crate::profile::{Habits, Profile};

const MOST_SIZE: u64 = 3_000;
/// About this many operations take as long to compile as one plain instruction with its upkeep.
const OPERATIONS_IN_PLAIN: usize = 6;

pub type Graph<'a> = FxHashMap<Position, Node<'a>>;

pub struct Node<'a> {
    pub site: SiteId,
    pub habits: &'a Habits,
    pub ways: Ways,
    /// More than one edge leads here.
    pub is_join: bool,
}

impl Node<'_> {
    pub fn size(&self) -> u64 {
        (1 + self.habits.shape.size / OPERATIONS_IN_PLAIN) as u64
    }
}

pub fn explore<'a>(
    sim: &mut Sim,
    profile: &'a Profile,
    root: Position,
    bounds: &Bounds,
) -> Graph<'a> {
    let (mut graph, mut size) = (Graph::default(), 0);
    let mut queue = VecDeque::from([root]);
    while let Some(position) = queue.pop_front() {
        if let Some(node) = graph.get_mut(&position) {
            node.is_join = true;
            continue;
        }
        let is_elsewhere = bounds.effort == Effort::Lean && (bounds.is_compiled)(position);
        let wanted =
            compilable(sim, profile, position).filter(|_| size < MOST_SIZE && !is_elsewhere);
        let Some((site, habits)) = wanted else { continue };
        let node =
            Node { site, habits, ways: ways::of(sim, site, position, habits), is_join: false };
        match node.ways.onward() {
            Some(next) => queue.push_front(next),
            None => {
                let is_common = |next: &Position| runs(sim, *next) >= bounds.least_count;
                for way in node.ways.all().into_iter().filter(|it| it.count >= bounds.least_count) {
                    queue.extend(way.successors().filter(is_common));
                }
            }
        }
        size += node.size();
        graph.insert(position, node);
    }
    graph
}

/// How often the machine has been at a position. A miss may have kept it from one that it would
/// have been at otherwise, so with caches every state of the pipeline counts.
pub fn runs(sim: &Sim, position: Position) -> u64 {
    let is_retimed = sim.around.timing.times_memory();
    let site = sim.code.find(position.pc, position.context);
    site.map_or(0, |it| sim.ledger.runs(it, |state, _| is_retimed || state == position.pipeline))
}

fn compilable<'a>(
    sim: &Sim,
    profile: &'a Profile,
    position: Position,
) -> Option<(SiteId, &'a Habits)> {
    let site = sim.code.find(position.pc, position.context)?;
    profile.fit_for(site).filter(|_| !sim.is_breakpoint(position.pc))
}
