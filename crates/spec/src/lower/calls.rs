//! Lowers calls. A plain function is copied in at each; a shared one stays a call.

use coresweep_ir::Stmt;
use coresweep_source::{Error, Result};

use super::cycles::Resource;
use super::{Binding, Lowering, Role, check_arity, mismatch};
use crate::scope::Definition;
use crate::syntax::ast::{Expr, Function, Name};
use crate::value::{Closure, Type, Val};

/// An error shows the calls that led to it, up to this many places in all.
const MOST_MARKS: usize = 3;

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[Expr],
        hint: Option<&Type>,
    ) -> Result<Val> {
        let local = self.variable(&name.text).map(|index| &self.variables[index].binding);
        let function = match (local, self.definition(&name.text)) {
            (Some(Binding::Value(Val::Function(function))), _) => function.clone(),
            (_, Some(Definition::Const(Val::Function(function)))) => function,
            _ => return self.builtin(name, arguments, hint),
        };
        let declaration = &function.declaration;
        check_arity(name, declaration.parameters.len(), arguments.len())?;

        // A parameter's type may name the parameters before it.
        let mut values: Vec<Val> = Vec::new();
        for ((parameter, ty), argument) in declaration.parameters.iter().zip(arguments) {
            let resolve = |ty| self.within(&function, &values, |this| this.resolve_type(ty));
            values.push(match ty.as_ref().map(resolve).transpose()? {
                Some(ty) => self.typed(argument, &ty, &format!("`{}`", parameter.text))?,
                None => self.eval(argument, None)?,
            });
        }
        let result = if declaration.is_shared && self.role != Role::Constant {
            self.call_shared(&function, name, &values)
        } else {
            self.function_body(&function, &values, hint)
        };
        result.map_err(|error| {
            let is_marked = error.spans().any(|span| span.range == name.span.range);
            let has_room = error.spans().count() < MOST_MARKS;
            if has_room && !is_marked { error.at(&name.span, "in this call") } else { error }
        })
    }

    fn within<T>(
        &mut self,
        function: &Closure<Function>,
        arguments: &[Val],
        inner: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.in_env(&function.env, |this| {
            for ((parameter, _), value) in function.declaration.parameters.iter().zip(arguments) {
                this.declare(&parameter.text, Binding::Value(value.clone()));
            }
            inner(this)
        })
    }

    pub(super) fn function_body(
        &mut self,
        function: &Closure<Function>,
        arguments: &[Val],
        hint: Option<&Type>,
    ) -> Result<Val> {
        let Function { result, body, .. } = &*function.declaration;
        self.within(function, arguments, |this| match result {
            Some(ty) => {
                let ty = this.resolve_type(ty)?;
                let value = this.eval(body, Some(&ty))?;
                this.fit(value, &ty, body.last_span(), "the result")
            }
            None => this.eval(body, hint),
        })
    }

    /// The types of a function's parameters, if all are given and stand by themselves.
    pub fn parameter_types(&mut self, function: &Closure<Function>) -> Result<Vec<Type>> {
        let types = function.declaration.parameters.iter().map(|(parameter, ty)| match ty {
            Some(ty) => self.in_env(&function.env, |this| this.resolve_type(ty)),
            None => {
                let help = format!("give it one, as in `{}: u32`", parameter.text);
                let title = "a parameter of a trap or a shared function needs a type";
                Err(Error::new(title, help).at(&parameter.span, ""))
            }
        });
        types.collect()
    }

    fn call_shared(
        &mut self,
        function: &Closure<Function>,
        call: &Name,
        values: &[Val],
    ) -> Result<Val> {
        let name = function.declaration.name.text.clone();
        let resource = Resource::Shared(name.clone());
        let arguments = self.values(&Val::list(values.to_vec()));
        let mut parameters = Vec::new();
        let types = self.parameter_types(function)?;
        let unknowns: Vec<Val> = types.iter().map(|ty| self.fresh(ty, &mut parameters)).collect();

        self.claim(resource.clone(), &call.span)?;
        let (mut body, value) =
            self.capture(|this| this.function_body(function, &unknowns, None))?;
        if body.has(|stmt| matches!(stmt, Stmt::Detach)) {
            let error = Error::new("a shared function cannot `detach`", "detach before calling it");
            return Err(error.at(&call.span, ""));
        }
        if body.has(|stmt| matches!(stmt, Stmt::Tick)) {
            self.cycle.hold(resource, &call.span);
        }

        let mut results = Vec::new();
        self.yield_from(&mut body, &value);
        let value = match value.ty() {
            Some(ty) => self.fresh(&ty, &mut results),
            None if value == Val::Nothing => value,
            None => return Err(mismatch("a result with a width", &value, &call.span)),
        };
        self.stmts.push(Stmt::Shared { name, arguments, parameters, body, results });
        Ok(value)
    }
}
