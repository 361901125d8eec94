//! Watches a run for the place or the time [until](Until) which it is to go.

use coresweep_machine::Machine;
use coresweep_program::Program;
use coresweep_sim::Sim;
use coresweep_source::{Error, Result};

use crate::bounds::entries;
use crate::call::INLINED;
use crate::{Until, Workload};

/// So long before a time is up, the program is checked for having got stuck.
const LAST_LOOK_CYCLES: u64 = 1024;

#[derive(Default)]
pub struct FinishLine {
    pub cycle: Option<u64>,
    pub last_look: Option<u64>,
    /// The symbol's addresses, where the engine has to stop.
    pub marks: Vec<u32>,
    last_visit: u64,
    /// Those that are over. One at which an interrupt came first will be made again.
    visits: u64,
}

impl Workload {
    /// Where its runs end, unless that is where the program exits.
    pub fn until(&self) -> Option<&Until> {
        self.until.as_ref().or(self.own_until.as_ref().map(|it| it.get_ref()))
    }

    /// Ends its runs there, whatever its file says.
    pub fn end_at(&mut self, until: &Until) -> Result<()> {
        let mut programs = self.variants.iter().filter_map(|variant| variant.prebuilt());
        programs.try_for_each(|program| marks(until, program).map(drop))?;
        let own = self.own_until.as_ref().map(|it| it.get_ref());
        self.until = Some(until).filter(|&it| own != Some(it)).cloned();
        Ok(())
    }
}

impl FinishLine {
    /// `period_ps` is by default the machine's own.
    pub fn new(
        until: Option<&Until>,
        program: &Program,
        machine: &Machine,
        period_ps: Option<f64>,
    ) -> Result<FinishLine> {
        let mut line = FinishLine::default();
        match until {
            None => {}
            Some(until @ &Until::Visit { number, .. }) => {
                (line.marks, line.last_visit) = (marks(until, program)?, number);
            }
            Some(&Until::Cycles(cycles)) => line.cycle = Some(cycles),
            Some(&Until::Picoseconds(time)) => {
                let own =
                    || Ok::<_, Error>(coresweep_hw::synthesise(machine)?.report.clock.period_ps);
                line.cycle = Some((time as f64 / period_ps.map_or_else(own, Ok)?).ceil() as u64);
            }
        }
        line.last_look = line.cycle.and_then(|it| it.checked_sub(LAST_LOOK_CYCLES));
        Ok(line)
    }

    /// Where a sleep is cut short.
    pub fn last_cycle(&self, max_cycles: Option<u64>) -> u64 {
        self.cycle.into_iter().chain(max_cycles).min().unwrap_or(u64::MAX)
    }

    pub fn is_at_mark(&self, sim: &Sim) -> bool {
        self.marks.contains(&sim.pc())
    }

    /// After the one step that was made from a mark.
    pub fn leave_mark(&mut self, sim: &Sim) {
        self.visits += u64::from(sim.record().outcome.interrupt.is_none());
    }

    pub fn is_reached(&self, sim: &Sim) -> bool {
        self.cycle.is_some_and(|cycle| sim.ledger.cycles() >= cycle)
            || self.is_at_mark(sim) && self.visits + 1 == self.last_visit
    }

    /// What is wrong, if the program has exited first.
    pub fn missed(&self, until: &Until) -> Option<Error> {
        let (symbol, visits, wanted) = (until.symbol()?, self.visits, self.last_visit);
        Some(Error::new(
            format!("the program exited after {visits} of the {wanted} visits of `{symbol}`"),
            format!("ask for fewer visits, or leave `until` out\n{INLINED}"),
        ))
    }
}

pub(crate) fn marks(until: &Until, program: &Program) -> Result<Vec<u32>> {
    until.symbol().map_or(Ok(Vec::new()), |symbol| code_entries(program, symbol))
}

/// Where the functions or the label that a user has named begin.
pub fn code_entries(program: &Program, symbol: &str) -> Result<Vec<u32>> {
    let marks = entries(program, symbol)
        .map_err(|error| Error::new(error.title(), format!("{}\n{INLINED}", error.help())))?;
    if marks.iter().all(|&mark| program.function_at(mark).is_none()) {
        let title = format!("`{symbol}` in `{}` is not code, so no run reaches it", program.name);
        return Err(Error::new(title, "name a function or a label"));
    }
    Ok(marks)
}
