//! Books the time of what happens within an instruction. The reference engine calls this as it
//! runs, and a [`Pricer`](crate::Pricer) as it reads another run's events.

use std::mem;
use std::sync::Arc;

use coresweep_ir::{Access, Counter, Hold};
use coresweep_machine::timing::{Cause, Facts, Outcome};

use crate::execution::Execution;
use crate::{Decoded, Event};

/// What to go back to after a handler.
pub(crate) struct Outer {
    cause: Option<Cause>,
    device_delay: u64,
}

impl Execution<'_> {
    #[inline]
    pub fn tell(&mut self, event: impl FnOnce() -> Event) {
        if let Some(events) = &mut self.record.events {
            events.push(event());
        }
    }

    fn add_hold(&mut self, cause: Cause, cycles: u64) {
        match self.record.holds.last_mut() {
            Some(last) if last.0 == cause => last.1 += cycles,
            _ if cycles > 0 => self.record.holds.push((cause, cycles)),
            _ => {}
        }
    }

    #[inline]
    pub fn time_fetch(&mut self) {
        self.tell(|| Event::Fetch);
        if let Some(cache) = &mut self.around.timing.instruction_cache {
            let facts = &self.decoded.facts;
            self.fetch_delay = cache.fetch(facts.address, facts.length.into()).into();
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
            self.add_hold(Cause::MisalignedData, self.ledger.pipeline().crossing_cycles());
        }
        if let Some(data) = &mut self.around.timing.data {
            let (cause, cycles) = data.access(start as u32, length, access.is_store);
            self.add_hold(cause, cycles.into());
        }
    }

    /// An access that the pipeline has not charged.
    pub fn time_uncertain(&mut self, access: Access, address: u32) {
        let (pipeline, class) = (self.ledger.pipeline(), self.decoded.facts.class);
        let before = pipeline.access_cycles(class, self.made);
        self.made.add(access);
        self.add_hold(Cause::DataMemory, pipeline.access_cycles(class, self.made) - before);
        if self.nesting > 0 {
            self.time_by_address(access, u64::from(address) * self.hart.unit_bytes(access.space));
        }
    }

    pub fn time_hold(&mut self, why: Hold, cycles: u64) {
        let cause = self.handler_cause.filter(|_| why == Hold::Latency);
        self.add_hold(
            cause.unwrap_or(self.decoded.cause_of(why)),
            cycles.min(Decoded::LONGEST_HOLD),
        );
    }

    pub fn read_counter(&mut self, counter: Counter) -> u64 {
        if counter == Counter::AccessCycles {
            let Facts { class, usage, .. } = self.decoded.facts;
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
        let step =
            self.ledger.step_for(self.decoded, self.hart.position.pipeline, Outcome::default());
        self.ledger.cycles()
            + self.fetch_delay
            + self.device_delay
            + u64::from(self.ledger[step].issue_delay)
    }

    pub fn enter(&mut self, class: Option<Arc<str>>, on_bus: Option<u32>) -> Outer {
        let pipeline = self.ledger.pipeline();
        let outer = Outer { cause: self.handler_cause, device_delay: self.device_delay };
        self.handler_cause = class.as_ref().map(|class| pipeline.hold_cause(pipeline.class(class)));
        self.device_delay += on_bus.map_or(0, |address| pipeline.data_wait_at(address));
        self.nesting += 1;
        self.tell(|| Event::Enter(class, on_bus));
        outer
    }

    pub fn leave(&mut self, outer: Outer) {
        (self.handler_cause, self.device_delay) = (outer.cause, outer.device_delay);
        self.nesting -= 1;
        self.tell(|| Event::Leave);
    }
}
