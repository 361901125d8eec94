//! A clocked circuit at word level: what is priced, and what is written out as Verilog.
//!
//! Invariant: equal nodes are one net, and a node comes after its operands.

mod derived;
mod fold;
mod tidy;

use std::ops::Index;
use std::sync::Arc;

use coresweep_ir::{BinaryOp, Bits, StateId, Table};
use rustc_hash::FxHashMap;

pub use self::tidy::Loop;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Net(u32);

/// What a piece of logic is there for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, enum_map::Enum)]
pub enum Part {
    /// Declared state, with its write multiplexers.
    State,
    /// The same for state that is declared as `staging`.
    Staging,
    /// Values that are alive across a tick, with theirs.
    Pipeline,
    #[default]
    Datapath,
    Control,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(Bits),
    Input(usize),
    Register(usize),
    /// Stands for a net that is made later. [`Netlist::tidied`] leaves none.
    Wire(usize),
    Not(Net),
    /// Not a division, a rotation or a negated comparison: those are built of other nodes.
    Binary(BinaryOp, Net, Net),
    Select(Net, Net, Net),
    /// Conditions with their values. Whenever the result matters, exactly one condition holds.
    OneOf(Vec<(Net, Net)>),
    /// The bits from this one up, all of which exist.
    Slice(Net, u32),
    /// The least significant part first.
    Concat(Vec<Net>),
    SignExtend(Net),
    Lookup(Arc<Table>, Net),
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub node: Node,
    pub width: u32,
    pub part: Part,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub name: String,
    pub net: Net,
    /// An output that is needed only if this input is: the index that a read port asks for.
    pub request: Option<Output>,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    pub net: Net,
}

#[derive(Clone, Debug)]
pub struct Register {
    pub name: String,
    pub net: Net,
    /// The input that resets it, and its value then.
    pub reset: Option<(Net, Net)>,
    pub enable: Net,
    pub next: Net,
    /// If it is declared state: which, the element, and the lowest of that one's bits that it has.
    pub holds: Option<(StateId, u32, u32)>,
}

#[derive(Clone, Debug, Default)]
pub struct Netlist {
    definitions: Vec<Definition>,
    known: FxHashMap<(Node, u32), Net>,
    wires: Vec<(Arc<str>, Option<Net>)>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub registers: Vec<Register>,
    /// Names for the reader. They need not be unique.
    pub names: FxHashMap<Net, String>,
    /// New nets belong to this.
    pub part: Part,
    /// Grows with the time and memory spent, so that a builder can give up.
    pub work: usize,
}

impl Net {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub fn operands(&self) -> Vec<Net> {
        match self {
            Node::Const(_) | Node::Input(_) | Node::Register(_) | Node::Wire(_) => Vec::new(),
            Node::Not(a) | Node::Slice(a, _) | Node::SignExtend(a) | Node::Lookup(_, a) => vec![*a],
            Node::Binary(_, a, b) => vec![*a, *b],
            Node::Select(condition, a, b) => vec![*condition, *a, *b],
            Node::OneOf(options) => options.iter().flat_map(|&(when, it)| [when, it]).collect(),
            Node::Concat(parts) => parts.clone(),
        }
    }
}

impl Netlist {
    fn add(&mut self, node: Node, width: u32) -> Net {
        self.work += 1 + match &node {
            Node::Concat(parts) => parts.len() / 4,
            Node::OneOf(options) => options.len(),
            Node::Lookup(table, _) => table.entries.len() / 4,
            _ => 0,
        };
        *self.known.entry((node, width)).or_insert_with_key(|(node, _)| {
            self.definitions.push(Definition { node: node.clone(), width, part: self.part });
            Net(self.definitions.len() as u32 - 1)
        })
    }

    pub fn nets(&self) -> impl Iterator<Item = (Net, &Definition)> {
        (0..).map(Net).zip(&self.definitions)
    }

    pub fn width(&self, net: Net) -> u32 {
        self[net].width
    }

    /// The outputs, and the requests of the inputs.
    pub fn all_outputs(&self) -> impl Iterator<Item = &Output> {
        self.outputs.iter().chain(self.inputs.iter().filter_map(|input| input.request.as_ref()))
    }

    /// The width of an input or output, if there is one of this name.
    pub fn signal(&self, name: &str) -> Option<u32> {
        let inputs = self.inputs.iter().map(|it| (&it.name, it.net));
        let mut all = inputs.chain(self.all_outputs().map(|it| (&it.name, it.net)));
        all.find(|(other, _)| *other == name).map(|(_, net)| self.width(net))
    }

    /// How many nodes, registers and outputs read each net.
    pub fn readers(&self) -> Vec<u32> {
        let operands = self.definitions.iter().flat_map(|it| it.node.operands());
        let registers = self.registers.iter().flat_map(Register::operands);
        let mut readers = vec![0; self.definitions.len()];
        for net in operands.chain(registers).chain(self.all_outputs().map(|it| it.net)) {
            readers[net.index()] += 1;
        }
        readers
    }

    /// Makes nets that belong to `part`.
    pub fn within<T>(&mut self, part: Part, make: impl FnOnce(&mut Netlist) -> T) -> T {
        let outer = std::mem::replace(&mut self.part, part);
        let made = make(self);
        self.part = outer;
        made
    }

    pub fn input(&mut self, name: impl Into<String>, width: u32) -> Net {
        let net = self.add(Node::Input(self.inputs.len()), width);
        self.inputs.push(Input { name: name.into(), net, request: None });
        net
    }

    pub fn output(&mut self, name: impl Into<String>, net: Net) {
        self.outputs.push(Output { name: name.into(), net });
    }

    /// A register that keeps its value until it is given something to [`load`](Netlist::load).
    pub fn register(&mut self, name: String, width: u32, reset: Option<(Net, Net)>) -> Net {
        let (net, enable) =
            (self.add(Node::Register(self.registers.len()), width), self.bit(false));
        self.registers.push(Register { name, net, reset, enable, next: net, holds: None });
        net
    }

    pub fn load(&mut self, register: Net, enable: Net, next: Net) {
        if let Node::Register(index) = self[register].node {
            (self.registers[index].enable, self.registers[index].next) = (enable, next);
        }
    }

    /// `owner` is named if the wire turns out to close a loop.
    pub fn wire(&mut self, owner: &Arc<str>, width: u32) -> Net {
        self.wires.push((owner.clone(), None));
        self.add(Node::Wire(self.wires.len() - 1), width)
    }

    pub fn drive(&mut self, wire: Net, net: Net) {
        if let Node::Wire(index) = self[wire].node {
            self.wires[index].1 = Some(net);
        }
    }

    pub fn name(&mut self, net: Net, name: impl Into<String>) -> Net {
        self.names.entry(net).or_insert_with(|| name.into());
        net
    }
}

impl Register {
    pub fn operands(&self) -> Vec<Net> {
        let reset = self.reset.into_iter().flat_map(|(input, value)| [input, value]);
        reset.chain([self.enable, self.next]).collect()
    }
}

impl Index<Net> for Netlist {
    type Output = Definition;
    fn index(&self, net: Net) -> &Definition {
        &self.definitions[net.index()]
    }
}
