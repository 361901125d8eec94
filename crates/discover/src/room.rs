//! The words that the family leaves to extensions, and that the machine has not used.

use coresweep_family::Rewriting;
use coresweep_machine::Interface;
use coresweep_rewrite::alignment;
use coresweep_spec::{Cube, Isa};

pub const REGISTER_BITS: u32 = 5;
/// An instruction leaves this many bits of its opcode's to tell it from others.
const LEAST_CODE_BITS: u32 = 3;

pub struct Room {
    /// The most bits that operands can take, and the most that they should.
    pub bits: u32,
    pub usual_bits: u32,
    /// How many words are free in all.
    pub words: u64,
    pub alignment: u32,
    pub may_branch: bool,
    pub conventions: &'static Rewriting,
    pub taken: Vec<Cube>,
    /// The masks and values of the free opcodes that can be used.
    pub spaces: Vec<[u32; 2]>,
    pub interface: Option<Interface>,
}

impl Room {
    pub fn new(isa: &Isa, conventions: &'static Rewriting, interface: Option<Interface>) -> Room {
        let only = interface.and_then(Interface::opcode);
        let free =
            conventions.free.iter().copied().filter(|&it| only.is_none_or(|only| only == it));
        let free = Vec::from_iter(free);
        let spaces =
            || free.iter().map(|&[mask, value]| Cube { mask: mask.into(), value: value.into() });
        let used = isa.instructions().iter().map(|it| it.encoding.fixed);
        let taken: Vec<Cube> =
            used.filter(|&it| spaces().any(|space| space.intersection(it).is_some())).collect();
        let size = |cube: Cube| 1u64 << (32 - (cube.mask as u32).count_ones());
        let bits = spaces().map(|it| size(it).ilog2()).max().unwrap_or(0);
        Room {
            bits,
            usual_bits: bits.saturating_sub(LEAST_CODE_BITS),
            words: spaces().flat_map(|it| it.without(&taken)).map(size).sum(),
            alignment: alignment(isa),
            may_branch: conventions.may_branch,
            conventions,
            taken,
            spaces: free,
            interface,
        }
    }

    /// The bits of a word that only a register may take.
    pub fn reserved_bits(&self) -> u32 {
        self.interface.map_or(0, Interface::hidden_bits)
    }
}
