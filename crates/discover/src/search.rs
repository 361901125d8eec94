//! From the shortlist to one set of designs for each budget, whose true area keeps to it.

use coresweep_source::Result;
use itertools::Itertools;
use rayon::prelude::*;

use crate::design::Design;
use crate::select::{Selection, Selector};
use crate::workbench::Workbench;

/// Choosing shows which designs are worth pricing, and their prices change the choice.
pub const ROUNDS: usize = 6;
/// How often the netlist of a whole set is built, to come near its budget.
const FITTINGS: usize = 3;

pub fn search(
    bench: &Workbench,
    mut designs: Vec<Design>,
    budgets: &[f64],
    tell: &dyn Fn(),
) -> Result<Vec<Vec<Design>>> {
    let core = &bench.base.core;
    for round in 0..ROUNDS {
        let selector = Selector::new(bench.mines, &designs, bench.room.words);
        let best: Vec<Selection> =
            budgets.par_iter().map(|&it| selector.best(it, core, round > 1)).collect();
        let chosen = best.iter().flat_map(|it| &it.chosen).copied().sorted().dedup();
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
    let selector = Selector::new(bench.mines, &designs, bench.room.words);
    budgets
        .par_iter()
        .with_max_len(1)
        .map(|&budget| fit(bench, &selector, &designs, budget))
        .collect()
}

/// Instructions share logic and flip-flops, so a set's area is not the sum of theirs.
fn fit(
    bench: &Workbench,
    selector: &Selector,
    designs: &[Design],
    budget: f64,
) -> Result<Vec<Design>> {
    let (mut allowance, mut best, mut tried) = (budget, (0.0, Vec::new()), Vec::new());
    for fitting in 0.. {
        let selection = selector.best(allowance, &bench.base.core, true);
        let key = selection.chosen.iter().copied().sorted().collect_vec();
        let is_last = fitting >= FITTINGS || tried.contains(&key) || selection.score <= best.0;
        if key.is_empty() || is_last && !best.1.is_empty() {
            break;
        }
        let (set, kge) =
            in_time(bench, selection.chosen.iter().map(|&it| designs[it].clone()).collect())?;
        let estimate = selector.kge(&key);
        if kge <= budget {
            best = (selection.score, set);
            allowance = (estimate * budget / kge).max(allowance);
        } else {
            allowance = estimate.min(allowance) * (budget / kge).min(0.99);
        }
        tried.push(key);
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
