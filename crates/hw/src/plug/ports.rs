//! What each signal of a unit means. One that is not listed here cannot go through any interface.

use coresweep_ir::StateKind;
use coresweep_machine::Interface;
use coresweep_spec::Isa;

use super::Way;
use crate::netlist::{Net, Netlist, Node, Part};
use crate::unit::{CLOCK_ENABLE, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Reset,
    Valid,
    Instruction,
    Recognised,
    Done,
    /// The register that one of [`Interface::OPERAND_FIELDS`] names.
    Operand(usize),
    /// Of the register that [`Interface::RESULT_FIELD`] names.
    Write,
    Result,
    Load,
    Store,
    Address,
    Size,
    StoreData,
    LoadData,
    Stall,
    /// What its controller's flip-flops are about to hold. A unit has it only behind a wrapper.
    BusyNext,
    /// An output that tells a wrapper nothing new.
    Spare,
    /// A register that no field of an interface names, or other state that is not the unit's own.
    OtherState,
    Unknown,
}

pub struct Port {
    pub name: String,
    pub way: Way,
    pub width: u32,
    pub signal: Signal,
}

pub struct UnitPorts(pub Vec<Port>);

impl Signal {
    pub fn is_carried_by(self, interface: Interface) -> bool {
        use Signal::*;
        match self {
            Reset | Valid | Instruction | Recognised | Done | Write | Result => true,
            BusyNext | Spare => true,
            Operand(number) => number < interface.operand_fields().len(),
            Load | Store | Address | Size | StoreData | LoadData | Stall => {
                interface.reaches_memory()
            }
            OtherState | Unknown => false,
        }
    }
}

impl UnitPorts {
    pub const BUSY_NEXT: &str = "busy_next";

    pub fn of(isa: &Isa, unit: &Unit) -> UnitPorts {
        let netlist = &unit.netlist;
        let inputs = netlist.inputs.iter().map(|it| (Way::In, &it.name, it.net));
        let outputs = netlist.all_outputs().map(|it| (Way::Out, &it.name, it.net));
        let port = |(way, name, net): (Way, &String, Net)| Port {
            signal: meaning(isa, unit, name),
            name: name.clone(),
            way,
            width: netlist.width(net),
        };
        let mut ports =
            Vec::from_iter(inputs.chain(outputs).filter(|it| !unit.is_inner(it.1)).map(port));
        let (name, width) =
            (UnitPorts::BUSY_NEXT.into(), UnitPorts::busy_next(netlist).len() as u32);
        ports.extend((width > 0).then_some(Port {
            name,
            way: Way::Out,
            width,
            signal: Signal::BusyNext,
        }));
        UnitPorts(ports)
    }

    pub fn find(&self, signal: Signal) -> Option<&Port> {
        self.0.iter().find(|it| it.signal == signal)
    }

    /// The next values of the flip-flops that `ready` is made from.
    pub fn busy_next(netlist: &Netlist) -> Vec<Net> {
        let ready = netlist.outputs.iter().filter(|it| it.name == "ready");
        let (mut open, mut nexts) = (Vec::from_iter(ready.map(|it| it.net)), Vec::new());
        while let Some(net) = open.pop() {
            match &netlist[net].node {
                Node::Register(index) => nexts.push(netlist.registers[*index].next),
                node => open.extend(node.operands()),
            }
        }
        nexts
    }
}

fn meaning(isa: &Isa, unit: &Unit, name: &str) -> Signal {
    let in_memory = name.strip_prefix(&*isa.code_space().name).and_then(|it| it.strip_prefix('_'));
    match (name, in_memory) {
        ("reset", _) => Signal::Reset,
        ("valid", _) => Signal::Valid,
        ("instruction", _) => Signal::Instruction,
        ("recognised", _) => Signal::Recognised,
        ("done", _) => Signal::Done,
        ("stall", _) => Signal::Stall,
        ("ready" | CLOCK_ENABLE, _) => Signal::Spare,
        (_, Some("load")) => Signal::Load,
        (_, Some("store")) => Signal::Store,
        (_, Some("address")) => Signal::Address,
        (_, Some("size")) => Signal::Size,
        (_, Some("store_data")) => Signal::StoreData,
        (_, Some("load_data")) => Signal::LoadData,
        _ => of_state(isa, unit, name).unwrap_or(Signal::Unknown),
    }
}

/// For a signal of the core's state.
fn of_state(isa: &Isa, unit: &Unit, name: &str) -> Option<Signal> {
    const ROLES: [&str; 5] = ["_value", "_index", "_write", "_write_index", "_result"];
    let (port, role) = unit.ports.iter().find_map(|port| {
        Some((port, name.strip_prefix(&port.name).filter(|it| ROLES.contains(it))?))
    })?;
    let is_named = matches!(isa.layout()[port.state].kind, StateKind::Registers { .. });
    let field = |index: &str| {
        let name = format!("{}{index}", port.name);
        let index = unit.netlist.all_outputs().find(|it| is_named && it.name == name)?;
        place_in_word(&unit.netlist, index.net)
    };
    let operand = Interface::OPERAND_FIELDS.iter().position(|&it| field("_index") == Some(it));
    let is_result = field("_write_index") == Some(Interface::RESULT_FIELD);
    Some(match (role, operand) {
        ("_value", Some(number)) => Signal::Operand(number),
        ("_write", _) if is_result => Signal::Write,
        ("_result", _) if is_result => Signal::Result,
        ("_index" | "_write_index", _) => Signal::Spare,
        _ => Signal::OtherState,
    })
}

fn is_word(netlist: &Netlist, net: Net) -> bool {
    matches!(netlist[net].node, Node::Input(index) if netlist.inputs[index].name == "instruction")
}

/// The lowest bit, if a net is a part of the instruction's word.
fn place_in_word(netlist: &Netlist, net: Net) -> Option<u32> {
    match netlist[net].node {
        Node::Slice(whole, low) if is_word(netlist, whole) => Some(low),
        _ => None,
    }
}

/// The bits of the word that a unit computes with, rather than only decodes.
pub fn bits_used_as_data(netlist: &Netlist) -> u32 {
    let logic = netlist
        .nets()
        .filter(|(net, it)| it.part != Part::Control && place_in_word(netlist, *net).is_none());
    let stored = netlist.registers.iter().flat_map(|it| [it.enable, it.next]);
    let bits = |net: Net| match place_in_word(netlist, net) {
        Some(low) => (coresweep_ir::mask(netlist.width(net)) << low) as u32,
        None if is_word(netlist, net) => u32::MAX,
        None => 0,
    };
    logic.flat_map(|(_, it)| it.node.operands()).chain(stored).fold(0, |all, net| all | bits(net))
}
