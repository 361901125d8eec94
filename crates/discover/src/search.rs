//! From the shortlist to one set of designs for each budget, whose true area keeps to it.

use coresweep_source::Result;
use itertools::Itertools;
use rayon::prelude::*;

use crate::design::Design;
use crate::select::{Outlook, Selection, Selector};
use crate::workbench::Workbench;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Choosing shows which designs are worth pricing, and their prices change the choice.
pub const ROUNDS: usize = 8;
/// Rough prices are often too high, so the rounds also look a little beyond each budget.
const STRETCH: [f64; 4] = [1.0, 1.3, 1.0, 1.12];
/// For each budget, a round also prices so many of the designs that gain most alone.
const RIVALS: usize = 1;
/// How often, beyond the effort, the netlist of a whole set is built, to come near its budget.
const FITTINGS: usize = 2;

pub fn search(
    bench: &Workbench,
    mut designs: Vec<Design>,
    budgets: &[f64],
    tell: &dyn Fn(),
) -> Result<Vec<Vec<Design>>> {
    let core = &bench.base.core;
    for round in 0..ROUNDS {
        let outlook = if round < ROUNDS / 2 { Outlook::Wary } else { Outlook::Hopeful };
        let selector = Selector::new(bench.mines, &designs, bench.room.words, outlook);
        let exchanges = if round % (ROUNDS / 2) > 1 { effort(bench) - 1 } else { 0 };
        let best: Vec<Selection> = budgets
            .par_iter()
            .map(|&it| selector.best(it * STRETCH[round % STRETCH.len()], core, exchanges))
            .collect();
        let rivals = budgets.iter().flat_map(|&it| {
            selector.unpriced_within(it * STRETCH[round % STRETCH.len()]).take(RIVALS)
        });
        let chosen = best.iter().flat_map(|it| &it.chosen).copied().chain(rivals).sorted().dedup();
        let wanted = chosen.filter(|&it| designs[it].path_ps.is_none()).collect_vec();
        let priced: Vec<Option<Design>> = wanted
            .par_iter()
            .with_max_len(1)
            .map(|&it| bench.priced(&designs[it]))
            .collect::<Result<_>>()?;
        for (index, priced) in wanted.into_iter().zip(priced).rev() {
            match priced {
                Some(priced) => designs[index] = priced,
                None => drop(designs.remove(index)),
            }
        }
        tell();
    }
    designs.retain(|it| it.path_ps.is_some());
    let selector = Selector::new(bench.mines, &designs, bench.room.words, Outlook::Exact);
    budgets
        .par_iter()
        .with_max_len(1)
        .map(|&budget| fit(bench, &selector, &designs, budget))
        .collect()
}

/// How many passes of exchanges a choice is worth.
fn effort(bench: &Workbench) -> usize {
    if bench.mines.iter().any(|it| it.is_heavy) { 1 } else { 4 }
}

/// Instructions share logic and flip-flops, so a set's area is not the sum of theirs. This looks
/// for the greatest sum whose set keeps to the budget.
fn fit(
    bench: &Workbench,
    selector: &Selector,
    designs: &[Design],
    budget: f64,
) -> Result<Vec<Design>> {
    let (mut allowance, mut fits, mut exceeds) = (budget, 0.0, f64::INFINITY);
    let (mut best, mut areas) = ((0.0, Vec::new()), BTreeMap::new());
    for _ in 0..FITTINGS + effort(bench) {
        let selection = selector.best(allowance, &bench.base.core, effort(bench));
        let key = selection.chosen.iter().copied().sorted().collect_vec();
        if selection.score > best.0 && !areas.contains_key(&key) {
            let (set, kge) =
                in_time(bench, selection.chosen.iter().map(|&it| designs[it].clone()).collect())?;
            areas.insert(key.clone(), kge);
            let is_kept = |&it: &usize| {
                set.iter().any(|kept| Arc::ptr_eq(&kept.candidate, &designs[it].candidate))
            };
            let score = selector.of(&key.iter().copied().filter(is_kept).collect_vec()).score;
            best = if kge <= budget && score > best.0 { (score, set) } else { best };
        }
        let kge = areas.get(&key).copied().unwrap_or(budget);
        if kge <= budget {
            fits = allowance;
        } else {
            exceeds = selector.kge(&key).min(allowance);
        }
        allowance = match (fits > 0.0, exceeds.is_finite()) {
            (true, true) => f64::midpoint(fits, exceeds),
            (true, false) => (allowance * 1.06).max(selector.kge(&key) * budget / kge),
            (false, _) => exceeds * (budget / kge).min(0.99),
        };
    }
    Ok(best.1)
}

/// Slows or drops designs until the set keeps to the clock and has its encodings. Gives its area too.
fn in_time(bench: &Workbench, mut set: Vec<Design>) -> Result<(Vec<Design>, f64)> {
    loop {
        let area = match bench.describe(&set) {
            Ok(description) => bench.area(&description)?,
            Err(crowded_out) => {
                set.remove(crowded_out);
                continue;
            }
        };
        let slowest =
            set.iter().map(|it| it.path_ps.unwrap_or_default()).position_max_by(f64::total_cmp);
        let Some(slowest) = slowest.filter(|_| area.clock.period_ps > bench.period_ps()) else {
            return Ok((set, bench.added_kge(&area)));
        };
        match bench.priced(&set[slowest])?.filter(|it| it.path_ps < set[slowest].path_ps) {
            Some(slower) => set[slowest] = slower,
            None => drop(set.remove(slowest)),
        }
    }
}
