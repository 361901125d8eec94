//! A line of text for each instruction.

use coresweep_ir::{Bits, StateId, StateKind};

use super::Executed;

pub const TRACE_HEADING: &str =
    "#    cycle address   instruction                        writes | stalls";

/// It begins with `cycle address`, like a trace that `compare` reads.
pub fn trace_line(executed: &Executed) -> String {
    let Executed { sim, decoded, issue, stalls, .. } = executed;
    let writes = [written_state(executed), stores(executed)].concat().join(" ");
    let stalls = stalls.iter().filter(|(_, cycles)| **cycles > 0);
    let stalls: Vec<String> = stalls.map(|(cause, cycles)| format!("{cause}={cycles}")).collect();
    let bar = if stalls.is_empty() { "" } else { " | " };
    let (pc, text) = (decoded.pc, sim.disassemble(decoded.pc));
    format!("{issue:>10} {pc:08x}  {text:<34} {writes}{bar}{}", stalls.join(" "))
        .trim_end()
        .to_owned()
}

/// What has changed, and the core's registers that were written even if they have not.
fn written_state(&Executed { sim, decoded, retired, old_slots, .. }: &Executed) -> Vec<String> {
    let isa = sim.isa();
    let declared: Vec<StateId> = isa.modules().iter().flat_map(|it| it.states.clone()).collect();
    let mut writes = Vec::new();
    for state in declared.into_iter().map(|id| &isa.layout()[id]) {
        for index in (0..state.length).filter(|&index| state.is_writable(index.into())) {
            let mut slots =
                (0..state.width.div_ceil(64)).map(|limb| state.slot(index, limb).index());
            let is_destination = match state.kind {
                StateKind::Registers { first_bit, .. } => {
                    decoded.flat.usage.writes.0 >> (first_bit + index) & 1 == 1
                }
                _ => false,
            };
            if is_destination && retired || slots.any(|at| old_slots[at] != sim.hart.slots[at]) {
                let subscript = if state.length > 1 { format!("[{index}]") } else { String::new() };
                writes.push(format!(
                    "{}{subscript}={}",
                    state.name,
                    state.get(&sim.hart.slots, index)
                ));
            }
        }
    }
    writes
}

fn stores(&Executed { sim, .. }: &Executed) -> Vec<String> {
    let stores = sim.record().transfers.iter().filter(|transfer| transfer.access.is_store);
    let describe = |store: &crate::Transfer| {
        let space = &sim.isa().layout()[store.access.space];
        let address = Bits::new(space.address_bits, store.address);
        format!("{}[{address}]={}", space.name, Bits::new(store.access.width, store.value))
    };
    stores.map(describe).collect()
}
