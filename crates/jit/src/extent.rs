//! Decides where a trace ends.
//!
//! A longer trace runs faster, but copies code that other traces have too. That pays in a tight
//! loop. Elsewhere a trace ends just after another path has joined it.

use coresweep_sim::SiteId;

use crate::cache::Start;
use crate::record::Recorder;

/// Of a whole path from a root, and of one trace.
const MOST_STEPS: u32 = 256;
const MOST_INSTS: usize = 4_000;
/// A loop is unrolled until it has this many instructions.
const UNROLLED: u32 = 64;
/// A trace seeks an end once it has so many instructions that are in so many traces already.
const MOST_COPIED: u32 = 32;
const FREE_COPIES: u32 = 4;
/// Two paths that have joined need about this many instructions to reach one state of the pipeline.
const SETTLING: u32 = 2;

/// For each site, how many traces it is in and the number of the last.
#[derive(Default)]
pub struct Copies {
    sites: Vec<(u32, u32)>,
    traces: u32,
}

/// Of the trace that is being recorded.
pub struct Extent {
    start: Start,
    is_tight: bool,
    pub length: u32,
    copied: u32,
    is_unrolling: bool,
    /// Its length at the first place that other paths lead to as well.
    joined_at: Option<u32>,
}

impl Copies {
    pub fn begin(&mut self, start: Start, is_tight: bool) -> Extent {
        self.traces += 1;
        Extent { start, is_tight, length: 0, copied: 0, is_unrolling: false, joined_at: None }
    }

    pub fn is_compiled(&self, site: SiteId) -> bool {
        self.sites.get(site.index()).is_some_and(|it| it.0 > 0)
    }

    /// Whether the trace should go on with the instruction that the hart is at.
    pub fn takes(&mut self, extent: &mut Extent, trace: &Recorder, site: SiteId) -> bool {
        if self.sites.len() <= site.index() {
            self.sites.resize(site.index() + 1, (0, 0));
        }
        let (copies, last_trace) = self.sites[site.index()];
        let is_repeated = last_trace == self.traces;
        if trace.has_concluded && extent.ends(trace, site, copies, is_repeated) {
            return false;
        }
        self.sites[site.index()] = (copies + u32::from(!is_repeated), self.traces);
        extent.length += 1;
        extent.copied += u32::from(copies >= FREE_COPIES && !is_repeated);
        true
    }
}

impl Extent {
    fn ends(&mut self, trace: &Recorder, site: SiteId, copies: u32, is_repeated: bool) -> bool {
        let (position, ledger, last) =
            (trace.sim.hart.position, &trace.sim.ledger, trace.sim.record());
        let (runs, has_jumped) = (ledger.runs(site), last.outcome.jumped);
        if trace.progress.steps >= MOST_STEPS || trace.cache.builder.insts.len() >= MOST_INSTS {
            return true;
        }
        if self.start == Start::Root(position) {
            self.is_unrolling = true;
            return self.length >= UNROLLED;
        }
        let is_cold = copies == 0 && runs == 0;
        let is_inner_loop = is_repeated && !self.is_unrolling;
        if is_cold || is_inner_loop || copies > 0 && trace.cache.roots.contains_key(&position) {
            return true;
        }
        if !self.is_tight && self.length > 0 && self.joined_at.is_none() {
            let from_here = last
                .step
                .map_or(0, |(before, _)| ledger.runs_with(before, |it| it.jumped == has_jumped));
            self.joined_at =
                (copies > 0 || runs > from_here + from_here / 8).then_some(self.length);
        }
        // A root within compiled code has to copy some, and best ends where other traces may end too.
        let is_side_trace = self.start.exit().is_some();
        let has_joined = self.joined_at.is_some_and(|at| self.length >= at + SETTLING);
        has_joined && (has_jumped || is_side_trace || copies == 0)
            || self.copied >= MOST_COPIED
                && (has_jumped || is_side_trace && self.copied >= 2 * MOST_COPIED)
    }
}
