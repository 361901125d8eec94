//! One decoded instruction: its flat IR, and the facts that time it on a core.

use std::ops::Range;

use coresweep_ir::{Body, Flat, Hold, Op, Site, Stmt, Usage};
use coresweep_machine::timing::{BranchKind, Cause, Facts, Pipeline};
use coresweep_spec::{Cube, InstructionId, Isa};

use crate::{Hart, SiteId};

pub(crate) const MOST_INSTRUCTION_BYTES: usize = 8;

/// What is known of an instruction on any core.
pub(crate) struct Fetched<'a> {
    pub id: SiteId,
    pub site: Site<'a>,
    pub instruction: Option<(InstructionId, u64)>,
    pub body: &'a Body,
    pub bytes: Range<u64>,
    pub is_added: bool,
}

#[derive(Clone)]
pub struct Decoded {
    /// For a [stand-in](crate::Sim::stand_in), that of its original.
    pub site: SiteId,
    pub pc: u32,
    pub context: u64,
    pub next_pc: u32,
    /// None if the bytes are no instruction, or cannot be fetched.
    pub instruction: Option<(InstructionId, u64)>,
    pub flat: Flat,
    pub facts: Facts,
    /// Where its operand-dependent latency is booked.
    pub(crate) latency_cause: Cause,
    pub branch_kind: Option<BranchKind>,
    /// Where it goes if it jumps, as far as that is known.
    pub likely_target: u32,
    /// The bytes that all this was worked out from.
    pub(crate) source: Range<u64>,
}

impl Decoded {
    /// A description cannot hold the core for longer at once, so cycle counts never overflow.
    pub const LONGEST_HOLD: u64 = 1 << 40;

    pub(crate) fn new(
        fetched: Fetched,
        mut flat: Flat,
        hart: &Hart,
        pipeline: &Pipeline,
    ) -> Decoded {
        let Fetched { id, site, instruction, body, bytes, is_added } = fetched;
        let (Site { pc, next_pc, context, .. }, start, length) =
            (site, bytes.start, bytes.end - bytes.start);
        let inferred = class_by_behaviour(body, &flat.usage, is_added);
        let class = pipeline.class(flat.class.as_deref().unwrap_or(inferred));
        let steers = || flat.ops.iter().any(|op| matches!(op, Op::SetContext { .. }));
        let class = if is_added {
            pipeline.class_when_added(class, pipeline.class(inferred), steers())
        } else {
            class
        };
        let branch_kind = pipeline.branch_kind(class);
        // A jump that the family's `step` carries out later still needs its register now.
        if branch_kind == Some(BranchKind::Indirect) && flat.usage.target.is_empty() {
            flat.usage.target = flat.usage.reads;
        }
        // Only a branch's timing can depend on what follows it; after a jump, data may follow.
        let is_branch = branch_kind == Some(BranchKind::Conditional);
        let [next_length, next_half_length] = [0, 2].map(|offset| match is_branch {
            true => apparent_length(hart, start + length + offset),
            false => length as u8,
        });
        let seen = match instruction {
            Some(_) if is_branch => length + u64::from(next_length),
            Some(_) => length,
            None => MOST_INSTRUCTION_BYTES as u64,
        };
        let likely_target = flat.ops.iter().find_map(|op| match op {
            Op::Jump { target, .. } => target.constant(),
            _ => None,
        });
        Decoded {
            site: id,
            pc,
            context,
            next_pc,
            instruction,
            facts: Facts {
                class,
                address: start as u32,
                length: length as u8,
                next_length,
                next_half_length,
                retires: flat.executes,
                usage: flat.usage,
            },
            flat,
            latency_cause: match pipeline.hold_cause(class) {
                // Where a plain instruction of the core's own stalls, it is waiting for an operand.
                Cause::Extension if !is_added => Cause::DataHazard,
                cause => cause,
            },
            branch_kind,
            likely_target: likely_target.map_or(next_pc, |target| target as u32),
            source: start..start + seen,
        }
    }

    pub fn cause_of(&self, why: Hold) -> Cause {
        match why {
            Hold::Latency => self.latency_cause,
            Hold::Ticks => Cause::Extension,
            Hold::Busy => Cause::UnitBusy,
        }
    }
}

/// The length that fetch logic would give to some bytes, which need not be an instruction: that of
/// the instruction whose first bits agree with them for longest.
fn apparent_length(hart: &Hart, start: u64) -> u8 {
    let mut bytes = [0; MOST_INSTRUCTION_BYTES];
    hart.memory(Isa::CODE).read(start, &mut bytes);
    let word = u64::from_le_bytes(bytes);
    let agreement = |fixed: Cube| ((word ^ fixed.value) & fixed.mask).trailing_zeros();
    let nearest = hart.isa.instructions().iter().max_by_key(|it| agreement(it.encoding.fixed));
    nearest.map_or(0, |instruction| instruction.length as u8)
}

/// The class of an instruction that names none. How it jumps is taken from its description, since
/// a branch whose operands happen to decide it is still a branch, and its family's `step` may jump too.
fn class_by_behaviour(body: &Body, usage: &Usage, is_added: bool) -> &'static str {
    let is_jump = |stmt: &Stmt| matches!(stmt, Stmt::Jump(_));
    match body.block.stmts.iter().any(is_jump) {
        true if usage.target.is_empty() => "jump",
        true => "jump_register",
        false if body.block.has(is_jump) => "branch",
        false if usage.loads > 0 => "load",
        false if usage.stores > 0 => "store",
        false if is_added => "custom",
        false => "alu",
    }
}
