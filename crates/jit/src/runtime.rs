//! What compiled code shares with Rust while it runs, and the calls that it can make.

use coresweep_machine::timing::BranchKind;

use crate::retime::{Retimer, Trace};

/// Read and written by compiled code at its address, which is why it is always boxed.
#[derive(Default)]
pub struct Mailbox {
    /// The cycle at which the budget is zero.
    pub deadline: u64,
    /// The address of the [`Retimer`].
    pub retimer: u64,
    /// The addresses of the `latest` lines of the two caches, and of the predictor's tables.
    pub instruction_lines: u64,
    pub data_lines: u64,
    pub counters: u64,
    pub targets: u64,
    /// On return: the key of the position that could not be entered, or the number of a bail-out.
    /// Keys are at least 2 to the power of 32.
    pub exit: u64,
    /// On return: the number of the region that ran last.
    pub region: u64,
}

const BRANCH_KINDS: [BranchKind; 3] =
    [BranchKind::Conditional, BranchKind::Direct, BranchKind::Indirect];

// Compiled code passes these the retimer that its caller has lent it for the whole run, and a trace
// that its compiler keeps alive. Every argument and result has 64 bits.

pub extern "C" fn retime(
    retimer: &mut Retimer,
    trace: &Trace,
    ending: u64,
    held: u64,
    fetches_differ: u64,
    data_differs: u64,
) -> u64 {
    retimer.whole(trace, ending as usize, held, [fetches_differ != 0, data_differs != 0])
}

/// There is a copy for each kind and direction, in which most of the predictor has folded away.
pub fn predictor(kind: BranchKind, jumps: bool) -> extern "C" fn(&mut Retimer, u64, u64) -> u64 {
    extern "C" fn predict<const KIND: usize, const JUMPS: bool>(
        retimer: &mut Retimer,
        pc: u64,
        target: u64,
    ) -> u64 {
        let Some(predictor) = &mut retimer.timing.predictor else { return 0 };
        predictor.resolve(pc as u32, BRANCH_KINDS[KIND], JUMPS, target as u32).into()
    }
    let copies = [
        [predict::<0, false>, predict::<0, true>],
        [predict::<1, false>, predict::<1, true>],
        [predict::<2, false>, predict::<2, true>],
    ];
    copies[BRANCH_KINDS.iter().position(|&it| it == kind).unwrap_or(0)][usize::from(jumps)]
}
