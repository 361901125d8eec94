//! Places: what can be read and, mostly, assigned. Variables, state, memory, and parts of them.

use std::mem;

use coresweep_ir::{self as ir, BinaryOp, MOST_BITS, SpaceId, StateId};
use coresweep_source::{Error, Result};

use super::constants::within;
use super::types::bits_needed;
use super::{Binding, Lowering, mismatch};
use crate::Operand;
use crate::scope::Definition;
use crate::syntax::ast::{Binary, Expr, ExprKind, Name};
use crate::value::{Type, Val, Vector};

#[derive(Clone)]
pub enum Place {
    /// Not assignable.
    Value(Val),
    Variable(usize),
    /// The elements of a state array from `first` on, as many as the type has.
    State {
        id: StateId,
        ty: Type,
        first: Vector,
    },
    Memory {
        space: SpaceId,
        address: Vector,
        width: u32,
    },
    Element {
        of: Box<Place>,
        index: Vector,
    },
    Bits {
        of: Box<Place>,
        low: Vector,
        width: u32,
    },
    /// `high ++ low`
    Joined(Box<[Place; 2]>),
    Tuple(Vec<Place>),
}

impl Lowering<'_> {
    pub(super) fn place(&mut self, expr: &Expr) -> Result<Place> {
        self.descend(&expr.span, |this| match &expr.kind {
            ExprKind::Name(name) => this.named_place(name),
            ExprKind::Index { of, index, width } => this.indexed(of, index, width.as_deref()),
            ExprKind::Slice { of, high, low } => {
                let (of, top) = this.sliced(of)?;
                let (high, low) = this.slice_bounds(high, low, top + 1)?;
                Ok(Place::Bits { of, low: Vector::number(32, low.into()), width: high - low + 1 })
            }
            ExprKind::Part { of, low, width } => {
                let (of, top) = this.sliced(of)?;
                let width = this.number(width, 1..=top + 1, "the width of this slice")?;
                let low = this.index(low, top + 2 - width, "the low end of this slice")?;
                Ok(Place::Bits { of, low, width })
            }
            ExprKind::Block { stmts, result: Some(result) } => this.scoped(|this| {
                let locals = this.variables.len();
                stmts.iter().try_for_each(|stmt| this.stmt(stmt))?;
                let place = this.place(result)?;
                if place.uses_variable_from(locals) {
                    return this.read(&place, &result.span).map(Place::Value);
                }
                Ok(place)
            }),
            _ => this.eval(expr, None).map(Place::Value),
        })
    }

    /// The left side of an assignment.
    pub(super) fn target(&mut self, expr: &Expr) -> Result<Place> {
        match &expr.kind {
            ExprKind::Binary(Binary::Concat, high, low) => {
                Ok(Place::Joined(Box::new([self.target(high)?, self.target(low)?])))
            }
            ExprKind::List(parts) => {
                parts.iter().map(|part| self.target(part)).collect::<Result<_>>().map(Place::Tuple)
            }
            _ => self.place(expr),
        }
    }

    fn named_place(&mut self, name: &Name) -> Result<Place> {
        if let Some(index) = self.variable(&name.text) {
            return match self.variables[index].binding.clone() {
                Binding::Value(_) => Ok(Place::Variable(index)),
                Binding::Field(bits) => Ok(Place::Value(bits.into())),
                Binding::Alias(place) => Ok(place),
                Binding::Failed => Err(Error::consequence()),
                Binding::Operand { rule, sample, bits } => self.operand(&rule, sample, &bits),
            };
        }
        let is_value =
            |it: &Definition| matches!(it, Definition::Const(_) | Definition::State { .. });
        match (self.definition(&name.text), &*name.text) {
            (Some(Definition::Const(value)), _) => Ok(Place::Value(value)),
            (Some(Definition::State { id, ty }), _) => {
                Ok(Place::State { id, ty, first: Vector::number(32, 0) })
            }
            (Some(Definition::Space(_)), space) => {
                let help = format!("give an address and a width, as in `{space}[address, 32]`");
                Err(Error::new(format!("`{space}` is an address space"), help).at(&name.span, ""))
            }
            (_, word @ ("pc" | "next_pc")) => {
                self.touch_core(&name.span)?;
                if let Some(site) = &self.site {
                    return Ok(Place::Value(site[usize::from(word != "pc")].clone().into()));
                }
                let expr = if word == "pc" { ir::Expr::Pc } else { ir::Expr::NextPc };
                Ok(Place::Value(self.emit(self.isa.pc_width(), expr).into()))
            }
            _ => Err(self.unknown(name, "value", is_value)),
        }
    }

    /// Each mention of an operand applies its rule anew, side effects included.
    pub(super) fn operand(&mut self, rule: &Operand, sample: u64, bits: &Vector) -> Result<Place> {
        let form = rule.form(sample);
        let outer = mem::replace(&mut self.cycle.in_operand, true);
        let place = self.in_env(&form.env, |this| {
            this.declare_fields(&form.encoding, sample, bits);
            this.place(&form.declaration.meaning)
        });
        self.cycle.in_operand = outer;
        place
    }

    /// A number with no width has the bits of a plain integer, and here 64 of them at least.
    fn subscripted(&mut self, of: &Expr) -> Result<Place> {
        let place = self.place(of)?;
        let width = match self.peek(&place) {
            Some(Val::Flexible(vector)) => vector.width,
            Some(Val::Int(number)) => bits_needed(number) as u32,
            _ => return Ok(place),
        };
        let value = self.read(&place, &of.span)?;
        Ok(Place::Value(self.fit_width(value, width.max(64), &of.span, "")?.into()))
    }

    pub fn slice_bounds(&mut self, high: &Expr, low: &Expr, width: u32) -> Result<(u32, u32)> {
        let mut bit = |expr| self.number(expr, 0..=MOST_BITS, "a bit's number");
        let (top, bottom) = (bit(high)?, bit(low)?);
        let error = if top < bottom {
            Error::new("a slice names its high bit first", format!("write `[{bottom}:{top}]`"))
        } else if top >= width {
            let help = "a result is as wide as its operands: widen them first, as in `a as u64`";
            Error::new(format!("this value has {width} bits, so no bit {top}"), help)
        } else {
            return Ok((top, bottom));
        };
        Err(error.at(&high.span.to(&low.span), ""))
    }

    fn sliced(&mut self, of: &Expr) -> Result<(Box<Place>, u32)> {
        let place = self.subscripted(of)?;
        match self.type_of(&place).and_then(|ty| ty.width()) {
            Some(width) => Ok((Box::new(place), width - 1)),
            None => Err(mismatch("a value with a width", &self.read(&place, &of.span)?, &of.span)),
        }
    }

    /// A constant index must be below `length`. At run time, one that is not reads zero.
    fn index(&mut self, index: &Expr, length: u32, noun: &str) -> Result<Vector> {
        let value = self.eval(index, None)?;
        match value.constant() {
            Some(number) => {
                let number = within(&number, 0..=length.max(1) - 1, &index.span, noun)?;
                Ok(Vector::number(32, number.into()))
            }
            None => self.amount(value, &index.span),
        }
    }

    fn indexed(&mut self, of: &Expr, index: &Expr, width: Option<&Expr>) -> Result<Place> {
        if let ExprKind::Name(name) = &of.kind
            && self.variable(&name.text).is_none()
            && let Some(Definition::Space(space)) = self.definition(&name.text)
        {
            return self.addressed(space, index, width);
        }
        if let Some(width) = width {
            let help = "index one level at a time, as in `a[i][j]`";
            return Err(Error::new("only an address space takes a width", help).at(&width.span, ""));
        }
        let place = self.subscripted(of)?;
        let length = match (&place, self.peek(&place)) {
            (Place::State { ty, .. }, _) => ty.length(),
            (_, Some(Val::List(elements))) if !elements.is_empty() => Some(elements.len()),
            _ => None,
        };
        let width = length.is_none().then(|| self.type_of(&place)?.width()).flatten();
        match (length, width) {
            (Some(length), _) => {
                let index = self.index(index, length as u32, "an index of this array")?;
                Ok(self.element_place(place, index))
            }
            (_, Some(width)) => {
                let low = self.index(index, width, "a bit of this value")?;
                Ok(Place::Bits { of: Box::new(place), low, width: 1 })
            }
            _ => Err(mismatch("an array or a vector", &self.read(&place, &of.span)?, &of.span)),
        }
    }

    fn addressed(&mut self, space: SpaceId, address: &Expr, width: Option<&Expr>) -> Result<Place> {
        let ir::Space { address_bits, unit_bits, .. } = self.isa.layout[space];
        let address = self.sized(address, address_bits, "an address")?;
        let Some(width_expr) = width else {
            return Ok(Place::Memory { space, address, width: unit_bits });
        };
        let width = self.width(width_expr)?;
        if !width.is_power_of_two() || !(unit_bits..=32).contains(&width) {
            let help = format!("the width is in bits: a power of two from {unit_bits} to 32");
            let error = Error::new(format!("there is no {width}-bit access"), help);
            return Err(error.at(&width_expr.span, ""));
        }
        Ok(Place::Memory { space, address, width })
    }

    pub(super) fn element_place(&mut self, array: Place, index: Vector) -> Place {
        let Place::State { id, ty: Type::Array(element, length), first } = array else {
            return Place::Element { of: Box::new(array), index };
        };
        let total = self.isa.layout[id].length;
        if length == total && element.width().is_some() && first.bits().is_some() {
            return Place::State { id, ty: *element, first: index };
        }
        // Arrays of arrays lie flat, so an index past its own array is sent past the whole state.
        let wide = self.slice(&index, 0, index.width.max(32));
        let is_within = self.with_number(BinaryOp::Less, &wide, length.into());
        let narrow = self.slice(&index, 0, 32);
        let offset = self.with_number(BinaryOp::Mul, &narrow, element.leaf_count());
        let position = self.binary(BinaryOp::Add, &first, &offset);
        let first = self.select(&is_within, &position, &Vector::number(32, total.into()));
        Place::State { id, ty: *element, first }
    }

    /// A value with the shape of the place, if it lies in variables and constants.
    pub(super) fn peek<'v>(&'v self, place: &'v Place) -> Option<&'v Val> {
        match place {
            Place::Value(value) => Some(value),
            Place::Variable(index) => match &self.variables[*index].binding {
                Binding::Value(value) => Some(value),
                _ => None,
            },
            Place::Element { of, index } => match self.peek(of)? {
                Val::List(elements) => {
                    elements.get(index.bits().map_or(0, |at| at.limb(0) as usize))
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn type_of(&self, place: &Place) -> Option<Type> {
        match place {
            Place::State { ty, .. } => Some(ty.clone()),
            Place::Memory { width, .. } | Place::Bits { width, .. } => Some(Type::unsigned(*width)),
            Place::Joined(parts) => {
                let widths = parts.iter().map(|part| self.type_of(part)?.width());
                widths.sum::<Option<u32>>().map(Type::unsigned)
            }
            Place::Tuple(parts) => {
                parts.iter().map(|part| self.type_of(part)).collect::<Option<_>>().map(Type::Tuple)
            }
            _ => match self.peek(place)? {
                Val::Flexible(_) => None,
                value => value.ty(),
            },
        }
    }
}

impl Place {
    pub(super) fn lies_in(&self, states: &[StateId]) -> bool {
        match self {
            Place::State { id, .. } => states.contains(id),
            Place::Element { of, .. } | Place::Bits { of, .. } => of.lies_in(states),
            Place::Joined(parts) => parts.iter().all(|part| part.lies_in(states)),
            Place::Tuple(parts) => parts.iter().all(|part| part.lies_in(states)),
            Place::Value(_) | Place::Variable(_) | Place::Memory { .. } => false,
        }
    }

    fn uses_variable_from(&self, first: usize) -> bool {
        match self {
            Place::Variable(index) => *index >= first,
            Place::Element { of, .. } | Place::Bits { of, .. } => of.uses_variable_from(first),
            Place::Joined(parts) => parts.iter().any(|part| part.uses_variable_from(first)),
            Place::Tuple(parts) => parts.iter().any(|part| part.uses_variable_from(first)),
            Place::Value(_) | Place::State { .. } | Place::Memory { .. } => false,
        }
    }
}
