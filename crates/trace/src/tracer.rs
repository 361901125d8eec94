//! Takes a run to its end: on the reference engine where it is traced, and on its own elsewhere.

use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;

use coresweep_sim::{Sim, Stop};
use coresweep_source::{Error, Result};
use coresweep_workload::{Run, code_entries};

use crate::kanata::Kanata;
use crate::perfetto::Perfetto;
use crate::sink::Sink;
use crate::text::Text;
use crate::visits::Visits;
use crate::waveform::{Scope, Waveform, scopes};
use crate::{Format, Request};

/// Watching begins this long before the range, to see what is under way at its start.
const LEAD_CYCLES: u64 = 1 << 14;
/// It is decided anew after so many whether to go on watching.
const SLICE_CYCLES: u64 = 256;

/// For one run.
pub struct Tracer<'a> {
    request: &'a Request,
    visits: Option<Visits>,
    scopes: Vec<Scope>,
}

pub struct Traced {
    pub stop: Stop,
    /// No instruction was within the limits.
    pub is_empty: bool,
}

impl<'a> Tracer<'a> {
    /// Refuses a name that the program or the machine does not have.
    pub fn new(request: &'a Request, sim: &Sim) -> Result<Tracer<'a>> {
        let entries = request.function.as_ref().map(|name| code_entries(sim.program(), name));
        let visits = entries.transpose()?.map(Visits::new);
        Ok(Tracer { request, visits, scopes: scopes(sim.isa(), &request.units)? })
    }

    pub fn record(mut self, run: &mut Run, out: &mut dyn Write) -> io::Result<Traced> {
        let (request, cycles) = (self.request, self.request.cycles.clone());
        let mut sink: Box<dyn Sink> = match request.format {
            Format::Text => Box::new(Text::new(out, cycles)?),
            Format::Kanata => Box::new(Kanata::new(out, cycles)?),
            Format::Perfetto => Box::new(Perfetto::new(out, request, run.sim())?),
            Format::Vcd => Box::new(Waveform::new(out, request, &self.scopes, run.sim().isa())?),
        };
        let traced = self.drive(run, &mut *sink)?;
        sink.finish(run.sim_mut())?;
        Ok(traced)
    }

    fn drive(&mut self, run: &mut Run, sink: &mut dyn Sink) -> io::Result<Traced> {
        let (Request { cycles, format, .. }, visits) = (self.request, &mut self.visits);
        let near = cycles.start.saturating_sub(LEAD_CYCLES);
        let (mut is_empty, mut is_past, mut failure, mut marks) = (true, false, None, 0);
        // Devices catch up only when the next instruction begins, so one past the range is seen too.
        while !is_past {
            let now = run.sim().ledger.cycles();
            if let Some(visits) = visits {
                visits.notice(run.sim());
                if std::mem::replace(&mut marks, visits.marks.len()) != marks {
                    run.set_breakpoints(visits.marks.iter().copied());
                }
            }
            let has_waves = *format == Format::Vcd && now >= near;
            run.sim_mut().time_changes(has_waves);
            let is_watched = match visits {
                Some(it) => has_waves || it.is_inside() && (now >= near || !it.is_ordinary),
                None => now >= near,
            };
            let limit = match is_watched {
                true => now + SLICE_CYCLES,
                false if now < near => near,
                false if now < cycles.end => cycles.end,
                false => break,
            };
            let stop = if is_watched {
                run.observe_until(limit, |executed, _| {
                    let is_inside = visits.as_ref().is_none_or(Visits::is_inside);
                    visits.iter_mut().for_each(|it| it.see(executed));
                    is_past |= executed.start >= cycles.end;
                    is_empty &= !(is_inside && executed.end > cycles.start && !is_past);
                    failure = (now >= near).then(|| sink.see(executed, is_inside).err()).flatten();
                    failure.as_ref().map(|_| Stop::Fault(Error::consequence()))
                })
            } else {
                visits.iter_mut().for_each(Visits::look_away);
                run.resume(limit)
            };
            if let Some(failure) = failure {
                return Err(failure);
            } else if !goes_on(run, &stop, limit) {
                return Ok(Traced { stop, is_empty });
            }
        }
        run.sim_mut().time_changes(false);
        run.set_breakpoints([]);
        Ok(Traced { stop: run.resume(u64::MAX), is_empty })
    }
}

/// Whether a run has only paused: at a breakpoint, or at the limit that it was given.
pub fn goes_on(run: &mut Run, stop: &Stop, limit: u64) -> bool {
    match stop {
        Stop::Breakpoint => !run.interrupter().load(Relaxed),
        Stop::CycleLimit => (limit..run.max_cycles()).contains(&run.sim().ledger.cycles()),
        Stop::Exit(_) | Stop::Fault(_) => false,
    }
}
