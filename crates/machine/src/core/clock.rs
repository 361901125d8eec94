//! A core's clock period: the one that its file states, or that its structure needs.
//!
//! The delays are in picoseconds, synthesised from `results/validation/core_parts.v`.

use super::Trust;
use super::storage::access_ps;
use super::structure::Structure;
use coresweep_core_file::cost_keys::ClockKeys;
use coresweep_core_file::{CacheKeys, PipelineKeys, PipelineKind};

/// From an operand register, past a unit, into the register file. Reading that file doubles it.
const AROUND_UNIT: u32 = 243;
const ADDER: f64 = 1430.0;
const ALIGNER: f64 = 252.0;
/// Decoding in the cycle of execution. It is what Ibex's longest path has beyond its multiplier.
const DECODER: f64 = 650.0;
/// The size that is taken for memory outside the core.
const MEMORY_BYTES: i32 = 32 << 10;

#[derive(Clone, Debug)]
pub struct Clock {
    pub period_ps: u32,
    /// What the core's own operand and write-back logic adds to a path through an extension.
    pub overhead_ps: u32,
    /// How far into its cycle a load's data arrives. The core's own loads always have time.
    pub load_ps: u32,
    pub trust: Trust,
    pub source: String,
}

impl Clock {
    /// The part of the overhead that loaded data pays too, as it is not read from a register.
    pub fn write_back_ps(&self) -> u32 {
        self.overhead_ps.min(AROUND_UNIT)
    }

    /// As the file gives it. A period that it does not give is 0 until [`Clock::follow`].
    pub(super) fn stated(keys: &ClockKeys, rules: &PipelineKeys) -> Clock {
        let usual = AROUND_UNIT * (1 + u32::from(is_shallow(rules)));
        Clock {
            period_ps: keys.period_ps.map_or(0, |it| it.get().unsigned_abs()),
            overhead_ps: keys.overhead_ps.map_or(usual, |it| it.get().unsigned_abs()),
            load_ps: 0,
            trust: keys.trust,
            source: keys.source.clone(),
        }
    }

    /// The clock of `now`. Its stated period, if it has one, is that of `then`, or else its own.
    pub(crate) fn follow(now: &Structure, then: Option<&Structure>) -> Clock {
        let mut clock = now.core.clock.clone();
        let stated = f64::from(clock.period_ps);
        if clock.period_ps == 0 {
            let (name, period) = longest(paths(now));
            clock.source = format!("the path through its {name}");
            (clock.period_ps, clock.trust) = (period.round() as u32, Trust::Estimated);
        } else if let Some(then) = then {
            let before = paths(then);
            let scale = (stated / longest(before).1).max(1.0);
            // No path was longer than the period. Which was second is unknown, so it never falls.
            let grown = |((name, now), (_, then)): (Path, Path)| {
                (name, (scale * then).min(stated) + scale * (now - then).max(0.0))
            };
            let (name, period) = longest(paths(now).into_iter().zip(before).map(grown));
            if period > stated {
                clock.period_ps = period.round() as u32;
                clock.source += &format!("; lengthened since by its {name}");
            }
            clock.trust = Trust::Estimated;
        }
        let cache = now.core.memory.present_caches()[1];
        let access = access_ps(cache.map_or(MEMORY_BYTES, |it| it.bytes.get()));
        let arrival = (access / load_stages(now).max(1.0) + ALIGNER).round() as u32;
        clock.load_ps = arrival.min(clock.period_ps.saturating_sub(clock.overhead_ps));
        clock
    }
}

type Path = (&'static str, f64);

fn longest(paths: impl IntoIterator<Item = Path>) -> Path {
    paths.into_iter().fold(("", 0.0), |most, path| if path.1 > most.1 { path } else { most })
}

/// It decodes, reads its registers and executes in one cycle.
fn is_shallow(rules: &PipelineKeys) -> bool {
    rules.kind == PipelineKind::Overlapped
        && !rules.decode_stage
        && rules.writeback_latency.get() <= 2
}

/// How many cycles a load leaves to the memory, after the one that forms its address.
fn load_stages(core: &Structure) -> f64 {
    let load = core.class("load");
    let stages = load.cycles + load.latency - 2;
    f64::from(if core.is_overlapped() { stages } else { stages.min(1) })
}

/// The paths that can set the period. One that the core lacks is 0.
fn paths(core: &Structure) -> [Path; 8] {
    let pipeline = &core.core.pipeline;
    let (rules, around) = (&pipeline.rules, f64::from(AROUND_UNIT));
    // Without a buffer, an instruction is cut from its words on the way to being used.
    let is_unbuffered = core.is_overlapped() && pipeline.fetch.buffer_words.get() == 0;
    let execute = |unit: f64| {
        unit + around
            + f64::from(is_shallow(rules)) * (around + DECODER)
            + f64::from(is_unbuffered) * ALIGNER
    };
    let cycles = |name: &str| {
        core.unit(name).map(|it| f64::from(it.cycles + it.latency - 1) + core.extra(name).worst)
    };
    let low_word = cycles("mul").map(|cycles| 2.0 * cycles);
    let passes = low_word.into_iter().chain(cycles("mulh")).reduce(f64::min);
    let multiplier = passes.map_or(0.0, |passes| execute(1580.0 + 1328.0 / passes));
    // Two of its cycles are for the signs, and each bit of the quotient is one subtraction.
    let bits = cycles("div").map(|cycles| (32.0 / (cycles - 2.0).max(1.0)).max(1.0));
    let divider = bits.map_or(0.0, |bits| execute(182.0 + 1655.0 * bits));

    let load = |bytes: i32| {
        let has_write_back_stage = rules.writeback_latency.get() > core.class("load").latency;
        match load_stages(core) {
            0.0 => execute(ADDER + access_ps(bytes) + ALIGNER),
            stages => {
                access_ps(bytes) / stages + ALIGNER + f64::from(!has_write_back_stage) * around
            }
        }
    };
    let fetch = |bytes: i32| {
        let branch = core.class("branch");
        let stages =
            if core.is_overlapped() { (branch.taken - branch.cycles - 1).max(1) } else { 1 };
        access_ps(bytes) / f64::from(stages) + ALIGNER
    };
    // A branch without a penalty is resolved, and its target fetched, within one cycle.
    let branch = core.unit("branch").filter(|it| it.taken == 1 && rules.early.condition.get() < 1);
    let size = |cache: Option<&CacheKeys>| cache.map(|it| it.bytes.get());
    let [instructions, data] = core.core.memory.present_caches().map(size);
    [
        ("adder", execute(ADDER)),
        ("multiplier", multiplier),
        ("divider", divider),
        ("branches", branch.map_or(0.0, |_| execute(ADDER) + access_ps(MEMORY_BYTES))),
        ("loads", if data.is_none() { load(MEMORY_BYTES) } else { 0.0 }),
        ("fetch", if instructions.is_none() { fetch(MEMORY_BYTES) } else { 0.0 }),
        ("data cache", data.map_or(0.0, load)),
        ("instruction cache", instructions.map_or(0.0, fetch)),
    ]
}
