//! How much heap a program has used.

use coresweep_sim::Sim;
use coresweep_spec::Isa;

const PAGE_BYTES: u32 = 4096;
/// A heap is taken to end before so many pages of zeros.
const GAP_PAGES: u32 = 256;

/// What it has asked the host for, and what it has written of a heap that its link script gives it.
pub fn bytes(sim: &Sim) -> u64 {
    u64::from(sim.host().peak_heap_bytes()) + u64::from(linked_bytes(sim).unwrap_or(0))
}

fn linked_bytes(sim: &Sim) -> Option<u32> {
    let address = |name: &str| Some(sim.program().symbol(name)?.address);
    let (start, end) = (address("malloc").and(address("__heap_start"))?, address("__heap_end")?);
    let mut used = start;
    for page in (start..end).step_by(PAGE_BYTES as usize) {
        let bytes = sim.hart.read(Isa::CODE, page, PAGE_BYTES.min(end - page));
        let Some(bytes) = bytes.filter(|_| page - used < GAP_PAGES * PAGE_BYTES) else { break };
        used = bytes.iter().rposition(|&it| it != 0).map_or(used, |last| page + last as u32 + 1);
    }
    Some(used - start)
}
