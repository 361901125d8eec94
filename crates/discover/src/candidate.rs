//! Cuts that one instruction could serve: equal ones, and those that differ only in constants.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use coresweep_ir::BinaryOp::Equal;
use coresweep_machine::Interface;
use coresweep_rewrite::term::{Graph, Import, Kind, Known, Term, Variable};
use coresweep_rewrite::{Cut, Cycles, Function, Region, branch_of};
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::mine::{Mine, Place};
use crate::room::{REGISTER_BITS, Room};

const MOST_IMMEDIATES: usize = 2;
/// A function with more constants than this is too particular to have relatives.
const MOST_CONSTANTS: usize = 7;
/// Up to so many amounts are a choice between wirings, which is smaller than a shifter.
const MOST_CHOICES: usize = 4;
const MOST_IMMEDIATE_BITS: u32 = 12;
const MOST_OFFSET_BITS: u32 = 12;
const LEAST_OFFSET_BITS: u32 = 6;
const ONE_CYCLE: Cycles = Cycles { once: 1, each_round: 0 };

#[derive(Clone)]
pub struct Candidate {
    pub function: Arc<Function>,
    pub operands: Vec<Operand>,
    pub immediates: Vec<Immediate>,
    /// Those that its word has for a branch's distance.
    pub offset_bits: u32,
    pub places: Vec<Place>,
}

/// A register field, and which input it gives and which result it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub input: Option<usize>,
    pub result: Option<usize>,
}

#[derive(Clone)]
pub struct Immediate {
    pub bits: u32,
    pub is_signed: bool,
    pub is_amount: bool,
    /// Those that the programs have.
    pub values: Vec<u64>,
}

type Classes = IndexMap<(Arc<Function>, Vec<Operand>), Vec<Place>, FxBuildHasher>;

impl Immediate {
    fn new(values: Vec<u64>, is_amount: bool) -> Immediate {
        let is_signed = values.iter().any(|&it| (it as i32) < 0);
        let needs = |&it: &u64| {
            if is_signed { Known::exactly(it).signed_bits } else { Known::exactly(it).bits() }
        };
        let bits = match (is_amount, values.len()) {
            (true, count @ ..=MOST_CHOICES) => count.next_power_of_two().ilog2().max(1),
            (true, _) => 5,
            (false, _) => values.iter().map(needs).fold(1, u32::max),
        };
        Immediate { bits, is_signed, is_amount, values }
    }

    /// One of the values that its field may have.
    pub fn example(&self) -> u64 {
        let last = self.values.len() - 1;
        if self.is_choice() { last as u64 } else { self.values[last] }
    }

    /// Whether its field holds a place in `values`, and not a value.
    pub fn is_choice(&self) -> bool {
        self.is_amount && self.values.len() <= MOST_CHOICES
    }
}

impl Candidate {
    pub fn operand_bits(&self) -> u32 {
        let immediates: u32 = self.immediates.iter().map(|it| it.bits).sum();
        self.operands.len() as u32 * REGISTER_BITS + immediates + self.offset_bits
    }

    pub fn gain(&self, mines: &[Mine], cycles: Cycles) -> f64 {
        self.places.iter().map(|it| it.gain(mines, cycles)).sum()
    }

    /// Whether each register has its own field of the interface's, and it needs nothing else.
    fn is_carried_by(&self, interface: Interface) -> bool {
        let function = &self.function;
        let inputs = self.operands.iter().filter(|it| it.input.is_some());
        inputs.clone().all(|it| it.result.is_none())
            && inputs.count() <= interface.operand_fields().len()
            && function.results.len() <= 1
            && function.condition.is_none()
            && (function.accesses.is_empty() || interface.reaches_memory())
    }

    /// Gives what is left of its word to a branch, and keeps the places in reach of that.
    fn fitted(mut self, mines: &[Mine], room: &Room) -> Option<Candidate> {
        room.interface.is_none_or(|it| self.is_carried_by(it)).then_some(())?;
        let most = if self.function.repeats { room.bits } else { room.usual_bits };
        let spare = most.checked_sub(self.operand_bits())?;
        if self.function.condition.is_some() && !self.function.repeats {
            let needed = |place: &Place| {
                let (region, cut) = place.get(mines);
                let (address, target) = branch_of(&mines[place.program].subject.code, region, cut)?;
                let steps = target.wrapping_sub(address) as i32 / room.alignment as i32;
                Some(Known::exactly((steps as u32).into()).signed_bits)
            };
            let most = spare.min(MOST_OFFSET_BITS);
            self.places.retain(|it| room.may_branch && needed(it).is_some_and(|it| it <= most));
            self.offset_bits =
                (self.places.iter().filter_map(needed).max()? + 1).max(LEAST_OFFSET_BITS).min(most);
        }
        Some(self)
    }
}

