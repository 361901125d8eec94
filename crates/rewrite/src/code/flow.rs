//! Every way that control may take.
//!
//! A jump through a register goes to an address that the program stores or builds, or back to a
//! caller. One that does arithmetic on such an address may go anywhere in its function.

use std::collections::BTreeSet;

use coresweep_family::ReturnAddress;
use coresweep_program::SymbolKind;

use super::{Code, Facts, set_of};
use crate::lift::Target;
use std::ops::Range;

/// There is one node more than instructions: it leads to all whose address is taken.
#[derive(Default)]
pub struct Flow {
    /// Within a function; after a call, where it returns to.
    pub next: Vec<Vec<usize>>,
    pub previous: Vec<Vec<usize>>,
    pub callees: Vec<Vec<usize>>,
    pub returns: Vec<bool>,
    /// Nothing is known of what follows it.
    pub is_lost: Vec<bool>,
    /// Only calls that name it lead there, beside what comes before it.
    pub is_called: Vec<bool>,
    pub has_handlers: bool,
    /// The registers that a trap handler uses and does not put back.
    pub shared: u64,
}

/// Where a jump through a register goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Indirect {
    To(u32),
    Return,
    Pointer,
    Computed,
}

impl Flow {
    /// Spreads `update` backwards until nothing changes. It says whether it changed its node.
    pub fn settle_backwards(&self, mut update: impl FnMut(usize) -> bool) {
        let mut callers = vec![Vec::new(); self.next.len()];
        for (node, callees) in self.callees.iter().enumerate() {
            callees.iter().for_each(|&it| callers[it].push(node));
        }
        let mut open: BTreeSet<usize> = (0..self.next.len()).collect();
        while let Some(node) = open.pop_last() {
            if update(node) {
                open.extend(self.previous[node].iter().chain(&callers[node]));
            }
        }
    }
}

impl Code {
    pub(super) fn connect(&mut self) {
        let mut taken = self.stored_addresses();
        let mut indirect: Vec<Option<Indirect>> = vec![None; self.instructions.len()];
        // Facts need the ways, and show more of them. Both only grow.
        loop {
            self.join(&taken, &indirect);
            self.facts = Facts::find(self);
            let before = (taken.len(), indirect.clone());
            taken.extend(self.built_addresses());
            let (functions, labels) = (self.function_starts(&indirect), self.summed_labels());
            for (index, known) in indirect.iter_mut().enumerate() {
                *known = match (*known, self.resolve(index, &functions, &labels)) {
                    (Some(Indirect::To(a)), Some(Indirect::To(b))) if a != b => {
                        Some(Indirect::Computed)
                    }
                    (old, new) => old.max(new),
                };
            }
            if before == (taken.len(), indirect.clone()) {
                taken.extend(self.unexplained());
            }
            if before == (taken.len(), indirect.clone()) {
                return self.grant(&taken);
            }
        }
    }

    fn resolve(
        &self,
        index: usize,
        functions: &BTreeSet<usize>,
        labels: &BTreeSet<usize>,
    ) -> Option<Indirect> {
        let Target::Register { location, offset } =
            self.instructions[index].effect.transfer?.target
        else {
            return None;
        };
        let fact = self.facts.before(index, location);
        Some(match fact.known().constant() {
            Some(base) => Indirect::To((base as u32).wrapping_add(offset) & !1),
            None if fact.is_computed || offset != 0 => Indirect::Computed,
            None if self.is_return(index, location) => Indirect::Return,
            None if labels.range(self.function_around(index, functions)).next().is_some() => {
                Indirect::Computed
            }
            None => Indirect::Pointer,
        })
    }

