//! The memories for code and for data, each behind its cache if it has one.

use coresweep_machine::Core;
use coresweep_machine::core::{CacheKeys, Ram};
use coresweep_machine::timing::Cause;
use coresweep_sim::Tally;
use coresweep_workload::Measurement;

/// The cycles after a jump, in each of which a word is fetched in vain.
const AFTER_JUMPS: [Cause; 4] = [Cause::TakenBranch, Cause::Jump, Cause::Mispredict, Cause::Skip];

/// How large a memory is whose size the core does not give. None is smaller than the program needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizing {
    Usual,
    Fitted,
}

impl Sizing {
    /// The memory for code, and that for data.
    pub fn memories(self, core: &Core, run: &Measurement) -> [Ram; 2] {
        let needed = [run.code_bytes, run.table_bytes + run.variable_bytes + run.stack_bytes];
        let usual = if self == Sizing::Usual { Ram::USUAL_BYTES } else { 0 };
        let [code, data] = [0, 1].map(|side| {
            Ram::of_bytes(core.memory.sizes()[side].unwrap_or(usual).max(needed[side]))
        });
        [Ram { word_bits: 8.0 * f64::from(core.pipeline.fetch_bytes()), ..code }, data]
    }
}

/// What one word costs on the way to a memory.
pub(crate) struct Side {
    pub read_pj: f64,
    pub write_pj: f64,
    /// For each cycle that is lost to its cache.
    miss_pj: f64,
    pub leakage_uw: f64,
}

impl Side {
    pub fn new(memory: Ram, cache: Option<&CacheKeys>, wait: i32) -> Side {
        let Some(cache) = cache else {
            return Side {
                read_pj: memory.read_pj(),
                write_pj: memory.write_pj(),
                miss_pj: 0.0,
                leakage_uw: memory.leakage_uw(),
            };
        };
        let array = Ram { bits: 8.0 * f64::from(cache.bytes.get()), ..memory };
        // For its tags and its further ways, as fitted to CACTI's caches.
        let factor = 1.35 + 0.25 * f64::from(cache.ways.get().ilog2());
        let (read_pj, write_pj) = (factor * array.read_pj(), factor * array.write_pj());
        let words = (8.0 * f64::from(cache.line_bytes.get()) / memory.word_bits).ceil();
        let line_cycles = cache.fill_cycles(memory.word_bits as i32 / 8, wait).max(1);
        let miss_pj = words * (memory.read_pj() + write_pj) / f64::from(line_cycles);
        let write_pj = write_pj + if cache.write_through { memory.write_pj() } else { 0.0 };
        Side { read_pj, write_pj, miss_pj, leakage_uw: memory.leakage_uw() + array.leakage_uw() }
    }
}

/// What the cycles that were lost took in the two memories.
pub(crate) fn lost_pj(core: &Core, [code, data]: &[Side; 2], Tally { stalls, .. }: &Tally) -> f64 {
    let fetch_cycles =
        f64::from(core.pipeline.cycles_of("alu")) + f64::from(core.memory.pipeline_fetch_waits().0);
    let in_vain = AFTER_JUMPS.iter().map(|&cause| stalls[cause]).sum::<u64>() as f64 / fetch_cycles;
    code.read_pj * in_vain
        + code.miss_pj * stalls[Cause::InstructionCache] as f64
        + data.miss_pj * stalls[Cause::DataCache] as f64
}
