//! How often each function is called, and its cycles with all that it calls.
//!
//! A function is *active* from its call until that returns, through any tail calls. A cycle counts
//! once for each function that is active, however often. An interrupt's handler starts afresh, so
//! its cycles do not count for what it has interrupted.

use coresweep_program::Program;
use coresweep_trace::{Arrival, Flow, Frame, Stint};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub struct CallFigures {
    pub calls: u64,
    pub cycles: u64,
}

type Figures = IndexMap<String, CallFigures>;

#[derive(Default)]
pub struct Inclusive {
    /// Functions of one name are one, as in the tables.
    by_name: Figures,
    numbers: FxHashMap<Option<u32>, usize>,
    tasks: Vec<Task>,
}

#[derive(Default)]
struct Task {
    /// The outermost first.
    active: Vec<Active>,
    calls: Vec<Call>,
    own: Context,
    interrupted: Vec<Context>,
    /// That of its last instruction, unless a call has begun since.
    function: Option<Option<u32>>,
}

struct Call {
    /// The first of those that it has made active.
    first: usize,
    is_interrupt: bool,
    caller: Option<Option<u32>>,
}

/// A task, or a handler within it.
#[derive(Default)]
struct Context {
    cycles: u64,
    /// For each active function: how often it is, and the cycles when it became so.
    functions: FxHashMap<usize, (u32, u64)>,
}

struct Active {
    function: usize,
    /// Control has only run into it, as into a label, so it is active only while control stays there.
    is_passing: bool,
}

impl Inclusive {
    #[inline]
    pub fn add(&mut self, program: &Program, task: usize, frames: &[Frame], stint: &Stint) {
        self.tasks.resize_with(self.tasks.len().max(task + 1), Task::default);
        let own = &mut self.tasks[task];
        while own.calls.len() > frames.len() {
            own.end_call(&mut self.by_name);
        }
        if let Some(frame) = frames.get(own.calls.len()) {
            own.begin_call(frame.flow == Flow::Interrupt);
        }
        if own.function.replace(stint.function) != Some(stint.function) {
            let function = *self.numbers.entry(stint.function).or_insert_with(|| {
                let name =
                    stint.function.map_or(Program::NO_FUNCTION, |it| program.function_name(it));
                let entry = self.by_name.entry(name.into());
                let number = entry.index();
                entry.or_default();
                number
            });
            self.by_name[function].calls +=
                u64::from(stint.counts && stint.arrival != Arrival::Otherwise);
            own.come_to(function, stint.arrival, &mut self.by_name);
        }
        own.own.cycles += u64::from(stint.counts) * (stint.end - stint.start);
    }

    pub fn finish(mut self) -> Figures {
        for mut task in self.tasks {
            while !task.calls.is_empty() {
                task.end_call(&mut self.by_name);
            }
            task.keep(0, &mut self.by_name);
        }
        self.by_name
    }
}

impl Task {
    fn begin_call(&mut self, is_interrupt: bool) {
        self.calls.push(Call {
            first: self.active.len(),
            is_interrupt,
            caller: self.function.take(),
        });
        self.interrupted.extend(is_interrupt.then(|| std::mem::take(&mut self.own)));
    }

    fn end_call(&mut self, figures: &mut Figures) {
        let Some(Call { first, is_interrupt, caller }) = self.calls.pop() else { return };
        self.keep(first, figures);
        if is_interrupt {
            self.own = self.interrupted.pop().unwrap_or_default();
        }
        self.function = caller;
    }

    /// Within the innermost call.
    fn come_to(&mut self, function: usize, arrival: Arrival, figures: &mut Figures) {
        let first = self.calls.last().map_or(0, |it| it.first);
        if arrival == Arrival::Launched {
            self.keep(first, figures);
        }
        if self.active[first..].last().is_some_and(|it| it.is_passing && it.function != function) {
            self.keep(self.active.len() - 1, figures);
        }
        match self.active[first..].iter().position(|it| it.function == function) {
            // It has come back, as from its cold part. After a tail call, all before stay active.
            Some(place) if arrival == Arrival::Otherwise => self.keep(first + place + 1, figures),
            Some(_) => {}
            None => {
                let is_passing = arrival == Arrival::Otherwise && self.active.len() > first;
                self.active.push(Active { function, is_passing });
                self.own.functions.entry(function).or_insert((0, self.own.cycles)).0 += 1;
            }
        }
    }

    /// Leaves only so many active.
    fn keep(&mut self, count: usize, figures: &mut Figures) {
        for Active { function, .. } in self.active.drain(count..) {
            let (times, since) = self.own.functions.get_mut(&function).expect("it is active");
            *times -= 1;
            if *times == 0 {
                figures[function].cycles += self.own.cycles - *since;
                self.own.functions.remove(&function);
            }
        }
    }
}
