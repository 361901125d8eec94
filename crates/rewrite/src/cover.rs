//! Chooses which cuts of a region to replace, so that what is left costs least.

use crate::cut::Cut;
use crate::region::{Region, Role, ValueId};

const PASSES: usize = 2;

#[derive(Clone, Copy)]
pub struct Offer<'a> {
    pub cut: &'a Cut,
    pub cost: i64,
}

#[derive(Default)]
pub struct Cover {
    /// The offers that are taken, by their place in the list.
    pub taken: Vec<usize>,
    /// For each step, whether it stays.
    pub stays: Vec<bool>,
    /// For each value, the offer that makes it, if not its own step.
    pub makers: Vec<Option<usize>>,
    pub gain: i64,
}

pub fn cover(region: &Region, offers: &[Offer], inner_gains: &[i64]) -> Cover {
    let mut state = State::new(region, offers, inner_gains);
    let before = state.cost;
    let is_loop = |&it: &usize| offers[it].cut.function.repeats;
    let (loops, mut order): (Vec<usize>, Vec<usize>) = (0..offers.len()).partition(is_loop);
    order.sort_by_key(|&it| {
        (offers[it].cost - offers[it].cut.worth, usize::MAX - offers[it].cut.root)
    });
    for _ in 0..PASSES {
        order.iter().for_each(|&offer| state.attempt(&[offer]));
        // A compound goes only when all its results are made elsewhere.
        for step in region.steps.iter().filter(|it| matches!(it.role, Role::Compound { .. })) {
            let mut together: Vec<usize> = Vec::new();
            for value in step.values.clone().filter(|&it| state.uses[it] > 0) {
                let makes = |it: &&usize| offers[**it].cut.claims(region).any(|it| it == value);
                if state.makers[value].is_none() && !together.iter().any(|it| makes(&it)) {
                    together.extend(order.iter().find(makes));
                }
            }
            if together.len() > 1 {
                state.attempt(&together);
            }
        }
    }
    let (steps, makers) = (region.steps.len(), state.makers);
    if let Some(best) = loops
        .into_iter()
        .min_by_key(|&it| offers[it].cost)
        .filter(|&it| offers[it].cost < state.cost)
    {
        let (stays, gain) = (vec![false; steps], before - offers[best].cost);
        return Cover { taken: vec![best], stays, makers, gain };
    }
    Cover {
        taken: (0..offers.len()).filter(|it| state.wanted[steps + it] > 0).collect(),
        stays: state.wanted[..steps].iter().map(|&it| it > 0).collect(),
        makers,
        gain: before - state.cost,
    }
}

/// Counts references, so that a change costs only as much work as it touches. The steps and then
/// the offers are its nodes.
struct State<'a> {
    region: &'a Region,
    offers: &'a [Offer<'a>],
    inner_gains: &'a [i64],
    makers: Vec<Option<usize>>,
    uses: Vec<u32>,
    /// For each node, how many of the values that it makes are used.
    wanted: Vec<u32>,
    /// For each access that must happen once, how often it would.
    made: Vec<u32>,
    repeated: u32,
    cost: i64,
}

impl<'a> State<'a> {
    fn new(region: &'a Region, offers: &'a [Offer], inner_gains: &'a [i64]) -> State<'a> {
        let count = region.values.len();
        let (makers, uses, made) = (vec![None; count], vec![0; count], vec![0; count]);
        let wanted = vec![0; region.steps.len() + offers.len()];
        let mut state =
            State { region, offers, inner_gains, makers, uses, wanted, made, repeated: 0, cost: 0 };
        (0..count).filter(|&it| region.values[it].is_root).for_each(|it| state.refer(it, true));
        state
    }

    fn node(&self, value: ValueId) -> Option<usize> {
        self.makers[value].map(|it| self.region.steps.len() + it).or(self.region.values[value].step)
    }

    fn refer(&mut self, value: ValueId, is_more: bool) {
        if crosses_zero(&mut self.uses[value], is_more)
            && let Some(node) = self.node(value)
        {
            self.want(node, is_more);
        }
    }

    fn want(&mut self, node: usize, is_more: bool) {
        if !crosses_zero(&mut self.wanted[node], is_more) {
            return;
        }
        let region = self.region;
        let (cost, reads, own, accesses) = match node.checked_sub(region.steps.len()) {
            Some(offer) => {
                let Offer { cut, cost } = self.offers[offer];
                (cost, &cut.inputs, 0..0, &cut.accesses[..])
            }
            None => {
                let step = &region.steps[node];
                (step.cost - self.inner_gains[node], &step.reads, step.values.clone(), &[][..])
            }
        };
        self.cost += if is_more { cost } else { -cost };
        for access in
            own.chain(accesses.iter().copied()).filter(|&it| region.values[it].happens_once())
        {
            self.repeated -= u32::from(self.made[access] > 1);
            crosses_zero(&mut self.made[access], is_more);
            self.repeated += u32::from(self.made[access] > 1);
        }
        reads.iter().for_each(|&it| self.refer(it, is_more));
    }

    fn assign(&mut self, value: ValueId, maker: Option<usize>) {
        let old = self.node(value);
        self.makers[value] = maker;
        if let Some((old, new)) = old.zip(self.node(value)).filter(|_| self.uses[value] > 0) {
            self.want(new, true);
            self.want(old, false);
        }
    }

    /// Takes the offers together, if that is a gain.
    fn attempt(&mut self, offers: &[usize]) {
        let (before, region, mut undo) = (self.cost, self.region, Vec::new());
        for &offer in offers {
            let cut = self.offers[offer].cut;
            let rivals: Vec<usize> = cut.claims(region).filter_map(|it| self.makers[it]).collect();
            let released = rivals.iter().flat_map(|&it| self.offers[it].cut.claims(region));
            let changes: Vec<_> = released
                .map(|it| (it, None))
                .chain(cut.claims(region).map(|it| (it, Some(offer))))
                .collect();
            for (value, maker) in changes {
                undo.push((value, self.makers[value]));
                self.assign(value, maker);
            }
        }
        if self.cost >= before || self.repeated > 0 {
            undo.into_iter().rev().for_each(|(value, maker)| self.assign(value, maker));
        }
    }
}

fn crosses_zero(count: &mut u32, is_more: bool) -> bool {
    *count = if is_more { *count + 1 } else { *count - 1 };
    *count == u32::from(is_more)
}
