//! A part of a region that one instruction could replace, and what it computes.

use std::sync::Arc;

use coresweep_ir::BinaryOp::{Add, Mul, ShiftRight};

use crate::code::Code;
use crate::function::{Access, Function};
use crate::lift::CONDITION;
use crate::region::{Order, Place, Region, ValueId};
use crate::term::{Graph, Import, Kind, Known, Term, Variable};

const MOST_TABLE_ENTRIES: u64 = 256;
/// An instruction that loops stops after so many rounds, so that interrupts need not wait long.
pub const MOST_ROUNDS: u64 = 64;

#[derive(Clone, Debug)]
pub struct Cut {
    pub function: Arc<Function>,
    /// In the function's order.
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    /// The outcome of the branch that it takes over, or for a loop, of the one that it repeats by.
    pub branch: Option<ValueId>,
    pub accesses: Vec<ValueId>,
    /// The last value that it makes.
    pub root: ValueId,
    /// How many steps it touches.
    pub steps: usize,
    /// What the core spends on its accesses and its branch in any case.
    pub toll: i64,
    /// The cost of all that only it needs.
    pub worth: i64,
}

/// The values that a cut makes inside, and those of them that are seen outside.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Extent {
    /// Sorted.
    pub interior: Vec<ValueId>,
    /// Registers, and at most one condition.
    pub shown: Vec<ValueId>,
    pub repeats: bool,
}

/// How much of what is known of a cut's inputs is built into its function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Treatment {
    None,
    Constants,
    Widths,
    Tables,
}

/// The cycles of an instruction beside its tolls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cycles {
    pub once: u32,
    pub each_round: u32,
}

impl Cut {
    /// Of the instruction that replaces it.
    pub fn cost(&self, region: &Region, cycles: Cycles) -> i64 {
        let entries = region.entries.filter(|_| self.function.repeats);
        let runs = entries.map_or(region.executions, |it| it.max(region.executions / MOST_ROUNDS));
        // One that loads, stores or branches is timed as those are, which its toll holds.
        let is_custom = self.accesses.is_empty() && self.branch.is_none();
        let first = if is_custom { region.pace.added } else { region.pace.plain };
        // A loop's own branch stays, for whatever rounds are left.
        let once = first + u64::from(cycles.once) - 1 + entries.map_or(0, |_| region.pace.plain);
        let total = runs * once + region.executions * u64::from(cycles.each_round);
        total as i64 * crate::region::CYCLE + i64::from(cycles.once) + self.toll
    }

    /// What its instruction becomes the maker of.
    pub(crate) fn claims(&self, region: &Region) -> impl Iterator<Item = ValueId> {
        let once = self.accesses.iter().filter(|&&it| region.values[it].happens_once());
        self.outputs.iter().chain(&self.branch).chain(once).copied()
    }
}

impl Extent {
    pub fn leaves(&self, region: &Region) -> Vec<ValueId> {
        let inputs = self.interior.iter().flat_map(|&it| &region.values[it].inputs).copied();
        let mut leaves: Vec<ValueId> = inputs.filter(|&it| !self.has(it)).collect();
        leaves.sort_unstable();
        leaves.dedup();
        leaves
    }

    pub fn has(&self, value: ValueId) -> bool {
        self.interior.binary_search(&value).is_ok()
    }

    /// The cost of what nobody else needs. None if it would make twice what must happen once.
    pub fn worth(&self, region: &Region) -> Option<i64> {
        let (mut dying, mut worth) = (Vec::new(), 0);
        let is_idle = |it: ValueId| {
            let value = &region.values[it];
            !value.is_root && value.users.is_empty() && value.share == 0
        };
        for &id in self.interior.iter().rev() {
            let value = &region.values[id];
            let is_private = value.users.iter().all(|it| dying.contains(it) || is_idle(*it));
            if self.shown.contains(&id) || is_private && (!value.is_root || value.happens_once()) {
                dying.push(id);
                worth += value.share;
            } else if value.happens_once() {
                return None;
            }
        }
        Some(worth)
    }

    /// One cut for each treatment that makes a difference.
    pub fn cuts(&self, code: &Code, region: &Region, most_inputs: usize) -> Vec<Cut> {
        let Some(worth) = self.worth(region) else { return Vec::new() };
        let leaves = self.leaves(region);
        let known = || leaves.iter().map(|&it| region.values[it].known);
        let has_table =
            self.interior.iter().any(|&it| region.values[it].order() == Some(Order::ReadOnly));
        let mut cuts: Vec<Cut> = Vec::new();
        for treatment in
            [Treatment::None, Treatment::Constants, Treatment::Widths, Treatment::Tables]
        {
            let is_costly = |cut: &Cut| {
                cut.function.graph.nodes().iter().any(|it| it.kind == Kind::Binary(Mul))
            };
            let matters = match treatment {
                Treatment::None => leaves.len() <= most_inputs,
                Treatment::Constants => known().any(|it| it.constant().is_some()),
                Treatment::Widths => {
                    cuts.iter().any(is_costly) && known().any(|it| it.narrow_type().is_some())
                }
                Treatment::Tables => has_table,
            };
            let cut = matters.then(|| self.cut(code, region, &leaves, treatment, worth));
            let is_new = |cut: &Cut| cuts.iter().all(|it| it.function != cut.function);
            cuts.extend(cut.filter(|it| it.inputs.len() <= most_inputs && is_new(it)));
        }
        cuts
    }

