//! A line of text for each instruction.

use std::io::{self, Write};
use std::ops::Range;

use coresweep_ir::{Bits, StateId, StateKind};
use coresweep_sim::observers::Executed;
use coresweep_sim::{Sim, Transfer};

use crate::sink::Sink;

const HEADING: &str = "#    cycle address   instruction                        writes | stalls";

pub struct Text<'a> {
    out: &'a mut dyn Write,
    cycles: Range<u64>,
}

impl<'a> Text<'a> {
    pub fn new(out: &'a mut dyn Write, cycles: Range<u64>) -> io::Result<Text<'a>> {
        writeln!(out, "{HEADING}")?;
        Ok(Text { out, cycles })
    }
}

impl Sink for Text<'_> {
    /// A line begins with `cycle address`, like a trace that `compare` reads.
    fn see(&mut self, executed: &Executed, is_inside: bool) -> io::Result<()> {
        let (issue, pc) = (executed.issue, executed.decoded.pc);
        if !is_inside || !self.cycles.contains(&issue) {
            return Ok(());
        }
        let (text, writes, stalls) =
            (executed.sim.disassemble(pc), writes(executed), stalls(executed));
        let line = format!("{issue:>10} {pc:08x}  {text:<34} {writes}{stalls}");
        writeln!(self.out, "{}", line.trim_end())
    }

    fn finish(&mut self, _: &mut Sim) -> io::Result<()> {
        Ok(())
    }
}

pub fn writes(executed: &Executed) -> String {
    [written_state(executed), stores(executed)].concat().join(" ")
}

/// Such as ` | load_use=1 jump=2`, or nothing.
pub fn stalls(executed: &Executed) -> String {
    let stalls = executed.stalls.iter().filter(|(_, cycles)| **cycles > 0);
    let stalls = String::from_iter(stalls.map(|(cause, cycles)| format!(" {cause}={cycles}")));
    if stalls.is_empty() { stalls } else { format!(" |{stalls}") }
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
    let describe = |store: &Transfer| {
        let space = &sim.isa().layout()[store.access.space];
        let address = Bits::new(space.address_bits, store.address);
        format!("{}[{address}]={}", space.name, Bits::new(store.access.width, store.value))
    };
    stores.map(describe).collect()
}
