//! All of a machine's units, as a wrapper sees them: as one.

use coresweep_spec::Isa;

use super::instructions::Instruction;
use super::logic::{Board, Wire};
use super::ports::{Signal, UnitPorts};
use crate::unit::{Unit, recognises};

pub struct Units<'a> {
    board: &'a Board,
    pub each: Vec<Plugged<'a>>,
}

pub struct Plugged<'a> {
    board: &'a Board,
    number: usize,
    ports: &'a UnitPorts,
    instructions: Vec<Instruction<'a>>,
}

/// Of the wire between the wrapper and a unit's port.
pub fn wire_name(unit: usize, port: &str) -> String {
    format!("unit{unit}_{port}")
}

impl<'a> Plugged<'a> {
    pub fn output(&self, signal: Signal) -> Option<Wire<'a>> {
        let port = self.ports.find(signal)?;
        Some(self.board.input(&wire_name(self.number, &port.name), port.width))
    }

    pub fn strobe(&self, signal: Signal) -> Wire<'a> {
        self.board.any(self.output(signal))
    }

    pub fn drive(&self, signal: Signal, wire: Wire) {
        for port in self.ports.0.iter().filter(|it| it.signal == signal) {
            self.board.output(&wire_name(self.number, &port.name), wire.bits(0, port.width));
        }
    }

    /// Whether a word is one of its instructions that pass a test.
    pub fn decodes(&self, word: Wire, test: impl Fn(&Instruction) -> bool) -> Wire<'a> {
        let matches = |it: &Instruction| {
            self.board.make(|netlist| recognises(netlist, word.1, it.encoding, it.forms))
        };
        self.board.any(self.instructions.iter().filter(|it| test(it)).map(matches))
    }
}

impl<'a> Units<'a> {
    pub fn new(
        board: &'a Board,
        isa: &'a Isa,
        units: &'a [Unit],
        ports: &'a [(usize, UnitPorts)],
    ) -> Units<'a> {
        let plugged = |&(number, ref ports): &'a (usize, UnitPorts)| {
            let unit = &units[number];
            let instructions =
                unit.operations.iter().filter_map(|it| Instruction::of(isa, unit, it));
            Plugged { board, number, ports, instructions: instructions.collect() }
        };
        Units { board, each: ports.iter().map(plugged).collect() }
    }

    pub fn have(&self, test: impl Fn(&Instruction) -> bool) -> bool {
        self.each.iter().flat_map(|it| &it.instructions).any(test)
    }

    pub fn drive(&self, signal: Signal, wire: Wire) {
        self.each.iter().for_each(|it| it.drive(signal, wire));
    }

    /// A unit gets zero unless the operand is for it, so that its logic is still in the meantime.
    pub fn drive_operand(&self, number: usize, is_valid: Wire<'a>, value: Wire<'a>) {
        for unit in &self.each {
            let is_alone = self.board.number(1, (self.each.len() == 1).into());
            let is_its = is_valid & (is_alone | unit.strobe(Signal::Recognised));
            unit.drive(Signal::Operand(number), is_its.choose(value, self.board.number(32, 0)));
        }
    }

    pub fn strobe(&self, signal: Signal) -> Wire<'a> {
        self.board.any(self.each.iter().map(|it| it.strobe(signal)))
    }

    /// That of the unit whose instruction is running.
    pub fn value(&self, signal: Signal, width: u32) -> Wire<'a> {
        let option = |it: &Plugged<'a>| {
            Some((it.strobe(Signal::Recognised).1, it.output(signal)?.bits(0, width).1))
        };
        let options = Vec::from_iter(self.each.iter().filter_map(option));
        self.board
            .make(|it| if options.is_empty() { it.number(width, 0) } else { it.one_of(&options) })
    }

    pub fn decode(&self, word: Wire, test: impl Fn(&Instruction) -> bool) -> Wire<'a> {
        self.board.any(self.each.iter().map(|it| it.decodes(word, &test)))
    }
}
