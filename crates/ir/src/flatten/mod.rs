//! From a structured body to flat operations, for one place in a program.
//!
//! A branch whose condition is known is taken here; both sides of any other run, under guards.
//! This file, `steps`, `storage` and `loops` make the data flow. `hazards` and `notes` say what timing needs
//! to know of it, and `holds` what a core makes of that.

mod builder;
mod hazards;
mod holds;
mod launch;
mod limbs;
mod loops;
mod notes;
mod steps;
mod storage;
mod tidy;

use std::mem;

use builder::Builder;
use hazards::HazardLogic;
use limbs::Wide;
use notes::Clock;
use steps::Steps;
pub use tidy::tidy;

use crate::{
    Bits, Block, Body, Expr, Flat, Layout, Library, Op, Operand, RegisterSet, Slot, Stmt, Value,
};

/// What is known when an instruction is decoded.
#[derive(Clone, Copy, Default)]
pub struct Site<'a> {
    pub pc: u32,
    pub next_pc: u32,
    pub context: u64,
    /// What [`Stmt::Execute`] runs: the instruction's body, and the word that is its input.
    pub instruction: Option<(&'a Body, u64)>,
    pub timing: Timing,
    pub probing: Option<&'a dyn Probing>,
}

/// How much of time the flat operations hold. Their data flow is the same in each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// The data flow alone.
    None,
    /// With an [`Op::Note`] for all that may take time, on whatever core.
    Notes,
    /// With the arithmetic by which one core turns those notes into holds.
    #[default]
    Holds,
}

/// Keeps each tick, as an [`Op::Edge`] at which a unit's flip-flops can be seen.
pub trait Probing: Send + Sync {
    /// The values that flip-flops take at this tick, each with the number of its first limb's.
    fn held(&self, tick: &Stmt) -> &[(Value, u32)];
    /// If not, `random` gives zeros.
    fn has_randomness(&self) -> bool;
    /// If so, an edge holds only the ticks that its operation has had before it. There is then
    /// also one before each wait of a unit, and at the end of its operation.
    fn tells_time(&self) -> bool {
        false
    }
}

/// Specialises `body`. The inputs after those in `known` are supplied at run time.
pub fn flatten(library: &dyn Library, site: Site, body: &Body, known: &[Bits]) -> Flat {
    let mut flat = flatten_untidied(library, site, body, known);
    tidy(&mut flat, library.layout());
    flat
}

/// The first half of [`flatten`].
pub fn flatten_untidied(library: &dyn Library, site: Site, body: &Body, known: &[Bits]) -> Flat {
    let mut this = Flattener::new(library, site);
    let mut inputs: Vec<Traced> = known.iter().map(|bits| Wide::constant(bits).into()).collect();
    inputs.extend(body.inputs.iter().skip(known.len()).map(|&it| this.input(body.width(it))));
    let outputs = this.operation(body, inputs);
    this.finish(outputs)
}

/// A value, and the core's registers that it was computed from.
#[derive(Clone, Debug, Default)]
struct Traced {
    wide: Wide,
    sources: RegisterSet,
}

impl From<Wide> for Traced {
    fn from(wide: Wide) -> Traced {
        Traced { wide, sources: RegisterSet::default() }
    }
}

struct Frame<'a> {
    body: &'a Body,
    values: Vec<Traced>,
}

impl Frame<'_> {
    fn get(&self, value: Value) -> &Traced {
        &self.values[value.0 as usize]
    }

    fn all(&self, values: &[Value]) -> Vec<Traced> {
        values.iter().map(|&value| self.get(value).clone()).collect()
    }

    fn lows(&self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.get(value).wide.low()).collect()
    }

    fn bind(&mut self, names: &[Value], values: impl IntoIterator<Item = Traced>) {
        for (name, value) in names.iter().zip(values) {
            self.values[name.0 as usize] = value;
        }
    }
}

struct Flattener<'a> {
    library: &'a dyn Library,
    site: Site<'a>,
    build: Builder,
    flat: Flat,
    /// Whether the current statement runs. Never the constant false.
    guard: Operand,
    guard_sources: RegisterSet,
    hazards: HazardLogic,
    clock: Clock,
    /// The cycles in which the operations that have begun, and not ended, got their units.
    starts: Vec<Operand>,
    /// The current path has raised a trap or stopped.
    abandoned: bool,
    /// How many handlers of mapped registers are being inlined.
    depth: u32,
    in_loop: bool,
    /// After so many, a loop is taken to be endless.
    most_ticks: u64,
    steps: Steps,
    /// Whether [`Library::access_check`] applies.
    is_checked: bool,
}

