//! Orders what a cover leaves, so that every value is read before its register is used again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::code::Code;
use crate::cover::{Cover, Offer};
use crate::lift::CONDITION;
use crate::region::{Order, Region, Role, ValueId};
use crate::rename::{Life, rename};
use smallvec::SmallVec;
use std::iter::repeat;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Step(usize),
    Offer(usize),
    /// An empty delay slot.
    Nop,
}

#[derive(Default)]
pub struct Schedule {
    pub entries: Vec<Entry>,
    /// The region with the registers that its values now have, if some have changed.
    pub renamed: Option<Region>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Registers {
    Kept,
    Renamed,
    /// As if there were any number. The order cannot be used.
    Ignored,
}

type Few = SmallVec<[usize; 6]>;

struct Node {
    entry: Entry,
    /// The step in whose place it would like to be.
    place: usize,
    reads: Vec<ValueId>,
    makes: Vec<ValueId>,
}

/// If there is no order, it gives an offer that stands in the way.
pub fn schedule(
    code: &Code,
    region: &Region,
    offers: &[Offer],
    cover: &Cover,
    registers: Registers,
) -> Result<Schedule, usize> {
    if cover.taken.is_empty() {
        return Ok(Schedule::default());
    }
    let nodes = nodes(region, offers, cover);
    let mut floats: Vec<bool> =
        region.values.iter().map(|it| it.is_operand() && registers != Registers::Kept).collect();
    if registers == Registers::Renamed {
        let mut makers = vec![0; floats.len()];
        for node in &nodes {
            let is_old = matches!(node.entry, Entry::Step(_));
            node.reads.iter().chain(&node.makes).for_each(|&it| floats[it] &= !is_old);
            node.makes.iter().for_each(|&it| makers[it] += 1);
        }
        (0..floats.len())
            .for_each(|it| floats[it] &= makers[it] == 1 && !region.values[it].is_root);
    }
    let entries = order(code, region, offers, cover, &nodes, &floats)?;
    if registers != Registers::Renamed {
        return Ok(Schedule { entries, renamed: None });
    }
    let mut lives: Vec<Option<Life>> = vec![None; floats.len()];
    for (now, entry) in (0..).zip(&entries) {
        let Some(node) = nodes.iter().find(|it| it.entry == *entry) else { continue };
        for (&id, written) in
            node.reads.iter().zip(repeat(-1)).chain(node.makes.iter().zip(repeat(now)))
        {
            let read = if region.values[id].is_root { isize::MAX } else { now };
            lives[id].get_or_insert(Life { written, read }).read = read;
        }
    }
    let renamed =
        rename(region, &lives, &floats).map_err(|it| cover.makers[it].unwrap_or(cover.taken[0]))?;
    Ok(Schedule { entries, renamed: Some(renamed) })
}

fn order(
    code: &Code,
    region: &Region,
    offers: &[Offer],
    cover: &Cover,
    nodes: &[Node],
    floats: &[bool],
) -> Result<Vec<Entry>, usize> {
    let slots = |value: ValueId| {
        let step = &region.steps[region.values[value].step.expect("a branch makes it")];
        usize::from(code.instructions[step.instructions()[0]].is_delayed())
    };
    if let [only] = cover.taken[..]
        && let Some(again) = offers[only].cut.branch.filter(|_| offers[only].cut.function.repeats)
    {
        let branch = region.values[again].step.map(Entry::Step);
        return Ok([Entry::Offer(only)]
            .into_iter()
            .chain(branch)
            .chain(vec![Entry::Nop; slots(again)])
            .collect());
    }
    let edges = edges(region, nodes, cover, floats);
    let culprit = |stuck: &dyn Fn(usize) -> bool| {
        let offer = |node: &Node| if let Entry::Offer(it) = node.entry { Some(it) } else { None };
        let first = nodes.iter().enumerate().filter(|it| stuck(it.0)).find_map(|it| offer(it.1));
        first.unwrap_or(cover.taken[0])
    };
    let mut order = sorted(nodes, &edges);
    if order.len() < nodes.len() {
        return Err(culprit(&|it| !order.contains(&it)));
    }
    // A branch stands right before its arms or the end, but for its delay slot.
    let is_compound = |node: usize| matches!(nodes[node].entry, Entry::Step(it) if matches!(region.steps[it].role, Role::Compound { .. }));
    let (mut entries, mut position, mut settled) = (Vec::new(), 0, 0);
    while let Some(&node) = order.get(position) {
        let outcome =
            nodes[node].makes.iter().find(|&&it| region.values[it].location() == Some(CONDITION));
        let Some(&outcome) = outcome else {
            entries.push(nodes[node].entry);
            position += 1;
            continue;
        };
        let rest = &order[position + 1..];
        let between =
            rest.iter().position(|&it| nodes[it].reads.contains(&outcome)).unwrap_or(rest.len());
        if between > slots(outcome) || rest[..between].iter().any(|&it| is_compound(it)) {
            return Err(culprit(&|it| order[position..].contains(&it)));
        }
        let can_sink = position > settled
            && !is_compound(order[position - 1])
            && !edges[order[position - 1]].contains(&node);
        if between < slots(outcome) && can_sink {
            order.swap(position - 1, position);
            entries.pop();
            position -= 1;
            continue;
        }
        entries.extend(order[position..=position + between].iter().map(|&it| nodes[it].entry));
        entries.extend(vec![Entry::Nop; slots(outcome) - between]);
        position += between + 1;
        settled = position;
    }
    Ok(entries)
}

fn nodes(region: &Region, offers: &[Offer], cover: &Cover) -> Vec<Node> {
    let steps = region.steps.iter().enumerate().filter(|it| cover.stays[it.0]);
    let steps = steps.map(|(place, step)| Node {
        entry: Entry::Step(place),
        place,
        reads: step.reads.clone(),
        makes: step.values.clone().collect(),
    });
    let offers = cover.taken.iter().map(|&offer| {
        let cut = offers[offer].cut;
        Node {
            entry: Entry::Offer(offer),
            place: region.values[cut.root].step.expect("a step makes it"),
            reads: cut.inputs.clone(),
            makes: cut.outputs.iter().chain(&cut.branch).chain(&cut.accesses).copied().collect(),
        }
    });
    let mut nodes: Vec<Node> = steps.chain(offers).collect();
    for node in &mut nodes {
        let outcome =
            node.makes.iter().find(|&&it| region.values[it].location() == Some(CONDITION));
        let reader = outcome.map(|it| region.steps.iter().position(|step| step.reads.contains(it)));
        node.place = reader.map_or(2 * node.place + 1, |it| 2 * it.unwrap_or(region.steps.len()));
    }
    nodes.sort_by_key(|it| it.place);
    nodes
}

/// For each node, those that must come after it.
fn edges(region: &Region, nodes: &[Node], cover: &Cover, floats: &[bool]) -> Vec<Few> {
    let count = region.values.len();
    let (mut readers, mut writers) = (vec![Few::new(); count], vec![Few::new(); count]);
    for (index, node) in nodes.iter().enumerate() {
        node.reads.iter().for_each(|&it| readers[it].push(index));
        node.makes.iter().for_each(|&it| writers[it].push(index));
    }
    let mut edges = vec![Few::new(); nodes.len()];
    let mut order = |earlier: &[usize], later: &[usize]| {
        earlier
            .iter()
            .for_each(|&from| edges[from].extend(later.iter().copied().filter(|&it| it != from)));
    };
    let mut held: [Option<ValueId>; 64] = [None; 64];
    let mut accesses: Vec<ValueId> = Vec::new();
    for (id, value) in region.values.iter().enumerate() {
        if value.step.is_some() && writers[id].is_empty() {
            continue;
        }
        let maker = cover.makers[id].map(Entry::Offer).or(value.step.map(Entry::Step));
        order(
            &Few::from_iter(
                writers[id].iter().copied().filter(|&it| Some(nodes[it].entry) == maker),
            ),
            &readers[id],
        );
        if let Some(earlier) =
            value.location().filter(|_| !floats[id]).and_then(|it| held[it].replace(id))
        {
            order(&readers[earlier], &writers[id]);
            order(&writers[earlier], &writers[id]);
        }
        if let Some(own) = value.order().filter(|&it| it > Order::ReadOnly) {
            for &earlier in &accesses {
                let other = region.values[earlier].order().expect("it is an access");
                if own.max(other) == Order::Store
                    || own.max(other) == Order::Strict && own.min(other) >= Order::Global
                {
                    order(&writers[earlier], &writers[id]);
                }
            }
            if own == Order::Store {
                accesses.clear();
            }
            accesses.push(id);
        }
    }
    // Compounds stay where they are, and nothing can follow one that ends the region.
    let step_of =
        |node: usize| if let Entry::Step(it) = nodes[node].entry { Some(it) } else { None };
    let is_compound = |&node: &usize| {
        step_of(node).is_some_and(|it| matches!(region.steps[it].role, Role::Compound { .. }))
    };
    let compounds: Vec<usize> = (0..nodes.len()).filter(is_compound).collect();
    compounds.windows(2).for_each(|pair| order(&pair[..1], &pair[1..]));
    if let Some(&last) = compounds.last().filter(|&&it| step_of(it) == Some(region.steps.len() - 1))
    {
        order(&Vec::from_iter(0..nodes.len()), &[last]);
    }
    edges
}

/// As near to the old order as the edges allow. It stops short at a circle.
fn sorted(nodes: &[Node], edges: &[Few]) -> Vec<usize> {
    let mut waiting = vec![0; nodes.len()];
    edges.iter().flatten().for_each(|&it| waiting[it] += 1);
    let mut ready: BinaryHeap<_> =
        (0..nodes.len()).filter(|&it| waiting[it] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(node)) = ready.pop() {
        order.push(node);
        for &next in &edges[node] {
            waiting[next] -= 1;
            ready.extend((waiting[next] == 0).then_some(Reverse(next)));
        }
    }
    order
}
