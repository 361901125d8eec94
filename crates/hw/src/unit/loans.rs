//! The core's adder and multiplier, which a unit reaches through ports.

use coresweep_spec::{Lender, Loan};

use super::Builder;
use crate::netlist::Net;

pub fn loan_signal(lender: Lender, name: &str) -> String {
    format!("{}_{name}", lender.name())
}

impl Builder<'_> {
    pub(super) fn borrow(&mut self, loan: Loan, when: Net, operands: &[Net]) -> Net {
        let signal = |name| loan_signal(loan.lender(), name);
        self.strobe(&signal("request"), when);
        let code = self.netlist.number(2, loan.code().into());
        for (name, value) in [("operation", code), ("a", operands[0]), ("b", operands[1])] {
            self.present(signal(name), when, value);
        }
        self.input(&signal("answer"), self.netlist.width(operands[0]))
    }
}
