//! Puts a machine's units behind a standard interface.
//!
//! `ports` says what each signal of a unit is, and `refusal` whether an interface carries all of
//! them. Each standard then has a wrapper, which is one netlist between its ports and the units'.

mod cfu;
mod cvxif;
mod cvxif_memory;
mod instructions;
mod logic;
mod pcpi;
mod ports;
mod refusal;
mod units;

use coresweep_machine::{Interface, Machine};
use coresweep_source::Result;

use self::logic::Board;
pub use self::logic::{Pin, Way};
pub use self::ports::{Signal, UnitPorts};
use self::refusal::Refusal;
use self::units::Units;
pub use self::units::wire_name;
use crate::netlist::Netlist;
use crate::unit::Unit;

/// What a standard fixes, and how we keep to it.
pub struct Standard {
    pub module: &'static str,
    /// Of its item in an area report.
    pub piece: &'static str,
    /// The area of a core with this port has the multiplexer that takes in a result.
    pub has_own_multiplexer: bool,
    /// The wrapper has them in registers, which keep them until the next instruction.
    pub holds_operands: bool,
    pub clock: &'static str,
    pub pins: &'static [Pin],
    build: for<'a> fn(&'a Board, &Units<'a>),
}

pub struct Plug {
    pub interface: Interface,
    pub standard: &'static Standard,
    /// For each unit that has operations, with its place among all.
    pub ports: Vec<(usize, UnitPorts)>,
    pub wrapper: Netlist,
}

impl Plug {
    /// Fails with the instruction that the interface cannot carry.
    pub fn new(machine: &Machine, units: &[Unit], interface: Interface) -> Result<Plug> {
        Plug::attempt(machine, units, interface).map_err(|it| it.explain(machine, units, interface))
    }

    /// For the core's own interface, if it has one that carries these units.
    pub fn of_core(machine: &Machine, units: &[Unit]) -> Option<Plug> {
        let plug = Plug::attempt(machine, units, machine.core.pipeline.interface()?).ok();
        plug.filter(|it| !it.ports.is_empty())
    }

    /// Between its instructions, a unit's operands are zero.
    pub fn clears_operands(&self) -> bool {
        !self.standard.holds_operands || self.ports.len() > 1
    }

    fn attempt(
        machine: &Machine,
        units: &[Unit],
        interface: Interface,
    ) -> std::result::Result<Plug, Refusal> {
        let standard = match interface {
            Interface::Pcpi => &pcpi::STANDARD,
            Interface::Cvxif => &cvxif::STANDARD,
            Interface::Cfu => &cfu::STANDARD,
        };
        let ports = refusal::carried(&machine.isa, units, interface)?;
        let board = Board::new(standard.pins);
        (standard.build)(&board, &Units::new(&board, &machine.isa, units, &ports));
        Ok(Plug { interface, standard, ports, wrapper: board.finish() })
    }
}

/// Fails with the first added instruction that the interface cannot carry.
pub fn require_carried(machine: &Machine, interface: Interface) -> Result<()> {
    let units = Unit::all(machine)?;
    let carried = refusal::carried(&machine.isa, &units, interface);
    carried.map(drop).map_err(|it| it.explain(machine, &units, interface))
}
