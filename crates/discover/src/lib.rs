//! Finds the instructions that would make programs faster, from their binaries alone.
//!
//! The cuts of hot code become candidates, and those designs. For each budget a set of designs is
//! chosen, written as a description, priced, put into the programs and run.
//!
//! Invariant: estimates only guide the search. A [`Point`]'s figures come from its netlist and
//! from runs of its programs.

mod candidate;
mod design;
mod encoding;
mod limits;
mod mine;
mod point;
mod room;
mod rough;
mod search;
mod select;
mod stages;
mod text;
mod workbench;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use coresweep_machine::{Interface, Machine};
use coresweep_rewrite::Subject;
use coresweep_source::{Error, Files, Result};
use itertools::Itertools;
pub use limits::Limits;
pub use point::{Instruction, Point};
use rayon::prelude::*;
pub use text::NAME;
pub use text::flow::{FlowNode, Role};

use crate::mine::Mine;
use crate::room::Room;
use crate::select::LEAST_GAIN;
use crate::workbench::Workbench;

/// The budget is cut into so many steps, with a point for each.
const STEPS: usize = 5;

pub struct Discovery {
    /// From the smallest, which adds nothing.
    pub points: Vec<Point>,
    /// The fastest of them.
    pub chosen: usize,
}

/// With an interface, only what that carries is found. Each program comes with its weight.
/// `tell` hears how many of how many parts are done.
pub fn discover(
    files: &Files,
    (base, interface): (&Machine, Option<Interface>),
    programs: &[(&Subject, f64)],
    budget_kge: f64,
    tell: &(dyn Fn(usize, usize) + Sync),
) -> Result<Discovery> {
    if base.isa.modules().iter().any(|it| it.name.eq_ignore_ascii_case(NAME)) {
        let title = format!("the machine already has an extension called `{NAME}`");
        return Err(Error::new(title, "give that file, and the extension in it, another name"));
    }
    let done = AtomicUsize::new(0);
    let advance =
        || tell(done.fetch_add(1, Relaxed) + 1, programs.len() + 2 + search::ROUNDS + STEPS);
    let weights: f64 = programs.iter().map(|it| it.1).sum();
    let mines: Vec<Mine> = programs
        .iter()
        .map(|&(it, weight)| Mine::new(it, weight / weights))
        .inspect(|_| advance())
        .collect();
    let Some(first) = mines.first() else {
        return Err(Error::new("there is no program", "name one"));
    };
    let room = Room::new(&base.isa, first.subject.code.conventions, interface);
    let least = LEAST_GAIN / 4.0;
    let designs = design::shortlist(
        candidate::candidates(&mines, &room, least),
        &mines,
        &base.core,
        budget_kge,
        least,
    );
    advance();
    let bench =
        Workbench { files, base, base_area: coresweep_hw::estimate(base)?, mines: &mines, room };
    // However great the budget, the small points are worth seeing.
    let lower =
        (1..STEPS).map(|it| (budget_kge * it as f64 / STEPS as f64).min(f64::from(1 << it)));
    let budgets = lower.chain([budget_kge]).collect_vec();
    let sets = search::search(&bench, designs, &budgets, &advance)?;
    advance();
    let sets = [Vec::new()]
        .into_iter()
        .chain(sets)
        .unique_by(|it| bench.describe(it).ok().map(|it| it.bare()))
        .collect_vec();
    let points = sets
        .into_par_iter()
        .with_max_len(1)
        .map(|it| Point::measure(&bench, it))
        .inspect(|_| advance());
    let mut points: Vec<Point> = points.collect::<Result<_>>()?;
    let has_use = |it: &Point| it.added_kge <= budget_kge && it.speedup.is_none_or(|it| it > 1.0);
    points.retain(|it| has_use(it) || it.instructions.is_empty());
    points.sort_by(|a, b| a.added_kge.total_cmp(&b.added_kge));
    points.dedup_by(|a, b| a.description == b.description);
    let speedup = |it: &usize| points[*it].speedup.unwrap_or(0.0);
    let chosen =
        (0..points.len()).rev().max_by(|a, b| speedup(a).total_cmp(&speedup(b))).unwrap_or(0);
    let failure = points.iter().flat_map(|it| &it.runs).find_map(|it| it.1.status.error());
    match failure.filter(|_| points[chosen].instructions.is_empty()) {
        Some(error) => Err(error),
        None => Ok(Discovery { points, chosen }),
    }
}
