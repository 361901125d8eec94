//! Counting only what happens between a workload's two marks.

use std::collections::{BTreeMap, HashMap};

use coresweep_program::Program;
use coresweep_sim::{ProfileRow, Sim, Tally};
use coresweep_source::{Error, Result};

use crate::manifest;

/// A stack pointer that has moved further than this has moved to another stack.
const MOST_STACK_BYTES: u32 = 64 << 20;

/// Without marks, the region is the whole run.
#[derive(Default)]
pub struct Meter {
    /// The addresses at which counting starts and stops.
    marks: Option<[u32; 2]>,
    /// Without marks, the stack is measured from `main`: start-up code may move to a stack of its own.
    unreached_main: Option<u32>,
    open: Option<Visit>,
    visits: u64,
    pub tally: Tally,
    pub unit_cycles: u64,
    pub random_bits: u64,
    pub stack_bytes: u64,
    /// Each instruction that has taken time in the region, by its address.
    pub profile: BTreeMap<u32, ProfileRow>,
}

/// The counts at the moment when the region was entered.
struct Visit {
    tally: Tally,
    unit_cycles: u64,
    random_bits: u64,
    profile: HashMap<u32, Tally>,
}

impl Meter {
    pub fn new(
        region: Option<&manifest::Region>,
        program: &Program,
        sim: &mut Sim,
    ) -> Result<Meter> {
        let mut meter = Meter::default();
        match region {
            Some(manifest::Region { start, end }) => {
                let address = |name: &String| program.require_symbol(name).map(|it| it.address);
                meter.marks = Some([address(start.get_ref())?, address(end.get_ref())?]);
            }
            None => {
                meter.unreached_main = program.symbol("main").map(|main| main.address);
                meter.enter(sim);
            }
        }
        meter.observe(sim);
        Ok(meter)
    }

    /// Where the engine has to stop, so that [`Meter::observe`] can be called.
    pub fn marks(&self) -> impl Iterator<Item = u32> {
        self.marks.into_iter().flatten().chain(self.unreached_main)
    }

    pub fn observe(&mut self, sim: &mut Sim) {
        if self.unreached_main.take_if(|main| *main == sim.pc()).is_some() {
            sim.reset_stack_peak();
        }
        match self.marks {
            Some([start, _]) if sim.pc() == start && self.open.is_none() => self.enter(sim),
            Some([_, end]) if sim.pc() == end => self.leave(sim),
            _ => {}
        }
    }

    fn enter(&mut self, sim: &mut Sim) {
        sim.reset_stack_peak();
        self.visits += 1;
        let profile = sim.profile().into_iter().map(|row| (row.address, row.tally())).collect();
        let (unit_cycles, random_bits) = (sim.unit_cycles(), sim.random_bits());
        self.open = Some(Visit { tally: sim.tally(), unit_cycles, random_bits, profile });
    }

    /// Ends a visit, if one is open.
    pub fn leave(&mut self, sim: &Sim) {
        let Some(visit) = self.open.take() else { return };
        self.tally = self.tally + (sim.tally() - visit.tally);
        self.unit_cycles += sim.unit_cycles() - visit.unit_cycles;
        self.random_bits += sim.random_bits() - visit.random_bits;
        if sim.stack_peak() <= MOST_STACK_BYTES {
            self.stack_bytes = self.stack_bytes.max(sim.stack_peak().into());
        }
        for row in sim.profile() {
            let spent = row.tally() - visit.profile.get(&row.address).copied().unwrap_or_default();
            if spent.cycles > 0 {
                let earlier = self.profile.get(&row.address).map(ProfileRow::tally);
                let Tally { instructions, stalls, .. } = earlier.unwrap_or_default() + spent;
                self.profile
                    .insert(row.address, ProfileRow { executions: instructions, stalls, ..row });
            }
        }
    }

    pub fn is_counting(&self) -> bool {
        self.open.is_some()
    }

    /// What is wrong, if a program that has exited did not pass both marks.
    pub fn missed_mark(&self, region: &manifest::Region) -> Option<Error> {
        let (which, name) = match self.visits {
            0 => ("start", &region.start),
            _ if self.open.is_some() => ("end", &region.end),
            _ => return None,
        };
        Some(Error::new(
            format!("the program exited without reaching `{name}`, the {which} of its region"),
            "check the order of the two marks, and that the compiler has not inlined or dropped one",
        ))
    }

    /// The functions that ran, each in full, and the instructions that ran outside any.
    pub fn code_bytes(&self, program: &Program) -> u64 {
        let ranges = self.profile.values().map(|&ProfileRow { address, length, .. }| match program
            .function_at(address)
        {
            Some(function) => (function.range.start, function.range.end),
            None => (address, address.saturating_add(length)),
        });
        let mut ranges: Vec<(u32, u32)> = ranges.collect();
        ranges.sort_unstable();
        let (mut total, mut counted_until) = (0, 0);
        for (start, end) in ranges {
            total += u64::from(end.saturating_sub(start.max(counted_until)));
            counted_until = end.max(counted_until);
        }
        program.code_size(total)
    }
}
