//! The reference engine: one instruction at a time.

use coresweep_machine::timing::Outcome;
use coresweep_source::Error;
use coresweep_spec::Isa;

use crate::execution::{Execution, Interruption, endless_reason};
use crate::hang::only_schedules;
use crate::{Position, Probe, Sim, SiteId, Stop};

/// Far enough below the top of 64 bits that no count can overflow.
const LAST_CYCLE: u64 = 1 << 62;
/// Each has a row in the profile.
const MOST_ADDRESSES: usize = 1 << 22;

impl Sim {
    /// Runs until the program stops, reaches a breakpoint other than the one that it is at, or has
    /// used `cycle_limit` cycles in all. An instruction that has begun is always finished.
    pub fn run(&mut self, cycle_limit: u64) -> Stop {
        self.run_with(cycle_limit, |sim, _| sim.declutter().and_then(|()| sim.step()).err())
    }

    /// The loop of every engine. `advance` runs some instructions, or leaves one to its next call.
    /// It begins none at a breakpoint but the first, and none at or after the cycle that it is given.
    #[inline]
    pub fn run_with(
        &mut self,
        cycle_limit: u64,
        mut advance: impl FnMut(&mut Sim, u64) -> Option<Stop>,
    ) -> Stop {
        let cycle_limit = cycle_limit.min(LAST_CYCLE);
        loop {
            if self.ledger.cycles() >= cycle_limit {
                return Stop::CycleLimit;
            }
            if let Some(stop) = advance(self, cycle_limit) {
                return stop;
            }
            if self.is_breakpoint(self.hart.position.pc) {
                return Stop::Breakpoint;
            }
        }
    }

    /// From this cycle on, instructions have to go through [`Sim::step`].
    #[inline]
    pub fn next_event(&self) -> u64 {
        self.around.alarm.saturating_sub(self.around.alarm_reach).min(self.hang.due)
    }

    /// Frees what has been decoded, if that has become much.
    #[inline]
    pub fn declutter(&mut self) -> Result<(), Stop> {
        if self.code.is_cluttered() {
            self.code.forget_all(&mut self.ledger);
            self.around.handlers.clear();
            if self.ledger.closed_rows() > MOST_ADDRESSES {
                let limit =
                    format!("it has run code at more than the limit of {MOST_ADDRESSES} addresses");
                return Err(self.fault(&limit));
            }
        }
        Ok(())
    }

    /// Runs one instruction, or takes an interrupt in its place. [`Sim::record`] has the details.
    #[inline]
    pub fn step(&mut self) -> Result<SiteId, Stop> {
        self.step_probed(None)
    }

