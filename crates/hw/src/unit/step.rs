//! An extension's `step`, which runs round every instruction and adds no cycle of its own.
//!
//! Its body is walked twice: up to `execute`, and on from there. The unit's operations come between
//! the two, and each of the three sees what the ones before it have written in the same cycle.

use std::collections::BTreeMap;
use std::{mem, slice};

use coresweep_ir::{StateId, Stmt, Value};
use coresweep_source::{Error, Result, Span};
use rustc_hash::FxHashMap;

use super::demand::Target;
use super::frame::Frame;
use super::frame::{Flow, Write};
use super::lifetimes::touched;
use super::{Builder, Operation, StmtKey, TooLarge};
use crate::netlist::{Net, Part};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    Step,
    #[default]
    Operation,
    Retire,
}

impl Phase {
    pub const ALL: [Phase; 3] = [Phase::Step, Phase::Operation, Phase::Retire];

    /// Each phase has signals of its own, but for those that last the whole instruction.
    pub fn signal(self, name: &str) -> String {
        let prefix = match self {
            _ if ["pc", "next_pc", "stall", "ready"].contains(&name) => "",
            Phase::Step => "step_",
            Phase::Operation => "",
            Phase::Retire => "retire_",
        };
        format!("{prefix}{name}")
    }
}

fn executes(stmts: &[Stmt]) -> usize {
    let of = |stmt: &Stmt| match stmt {
        Stmt::Execute => 1,
        Stmt::If { then, otherwise, .. } => executes(&then.stmts).max(executes(&otherwise.stmts)),
        Stmt::Loop { test, body, .. } => 2 * (executes(&test.stmts) + executes(&body.stmts)),
        Stmt::Shared { body, .. } => executes(&body.stmts),
        _ => 0,
    };
    stmts.iter().map(of).sum()
}

/// Refuses a `step` that no circuit could run as the engines do.
pub fn check(operations: &[Operation], span: &Span) -> Result<()> {
    let Some(step) = operations.iter().find(|it| it.is_step()) else {
        return Ok(());
    };
    let refuse =
        |title: String, help| Err(Error::new(title, help).at(span, "so it cannot be built"));
    if executes(&step.body.block.stmts) > 1 {
        return refuse(
            "this `step` may run `execute` more than once".into(),
            "repeat an instruction with `jump(pc)`",
        );
    }
    let of_step = touched(&step.body.block.stmts);
    for operation in operations {
        let stmts = &operation.body.block.stmts;
        let attached =
            stmts.iter().take_while(|it| !it.has(|it| matches!(it, Stmt::Detach))).count();
        let clashes =
            |(state, writes): (&StateId, &bool)| of_step.get(state).is_some_and(|it| it | writes);
        if touched(&stmts[attached..]).iter().any(clashes) {
            let title = format!(
                "this `step` shares state with what `{}` does after `detach`",
                operation.name
            );
            return refuse(
                title,
                "a `step` does not wait for its unit: touch that state before `detach`",
            );
        }
    }
    Ok(())
}

