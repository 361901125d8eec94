//! What a core can lend to an extension. In the IR a loan is a shared function with a reserved name.

use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lender {
    Adder,
    Multiplier,
}

/// One thing that a lender does, with two operands as wide as a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loan {
    Add,
    Subtract,
    LowProduct,
    /// The high words of products: of two signed factors, of a signed and an unsigned, and of two unsigned.
    HighSigned,
    HighMixed,
    HighUnsigned,
}

/// By the timing class of the core's own instructions: how many cycles such a loan adds to an
/// operation, or why the core cannot make it.
pub type LoanTerms = HashMap<&'static str, Result<u32, String>>;

impl Lender {
    pub const ALL: [Lender; 2] = [Lender::Adder, Lender::Multiplier];

    /// The stem of its signals.
    pub fn name(self) -> &'static str {
        match self {
            Lender::Adder => "adder",
            Lender::Multiplier => "multiplier",
        }
    }
}

impl Loan {
    /// Each with the name of its shared function, which no description can spell, and its code.
    const ALL: [(Loan, &str, u8); 6] = [
        (Loan::Add, "core.add", 0),
        (Loan::Subtract, "core.sub", 1),
        (Loan::LowProduct, "core.mul", 0),
        (Loan::HighSigned, "core.mulh", 1),
        (Loan::HighMixed, "core.mulhsu", 2),
        (Loan::HighUnsigned, "core.mulhu", 3),
    ];

    pub fn of_function(name: &str) -> Option<Loan> {
        Loan::ALL.into_iter().find(|it| it.1 == name).map(|it| it.0)
    }

    pub fn coded(lender: Lender, code: u8) -> Option<Loan> {
        Loan::ALL.into_iter().find(|it| (it.0.lender(), it.2) == (lender, code)).map(|it| it.0)
    }

    pub(crate) fn function(self) -> &'static str {
        Loan::ALL[self as usize].1
    }

    /// Tells it from the others of its lender, in two bits.
    pub fn code(self) -> u8 {
        Loan::ALL[self as usize].2
    }

    pub fn lender(self) -> Lender {
        if matches!(self, Loan::Add | Loan::Subtract) { Lender::Adder } else { Lender::Multiplier }
    }

    /// That of the core's own instruction which does the same.
    pub fn class(self) -> &'static str {
        match self {
            Loan::Add | Loan::Subtract => "alu",
            Loan::LowProduct => "mul",
            _ => "mulh",
        }
    }

    /// For the high word of a product, which factors are signed.
    pub fn signs(self) -> Option<[bool; 2]> {
        match self {
            Loan::HighSigned => Some([true, true]),
            Loan::HighMixed => Some([true, false]),
            Loan::HighUnsigned => Some([false, false]),
            _ => None,
        }
    }
}
