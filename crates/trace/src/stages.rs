//! Places each instruction in the stages of its pipeline.
//!
//! The timing function says when an instruction arrives, enters execute and leaves it, and the cause
//! of each cycle that it loses. The rest is drawn by convention: it enters an earlier stage as soon
//! as that is free, but after a jump or a late fetch only just in time; and it spends one cycle in
//! each later stage, unless it halts there. What is fetched and then dropped is not drawn.
//!
//! Invariant: no two instructions are in one stage in one cycle.

use coresweep_machine::timing::{Cause, Phase, Shape};
use coresweep_sim::observers::Executed;

/// From one cycle up to another. A run's first instruction is fetched before cycle 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch<T> {
    pub what: T,
    pub from: i64,
    pub to: i64,
}

/// One instruction's way through the pipeline.
#[derive(Clone, Debug)]
pub struct Passage {
    /// Its address, and the cycles that the ledger books to it.
    pub booked: Stretch<u32>,
    pub retires: bool,
    /// In order, each of one cycle or more, and without a gap.
    pub stages: Vec<Stretch<&'static str>>,
    /// All its booked cycles, but for the one in which it does its work if it retires.
    pub stalls: Vec<Stretch<Cause>>,
}

#[derive(Default)]
pub struct Stager {
    /// When the last instruction entered each stage up to execute.
    entered: Vec<i64>,
    /// Where its cycles ended, unless it sent the fetch elsewhere.
    goes_on_at: Option<u64>,
}

impl Passage {
    pub const EXECUTE: &str = "X";
}

impl Stager {
    pub fn place(&mut self, executed: &Executed) -> Passage {
        let (course, start) = (executed.course(), executed.start as i64);
        let Shape { front, back } = executed.sim.ledger.pipeline().shape();
        let end_of = |phase: Phase| {
            let delays = course.delays.iter().filter(|it| it.phase <= phase);
            let works = executed.retired && phase >= Phase::Execution;
            start + delays.map(|it| it.cycles as i64).sum::<i64>() + i64::from(works)
        };
        let [arrives, is_ready, leaves] =
            [Phase::Fetch, Phase::Operands, Phase::Execution].map(end_of);

        let (depth, follows) = (front.len(), self.goes_on_at == Some(executed.start));
        let enters = |stage: usize| match stage {
            // Without a stage for decoding, it waits for its operands in execute.
            _ if stage == depth => {
                if depth > 1 {
                    is_ready
                } else {
                    arrives
                }
            }
            _ if follows && (stage == 0 || arrives == start) => self.entered[stage + 1],
            0 => start - depth as i64,
            _ => arrives - (depth - stage) as i64,
        };
        self.entered = Vec::from_iter((0..=depth).map(enters));
        let is_redirected = executed.sim.record().outcome.jumped || leaves < executed.end as i64;
        self.goes_on_at = (!is_redirected).then_some(executed.end);

        let back = if executed.retired { back } else { &[] };
        let later = (1..=back.len() as i64).map(|stage| leaves + i64::from(course.halts) + stage);
        let edges = Vec::from_iter(self.entered.iter().copied().chain([leaves]).chain(later));
        let names = front.iter().chain([&Passage::EXECUTE]).chain(back);
        let stage = |(&what, at): (_, &[i64])| Stretch { what, from: at[0], to: at[1] };

        let (mut stalls, mut lost) = (Vec::<Stretch<Cause>>::new(), 0);
        for delay in &course.delays {
            let from =
                start + lost + i64::from(executed.retired && delay.phase >= Phase::Execution);
            let to = from + delay.cycles as i64;
            lost += to - from;
            match stalls.last_mut() {
                Some(last) if (last.what, last.to) == (delay.cause, from) => last.to = to,
                _ => stalls.push(Stretch { what: delay.cause, from, to }),
            }
        }
        Passage {
            booked: Stretch { what: executed.decoded.pc, from: start, to: executed.end as i64 },
            retires: executed.retired,
            stages: names.zip(edges.windows(2)).map(stage).collect(),
            stalls,
        }
    }
}