impl<'a> Flattener<'a> {
    fn new(library: &'a dyn Library, site: Site<'a>) -> Flattener<'a> {
        Flattener {
            library,
            site,
            build: Builder { ops: Vec::new(), slot_count: library.layout().slot_count() },
            flat: Flat::default(),
            guard: Operand::TRUE,
            guard_sources: RegisterSet::default(),
            hazards: HazardLogic::default(),
            clock: Clock::default(),
            starts: Vec::new(),
            abandoned: false,
            depth: 0,
            in_loop: false,
            most_ticks: crate::MOST_TICKS,
            steps: Steps::default(),
            is_checked: site.instruction.is_some(),
        }
    }

    fn input(&mut self, width: u32) -> Traced {
        let limb = |_, _| Operand::Slot(*self.flat.inputs.push_mut(self.build.temporary()));
        Wide::build(width, limb).into()
    }

    fn finish(self, outputs: Vec<Traced>) -> Flat {
        let flat = Flat {
            ops: self.build.ops,
            outputs: outputs.into_iter().flat_map(|output| output.wide.limbs).collect(),
            slot_count: self.build.slot_count,
            usage: self.hazards.usage,
            ..self.flat
        };
        debug_assert_eq!(flat.verify(self.library.layout()), Ok(()));
        flat
    }

    /// A body's statements, and its outputs.
    fn body(&mut self, body: &Body, inputs: Vec<Traced>) -> Vec<Traced> {
        let mut frame = Frame { body, values: vec![Traced::default(); body.widths.len()] };
        frame.bind(&body.inputs, inputs);
        self.block(&mut frame, &body.block)
    }

    fn stmts(&mut self, frame: &mut Frame, stmts: &[Stmt]) {
        for stmt in stmts {
            if !self.abandoned {
                self.stmt(frame, stmt);
            }
        }
    }

    fn block(&mut self, frame: &mut Frame, block: &Block) -> Vec<Traced> {
        self.stmts(frame, &block.stmts);
        if self.abandoned {
            let blank = |&value| Wide::zero(frame.body.width(value)).into();
            return block.yields.iter().map(blank).collect();
        }
        frame.all(&block.yields)
    }

    fn stmt(&mut self, frame: &mut Frame, stmt: &Stmt) {
        let guard = self.guard;
        match stmt {
            Stmt::Let(name, expr) => {
                frame.values[name.0 as usize] = self.expr(frame, expr, frame.body.width(*name));
            }
            Stmt::Write { state, index, value } => {
                let is_fixed = || {
                    let defines =
                        |it: &Stmt| matches!(it, Stmt::Let(name, Expr::Const(_)) if name == index);
                    frame.body.block.has(defines)
                };
                self.write(*state, &frame.get(*index).wide, &frame.get(*value).wide, is_fixed);
            }
            Stmt::Store { space, address, value } => {
                self.store(*space, frame.get(*address), frame.get(*value));
            }
            Stmt::Jump(target) => {
                let target = frame.get(*target);
                self.hazards.jump(self.guard_sources, target.sources, self.steps.is_foreseeable());
                self.build.ops.push(Op::Jump { guard, target: target.wide.low() });
            }
            Stmt::If { condition, then, otherwise, results } => {
                let yields = self.branches(frame, *condition, then, otherwise);
                frame.bind(results, yields);
            }
            Stmt::Loop { carried, initial, test, body } => {
                self.ticking_loop(frame, carried, initial, test, body);
            }
            Stmt::Shared { arguments, parameters, body, results, .. } => {
                frame.bind(parameters, frame.all(arguments));
                let yields = self.block(frame, body);
                frame.bind(results, yields);
            }
            Stmt::Tick
            | Stmt::Ticks(_)
            | Stmt::Detach
            | Stmt::Staging
            | Stmt::Stall(_)
            | Stmt::Lag(_)
            | Stmt::Class(..)
            | Stmt::Hazards(_) => self.time(frame, stmt),
            Stmt::Execute => self.execute(),
            Stmt::Raise { trap, arguments } => {
                let arguments = frame.lows(arguments);
                self.build.ops.push(Op::Raise { guard, trap: *trap, arguments });
                self.abandoned = true;
            }
            Stmt::Stop { message, values } => {
                let (message, values) = (message.clone(), frame.lows(values));
                self.build.ops.push(Op::Stop { guard, message, values });
                self.abandoned = true;
            }
            Stmt::PendingSince(cycle) => {
                self.build.assign(guard, Layout::PENDING_SINCE, 64, frame.get(*cycle).wide.low());
                let mark = |mask| Op::SetContext { guard, mask, value: Operand::Const(mask) };
                self.build.ops.extend(self.library.layout().handler_mark().map(mark));
            }
            Stmt::Alarm(at) => {
                self.build.ops.push(Op::Alarm { guard, at: frame.get(*at).wide.low() });
            }
        }
    }

    fn branches(
        &mut self,
        frame: &mut Frame,
        condition: Value,
        then: &Block,
        otherwise: &Block,
    ) -> Vec<Traced> {
        let sources = frame.get(condition).sources;
        let condition = frame.get(condition).wide.low();
        let outer = (self.guard, self.guard_sources);
        self.guard_sources |= sources;
        let mut yields = if let Operand::Const(known) = condition {
            self.block(frame, if known == 0 { otherwise } else { then })
        } else {
            let negation = self.build.not(condition);
            let ticks = self.clock.ticks;
            let [(a, a_ends, a_ticks), (b, b_ends, b_ticks)] =
                [(condition, then), (negation, otherwise)].map(|(holds, block)| {
                    self.guard = self.build.and(outer.0, holds);
                    self.clock.ticks = ticks;
                    (self.block(frame, block), mem::take(&mut self.abandoned), self.clock.ticks)
                });
            self.clock.ticks = self.build.select(64, condition, a_ticks, b_ticks);
            self.abandoned = a_ends && b_ends;
            let merge = |(a, b): (&Traced, &Traced)| Traced {
                wide: self.build.wide_select(condition, &a.wide, &b.wide),
                sources: a.sources | b.sources,
            };
            a.iter().zip(&b).map(merge).collect()
        };
        (self.guard, self.guard_sources) = outer;
        yields.iter_mut().for_each(|value| value.sources |= sources);
        yields
    }

    fn expr(&mut self, frame: &Frame, expr: &Expr, width: u32) -> Traced {
        self.flat.is_placed |= matches!(expr, Expr::Pc | Expr::NextPc);
        let mut sources = RegisterSet::default();
        let mut get = |value: &Value| {
            sources |= frame.get(*value).sources;
            &frame.get(*value).wide
        };
        let (build, guard) = (&mut self.build, self.guard);
        let narrow = |limb| Wide::narrow(width, limb);
        let wide = match expr {
            Expr::Const(bits) => Wide::constant(bits),
            Expr::Pc => narrow(Operand::Const(self.site.pc.into())),
            Expr::NextPc => narrow(Operand::Const(self.site.next_pc.into())),
            Expr::Unary(op, a) => build.wide_unary(*op, get(a)),
            Expr::Binary(op, a, b) => build.wide_binary(*op, get(a), get(b)),
            &Expr::Float(op, operands) => {
                let operands = Box::new(operands.map(|it| get(&it).low()));
                narrow(build.define(|to| Op::Float { to, op, operands }))
            }
            Expr::Select { condition, then, otherwise } => {
                build.wide_select(get(condition).low(), get(then), get(otherwise))
            }
            Expr::Slice { value, low } => build.slice(get(value), (*low).into(), width),
            Expr::Concat { high, low } => build.concat(get(high), get(low)),
            Expr::SignExtend(value) => build.wide_sign_extend(get(value), width),
            Expr::Lookup { table, index } => self.lookup(table, get(index), width),
            Expr::Read { state, index } => return self.read(*state, frame.get(*index)),
            Expr::Load { space, address } => return self.load(*space, frame.get(*address), width),
            Expr::Random if self.site.probing.is_some_and(|it| !it.has_randomness()) => {
                Wide::zero(width)
            }
            Expr::Random => self.random(width),
            &Expr::Counter(counter) => narrow(build.define(|to| Op::Counter { to, counter })),
            &Expr::Host(kind) => narrow(build.define(|to| Op::Host { to, guard, kind })),
        };
        Traced { wide, sources }
    }

    /// The current value of a slot of state.
    fn snapshot(&mut self, slot: Slot, width: u32) -> Operand {
        self.build.snapshot(width, Operand::Slot(slot))
    }
}
