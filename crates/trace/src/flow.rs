//! How control leaves an instruction.
//!
//! No calling convention is known here. A call is a jump that comes with its own return address
//! being saved, by that instruction or, before a delay slot, by the one before it.

use std::sync::Arc;

use coresweep_ir::{Flat, Op, Operand, mask};
use coresweep_sim::Template;
use coresweep_sim::observers::Executed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Onward,
    /// To a place that the instruction names, or back in a hardware loop.
    Direct,
    /// To a place that a register or memory holds, as a return does.
    Indirect,
    Call,
    Trap,
    Interrupt,
    TrapReturn,
}

#[derive(Default)]
pub struct Flows {
    /// The last instruction, if this one may be its delay slot.
    branch: Option<Arc<Template>>,
}

impl Flows {
    #[inline]
    pub fn of(&mut self, &Executed { sim, decoded, start, .. }: &Executed) -> Flow {
        let (outcome, branch) = (sim.record().outcome, self.branch.take());
        if !outcome.jumped {
            self.branch = decoded.branch_kind.map(|_| decoded.template.clone());
            return Flow::Onward;
        }
        let links = |it: &Template| saves(&it.flat, decoded.next_pc);
        let names_target = decoded.flat.ops.iter().any(
            |op| matches!(op, Op::Jump { target, .. } if target.constant() == Some(sim.pc().into())),
        );
        match outcome.interrupt {
            // The trap `reset` is no interrupt.
            Some(_) if start == 0 => Flow::Direct,
            Some(_) => Flow::Interrupt,
            None if outcome.trapped => Flow::Trap,
            None if sim.ledger.pipeline().returns_from_trap(decoded.class) => Flow::TrapReturn,
            // A call of the next instruction only asks where that is.
            None if sim.pc() != decoded.next_pc
                && (links(decoded) || branch.is_some_and(|it| links(&it))) =>
            {
                Flow::Call
            }
            None if names_target || decoded.flat.usage.loops_back => Flow::Direct,
            None => Flow::Indirect,
        }
    }
}

fn saves(flat: &Flat, address: u32) -> bool {
    let mut constants = flat.ops.iter().filter_map(|op| match *op {
        Op::Copy { a: Operand::Const(value), width, .. } => Some((value, width)),
        Op::Store { value: Operand::Const(value), access, .. } => Some((value, access.width)),
        _ => None,
    });
    constants.any(|(it, width)| width >= 16 && it == u64::from(address) & mask(width))
}
