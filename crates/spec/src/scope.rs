//! What names stand for outside any body.

use std::sync::Arc;

use coresweep_ir::{SpaceId, StateId};
use coresweep_source::Span;
use rustc_hash::FxHashMap;

use crate::syntax::ast;
use crate::value::{Closure, ModuleId, Type, Val};

#[derive(Clone, Debug)]
pub enum Definition {
    Const(Val),
    State { id: StateId, ty: Type },
    Space(SpaceId),
    Format(Closure<ast::Format>),
    Operand(Closure<ast::Operand>),
}

/// The names of one file.
#[derive(Debug, Default)]
pub struct Scope {
    pub names: FxHashMap<Arc<str>, (Definition, Span)>,
    /// Where to look next: what it imports, directly or not, and then the family.
    pub outer: Vec<ModuleId>,
    /// What its faulty declarations may have meant to declare.
    pub failed: Vec<Arc<str>>,
}
