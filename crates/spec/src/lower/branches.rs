//! Lowers `if` and `match`. Variables that the two sides leave different become the results of
//! the IR's `If`.

use std::mem;
use std::sync::Arc;

use coresweep_ir::{BinaryOp, Block, Stmt, Value};
use coresweep_source::{Errors, Result, Span};
use rustc_hash::FxHashSet;

use super::{Binding, Error, Lowering};
use crate::syntax::ast::{Binary, Expr};
use crate::value::{Term, Type, Val, Vector};

type Arm = (Vec<Expr>, Expr);

/// An `If` that is being put together.
struct Fork {
    sides: [Block; 2],
    results: Vec<Value>,
}

impl Lowering<'_> {
    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<&Expr>,
        hint: Option<&Type>,
        span: &Span,
    ) -> Result<Val> {
        let condition = self.condition(condition)?;
        self.branch(&condition, hint, span, |this, holds| {
            let side = if holds { Some(then) } else { otherwise };
            side.map_or(Ok(Val::Nothing), |side| this.eval(side, hint))
        })
    }

    /// Lowers `side` for each value that the condition can have.
    pub(super) fn branch(
        &mut self,
        condition: &Vector,
        hint: Option<&Type>,
        span: &Span,
        mut side: impl FnMut(&mut Self, bool) -> Result<Val>,
    ) -> Result<Val> {
        let condition = match &condition.term {
            Term::Known(bits) => return side(self, !bits.is_zero()),
            Term::Computed(value) => *value,
        };
        self.spend(self.variables.len(), span)?;
        let before = (self.variables.clone(), self.cycle.clone());
        let then = self.capture(|this| side(this, true));
        let then_variables = mem::replace(&mut self.variables, before.0);
        let then_cycle = mem::replace(&mut self.cycle, before.1);
        let mut errors = Errors::default();
        let then = errors.keep(then);
        let otherwise = (!errors.is_full()).then(|| self.capture(|this| side(this, false)));
        let otherwise = otherwise.and_then(|it| errors.keep(it));
        errors.finish()?;
        let ((then, a), (otherwise, b)) = then.zip(otherwise).ok_or_else(Error::consequence)?;

        let mut fork = Fork { sides: [then, otherwise], results: Vec::new() };
        for (index, variable) in then_variables.into_iter().enumerate() {
            if let (Binding::Value(a), Binding::Value(b)) =
                (variable.binding, self.variables[index].binding.clone())
            {
                let merged = self.merge(&mut fork, [a, b], None, span).map_err(|_| {
                    let name = &variable.name;
                    let title = format!("`{name}` changes here at run time, so it needs a width");
                    Error::new(title, format!("declare it like `let {name}: u8 = ...`"))
                        .at(span, "")
                })?;
                self.variables[index].binding = Binding::Value(merged);
            }
        }
        // A side that raises a trap gives no value.
        let values = match (then_cycle.abandoned, self.cycle.abandoned) {
            (true, false) if a == Val::Nothing => [blank_like(&b), b],
            (false, true) if b == Val::Nothing => [a.clone(), blank_like(&a)],
            _ => [a, b],
        };
        let value = self.merge(&mut fork, values, hint, span)?;
        self.cycle.join(then_cycle);
        let Fork { sides: [then, otherwise], results } = fork;
        self.stmts.push(Stmt::If { condition, then, otherwise, results });
        Ok(value)
    }

    fn merge(
        &mut self,
        fork: &mut Fork,
        values: [Val; 2],
        hint: Option<&Type>,
        span: &Span,
    ) -> Result<Val> {
        match &values {
            [Val::List(a), Val::List(b)] if Arc::ptr_eq(a, b) => return Ok(values[0].clone()),
            [a, b] if a == b => return Ok(a.clone()),
            [Val::List(a), Val::List(b)] if a.len() == b.len() => {
                let pairs = a.iter().zip(b.iter()).enumerate().map(|(index, (a, b))| {
                    let hint = hint.and_then(|hint| hint.element(index));
                    self.merge(fork, [a.clone(), b.clone()], hint, span)
                });
                return pairs.collect::<Result<_>>().map(Val::list);
            }
            _ => {}
        }
        let (ty, is_flexible) = match values.iter().find_map(Val::ty).or(hint.cloned()) {
            Some(ty) => (ty, false),
            None => (self.natural_type(&values, span)?, true),
        };
        for (block, value) in fork.sides.iter_mut().zip(values) {
            let (fitting, value) =
                self.capture(|this| this.fit(value, &ty, span, "the other branch"))?;
            block.stmts.extend(fitting.stmts);
            self.yield_from(block, &value);
        }
        Ok(match self.fresh(&ty, &mut fork.results) {
            Val::Vector(vector) if is_flexible => Val::Flexible(vector),
            value => value,
        })
    }

    /// The narrowest unsigned type that holds all of some values without a width.
    pub(super) fn natural_type(&mut self, values: &[Val], span: &Span) -> Result<Type> {
        let mut width = 1;
        for value in values {
            let vector = self.amount(value.clone(), span);
            let error = |_| super::mismatch("a value with a width", value, span);
            width = width.max(vector.map_err(error)?.width);
        }
        Ok(Type::unsigned(width))
    }

    pub(super) fn matching(
        &mut self,
        subject: &Expr,
        arms: &[Arm],
        hint: Option<&Type>,
        span: &Span,
    ) -> Result<Val> {
        let value = self.eval(subject, None)?;
        let mut seen = FxHashSet::default();
        let mut cases = Vec::new();
        for (patterns, result) in arms {
            let mut matches = Vector::number(1, patterns.is_empty().into());
            for pattern in patterns {
                let case = self.eval(pattern, value.ty().as_ref())?;
                if case.spelling().is_some_and(|spelling| !seen.insert(spelling)) {
                    let error = Error::new("an earlier arm has this value", "remove one of them");
                    return Err(error.at(&pattern.span, ""));
                }
                let sides = ((value.clone(), &subject.span), (case, &pattern.span));
                let same = self.apply(Binary::Equal, sides.0, sides.1, None)?;
                let same = self.fit_width(same, 1, &pattern.span, "")?;
                matches = self.binary(BinaryOp::Or, &matches, &same);
            }
            cases.push((matches, result));
        }
        let width = value.ty().and_then(|ty| ty.width());
        if width.is_some_and(|width| 1usize.checked_shl(width) == Some(seen.len()))
            && let Some((last, _)) = cases.last_mut()
        {
            *last = Vector::number(1, 1);
        }
        self.first_case(&cases, hint, span)
    }

    fn first_case(
        &mut self,
        cases: &[(Vector, &Expr)],
        hint: Option<&Type>,
        span: &Span,
    ) -> Result<Val> {
        let Some(((matches, result), rest)) = cases.split_first() else {
            return Ok(Val::Nothing);
        };
        self.branch(matches, hint, span, |this, holds| match holds {
            true => this.eval(result, hint),
            false => this.descend(span, |this| this.first_case(rest, hint, span)),
        })
    }
}

/// Something to stand beside `value` on a path that never gets to use it.
fn blank_like(value: &Val) -> Val {
    match value {
        Val::Flexible(_) => Val::Int(0.into()),
        _ => value.ty().map_or_else(|| value.clone(), |ty| ty.zero()),
    }
}
