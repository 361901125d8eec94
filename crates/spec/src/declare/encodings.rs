//! Resolves formats, operands and `encode` lines, bit by bit, to [`Encoding`]s.

use std::sync::Arc;

use coresweep_source::{Error, Result, Span, suggest};
use rustc_hash::FxHashMap;

use super::Loader;
use super::constraints::{bit_range, constrain, field_reference};
use super::templates::template;
use crate::lower::{Lowering, check_arity, not_constant};
use crate::scope::Definition;
use crate::syntax::ast::{self, Encode, Expr, ExprKind, Name, Piece, TypeKind};
use crate::value::{Closure, Env, Type, Val};
use crate::{Cube, Encoding, Field, Instruction, Operand, OperandForm};

const MOST_OPERAND_BITS: usize = 32;
const MOST_OPERAND_DEPTH: usize = 8;

/// Formats and operands that have been resolved, by the address of their declaration.
#[derive(Default)]
pub struct Resolved {
    formats: FxHashMap<*const ast::Format, Arc<Pattern>>,
    operands: Vec<(*const ast::Operand, Vec<Val>, Arc<Operand>)>,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Bit {
    Fixed(bool),
    Ignored,
    /// The number of a field, and of a bit in it.
    Field(usize, u32),
}

#[derive(Clone)]
struct FieldType {
    width: u32,
    signed: bool,
    operand: Option<Arc<Operand>>,
}

/// Bits, the least significant first, and the fields that they refer to.
#[derive(Clone, Default)]
struct Pattern {
    bits: Vec<Bit>,
    fields: Vec<(Name, FieldType)>,
}

impl Pattern {
    fn field(&self, name: &str) -> Option<usize> {
        self.fields.iter().rposition(|(known, _)| *known.text == *name)
    }

    fn add_field(&mut self, name: &Name, ty: FieldType) -> Vec<Bit> {
        let bits = (0..ty.width).map(|bit| Bit::Field(self.fields.len(), bit)).collect();
        self.fields.push((name.clone(), ty));
        bits
    }

    /// Fields that no bit refers to any more are left out.
    fn encoding(&self, span: &Span) -> Result<Encoding> {
        let mut fixed = Cube::default();
        let mut fields: Vec<Field> = Vec::new();
        for (Name { text, .. }, FieldType { width, signed, operand }) in self.fields.iter().cloned()
        {
            fields.push(Field { name: text, signed, places: vec![None; width as usize], operand });
        }
        for (place, bit) in (0..).zip(&self.bits) {
            match *bit {
                Bit::Ignored => {}
                Bit::Fixed(value) => {
                    fixed.mask |= 1 << place;
                    fixed.value |= u64::from(value) << place;
                }
                Bit::Field(field, bit) => {
                    let Field { name, places, .. } = &mut fields[field];
                    if places[bit as usize].replace(place).is_some() {
                        let title = format!("bit {bit} of `{name}` is placed twice");
                        return Err(Error::new(title, "place each bit once").at(span, ""));
                    }
                }
            }
        }
        fields.retain(|field| field.places.iter().any(Option::is_some));
        let mut excluded = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            if fields[..index].iter().any(|other| other.name == field.name) {
                let title = format!("two fields are named `{}`", field.name);
                return Err(Error::new(title, "rename or fix one of them").at(span, ""));
            }
            let unused = field.operand.iter().flat_map(|operand| &operand.unused);
            excluded.extend(unused.filter_map(|&cube| field.place_cube(cube)));
        }
        Ok(Encoding { width: self.bits.len() as u32, fixed, excluded, fields })
    }
}

