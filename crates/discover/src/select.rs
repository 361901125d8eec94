//! Chooses the designs that gain most together within a budget. Greedy choice is erratic, so it is
//! tried in several ways, and the best result is then improved by exchanges.

use std::collections::BinaryHeap;
use std::sync::Mutex;

use coresweep_machine::Core;
use coresweep_machine::core::Ports;
use coresweep_rewrite::{Offer, gain};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::design::{Design, Price, port_choices};
use crate::mine::Mine;

/// Nobody wants an instruction for less than this part of the time.
pub const LEAST_GAIN: f64 = 0.002;
const MOST_INSTRUCTIONS: usize = 24;
/// The powers of its gates by which a design's gain is divided.
const THRIFT: [f64; 3] = [1.0, 0.5, 0.0];

/// A program, and one of its outermost regions.
type Tree = (usize, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    /// Leaves the bold designs out.
    Wary,
    Hopeful,
    /// Counts only what can be put in order, which takes longer.
    Exact,
}

pub struct Selector<'a> {
    mines: &'a [Mine<'a>],
    designs: &'a [Design],
    /// How many words of encoding are free.
    words: u64,
    outlook: Outlook,
    trees: Vec<Vec<Tree>>,
    alone: Vec<f64>,
    gains: Mutex<FxHashMap<(Tree, Vec<usize>), i64>>,
}

#[derive(Clone, Default)]
pub struct Selection {
    pub chosen: Vec<usize>,
    /// The logarithm of the estimated speed-up.
    pub score: f64,
    by_tree: FxHashMap<Tree, i64>,
    by_program: Vec<i64>,
}

