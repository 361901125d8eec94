//! State that is SRAM. The netlist has each one's signals, and the Verilog connects them to a module.

use coresweep_ir::{BinaryOp, Bits, State, StateId};
use coresweep_machine::core::Ram;
use coresweep_spec::{Isa, Module, Sram};

use super::Builder;
use crate::netlist::{Net, Part};

/// One SRAM of a unit.
#[derive(Clone)]
pub struct Macro {
    /// Of its signals.
    pub stem: String,
    pub sram: Sram,
    pub words: State,
}

impl Macro {
    pub const SIGNALS: [&str; 5] = ["read", "write", "address", "write_data", "read_data"];

    pub fn all(isa: &Isa, module: &Module) -> Vec<Macro> {
        let of = |&sram: &Sram| {
            let words = isa.layout()[sram.words].clone();
            Macro { stem: format!("sram_{}", words.name), sram, words }
        };
        module.srams.iter().map(of).collect()
    }

    pub fn signal(&self, name: &str) -> String {
        format!("{}_{name}", self.stem)
    }

    pub fn has(&self, signal: &str) -> bool {
        Macro::SIGNALS.iter().any(|name| self.signal(name) == signal)
    }

    /// Whether a state is its words or its output.
    pub fn holds(&self, id: StateId) -> bool {
        [self.sram.words, self.sram.output].contains(&id)
    }

    pub fn ram(&self) -> Ram {
        let word_bits = f64::from(self.words.width);
        Ram { bits: word_bits * f64::from(self.words.length), word_bits }
    }
}

impl Builder<'_> {
    pub(super) fn sram_of(&self, id: StateId) -> Option<usize> {
        self.srams.iter().position(|it| it.holds(id))
    }

    /// Reading its words only asks for one, which is its output in the next cycle.
    pub(super) fn read_sram(&mut self, number: usize, id: StateId, when: Net, index: Net) -> Net {
        let sram = &self.srams[number];
        let zero = self.netlist.number(sram.words.width, 0);
        let was_within = *self.sram_hits.entry(number).or_insert_with(|| {
            self.netlist.within(Part::Control, |it| it.register(sram.signal("hit"), 1, None))
        });
        if id == sram.sram.output {
            let data = self.input(&sram.signal("read_data"), sram.words.width);
            return self.netlist.select(was_within, data, zero);
        }
        let is_within = self.address_sram(sram, "read", when, index);
        if !self.is_probing {
            self.temporaries.entry(was_within).or_default().push((when, is_within));
        }
        zero
    }

    pub(super) fn write_sram(
        &mut self,
        number: usize,
        id: StateId,
        when: Net,
        [index, value]: [Net; 2],
    ) {
        let sram = &self.srams[number];
        if id == sram.sram.words {
            self.address_sram(sram, "write", when, index);
            self.present(sram.signal("write_data"), when, value);
        }
    }

    /// Says whether there is such a word.
    fn address_sram(&mut self, sram: &Macro, strobe: &str, when: Net, index: Net) -> Net {
        let (length, width) = (u64::from(sram.words.length), self.netlist.width(index));
        let is_within = match length.checked_shr(width).unwrap_or(0) {
            0 => {
                let length = self.netlist.constant(Bits::new(width, length));
                self.netlist.binary(BinaryOp::Less, index, length)
            }
            _ => self.netlist.bit(true),
        };
        let (address, is_made) = (
            self.netlist.slice(index, 0, sram.words.index_bits()),
            self.netlist.and(when, is_within),
        );
        self.strobe(&sram.signal(strobe), is_made);
        self.present(sram.signal("address"), when, address);
        is_within
    }
}
