//! How the signals at one point of a body fork and join.

use std::collections::BTreeSet;

use super::Builder;
use super::demand::Target;
use super::frame::{Flow, Frame, Write};
use crate::netlist::{Net, Part};

impl Builder<'_> {
    /// The flow where `condition` holds, and the one where it does not.
    pub(super) fn fork(&mut self, flow: Flow, condition: Net) -> [Flow; 2] {
        self.netlist.work += (flow.moved.len() + flow.pending.len()) / 4;
        let [then, otherwise] = self.netlist.within(Part::Control, |netlist| {
            [netlist.and(flow.active, condition), netlist.and_not(flow.active, condition)]
        });
        [Flow { active: then, ..flow.clone() }, Flow { active: otherwise, ..flow }]
    }

    /// Joins two flows. A `condition` tells them apart if no tick has come since they forked.
    pub(super) fn join(
        &mut self,
        frame: &Frame,
        [a, b]: [Flow; 2],
        condition: Option<Net>,
    ) -> Flow {
        if self.netlist.is_zero(a.active) || self.netlist.is_zero(b.active) {
            return if self.netlist.is_zero(b.active) { a } else { b };
        }
        let pick = |this: &mut Self, x: Net, y: Net| match condition {
            Some(condition) => this.netlist.select(condition, x, y),
            None => {
                let net = this.netlist.one_of(&[(a.active, x), (b.active, y)]);
                this.joins.extend((net != x && net != y).then_some(net));
                net
            }
        };
        let active = self.netlist.within(Part::Control, |it| it.or(a.active, b.active));
        let mut joined = Flow::new(active, pick(self, a.attached, b.attached));
        joined.demands = [0, 1].map(|kind| a.demands[kind].join(&b.demands[kind]));
        for &value in a.moved.keys().chain(b.moved.keys()).collect::<BTreeSet<_>>() {
            let net_in = |flow: &Flow| flow.moved.get(&value).copied().or(frame.defined(value));
            if let (Some(x), Some(y)) = (net_in(&a), net_in(&b)) {
                joined.moved.insert(value, pick(self, x, y));
            }
        }
        let never = self.netlist.bit(false);
        for target in a.pending.keys().chain(b.pending.keys()).collect::<BTreeSet<_>>() {
            let (x, y) = (a.pending.get(target), b.pending.get(target));
            let [x_enable, y_enable] = [x, y].map(|write| write.map_or(never, |it| it.enable));
            if let (Some(x), Some(y)) = (x.or(y), y.or(x)) {
                let (enable, value) =
                    (pick(self, x_enable, y_enable), pick(self, x.value, y.value));
                joined.pending.insert(*target, Write { enable, value });
            }
        }
        joined
    }

    /// Notes that `value` is written to `target` if `enable` holds, over any earlier write.
    pub(super) fn post(&mut self, flow: &mut Flow, target: Target, mut write: Write) {
        if let Some(earlier) = flow.pending.get(&target) {
            write = self.netlist.within(self.part_of(target), |netlist| Write {
                value: netlist.select(write.enable, write.value, earlier.value),
                enable: netlist.or(write.enable, earlier.enable),
            });
        }
        if !self.netlist.is_zero(write.enable) {
            flow.pending.insert(target, write);
        }
    }

    /// Ends the cycle for a flow: its writes take effect.
    pub(super) fn commit(&mut self, flow: &Flow) {
        if !self.is_probing {
            for (&target, write) in &flow.pending {
                let when =
                    self.netlist.within(Part::Control, |it| it.and(flow.active, write.enable));
                self.writes.entry(target).or_default().push((when, write.value));
            }
        }
    }
}
