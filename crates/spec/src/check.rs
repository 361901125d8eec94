//! Checks a whole description at once, and runs its tests.

use std::sync::Arc;

use coresweep_ir::{Access, Bits, Evaluator, Expr as Ir, Halt, Stmt};
use coresweep_source::{Error, Result};

use crate::lower::Lowering;
use crate::scope::{Closure, Definition};
use crate::syntax::ast::{Expr, Name};
use crate::value::Val;
use crate::{InstructionId, Isa, ModuleId};

pub struct TestResult {
    pub name: String,
    pub outcome: Result<()>,
}

impl Isa {
    /// Lowers every instruction, register, trap and step that a file describes.
    pub fn check(&self, module: ModuleId) -> Result<()> {
        for (index, instruction) in self.instructions.iter().enumerate() {
            for word in
                instruction.encoding.samples().into_iter().filter(|_| instruction.module == module)
            {
                self.lower_instruction(InstructionId(index), word)?;
            }
        }
        for (index, register) in self.registers.iter().enumerate() {
            for access in self.accesses(index).filter(|_| register.module == module) {
                self.lower_register(index, access)?;
            }
        }
        for pseudo in self.pseudos.iter().filter(|pseudo| pseudo.module == module) {
            self.admits(pseudo, &vec![1; pseudo.arguments.len()])?;
        }
        for trap in self.traps.iter().filter(|trap| trap.function.env.module == module) {
            self.lower_trap(trap)?;
        }
        if self.step.as_ref().is_some_and(|step| step.env.module == module) {
            self.lower_step()?;
        }
        Ok(())
    }

    /// Every access that the register with this index allows.
    pub fn accesses(&self, register: usize) -> impl Iterator<Item = Access> {
        let register = &self.registers[register];
        let (space, unit) = (register.space, self.layout[register.space].unit_bits);
        let widths = [8, 16, 32].into_iter().filter(move |&width| width >= unit);
        let all = widths
            .flat_map(move |width| [false, true].map(|is_store| Access { space, width, is_store }));
        all.filter(|&access| register.allows(access))
    }

    /// Checks the typed functions of a library, which nothing may have called yet.
    pub fn check_library(&self, module: ModuleId) -> Result<()> {
        let mut definitions: Vec<_> = self[module].scope.names.values().collect();
        definitions.sort_by_key(|(_, span)| span.range.start);
        definitions.into_iter().try_for_each(|(definition, _)| match definition {
            Definition::Const(Val::Function(function)) => {
                Lowering::new(self, &function.env).check_function(function)
            }
            _ => Ok(()),
        })
    }

    /// Runs each of a file's tests from reset.
    pub fn run_tests(&self, module: ModuleId) -> Vec<TestResult> {
        let tests = self.tests.iter().filter(|(_, test)| test.env.module == module);
        let run = |(name, test): &(Name, _)| TestResult {
            name: name.text.to_string(),
            outcome: self.run_test(name, test),
        };
        tests.map(run).collect()
    }

    fn run_test(&self, name: &Name, test: &Closure<Expr>) -> Result<()> {
        let (body, origins) = Lowering::new(self, &test.env).test(&test.declaration)?;
        let mut pc = Bits::zero(self.pc_width());
        let mut follow_jumps = |stmt: &Stmt, values: &mut [Bits]| {
            match stmt {
                Stmt::Jump(target) => pc = values[target.0 as usize].clone(),
                Stmt::Let(name, Ir::Pc) => values[name.0 as usize] = pc.clone(),
                _ => {}
            }
            Ok(())
        };
        let (cause, span) = match Evaluator::new(self).watch(&body, Vec::new(), &mut follow_jumps) {
            Ok(_) => return Ok(()),
            Err(Halt::Stopped(message, values)) => {
                let origin = origins.iter().find(|(own, _)| Arc::ptr_eq(own, &message));
                (message.fill(values), origin.map(|(_, span)| span))
            }
            Err(Halt::Raised(trap)) => {
                let trap = &self.traps[trap.0 as usize].function.declaration.name.text;
                (format!("it raised the trap `{trap}`"), None)
            }
            Err(Halt::Endless) => ("a loop does not end".to_owned(), None),
        };
        let title = format!("the test \"{}\" failed: {cause}", name.text);
        let error = Error::new(title, "correct the description, or the test");
        Err(error.at(span.unwrap_or(&name.span), ""))
    }
}