impl Loader<'_> {
    pub(super) fn instruction(&mut self, closure: Closure<ast::Instruction>) -> Result<()> {
        let ast::Instruction { syntax, encodings, .. } = &*closure.declaration;
        for encode in encodings {
            if encode.family.as_ref().is_some_and(|family| *family.text != *self.isa.family().name)
            {
                continue;
            }
            let encoding = self.encode(encode, &closure.env)?;
            let syntax =
                template(Lowering::new(&self.isa, &closure.env), syntax, &encoding, &encode.span)?;
            self.require_length_bits(&encoding, &encode.span, &closure.env)?;
            let unit_bits = self.isa.layout.spaces.first().map_or(8, |space| space.unit_bits);
            self.isa.instructions.push(Instruction {
                module: closure.env.module,
                syntax,
                length: encoding.width.next_multiple_of(unit_bits) / 8,
                encoding,
                span: encode.span.clone(),
                closure: closure.clone(),
            });
        }
        Ok(())
    }

    /// A family's format `LengthN` has the bits by which a core knows an instruction of N bits.
    fn require_length_bits(&mut self, encoding: &Encoding, span: &Span, env: &Env) -> Result<()> {
        let name = format!("Length{}", encoding.width);
        let Some(Definition::Format(rule)) = Lowering::new(&self.isa, env).definition(&name) else {
            return Ok(());
        };
        let name = &rule.declaration.name;
        let wanted = self.format(name, env)?.encoding(&name.span)?.fixed;
        if encoding.fixed.intersection(wanted) == Some(encoding.fixed) {
            return Ok(());
        }
        let title = format!("a core would not take this for {} bits long", encoding.width);
        let help = "fix the bits that give the length, as the family's `CUSTOM_` opcodes do";
        Err(Error::new(title, help).at(span, "").at(&name.span, "every such word has these bits"))
    }

    fn encode(&mut self, encode: &Encode, env: &Env) -> Result<Encoding> {
        let format = self.format(&encode.format, env)?;
        let mut pattern = Pattern::clone(&format);
        for (index, (name, pieces)) in encode.fields.iter().enumerate() {
            let Some(field) = format.field(&name.text) else {
                let help = suggest(&name.text, format.fields.iter().map(|(name, _)| &name.text));
                let title =
                    format!("the format `{}` has no field `{}`", encode.format.text, name.text);
                return Err(Error::new(title, help).at(&name.span, ""));
            };
            if encode.fields[..index].iter().any(|(other, _)| other.text == name.text) {
                let title = format!("`{}` is given twice", name.text);
                return Err(Error::new(title, "remove one of them").at(&name.span, ""));
            }
            let ty = &format.fields[field].1;
            let bits = self.pieces(&mut pattern, pieces, Some(ty), env)?;
            if bits.len() != ty.width as usize {
                let title = format!("`{}` has {} bits, not {}", name.text, ty.width, bits.len());
                return Err(Error::new(title, "make the pieces add up").at(&name.span, ""));
            }
            for (bit, &replacement) in (0..).zip(&bits) {
                match pattern.bits.iter_mut().find(|old| **old == Bit::Field(field, bit)) {
                    Some(old) => *old = replacement,
                    None if replacement == Bit::Fixed(true) => {
                        let title = format!("the format has no place for bit {bit} of this field");
                        return Err(Error::new(title, "leave that bit zero").at(&name.span, ""));
                    }
                    None => {}
                }
            }
        }
        self.constrained(&pattern, encode.constraint.as_ref(), &encode.span, env)
    }

    fn constrained(
        &self,
        pattern: &Pattern,
        by: Option<&Expr>,
        span: &Span,
        env: &Env,
    ) -> Result<Encoding> {
        let mut encoding = pattern.encoding(span)?;
        if let Some(constraint) = by {
            constrain(&mut Lowering::new(&self.isa, env), &mut encoding, constraint)?;
        }
        Ok(encoding)
    }

    fn format(&mut self, name: &Name, env: &Env) -> Result<Arc<Pattern>> {
        let lowering = Lowering::new(&self.isa, env);
        let Some(Definition::Format(Closure { declaration, env })) =
            lowering.definition(&name.text)
        else {
            return Err(lowering.unknown(name, "format", |it| matches!(it, Definition::Format(_))));
        };
        if let Some(known) = self.resolved.formats.get(&Arc::as_ptr(&declaration)) {
            return Ok(known.clone());
        }
        let mut pattern = Pattern::default();
        for (name, ty) in &declaration.fields {
            let ty = self.field_type(ty, &env)?;
            pattern.add_field(name, ty);
        }
        pattern.bits = self.pieces(&mut pattern, &declaration.pieces, None, &env)?;
        if pattern.bits.len() > 64 {
            let title = format!("this format has {} bits", pattern.bits.len());
            return Err(Error::new(title, "keep it to 64").at(&declaration.name.span, ""));
        }
        let pattern = Arc::new(pattern);
        self.resolved.formats.insert(Arc::as_ptr(&declaration), pattern.clone());
        Ok(pattern)
    }

    /// The bits of some pieces. A lone piece may take its type from the field that it `fills`.
    fn pieces(
        &mut self,
        pattern: &mut Pattern,
        pieces: &[Piece],
        fills: Option<&FieldType>,
        env: &Env,
    ) -> Result<Vec<Bit>> {
        let mut bits = Vec::new();
        for piece in pieces {
            let ty = match &piece.ty {
                Some(ty) => Some(self.field_type(ty, env)?),
                None => fills.filter(|_| pieces.len() == 1).cloned(),
            };
            bits.splice(0..0, self.piece(pattern, piece, ty, fills.is_some(), env)?);
        }
        Ok(bits)
    }

    fn piece(
        &self,
        pattern: &mut Pattern,
        piece: &Piece,
        ty: Option<FieldType>,
        in_encode: bool,
        env: &Env,
    ) -> Result<Vec<Bit>> {
        let mut lowering = Lowering::new(&self.isa, env);
        let (expr, span) = (&piece.bits, &piece.bits.span);
        if !in_encode
            && piece.ty.is_none()
            && let Some((name, part)) = field_reference(expr)
            && let Some(field) = pattern.field(&name.text)
        {
            let bits = bit_range(&mut lowering, part, pattern.fields[field].1.width)?;
            return Ok(bits.map(|bit| Bit::Field(field, bit)).collect());
        }
        if let (ExprKind::Name(name), Some(ty)) = (&expr.kind, &ty) {
            let is_constant = matches!(lowering.definition(&name.text), Some(Definition::Const(_)));
            if &*name.text == "_" {
                return Ok(vec![Bit::Ignored; ty.width as usize]);
            }
            if !is_constant {
                lowering.require_sound(name)?;
                return Ok(pattern.add_field(name, ty.clone()));
            }
        }
        let value = match ty {
            Some(ty) => lowering.sized(expr, ty.width, "its field")?,
            None => lowering.concatenated(expr)?,
        };
        let bits = value.bits().ok_or_else(|| not_constant(span, "this"))?;
        Ok((0..value.width).map(|bit| Bit::Fixed(bits.bit(bit))).collect())
    }

    fn field_type(&mut self, ty: &ast::Type, env: &Env) -> Result<FieldType> {
        let mut lowering = Lowering::new(&self.isa, env);
        if let TypeKind::Named(name, arguments) = &ty.kind
            && name.text.starts_with(char::is_uppercase)
        {
            let Some(Definition::Operand(rule)) = lowering.definition(&name.text) else {
                let is_operand = |it: &Definition| matches!(it, Definition::Operand(_));
                return Err(lowering.unknown(name, "operand", is_operand));
            };
            check_arity(name, rule.declaration.parameters.len(), arguments.len())?;
            let arguments = arguments.iter().map(|argument| lowering.constant(argument, None));
            let operand = self.operand(&rule, arguments.collect::<Result<_>>()?)?;
            return Ok(FieldType { width: operand.width, signed: false, operand: Some(operand) });
        }
        match lowering.resolve_type(ty)? {
            Type::Vector { width: width @ ..=64, signed } => {
                Ok(FieldType { width, signed, operand: None })
            }
            _ => {
                let help = "write a type such as `u5` or `s12`, or an operand such as `Reg`";
                Err(Error::new("a field cannot have this type", help).at(&ty.span, ""))
            }
        }
    }

    pub(super) fn operand(
        &mut self,
        rule: &Closure<ast::Operand>,
        arguments: Vec<Val>,
    ) -> Result<Arc<Operand>> {
        let ast::Operand { name, parameters, forms: declared } = &*rule.declaration;
        let key = Arc::as_ptr(&rule.declaration);
        if let Some((.., known)) =
            self.resolved.operands.iter().find(|it| it.0 == key && it.1 == arguments)
        {
            return Ok(known.clone());
        }
        if self.resolved.depth == MOST_OPERAND_DEPTH || declared.is_empty() {
            let help = "give it at least one form, and let no form contain the operand itself";
            return Err(Error::new("this operand has no usable form", help).at(&name.span, ""));
        }
        self.resolved.depth += 1;
        let env = rule.env.with(parameters.iter().map(|it| it.text.clone()).zip(arguments.clone()));
        let mut forms: Vec<OperandForm> = Vec::new();
        for form in declared {
            let span = &form.syntax.span;
            let mut pattern = Pattern::default();
            pattern.bits = self.pieces(&mut pattern, &form.pieces, None, &env)?;
            let width =
                forms.first().map_or(pattern.bits.len(), |first| first.encoding.width as usize);
            if pattern.bits.len() != width || width > MOST_OPERAND_BITS {
                let help =
                    format!("give all forms of an operand one width, up to {MOST_OPERAND_BITS}");
                let title = format!("this form has {} bits", pattern.bits.len());
                return Err(Error::new(title, help).at(span, ""));
            }
            let encoding = self.constrained(&pattern, form.constraint.as_ref(), span, &env)?;
            let syntax = template(Lowering::new(&self.isa, &env), &form.syntax, &encoding, span)?;
            forms.push(OperandForm {
                syntax,
                encoding,
                declaration: form.clone(),
                env: env.clone(),
            });
        }
        self.resolved.depth -= 1;
        let used: Vec<Cube> = forms.iter().flat_map(|form| form.encoding.cubes()).collect();
        let unused = Cube::default().without(&used).collect();
        let width = forms[0].encoding.width;
        let operand = Arc::new(Operand { name: name.text.clone(), width, forms, unused });
        self.resolved.operands.push((key, arguments, operand.clone()));
        Ok(operand)
    }
}
