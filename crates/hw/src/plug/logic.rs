//! Builds a wrapper's netlist with operators, so that its equations read like Verilog.

use std::cell::RefCell;
use std::ops::{BitAnd, BitOr, Not};

use coresweep_ir::BinaryOp;

use crate::netlist::{Net, Netlist, Part};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    In,
    Out,
}

/// A port of a standard, with its width. A dot stands before a field of a structure.
pub struct Pin(pub Way, pub &'static str, pub u32);

impl Pin {
    pub fn flat_name(&self) -> String {
        self.1.replace('.', "_")
    }
}

pub struct Board {
    netlist: RefCell<Netlist>,
    pins: &'static [Pin],
}

#[derive(Clone, Copy)]
pub struct Wire<'a>(&'a Board, pub Net);

impl Board {
    pub fn new(pins: &'static [Pin]) -> Board {
        Board { netlist: RefCell::default(), pins }
    }

    pub fn finish(self) -> Netlist {
        self.netlist.into_inner().tidied().expect("a wrapper has no loop of logic")
    }

    pub fn make(&self, make: impl FnOnce(&mut Netlist) -> Net) -> Wire<'_> {
        Wire(self, make(&mut self.netlist.borrow_mut()))
    }

    pub fn input(&self, name: &str, width: u32) -> Wire<'_> {
        self.make(|netlist| {
            let known = netlist.inputs.iter().find(|it| it.name == name).map(|it| it.net);
            known.unwrap_or_else(|| netlist.input(name, width))
        })
    }

    pub fn output(&self, name: &str, wire: Wire) {
        self.netlist.borrow_mut().output(name, wire.1);
    }

    fn pin(&self, name: &str) -> &Pin {
        self.pins.iter().find(|it| it.1 == name).expect("the standard has it")
    }

    pub fn read(&self, pin: &str) -> Wire<'_> {
        self.input(&self.pin(pin).flat_name(), self.pin(pin).2)
    }

    pub fn drive(&self, pin: &str, wire: Wire) {
        self.output(&self.pin(pin).flat_name(), wire.bits(0, self.pin(pin).2));
    }

    pub fn number(&self, width: u32, value: u64) -> Wire<'_> {
        self.make(|it| it.number(width, value))
    }

    pub fn any<'a>(&'a self, bits: impl IntoIterator<Item = Wire<'a>>) -> Wire<'a> {
        bits.into_iter().fold(self.number(1, 0), |any, bit| any | bit)
    }

    /// The least significant part comes first.
    pub fn join<'a>(&'a self, parts: impl IntoIterator<Item = Wire<'a>>) -> Wire<'a> {
        let parts = Vec::from_iter(parts.into_iter().map(|it| it.1));
        self.make(|it| it.concat(parts))
    }

    /// For data, which needs no reset.
    pub fn register(&self, name: &str, width: u32) -> Wire<'_> {
        self.make(|it| it.within(Part::Staging, |it| it.register(name.into(), width, None)))
    }

    /// For control. It is zero after a reset.
    pub fn control(&self, name: &str, width: u32, reset: Wire) -> Wire<'_> {
        let zero = self.number(width, 0);
        let reset = Some((reset.1, zero.1));
        self.make(|it| it.within(Part::State, |it| it.register(name.into(), width, reset)))
    }

    /// A register that takes a value whenever `enable` is high.
    pub fn kept(&self, name: &str, enable: Wire, value: Wire) -> Wire<'_> {
        let register = self.register(name, value.width());
        register.load(enable, value);
        register
    }
}

impl<'a> Wire<'a> {
    pub fn width(self) -> u32 {
        self.0.netlist.borrow().width(self.1)
    }

    pub fn named(self, name: &str) -> Wire<'a> {
        self.0.make(|it| it.name(self.1, name))
    }

    /// Bits beyond the top are zero.
    pub fn bits(self, low: u32, width: u32) -> Wire<'a> {
        self.0.make(|it| it.slice(self.1, low, width))
    }

    pub fn is(self, number: u64) -> Wire<'a> {
        self.0.make(|it| it.equals(self.1, number))
    }

    pub fn with(self, op: BinaryOp, other: Wire) -> Wire<'a> {
        self.0.make(|it| it.binary(op, self.1, other.1))
    }

    pub fn choose(self, then: Wire, otherwise: Wire) -> Wire<'a> {
        self.0.make(|it| it.select(self.1, then.1, otherwise.1))
    }

    pub fn load(self, enable: Wire, next: Wire) {
        self.0.netlist.borrow_mut().load(self.1, enable.1, next.1);
    }

    /// What a register holds in the next cycle.
    pub fn becomes(self, next: Wire) {
        self.load(self.0.number(1, 1), next);
    }
}

impl<'a> BitAnd for Wire<'a> {
    type Output = Wire<'a>;
    fn bitand(self, other: Wire<'a>) -> Wire<'a> {
        self.with(BinaryOp::And, other)
    }
}

impl<'a> BitOr for Wire<'a> {
    type Output = Wire<'a>;
    fn bitor(self, other: Wire<'a>) -> Wire<'a> {
        self.with(BinaryOp::Or, other)
    }
}

impl<'a> Not for Wire<'a> {
    type Output = Wire<'a>;
    fn not(self) -> Wire<'a> {
        self.0.make(|it| it.not(self.1))
    }
}
