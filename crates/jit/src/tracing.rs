//! Runs the program for the length of one trace, and compiles what it did.

use coresweep_sim::{Position, Sim, Stop};

use crate::cache::{Cache, Start};
use crate::exit::Finished;
use crate::extent::Copies;
use crate::record::{Recorded, Recorder};

pub struct Request {
    pub start: Start,
    /// It is in a tight loop.
    pub is_tight: bool,
    /// The instruction of its exit, if that has run already.
    pub finished: Option<Finished>,
}

/// Gives how many instructions it has tried to compile, and whether a trace has come of them.
pub fn trace(
    sim: &mut Sim,
    cache: &mut Cache,
    copies: &mut Copies,
    request: Request,
    cycle_limit: u64,
) -> Result<(u32, bool), Stop> {
    let Request { start, is_tight, finished } = request;
    let exits = cache.exits.len();
    let (mut extent, mut trace) =
        (copies.begin(start, is_tight), Recorder::new(sim, cache, start.exit()));
    let mut last = finished.map_or(Recorded::Plain, |it| trace.conclude(it));
    while let Recorded::Plain = last {
        let (sim, Position { pc, context, .. }) = (&*trace.sim, trace.sim.hart.position);
        let is_interrupt = matches!(start, Start::Interrupt(..)) && !trace.has_concluded;
        let is_ordinary = (is_interrupt || sim.ledger.cycles() < cycle_limit.min(sim.next_event()))
            && !sim.is_breakpoint(pc)
            && !trace.cache.is_stale(sim);
        let site = sim
            .code
            .find(pc, context)
            .filter(|&site| is_ordinary && copies.takes(&mut extent, &trace, site));
        last = site.map_or(Recorded::Refused, |site| trace.instruction(site, is_interrupt));
    }
    if let (Recorded::Refused, true) = (&last, trace.has_concluded) {
        last = trace.end();
    }
    let path = trace.into_path();
    let is_whole = matches!(last, Recorded::Last) && !cache.is_stale(sim);
    match is_whole {
        true => cache.install(sim, path, start, is_tight),
        false => cache.exits.truncate(exits),
    }
    if let Recorded::Spoilt(Some(stop)) = last { Err(stop) } else { Ok((extent.length, is_whole)) }
}
