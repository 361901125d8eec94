//! A candidate as hardware: its cycles and its price, for one number of register ports.

use std::sync::Arc;

use coresweep_ir::BinaryOp::Mul;
use coresweep_machine::Core;
use coresweep_machine::core::Ports;
use coresweep_machine::timing::Offload;
use coresweep_rewrite::term::{Kind, Term};
use coresweep_rewrite::{Cycles, Prospect};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::candidate::Candidate;
use crate::mine::Mine;
use crate::rough;
use crate::stages::{Limits, Stages};

/// The rough delays may be off either way. These are tried in turn, in hundredths of the time that
/// a cycle has, until the netlist fits.
const TRUST: [u32; 6] = [150, 120, 100, 80, 62, 45];
const INTERFACE_PS: u32 = 250;
const INTERFACE_KGE: f64 = 0.42;
const READ_PORT_KGE: f64 = 1.48;
const WRITE_PORT_KGE: f64 = 2.39;
/// How many are kept for each value that they make, by gain and by gain for their gates.
const KEPT_AT_EACH_ROOT: usize = 3;
const MOST_DESIGNS: usize = 1200;
const MOST_CANDIDATES: usize = 12_000;

#[derive(Clone)]
pub struct Design {
    pub candidate: Arc<Candidate>,
    pub ports: Ports,
    pub stages: Stages,
    pub cycles: Cycles,
    pub price: Price,
    /// From its netlist, once it has been priced.
    pub path_ps: Option<f64>,
    /// It counts on places that it can take only if their neighbours are replaced too.
    pub is_bold: bool,
}

/// In kGE. Of all but the first, a set of designs pays only the greatest.
#[derive(Clone, Copy, Default)]
pub struct Price {
    pub own: f64,
    pub interface: f64,
    pub read_ports: f64,
    pub write_ports: f64,
    pub multiplier: Option<(Factors, f64)>,
}

/// The bits of a multiplier's result, and of each factor with whether it is signed.
pub type Factors = (u32, [(u32, bool); 2]);

pub fn limits(core: &Core, ports: Ports, hundredths: u32) -> Limits {
    let clock = &core.clock;
    let whole = clock.period_ps.saturating_sub(clock.overhead_ps + INTERFACE_PS);
    let after_load =
        clock.period_ps.saturating_sub(clock.load_ps + clock.write_back_ps() + INTERFACE_PS);
    let [logic_ps, after_load] = [whole, after_load]
        .map(|it| (u64::from(it) * u64::from(hundredths) / 100).min(1 << 30) as u32);
    Limits { ports, logic_ps, loaded_ps: logic_ps.saturating_sub(after_load) }
}

/// The first product of two variables, which other instructions may share.
pub fn product(candidate: &Candidate) -> Option<(Term, Factors)> {
    let graph = &candidate.function.graph;
    let is_product =
        |&it: &Term| graph[it].kind == Kind::Binary(Mul) && graph.with_constant(it, Mul).is_none();
    let (term, node) = graph.terms().find(is_product).map(|it| (it, &graph[it]))?;
    let kind =
        |it: usize| graph[node.operands()[it]].known.narrow_type().filter(|_| node.width == 32);
    Some((term, (node.width, [0, 1].map(|it| kind(it).unwrap_or((node.width, false))))))
}

impl Price {
    pub fn of_all<'a>(prices: impl Iterator<Item = &'a Price> + Clone) -> f64 {
        let most = |part: fn(&Price) -> f64| prices.clone().map(part).fold(0.0, f64::max);
        let multipliers = prices.clone().filter_map(|it| it.multiplier).unique_by(|it| it.0);
        let shared = most(|it| it.interface) + most(|it| it.read_ports) + most(|it| it.write_ports);
        shared + multipliers.map(|it| it.1).sum::<f64>() + prices.map(|it| it.own).sum::<f64>()
    }

    /// Takes the multiplier out of what is its own.
    pub fn with_own(self, kge: f64, candidate: &Candidate) -> Price {
        let gates =
            |term| (0.85 * rough::gates(&candidate.function.graph, term) / 1000.0).min(0.9 * kge);
        let multiplier = product(candidate).map(|(term, factors)| (factors, gates(term)));
        Price { own: kge - multiplier.map_or(0.0, |it| it.1), multiplier, ..self }
    }
}

impl Design {
    pub fn new(candidate: Arc<Candidate>, core: &Core, ports: Ports, stages: Stages) -> Design {
        let extra = |has: u8, own: u8, kge: f64| f64::from(has - own) * kge;
        let price = Price {
            interface: INTERFACE_KGE
                + if candidate.function.accesses.is_empty() { 0.0 } else { 0.08 },
            read_ports: extra(ports.read, core.ports.read, READ_PORT_KGE),
            write_ports: extra(ports.write, core.ports.write, WRITE_PORT_KGE),
            ..Price::default()
        };
        let price = price.with_own(stages.rough_kge(&candidate), &candidate);
        let (function, mut cycles) = (&candidate.function, stages.cycles(&candidate));
        let (reads_third, may_access) = (function.inputs > 2, !function.accesses.is_empty());
        let offload = Offload { reads_third, may_access, ..Offload::default() };
        cycles.once += core.pipeline.interface_cycles(offload, function.loads());
        Design { cycles, candidate, ports, stages, price, path_ps: None, is_bold: false }
    }

