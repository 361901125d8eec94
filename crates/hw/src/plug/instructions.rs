//! What a wrapper must know of each instruction before it runs.

use std::sync::Arc;

use coresweep_ir::{Body, StateKind, Stmt};
use coresweep_machine::timing::Offload;
use coresweep_spec::{Cube, Encoding, Isa};

use crate::unit::{Operation, Trigger, Unit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    Never,
    Sometimes,
    Always,
}

pub struct Instruction<'a> {
    pub encoding: &'a Encoding,
    pub forms: &'a [Cube],
    /// As the engines have it, so that they and the wrapper take it for the same.
    pub body: Arc<Body>,
    pub offload: Offload,
    pub writes: Writes,
    /// It may write its result before its last cycle.
    pub writes_early: bool,
}

impl<'a> Instruction<'a> {
    /// None for any other kind of operation.
    pub fn of(isa: &'a Isa, unit: &Unit, operation: &'a Operation) -> Option<Instruction<'a>> {
        let Trigger::Instruction { id, forms } = &operation.trigger else { return None };
        let encoding = &isa[*id].encoding;
        let sample =
            forms.first()?.intersection(encoding.fixed)?.without(&encoding.excluded).next()?;
        let body = isa.instruction_body(*id, sample.value);
        let is_write = |stmt: &Stmt| {
            matches!(stmt, Stmt::Write { state, .. } if !unit.module.states.contains(state)
                && matches!(isa.layout()[*state].kind, StateKind::Registers { .. }))
        };
        let stmts = &body.block.stmts;
        let first_write = stmts.iter().position(|it| it.has(is_write));
        let writes = match first_write {
            None => Writes::Never,
            Some(_) if always(stmts, &is_write) => Writes::Always,
            Some(_) => Writes::Sometimes,
        };
        let writes_early = first_write.is_some_and(|at| Offload::ticks_in(&stmts[at..]));
        let offload = Offload::of(encoding, &body);
        Some(Instruction { encoding, forms, offload, writes, writes_early, body })
    }
}

/// Whether every path has a statement that passes the test.
fn always(stmts: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    stmts.iter().any(|stmt| match stmt {
        Stmt::If { then, otherwise, .. } => {
            always(&then.stmts, test) && always(&otherwise.stmts, test)
        }
        Stmt::Shared { body, .. } => always(&body.stmts, test),
        _ => test(stmt),
    })
}
