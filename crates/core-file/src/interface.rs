//! The standard ports by which a core takes added instructions.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interface {
    Pcpi,
    Cvxif,
    Cfu,
}

impl Interface {
    pub const ALL: [Interface; 3] = [Interface::Pcpi, Interface::Cvxif, Interface::Cfu];
    pub const FIELD_BITS: u32 = 5;
    /// Where a word names the register for its result, and those for its operands.
    pub const RESULT_FIELD: u32 = 7;
    pub const OPERAND_FIELDS: [u32; 3] = [15, 20, 27];

    /// As in core files and on the command line.
    pub fn key(self) -> &'static str {
        match self {
            Interface::Pcpi => "pcpi",
            Interface::Cvxif => "cvxif",
            Interface::Cfu => "cfu",
        }
    }

    /// The fields whose registers the core reads for every added instruction.
    pub fn operand_fields(self) -> &'static [u32] {
        &Interface::OPERAND_FIELDS[..if self == Interface::Cvxif { 3 } else { 2 }]
    }

    pub fn reaches_memory(self) -> bool {
        self == Interface::Cvxif
    }

    /// Whether the core decides before an instruction runs that it will write its result.
    pub fn writes_unasked(self) -> bool {
        self != Interface::Pcpi
    }

    /// The mask and the value of the only words that it takes, if it does not take all.
    pub fn opcode(self) -> Option<[u32; 2]> {
        (self == Interface::Cfu).then_some([0x7f, 0x0b])
    }

    /// The bits of a word that stay in the core.
    pub fn hidden_bits(self) -> u32 {
        let field = |low: &u32| ((1 << Interface::FIELD_BITS) - 1) << low;
        let fields = self.operand_fields().iter().chain([&Interface::RESULT_FIELD]);
        if self == Interface::Cfu { fields.map(field).sum() } else { 0 }
    }
}

impl fmt::Display for Interface {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Interface::Pcpi => "PCPI",
            Interface::Cvxif => "CV-X-IF",
            Interface::Cfu => "the CFU bus",
        })
    }
}
