//! Cycles by call stack, for flame graphs. A tail call replaces its caller.

use std::collections::BTreeMap;

use coresweep_program::Program;
use coresweep_sim::Sim;
use coresweep_trace::{Frame, Stint};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// Deeper calls are counted as if made at this depth.
const MOST_DEPTH: usize = 256;

/// What a function stands on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Below {
    Task(usize),
    Stack(usize),
}

#[derive(Default)]
pub struct Stacks {
    /// The cycles of those that have occurred, each with its innermost function's start.
    cycles: IndexMap<(Below, Option<u32>), u64, FxBuildHasher>,
    /// By task, the stack of its last instruction at each depth.
    paths: Vec<Vec<usize>>,
}

impl Stacks {
    pub fn add(&mut self, task: usize, frames: &[Frame], stint: &Stint) {
        self.paths.resize_with(self.paths.len().max(task + 1), Vec::new);
        let path = &mut self.paths[task];
        path.truncate(frames.len().min(MOST_DEPTH));
        let below = path.last().map_or(Below::Task(task), |&it| Below::Stack(it));
        let entry = self.cycles.entry((below, stint.function));
        path.push(entry.index());
        *entry.or_default() += u64::from(stint.counts) * (stint.end - stint.start);
    }

    /// For each stack, its functions from the outermost, joined by `;`, and its cycles. If several
    /// tasks ran, each begins with its task in brackets.
    pub fn fold_into(self, lines: &mut BTreeMap<String, u64>, sim: &mut Sim) {
        let tasks = sim.tasks();
        let is_split = tasks.iter().filter(|task| task.cycles > 0).count() > 1;
        let plain = |name: &str| name.replace(|c: char| c == ';' || c.is_whitespace(), "_");
        let mut names: Vec<String> = Vec::new();
        for ((below, function), cycles) in self.cycles {
            let own = function.map_or(Program::NO_FUNCTION, |it| sim.program().function_name(it));
            let name = match below {
                Below::Stack(caller) => format!("{};{}", names[caller], plain(own)),
                Below::Task(task) if is_split => {
                    format!("[{}];{}", plain(&tasks[task.min(tasks.len() - 1)].name), plain(own))
                }
                Below::Task(_) => plain(own),
            };
            if cycles > 0 {
                *lines.entry(name.clone()).or_default() += cycles;
            }
            names.push(name);
        }
    }
}
