//! The one instance of each shared function, and the multiplexers in front of it.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use coresweep_ir::{Block, Body, StateId, Stmt, Value};
use coresweep_spec::Loan;
use rustc_hash::FxHashSet;

use super::demand::Target;
use super::frame::{Flow, Write};
use super::frame::{Frame, State};
use super::lifetimes::{StmtKey, ticks, touched};
use super::{Builder, MOST_WORK, Operation, TooLarge};
use crate::netlist::{Net, Part};

pub struct Instance {
    /// Its nets are wires, as are the parameters.
    entry: Flow,
    parameters: Vec<Net>,
    exit: Flow,
    results: Vec<Net>,
    /// Those of the function's statements, in the order of a visit.
    stems: Vec<Option<String>>,
    may_pause: bool,
    always_pauses: bool,
}

pub struct Call {
    active: Net,
    arguments: Vec<Net>,
    /// The caller's writes of this cycle to the state that the function touches.
    pending: BTreeMap<Target, Write>,
}

/// The shared functions that touch the core's state or its control flow, which belong to one
/// instruction. Each call of such a function gets a copy.
pub fn tied_to_core(operations: &[Operation], own: &[StateId]) -> FxHashSet<Arc<str>> {
    let mut names = FxHashSet::default();
    for operation in operations {
        operation.body.block.visit(&mut |stmt| {
            if let Stmt::Shared { name, body, .. } = stmt {
                let mut is_tied = touched(&body.stmts).keys().any(|state| !own.contains(state));
                is_tied |= !operation.is_held_to_cycles();
                is_tied |= body
                    .has(|it| matches!(it, Stmt::Jump(_) | Stmt::Alarm(_) | Stmt::Raise { .. }));
                names.extend(is_tied.then(|| name.clone()));
            }
        });
    }
    names
}

impl Builder<'_> {
    pub(super) fn call(
        &mut self,
        frame: &mut Frame,
        stmt: &Stmt,
        mut flow: Flow,
    ) -> Result<Flow, TooLarge> {
        let Stmt::Shared { name, arguments, parameters, body, results } = stmt else {
            return Ok(flow);
        };
        let arguments = frame.nets(&flow, arguments);
        if let Some(loan) = Loan::of_function(name) {
            let answer = self.borrow(loan, flow.active, &arguments);
            frame.define(&mut flow, results, &[answer]);
            return Ok(flow);
        }
        if self.copied.contains(name) {
            frame.define(&mut flow, parameters, &arguments);
            flow = self.block(frame, body, flow)?;
            let nets = frame.nets(&flow, &body.yields);
            frame.define(&mut flow, results, &nets);
            return Ok(flow);
        }
        let instance = match self.instances.get(name) {
            Some((instance, _)) => instance.clone(),
            None => self.instantiate(name, frame.body, parameters, body)?,
        };
        let mut stems = instance.stems.iter();
        body.visit(&mut |stmt| {
            self.stems.extend(
                stems.next().cloned().flatten().map(|it| ((self.phase, StmtKey::of(stmt)), it)),
            );
        });
        let is_passed = |target: &Target| instance.entry.pending.contains_key(target);
        let pending = flow.pending.extract_if(.., |target, _| is_passed(target)).collect();
        if !self.is_probing
            && let Some((_, calls)) = self.instances.get_mut(name)
        {
            calls.push(Call { active: flow.active, arguments, pending });
        }
        if instance.may_pause {
            flow = self.await_return(frame, stmt, flow, &instance);
        }
        self.netlist.work += instance.exit.pending.len();
        flow.pending.extend(&instance.exit.pending);
        frame.define(&mut flow, results, &instance.results);
        Ok(flow)
    }

    /// A flip-flop for each call remembers where the function returns to.
    fn await_return(&mut self, frame: &mut Frame, stmt: &Stmt, flow: Flow, of: &Instance) -> Flow {
        let returns = of.exit.active;
        let state = self.state(frame, stmt, |this, name| {
            let first = this.token(name.to_owned());
            let lingers = this.netlist.and_not(first, returns);
            this.set_token(first, lingers);
            State { first, lingers, ends: this.netlist.and(first, returns) }
        });
        if of.always_pauses {
            return self.pause(frame, stmt, &flow, state);
        }
        let [at_once, waiting] = self.fork(flow, returns);
        let later = self.pause(frame, stmt, &waiting, state);
        self.join(frame, [at_once, later], None)
    }

    fn instantiate(
        &mut self,
        name: &Arc<str>,
        body: &Body,
        names: &[Value],
        block: &Block,
    ) -> Result<Rc<Instance>, TooLarge> {
        let mut frame = self.frame(name, body, block)?;
        frame.function = Some(name.clone());
        let mut entry = Flow::new(self.netlist.wire(name, 1), self.netlist.bit(true));
        for id in touched(&block.stmts).into_keys() {
            let state = &self.isa.layout()[id];
            if self.sram_of(id).is_some() {
                continue;
            }
            if self.netlist.work + state.length as usize > MOST_WORK {
                return Err(TooLarge);
            }
            for element in 0..state.length {
                let [enable, value] = [1, state.width].map(|width| self.netlist.wire(name, width));
                entry.pending.insert(Target::Element(id, element), Write { enable, value });
            }
        }
        let parameters = names.iter().map(|&value| self.netlist.wire(name, body.width(value)));
        let parameters: Vec<Net> = parameters.collect();
        frame.define(&mut entry, names, &parameters);

        let was_probing = mem::replace(&mut self.is_probing, false);
        let exit = self.block(&mut frame, block, entry.clone())?;
        self.is_probing = was_probing;
        let results = frame.nets(&exit, &block.yields);
        for (kind, nets) in [("argument", &parameters), ("result", &results)] {
            for (number, &net) in nets.iter().enumerate() {
                self.netlist.name(net, format!("{name}_{kind}{number}"));
            }
        }
        let may_pause = ticks(block);
        let always_pauses = may_pause
            && self.probe(&entry, |this, dead| this.block(&mut frame, block, dead))?.active
                == exit.active;
        let mut stems = Vec::new();
        block.visit(&mut |stmt| {
            stems.push(self.stems.get(&(self.phase, StmtKey::of(stmt))).cloned())
        });
        let instance =
            Rc::new(Instance { entry, parameters, exit, results, stems, may_pause, always_pauses });
        self.instances.insert(name.clone(), (instance.clone(), Vec::new()));
        Ok(instance)
    }

    /// Drives the wires of each instance from its calls.
    pub(super) fn connect_calls(&mut self) {
        for (instance, calls) in mem::take(&mut self.instances).into_values() {
            let called = calls.iter().map(|call| call.active);
            let called = self.netlist.within(Part::Control, |it| it.any(called));
            self.netlist.drive(instance.entry.active, called);
            let never = self.netlist.bit(false);
            let mut connect = |wire: Net, source: &dyn Fn(&Call) -> Option<Net>| {
                let options = calls.iter().filter_map(|call| Some((call.active, source(call)?)));
                let options: Vec<_> = options.collect();
                if !options.is_empty() {
                    let net = self.netlist.one_of(&options);
                    self.netlist.drive(wire, net);
                }
            };
            for (number, &wire) in instance.parameters.iter().enumerate() {
                connect(wire, &|call| Some(call.arguments[number]));
            }
            for (target, wires) in &instance.entry.pending {
                let write = |call: &Call| call.pending.get(target).copied();
                connect(wires.enable, &|call| Some(write(call).map_or(never, |it| it.enable)));
                connect(wires.value, &|call| Some(write(call)?.value));
            }
        }
    }
}