    /// Its forms from the quickest to the slowest.
    pub fn forms(&self, core: &Core) -> Vec<Design> {
        let all = TRUST
            .iter()
            .filter_map(|&it| Stages::new(&self.candidate, limits(core, self.ports, it)));
        all.dedup().map(|it| Design::new(self.candidate.clone(), core, self.ports, it)).collect()
    }

    pub fn kge(&self) -> f64 {
        Price::of_all([&self.price].into_iter())
    }

    pub fn gain(&self, mines: &[Mine]) -> f64 {
        self.candidate.gain(mines, self.cycles)
    }
}

/// The core's own ports, and then with more.
pub fn port_choices(core: &Core) -> [Ports; 4] {
    let Ports { read, write } = core.ports;
    [(0, 0), (1, 0), (0, 1), (1, 1)].map(|it| Ports { read: read + it.0, write: write + it.1 })
}

/// The designs that are worth choosing among.
pub fn shortlist(
    mut candidates: Vec<Candidate>,
    mines: &[Mine],
    core: &Core,
    budget_kge: f64,
    least: f64,
) -> Vec<Design> {
    let logic = |it: &Candidate| {
        it.function.graph.terms().map(|term| rough::gates(&it.function.graph, term)).sum::<f64>()
            / 1000.0
    };
    candidates.retain(|it| logic(it) <= 1.5 * budget_kge);
    let hope = |it: &Candidate| {
        it.gain(mines, Cycles { once: 1, each_round: 0 }) / (logic(it) + 0.2).sqrt()
    };
    candidates.sort_by_cached_key(|it| -(hope(it) * 1e12) as i64);
    candidates.truncate(MOST_CANDIDATES);
    let of_candidate = |candidate: Candidate| {
        let (candidate, mut designs) = (Arc::new(candidate), Vec::<Design>::new());
        for ports in port_choices(core) {
            let (inputs, results) = (candidate.function.inputs, candidate.function.results.len());
            let is_idle = |has: u8, own: u8, needs: usize| has > own && needs < has.into();
            if is_idle(ports.read, core.ports.read, inputs)
                || is_idle(ports.write, core.ports.write, results)
            {
                continue;
            }
            let Some(stages) = Stages::new(&candidate, limits(core, ports, 110)) else { continue };
            let design = Design::new(candidate.clone(), core, ports, stages);
            let has_less =
                |it: &&Design| it.ports.read <= ports.read && it.ports.write <= ports.write;
            let is_better =
                designs.iter().filter(has_less).all(|it| it.gain(mines) < design.gain(mines));
            if is_better && design.gain(mines) >= least && design.kge() <= 1.3 * budget_kge {
                designs.push(design);
            }
        }
        designs
    };
    let designs: Vec<Design> = candidates.into_par_iter().flat_map_iter(of_candidate).collect();
    let designs = best_at_each_root(designs, mines, 4 * KEPT_AT_EACH_ROOT, 3 * MOST_DESIGNS);
    let with_prospect = |least_prospect: Prospect| {
        let narrowed = designs.par_iter().filter_map(|design| {
            let places = design.candidate.places.iter().copied();
            let places = places
                .filter(|it| {
                    it.gain(mines, design.cycles) > 0.0 && it.prospect(mines) >= least_prospect
                })
                .collect_vec();
            let is_bold = places.iter().any(|it| it.prospect(mines) < Prospect::Alone);
            let candidate = Arc::new(Candidate { places, ..Candidate::clone(&design.candidate) });
            let design = Design { candidate, is_bold, ..design.clone() };
            (design.gain(mines) >= least && is_bold == (least_prospect < Prospect::Alone))
                .then_some(design)
        });
        best_at_each_root(narrowed.collect(), mines, KEPT_AT_EACH_ROOT, MOST_DESIGNS)
    };
    [Prospect::Alone, Prospect::WithOthers].map(with_prospect).concat()
}

/// The many forms of the hottest code must not crowd out the rest.
fn best_at_each_root(
    designs: Vec<Design>,
    mines: &[Mine],
    each: usize,
    most: usize,
) -> Vec<Design> {
    let gains: Vec<f64> = designs.iter().map(|it| it.gain(mines)).collect();
    let own =
        |it: usize| designs[it].price.own + designs[it].price.multiplier.map_or(0.0, |it| it.1);
    let mut ranks = vec![usize::MAX; designs.len()];
    for exponent in [0.0, 0.5, 1.0] {
        let merit = |it: usize| gains[it] / own(it).powf(exponent);
        let mut seen = FxHashMap::default();
        for (overall, index) in
            (0..designs.len()).sorted_by(|&a, &b| merit(b).total_cmp(&merit(a))).enumerate()
        {
            let Design { candidate, ports, .. } = &designs[index];
            for place in &candidate.places {
                let key =
                    (place.program, place.region, place.get(mines).1.root, ports.read, ports.write);
                let before: &mut usize = seen.entry(key).or_default();
                if *before < each {
                    ranks[index] = ranks[index].min(overall * (*before + 1));
                }
                *before += 1;
            }
        }
    }
    let ranked =
        ranks.into_iter().zip(designs).filter(|it| it.0 < usize::MAX).sorted_by_key(|it| it.0);
    ranked.take(most).map(|it| it.1).collect()
}
