//! A timeline in the JSON trace event format, which Perfetto opens. Each task, each unit, the
//! handlers and sleep are threads of one process.
//!
//! Invariant: the slices of a thread nest, and its events are written in the order of their times.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::mem;

use coresweep_machine::timing::Cause;
use coresweep_program::Program;
use coresweep_sim::Sim;
use coresweep_sim::observers::Executed;
use serde_json::json;

use crate::sink::Sink;
use crate::units::{Turn, Units};
use crate::{Calls, Flow, Frame, Request, Stint};

/// Deeper slices are left out.
const MOST_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Thread {
    Task(usize),
    Handlers,
    Sleep,
    Unit(usize),
}

impl Thread {
    /// Perfetto lists threads by their numbers. That of the process is 1, and there are fewer than 2,000 tasks.
    fn id(self) -> usize {
        match self {
            Thread::Task(task) => 2 + task,
            Thread::Handlers => 2000,
            Thread::Sleep => 2001,
            Thread::Unit(unit) => 2002 + unit,
        }
    }
}

#[derive(Default)]
struct Track {
    has_events: bool,
    /// The open slices, each with its first cycle. One is written once it is known to reach the range.
    open: Vec<(String, u64)>,
    written: usize,
}

/// Nested slices, cut to the range of cycles.
struct Slices<'a> {
    request: &'a Request,
    tracks: BTreeMap<Thread, Track>,
    text: String,
}

/// The functions whose slices are open.
#[derive(Default)]
struct Functions {
    task: usize,
    open: Vec<Option<u32>>,
    until: u64,
}

pub struct Perfetto<'a> {
    out: &'a mut dyn Write,
    slices: Slices<'a>,
    /// None outside the function.
    calls: Option<Calls>,
    functions: Functions,
    units: Units,
    seen_until: u64,
}

impl Slices<'_> {
    fn begin(&mut self, thread: Thread, name: &str, cycle: u64) {
        self.tracks.entry(thread).or_default().open.push((name.into(), cycle));
    }

    /// Ends the innermost slice, if there is one.
    fn end(&mut self, thread: Thread, cycle: u64) {
        let (request, range) = (self.request, &self.request.cycles);
        let track = self.tracks.entry(thread).or_default();
        let mut event = |phase: char, cycle: u64, more: String| {
            track.has_events = true;
            let (id, time) = (thread.id(), request.picoseconds(cycle));
            let time = format!("{}.{:06}", time / 1_000_000, time % 1_000_000);
            self.text +=
                &format!(",\n{{\"ph\":\"{phase}\",\"pid\":1,\"tid\":{id},\"ts\":{time},{more}}}");
        };
        let is_shown = |it: &&(String, u64)| cycle > range.start && it.1 < range.end;
        for (name, first) in track.open[track.written..].iter().take_while(is_shown) {
            let first = range.start.max(*first);
            event('B', first, format!("\"name\":{},\"args\":{{\"cycle\":{first}}}", json!(name)));
            track.written += 1;
        }
        if let Some((_, first)) = track.open.pop().filter(|_| track.written > track.open.len()) {
            let (first, end) = (range.start.max(first), range.end.min(cycle));
            event('E', end, format!("\"args\":{{\"cycles\":{}}}", end - first));
            track.written -= 1;
        }
    }

    fn depth(&self, thread: Thread) -> usize {
        self.tracks.get(&thread).map_or(0, |it| it.open.len())
    }
}

impl Functions {
    /// A task's slices are closed while another runs, and a tail call replaces its caller.
    fn show(
        &mut self,
        slices: &mut Slices,
        sim: &Sim,
        (task, frames, stint): (usize, &[Frame], &Stint),
    ) {
        let callers = frames.iter().map(|it| it.caller);
        let wanted = callers.chain([stint.function]).take(MOST_DEPTH);
        let same = wanted.clone().zip(&self.open).take_while(|(new, old)| new == *old).count();
        self.close(slices, if task == self.task { same } else { 0 });
        for function in wanted.skip(self.open.len()) {
            let name = function.map_or(Program::NO_FUNCTION, |it| sim.program().function_name(it));
            slices.begin(Thread::Task(task), name, stint.start);
            self.open.push(function);
        }
        (self.task, self.until) = (task, stint.end);
    }

    fn close(&mut self, slices: &mut Slices, kept: usize) {
        self.open.drain(kept..).for_each(|_| slices.end(Thread::Task(self.task), self.until));
    }
}

