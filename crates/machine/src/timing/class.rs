//! The timing of each class of instructions, with every default filled in.

use coresweep_source::{Result, Span, suggest};
use indexmap::IndexMap;

use super::{BranchKind, Cause};
use coresweep_core_file::keys::Keys;
use coresweep_core_file::{ClassKeys, CoreFile, Stage};

/// The classes that any core may list, each with the cause of its own cycles and of its jumps.
const STANDARD: [(&str, Cause, Cause); 27] = [
    ("alu", Cause::Execute, Cause::Jump),
    ("trap", Cause::Trap, Cause::Trap),
    ("custom", Cause::Extension, Cause::Jump),
    ("interrupt", Cause::Trap, Cause::Trap),
    ("shift", Cause::Shift, Cause::Jump),
    ("rotate", Cause::Shift, Cause::Jump),
    ("load", Cause::DataMemory, Cause::Jump),
    ("store", Cause::DataMemory, Cause::Jump),
    ("atomic", Cause::DataMemory, Cause::Jump),
    ("branch", Cause::Execute, Cause::TakenBranch),
    ("jump", Cause::Jump, Cause::Jump),
    ("jump_register", Cause::Jump, Cause::Jump),
    ("mul", Cause::Multiply, Cause::Jump),
    ("mulh", Cause::Multiply, Cause::Jump),
    ("div", Cause::Divide, Cause::Jump),
    ("csr", Cause::Csr, Cause::Csr),
    ("csr_counter", Cause::Csr, Cause::Csr),
    ("csr_status", Cause::Csr, Cause::Csr),
    ("fence", Cause::Fence, Cause::Fence),
    ("fence_i", Cause::Fence, Cause::Fence),
    ("system", Cause::Trap, Cause::Trap),
    ("trap_return", Cause::Trap, Cause::Trap),
    ("wait", Cause::Sleep, Cause::Sleep),
    ("float", Cause::Float, Cause::Jump),
    ("float_mul_add", Cause::Float, Cause::Jump),
    ("float_div", Cause::Float, Cause::Jump),
    ("device", Cause::Bus, Cause::Jump),
];

/// Positions in the table that [`resolve`] returns.
pub(super) const ALU: usize = 0;
pub(super) const TRAP: usize = 1;
pub(super) const CUSTOM: usize = 2;
pub(super) const INTERRUPT: usize = 3;
pub(super) const LOAD: usize = 6;
pub(super) const STORE: usize = 7;
pub(super) const ATOMIC: usize = 8;
pub(super) const BRANCH: usize = 9;
pub(super) const MULH: usize = 13;
pub(super) const DIV: usize = 14;
pub(super) const FENCE_I: usize = 19;
pub(super) const TRAP_RETURN: usize = 21;

/// Text in the description language. Where it was written makes no difference to it.
#[derive(Clone, Debug)]
pub(crate) struct Expression(pub Span);