    fn cut(
        &self,
        code: &Code,
        region: &Region,
        leaves: &[ValueId],
        treatment: Treatment,
        worth: i64,
    ) -> Cut {
        let mut function = Function { repeats: self.repeats, ..Function::default() };
        let graph = &mut function.graph;
        let mut terms: Vec<(ValueId, Term)> = leaves
            .iter()
            .map(|&it| (it, leaf(code, graph, it, region.values[it].known, treatment)))
            .collect();
        let term_of =
            |terms: &[(ValueId, Term)], id| terms.iter().rfind(|it| it.0 == id).map(|it| it.1);
        let (mut accesses, mut steps, mut toll) = (Vec::new(), 0, 0);
        for group in self.interior.chunk_by(|&a, &b| region.values[a].step == region.values[b].step)
        {
            let step = &region.steps[region.values[group[0]].step.expect("a step makes it")];
            let mut import = Import::new(&step.effect.function.graph);
            steps += 1;
            for &id in group {
                let mut copy = |term| {
                    import.term(graph, term, &mut |_, variable| match variable {
                        Variable::Input(number) => term_of(&terms, step.sources[number]),
                        Variable::Loaded(number) => term_of(&terms, step.values.start + number),
                        Variable::Immediate(_) => None,
                    })
                };
                let term = match region.values[id].place {
                    Place::Register(_, term) => copy(term.expect("a step makes it")),
                    Place::Access(access, order) => {
                        let access = access.map(copy);
                        let is_table = treatment == Treatment::Tables && order == Order::ReadOnly;
                        is_table.then(|| table(code, graph, access)).flatten().unwrap_or_else(
                            || {
                                let loaded = Variable::Loaded(accesses.len());
                                function.accesses.push(access);
                                accesses.push(id);
                                toll += region.values[id].toll;
                                graph.variable(loaded, Known::any(access.width))
                            },
                        )
                    }
                };
                terms.push((id, term));
            }
        }
        let is_branch = |&it: &ValueId| region.values[it].location() == Some(CONDITION);
        let branch = self.shown.iter().copied().find(is_branch);
        let outputs: Vec<ValueId> =
            self.shown.iter().copied().filter(|it| !is_branch(it)).collect();
        function.results = outputs.iter().filter_map(|&it| term_of(&terms, it)).collect();
        function.condition = branch.and_then(|it| term_of(&terms, it));
        toll += branch.filter(|_| !self.repeats).map_or(0, |it| region.values[it].toll);
        let (function, inputs) = function.canonical();
        let root = *self.interior.last().expect("it is not empty");
        Cut {
            function: Arc::new(function),
            inputs,
            outputs,
            branch,
            accesses,
            root,
            steps,
            toll,
            worth,
        }
    }
}

fn leaf(code: &Code, graph: &mut Graph, id: ValueId, known: Known, treatment: Treatment) -> Term {
    let folds = |&it: &u64| treatment == Treatment::Tables || !code.is_address(it);
    if let Some(value) = known.constant().filter(folds).filter(|_| treatment > Treatment::None) {
        return graph.constant(value);
    }
    let input = graph.input(id);
    match known.narrow_type().filter(|_| treatment >= Treatment::Widths) {
        Some((bits, true)) => graph.sign_extend(input, bits, 32),
        Some((bits, false)) => graph.low_bits(input, bits),
        None => input,
    }
}

/// A load from a short stretch of constants, as a table of its own.
fn table(code: &Code, graph: &mut Graph, access: Access) -> Option<Term> {
    let (offset, base) = graph.with_constant(access.address, Add)?;
    let (known, bytes) = (graph[offset].known, access.width as usize / 8);
    let stride = known.possible.trailing_zeros().min(31);
    let last = Some(known.high >> stride).filter(|&it| it < MOST_TABLE_ENTRIES)?;
    let entry = |index: u64| {
        let address = u32::try_from(base + (index << stride)).ok()?;
        code.read_only
            .iter()
            .find(|it| it.start <= address && address.saturating_add(bytes as u32) <= it.end)?;
        let mut bytes = code.program.bytes_from(address)?.get(..bytes)?.to_vec();
        if !code.program.big_endian {
            bytes.reverse();
        }
        Some(bytes.into_iter().fold(0, |word, it| word << 8 | u64::from(it)))
    };
    let entries: Arc<[u64]> = (0..=last).map(entry).collect::<Option<_>>()?;
    let index = graph.by_constant(ShiftRight, 32, offset, stride.into());
    Some(graph.make(Kind::Lookup(entries), 32, &[index]))
}
