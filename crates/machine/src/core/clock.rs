//! A core's clock period: the one that its file states, or that its structure needs.
//!
//! The delays are in picoseconds, synthesised from `results/validation/core_parts.v`.

use super::Trust;
use super::storage::Ram;
use super::structure::Structure;
use coresweep_core_file::cost_keys::ClockKeys;
use coresweep_core_file::{PipelineKeys, PipelineKind};

/// From an operand register, past a unit, into the register file. Reading that file doubles it.
const AROUND_UNIT: u32 = 243;
const ADDER: f64 = 1430.0;
const ALIGNER: f64 = 252.0;
/// Decoding in the cycle of execution. It is what Ibex's longest path has beyond its multiplier.
const DECODER: f64 = 650.0;
/// A multiplier that takes more cycles than this keeps its factors and its product in registers.
const MOST_PASSES: i32 = 8;

#[derive(Clone, Debug)]
pub struct Clock {
    pub period_ps: u32,
    /// What the core's own operand and write-back logic adds to a path through an extension.
    pub overhead_ps: u32,
    /// How far into its cycle a load's data arrives. The core's own loads always have time.
    pub load_ps: u32,
    /// Through its adder and through its multiplier, for an extension that borrows them.
    /// None if no path leads through.
    pub lent_ps: [Option<u32>; 2],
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
            lent_ps: [None; 2],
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
        let arrival = access_ps(now)[1] / load_stages(now).max(1.0) + ALIGNER;
        // The core's own instructions take these paths within its period.
        let longest = clock.period_ps.saturating_sub(clock.overhead_ps);
        let within = |path: f64| (path.round() as u32).min(longest);
        let is_open = now.class("mul").cycles <= MOST_PASSES;
        clock.load_ps = within(arrival);
        clock.lent_ps = [Some(within(ADDER)), multiplier_ps(now).filter(|_| is_open).map(within)];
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

/// Of the nearest memory for instructions, and of that for data.
fn access_ps(core: &Structure) -> [f64; 2] {
    let (caches, sizes) = (core.core.memory.present_caches(), core.core.memory.sizes());
    [0, 1].map(|side| {
        let cache = caches[side].map(|it| it.bytes.get().unsigned_abs().into());
        Ram::of_bytes(cache.or(sizes[side]).unwrap_or(Ram::USUAL_BYTES)).access_ps()
    })
}

fn cycles(core: &Structure, class: &str) -> Option<f64> {
    core.unit(class).map(|it| f64::from(it.cycles + it.latency - 1) + core.extra(class).worst)
}

fn multiplier_ps(core: &Structure) -> Option<f64> {
    let low_word = cycles(core, "mul").map(|cycles| 2.0 * cycles);
    let passes = low_word.into_iter().chain(cycles(core, "mulh")).reduce(f64::min);
    passes.map(|passes| 1580.0 + 1328.0 / passes)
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
    let multiplier = multiplier_ps(core).map_or(0.0, execute);
    // Two of its cycles are for the signs, and each bit of the quotient is one subtraction.
    let bits = cycles(core, "div").map(|cycles| (32.0 / (cycles - 2.0).max(1.0)).max(1.0));
    let divider = bits.map_or(0.0, |bits| execute(182.0 + 1655.0 * bits));

    let [fetch_ps, load_ps] = access_ps(core);
    let has_write_back_stage = rules.writeback_latency.get() > core.class("load").latency;
    let load = match load_stages(core) {
        0.0 => execute(ADDER + load_ps + ALIGNER),
        stages => load_ps / stages + ALIGNER + f64::from(!has_write_back_stage) * around,
    };
    let penalty = core.class("branch").taken - core.class("branch").cycles;
    let stages = if core.is_overlapped() { (penalty - 1).max(1) } else { 1 };
    let fetch = fetch_ps / f64::from(stages) + ALIGNER;
    // A branch without a penalty is resolved, and its target fetched, within one cycle.
    let branch = core.unit("branch").filter(|it| it.taken == 1 && rules.early.condition.get() < 1);
    let [instructions, data] = core.core.memory.present_caches();
    let program_ps =
        Ram::of_bytes(core.core.memory.sizes()[0].unwrap_or(Ram::USUAL_BYTES)).access_ps();
    [
        ("adder", execute(ADDER)),
        ("multiplier", multiplier),
        ("divider", divider),
        ("branches", branch.map_or(0.0, |_| execute(ADDER) + program_ps)),
        ("loads", if data.is_none() { load } else { 0.0 }),
        ("fetch", if instructions.is_none() { fetch } else { 0.0 }),
        ("data cache", data.map_or(0.0, |_| load)),
        ("instruction cache", instructions.map_or(0.0, |_| fetch)),
    ]
}
