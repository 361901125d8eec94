//! Spells out in ticks and reads what the engines do by a rule of their own, so that it is built.

use std::mem;
use std::sync::Arc;

use coresweep_ir::{BinaryOp, Bits, Block, Body, Expr, StateKind, Stmt, Value};
use coresweep_spec::{Isa, Loan};
use rustc_hash::FxHashMap;

/// A longer stall becomes a loop, even if its length is a constant.
const MOST_TICKS: u64 = 1024;

struct Speller<'a> {
    isa: &'a Isa,
    body: Body,
    constants: FxHashMap<Value, u64>,
    /// How many low bits of a value can be set, where that is fewer than it has.
    significant: FxHashMap<Value, u32>,
    /// A context is read as it was when the instruction was decoded.
    first: Vec<Stmt>,
}

/// The same body with each `stall` as ticks, and with its contexts read at the start.
pub fn spelled_out(isa: &Isa, body: &Body) -> Arc<Body> {
    let (mut body, first) = (body.clone(), Vec::new());
    let mut block = mem::take(&mut body.block);
    let mut speller = Speller {
        isa,
        body,
        constants: FxHashMap::default(),
        significant: FxHashMap::default(),
        first,
    };
    speller.block(&mut block);
    block.stmts.splice(..0, speller.first);
    Arc::new(Body { block, ..speller.body })
}

impl Speller<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut stmt in mem::take(&mut block.stmts) {
            // The core counts the cycles of a loan.
            if !matches!(&stmt, Stmt::Shared { name, .. } if Loan::of_function(name).is_some()) {
                stmt.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            }
            self.bound(&stmt);
            match stmt {
                Stmt::Ticks(cycles) => self.stall(cycles, &mut block.stmts),
                Stmt::Detach if self.body.busy_until.is_none() => {}
                Stmt::Let(value, Expr::Read { state, .. })
                    if matches!(self.isa.layout()[state].kind, StateKind::Context { .. }) =>
                {
                    let index = self.body.new_value(1);
                    self.first.extend([
                        Stmt::Let(index, Expr::Const(Bits::zero(1))),
                        Stmt::Let(value, Expr::Read { state, index }),
                    ]);
                }
                _ => block.stmts.push(stmt),
            }
        }
    }

    fn bits(&self, value: Value) -> u32 {
        self.significant.get(&value).copied().unwrap_or(self.body.width(value))
    }

    fn bound(&mut self, stmt: &Stmt) {
        let (value, bits) = match *stmt {
            Stmt::Let(value, Expr::Const(ref bits)) if bits.width() <= u64::BITS => {
                self.constants.insert(value, bits.limb(0));
                (value, u64::BITS - bits.limb(0).leading_zeros())
            }
            Stmt::Let(value, Expr::Slice { value: whole, low }) => {
                (value, self.bits(whole).saturating_sub(low))
            }
            Stmt::Let(value, Expr::Concat { high, low }) if self.bits(high) == 0 => {
                (value, self.bits(low))
            }
            Stmt::Let(value, Expr::Binary(BinaryOp::And, a, b)) => {
                (value, self.bits(a).min(self.bits(b)))
            }
            Stmt::Let(value, Expr::Binary(BinaryOp::Add, a, b)) => {
                (value, self.bits(a).max(self.bits(b)) + 1)
            }
            Stmt::Let(value, Expr::Select { then, otherwise, .. }) => {
                (value, self.bits(then).max(self.bits(otherwise)))
            }
            _ => return,
        };
        self.significant.insert(value, bits.min(self.body.width(value)));
    }

    fn stall(&mut self, cycles: Value, stmts: &mut Vec<Stmt>) {
        if let Some(&ticks) = self.constants.get(&cycles).filter(|&&it| it <= MOST_TICKS) {
            return stmts.extend((0..ticks).map(|_| Stmt::Tick));
        }
        let width = self.bits(cycles).max(1);
        let [initial, left, zero, one, less] = [width; 5].map(|it| self.body.new_value(it));
        let goes_on = self.body.new_value(1);
        let test = vec![Stmt::Let(goes_on, Expr::Binary(BinaryOp::NotEqual, left, zero))];
        let body = vec![Stmt::Tick, Stmt::Let(less, Expr::Binary(BinaryOp::Sub, left, one))];
        stmts.extend([
            Stmt::Let(initial, Expr::Slice { value: cycles, low: 0 }),
            Stmt::Let(zero, Expr::Const(Bits::zero(width))),
            Stmt::Let(one, Expr::Const(Bits::new(width, 1u8))),
            Stmt::Loop {
                carried: vec![left],
                initial: vec![initial],
                test: Block { stmts: test, yields: vec![goes_on] },
                body: Block { stmts: body, yields: vec![less] },
            },
        ]);
    }
}
