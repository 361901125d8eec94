//! Version 4 of the Kanata log, which Konata draws. Lane 0 has the stages, and lane 1 the stalls.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use coresweep_ir::{RegisterSet, set_bits};
use coresweep_machine::timing::Cause;
use coresweep_sim::Sim;
use coresweep_sim::observers::Executed;

use crate::sink::Sink;
use crate::{Passage, Stager, Stretch, text};

pub struct Kanata<'a> {
    out: &'a mut dyn Write,
    cycles: Range<u64>,
    stager: Stager,
    /// The log cannot go back in time, so lines wait here by their cycle.
    pending: BTreeMap<i64, String>,
    written_cycle: Option<i64>,
    logged: u64,
    retired: u64,
    /// By register, the last instruction to write it, and when that left the pipeline.
    writers: [Option<(u64, i64)>; RegisterSet::CAPACITY as usize],
}

impl<'a> Kanata<'a> {
    pub fn new(out: &'a mut dyn Write, cycles: Range<u64>) -> io::Result<Kanata<'a>> {
        writeln!(out, "Kanata\t0004")?;
        Ok(Kanata {
            out,
            cycles,
            stager: Stager::default(),
            pending: BTreeMap::new(),
            written_cycle: None,
            logged: 0,
            retired: 0,
            writers: [None; RegisterSet::CAPACITY as usize],
        })
    }

    fn add(&mut self, cycle: i64, line: String) {
        self.pending.entry(cycle).or_default().extend([&line, "\n"]);
    }

    fn write_before(&mut self, limit: i64) -> io::Result<()> {
        while let Some(entry) = self.pending.first_entry().filter(|it| *it.key() < limit) {
            let (cycle, lines) = entry.remove_entry();
            match self.written_cycle.replace(cycle) {
                None => write!(self.out, "C=\t{cycle}\n{lines}")?,
                Some(last) => write!(self.out, "C\t{}\n{lines}", cycle - last)?,
            }
        }
        Ok(())
    }

    fn log(&mut self, executed: &Executed, passage: &Passage) {
        let &Executed { sim, decoded, issue, .. } = executed;
        let (id, pc, Passage { stages, stalls, .. }) = (self.logged, decoded.pc, passage);
        let number = sim.ledger.instructions() - u64::from(passage.retires);
        // Konata counts cycles from the start of the log, so the label has the run's own.
        let label = format!("{issue}: {pc:08x} {}{}", sim.disassemble(pc), text::stalls(executed));
        let detail = format!("{} {}", sim.program().function_name(pc), text::writes(executed));
        self.add(stages[0].from, format!("I\t{id}\t{number}\t{}", sim.task()));
        for (kind, text) in [label, detail].iter().enumerate() {
            self.add(stages[0].from, format!("L\t{id}\t{kind}\t{}", one_field(text)));
        }
        for &Stretch { what, from, to } in stages {
            self.add(from, format!("S\t{id}\t0\t{what}"));
            self.add(to, format!("E\t{id}\t0\t{what}"));
        }
        for &Stretch { what, from, to } in stalls {
            self.add(from, format!("S\t{id}\t1\tstl\nL\t{id}\t2\t{what}"));
            self.add(to, format!("E\t{id}\t1\tstl"));
        }

        let hazards = [Cause::LoadUse, Cause::DataHazard, Cause::JumpRegister, Cause::Float];
        if let Some(stall) = stalls.iter().find(|it| hazards.contains(&it.what)) {
            let writers = set_bits(decoded.flat.usage.reads.0).filter_map(|it| self.writers[it]);
            // Floating point goes on after its instruction has left the pipeline.
            let awaited = writers.filter(|it| it.1 >= stall.from || stall.what == Cause::Float);
            for writer in Vec::from_iter(awaited.map(|it| it.0)) {
                self.add(stall.from, format!("W\t{id}\t{writer}\t0"));
            }
        }
        let end = stages[stages.len() - 1].to.max(passage.booked.to);
        self.add(end, format!("R\t{id}\t{}\t{}", self.retired, u8::from(!passage.retires)));
        if passage.retires {
            set_bits(decoded.flat.usage.writes.0).for_each(|it| self.writers[it] = Some((id, end)));
        }
        (self.logged, self.retired) = (id + 1, self.retired + u64::from(passage.retires));
    }
}

impl Sink for Kanata<'_> {
    fn see(&mut self, executed: &Executed, is_inside: bool) -> io::Result<()> {
        let passage = self.stager.place(executed);
        if is_inside && self.cycles.contains(&executed.issue) {
            self.log(executed, &passage);
        } else {
            self.writers.fill(None);
        }
        self.write_before(passage.stages[0].from)
    }

    fn finish(&mut self, _: &mut Sim) -> io::Result<()> {
        self.write_before(i64::MAX)
    }
}

/// The format has no escapes, and reads `\n` as a new line.
fn one_field(text: &str) -> String {
    text.trim_end().replace(char::is_control, " ").replace("\\n", "\\ n")
}
