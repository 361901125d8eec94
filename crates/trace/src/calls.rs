//! The calls that are open at each instruction. Each task has its own.
//!
//! A return is an indirect jump to where a call came from. One into the middle of a function that
//! has a call open, as `longjmp` makes, ends all calls down to that.

use std::mem;

use coresweep_sim::Sim;
use coresweep_sim::observers::Executed;

use crate::{Flow, Flows};

/// A program with more calls open is taken never to return from them.
const MOST_FRAMES: usize = 1 << 20;
/// One jump ends no more calls than this.
const MOST_UNWOUND: usize = 1024;
const MOST_WAITING: usize = 256;

/// A call, trap or interrupt that has not returned.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The start of the function that it came from.
    pub caller: Option<u32>,
    pub flow: Flow,
    /// A trap handler may return to either.
    returns_to: [u32; 2],
    stack_height: u32,
}

/// How control has come to an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arrival {
    /// By a call, a trap or an interrupt, or as the first of all.
    #[default]
    Called,
    /// By a jump to the start of its function.
    Entered,
    /// By a return from a trap that never came, as a task or a lower mode is started.
    Launched,
    Otherwise,
}

/// The cycles of one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Stint {
    /// Its start, if it has a symbol.
    pub function: Option<u32>,
    pub arrival: Arrival,
    pub start: u64,
    pub end: u64,
    pub counts: bool,
}

#[derive(Default)]
pub struct Calls {
    flows: Flows,
    /// By task.
    frames: Vec<Vec<Frame>>,
    /// Those whose task is not known yet.
    waiting: Vec<Stint>,
    arrival: Arrival,
}

impl Calls {
    /// Shows `listener` each instruction with its task and its frames, now or soon. From one of a
    /// task to its next, either one frame is added or some are removed.
    #[inline]
    pub fn observe(
        &mut self,
        executed: &Executed,
        counts: bool,
        listener: impl FnMut(usize, &[Frame], &Stint),
    ) -> Flow {
        let &Executed { sim, decoded, start, end, .. } = executed;
        let (function, flow) = (sim.program().function_start(decoded.pc), self.flows.of(executed));
        let arrival = mem::replace(&mut self.arrival, Arrival::Otherwise);
        self.waiting.push(Stint { function, arrival, start, end, counts });
        if flow == Flow::Onward && sim.is_between_tasks() && self.waiting.len() < MOST_WAITING {
            return flow;
        }
        let frames = self.settle(sim, listener);
        match flow {
            Flow::Onward => {}
            Flow::Call | Flow::Trap | Flow::Interrupt => {
                let again = if flow == Flow::Call { decoded.next_pc } else { decoded.pc };
                let (returns_to, stack_height) = ([decoded.next_pc, again], sim.stack_height());
                if frames.len() < MOST_FRAMES {
                    frames.push(Frame { caller: function, flow, returns_to, stack_height });
                }
                self.arrival = Arrival::Called;
            }
            Flow::Direct | Flow::Indirect | Flow::TrapReturn => {
                let target = sim.program().function_start(sim.pc());
                match returned_to(frames, flow, [function, target], sim) {
                    Some(depth) => frames.truncate(depth),
                    None if flow == Flow::TrapReturn && target != function => {
                        self.arrival = Arrival::Launched
                    }
                    None if target == Some(sim.pc()) && target != function => {
                        self.arrival = Arrival::Entered
                    }
                    None => {}
                }
            }
        }
        flow
    }

    /// Gives the waiting instructions to the running task.
    #[inline]
    fn settle(
        &mut self,
        sim: &Sim,
        mut listener: impl FnMut(usize, &[Frame], &Stint),
    ) -> &mut Vec<Frame> {
        let task = sim.task();
        self.frames.resize_with(self.frames.len().max(task + 1), Vec::new);
        let frames = &mut self.frames[task];
        self.waiting.drain(..).for_each(|stint| listener(task, frames, &stint));
        frames
    }

    pub fn finish(mut self, sim: &Sim, listener: impl FnMut(usize, &[Frame], &Stint)) {
        self.settle(sim, listener);
    }
}

/// How many frames are left, if a jump from one function to another ends any.
fn returned_to(
    frames: &[Frame],
    flow: Flow,
    [from, to]: [Option<u32>; 2],
    sim: &Sim,
) -> Option<usize> {
    if flow == Flow::Direct {
        return None;
    }
    let below = frames.len().saturating_sub(MOST_UNWOUND);
    let last = |is_it: &dyn Fn(&Frame) -> bool| frames[below..].iter().rposition(is_it);
    let is_within = from == to && from.is_some();
    // In a recursive function, a case of a `switch` may begin where a call of itself returns to.
    let is_return = |it: &Frame| {
        it.returns_to.contains(&sim.pc()) && !(is_within && sim.stack_height() < it.stack_height)
    };
    let is_into_middle = from != to && to.is_some_and(|start| start != sim.pc());
    let depth = last(&|it| flow == Flow::TrapReturn && it.flow != Flow::Call)
        .or_else(|| last(&is_return))
        .or_else(|| last(&|it| is_into_middle && it.caller == to))?;
    Some(below + depth)
}
