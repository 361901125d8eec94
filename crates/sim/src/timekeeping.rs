//! Books the time of what happens within an instruction.

use std::mem;

use coresweep_ir::{Access, Counter, Hold};
use coresweep_machine::timing::{Cause, Met, Outcome};

use crate::Decoded;
use crate::execution::Execution;

/// What to go back to after a handler.
pub(crate) struct Outer {
    cause: Option<Cause>,
    device_delay: u64,
}

impl Execution<'_> {
    pub fn add_hold(&mut self, cause: Cause, cycles: u64) {
        match self.record.holds.last_mut() {
            Some(last) if last.0 == cause => last.1 += cycles,
            _ if cycles > 0 => self.record.holds.push((cause, cycles)),
            _ => {}
        }
    }

    #[inline(always)]
    pub fn time_fetch(&mut self) {
        let &Decoded { address, length, .. } = self.decoded;
        if let Some(shadows) = &mut self.ledger.shadows {
            shadows.pool.fetch(address, length.into());
        }
        if let Some(fetching) = &mut self.around.timing.fetching {
            self.fetch_delay = fetching.access(address, length.into(), false).1.into();
            self.add_hold(Cause::InstructionCache, self.fetch_delay);
        }
    }

    /// Books what an access costs for where it goes, which is an address in bytes.
    #[inline]
    pub fn time_by_address(&mut self, access: Access, start: u64) {
        let length = access.width / 8;
        // The pipeline is told of one crossing.
        if start % 4 + u64::from(length) > 4
            && (self.nesting > 0 || mem::replace(&mut self.record.outcome.crossed, true))
        {
            match &mut self.ledger.shadows {
                Some(shadows) => shadows.pool.met.push(Met::Crossing),
                None => {
                    self.add_hold(Cause::MisalignedData, self.ledger.pipeline().crossing_cycles())
                }
            }
        }
        if let Some(shadows) = &mut self.ledger.shadows {
            shadows.pool.access(start as u32, length, access.is_store);
        }
        if let Some(data) = &mut self.around.timing.data {
            let (cause, cycles) = data.access(start as u32, length, access.is_store);
            self.add_hold(cause, cycles.into());
        }
    }

    /// An access that the pipeline has not charged.
    pub fn time_uncertain(&mut self, access: Access, address: u32) {
        let (pipeline, class) = (self.ledger.pipeline(), self.decoded.class);
        let made = self.made.get_or_insert(self.decoded.flat.usage.certain);
        let cycles = pipeline.further_access(class, made, access.is_store);
        match &mut self.ledger.shadows {
            Some(shadows) => shadows.pool.met.push(Met::Unforeseen { is_store: access.is_store }),
            None => self.add_hold(Cause::DataMemory, cycles),
        }
        if self.nesting > 0 {
            self.time_by_address(access, u64::from(address) * self.hart.unit_bytes(access.space));
        }
    }

    pub fn time_hold(&mut self, why: Hold, cycles: u64) {
        if why == Hold::Lag {
            self.record.outcome = self.record.outcome.lagging(cycles);
            return;
        }
        let cause = self.handler_cause.filter(|_| why == Hold::Latency);
        self.add_hold(
            cause.unwrap_or(self.decoded.cause_of(why)),
            cycles.min(Decoded::LONGEST_HOLD),
        );
    }

    pub fn read_counter(&mut self, counter: Counter) -> u64 {
        if matches!(counter, Counter::Cycles | Counter::AccessCycles) {
            self.ledger.lose_shadows();
        }
        if counter == Counter::AccessCycles {
            let (class, usage) = (self.decoded.class, &self.decoded.flat.usage);
            let causes = [Cause::DataMemory, Cause::DataCache, Cause::MisalignedData];
            let holds = self.record.holds.iter().filter(|(cause, _)| causes.contains(cause));
            return self.ledger.pipeline().access_cycles(class, usage.certain)
                + holds.map(|it| it.1).sum::<u64>();
        }
        self.record.read_clock = true;
        match counter {
            Counter::Instructions => return self.ledger.instructions(),
            Counter::Events(event) => return self.ledger.events(event),
            Counter::Cycles | Counter::AccessCycles => {}
        }
        self.ledger.cycles() + self.fetch_delay + self.device_delay + self.issue_delay()
    }

    /// The cycle in which the running operation began, as if it had waited for memory first.
    #[cold]
    pub fn start_of_operation(&mut self) -> u64 {
        let waits = self.record.holds.iter().filter(|it| it.0 == Cause::UnitBusy);
        let mut waited: u64 = waits.map(|it| it.1).sum();
        if !self.record.transfers.is_empty() {
            waited += self.read_counter(Counter::AccessCycles);
        }
        self.ledger.cycles() + self.fetch_delay + self.device_delay + self.issue_delay() + waited
    }

    /// The cycles that the pipeline takes before the instruction executes.
    pub fn issue_delay(&mut self) -> u64 {
        let fetched =
            Outcome { detours: self.around.timing.detours().of_fetch(), ..Outcome::default() };
        let step = self.ledger.step_for(self.decoded, self.hart.position.pipeline, fetched);
        self.ledger[step].issue_delay.into()
    }

    pub fn enter(&mut self, class: Option<&str>, on_bus: Option<u32>) -> Outer {
        let pipeline = self.ledger.pipeline();
        let outer = Outer { cause: self.handler_cause, device_delay: self.device_delay };
        self.handler_cause = class.map(|class| pipeline.hold_cause(pipeline.class(class)));
        self.device_delay += on_bus.map_or(0, |address| pipeline.data_wait_at(address));
        self.nesting += 1;
        outer
    }

    pub fn leave(&mut self, outer: Outer) {
        (self.handler_cause, self.device_delay) = (outer.cause, outer.device_delay);
        self.nesting -= 1;
    }
}
