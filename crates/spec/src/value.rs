//! The values and types of the description language, as lowering sees them.

use std::fmt;
use std::sync::Arc;

use coresweep_ir::{Bits, Value};
use num_bigint::BigInt;

use crate::syntax::ast;

#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    /// What a statement gives.
    Nothing,
    /// A constant that takes its width from where it is used.
    Int(BigInt),
    Vector(Vector),
    /// A vector that is extended, by its sign if it has one, to the width of where it is used.
    Flexible(Vector),
    /// An array or a tuple.
    List(Arc<Vec<Val>>),
    Record(Arc<Vec<(Arc<str>, Val)>>),
    Range(Arc<Range>),
    Text(Arc<str>),
    Function(Closure<ast::Function>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    pub term: Term,
    pub width: u32,
    pub signed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Known(Bits),
    Computed(Value),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub start: Val,
    pub end: Val,
    pub inclusive: bool,
    pub step: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Vector { width: u32, signed: bool },
    Array(Box<Type>, u32),
    Tuple(Vec<Type>),
}

impl Vector {
    pub fn known(bits: Bits) -> Vector {
        Vector { width: bits.width(), term: Term::Known(bits), signed: false }
    }

    pub fn number(width: u32, value: u64) -> Vector {
        Vector::known(Bits::new(width, value))
    }

    pub fn computed(value: Value, width: u32) -> Vector {
        Vector { term: Term::Computed(value), width, signed: false }
    }

    pub fn bits(&self) -> Option<&Bits> {
        match &self.term {
            Term::Known(bits) => Some(bits),
            Term::Computed(_) => None,
        }
    }

    #[must_use]
    pub fn with_sign(self, signed: bool) -> Vector {
        Vector { signed, ..self }
    }

    pub fn ty(&self) -> Type {
        Type::Vector { width: self.width, signed: self.signed }
    }
}

impl From<Vector> for Val {
    fn from(vector: Vector) -> Val {
        Val::Vector(vector)
    }
}

impl Val {
    pub fn bool(value: bool) -> Val {
        Vector::number(1, value.into()).into()
    }

    pub fn list(elements: Vec<Val>) -> Val {
        Val::List(Arc::new(elements))
    }

    /// The number, if it is known before the program runs.
    pub fn constant(&self) -> Option<BigInt> {
        match self {
            Val::Int(value) => Some(value.clone()),
            Val::Vector(vector) | Val::Flexible(vector) => {
                vector.bits().map(if vector.signed { Bits::signed } else { Bits::unsigned })
            }
            _ => None,
        }
    }

    /// None if some part has no fixed width.
    pub fn ty(&self) -> Option<Type> {
        match self {
            Val::Vector(vector) => Some(vector.ty()),
            Val::List(elements) => {
                let types: Vec<Type> = elements.iter().map(Val::ty).collect::<Option<_>>()?;
                Some(match types.first() {
                    Some(first) if types.iter().all(|other| other == first) => {
                        Type::Array(Box::new(first.clone()), types.len() as u32)
                    }
                    _ => Type::Tuple(types),
                })
            }
            _ => None,
        }
    }

    /// The vectors in it, in order.
    pub fn leaves(&self) -> Vec<&Vector> {
        match self {
            Val::Vector(vector) | Val::Flexible(vector) => vec![vector],
            Val::List(elements) => elements.iter().flat_map(Val::leaves).collect(),
            _ => Vec::new(),
        }
    }

    /// How it is written in assembly syntax and in settings, if it is a simple constant.
    pub fn spelling(&self) -> Option<String> {
        match self {
            Val::Text(text) => Some(text.to_string()),
            _ => self.constant().map(|number| number.to_string()),
        }
    }

    /// A noun for an error message.
    pub fn describe(&self) -> String {
        match (self, self.ty()) {
            (_, Some(ty)) => format!("a `{ty}`"),
            (Val::Nothing, _) => "nothing".into(),
            (Val::Int(_) | Val::Flexible(_), _) => "a number with no width".into(),
            (Val::List(elements), _) => format!("a list of {}", elements.len()),
            (Val::Range(_), _) => "a range".into(),
            (Val::Text(_), _) => "text".into(),
            (Val::Function(_), _) => "a function".into(),
            _ => "the result of a `run`".into(),
        }
    }
}

impl Type {
    pub const BOOL: Type = Type::unsigned(1);

    pub const fn unsigned(width: u32) -> Type {
        Type::Vector { width, signed: false }
    }

    pub fn width(&self) -> Option<u32> {
        match self {
            Type::Vector { width, .. } => Some(*width),
            _ => None,
        }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Type::Vector { .. } => None,
            Type::Array(_, length) => Some(*length as usize),
            Type::Tuple(types) => Some(types.len()),
        }
    }

    pub fn element(&self, index: usize) -> Option<&Type> {
        match self {
            Type::Vector { .. } => None,
            Type::Array(element, _) => Some(element),
            Type::Tuple(types) => types.get(index),
        }
    }

    /// How many vectors it holds.
    pub fn leaf_count(&self) -> u64 {
        match self {
            Type::Vector { .. } => 1,
            Type::Array(element, length) => element.leaf_count() * u64::from(*length),
            Type::Tuple(types) => types.iter().map(Type::leaf_count).sum(),
        }
    }

    /// Makes a value of this type, vector by vector, from each one's width.
    pub fn build(&self, leaf: &mut impl FnMut(u32) -> Vector) -> Val {
        match self {
            Type::Vector { width, signed } => leaf(*width).with_sign(*signed).into(),
            Type::Array(element, length) => {
                Val::list((0..*length).map(|_| element.build(leaf)).collect())
            }
            Type::Tuple(types) => Val::list(types.iter().map(|ty| ty.build(leaf)).collect()),
        }
    }

    pub fn zero(&self) -> Val {
        self.build(&mut |width| Vector::number(width, 0))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Vector { width, signed: false } => write!(out, "u{width}"),
            Type::Vector { width, signed: true } => write!(out, "s{width}"),
            Type::Array(element, length) => write!(out, "[{element}; {length}]"),
            Type::Tuple(types) => {
                let types: Vec<String> = types.iter().map(Type::to_string).collect();
                write!(out, "({})", types.join(", "))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(pub usize);

/// Where a declaration stands: its file, and the variables of the `for` loops around it.
#[derive(Clone, Debug)]
pub struct Env {
    pub module: ModuleId,
    pub bindings: Arc<Vec<(Arc<str>, Val)>>,
}

#[derive(Debug)]
pub struct Closure<T> {
    pub declaration: Arc<T>,
    pub env: Env,
}

impl Env {
    pub fn of(module: ModuleId) -> Env {
        Env { module, bindings: Arc::default() }
    }

    #[must_use]
    pub fn with(&self, more: impl IntoIterator<Item = (Arc<str>, Val)>) -> Env {
        let bindings = self.bindings.iter().cloned().chain(more).collect();
        Env { module: self.module, bindings: Arc::new(bindings) }
    }

    pub fn close<T>(&self, declaration: &Arc<T>) -> Closure<T> {
        Closure { declaration: declaration.clone(), env: self.clone() }
    }
}

impl<T> Clone for Closure<T> {
    fn clone(&self) -> Closure<T> {
        self.env.close(&self.declaration)
    }
}

impl<T> PartialEq for Closure<T> {
    fn eq(&self, other: &Closure<T>) -> bool {
        Arc::ptr_eq(&self.declaration, &other.declaration)
    }
}
