//! Takes each run of a program to its end, and gathers what a profile needs.

use std::collections::BTreeMap;

use coresweep_energy::Tariff;
use coresweep_machine::Machine;
use coresweep_program::{Program, SourceLine};
use coresweep_sim::{Sim, Stop, Tally, Task, Work};
use coresweep_source::{Error, Result};
use coresweep_trace::{Calls, Flows, Frame, Stint, goes_on};
use coresweep_workload::{Measurement, Run, RunOptions, TaskFigures, Workload};
use indexmap::IndexMap;

use crate::inclusive::{CallFigures, Inclusive};
use crate::loops::{LONGEST_ROUND, Loops};
use crate::rehearsal;
use crate::stacks::Stacks;
use crate::tables::{self, Entry, Row, Tables, TaskProfile};

/// Calls are followed on the reference engine. Unless they are asked for, that is given up after so many.
pub const FOLLOWED_INSTRUCTIONS: u64 = 1_000_000;
const SLICE_CYCLES: u64 = 1 << 14;
/// After that, loops are looked for each time that the run has become longer by this part.
const GROWTH: u64 = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Wishes {
    /// However long the run is.
    pub calls: bool,
    /// These need the calls.
    pub stacks: bool,
    pub loops: bool,
}

pub struct Profiler {
    wishes: Wishes,
    /// It is known beforehand that calls would be given up.
    is_long: bool,
    program: Option<Program>,
    texts: IndexMap<u32, String>,
    loops: Option<Loops>,
    /// Those of the runs before the last, as their sum.
    earlier: Counts,
    last: Counts,
}

/// What a measurement does not have, of one run or of several.
#[derive(Default)]
struct Counts {
    instructions: u64,
    work: Vec<(u32, Work, u64)>,
    /// By class and mnemonic.
    mix: BTreeMap<(String, String), u64>,
    calls: IndexMap<String, CallFigures>,
    has_lost_calls: bool,
    folded: BTreeMap<String, u64>,
}

pub struct Profile {
    pub tables: Tables,
    /// The cycles of each call stack, if those were wished for.
    pub folded: BTreeMap<String, u64>,
    pub(crate) program: Program,
    /// For each row of the measurement's profile. Empty without `-g`.
    pub(crate) lines: Vec<Option<SourceLine>>,
    pub(crate) texts: IndexMap<u32, String>,
    pub(crate) loops: Option<Loops>,
}

impl Counts {
    fn add(&mut self, more: Counts) {
        self.instructions += more.instructions;
        self.work.extend(more.work);
        more.mix.into_iter().for_each(|(key, count)| *self.mix.entry(key).or_default() += count);
        for (name, CallFigures { calls, cycles }) in more.calls {
            let sum = self.calls.entry(name).or_default();
            (sum.calls, sum.cycles) = (sum.calls + calls, sum.cycles + cycles);
        }
        self.has_lost_calls |= more.has_lost_calls;
        more.folded
            .into_iter()
            .for_each(|(key, cycles)| *self.folded.entry(key).or_default() += cycles);
    }
}

impl Profiler {
    /// For the runs of a workload's default variant.
    pub fn new(
        wishes: Wishes,
        workload: &Workload,
        machine: &Machine,
        options: &RunOptions,
    ) -> Profiler {
        Profiler {
            wishes,
            is_long: wishes == Wishes::default()
                && rehearsal::exceeds(FOLLOWED_INSTRUCTIONS, workload, machine, options),
            program: None,
            texts: IndexMap::new(),
            loops: wishes.loops.then(Loops::default),
            earlier: Counts::default(),
            last: Counts::default(),
        }
    }

    pub fn run(&mut self, run: &mut Run) -> Result<Stop> {
        let program = run.sim().program();
        if self.program.get_or_insert_with(|| program.clone()).name != program.name {
            let help = "profile one input with `--input`, or leave `specialized` out";
            return Err(Error::new("these inputs run on two different programs", help));
        }
        self.earlier.add(std::mem::take(&mut self.last));
        run.sim_mut().profile_tasks();
        let stop = self.follow_calls(run).unwrap_or_else(|| self.sample_loops(run));
        self.gather(run.sim_mut());
        Ok(stop)
    }

    /// None if the run is too long for that.
    fn follow_calls(&mut self, run: &mut Run) -> Option<Stop> {
        let (mut inclusive, program) = (Inclusive::default(), self.program.as_ref()?);
        let (mut calls, mut stacks) = (Calls::default(), self.wishes.stacks.then(Stacks::default));
        let mut listener = |task: usize, frames: &[Frame], stint: &Stint| {
            inclusive.add(program, task, frames, stint);
            stacks.iter_mut().for_each(|it| it.add(task, frames, stint));
        };
        let stop = loop {
            let ledger = &run.sim().ledger;
            let is_long = self.earlier.instructions + ledger.instructions() > FOLLOWED_INSTRUCTIONS;
            if (is_long || self.is_long) && !self.wishes.calls && !self.wishes.stacks {
                self.last.has_lost_calls = true;
                return None;
            }
            let limit = ledger.cycles() + SLICE_CYCLES;
            let stop = run.observe_until(limit, |executed, in_region| {
                let flow = calls.observe(executed, in_region, &mut listener);
                self.loops.iter_mut().for_each(|it| it.see(executed, flow, in_region));
                None
            });
            if !goes_on(run, &stop, limit) {
                break stop;
            }
        };
        calls.finish(run.sim(), listener);
        stacks.into_iter().for_each(|it| it.fold_into(&mut self.last.folded, run.sim_mut()));
        self.last.calls = inclusive.finish();
        Some(stop)
    }