impl<'a> Perfetto<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        request: &'a Request,
        sim: &Sim,
    ) -> io::Result<Perfetto<'a>> {
        let process = json!({ "ph": "M", "pid": 1, "name": "process_name", "args": { "name": request.title } });
        let about = json!({ "clock_ps": request.period_ps });
        write!(
            out,
            "{{\"displayTimeUnit\":\"ns\",\"otherData\":{about},\"traceEvents\":[\n{process}"
        )?;
        Ok(Perfetto {
            out,
            slices: Slices { request, tracks: BTreeMap::new(), text: String::new() },
            calls: None,
            functions: Functions::default(),
            units: Units::new(sim.isa()),
            seen_until: 0,
        })
    }

    /// Ends all that is open, since what happens next is not seen.
    fn lose_sight(&mut self, sim: &Sim) {
        let Perfetto { slices, functions, .. } = self;
        let Some(calls) = self.calls.take() else { return };
        calls.finish(sim, |task, frames, stint| functions.show(slices, sim, (task, frames, stint)));
        functions.close(slices, 0);
        (0..slices.depth(Thread::Handlers))
            .for_each(|_| slices.end(Thread::Handlers, self.seen_until));
        for Turn { unit, cycle, .. } in self.units.finish() {
            slices.end(Thread::Unit(unit), cycle);
        }
    }

    fn follow(&mut self, executed: &Executed) {
        let &Executed { sim, decoded, start, issue, end, .. } = executed;
        let Perfetto { slices, functions, calls, units, .. } = self;
        let show = |task, frames: &[Frame], stint: &Stint| {
            functions.show(slices, sim, (task, frames, stint))
        };
        match calls.get_or_insert_default().observe(executed, true, show) {
            flow @ (Flow::Trap | Flow::Interrupt) => {
                // So many handlers have left without returning.
                if slices.depth(Thread::Handlers) == MOST_DEPTH {
                    slices.end(Thread::Handlers, start);
                }
                let kind = if flow == Flow::Trap { "trap" } else { "interrupt" };
                let name = format!("{kind}: {}", sim.program().function_name(sim.pc()));
                slices.begin(Thread::Handlers, &name, start);
            }
            Flow::TrapReturn => slices.end(Thread::Handlers, end),
            _ => {}
        }
        if executed.stalls[Cause::Sleep] > 0 {
            slices.begin(Thread::Sleep, "sleep", end - executed.stalls[Cause::Sleep]);
            slices.end(Thread::Sleep, end);
        }
        for Turn { unit, cycle, begins } in units.see(executed) {
            let own = decoded.instruction.filter(|_| cycle >= issue);
            match begins {
                true => slices.begin(
                    Thread::Unit(unit),
                    own.map_or("busy", |it| sim.isa()[it.0].mnemonic()),
                    cycle,
                ),
                false => slices.end(Thread::Unit(unit), cycle),
            }
        }
        self.seen_until = end;
    }

    fn write_events(&mut self) -> io::Result<()> {
        self.out.write_all(mem::take(&mut self.slices.text).as_bytes())
    }
}

impl Sink for Perfetto<'_> {
    fn see(&mut self, executed: &Executed, is_inside: bool) -> io::Result<()> {
        if !is_inside || executed.start != self.seen_until {
            self.lose_sight(executed.sim);
        }
        if is_inside {
            self.follow(executed);
        }
        self.write_events()
    }

    fn finish(&mut self, sim: &mut Sim) -> io::Result<()> {
        self.lose_sight(sim);
        self.write_events()?;
        let tasks = sim.tasks();
        for (&thread, _) in self.slices.tracks.iter().filter(|it| it.1.has_events) {
            let name = match thread {
                Thread::Task(task) if tasks.len() > 1 && task < tasks.len() => {
                    format!("task {}", tasks[task].name)
                }
                Thread::Task(_) => "functions".into(),
                Thread::Handlers => "interrupts and traps".into(),
                Thread::Sleep => "sleep".into(),
                Thread::Unit(unit) => format!("unit {}", self.units.all[unit].name),
            };
            let (id, args) = (thread.id(), json!({ "name": name }));
            let about =
                json!({ "ph": "M", "pid": 1, "tid": id, "name": "thread_name", "args": args });
            write!(self.out, ",\n{about}")?;
        }
        writeln!(self.out, "\n]}}")
    }
}