impl Builder<'_> {
    /// One of the two walks.
    pub(super) fn step(
        &mut self,
        step: &Operation,
        phase: Phase,
    ) -> std::result::Result<(), TooLarge> {
        self.stepped = touched(&step.body.block.stmts).into_keys().collect();
        self.enter(phase);
        let mut frame = self.frame(&phase.signal("block"), &step.body, &step.body.block)?;
        (frame.function, frame.has_one_port) = (Some(phase.signal("held").into()), false);
        let starts =
            if phase == Phase::Step { self.input("valid", 1) } else { self.netlist.bit(false) };
        let flow = Flow::new(starts, self.netlist.bit(true));
        self.netlist.part = Part::Datapath;
        let end = self.block(&mut frame, &step.body.block, flow)?;
        if !self.netlist.is_zero(end.active) {
            self.commit(&end);
            self.release(&end);
        }
        self.enter(Phase::Operation);
        Ok(())
    }

    /// Closes the ports of the phase before, and lets the next see its writes.
    fn enter(&mut self, phase: Phase) {
        for (target, sources) in mem::take(&mut self.writes) {
            match target {
                Target::Element(id, _) if self.stepped.contains(&id) && self.is_own(target) => {
                    let enable = self.netlist.any(sources.iter().map(|it| it.0));
                    let value = self.netlist.within(Part::State, |it| it.one_of(&sources));
                    let mut flow =
                        Flow { pending: mem::take(&mut self.earlier), ..Flow::new(enable, enable) };
                    self.post(&mut flow, target, Write { enable, value });
                    self.earlier = flow.pending;
                }
                _ if self.is_own(target) => drop(self.writes.insert(target, sources)),
                _ => self.write_port(target, &sources),
            }
        }
        let own = &self.module.states;
        self.stored
            .retain(|target, _| matches!(target, Target::Element(id, _) if own.contains(id)));
        self.phase = phase;
    }

    /// Passes over a statement that this walk does not reach, and says whether it did.
    pub(super) fn skips(&mut self, frame: &mut Frame, stmt: &Stmt, flow: &mut Flow) -> bool {
        let is_dead =
            self.phase != Phase::Operation && !self.is_probing && self.netlist.is_zero(flow.active);
        if !is_dead || executes(slice::from_ref(stmt)) > 0 {
            return false;
        }
        let values = match stmt {
            Stmt::Let(value, _) => slice::from_ref(value),
            Stmt::If { results, .. } | Stmt::Shared { results, .. } => results,
            Stmt::Loop { carried, .. } => carried,
            _ => &[],
        };
        for &value in values {
            let nothing = self.netlist.number(frame.body.width(value), 0);
            frame.define(flow, &[value], &[nothing]);
        }
        true
    }

    /// The first walk ends here, and keeps its values until the instruction retires.
    pub(super) fn execute(&mut self, frame: &Frame, stmt: &Stmt, flow: Flow) -> Flow {
        let (key, always, never) =
            (StmtKey::of(stmt), self.netlist.bit(true), self.netlist.bit(false));
        let begins = self.input("valid", 1);
        if self.phase == Phase::Retire {
            let Some(waiting) = self.executing.remove(&key) else { return flow };
            return Flow { active: self.netlist.and(waiting.active, begins), ..waiting };
        }
        self.commit(&flow);
        self.strobe("execute", flow.active);
        let lasting = ["pc", "next_pc"].map(|name| self.inputs.get(name).copied());
        let (mut kept, mut moved) = (FxHashMap::default(), BTreeMap::<Value, Net>::new());
        for value in frame.values() {
            let net = frame.net(&flow, value);
            let lasts = self.netlist.bits(net).is_some() || lasting.contains(&Some(net));
            let keep = || if lasts { net } else { self.keep(flow.active, net) };
            moved.insert(value, *kept.entry(net).or_insert_with(keep));
        }
        let mut sites = 0;
        frame.body.block.visit(&mut |it| sites += usize::from(matches!(it, Stmt::Execute)));
        let changes = self.netlist.or(begins, flow.active);
        let is_this = if sites > 1 { self.keep(changes, flow.active) } else { always };
        self.executing.insert(key, Flow { moved, ..Flow::new(is_this, always) });
        Flow::new(never, always)
    }

    /// A net as it is now if `when` holds, and otherwise as it was when that last did.
    fn keep(&mut self, when: Net, net: Net) -> Net {
        let (name, width) =
            (format!("step_kept{}", self.temporaries.len()), self.netlist.width(net));
        let register = self.netlist.within(Part::Pipeline, |it| it.register(name, width, None));
        let value = self.netlist.within(Part::Pipeline, |it| it.select(when, net, register));
        self.temporaries.insert(register, vec![(self.netlist.bit(true), value)]);
        value
    }
}