/// All that might gain `least` of the time.
pub fn candidates(mines: &[Mine], room: &Room, least: f64) -> Vec<Candidate> {
    let mut classes = Classes::default();
    for place in Place::all(mines).filter(|it| it.gain(mines, ONE_CYCLE) > 0.0) {
        let (region, cut) = place.get(mines);
        if let Some(operands) = operands(region, cut) {
            classes.entry((cut.function.clone(), operands)).or_default().push(place);
        }
    }
    let gains: Vec<f64> =
        classes.values().map(|it| it.iter().map(|it| it.gain(mines, ONE_CYCLE)).sum()).collect();
    let alone = classes.iter().zip(&gains).filter(|it| *it.1 >= least).map(
        |(((function, operands), places), _)| {
            let (function, operands, places) = (function.clone(), operands.clone(), places.clone());
            Candidate { function, operands, immediates: Vec::new(), offset_bits: 0, places }
        },
    );
    let mut families = families(&classes);
    families.retain(|(_, members)| members.iter().map(|&it| gains[it]).sum::<f64>() >= least);
    let merged: Vec<Candidate> = families
        .into_par_iter()
        .filter_map(|(varying, mut members)| {
            members.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
            merge(&classes, &varying, &members, room)
        })
        .collect();
    alone.chain(merged).filter_map(|it| it.fitted(mines, room)).collect()
}

/// A lone result has a field of its own if there is room. Otherwise registers are updated in place.
fn operands(region: &Region, cut: &Cut) -> Option<Vec<Operand>> {
    let location = |&id: &usize| region.values[id].location();
    let is_simple = cut.branch.is_none() && cut.outputs.len() == 1 && cut.inputs.len() <= 3;
    let shared =
        |output| cut.inputs.iter().position(|it| !is_simple && location(it) == location(output));
    let results = cut
        .outputs
        .iter()
        .enumerate()
        .map(|(result, it)| Operand { input: shared(it), result: Some(result) });
    let mut operands: Vec<Operand> = results.collect();
    for input in (0..cut.inputs.len()).map(Some) {
        if operands.iter().all(|it| it.input != input) {
            operands.push(Operand { input, result: None });
        }
    }
    let is_named = cut
        .inputs
        .iter()
        .chain(&cut.outputs)
        .all(|it| location(it).is_some_and(|it| it >> REGISTER_BITS == 0));
    let are_apart =
        [&cut.inputs, &cut.outputs].iter().all(|it| it.iter().map(location).all_unique());
    (is_named && are_apart).then_some(operands)
}

/// Classes that are alike but for the constants at some terms.
fn families(classes: &Classes) -> Vec<(Vec<Term>, Vec<usize>)> {
    let mut families: IndexMap<(u64, Vec<Term>), Vec<usize>, FxBuildHasher> = IndexMap::default();
    for (index, (function, operands)) in classes.keys().enumerate() {
        let guards = Vec::from_iter(function.accesses.iter().map(|it| it.guard));
        let constants: Vec<Term> =
            function.constants().map(|it| it.0).filter(|it| !guards.contains(it)).collect();
        let subsets =
            (1..=MOST_IMMEDIATES).flat_map(|count| constants.iter().copied().combinations(count));
        for varying in subsets.filter(|_| constants.len() <= MOST_CONSTANTS && !function.repeats) {
            let mut hasher = FxHasher::default();
            for (term, node) in function.graph.terms().zip(function.graph.nodes()) {
                (!varying.contains(&term))
                    .then_some((&node.kind, node.width, node.operands()))
                    .hash(&mut hasher);
            }
            (&function.accesses, &function.results, function.condition, operands).hash(&mut hasher);
            families.entry((hasher.finish(), varying)).or_default().push(index);
        }
    }
    families
        .into_iter()
        .filter(|it| it.1.len() > 1)
        .map(|((_, varying), members)| (varying, members))
        .collect()
}

