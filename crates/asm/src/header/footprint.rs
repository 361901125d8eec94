//! What one instruction word does that a compiler must be told of, read from its body.

use coresweep_ir::{Bits, Block, Body, Evaluator, Expr, StateId, StateKind, Stmt, Value};
use coresweep_spec::{InstructionId, Isa};
use rustc_hash::FxHashMap;

/// Each set has a bit for each register of the first register file, but for a hardwired zero.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Footprint {
    pub reads: u64,
    pub writes: u64,
    /// Those of `writes` that do not keep their old value on any path.
    pub always_writes: u64,
    pub writes_other_registers: bool,
    pub uses_memory: bool,
    /// It depends on more than its registers, or changes more.
    pub has_effects: bool,
    pub jumps: bool,
    /// Which register it uses depends on the running program.
    pub is_indirect: bool,
}

impl Footprint {
    pub fn of(isa: &Isa, id: InstructionId, word: u64) -> Footprint {
        let body = isa.instruction_body(id, word);
        let mut walk =
            Walk { isa, known: known_values(isa, &body, word), found: Footprint::default() };
        walk.found.always_writes = walk.block(&body.block);
        walk.found
    }

    pub fn registers(self) -> u64 {
        self.reads | self.writes
    }

    /// The registers whose old value matters.
    pub fn inputs(self) -> u64 {
        self.reads | self.writes & !self.always_writes
    }

    /// What holds of an instruction that may be either of two.
    pub fn or(self, other: Footprint) -> Footprint {
        Footprint {
            reads: self.reads | other.reads,
            writes: self.writes | other.writes,
            always_writes: self.always_writes & other.always_writes,
            writes_other_registers: self.writes_other_registers || other.writes_other_registers,
            uses_memory: self.uses_memory || other.uses_memory,
            has_effects: self.has_effects || other.has_effects,
            jumps: self.jumps || other.jumps,
            is_indirect: self.is_indirect || other.is_indirect,
        }
    }
}

/// The registers that C keeps its variables in.
fn register_file(isa: &Isa) -> Option<StateId> {
    isa.layout().register_file().map(|(id, _)| id)
}

/// The values that follow from the word alone.
fn known_values(isa: &Isa, body: &Body, word: u64) -> FxHashMap<Value, u64> {
    // The body of an instruction that does not lower has no inputs.
    let Some(&input) = body.inputs.first() else { return FxHashMap::default() };
    let mut is_known = vec![false; body.widths.len()];
    is_known[input.0 as usize] = true;
    let mut block = Block::default();
    body.block.visit(&mut |stmt| {
        let Stmt::Let(value, expr) = stmt else { return };
        let operands = match *expr {
            Expr::Const(_) => [input; 3],
            Expr::Unary(_, a) | Expr::SignExtend(a) => [a; 3],
            Expr::Slice { value: a, .. } | Expr::Lookup { index: a, .. } => [a; 3],
            Expr::Binary(_, a, b) | Expr::Concat { high: a, low: b } => [a, b, b],
            Expr::Select { condition, then, otherwise } => [condition, then, otherwise],
            _ => return,
        };
        if operands.iter().all(|operand| is_known[operand.0 as usize]) {
            is_known[value.0 as usize] = true;
            block.stmts.push(stmt.clone());
            block.yields.push(*value);
        }
    });
    let probe = Body { block, widths: body.widths.clone(), inputs: vec![input], ..Body::default() };
    let word = Bits::new(body.width(input), word);
    let values = Evaluator::new(isa.layout()).run(&probe, vec![word]).unwrap_or_default();
    probe.block.yields.iter().copied().zip(values.iter().map(Bits::saturating_u64)).collect()
}

struct Walk<'a> {
    isa: &'a Isa,
    known: FxHashMap<Value, u64>,
    found: Footprint,
}

impl Walk<'_> {
    /// Gives the registers that every path through the block writes.
    fn block(&mut self, block: &Block) -> u64 {
        block.stmts.iter().fold(0, |always, stmt| always | self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> u64 {
        match stmt {
            Stmt::Let(_, Expr::Read { state, index }) => {
                self.found.reads |= self.register(*state, *index)
            }
            Stmt::Write { state, index, .. } => {
                let is_main = Some(*state) == register_file(self.isa);
                match self.isa.layout()[*state].kind {
                    StateKind::Context { .. } => self.found.jumps = true,
                    StateKind::Registers { .. } if !is_main => {
                        self.found.writes_other_registers = true
                    }
                    _ => {}
                }
                let register = self.register(*state, *index);
                self.found.writes |= register;
                return register;
            }
            Stmt::Let(_, Expr::Load { .. }) | Stmt::Store { .. } => {
                (self.found.uses_memory, self.found.has_effects) = (true, true);
            }
            Stmt::Jump(_) => self.found.jumps = true,
            Stmt::If { then, otherwise, .. } => return self.block(then) & self.block(otherwise),
            Stmt::Loop { test, body, .. } => {
                self.block(body);
                return self.block(test);
            }
            Stmt::Shared { body, .. } => return self.block(body),
            Stmt::Let(
                _,
                Expr::Pc | Expr::NextPc | Expr::Random | Expr::Counter(_) | Expr::Host(_),
            )
            | Stmt::Raise { .. }
            | Stmt::Stop { .. }
            | Stmt::Alarm(_) => self.found.has_effects = true,
            _ => {}
        }
        0
    }

    fn register(&mut self, id: StateId, index: Value) -> u64 {
        if Some(id) != register_file(self.isa) {
            self.found.has_effects = true;
            return 0;
        }
        let index = self.known.get(&index).copied();
        self.found.is_indirect |= index.is_none();
        index
            .filter(|&index| self.isa.layout()[id].is_writable(index))
            .map_or(0, |index| 1 << index)
    }
}
