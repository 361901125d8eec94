//! Resolves the placeholders of a `pseudo`.

use std::sync::Arc;

use coresweep_source::{Error, Result, Span, suggest};

use super::Loader;
use super::templates::{constant_text, parse_template};
use crate::lower::Lowering;
use crate::scope::Definition;
use crate::syntax::ast::{self, Name};
use crate::value::{Closure, Env};
use crate::{Argument, Meaning, Part, Pseudo, Style};

impl Loader<'_> {
    pub(super) fn pseudo(&mut self, closure: Closure<ast::Pseudo>) -> Result<()> {
        let Closure { declaration, env } = &closure;
        let mut arguments: Vec<(Arc<str>, Argument)> = Vec::new();
        let syntax = parse_template(&declaration.syntax, |name, kind, span| {
            let constant = constant_text(&Lowering::new(&self.isa, env), name);
            if let Some(text) = constant.filter(|_| kind.is_empty()) {
                return Ok(text);
            }
            if arguments.iter().any(|(known, _)| **known == *name) {
                let help = "give each its own name, and compare them in a `where`";
                return Err(Error::new(format!("`{name}` is used twice"), help).at(span, ""));
            }
            arguments.push((name.into(), self.argument(kind, span, env)?));
            Ok(Part::Field(arguments.len() - 1, Style::Decimal))
        })?;
        if syntax.mnemonic().is_empty() {
            let error = Error::new("this has no mnemonic", "begin it with one");
            return Err(error.at(&declaration.syntax.span, ""));
        }

        let scope = Lowering::new(&self.isa, env);
        let resolve = |line: &Name| {
            parse_template(line, |name, style, span| {
                if !matches!(style, "" | "hex") {
                    let help = "write `{a}` for its text, or `{a:hex}` for an operand's bits";
                    return Err(Error::new("this is not a way to copy it", help).at(span, ""));
                }
                let style = if style.is_empty() { Style::Decimal } else { Style::Hex };
                let argument = arguments.iter().position(|(known, _)| **known == *name);
                let argument = argument.map(|index| Part::Field(index, style));
                argument.or_else(|| constant_text(&scope, name)).ok_or_else(|| {
                    let help = suggest(name, arguments.iter().map(|(name, _)| name));
                    Error::new(format!("there is no placeholder `{name}`"), help).at(span, "")
                })
            })
        };
        let meaning = match &declaration.refusal {
            Some(reason) => Meaning::Refusal(reason.text.to_string()),
            None => Meaning::Lines(declaration.lines.iter().map(resolve).collect::<Result<_>>()?),
        };
        let after = declaration.after.as_ref().map(|name| name.text.to_string());
        let module = env.module;
        self.isa.pseudos.push(Pseudo { module, syntax, arguments, after, meaning, closure });
        Ok(())
    }

    fn argument(&mut self, kind: &str, span: &Span, env: &Env) -> Result<Argument> {
        Ok(match kind {
            "" => Argument::Text,
            "rest" => Argument::Rest,
            "number" => Argument::Number,
            "constant" => Argument::Constant,
            name => match Lowering::new(&self.isa, env).definition(name) {
                Some(Definition::Operand(rule)) if rule.declaration.parameters.is_empty() => {
                    Argument::Operand(self.operand(&rule, Vec::new())?)
                }
                _ => {
                    let help =
                        "write `number`, `constant`, `rest`, or an operand without parameters";
                    return Err(Error::new("this is not a kind of placeholder", help).at(span, ""));
                }
            },
        })
    }
}
