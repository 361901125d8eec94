//! Connects registers and outputs, once every operation has said what it puts there.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use coresweep_ir::{Bits, StateId};
use coresweep_spec::Lender;

use super::demand::Target;
use super::storage::element_name;
use super::{Builder, CLOCK_ENABLE, Lent, MOST_WORK, Sources, loan_signal};
use crate::netlist::{Net, Node, Part};

/// Joins are opened only as far as this many values.
const MOST_OPENED: usize = 64;

impl Builder<'_> {
    pub(super) fn connect(&mut self) {
        self.netlist.part = Part::Control;
        let waits = self.memories.values().any(|&space| self.isa.layout()[space].has_ram);
        let waits = waits || self.strobes.contains_key(&loan_signal(Lender::Multiplier, "request"));
        let waits = if waits { self.input("stall", 1) } else { self.netlist.bit(false) };
        let runs = self.netlist.not(waits);

        let busy = self
            .netlist
            .any(self.tokens.keys().copied().filter(|it| !self.step_tokens.contains(it)));
        let idle = self.netlist.not(busy);
        self.netlist.drive(self.idle, idle);
        self.netlist.output("ready", idle);
        if self.module.is_gated {
            self.enable_clock();
        }
        for (token, reasons) in mem::take(&mut self.tokens) {
            let next = self.netlist.any(reasons);
            self.netlist.load(token, runs, next);
        }
        for (register, sources) in mem::take(&mut self.temporaries) {
            let next = self.multiplexer(&sources, self.netlist[register].part);
            self.netlist.load(register, runs, next);
        }
        for (name, sources) in mem::take(&mut self.presented) {
            let net = self.multiplexer(&sources, Part::Datapath);
            self.netlist.output(name, net);
        }
        let mut own = BTreeMap::new();
        let settled =
            self.earlier.iter().map(|(&target, it)| (target, vec![(it.enable, it.value)]));
        self.writes.extend(settled);
        for (target, sources) in mem::take(&mut self.writes) {
            if self.is_own(target) {
                self.stored(target);
                own.insert(target, sources);
            } else {
                self.write_port(target, &sources);
            }
        }
        for (target, whole) in mem::take(&mut self.stored) {
            if let (Target::Element(id, element), Node::Wire(_)) =
                (target, &self.netlist[whole].node)
            {
                let sources = own.remove(&target).unwrap_or_default();
                self.state_registers(id, element, whole, &sources, runs);
            }
        }
        for (name, reasons) in &self.strobes {
            let mut net = self.netlist.any(reasons.iter().copied());
            if self.srams.iter().any(|sram| sram.has(name)) {
                let counts = self.netlist.and_not(runs, self.reset);
                net = self.netlist.and(net, counts);
            }
            self.netlist.output(name, net);
        }
    }

    /// No flip-flop changes to any effect unless something is asked for or under way.
    fn enable_clock(&mut self) {
        let is_request = |name: &str| {
            name.ends_with("valid") || name.starts_with("lent_") && name.ends_with("_write")
        };
        let requests =
            self.netlist.inputs.iter().filter(|it| is_request(&it.name)).map(|it| it.net);
        let reasons =
            Vec::from_iter(requests.chain(self.tokens.keys().copied()).chain([self.reset]));
        let is_needed = self.netlist.any(reasons);
        self.netlist.output(CLOCK_ENABLE, is_needed);
    }

    /// Gives ports to the state that other extensions reach.
    pub(super) fn lend(&mut self, lent: &Lent) {
        for (&id, &is_written) in lent.iter().filter(|(id, _)| self.module.states.contains(id)) {
            let state = &self.isa.layout()[id];
            if self.sram_of(id).is_some() {
                continue;
            }
            for element in (0..state.length).take(MOST_WORK.saturating_sub(self.netlist.work)) {
                let (target, name) = (Target::Element(id, element), element_name(state, element));
                let value = self.stored(target);
                self.netlist.output(format!("lent_{name}_value"), value);
                if is_written {
                    let when = self.input(&format!("lent_{name}_write"), 1);
                    let value = self.input(&format!("lent_{name}_result"), state.width);
                    self.writes.entry(target).or_default().push((when, value));
                }
            }
        }
    }

    pub(super) fn write_port(&mut self, target: Target, sources: &Sources) {
        let name = self.port(target).0;
        let name = self.phase.signal(&name);
        let reasons = sources.iter().map(|(when, _)| *when).collect();
        self.strobes.insert(format!("{name}_write"), reasons);
        let value = self.multiplexer(sources, Part::Datapath);
        self.netlist.output(format!("{name}_result"), value);
        if let Target::Addressed(_, index) = target {
            self.netlist.output(format!("{name}_write_index"), index);
        }
    }

    /// Fields that are written by themselves become registers with enables of their own.
    fn state_registers(
        &mut self,
        id: StateId,
        element: u32,
        whole: Net,
        sources: &Sources,
        runs: Net,
    ) {
        let (state, role) = (&self.isa.layout()[id], self.part_of(Target::Element(id, element)));
        let mut cuts = BTreeSet::from([0, state.width]);
        for &(_, value) in sources {
            let Node::Concat(parts) = &self.netlist[value].node else { continue };
            let mut low = 0;
            for &part in parts {
                let high = low + self.netlist.width(part);
                if self.netlist[part].node == Node::Slice(whole, low) {
                    cuts.extend([low, high]);
                }
                low = high;
            }
        }
        let initial = state.reset.get(element as usize).cloned().unwrap_or(Bits::zero(state.width));
        let mut fields = Vec::new();
        for (&low, &high) in cuts.iter().zip(cuts.iter().skip(1)) {
            let (mut name, width) = (element_name(state, element), high - low);
            if width < state.width {
                name = format!("{name}_{}_{low}", high - 1);
            }
            let reset = Some((self.reset, self.netlist.constant(initial.slice(low, width))));
            let register = self.netlist.within(role, |it| it.register(name, width, reset));
            self.netlist.registers.last_mut().expect("it has just been made").holds =
                Some((id, element, low));
            let kept = self.netlist.slice(whole, low, width);
            let parts =
                sources.iter().map(|&(when, it)| (when, self.netlist.slice(it, low, width)));
            let changes: Sources = parts.filter(|&(_, part)| part != kept).collect();
            if !changes.is_empty() {
                let is_written = self.netlist.any(changes.iter().map(|(when, _)| *when));
                let enable = self.netlist.and(is_written, runs);
                let next = self.multiplexer(&changes, role);
                self.netlist.load(register, enable, next);
            }
            fields.push(register);
        }
        let joined = self.netlist.concat(fields);
        self.netlist.drive(whole, joined);
    }

    /// A loop's value reaches its register both on the way round and on the way out. Opening such
    /// joins gives one multiplexer input for each value, however many paths bring it.
    fn multiplexer(&mut self, sources: &Sources, part: Part) -> Net {
        let mut options = self.netlist.grouped(sources.iter().copied());
        let (mut leaves, mut open) = (Vec::new(), options.clone());
        while let Some((when, value)) = open.pop() {
            match self.netlist[value].node.clone() {
                Node::OneOf(inner) if self.joins.contains(&value) && leaves.len() < MOST_OPENED => {
                    open.extend(inner.iter().map(|&(side, it)| (self.netlist.and(when, side), it)));
                }
                _ => leaves.push((when, value)),
            }
        }
        let opened = self.netlist.grouped(leaves.iter().copied());
        if options.len() > 1 && opened.len() < leaves.len() {
            options = opened;
        }
        let options = if options.is_empty() { sources } else { &options };
        self.netlist.within(part, |netlist| netlist.one_of(options))
    }
}
