//! The cuts of a program's hot code.

use std::sync::OnceLock;

use crate::rough;
use coresweep_rewrite::{CYCLE, Cut, Prospect, Region, Subject, cuts, prospect};
use rayon::prelude::*;

/// Code that takes less than this part of the time is passed over.
const LEAST_SHARE: f64 = 0.001;
const MOST_STEPS: usize = 4000;
/// A sum of the squares of regions' steps.
const HEAVY: usize = 60_000;
const BREADTH: usize = 10;

pub struct Mine<'a> {
    pub subject: &'a Subject<'a>,
    /// Those of all the programs add up to one.
    pub weight: f64,
    /// The cost of the measured region.
    pub total: f64,
    /// Its hot regions are long, so that each choice takes long to judge.
    pub is_heavy: bool,
    /// By region.
    pub cuts: Vec<Vec<Cut>>,
    /// By region, the outermost one that holds it.
    pub tree: Vec<usize>,
    prospects: Vec<Vec<OnceLock<Prospect>>>,
}

/// A cut of one of the programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub program: usize,
    pub region: usize,
    pub cut: usize,
}

impl<'a> Mine<'a> {
    pub fn new(subject: &'a Subject<'a>, weight: f64) -> Mine<'a> {
        let (regions, total) =
            (&subject.regions, subject.original.region.cycles.max(1) as f64 * CYCLE as f64);
        let cost =
            |&region: &usize| regions.all[region].steps.iter().map(|it| it.cost).sum::<i64>();
        let mut hot: Vec<usize> = regions
            .outermost
            .iter()
            .copied()
            .filter(|it| cost(it) as f64 >= LEAST_SHARE * total)
            .collect();
        hot.sort_by_key(|it| -cost(it));
        let (mut tree, mut steps) = (vec![usize::MAX; regions.all.len()], 0);
        for outermost in hot {
            steps += regions.all[outermost].steps.len();
            if steps <= MOST_STEPS {
                regions.tree(outermost).into_iter().for_each(|it| tree[it] = outermost);
            }
        }
        let of_region = |(region, &tree): (&Region, &usize)| {
            let is_hot = tree != usize::MAX && region.executions > 0;
            let mut found = if is_hot { cuts(&subject.code, region, BREADTH) } else { Vec::new() };
            // With an address in it, an instruction would fit one build of one program.
            found.retain(|cut| !cut.function.constants().any(|it| subject.code.is_address(it.1)));
            found.retain(|cut| {
                cut.function
                    .graph
                    .terms()
                    .all(|it| rough::gates(&cut.function.graph, it).is_finite())
            });
            found
        };
        let cuts: Vec<Vec<Cut>> =
            regions.all.par_iter().zip(&tree).with_max_len(1).map(of_region).collect();
        let prospects = cuts.iter().map(|it| vec![OnceLock::new(); it.len()]).collect();
        let hot = regions.all.iter().zip(&cuts).filter(|it| !it.1.is_empty());
        let is_heavy = hot.map(|it| it.0.steps.len().pow(2)).sum::<usize>() > HEAVY;
        Mine { is_heavy, subject, weight, total, cuts, tree, prospects }
    }
}

impl Place {
    pub fn all<'a>(mines: &'a [Mine]) -> impl Iterator<Item = Place> + 'a {
        mines.iter().enumerate().flat_map(|(program, mine)| {
            let regions = mine.cuts.iter().enumerate();
            regions.flat_map(move |(region, cuts)| {
                (0..cuts.len()).map(move |cut| Place { program, region, cut })
            })
        })
    }

    pub fn get<'a>(self, mines: &'a [Mine]) -> (&'a Region, &'a Cut) {
        let mine = &mines[self.program];
        (&mine.subject.regions.all[self.region], &mine.cuts[self.region][self.cut])
    }

    pub fn prospect(self, mines: &[Mine]) -> Prospect {
        let (mine, (region, cut)) = (&mines[self.program], self.get(mines));
        *mine.prospects[self.region][self.cut]
            .get_or_init(|| prospect(&mine.subject.code, region, cut))
    }

    /// The part of all time that replacing just this would save.
    pub fn gain(self, mines: &[Mine], cycles: coresweep_rewrite::Cycles) -> f64 {
        let (mine, (region, cut)) = (&mines[self.program], self.get(mines));
        (cut.worth - cut.cost(region, cycles)).max(0) as f64 * mine.weight / mine.total
    }
}
