//! Notices a program that is certain never to get anywhere.
//!
//! Now and then a run is watched for a short while. If it comes back to the same state without
//! having changed memory, asked the time or called the host, it will do so for ever. The watches
//! begin at set cycles, so every engine stops at the same point.

use coresweep_ir::{Hold, Layout, Op, StateKind};
use coresweep_machine::timing::Cause;

use crate::{Decoded, Hart};

const FIRST_WATCH: u64 = 1 << 12;
const LONGEST_PAUSE: u64 = 1 << 28;
const MOST_WATCHED: u32 = 1 << 10;
/// Watching is slow, so a watch has at most one instruction for this many cycles so far.
const CYCLES_FOR_EACH_WATCHED: u64 = 256;

#[derive(Clone)]
pub struct HangWatch {
    /// Every instruction that begins in this cycle or later must be shown to [`HangWatch::has_hung`].
    pub due: u64,
    watched: u32,
    /// The address, context and state at some earlier instruction of this watch.
    remembered: (u32, u64, Vec<u64>),
}

impl Default for HangWatch {
    fn default() -> HangWatch {
        HangWatch { due: FIRST_WATCH, watched: 0, remembered: Default::default() }
    }
}

impl HangWatch {
    #[cold]
    pub fn has_hung(&mut self, hart: &Hart, made_progress: bool, now: u64) -> bool {
        let has_lasted = u64::from(self.watched) > now / CYCLES_FOR_EACH_WATCHED;
        if made_progress || has_lasted || self.watched == MOST_WATCHED {
            (self.due, self.watched) = (now.saturating_add(now.min(LONGEST_PAUSE)), 0);
            return false;
        }
        let (pc, context, state) = (hart.position.pc, hart.position.context, hart.state_slots());
        let (old_pc, old_context, old_state) = &self.remembered;
        // These counts only ever grow, and no program can read them.
        let is_count =
            |slot| slot == Layout::UNIT_CYCLES.index() || hart.isa.log_slots().contains(&slot);
        let is_same = |slot: usize| state[slot] == old_state[slot] || is_count(slot);
        if self.watched > 0
            && (pc, context) == (*old_pc, *old_context)
            && (0..state.len()).all(is_same)
        {
            return true;
        }
        // Brent's method: remembering at powers of two finds any cycle, wherever it begins.
        self.watched += 1;
        if self.watched.is_power_of_two() {
            self.remembered = (pc, context, state.to_vec());
        }
        false
    }
}

/// Whether an instruction asks the time just to sleep or to set the alarm, as `wfi` and `mret` do.
/// The program then learns nothing of it.
pub fn only_schedules(decoded: &Decoded, hart: &Hart) -> bool {
    let ops = &decoded.flat.ops;
    let states = hart.isa.layout().states().map(|(_, state)| state);
    let mut files = states.filter(|state| matches!(state.kind, StateKind::Registers { .. }));
    let writes_register = files.any(|file| {
        let slots = file.slot(0, 0).index()..file.slot(file.length, 0).index();
        ops.iter().filter_map(Op::destination).any(|slot| slots.contains(&slot.index()))
    });
    let sleeps = decoded.cause_of(Hold::Latency) == Cause::Sleep;
    !writes_register && (sleeps || ops.iter().any(|op| matches!(op, Op::Alarm { .. })))
}
