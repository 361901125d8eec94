//! Lists a region's cuts. Those below each value are merged from those below its inputs, as a LUT
//! mapper does. Some then grow further results, and a loop is one cut as a whole.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::code::Code;
use crate::cut::{Cut, Extent};
use crate::lift::CONDITION;
use crate::region::{Order, Region, Role, ValueId};

/// The operands that fit in a word. A loop may take all its bits for one more.
pub const MOST_INPUTS: usize = 4;
const MOST_LOOP_INPUTS: usize = 5;
const MOST_RESULTS: usize = 3;
const MOST_INTERIOR: usize = 64;
const MOST_ACCESSES: usize = 4;

/// `breadth` is how many cuts are kept below each value, for each number of inputs.
pub fn cuts(code: &Code, region: &Region, breadth: usize) -> Vec<Cut> {
    let mut below: Vec<Vec<Vec<ValueId>>> = Vec::new();
    let mut extents = Vec::new();
    for (id, value) in region.values.iter().enumerate() {
        let matters =
            value.step.is_some() && (value.is_root || value.share > 0 || !value.users.is_empty());
        below.push(if matters { interiors(region, &below, id, breadth) } else { Vec::new() });
        let is_root = value.location().is_some() || value.order() == Some(Order::Store);
        for interior in below[id].iter().filter(|_| is_root) {
            let shown = value.location().map(|_| id).into_iter().collect();
            extents.push(Extent { interior: interior.clone(), shown, repeats: false });
        }
    }
    let mut closed = FxHashSet::default();
    let mut wider = Vec::new();
    for extent in &extents {
        let leaves = extent.leaves(region);
        wider.extend(showing_all(region, extent.interior.clone()));
        wider.extend(with_updates(region, extent, &leaves));
        let free: Vec<ValueId> = leaves.into_iter().filter(|&it| is_variable(region, it)).collect();
        if free.len() < MOST_INPUTS && closed.insert(free.clone()) {
            wider.extend(closure(region, &free));
        }
    }
    let mut seen = FxHashSet::default();
    let all = extents.into_iter().chain(wider).filter(|it| seen.insert(it.clone()));
    let mut cuts: Vec<Cut> = all.flat_map(|it| it.cuts(code, region, MOST_INPUTS)).collect();
    cuts.extend(whole_loop(region).iter().flat_map(|it| it.cuts(code, region, MOST_LOOP_INPUTS)));
    cuts
}

fn is_variable(region: &Region, value: ValueId) -> bool {
    region.values[value].known.constant().is_none()
}

fn union(a: &[ValueId], b: &[ValueId]) -> Vec<ValueId> {
    let mut all = [a, b].concat();
    all.sort_unstable();
    all.dedup();
    all
}

fn interiors(
    region: &Region,
    below: &[Vec<Vec<ValueId>>],
    id: ValueId,
    breadth: usize,
) -> Vec<Vec<ValueId>> {
    let mut partial = vec![vec![id]];
    for &input in &region.values[id].inputs {
        let value = &region.values[input];
        if value.step.is_none()
            || value.is_operand() && !is_variable(region, input) && is_variable(region, id)
        {
            continue;
        }
        let stopped =
            partial.iter().filter(|it| value.is_operand() || it.contains(&input)).cloned();
        let grown = partial.iter().flat_map(|it| below[input].iter().map(|more| union(it, more)));
        partial = best(region, stopped.chain(grown).collect(), 2 * breadth, 2);
    }
    best(region, partial.into_iter().collect(), breadth, 0)
}

/// For each number of inputs, the smallest few and those that are worth most.
fn best(
    region: &Region,
    all: BTreeSet<Vec<ValueId>>,
    breadth: usize,
    slack: usize,
) -> Vec<Vec<ValueId>> {
    let mut by_inputs = vec![Vec::new(); MOST_INPUTS + slack + 1];
    for interior in all.into_iter().filter(|it| it.len() <= MOST_INTERIOR) {
        let accesses = interior.iter().filter(|&&it| region.values[it].order().is_some()).count();
        let extent =
            Extent { shown: Vec::from_iter(interior.last().copied()), interior, repeats: false };
        let inputs =
            extent.leaves(region).into_iter().filter(|&it| is_variable(region, it)).count();
        if let Some(list) = by_inputs.get_mut(inputs).filter(|_| accesses <= MOST_ACCESSES) {
            // What is needed elsewhere too may be wanted only by a later step, and so die with it.
            let whole: i64 = extent.interior.iter().map(|&it| region.values[it].share).sum();
            list.push((2 * extent.worth(region).unwrap_or(0) + whole, extent.interior));
        }
    }
    let chosen = by_inputs.into_iter().flat_map(|mut list| {
        list.sort_by_key(|it| it.1.len());
        let smallest = list.len().min(breadth / 2);
        list[smallest..].sort_by_key(|it| -it.0);
        list.into_iter().take(breadth).map(|it| it.1)
    });
    chosen.collect()
}

