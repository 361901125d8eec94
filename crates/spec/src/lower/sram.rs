//! Lowers the accesses to state that is declared as SRAM: one in a cycle, and a read takes a clock edge.

use coresweep_ir::{Expr, StateId, Stmt, Value};
use coresweep_source::{Error, Result, Span};

use super::cycles::Resource;
use super::{Lowering, Role};
use crate::value::Vector;

impl Lowering<'_> {
    /// If the state is SRAM, takes its port for this cycle and gives its output register.
    pub(super) fn claim_sram(&mut self, id: StateId, span: &Span) -> Result<Option<StateId>> {
        let mut all = self
            .isa
            .modules
            .iter()
            .flat_map(|module| module.srams.iter().map(|it| (module.id, it)));
        let Some((owner, sram)) = all.find(|(_, it)| it.words == id) else { return Ok(None) };
        let name = &self.isa.layout[id].name;
        if ![Role::Unit(owner), Role::Test].contains(&self.role) {
            let help = "reach it from an instruction or register of the extension that declares it";
            return Err(
                Error::new(format!("the SRAM `{name}` is out of reach here"), help).at(span, "")
            );
        }
        self.claim(Resource::Sram(name.as_str().into()), span)?;
        Ok(Some(sram.output))
    }

    pub(super) fn read_state(
        &mut self,
        state: StateId,
        index: Value,
        span: &Span,
    ) -> Result<Vector> {
        let (output, width) = (self.claim_sram(state, span)?, self.isa.layout[state].width);
        let word = self.emit(width, Expr::Read { state, index });
        let Some(output) = output else { return Ok(word) };
        let (index, value) = (self.value(&Vector::number(1, 0)), self.value(&word));
        self.stmts.push(Stmt::Write { state: output, index, value });
        self.tick(None, span)?;
        Ok(self.emit(width, Expr::Read { state: output, index }))
    }
}
