//! What is known of an instruction while it is being emitted.

use coresweep_ir::Access;
use coresweep_machine::timing::Cause;
use coresweep_sim::Position;
use cranelift_codegen::ir::Value;

/// An instruction of the current block.
#[derive(Clone, Copy)]
pub struct Place {
    pub position: Position,
    pub index: usize,
}

/// What an instruction's operations leave for its end.
#[derive(Default)]
pub struct Ending {
    /// By the index of the operation, as they were when it ran.
    pub guards: Vec<(usize, Value)>,
    pub targets: Vec<(usize, Value)>,
    pub crossed: Option<Value>,
    pub fixed_hold: u64,
    /// The sum of the holds that vary.
    pub varying_hold: Option<Value>,
    pub holds: Vec<(Cause, Value)>,
    /// Each store with its value.
    pub accesses: Vec<(Checked, Option<Value>)>,
}

/// An access that has passed its check.
#[derive(Clone, Copy)]
pub struct Checked {
    pub access: Access,
    pub first: Value,
    pub offset: i32,
}
