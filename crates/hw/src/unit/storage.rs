//! Reads and writes state: the unit's own flip-flops, and the core's through ports.

use coresweep_ir::{BinaryOp, Bits, State, StateId, StateKind, Stmt};

use super::demand::Target;
use super::frame::{Flow, Write};
use super::{Builder, MOST_WORK, Port, StmtKey};
use crate::netlist::{Net, Node, Output, Part};

/// The least that a bit of state comes to, so that too much of it is refused early.
const GATES_PER_BIT: usize = 4;

fn is_regfile(state: &State) -> bool {
    matches!(state.kind, StateKind::Registers { .. })
}

impl Builder<'_> {
    pub(super) fn read(&mut self, stmt: &Stmt, flow: &mut Flow, id: StateId, index: Net) -> Net {
        if let Some(sram) = self.sram_of(id) {
            return self.read_sram(sram, id, flow.active, index);
        }
        let state = &self.isa.layout()[id];
        let zero = self.netlist.number(state.width, 0);
        if is_regfile(state) && !self.module.states.contains(&id) {
            return match self.register_target(id, index) {
                Some(target) => {
                    self.note_use(stmt, flow, target, false);
                    self.forwarded(flow, id, index, target)
                }
                None => zero,
            };
        }
        let mut options = Vec::new();
        for (element, is_chosen) in self.reachable(state, index) {
            let target = Target::Element(id, element);
            let is_context = matches!(state.kind, StateKind::Context { .. });
            let stored = if is_context { self.stored(target) } else { self.current(target) };
            options.push(match flow.pending.get(&target) {
                Some(write) => (is_chosen, self.netlist.select(write.enable, write.value, stored)),
                None => (is_chosen, stored),
            });
        }
        if (options.len() as u64).checked_shr(self.netlist.width(index)).unwrap_or(0) == 0 {
            let is_within = self.netlist.any(options.iter().map(|(is_chosen, _)| *is_chosen));
            options.push((self.netlist.not(is_within), zero));
        }
        self.netlist.one_of(&options)
    }

    pub(super) fn write(
        &mut self,
        stmt: &Stmt,
        flow: &mut Flow,
        id: StateId,
        index: Net,
        value: Net,
    ) {
        if let Some(sram) = self.sram_of(id) {
            return self.write_sram(sram, id, flow.active, [index, value]);
        }
        let state = &self.isa.layout()[id];
        if is_regfile(state) && !self.module.states.contains(&id) {
            if let Some(target) = self.register_target(id, index) {
                // The later of two writes to one register wins here, so the core needs no rule.
                for (earlier, write) in self.register_writes(flow, id, index) {
                    let enable = self.netlist.and_not(flow.pending[&earlier].enable, write.enable);
                    flow.pending.insert(earlier, Write { enable, ..write });
                }
                flow.pending.insert(target, Write { enable: self.netlist.bit(true), value });
                self.note_use(stmt, flow, target, true);
            }
            return;
        }
        for (element, enable) in self.reachable(state, index) {
            let target = Target::Element(id, element);
            let mut write = Write { enable, value };
            // Putting back what is there is no write.
            if self.module.states.contains(&id) && !flow.pending.contains_key(&target) {
                let stored = self.current(target);
                match self.netlist[value].node {
                    _ if value == stored => continue,
                    Node::Select(condition, value, kept) if kept == stored => {
                        write = Write { enable: self.netlist.and(enable, condition), value };
                    }
                    _ => {}
                }
            }
            self.post(flow, target, write);
        }
    }

    /// What a target's flip-flops and write multiplexers count towards.
    pub(super) fn part_of(&self, target: Target) -> Part {
        match target {
            Target::Element(id, _) if self.module.staging.contains(&id) => Part::Staging,
            _ => Part::State,
        }
    }

    /// The elements that an index can pick, each with when it does.
    fn reachable(&mut self, state: &State, index: Net) -> Vec<(u32, Net)> {
        let length = u64::from(state.length);
        let elements = match self.netlist.bits(index).map(Bits::saturating_u64) {
            Some(element) => element..element.saturating_add(1).min(length),
            None => 0..length.min(1 << self.netlist.width(index).min(32)),
        };
        let mut picks = Vec::new();
        for element in elements {
            if self.netlist.work <= MOST_WORK {
                picks.push((element as u32, self.netlist.equals(index, element)));
            }
        }
        picks
    }

    /// None for a register that is not there, or is wired to zero.
    fn register_target(&self, id: StateId, index: Net) -> Option<Target> {
        match self.netlist.bits(index).map(Bits::saturating_u64) {
            None => Some(Target::Addressed(id, index)),
            Some(at) => {
                self.isa.layout()[id].is_writable(at).then_some(Target::Element(id, at as u32))
            }
        }
    }

    /// This cycle's writes to a register file, each enabled if it goes to `index`.
    fn register_writes(&mut self, flow: &Flow, id: StateId, index: Net) -> Vec<(Target, Write)> {
        let mut writes = Vec::new();
        for (&target, &write) in &flow.pending {
            let is_same = match target {
                Target::Element(state, at) if state == id => self.netlist.equals(index, at.into()),
                Target::Addressed(state, at) if state == id => {
                    let width = self.netlist.width(at).max(self.netlist.width(index));
                    let [a, b] = [at, index].map(|it| self.netlist.slice(it, 0, width));
                    self.netlist.binary(BinaryOp::Equal, a, b)
                }
                _ => continue,
            };
            writes
                .push((target, Write { enable: self.netlist.and(write.enable, is_same), ..write }));
        }
        writes
    }

    fn forwarded(&mut self, flow: &Flow, id: StateId, index: Net, target: Target) -> Net {
        let mut value = self.stored(target);
        for (_, mut write) in self.register_writes(flow, id, index) {
            if self.isa.layout()[id].first_is_zero() {
                let is_first = self.netlist.equals(index, 0);
                write.enable = self.netlist.and_not(write.enable, is_first);
            }
            value = self.netlist.select(write.enable, write.value, value);
        }
        value
    }

    fn note_use(&mut self, stmt: &Stmt, flow: &mut Flow, target: Target, is_write: bool) {
        let (Target::Addressed(..), kind) = (target, usize::from(is_write)) else { return };
        self.addressed[kind].insert(target);
        let needed = flow.demands[kind].add(target);
        if !self.is_probing {
            let most = &mut self.at_once[self.phase as usize][kind];
            *most = needed.max(*most);
            let (stem, _) = self.port(target);
            self.stems.insert((self.phase, StmtKey::of(stmt)), stem);
        }
    }

    pub(super) fn is_own(&self, target: Target) -> bool {
        matches!(target, Target::Element(id, _) if self.module.states.contains(&id))
    }

    /// What an element holds once the earlier phases of this cycle have written.
    fn current(&mut self, target: Target) -> Net {
        let stored = self.stored(target);
        match self.earlier.get(&target) {
            Some(write) => {
                self.netlist.within(Part::State, |it| it.select(write.enable, write.value, stored))
            }
            None => stored,
        }
    }

    /// What a target held at the start of the cycle.
    pub(super) fn stored(&mut self, target: Target) -> Net {
        if let Some(&net) = self.stored.get(&target) {
            return net;
        }
        let net = match target {
            // How it divides into registers is known only when all its writes are.
            Target::Element(id, _) if self.module.states.contains(&id) => {
                let width = self.isa.layout()[id].width;
                self.netlist.work += width as usize * GATES_PER_BIT;
                self.netlist.wire(&"".into(), width)
            }
            _ => {
                let (name, width) = self.port(target);
                let name = self.phase.signal(&name);
                let net = self.netlist.input(format!("{name}_value"), width);
                if let (Target::Addressed(_, net), Some(input)) =
                    (target, self.netlist.inputs.last_mut())
                {
                    input.request = Some(Output { name: format!("{name}_index"), net });
                }
                net
            }
        };
        self.stored.insert(target, net);
        net
    }

    /// The stem of the names of a target's signals, and the width of its value.
    pub(super) fn port(&mut self, target: Target) -> (String, u32) {
        let (id, element) = match target {
            Target::Element(id, element) => (id, Some(element)),
            Target::Addressed(id, _) => (id, None),
            Target::Jump => return ("jump".into(), self.isa.code_space().address_bits),
            Target::Alarm => return ("alarm".into(), u64::BITS),
        };
        let state = &self.isa.layout()[id];
        let key = (self.phase, target);
        if !self.ports.contains_key(&key) {
            let field =
                if let Target::Addressed(_, net) = target { self.fields.get(&net) } else { None };
            let mut name = match element {
                Some(element) => element_name(state, element),
                None => field.cloned().unwrap_or_else(|| format!("{}_port", state.name)),
            };
            if !self.port_names.insert(self.phase.signal(&name))
                || ["jump", "alarm"].contains(&&*name)
            {
                name = format!("{name}_p{}", self.ports.len());
            }
            self.ports.insert(
                key,
                Port { phase: self.phase, name, state: id, element, width: state.width },
            );
        }
        (self.ports[&key].name.clone(), state.width)
    }
}

pub fn element_name(state: &State, element: u32) -> String {
    match state.length {
        1 => state.name.clone(),
        _ if is_regfile(state) => format!("{}{element}", state.name),
        _ => format!("{}_{element}", state.name),
    }
}
