//! Lowers `test` blocks. `run` puts an instruction's body in line, with variables in place of its
//! operands, so one test serves every family.

use std::mem;
use std::sync::Arc;

use coresweep_ir::{BinaryOp, Body, Counter, Expr as Ir, Stmt};
use coresweep_source::{Error, Result, suggest};

use super::{Binding, Lowering, Origins, Role};
use crate::syntax::ast::{Expr, Name};
use crate::value::{Type, Val, Vector};
use crate::{Field, Instruction};

impl<'a> Lowering<'a> {
    pub fn test(mut self, body: &Expr) -> Result<(Body, Origins)> {
        self.role = Role::Test;
        self.effect(body)?;
        let origins = mem::take(&mut self.origins);
        Ok((self.finish(&Val::Nothing), origins))
    }

    /// Gives each operand's last value by its name, the operation's `cycles`, and the `next_pc`
    /// at which the core would go on. In a test, `pc` is the target of the last jump.
    pub(super) fn run(&mut self, mnemonic: &Name, operands: &[(Name, Expr)]) -> Result<Val> {
        if self.role != Role::Test {
            let help = "put what the two instructions have in common in a function";
            return Err(Error::new("`run` belongs in a test", help).at(&mnemonic.span, ""));
        }
        let instruction = self.instruction_named(mnemonic, operands)?;
        let fields = &instruction.encoding.fields;
        let sample = instruction.encoding.samples().first().copied().unwrap_or(0);
        let mut values = Vec::new();
        for field in fields {
            let ty = self.field_type(field, sample)?;
            let value = match operands.iter().find(|(name, _)| name.text == field.name) {
                Some((name, value)) => self.typed(value, &ty, &format!("`{}`", name.text))?,
                None => ty.zero(),
            };
            // Were they known, the body would be lowered otherwise than for a core.
            let mut unknowns = self.values(&value).into_iter();
            values.push(ty.build(&mut |width| match unknowns.next() {
                Some(value) => Vector::computed(value, width),
                None => Vector::number(width, 0),
            }));
        }

        let start = self.emit(64, Ir::Counter(Counter::Cycles));
        let pc = self.emit(self.isa.pc_width(), Ir::Pc);
        let length = instruction.length * 8 / self.isa.code_space().unit_bits;
        let following = self.with_number(BinaryOp::Add, &pc, length.into());
        self.jump(&following);
        self.site = Some([pc.clone(), following]);
        let outer = mem::take(&mut self.cycle);
        let members = self.in_env(&instruction.closure.env, |this| {
            for (field, value) in fields.iter().zip(values) {
                this.declare(&field.name, Binding::Value(value));
            }
            this.effect(&instruction.closure.declaration.body)?;
            let operands = this.variables[this.frame..].iter();
            Ok(operands
                .filter_map(|it| Some((it.name.clone(), it.binding.value()?.clone())))
                .collect())
        });
        self.cycle = outer;
        self.site = None;
        let mut members: Vec<_> = members?;
        members.push(("next_pc".into(), self.emit(pc.width, Ir::Pc).into()));
        self.jump(&pc);
        let end = self.emit(64, Ir::Counter(Counter::Cycles));
        let ticks = self.binary(BinaryOp::Sub, &end, &start);
        members.push(("cycles".into(), self.with_number(BinaryOp::Add, &ticks, 1).into()));
        Ok(Val::Record(Arc::new(members)))
    }

    fn jump(&mut self, target: &Vector) {
        let target = self.value(target);
        self.stmts.push(Stmt::Jump(target));
    }

    fn instruction_named(
        &self,
        mnemonic: &Name,
        given: &[(Name, Expr)],
    ) -> Result<&'a Instruction> {
        let all = self.isa.instructions();
        let mut named = all.iter().rev().filter(|it| *it.mnemonic() == *mnemonic.text).peekable();
        let Some(&first) = named.peek() else {
            let help = suggest(&mnemonic.text, all.iter().map(Instruction::mnemonic));
            let title = format!("there is no instruction `{}`", mnemonic.text);
            return Err(Error::new(title, help).at(&mnemonic.span, ""));
        };
        let stranger = |instruction: &Instruction| {
            let is_field =
                |name: &Name| instruction.encoding.fields.iter().any(|it| it.name == name.text);
            given.iter().map(|(name, _)| name).find(|name| !is_field(name))
        };
        match (named.find(|it| stranger(it).is_none()), stranger(first)) {
            (None, Some(name)) => {
                let help = suggest(&name.text, first.encoding.fields.iter().map(|it| &it.name));
                let title = format!("`{}` has no operand `{}`", mnemonic.text, name.text);
                Err(Error::new(title, help).at(&name.span, ""))
            }
            (found, _) => Ok(found.unwrap_or(first)),
        }
    }

    /// The type of what the field stands for in a body.
    fn field_type(&mut self, field: &Field, sample: u64) -> Result<Type> {
        let plain = Type::Vector { width: field.width(), signed: field.signed };
        let Some(rule) = &field.operand else {
            return Ok(plain);
        };
        let bits = field.extract(sample);
        let known = Vector::number(field.width(), bits);
        let (_, place) = self.capture(|this| this.operand(rule, bits, &known))?;
        Ok(self.type_of(&place).unwrap_or(plain))
    }
}