/// One instruction for as many of a family as fit in its word, the first of them first.
fn merge(classes: &Classes, varying: &[Term], members: &[usize], room: &Room) -> Option<Candidate> {
    let class = |index: usize| classes.get_index(index).expect("it is a class");
    let (function, operands) = class(members[0]).0;
    let is_amount = |term: Term| {
        let users = function.graph.nodes().iter().filter(|it| it.operands().contains(&term));
        let roles = users.map(|it| {
            matches!(it.kind, Kind::Binary(op) if op.takes_amount() && it.width == 32)
                && it.operands()[0] != term
        });
        roles.chain(function.roots().filter(|&it| it == term).map(|_| false)).all_equal_value().ok()
    };
    let amounts: Vec<bool> = varying.iter().map(|&it| is_amount(it)).collect::<Option<_>>()?;
    let immediates_of = |members: &[usize]| {
        let values = |term| {
            members
                .iter()
                .filter_map(|&it| class(it).0.0.graph.value(term))
                .sorted()
                .dedup()
                .collect()
        };
        Vec::from_iter(
            varying
                .iter()
                .zip(&amounts)
                .map(|(&term, &is_amount)| Immediate::new(values(term), is_amount)),
        )
    };
    let branch_bits = if function.condition.is_some() { LEAST_OFFSET_BITS } else { 0 };
    let spare = room.usual_bits.checked_sub(operands.len() as u32 * REGISTER_BITS + branch_bits)?;
    let mut kept = Vec::new();
    for &member in members {
        kept.push(member);
        let immediates = immediates_of(&kept);
        let is_small = |it: &Immediate| {
            it.bits <= MOST_IMMEDIATE_BITS && it.values.iter().all(|it| it >> 32 == 0)
        };
        if immediates.iter().map(|it| it.bits).sum::<u32>() > spare
            || !immediates.iter().all(is_small)
        {
            kept.pop();
        }
    }
    let mut immediates = immediates_of(&kept);
    immediates.iter().all(|it| it.values.len() > 1).then_some(())?;
    let mut places: Vec<Place> = kept.iter().flat_map(|&it| class(it).1).copied().collect();
    // With a zero there, the code has one operation less, and so is of another family.
    for (number, &term) in varying.iter().enumerate().filter(|_| varying.len() == 1) {
        let plainer = function.substituted(|graph, _, it| (it == term).then(|| graph.constant(0)));
        let (plainer, inputs) = plainer.canonical();
        let renamed = |it: &Operand| Operand {
            input: it.input.and_then(|old| inputs.iter().position(|&it| it == old)),
            ..*it
        };
        let mut operands: Vec<Operand> = operands.iter().map(renamed).collect();
        operands.sort_by_key(|it| (it.result.is_none(), it.result, it.input));
        if let Some(more) =
            classes.get(&(Arc::new(plainer), operands)).filter(|_| inputs.len() == function.inputs)
        {
            places.extend(more);
            immediates[number] =
                Immediate::new([&[0], &immediates[number].values[..]].concat(), amounts[number]);
        }
    }
    places.sort_unstable();
    let general = function.substituted(|graph, import, term| {
        generalise(function, varying, &immediates, graph, import, term)
    });
    let (general, inputs) = general.canonical();
    let renamed = |it: &Operand| Operand {
        input: it.input.and_then(|old| inputs.iter().position(|&it| it == old)),
        ..*it
    };
    let operands = operands.iter().map(renamed).collect();
    Some(Candidate { function: Arc::new(general), operands, immediates, offset_bits: 0, places })
}

/// What a term becomes once the varying constants are immediates.
fn generalise(
    function: &Function,
    varying: &[Term],
    immediates: &[Immediate],
    graph: &mut Graph,
    import: &mut Import,
    term: Term,
) -> Option<Term> {
    let number_of = |term: Term| varying.iter().position(|&it| it == term);
    let variable = |graph: &mut Graph, number: usize| {
        let Immediate { bits, is_signed, .. } = immediates[number];
        let known = if is_signed {
            Known { signed_bits: bits, ..Known::any(32) }
        } else {
            Known::any(bits.max(2))
        };
        graph.variable(Variable::Immediate(number), known)
    };
    if let Some(number) = number_of(term) {
        return Some(variable(graph, number));
    }
    let node = &function.graph[term];
    let (&Kind::Binary(op), &[shifted, amount]) = (&node.kind, node.operands()) else {
        return None;
    };
    let number = number_of(amount).filter(|&it| immediates[it].is_choice())?;
    let (shifted, amount) =
        (import.term(graph, shifted, &mut |_, _| None), variable(graph, number));
    let (&last, others) = immediates[number].values.split_last()?;
    let otherwise = graph.by_constant(op, 32, shifted, last);
    Some(others.iter().enumerate().rev().fold(otherwise, |otherwise, (place, &value)| {
        let (is_it, then) = (
            graph.by_constant(Equal, 32, amount, place as u64),
            graph.by_constant(op, 32, shifted, value),
        );
        graph.select(is_it, then, otherwise)
    }))
}