    /// Like [`Sim::step`]. The probe sees clock edges only if the hart's `probing` is set.
    #[inline]
    pub fn step_probed(
        &mut self,
        probe: Option<&mut (dyn Probe + 'static)>,
    ) -> Result<SiteId, Stop> {
        let is_watched = self.ledger.cycles() >= self.hang.due;
        let site = self.code.site_at(&mut self.hart, &mut self.ledger);
        let (target, context, ending) = self.execute(site, probe)?;
        self.retire(site, target, context);
        if !self.hart.memory(Isa::CODE).changed.is_empty() {
            self.code.notice_changes(&mut self.hart);
        }
        let ending = ending.or_else(|| self.record.told_host.then(|| self.exit_by_half())?);
        ending.or_else(|| self.watch_for_hang(site, is_watched)).map_or(Ok(site), Err)
    }

    /// Books what the record holds, and moves on.
    #[inline]
    pub(crate) fn retire(&mut self, site: SiteId, target: Option<u32>, context: u64) {
        let Position { pc, pipeline, .. } = self.hart.position;
        let (decoded, record) = (&self.code[site], &mut self.record);
        let mut held = 0;
        for &(cause, cycles) in &record.holds {
            self.ledger.hold(site, cause, cycles);
            held += cycles;
        }
        let mut outcome = Outcome {
            held: self.ledger.saturated(held),
            jumped: target.is_some(),
            mispredicted: false,
            ..record.outcome
        };
        if let Some((predictor, kind)) =
            self.around.timing.predictor.as_mut().zip(decoded.branch_kind)
            && !outcome.trapped
        {
            let target = target.unwrap_or(decoded.likely_target);
            outcome.mispredicted = predictor.resolve(pc, kind, outcome.jumped, target);
        }
        let step = self.ledger.step_for(decoded, pipeline, outcome);
        self.ledger.count(step, 1);
        (record.outcome, record.step) = (outcome, Some((site, step)));
        let pipeline = self.ledger[step].next;
        self.hart.position = Position { pc: target.unwrap_or(decoded.next_pc), context, pipeline };
    }

    #[inline]
    pub(crate) fn begin<'a>(
        &'a mut self,
        site: SiteId,
        probe: Option<&'a mut (dyn Probe + 'static)>,
    ) -> Execution<'a> {
        self.record.transfers.clear();
        self.record.holds.clear();
        self.record.step = None;
        (self.record.outcome, self.record.made_progress) = (Outcome::default(), false);
        (self.record.read_clock, self.record.told_host) = (false, false);
        Execution {
            next_context: self.hart.position.context,
            hart: &mut self.hart,
            around: &mut self.around,
            ledger: &mut self.ledger,
            record: &mut self.record,
            decoded: &self.code[site],
            made: self.code[site].facts.usage.certain,
            target: None,
            fetch_delay: 0,
            device_delay: 0,
            nesting: 0,
            handler_cause: None,
            probe,
        }
    }

    /// Gives the jump's target, the next context, and the end of the run if the program asked for it.
    #[inline]
    fn execute(
        &mut self,
        site: SiteId,
        probe: Option<&mut (dyn Probe + 'static)>,
    ) -> Result<(Option<u32>, u64, Option<Stop>), Stop> {
        let mut execution = self.begin(site, probe);
        let mut result = execution.run();
        if result.is_ok() {
            return Ok((execution.target, execution.next_context, None));
        }
        if let Err(Interruption::Trap(trap, arguments)) = result {
            (execution.record.outcome.trapped, execution.target) = (true, None);
            result = execution.enter_trap(trap, arguments);
        }
        let (target, context) = (execution.target, execution.next_context);
        match result {
            Ok(()) | Err(Interruption::Trap(..)) => Ok((target, context, None)),
            Err(Interruption::Stop(exit @ Stop::Exit(_))) if self.around.host.counts_exit() => {
                Ok((target, context, Some(exit)))
            }
            Err(Interruption::Stop(stop)) => Err(stop),
            Err(Interruption::Refusal(reason)) => Err(self.fault(&reason)),
        }
    }

    #[cold]
    fn exit_by_half(&mut self) -> Option<Stop> {
        let (exit, high_half) = self.around.host.pending_exit()?;
        (!self.is_about_to_set(high_half)).then_some(exit)
    }

    #[inline]
    fn watch_for_hang(&mut self, site: SiteId, is_watched: bool) -> Option<Stop> {
        let now = self.ledger.cycles();
        if !is_watched {
            return None;
        }
        let can_change = self.record.made_progress
            || self.around.alarm != u64::MAX
            || (self.record.read_clock && !only_schedules(&self.code[site], &self.hart));
        self.hang.has_hung(&self.hart, can_change, now).then(|| {
            let place = self.program.describe(self.hart.position.pc);
            let title = format!("`{}` is stuck in an endless loop at {place}", self.program.name);
            let help = "nothing that the loop reads can change, and no interrupt is due; \
                        if the program is done, have it exit";
            Stop::Fault(Error::new(title, help))
        })
    }

    /// The fault of the instruction that the hart is at, when its loop does not end.
    pub fn endless(&self) -> Stop {
        self.fault(&endless_reason())
    }

    #[cold]
    fn fault(&self, reason: &str) -> Stop {
        let place = self.program.describe(self.hart.position.pc);
        let after = if self.has_stack_overflowed() { ", after a stack overflow" } else { "" };
        let title = format!("`{}` stopped at {place}: {reason}{after}", self.program.name);
        Stop::Fault(Error::new(title, "`--trace FILE` shows the instructions that led there"))
    }
}

impl Execution<'_> {
    /// The [`Outcome::interrupt`], if the alarm comes in time to take this instruction's place.
    #[cold]
    fn cycle_of_alarm(&mut self) -> Option<i16> {
        let Some(at) = self.around.alarm.checked_sub(self.ledger.cycles()) else {
            let early = self.ledger.cycles() - self.around.alarm;
            return Some(-1 - i16::from(self.ledger.saturated(early - 1)));
        };
        let step =
            self.ledger.step_for(self.decoded, self.hart.position.pipeline, Outcome::default());
        (at <= self.ledger[step].interrupt_window.into()).then_some(at as i16)
    }

    #[inline]
    fn run(&mut self) -> Result<(), Interruption> {
        if self.ledger.cycles() + self.around.alarm_reach >= self.around.alarm
            && let Some(at) = self.cycle_of_alarm()
        {
            self.around.alarm = u64::MAX;
            let name = if self.ledger.cycles() == 0 { "reset" } else { "alarm" };
            if let Some(trap) = self.hart.isa.trap_named(name) {
                self.enter_trap(trap, Vec::new())?;
            }
            if self.target.is_some() {
                (self.record.outcome.trapped, self.record.outcome.interrupt) = (true, Some(at));
                return Ok(());
            }
        }
        self.time_fetch();
        self.decoded.flat.run(self)
    }
}
