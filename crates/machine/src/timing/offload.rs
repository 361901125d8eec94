//! What an interface knows of an added instruction before it runs. The timing function and the
//! wrapper's decoder both take it from here.

use coresweep_core_file::Interface;
use coresweep_ir::{Body, Expr, Stmt};
use coresweep_spec::Encoding;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Offload {
    pub reads_third: bool,
    /// It may tick before it detaches.
    pub may_tick: bool,
    pub may_access: bool,
}

/// What the last instruction means for the next, on CV-X-IF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Port {
    pub was_long: bool,
    /// The wrapper takes nothing before this cycle.
    pub busy_until: u8,
    /// Or else it lets so many cycles pass once it is offered an instruction.
    pub wary_for: u8,
    /// Those have passed already for an instruction that needs no operand late.
    pub was_halted: bool,
    /// The last instruction but for loads and stores was a CSR access, which may halt those.
    pub is_behind_csr: bool,
}

impl Offload {
    /// CV-X-IF does not tell when the core's execute stage is free, so behind an instruction of
    /// these classes the wrapper waits for as long as that can stay there.
    pub const WAIT_BEHIND_MULH: u8 = 3;
    pub const WAIT_BEHIND_DIV: u8 = 34;
    pub const WAIT_BEHIND_CSR: u8 = 1;
    /// Nothing is forwarded to the third operand, so older results must reach the register file.
    pub const WAIT_FOR_THIRD: u8 = 2;

    pub fn of(encoding: &Encoding, body: &Body) -> Offload {
        let third = Some(Interface::OPERAND_FIELDS[2]);
        let mut registers = encoding.fields.iter().filter(|it| it.operand.is_some());
        Offload {
            reads_third: registers.any(|it| it.places.first() == Some(&third)),
            may_tick: Offload::ticks_in(&body.block.stmts),
            may_access: body
                .block
                .has(|it| matches!(it, Stmt::Store { .. } | Stmt::Let(_, Expr::Load { .. }))),
        }
    }

    /// Whether these statements may keep the core waiting.
    pub fn ticks_in(stmts: &[Stmt]) -> bool {
        let mut attached = stmts.iter().take_while(|it| !matches!(it, Stmt::Detach));
        attached.any(|stmt| stmt.has(|it| matches!(it, Stmt::Tick | Stmt::Ticks(_))))
    }
}
