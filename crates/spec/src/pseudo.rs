//! Assembly text that stands for other assembly text.

use std::sync::Arc;

use coresweep_source::Span;

use crate::syntax::ast;
use crate::value::Closure;
use crate::{ModuleId, Operand, Template};

/// A pseudo-instruction, another spelling, a refusal, or an operator such as `%hi(x)`.
pub struct Pseudo {
    pub module: ModuleId,
    /// Its fields, and those of the lines that it stands for, are `arguments`.
    pub syntax: Template,
    pub arguments: Vec<(Arc<str>, Argument)>,
    /// It applies only right after a line with this mnemonic.
    pub after: Option<String>,
    pub meaning: Meaning,
    pub(crate) closure: Closure<ast::Pseudo>,
}

pub enum Argument {
    /// One operand, whatever it is.
    Text,
    /// All that is left of the line.
    Rest,
    Number,
    /// A number that is known where it is written, and is no address.
    Constant,
    Operand(Arc<Operand>),
}

pub enum Meaning {
    Lines(Vec<Template>),
    /// The line is an error, for this reason.
    Refusal(String),
}

impl Pseudo {
    pub fn span(&self) -> &Span {
        &self.closure.declaration.syntax.span
    }
}
