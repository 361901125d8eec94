//! Gathers the steps of one region, from its first instruction on.

use std::ops::Range;
use std::sync::Arc;

use super::compound::{self, Compound};
use super::{CYCLE, Order, Place, Region, Regions, Role, Step, Value, ValueId};
use crate::code::{Code, Instruction, members};
use crate::function::Access;
use crate::lift::{CONDITION, Effect, Location};
use crate::term::{Graph, Import, Known, Term, Variable};

const MOST_STEPS: usize = 320;

pub struct Builder<'a> {
    code: &'a Code,
    region: Region,
    current: [Option<ValueId>; 64],
}

impl<'a> Builder<'a> {
    pub fn new(code: &'a Code, start: usize) -> Builder<'a> {
        let executions = code.instructions[start].executions;
        let region = Region {
            start,
            steps: Vec::new(),
            values: Vec::new(),
            executions,
            pace: code.pace,
            entries: None,
        };
        Builder { code, region, current: [None; 64] }
    }

    pub fn build(
        mut self,
        regions: &mut Regions,
        is_open: &dyn Fn(usize) -> bool,
    ) -> Option<Region> {
        let (code, start) = (self.code, self.region.start);
        let fits = |it: &Compound| it.members.iter().all(|&it| is_open(it));
        let mut index = start;
        let live = loop {
            let it = &code.instructions[index];
            let last = self.region.steps.last();
            if let Some(Role::Plain(_)) = last.map(|it| &it.role)
                && let Some(found) =
                    compound::unrolled(code, index, |it| self.constant(it)).filter(fits)
            {
                index = self.add_compound(regions, found);
                continue;
            }
            let is_own = |from: &usize| {
                self.region.steps.iter().rev().take(3).any(|it| it.instructions().contains(from))
            };
            let follows = index == start
                || !it.is_pinned && !it.is_marked && code.predecessors(index).iter().all(is_own);
            let is_jump = it.effect.transfer.is_some() && !it.is_conditional();
            if !follows
                || !it.is_free
                || is_jump
                || !is_open(index)
                || self.region.steps.len() >= MOST_STEPS
            {
                break code.live_before(index);
            }
            let role = if it.is_conditional() { Role::Branch(index) } else { Role::Plain(index) };
            self.add(role, it.effect.clone());
            if it.is_delayed() {
                index += 1;
                self.add(Role::Plain(index), code.instructions[index].effect.clone());
            }
            if !it.is_conditional() {
                match code.after(index) {
                    Some(next) => index = next,
                    None => break !0,
                }
            } else if let Some(found) = compound::arms(code, index).filter(fits) {
                index = self.add_compound(regions, found);
            } else {
                let outcome = self.read(CONDITION);
                self.region.values[outcome].is_root = true;
                if code.successors(index).contains(&start) {
                    let again = code.instructions[index].taken;
                    self.region.entries = Some(self.region.executions.saturating_sub(again));
                }
                break if code.after(index).is_some() { code.live_after(index) } else { !0 };
            }
        };
        (!self.region.steps.is_empty()).then(|| self.finish(live))
    }

    fn constant(&self, location: Location) -> Option<u64> {
        let known = self.current[location].map(|it| self.region.values[it].known);
        let known = known.unwrap_or_else(|| self.code.known_before(self.region.start, location));
        known.constant().filter(|&it| !self.code.is_address(it))
    }

    fn add_compound(&mut self, regions: &mut Regions, compound: Compound) -> usize {
        let Compound { members, exit, effect } = compound;
        let mut scope = members.clone();
        scope.sort_unstable();
        let inner = regions.among(self.code, &scope);
        self.add(Role::Compound { members, exit, inner }, Arc::new(effect));
        exit
    }

    fn define(
        &mut self,
        step: Option<usize>,
        place: Place,
        known: Known,
        inputs: Vec<ValueId>,
    ) -> ValueId {
        let id = self.region.values.len();
        inputs.iter().for_each(|&it| self.region.values[it].users.push(id));
        let users = Vec::new();
        self.region.values.push(Value {
            step,
            place,
            known,
            inputs,
            users,
            is_root: false,
            share: 0,
            toll: 0,
        });
        if let Place::Register(location, _) = place {
            self.current[location] = Some(id);
        }
        id
    }

    fn read(&mut self, location: Location) -> ValueId {
        self.current[location].unwrap_or_else(|| {
            let known = self.code.known_before(self.region.start, location);
            self.define(None, Place::Register(location, None), known, Vec::new())
        })
    }

    fn add(&mut self, role: Role, effect: Arc<Effect>) {
        let sources: Vec<ValueId> = effect.inputs.iter().map(|&it| self.read(it)).collect();
        let reads = members(effect.reads).map(|it| self.read(it)).collect();
        let (function, first) = (&effect.function, self.region.values.len());
        let (mut graph, mut import) = (Graph::default(), Import::new(&function.graph));
        let facts: Vec<Known> = sources.iter().map(|&it| self.region.values[it].known).collect();
        let mut known = |term| {
            let copy = import.term(&mut graph, term, &mut |graph, variable| {
                let Variable::Input(number) = variable else { return None };
                let exact = facts[number].constant().map(|it| graph.constant(it));
                Some(exact.unwrap_or_else(|| graph.variable(variable, facts[number])))
            });
            graph[copy].known
        };
        let inputs = |terms: &mut dyn Iterator<Item = Term>| -> Vec<ValueId> {
            let ids =
                function.graph.support(terms).into_iter().filter_map(|variable| match variable {
                    Variable::Input(number) => Some(sources[number]),
                    Variable::Loaded(number) => Some(first + number),
                    Variable::Immediate(_) => None,
                });
            ids.collect()
        };
        let step = Some(self.region.steps.len());
        for access in &function.accesses {
            let order = self.order(
                access,
                known(access.address),
                &inputs(&mut [access.address].into_iter()),
            );
            self.define(
                step,
                Place::Access(*access, order),
                Known::any(32),
                inputs(&mut access.terms()),
            );
        }
        let results = effect.outputs.iter().copied().zip(function.results.iter().copied());
        for (location, term) in results.chain(function.condition.map(|it| (CONDITION, it))) {
            let place = Place::Register(location, Some(term));
            self.define(step, place, known(term), inputs(&mut [term].into_iter()));
        }
        let values = first..self.region.values.len();
        self.region.steps.push(Step { role, effect, sources, reads, values, cost: 0 });
    }

    fn order(&self, access: &Access, address: Known, from: &[ValueId]) -> Order {
        let span = address.low..address.high + u64::from(access.width / 8);
        let holds = |it: Range<u64>| it.start <= span.start && span.end <= it.end;
        let calls = &self.code.isa.family().calls;
        let is_from = |base: Option<u32>| matches!(from, &[only] if base.is_some() && self.region.values[only].location() == base.map(|it| it as usize));
        let is_global = is_from(calls.global_pointer)
            || self.code.program.segments.iter().any(|it| holds(it.virtual_range()));
        if access.stored.is_some() {
            Order::Store
        } else if self.code.read_only.iter().any(|it| holds(it.start.into()..it.end.into())) {
            Order::ReadOnly
        } else if is_from(calls.stack_pointer) {
            Order::Stack
        } else if is_global && !self.code.has_handlers() {
            Order::Global
        } else {
            Order::Strict
        }
    }

    fn finish(mut self, live: u64) -> Region {
        let Region { steps, values, .. } = &mut self.region;
        for id in members(live & !(1 << CONDITION)).filter_map(|it| self.current[it]) {
            values[id].is_root |= values[id].step.is_some();
        }
        let mut is_read = vec![false; values.len()];
        steps.iter().flat_map(|it| &it.reads).for_each(|&it| is_read[it] = true);
        for step in steps {
            let all = step.instructions().iter().map(|&it| &self.code.instructions[it]);
            let cost = all.clone().map(|it| it.cycles as i64 * CYCLE + 1).sum();
            let stalls = |it: &Instruction| {
                it.cycles.saturating_sub(it.executions * self.code.pace.plain) as i64 * CYCLE
            };
            let accessing = all.clone().filter(|it| !it.effect.function.accesses.is_empty());
            let access_toll = accessing.map(stalls).sum::<i64>()
                / step.effect.function.accesses.len().max(1) as i64;
            let branch_toll = all.map(stalls).sum();
            step.cost = cost;
            let own = &mut values[step.values.clone()];
            let is_read = &is_read[step.values.clone()];
            // Code whose results nobody wants is there for some other reason, such as to wait.
            let is_idle =
                own.iter().zip(is_read).all(|(it, read)| !(read | it.is_root | it.happens_once()));
            own.iter_mut().for_each(|it| it.is_root |= is_idle || it.happens_once());
            let counts =
                |it: &Value, read: bool| read || it.is_root && it.order() != Some(Order::Strict);
            let sharers = own.iter().zip(is_read).filter(|it| counts(it.0, *it.1)).count().max(1);
            for (value, &read) in own.iter_mut().zip(is_read) {
                value.share = if counts(value, read) { cost / sharers as i64 } else { 0 };
                value.toll = match value.place {
                    Place::Access(..) => access_toll,
                    Place::Register(CONDITION, _) => branch_toll,
                    Place::Register(..) => 0,
                };
            }
        }
        self.region
    }
}
