//! Decides how many cycles must be left for a block to be entered.
//!
//! No instruction may begin once the budget is spent; the last may begin with one cycle left,
//! whatever it then costs. A block's lead also covers some of the blocks after it, so that the
//! edges to those need no check.

use coresweep_sim::{Ledger, Position, Sim};
use rustc_hash::FxHashMap;

use super::{Block, Instruction, Way, fixed_hold};

/// The reference engine runs about this many cycles before each interrupt and each limit.
const MOST_SHARED_LEAD: u64 = 80;

pub fn assign(sim: &Sim, blocks: &mut [Block], numbers: &FxHashMap<Position, usize>) {
    let cycles = |instruction: &Instruction, way: &Way| {
        fixed_hold(&sim.code[instruction.site])
            + sim.ledger[way.step].cycles
            + way.surcharge_cycles()
    };
    for number in (0..blocks.len()).rev() {
        let (last, block) = (blocks[number].last(), &blocks[number]);
        let others = &block.instructions[..block.instructions.len() - 1];
        let before_last: u64 = others.iter().map(|it| cycles(it, it.ways.all()[0])).sum();
        let own = before_last + others.iter().map(|it| most_delay(sim, it)).sum::<u64>();
        let mut lead = own;
        for way in last.ways.all() {
            let later = way.successors().filter_map(|next| numbers.get(&next));
            for &next in later.filter(|&&next| next > number) {
                let shared = before_last + cycles(last, way) + blocks[next].lead;
                lead = if shared <= MOST_SHARED_LEAD { lead.max(shared) } else { lead };
            }
        }
        blocks[number].lead = lead;
    }
}

/// The most by which an instruction's fetch and accesses can delay the instructions after it.
fn most_delay(sim: &Sim, instruction: &Instruction) -> u64 {
    let (timing, facts) = (&sim.around.timing, &sim.code[instruction.site].facts);
    let fetch =
        timing.instruction_cache.iter().map(|it| it.longest(facts.address, facts.length.into()));
    let lengths = instruction.reaches.iter().map(|reach| reach.member.access.width / 8);
    let accesses = lengths.filter_map(|length| Some(timing.data.as_ref()?.longest(length)));
    match fetch.chain(accesses).map(u64::from).sum() {
        0 => 0,
        held => held + most_aftermath(&sim.ledger),
    }
}

/// A hold leaves another state, which may cost the time that the pipeline takes to settle.
fn most_aftermath(ledger: &Ledger) -> u64 {
    2 * u64::from(ledger.saturation())
}