    fn sample_loops(&mut self, run: &mut Run) -> Stop {
        let Some(loops) = &mut self.loops else { return run.resume(u64::MAX) };
        loop {
            let now = run.sim().ledger.cycles();
            let limit = now + (now / GROWTH).max(SLICE_CYCLES << 4);
            let stop = run.resume(limit);
            if !goes_on(run, &stop, limit) {
                return stop;
            }
            let (mut flows, before) = (Flows::default(), run.sim().ledger.instructions());
            while run.sim().ledger.instructions() < before + 2 * LONGEST_ROUND as u64 {
                let limit = run.sim().ledger.cycles() + LONGEST_ROUND as u64;
                let stop = run.observe_until(limit, |executed, in_region| {
                    loops.see(executed, flows.of(executed), in_region);
                    None
                });
                if !goes_on(run, &stop, limit) {
                    return stop;
                }
            }
        }
    }

    fn gather(&mut self, sim: &mut Sim) {
        sim.ledger.settle();
        self.last.instructions = sim.ledger.instructions();
        for row in sim.profile() {
            self.texts.entry(row.address).or_insert_with(|| sim.disassemble(row.address));
        }
        self.last.work.extend(sim.ledger.work_by_address());
        for (work, count) in sim.ledger.work() {
            let class = sim.ledger.pipeline().class_name(work.class);
            let mnemonic = work.instruction.map_or("(none)", |id| sim.isa()[id].mnemonic());
            *self.last.mix.entry((class.into(), mnemonic.into())).or_default() += count;
        }
    }

    /// `measured` is the sum of the runs, of which there must have been one. The tariff comes with the clock's period.
    pub fn finish(self, measured: &Measurement, tariff: Option<(Tariff, f64)>) -> Profile {
        let Profiler { program, texts, loops, earlier, last, .. } = self;
        // The measurement of a run that has failed is of that run alone.
        let mut counts = if measured.status.is_ok() { earlier } else { Counts::default() };
        counts.add(last);
        let Counts { work, mix, calls, has_lost_calls, folded, .. } = counts;
        let program = program.expect("it has run");
        let mut energies =
            tariff.map(|(it, period_ps)| it.by_row(work, period_ps)).into_iter().flatten();
        let entries: &[Entry] = &Vec::from_iter(
            measured.profile.iter().map(|row| (row.address, row.tally(), energies.next())),
        );
        let addresses = Vec::from_iter(entries.iter().map(|it| it.0));
        let lines = program.source_lines(&addresses).unwrap_or_default();
        let line_name = |it: &Option<SourceLine>| {
            it.as_ref().map_or("(unknown)".into(), |it| format!("{}:{}", it.file, it.line))
        };
        let instruction = |&(address, tally, nj): &Entry| Row {
            address: Some(address),
            function: Some(program.function_name(address).into()),
            ..Row::new(texts.get(&address).cloned().unwrap_or_default(), tally, nj)
        };
        // Tasks share an instruction's energy by the cycles that they spend there.
        let own_part = |&(address, tally): &(u32, Tally)| {
            let whole = addresses.binary_search(&address).ok().map(|index| &entries[index]);
            let nj =
                whole.and_then(|&(_, all, nj)| Some(nj? * tally.cycles as f64 / all.cycles as f64));
            (address, tally, nj)
        };
        let task = |(task, figures): (&Task, TaskFigures)| TaskProfile {
            figures,
            functions: tables::by_function(
                &Vec::from_iter(task.profile.iter().map(own_part)),
                &program,
            ),
        };
        let mut functions = tables::by_function(entries, &program);
        for row in &mut functions {
            let figures = calls.get(&row.name).filter(|_| !has_lost_calls);
            (row.calls, row.inclusive_cycles) = figures.map(|it| (it.calls, it.cycles)).unzip();
        }
        let tables = Tables {
            functions,
            lines: tables::grouped(entries, lines.iter().map(line_name)),
            addresses: tables::costliest_first(entries.iter().map(instruction)),
            tasks: measured.tasks.iter().zip(measured.task_figures()).map(task).collect(),
            mix: tables::mix(mix),
            calls_followed: !has_lost_calls,
        };
        Profile { tables, folded, program, lines, texts, loops }
    }
}
