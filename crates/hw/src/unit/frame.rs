//! What is known while a body is walked: of the operation, and of one path through it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use coresweep_ir::{Body, Value};
use rustc_hash::FxHashMap;

use super::demand::{Demand, Target};
use super::lifetimes::{Pause, StmtKey};
use crate::netlist::Net;

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub enable: Net,
    pub value: Net,
}

#[derive(Clone, Debug)]
pub struct Flow {
    /// The operation passes here in this cycle. The other nets matter only then.
    pub active: Net,
    /// The core is waiting for it.
    pub attached: Net,
    /// The values that are no longer on the nets that defined them.
    pub moved: BTreeMap<Value, Net>,
    /// The writes of this cycle so far.
    pub pending: BTreeMap<Target, Write>,
    /// For read ports, and for write ports.
    pub demands: [Demand; 2],
}

impl Flow {
    pub fn new(active: Net, attached: Net) -> Flow {
        Flow {
            active,
            attached,
            moved: BTreeMap::new(),
            pending: BTreeMap::new(),
            demands: Default::default(),
        }
    }
}

/// One operation, or one shared function, while it is being built.
pub struct Frame<'b> {
    pub body: &'b Body,
    pub name: String,
    /// A shared function has registers of its own; all operations use one set.
    pub function: Option<Arc<str>>,
    pub nets: FxHashMap<Value, Net>,
    pub pauses: FxHashMap<StmtKey, Pause>,
    /// For each pause, when it ends and when it goes on.
    pub states: FxHashMap<StmtKey, State>,
    pub round_ends: FxHashMap<StmtKey, Flow>,
    /// Counts each kind of statement that needs a port of its own, such as `random`.
    pub ports: FxHashMap<String, usize>,
    /// It is sure to reach RAM at most once in a cycle.
    pub has_one_port: bool,
    /// The register that each value was read from by an index.
    pub read_from: FxHashMap<Value, Target>,
}

#[derive(Clone, Copy)]
pub struct State {
    /// The flip-flop that is set on the way in.
    pub first: Net,
    pub lingers: Net,
    pub ends: Net,
}

impl Frame<'_> {
    pub fn defined(&self, value: Value) -> Option<Net> {
        self.nets.get(&value).copied()
    }

    pub fn values(&self) -> BTreeSet<Value> {
        self.nets.keys().copied().collect()
    }

    pub fn net(&self, flow: &Flow, value: Value) -> Net {
        flow.moved.get(&value).copied().unwrap_or_else(|| self.nets[&value])
    }

    pub fn nets(&self, flow: &Flow, values: &[Value]) -> Vec<Net> {
        values.iter().map(|&value| self.net(flow, value)).collect()
    }

    pub fn define(&mut self, flow: &mut Flow, values: &[Value], nets: &[Net]) {
        for (&value, &net) in values.iter().zip(nets) {
            flow.moved.remove(&value);
            self.nets.insert(value, net);
        }
    }

    /// Gives `results` the nets of `values` in this flow alone.
    pub fn hand_on(&self, flow: &mut Flow, results: &[Value], values: &[Value]) {
        let nets = self.nets(flow, values);
        flow.moved.extend(results.iter().copied().zip(nets));
    }
}