impl PartialEq for Expression {
    fn eq(&self, other: &Expression) -> bool {
        self.0.text() == other.0.text()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Class {
    pub cycles: i32,
    pub extra: Option<Expression>,
    pub latency: i32,
    /// That of an instruction which loads, and so is never less than a load's.
    pub loaded_latency: i32,
    /// That of a load's address register, if the load changes it.
    pub base_latency: i32,
    /// Its cycles when it sends the fetch elsewhere.
    pub taken: i32,
    pub redirects_from_decode: bool,
    pub flush: bool,
    pub drains: bool,
    pub halts_access: bool,
    pub refetch: bool,
    pub interruptible: bool,
    pub busy: i32,
    /// It goes to [the unit beside the pipeline](super::dispatch).
    pub is_dispatched: bool,
    /// By how many cycles its results are then late, if the core overrules its description.
    pub lag: Option<i32>,
    pub cause: Cause,
    pub hold_cause: Cause,
    pub taken_cause: Cause,
    pub branch_kind: Option<BranchKind>,
}

impl Class {
    /// Why it waits for an earlier instruction that is `busy`.
    pub fn busy_cause(&self) -> Cause {
        if matches!(self.cause, Cause::Csr | Cause::Trap) { Cause::Csr } else { Cause::UnitBusy }
    }
}

/// Each class by its name: the core's own, or as one mnemonic has them.
pub(super) fn resolve(
    file: &CoreFile,
    keys: &Keys,
    mnemonic: Option<&str>,
) -> Result<IndexMap<String, Class>> {
    let mut causes = STANDARD.to_vec();
    for (name, class) in &file.timing {
        if STANDARD.iter().all(|(standard, ..)| standard != name) {
            // Asking for a cause keeps a misspelt class from being ignored in silence.
            let cause = class.cause.ok_or_else(|| {
                let nearest = suggest(name, STANDARD.map(|(standard, ..)| standard));
                let help = format!("{nearest}\na class of your own needs `cause = \"extension\"`");
                keys.error(&["timing", name], format!("unknown class `{name}`"), help)
            })?;
            causes.push((name, cause, Cause::Jump));
        }
    }

    let unlisted = ClassKeys::default();
    let listed = |name: &str| {
        let like = match name {
            "interrupt" => "trap",
            name => name,
        };
        file.timing.get(name).or(file.timing.get(like)).unwrap_or(&unlisted)
    };
    let cycles = |name| listed(name).cycles.or(listed("alu").cycles).map_or(1, i32::from);
    let branch_penalty = listed("branch").taken.map_or(0, |n| i32::from(n) - cycles("branch"));
    let least_latency = match file.pipeline.forwarding {
        true => 1,
        false => file.pipeline.writeback_latency.into(),
    };

    let own_path = |key| Some(["mnemonics", mnemonic?, key]).filter(|it| keys.get(it).is_some());
    let class = |(name, cause, taken_cause)| {
        let own = mnemonic.map_or(&unlisted, |it| &file.mnemonics[it]);
        let is_own =
            |key: &str| mnemonic.is_some_and(|it| keys.get(&["mnemonics", it, key]).is_some());
        let mut given = listed(name).overridden_by(own, is_own);
        let own_cycles = given.cycles.map_or(cycles(name), i32::from);
        // A jump that takes longer reaches its target that much later.
        let delay = if is_own("taken") { 0 } else { own_cycles - cycles(name) };
        let is_dispatched = cause == Cause::Float;
        let lag = given.latency.take_if(|_| is_dispatched).map(|it| i32::from(it) - 1);
        let cause = given.cause.unwrap_or(cause);
        let latency = given.latency.or(listed("alu").latency).map_or(1, i32::from);
        // Only an extension's instruction ticks in a class that is chosen by what it does.
        let inferred = matches!(cause, Cause::Execute | Cause::DataMemory | Cause::Jump);
        let extra = keys.string_contents(&own_path("extra").unwrap_or(["timing", name, "extra"]));
        let extra = extra.filter(|span| !span.text().is_empty()).map(Expression);
        let class = Class {
            cycles: own_cycles,
            latency: latency.max(least_latency),
            loaded_latency: if name == "load" { &given } else { listed("load") }
                .latency
                .map_or(1, i32::from)
                .max(latency)
                .max(least_latency),
            base_latency: match name {
                "load" => listed("alu").latency.map_or(1, i32::from).max(least_latency),
                _ => latency.max(least_latency),
            },
            taken: (given.taken.map_or(cycles(name) + branch_penalty, i32::from) + delay)
                .max(own_cycles),
            redirects_from_decode: given.redirect == Stage::Decode,
            flush: given.flush,
            drains: given.drains,
            halts_access: given.halts_access,
            refetch: given.refetch,
            interruptible: given.interruptible,
            busy: given.busy.into(),
            is_dispatched,
            lag,
            cause,
            hold_cause: if inferred && extra.is_none() { Cause::Extension } else { cause },
            extra,
            taken_cause,
            branch_kind: match name {
                "branch" => Some(BranchKind::Conditional),
                "jump" => Some(BranchKind::Direct),
                "jump_register" => Some(BranchKind::Indirect),
                _ => None,
            },
        };
        (name.to_owned(), class)
    };
    Ok(causes.into_iter().map(class).collect())
}