impl<'a> Selector<'a> {
    pub fn new(
        mines: &'a [Mine],
        designs: &'a [Design],
        words: u64,
        outlook: Outlook,
    ) -> Selector<'a> {
        let trees_of = |design: &Design| {
            let places = design.candidate.places.iter();
            places
                .map(|it| (it.program, mines[it.program].tree[it.region]))
                .sorted()
                .dedup()
                .collect()
        };
        let trees = designs.iter().map(trees_of).collect();
        let mut selector = Selector {
            mines,
            designs,
            words,
            outlook,
            trees,
            alone: Vec::new(),
            gains: Mutex::default(),
        };
        selector.alone = (0..designs.len())
            .into_par_iter()
            .map(|it| match outlook {
                Outlook::Wary if designs[it].is_bold => 0.0,
                _ => selector.of(&[it]).score,
            })
            .collect();
        selector
    }

    pub fn of(&self, designs: &[usize]) -> Selection {
        let mut selection =
            Selection { by_program: vec![0; self.mines.len()], ..Selection::default() };
        designs.iter().for_each(|&it| self.add(&mut selection, it));
        selection
    }

    /// The best first.
    pub fn unpriced_within(&self, budget: f64) -> impl Iterator<Item = usize> {
        let is_open =
            |&it: &usize| self.designs[it].path_ps.is_none() && self.designs[it].kge() <= budget;
        (0..self.designs.len())
            .filter(is_open)
            .sorted_by(|&a, &b| self.alone[b].total_cmp(&self.alone[a]))
    }

    pub fn kge(&self, designs: &[usize]) -> f64 {
        Price::of_all(designs.iter().map(|&it| &self.designs[it].price))
    }

    fn gain(&self, tree: Tree, chosen: &[usize], more: usize) -> i64 {
        let there = chosen
            .iter()
            .copied()
            .chain([more])
            .filter(|&it| self.trees[it].binary_search(&tree).is_ok());
        let key = (tree, there.sorted().collect_vec());
        if let Some(&known) = self.gains.lock().expect("no panic holds it").get(&key) {
            return known;
        }
        let offers = |region: usize| {
            let of_design = |design: &'a Design| {
                let places = &design.candidate.places;
                let from = places.partition_point(|it| (it.program, it.region) < (tree.0, region));
                let here = places[from..]
                    .iter()
                    .take_while(move |it| (it.program, it.region) == (tree.0, region));
                here.map(|it| it.get(self.mines))
                    .map(|(region, cut)| Offer { cut, cost: cut.cost(region, design.cycles) })
            };
            key.1.iter().flat_map(|&it| of_design(&self.designs[it])).collect()
        };
        let subject = self.mines[tree.0].subject;
        let gain = gain(
            (self.outlook == Outlook::Exact).then_some(&subject.code),
            &subject.regions,
            tree.1,
            &offers,
        );
        self.gains.lock().expect("no panic holds it").insert(key, gain);
        gain
    }

    fn score(&self, by_program: &[i64]) -> f64 {
        let of_program = |(mine, &gain): (&Mine, &i64)| {
            -mine.weight * (1.0 - gain as f64 / mine.total).max(1e-3).ln()
        };
        self.mines.iter().zip(by_program).map(of_program).sum()
    }

    fn score_with(&self, selection: &Selection, design: usize) -> f64 {
        let mut by_program = selection.by_program.clone();
        for &tree in &self.trees[design] {
            by_program[tree.0] += self.gain(tree, &selection.chosen, design)
                - selection.by_tree.get(&tree).unwrap_or(&0);
        }
        self.score(&by_program)
    }

    fn add(&self, selection: &mut Selection, design: usize) {
        for &tree in &self.trees[design] {
            let gain = self.gain(tree, &selection.chosen, design);
            selection.by_program[tree.0] +=
                gain - selection.by_tree.insert(tree, gain).unwrap_or(0);
        }
        selection.chosen.push(design);
        selection.score = self.score(&selection.by_program);
    }

    /// Adds designs while they fit. More ports count as paid for, up to `ports`.
    pub fn fill(
        &self,
        mut selection: Selection,
        budget: f64,
        ports: Ports,
        thrift: f64,
        except: Option<usize>,
    ) -> Selection {
        let words = |it: usize| 1u64 << self.designs[it].candidate.operand_bits();
        let merit = |gain: f64, it: usize, chosen: &[usize]| {
            let Price { own, multiplier, .. } = self.designs[it].price;
            let is_there = |factors| {
                chosen
                    .iter()
                    .any(|&it| self.designs[it].price.multiplier.is_some_and(|it| it.0 == factors))
            };
            let kge = own + multiplier.filter(|it| !is_there(it.0)).map_or(0.0, |it| it.1);
            (1e12 * gain / kge.max(0.02).powf(thrift)) as i64
        };
        let is_allowed = |&it: &usize| {
            let own = self.designs[it].ports;
            own.read <= ports.read
                && own.write <= ports.write
                && Some(it) != except
                && self.alone[it] > 0.0
        };
        // As the program gets faster, each cycle that is saved counts for more.
        let hope = |it: usize, selection: &Selection| {
            merit(self.alone[it] * selection.score.exp(), it, &selection.chosen)
        };
        let mut open: BinaryHeap<_> = (0..self.designs.len())
            .filter(is_allowed)
            .map(|it| (hope(it, &selection), usize::MAX - it))
            .collect();
        let base = selection.score;
        while let Some((_, index)) =
            open.pop().filter(|_| selection.chosen.len() < MOST_INSTRUCTIONS)
        {
            let (design, with) =
                (usize::MAX - index, [&selection.chosen[..], &[usize::MAX - index]].concat());
            if self.kge(&with) > budget
                || with.iter().map(|&it| words(it)).sum::<u64>() > self.words
            {
                continue;
            }
            let gain = self.score_with(&selection, design) - selection.score;
            let now = merit(gain * (base - selection.score).exp(), design, &selection.chosen);
            if gain < LEAST_GAIN {
                continue;
            } else if open.peek().is_some_and(|next| next.0 > now) {
                open.push((now, index));
            } else {
                self.add(&mut selection, design);
            }
        }
        selection
    }

    /// Without those that later choices have made idle.
    fn pruned(&self, mut selection: Selection) -> Selection {
        for design in selection.chosen.clone() {
            let without = self.without(&selection, design);
            if selection.score - without.score < LEAST_GAIN {
                selection = without;
            }
        }
        selection
    }

    pub fn without(&self, selection: &Selection, design: usize) -> Selection {
        self.of(&Vec::from_iter(selection.chosen.iter().copied().filter(|&it| it != design)))
    }

    pub fn ports(&self, selection: &Selection, core: &Core) -> Ports {
        let all = selection.chosen.iter().map(|&it| self.designs[it].ports);
        all.fold(core.ports, |most, it| Ports {
            read: most.read.max(it.read),
            write: most.write.max(it.write),
        })
    }

    pub fn best(&self, budget: f64, core: &Core, exchanges: usize) -> Selection {
        let ways = port_choices(core).into_iter().cartesian_product(THRIFT).collect_vec();
        let is_affordable =
            |ports: Ports| self.designs.iter().any(|it| it.ports == ports && it.kge() <= budget);
        let greedy =
            ways.into_par_iter().filter(|it| is_affordable(it.0)).map(|(ports, thrift)| {
                let first = self.pruned(self.fill(self.of(&[]), budget, ports, thrift, None));
                self.fill(first, budget, ports, 1.0, None)
            });
        let worth = |it: &Selection| it.score - LEAST_GAIN * self.kge(&it.chosen);
        let better =
            |best: Selection, it: Selection| if worth(&it) > worth(&best) { it } else { best };
        let mut best = greedy.collect::<Vec<_>>().into_iter().fold(self.of(&[]), better);
        for _ in 0..exchanges {
            let (ports, before) = (self.ports(&best, core), best.chosen.clone());
            let exchanges = before.par_iter().flat_map_iter(|&it| [(it, 1.0), (it, 0.3)]).map(
                |(design, thrift)| {
                    self.pruned(self.fill(
                        self.without(&best, design),
                        budget,
                        ports,
                        thrift,
                        Some(design),
                    ))
                },
            );
            best = exchanges.collect::<Vec<_>>().into_iter().fold(best, better);
            if best.chosen == before {
                break;
            }
        }
        best
    }
}
