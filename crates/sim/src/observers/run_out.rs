//! Tells what a core runs until its test bench notices the end from a program that goes on.

use coresweep_ir::{Bits, Op, Site, Timing, flatten};

use crate::Sim;

const FEW: usize = 16;

/// Whether these lines of a trace are a few, and then a short loop that cannot be left.
pub fn is_run_out(rest: &[(u64, u32)], sim: &Sim) -> bool {
    let later = rest.get(FEW..).unwrap_or_default();
    let repeats = |period: usize| later.iter().zip(&rest[FEW - period..]).all(|(a, b)| a.1 == b.1);
    later.is_empty()
        || (1..=FEW).any(repeats)
            && later.iter().take(FEW).all(|it| goes_one_way(sim, it.1) == Some(true))
}

/// None unless there is an instruction.
fn goes_one_way(sim: &Sim, pc: u32) -> Option<bool> {
    let bytes = sim.code_at(pc)?;
    let (id, word) = sim.isa().decode(&bytes)?;
    let body = sim.isa().instruction_body(id, word);
    let inputs = Vec::from_iter(body.inputs.iter().map(|&it| Bits::new(body.width(it), word)));
    let site = Site { timing: Timing::None, ..Site::default() };
    let is_choice = |op: &Op| match *op {
        Op::Jump { guard, target: value } | Op::SetContext { guard, value, .. } => {
            guard.slot().or(value.slot()).is_some()
        }
        _ => false,
    };
    Some(!flatten(sim.isa().layout(), site, &body, &inputs).ops.iter().any(is_choice))
}
