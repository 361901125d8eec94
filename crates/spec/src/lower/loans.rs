//! Lowers the functions by which an extension borrows the core's adder or multiplier.

use coresweep_ir::{BinaryOp, Stmt};
use coresweep_source::{Error, Result};

use super::cycles::Resource;
use super::{Lowering, Role};
use crate::Loan;
use crate::syntax::ast::{Expr, Name};
use crate::value::{Type, Val, Vector};

impl Lowering<'_> {
    pub(super) fn borrow(&mut self, name: &Name, operands: &[Expr]) -> Result<Val> {
        let refuse = |title: String, help: &str| Error::new(title, help).at(&name.span, "");
        if matches!(self.role, Role::Core | Role::Step) {
            let title = format!("`{}` cannot stand here", name.text);
            return Err(refuse(title, "call it in an instruction or register of an extension"));
        }
        self.touch_core(&name.span)?;
        let width = self.isa.layout.register_file().map_or(32, |(_, state)| state.width);
        let [a, b] = [self.factor(&operands[0], width)?, self.factor(&operands[1], width)?];
        let (loan, operands) = match (&*name.text, a.signed, b.signed) {
            ("core_add", ..) => (Loan::Add, [a, b]),
            ("core_sub", ..) => (Loan::Subtract, [a, b]),
            ("core_mul", ..) => (Loan::LowProduct, [a, b]),
            (_, true, true) => (Loan::HighSigned, [a, b]),
            (_, true, false) => (Loan::HighMixed, [a, b]),
            (_, false, true) => (Loan::HighMixed, [b, a]),
            (_, false, false) => (Loan::HighUnsigned, [a, b]),
        };
        let terms = self.isa.loan_terms.get(loan.class()).cloned().unwrap_or(Ok(0));
        let help = "write the arithmetic itself, which gives the extension logic of its own";
        let cycles = terms.map_err(|reason| refuse(reason, help))?;
        self.claim(Resource::Loan, &name.span)?;

        let (is_signed, word) = (operands.iter().any(|it| it.signed), Type::unsigned(width));
        let arguments = operands.iter().map(|it| self.value(it)).collect();
        let parameters = [(); 2].map(|()| self.body.new_value(width));
        let (mut body, value) = self.capture(|this| {
            if cycles > 0 {
                let cycles = this.value(&Vector::number(32, cycles.into()));
                this.stmts.push(Stmt::Ticks(cycles));
            }
            Ok(this.lent(loan, parameters.map(|it| Vector::computed(it, width))).into())
        })?;
        self.yield_from(&mut body, &value);
        let mut results = Vec::new();
        self.fresh(&word, &mut results);
        let result = Vector::computed(results[0], width).with_sign(is_signed);
        let (name, parameters) = (loan.function().into(), parameters.into());
        self.stmts.push(Stmt::Shared { name, arguments, parameters, body, results });
        Ok(result.into())
    }

    /// It is signed if its type is, or if it is a `sext` or a negative number.
    fn factor(&mut self, expr: &Expr, width: u32) -> Result<Vector> {
        let value = self.eval(expr, Some(&Type::unsigned(width)))?;
        let is_signed = match &value {
            Val::Vector(vector) | Val::Flexible(vector) => vector.signed,
            other => other.constant().is_some_and(|number| number < 0.into()),
        };
        Ok(self.fit_width(value, width, &expr.span, "the core's operand")?.with_sign(is_signed))
    }

    fn lent(&mut self, loan: Loan, [a, b]: [Vector; 2]) -> Vector {
        let Some([is_a_signed, is_b_signed]) = loan.signs() else {
            let op = match loan {
                Loan::Add => BinaryOp::Add,
                Loan::Subtract => BinaryOp::Sub,
                _ => BinaryOp::Mul,
            };
            return self.binary(op, &a, &b);
        };
        let width = a.width;
        let [a, b] = [a.with_sign(is_a_signed), b.with_sign(is_b_signed)]
            .map(|it| self.extend(&it, 2 * width));
        let product = self.binary(BinaryOp::Mul, &a, &b);
        self.slice(&product, width, width)
    }
}
