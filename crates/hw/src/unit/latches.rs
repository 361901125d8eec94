//! Numbers the flip-flops that keep values across ticks, so that a simulation can watch them.
//!
//! They come from the analysis that the netlist is built from, so the two share registers alike.

use std::sync::Arc;

use coresweep_ir::{Access, Block, Body, Stmt, Value};
use coresweep_source::Result;
use coresweep_spec::{Isa, ModuleId};
use rustc_hash::FxHashMap;

use super::lifetimes::{self, Context, Pause, StmtKey};
use super::{Home, TooLarge, Trigger, operations, shared};

type Held = Vec<(Value, u32)>;

/// For every extension of a machine, those that its core file names too.
#[derive(Default)]
pub struct Latches {
    held: FxHashMap<StmtKey, Held>,
    /// The number of each register's first limb.
    homes: FxHashMap<(ModuleId, Home), u32>,
    limbs: u32,
    /// A statement's key lasts only as long as its body.
    bodies: Vec<Arc<Body>>,
}

struct Walk<'a> {
    latches: &'a mut Latches,
    context: &'a Context<'a>,
    module: ModuleId,
    body: &'a Body,
}

/// An operation, or a call of a shared function within it.
struct Level<'a> {
    function: Option<Arc<str>>,
    pauses: FxHashMap<StmtKey, Pause>,
    /// What the callers keep meanwhile.
    outer: &'a [(Value, u32)],
}

impl Latches {
    pub fn of(isa: &Isa) -> Result<Latches> {
        let mut latches = Latches::default();
        for module in isa.modules().iter().filter(|module| !module.is_family) {
            let operations = operations::operations(isa, module.id)?;
            let copied = shared::tied_to_core(&operations, &module.states);
            let context = Context { layout: isa.layout(), own: &module.states, copied: &copied };
            for operation in operations.iter().filter(|it| lifetimes::ticks(&it.body.block)) {
                for body in narrower(isa, &operation.trigger).chain([operation.body.clone()]) {
                    Walk {
                        latches: &mut latches,
                        context: &context,
                        module: module.id,
                        body: &body,
                    }
                    .enter(&body.block, None, &[])
                    .map_err(|error| error.explain(module))?;
                    latches.bodies.push(body);
                }
            }
        }
        Ok(latches)
    }

    /// The values that are kept at a tick, each with the number of its first 64-bit limb.
    pub fn at(&self, tick: &Stmt) -> &[(Value, u32)] {
        self.held.get(&StmtKey::of(tick)).map_or(&[], Vec::as_slice)
    }

    pub fn limb_count(&self) -> usize {
        self.limbs as usize
    }
}

/// The bodies for accesses to a part of a mapped register.
fn narrower(isa: &Isa, trigger: &Trigger) -> impl Iterator<Item = Arc<Body>> {
    [8, 16].into_iter().filter_map(move |width| {
        let &Trigger::Access { register, space, is_store } = trigger else { return None };
        (isa.layout()[space].unit_bits..isa.registers()[register].width)
            .contains(&width)
            .then(|| isa.register_body(register, Access { space, width, is_store }))
    })
}

type Walked = std::result::Result<(), TooLarge>;

impl Walk<'_> {
    fn enter(
        &mut self,
        block: &Block,
        function: Option<Arc<str>>,
        outer: &[(Value, u32)],
    ) -> Walked {
        let pauses = lifetimes::pauses(self.context, self.body, block)?;
        self.block(block, &Level { function, pauses, outer })
    }

    fn block(&mut self, block: &Block, level: &Level) -> Walked {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Tick => {
                    let held = self.held(stmt, level);
                    self.latches.held.insert(StmtKey::of(stmt), held);
                }
                Stmt::If { then: first, otherwise: second, .. }
                | Stmt::Loop { test: first, body: second, .. } => {
                    self.block(first, level)?;
                    self.block(second, level)?;
                }
                Stmt::Shared { name, body, .. } if self.context.copied.contains(name) => {
                    self.block(body, level)?;
                }
                Stmt::Shared { name, body, .. } => {
                    let outer = self.held(stmt, level);
                    self.enter(body, Some(name.clone()), &outer)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// In a run of ticks, only the first takes new values.
    fn held(&mut self, stmt: &Stmt, level: &Level) -> Held {
        let Some(pause) = level.pauses.get(&StmtKey::of(stmt)) else { return Held::new() };
        let Latches { homes, limbs, .. } = &mut *self.latches;
        let own = pause.held.iter().map(|&(value, number)| {
            let width = self.body.width(value);
            let home = (self.module, (level.function.clone(), width, Some(number)));
            let allot = || std::mem::replace(limbs, *limbs + width.div_ceil(64));
            (value, *homes.entry(home).or_insert_with(allot))
        });
        own.chain(level.outer.iter().copied()).collect()
    }
}
