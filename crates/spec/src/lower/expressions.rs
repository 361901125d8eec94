//! Lowers expressions. A hint is the type that the context wants: it sizes numbers and `zext`,
//! and never changes a value that has a width of its own.

use std::mem;
use std::sync::Arc;

use coresweep_ir::{BinaryOp, Hazards, Stmt, UnaryOp};
use coresweep_source::{Result, Span, suggest};

use super::types::{MOST_ELEMENTS, wrong_width};
use super::{Error, Lowering, check_arity, mismatch};
use crate::syntax::ast::{self, Expr, ExprKind, Name, Pattern};
use crate::value::{Range, Type, Val, Vector};

impl Lowering<'_> {
    pub(super) fn eval(&mut self, expr: &Expr, hint: Option<&Type>) -> Result<Val> {
        self.descend(&expr.span, |this| this.eval_kind(expr, hint))
    }

    fn eval_kind(&mut self, expr: &Expr, hint: Option<&Type>) -> Result<Val> {
        let span = &expr.span;
        match &expr.kind {
            ExprKind::Number { value, .. } => Ok(Val::Int(value.clone())),
            ExprKind::Bool(value) => Ok(Val::bool(*value)),
            ExprKind::Text(text) => Ok(Val::Text(text.clone())),
            ExprKind::Name(_)
            | ExprKind::Index { .. }
            | ExprKind::Slice { .. }
            | ExprKind::Part { .. } => self.place(expr).and_then(|place| self.read(&place, span)),
            ExprKind::Not(operand) => self.invert(operand, false, hint),
            ExprKind::Negate(operand) => self.invert(operand, true, hint),
            ExprKind::Binary(op, left, right) => self.operator(*op, left, right, hint),
            ExprKind::Range { start, end, inclusive } => self.range(start, end, *inclusive),
            ExprKind::Cast(value, ty) => self.cast(value, ty),
            ExprKind::Call(name, arguments) => self.call(name, arguments, hint),
            ExprKind::Member { of, name, arguments } => self.member(of, name, arguments),
            ExprKind::List(elements) => self.list(elements, hint),
            ExprKind::Repeat { value, count } => self.repeat(value, count, hint),
            ExprKind::Comprehension { value, pattern, values } => {
                self.comprehension(value, pattern, values, hint)
            }
            ExprKind::Block { stmts, result } => {
                self.scoped(|this| this.block(stmts, result.as_deref(), hint))
            }
            ExprKind::Hazards(hazards, block) => self.with_hazards(*hazards, block, hint),
            ExprKind::If { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise.as_deref(), hint, span)
            }
            ExprKind::Match { subject, arms } => self.matching(subject, arms, hint, span),
            ExprKind::Run { mnemonic, operands } => self.run(mnemonic, operands),
        }
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Vector> {
        match self.eval(expr, None)? {
            Val::Vector(vector) if vector.width == 1 => Ok(vector),
            other => {
                let title = format!("a condition has one bit, but this is {}", other.describe());
                Err(Error::new(title, "compare it, as in `x != 0`").at(&expr.span, ""))
            }
        }
    }

    /// Flips every bit, or subtracts from zero.
    fn invert(&mut self, operand: &Expr, negate: bool, hint: Option<&Type>) -> Result<Val> {
        let vector = match (self.eval(operand, hint)?, hint.and_then(Type::width)) {
            (Val::Int(number), _) => return Ok(Val::Int(if negate { -number } else { !number })),
            (Val::Vector(vector), _) => vector,
            (value, Some(width)) => self.fit_width(value, width, &operand.span, "the result")?,
            (value, None) => return Err(mismatch("a value with a width", &value, &operand.span)),
        };
        let result = match negate {
            true => self.binary(BinaryOp::Sub, &Vector::number(vector.width, 0), &vector),
            false => self.unary(UnaryOp::Not, &vector),
        };
        Ok(result.with_sign(vector.signed).into())
    }

    fn range(&mut self, start: &Expr, end: &Expr, inclusive: bool) -> Result<Val> {
        let (start, end) = (self.eval(start, None)?, self.eval(end, None)?);
        Ok(Val::Range(Arc::new(Range { start, end, inclusive, step: 1 })))
    }

    fn cast(&mut self, expr: &Expr, ty: &ast::Type) -> Result<Val> {
        let ty = self.resolve_type(ty)?;
        let value = match (self.eval(expr, Some(&ty))?, ty.width()) {
            (Val::Vector(vector), Some(width)) if vector.width > width => {
                return Err(wrong_width(vector.width, width, &expr.span, &format!("`{ty}`")));
            }
            (Val::Vector(vector), _) => Val::Flexible(vector),
            (value, _) => value,
        };
        self.fit(value, &ty, &expr.span, "the type")
    }

    fn member(&mut self, of: &Expr, name: &Name, arguments: &[Expr]) -> Result<Val> {
        let (known, span): (Vec<Arc<str>>, &Span) = match (self.eval(of, None)?, &*name.text) {
            (Val::Range(range), "step_by") => {
                check_arity(name, 1, arguments.len())?;
                let step = self.number(&arguments[0], 1..=MOST_ELEMENTS, "a step")?;
                return Ok(Val::Range(Arc::new(Range { step, ..Range::clone(&range) })));
            }
            (values @ (Val::Range(_) | Val::List(_)), "rev") => {
                return Ok(Val::list(
                    self.elements(&values, &of.span)?.into_iter().rev().collect(),
                ));
            }
            (Val::Record(members), _) => match members.iter().find(|it| it.0 == name.text) {
                Some((_, value)) => return Ok(value.clone()),
                None => (members.iter().map(|it| it.0.clone()).collect(), &name.span),
            },
            (Val::Range(_) | Val::List(_), _) => (vec!["step_by".into(), "rev".into()], &name.span),
            (other, _) => {
                let help = "operations are functions here, as in `rotl(x, 3)` or `popcount(x)`";
                let title = format!("{} has no `.{}`", other.describe(), name.text);
                return Err(Error::new(title, help).at(&name.span, ""));
            }
        };
        let title = format!("there is no `.{}` here", name.text);
        Err(Error::new(title, suggest(&name.text, known)).at(span, ""))
    }

    fn list(&mut self, elements: &[Expr], hint: Option<&Type>) -> Result<Val> {
        let hints = (0..).map(|index| hint.and_then(|hint| hint.element(index)));
        let values = elements.iter().zip(hints).map(|(element, hint)| self.eval(element, hint));
        values.collect::<Result<_>>().map(Val::list)
    }

    fn repeat(&mut self, value: &Expr, count: &Expr, hint: Option<&Type>) -> Result<Val> {
        let length = self.number(count, 1..=MOST_ELEMENTS, "a length")? as usize;
        let work_before = self.work;
        let value = self.eval(value, hint.and_then(|hint| hint.element(0)))?;
        // Copies share their memory, but whatever walks the result visits each.
        let size = (self.work - work_before) as usize + value.leaves().len();
        self.spend(length.saturating_mul(size), &count.span)?;
        Ok(Val::list(vec![value; length]))
    }

    fn comprehension(
        &mut self,
        value: &Expr,
        pattern: &Pattern,
        values: &Expr,
        hint: Option<&Type>,
    ) -> Result<Val> {
        let sequence = self.eval(values, None)?;
        let elements = self.elements(&sequence, &values.span)?.into_iter().map(|element| {
            self.scoped(|this| {
                this.bind(pattern, element)?;
                this.eval(value, hint.and_then(|hint| hint.element(0)))
            })
        });
        elements.collect::<Result<_>>().map(Val::list)
    }

    fn with_hazards(&mut self, hazards: Hazards, block: &Expr, hint: Option<&Type>) -> Result<Val> {
        let outer = mem::replace(&mut self.hazards, hazards);
        self.stmts.push(Stmt::Hazards(hazards));
        let value = self.eval(block, hint);
        self.stmts.push(Stmt::Hazards(outer));
        self.hazards = outer;
        value
    }
}
