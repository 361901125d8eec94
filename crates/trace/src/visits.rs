//! Whether a run is inside a function: from each entry until that returns.
//!
//! Most functions return as the calling convention says, which a breakpoint can tell. Handlers and
//! millicode do not, so their return is only seen by watching each instruction.

use std::collections::BTreeSet;

use coresweep_sim::Sim;
use coresweep_sim::observers::Executed;
use coresweep_workload::Call;

use crate::{Flow, Flows};

/// A function that has run for so many instructions is taken to be an ordinary one.
const LONGEST_HANDLER: u64 = 100_000;

struct Visit {
    task: usize,
    call: Option<Call>,
    /// None once some instructions have not been seen.
    watched: Option<Watched>,
}

#[derive(Default)]
struct Watched {
    instructions: u64,
    /// Those that have begun since the entry, and not ended.
    calls: u64,
    traps: u64,
}

pub struct Visits {
    entries: Vec<u32>,
    /// Where a run has to stop. None is forgotten, since a change of stops drops compiled code.
    pub marks: BTreeSet<u32>,
    /// At most one for each task.
    open: Vec<Visit>,
    /// The function has shown that breakpoints are enough to follow it.
    pub is_ordinary: bool,
    flows: Flows,
}

impl Visits {
    pub fn new(entries: Vec<u32>) -> Visits {
        let marks = entries.iter().copied().collect();
        Visits { entries, marks, open: Vec::new(), is_ordinary: false, flows: Flows::default() }
    }

    pub fn is_inside(&self) -> bool {
        !self.open.is_empty()
    }

    /// The next instructions will not be seen.
    pub fn look_away(&mut self) {
        self.open.iter_mut().for_each(|it| it.watched = None);
        self.flows = Flows::default();
    }

    /// Before an instruction. It must be asked at least at each of the marks.
    pub fn notice(&mut self, sim: &Sim) {
        let before = self.open.len();
        self.open.retain(|it| !it.call.is_some_and(|call| call.has_returned(sim)));
        self.is_ordinary |= self.open.len() < before;
        if self.entries.contains(&sim.pc()) && self.open.iter().all(|it| it.task != sim.task()) {
            let call = Call::entered(sim);
            self.marks.extend(call.map(|it| it.return_address));
            self.open.push(Visit { task: sim.task(), call, watched: Some(Watched::default()) });
        }
    }

    pub fn see(&mut self, executed: &Executed) {
        let (sim, flow) = (executed.sim, self.flows.of(executed));
        let is_return = flow == Flow::Indirect && {
            let target = sim.program().function_start(sim.pc());
            target != sim.program().function_start(executed.decoded.pc) && target != Some(sim.pc())
        };
        self.open.retain_mut(|visit| {
            let is_usual_end = visit.call.is_some_and(|it| it.has_returned(sim));
            let Some(watched) = visit.watched.as_mut().filter(|_| !is_usual_end) else {
                return true;
            };
            watched.instructions += 1;
            self.is_ordinary |= watched.instructions > LONGEST_HANDLER;
            let is_own = watched.traps == 0 && visit.task == sim.task();
            let (depth, change) = match flow {
                Flow::Trap | Flow::Interrupt => (&mut watched.traps, 1),
                Flow::TrapReturn => (&mut watched.traps, -1),
                Flow::Call if is_own => (&mut watched.calls, 1),
                _ if is_own && is_return => (&mut watched.calls, -1),
                _ => return true,
            };
            depth.checked_add_signed(change).map(|now| *depth = now).is_some()
        });
        self.notice(sim);
    }
}