/// With all that is needed outside as its results, if those are few enough.
fn showing_all(region: &Region, interior: Vec<ValueId>) -> Option<Extent> {
    let mut extent = Extent { interior, shown: Vec::new(), repeats: false };
    let escapes = |&id: &ValueId| {
        let value = &region.values[id];
        let is_wanted = |&user: &ValueId| {
            let user_value = &region.values[user];
            !extent.has(user)
                && (user_value.is_root || user_value.share > 0 || !user_value.users.is_empty())
        };
        value.location().is_some() && (value.is_root || value.users.iter().any(is_wanted))
    };
    extent.shown = extent.interior.iter().rev().copied().filter(escapes).collect();
    let conditions = extent.shown.iter().filter(|&&it| !region.values[it].is_operand()).count();
    let is_whole = extent.leaves(region).iter().all(|&it| region.values[it].is_operand());
    (is_whole && conditions <= 1 && extent.shown.len() - conditions <= MOST_RESULTS)
        .then_some(extent)
}

/// With one more step that updates an input in place, as a pointer is after its use.
fn with_updates(region: &Region, extent: &Extent, leaves: &[ValueId]) -> Vec<Extent> {
    let updates = leaves.iter().flat_map(|&leaf| {
        region.values[leaf].users.iter().filter(move |&&user| {
            let value = &region.values[user];
            value.location() == region.values[leaf].location()
                && !extent.has(user)
                && value.inputs.iter().all(|&it| it == leaf || !is_variable(region, it))
        })
    });
    let grown = updates.map(|&update| Extent {
        interior: union(&extent.interior, &[update]),
        shown: [&extent.shown[..], &[update]].concat(),
        repeats: false,
    });
    grown.filter(|it| it.leaves(region).iter().all(|&it| region.values[it].is_operand())).collect()
}

/// Stretches of all that follows from some values alone, without an access.
fn closure(region: &Region, leaves: &[ValueId]) -> Vec<Extent> {
    let (mut interior, mut found): (Vec<ValueId>, Vec<Extent>) = Default::default();
    let mut pending = Vec::new();
    let after = leaves.iter().filter_map(|&it| region.values[it].step).min().map_or(0, |it| it + 1);
    for step in &region.steps[after..] {
        let is_known = |it: &ValueId| {
            leaves.contains(it)
                || interior.contains(it)
                || pending.contains(it)
                || !is_variable(region, *it)
        };
        let is_new = step.values.clone().all(|it| !leaves.contains(&it))
            && step.sources.iter().any(|&it| is_variable(region, it));
        let joins =
            is_new && step.sources.iter().all(is_known) && step.effect.function.accesses.is_empty();
        let wanted = step.values.clone().filter(|&it| region.values[it].share > 0);
        match step.role {
            Role::Branch(_) => pending = wanted.filter(|_| joins).collect(),
            _ if joins && interior.len() < MOST_INTERIOR => {
                let is_arms = step.sources.iter().any(|it| pending.contains(it));
                let branch = if is_arms { std::mem::take(&mut pending) } else { Vec::new() };
                interior = union(&interior, &Vec::from_iter(wanted.chain(branch)));
                found.extend(showing_all(region, interior.clone()).filter(|it| it.shown.len() > 1));
            }
            _ => {}
        }
    }
    found
}

fn whole_loop(region: &Region) -> Option<Extent> {
    let again = region.entries.and(region.last_condition())?;
    let mut is_needed: Vec<bool> = region.values.iter().map(|it| it.is_root).collect();
    for (id, value) in region.values.iter().enumerate().rev() {
        let is_needed_here = is_needed[id];
        value.inputs.iter().for_each(|&it| is_needed[it] |= is_needed_here);
    }
    let made = (0..region.values.len()).filter(|&it| region.values[it].step.is_some());
    // The branch stays behind the instruction, so it must find its operands there.
    let compared = &region.steps[region.values[again].step?].reads;
    let is_last = |&id: &ValueId| {
        region.values[id + 1..].iter().all(|it| it.location() != region.values[id].location())
    };
    let is_shown = |id: &ValueId| {
        let value = &region.values[*id];
        value.location().is_some() && value.is_root || compared.contains(id)
    };
    let shown: Vec<ValueId> = made.clone().filter(is_shown).collect();
    let conditions = shown.iter().filter(|&&it| region.values[it].location() == Some(CONDITION));
    let interior: Vec<ValueId> = made.filter(|&it| is_needed[it]).collect();
    let fits =
        compared.iter().all(is_last) && conditions.count() == 1 && interior.len() <= MOST_INTERIOR;
    fits.then_some(Extent { interior, shown, repeats: true })
}