    fn join(&mut self, taken: &BTreeSet<usize>, indirect: &[Option<Indirect>]) {
        let count = self.instructions.len();
        let (lists, flags) = (vec![Vec::new(); count + 1], vec![false; count + 1]);
        let mut flow = Flow {
            next: lists.clone(),
            previous: lists.clone(),
            callees: lists,
            returns: flags.clone(),
            is_called: flags.clone(),
            is_lost: flags,
            ..Flow::default()
        };
        let mut entries = taken.clone();
        let functions = self.function_starts(indirect);
        self.left_alone.clear();
        for index in 0..count {
            let mut goes_on = true;
            if let Some((maker, transfer)) = self.transfer_after(index) {
                let how = indirect[index - usize::from(transfer.is_delayed)];
                let mut targets = Vec::new();
                match (transfer.target, how) {
                    (Target::Fixed(address), _) | (_, Some(Indirect::To(address))) => {
                        targets.extend(self.index_of(address));
                        flow.is_lost[index] = targets.is_empty();
                        entries
                            .extend(targets.iter().filter(|_| how.is_some() && !maker.is_call()));
                        targets.iter().for_each(|&it| flow.is_called[it] |= maker.is_call());
                    }
                    (Target::Register { .. }, _) => {
                        flow.returns[index] = !maker.is_call();
                        let is_return = flow.returns[index] && how <= Some(Indirect::Return);
                        targets.extend((!is_return).then_some(count));
                    }
                    (Target::Unknown, _) => flow.is_lost[index] = true,
                }
                let is_call = maker.is_call();
                goes_on = is_call || maker.is_conditional();
                if how == Some(Indirect::Computed) {
                    let Range { start, end } = self.function_around(index, &functions);
                    targets.extend(start..end);
                    entries.extend(start..end);
                    self.left_alone
                        .push(self.instructions[start].address..self.instructions[end - 1].end());
                }
                let list = if is_call { &mut flow.callees } else { &mut flow.next };
                list[index] = targets;
            }
            let own = &self.instructions[index];
            let skipped = own.effect.transfer.filter(|it| it.annuls).and(self.after(index));
            flow.next[index].extend(skipped.and_then(|it| self.after(it)));
            flow.next[index].extend(self.after(index).filter(|_| goes_on));
            let may_end = own.effect.is_opaque || !flow.callees[index].is_empty();
            flow.is_lost[index] |= goes_on && !may_end && self.after(index).is_none();
        }
        // Data among the code is often pointed to, and would seem to read every register.
        let is_data = |&start: &usize| {
            let mut run =
                (start..count).take_while(|&it| self.instructions[it].effect.transfer.is_none());
            !self.instructions[start].has_run && run.any(|it| self.after(it).is_none())
        };
        flow.next[count] = taken.iter().copied().filter(|it| !is_data(it)).collect();
        // A slot that is also a branch's target runs on when it is entered that way.
        let targets = self.instructions.iter().filter_map(|it| self.index_of(it.target()?));
        for slot in targets.chain(entries.iter().copied()).filter(|&it| self.is_slot(it)) {
            flow.next[slot].extend(self.after(slot));
        }
        for (node, next) in flow.next.iter_mut().enumerate() {
            next.sort_unstable();
            next.dedup();
            next.iter().for_each(|&it| flow.previous[it].push(node));
        }
        for (index, instruction) in self.instructions.iter_mut().enumerate() {
            flow.is_called[index] &= !entries.contains(&index);
            instruction.is_entry = entries.contains(&index) || flow.is_called[index];
        }
        self.left_alone.dedup();
        self.flow = flow;
        self.find_sure_code();
        self.find_handlers();
    }

    /// Whether a jump's register is the link, and was set only by calls or from the stack.
    fn is_return(&self, jump: usize, location: usize) -> bool {
        let calls = &self.isa.family().calls;
        let is_link = matches!(calls.return_address, Some(ReturnAddress::Register(it)) if it as usize == location);
        let (mut open, mut seen) = (self.predecessors(jump).to_vec(), BTreeSet::new());
        while let Some(index) = open.pop().filter(|_| is_link) {
            let Some(it) = self.instructions.get(index).filter(|_| seen.insert(index)) else {
                continue;
            };
            let is_from_stack = it.effect.reads == set_of(calls.stack_pointer)
                && !it.effect.function.accesses.is_empty();
            if it.effect.writes >> location & 1 == 0 {
                open.extend(self.predecessors(index));
            } else if !it.is_call() && !is_from_stack {
                return false;
            }
        }
        is_link && !self.instructions[jump].is_call()
    }

    /// A call that never ran may be data, and so begins no function.
    fn function_starts(&self, indirect: &[Option<Indirect>]) -> BTreeSet<usize> {
        let calls =
            self.instructions.iter().zip(indirect).filter(|it| it.0.is_call() && it.0.has_run);
        let called = calls.filter_map(|(call, how)| match how {
            &Some(Indirect::To(address)) => Some(address),
            _ => call.target().filter(|&it| !(call.end()..=call.end() + call.length).contains(&it)),
        });
        let named = self.program.symbols.iter().filter(|it| it.kind == SymbolKind::Function);
        called.chain(named.map(|it| it.address)).filter_map(|it| self.index_of(it)).collect()
    }

    fn function_around(&self, index: usize, starts: &BTreeSet<usize>) -> Range<usize> {
        let start = starts.range(..=index).next_back().map_or(0, |&it| it);
        start..starts.range(index + 1..).next().map_or(self.instructions.len(), |&it| it)
    }
}
