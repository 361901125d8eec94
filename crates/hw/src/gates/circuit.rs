//! The gates and flip-flops of a netlist, less those that synthesis would remove.

use rustc_hash::FxHashMap;

use super::graph::{Bit, Gate, Graph};
use crate::netlist::{Netlist, Part};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fabric {
    Cells,
    /// Adders end in carry chains, whose inputs count as outputs and whose sums as sources.
    Fpga,
}

pub struct Circuit {
    /// After zero, its first sources are the bits of the netlist's inputs.
    pub graph: Graph,
    /// Those that the outputs depend on.
    pub flops: Vec<Flop>,
    pub outputs: Vec<Bit>,
}

#[derive(Clone, Copy, Debug)]
pub struct Flop {
    pub output: Bit,
    /// Its next value, with the reset and the enable in it.
    pub input: Bit,
    /// The same without them.
    pub data: Bit,
    pub enable: Bit,
    pub reset: Option<(Bit, Bit)>,
    pub part: Part,
    pub place: Place,
}

/// A register's number, and a bit of it.
pub type Place = (usize, usize);

/// What stands in for a flip-flop that is not needed.
#[derive(Clone, Copy)]
pub enum Substitute {
    Constant(Bit),
    Twin(Place),
}

impl Circuit {
    /// The bits of each input of the netlist that it was made from.
    pub fn named_inputs(netlist: &Netlist) -> impl Iterator<Item = (&str, Vec<Bit>)> {
        let mut sources = (1..).map(Bit::of);
        let inputs = netlist.inputs.iter();
        inputs.map(move |it| {
            (&*it.name, sources.by_ref().take(netlist.width(it.net) as usize).collect())
        })
    }

    pub fn named_outputs<'a>(
        &self,
        netlist: &'a Netlist,
    ) -> impl Iterator<Item = (&'a str, Vec<Bit>)> {
        let mut bits = self.outputs.iter().copied();
        let outputs = netlist.all_outputs();
        outputs.map(move |it| {
            (&*it.name, bits.by_ref().take(netlist.width(it.net) as usize).collect())
        })
    }

    /// Where paths end: the inputs of its flip-flops, and its outputs.
    pub fn roots(&self) -> Vec<Bit> {
        self.flops.iter().map(|flop| flop.input).chain(self.outputs.iter().copied()).collect()
    }

    pub(super) fn needless_flops(&self) -> Vec<(Place, Substitute)> {
        let mut first = FxHashMap::default();
        let needless = self.flops.iter().filter_map(|flop| {
            let initial = flop.reset.map_or(flop.data, |(_, value)| value);
            let is_stuck = flop.enable == Bit::ZERO || [initial, flop.output].contains(&flop.data);
            let twin = *first.entry((flop.data, flop.enable, flop.reset)).or_insert(flop.place);
            match initial {
                Bit::ZERO | Bit::ONE if is_stuck => {
                    Some((flop.place, Substitute::Constant(initial)))
                }
                _ => (twin != flop.place).then_some((flop.place, Substitute::Twin(twin))),
            }
        });
        needless.collect()
    }

    /// Drops the flip-flops that no output depends on.
    pub(super) fn pruned(mut self) -> Circuit {
        let inputs: FxHashMap<usize, Bit> =
            self.flops.iter().map(|flop| (flop.output.gate(), flop.input)).collect();
        let (mut is_needed, mut open) = (vec![false; self.graph.gates.len()], self.outputs.clone());
        while let Some(gate) = open.pop().map(Bit::gate) {
            if !std::mem::replace(&mut is_needed[gate], true) {
                match self.graph.gates[gate] {
                    Gate::Source => open.extend(inputs.get(&gate)),
                    other => open.extend(other.operands()),
                }
            }
        }
        self.flops.retain(|flop| is_needed[flop.output.gate()]);
        self
    }
}
