//! The reference engine: one instruction at a time.

use coresweep_ir::Packed;
use coresweep_machine::timing::{Detours, Outcome, OuterTiming};
use coresweep_source::Error;
use coresweep_spec::Isa;

use crate::execution::{Execution, Interruption, endless_reason};
use crate::hang::only_schedules;
use crate::{Decoded, Hart, Ledger, Position, Probe, Sim, SiteId, Stop, Surroundings};

/// Far enough below the top of 64 bits that no count can overflow.
const LAST_CYCLE: u64 = 1 << 62;
/// Each has a row in the profile.
const MOST_ADDRESSES: usize = 1 << 22;
const GUESSED_INTERRUPT: &str = "the cycles are estimated: the program took an interrupt, which this core's timing does not cover";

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
        if !self.watchpoints.all.is_empty() {
            return self.run_watched(cycle_limit);
        }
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
        self.around.alarm.saturating_sub(self.around.alarm_reach).min(self.next_watch())
    }

    /// An instruction is ordinary if it begins before this cycle, and before the alarm by more than
    /// its [window](crate::Step::interrupt_window).
    #[inline]
    pub fn next_watch(&self) -> u64 {
        // No instruction takes less than a cycle.
        let unsampled = self.ledger.next_sampled.saturating_sub(self.ledger.instructions());
        let due = self.hang.due.min(self.around.agenda.attention);
        due.min(self.ledger.cycles().saturating_add(unsampled))
    }

    /// If the alarm comes in time to take the place of the hart's [site](Sim::site), the
    /// [`Outcome::interrupt`] that it would be.
    #[inline]
    pub fn cycle_of_alarm(&mut self, site: SiteId) -> Option<i16> {
        cycle_of_alarm(&self.around, &mut self.ledger, &self.code[site], &self.hart)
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
        let site = self.site();
        self.step_at::<false>(site, probe).map(|()| site)
    }

    /// The instruction that the hart is at.
    #[inline(always)]
    pub fn site(&mut self) -> SiteId {
        self.code.site_at(&mut self.hart, &mut self.ledger)
    }

    /// Like [`Sim::step`], from the [packed](Packed) operations of the hart's [site](Sim::site).
    #[inline(always)]
    pub fn step_packed(&mut self, site: SiteId) -> Result<(), Stop> {
        self.step_at::<true>(site, None)
    }

    #[inline(always)]
    fn step_at<const IS_PACKED: bool>(
        &mut self,
        site: SiteId,
        probe: Option<&mut (dyn Probe + 'static)>,
    ) -> Result<(), Stop> {
        match self.ledger.instructions() >= self.ledger.next_sampled {
            true => self.step_sampled::<IS_PACKED>(site, probe),
            false => self.step_unsampled::<IS_PACKED>(site, probe),
        }
    }

    #[inline(always)]
    pub(crate) fn step_unsampled<const IS_PACKED: bool>(
        &mut self,
        site: SiteId,
        probe: Option<&mut (dyn Probe + 'static)>,
    ) -> Result<(), Stop> {
        let is_watched = self.ledger.cycles() >= self.hang.due;
        let (target, context, exit) = self.execute::<IS_PACKED>(site, probe).inspect_err(|_| {
            // An instruction that is stopped takes no time.
            self.ledger.shadows.iter_mut().for_each(|shadows| shadows.pool.met.clear());
            self.around.timing.take_detours();
        })?;
        self.retire(site, target, context);
        let memory = self.hart.memory(Isa::CODE);
        if !memory.changed.is_empty() || memory.has_yielded {
            self.note_overwrites(self.code[site].pc);
            self.code.notice_changes(&mut self.hart);
        }
        if let Some(code) = exit {
            return Err(Stop::Exit(code));
        }
        if self.record.told_host {
            self.exit_by_half()?;
            self.resume_process(site)?;
        }
        if is_watched { self.watch(site) } else { Ok(()) }
    }

    /// Books what the record holds, and moves on.
    #[inline(always)]
    fn retire(&mut self, site: SiteId, target: Option<u32>, context: u64) {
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
        let branch = decoded.branch_kind.filter(|_| !outcome.trapped);
        let likely = || target.unwrap_or_else(|| decoded.likely_target());
        if let Some(shadows) = &mut self.ledger.shadows {
            branch.inspect(|&kind| shadows.pool.resolve(pc, kind, outcome.jumped, likely()));
            outcome.elsewhere = shadows.conclude(pc);
        }
        if let Some((predictor, kind)) = self.around.timing.predictor.as_mut().zip(branch) {
            outcome.mispredicted = predictor.resolve(pc, kind, outcome.jumped, likely());
        }
        if self.around.timing.has_detours {
            outcome.detours = detours(&mut self.around.timing, &self.ledger, decoded, outcome);
        }
        let step = self.ledger.step_for(decoded, pipeline, outcome);
        self.ledger.count(step, 1);
        (record.outcome, record.step) = (outcome, Some((site, step)));
        let pipeline = self.ledger[step].next;
        self.hart.position = Position { pc: target.unwrap_or(decoded.next_pc), context, pipeline };
    }

    /// Gives the jump's target, the next context, and the exit code if the program has ended itself.
    #[inline(always)]
    fn execute<const IS_PACKED: bool>(
        &mut self,
        site: SiteId,
        probe: Option<&mut (dyn Probe + 'static)>,
    ) -> Result<(Option<u32>, u64, Option<i32>), Stop> {
        self.record.clear();
        let decoded = &self.code[site];
        let mut execution = Execution {
            next_context: self.hart.position.context,
            hart: &mut self.hart,
            around: &mut self.around,
            ledger: &mut self.ledger,
            record: &mut self.record,
            decoded,
            made: None,
            target: None,
            fetch_delay: 0,
            device_delay: 0,
            nesting: 0,
            handler_cause: None,
            probe,
        };
        let Err(interruption) = execution.run(IS_PACKED.then(|| self.code.packed(decoded))) else {
            return Ok((execution.target, execution.next_context, None));
        };
        let mut result = Err(interruption);
        if let Err(Interruption::Trap(trap, arguments)) = result {
            (execution.record.outcome.trapped, execution.target) = (true, None);
            result = execution.enter_trap(trap, arguments);
        }
        let (target, context) = (execution.target, execution.next_context);
        match result {
            Ok(()) | Err(Interruption::Trap(..)) => Ok((target, context, None)),
            Err(Interruption::Stop(Stop::Exit(code))) if self.around.host.counts_exit() => {
                Ok((target, context, Some(code)))
            }
            Err(Interruption::Stop(stop)) => Err(stop),
            Err(Interruption::Refusal(reason)) if self.is_caught(site, &reason) => {
                Ok((Some(self.hart.position.pc), self.hart.position.context, None))
            }
            Err(Interruption::Refusal(reason)) => Err(self.fault(&reason)),
            Err(Interruption::Advice(error)) => {
                Err(self.advised_fault(error.title(), error.help()))
            }
        }
    }

    #[cold]
    fn exit_by_half(&mut self) -> Result<(), Stop> {
        match self.around.host.pending_exit() {
            Some((exit, high_half)) if !self.is_about_to_set(high_half) => Err(exit),
            _ => Ok(()),
        }
    }

    /// Has the next instructions watched for a hang, as they are from time to time anyway.
    pub fn suspect_hang(&mut self) {
        self.hang.due = self.hang.due.min(self.ledger.cycles());
    }

    #[cold]
    fn watch(&mut self, site: SiteId) -> Result<(), Stop> {
        self.resume_process(site)?;
        self.watch_for_hang(site)?;
        self.watch_timers();
        Ok(())
    }

    #[cold]
    fn watch_for_hang(&mut self, site: SiteId) -> Result<(), Stop> {
        let can_change = self.record.made_progress
            || self.around.alarm.min(self.around.agenda.attention) != u64::MAX
            || (self.record.read_clock && !only_schedules(&self.code[site], &self.hart));
        if !self.hang.has_hung(&self.hart, can_change, self.ledger.cycles()) {
            return Ok(());
        }
        let place = self.program.describe(self.hart.position.pc);
        let title = format!("`{}` is stuck in an endless loop at {place}", self.program.name);
        let help = "nothing that the loop reads can change, and no interrupt is due; \
                        if the program is done, have it exit, or end it with `--until SYMBOL`";
        Err(Stop::Fault(Error::new(title, help)))
    }

    /// The fault of the instruction that the hart is at, when its loop does not end.
    pub fn endless(&self) -> Stop {
        self.fault(&endless_reason())
    }

    #[cold]
    fn fault(&self, reason: &str) -> Stop {
        self.advised_fault(reason, "`--trace FILE` shows the instructions that led there")
    }

    fn advised_fault(&self, reason: &str, help: &str) -> Stop {
        let place = self.program.describe(self.hart.position.pc);
        let after = if self.has_stack_overflowed() { ", after a stack overflow" } else { "" };
        let title = format!("`{}` stopped at {place}: {reason}{after}", self.program.name);
        Stop::Fault(Error::new(title, help))
    }
}

/// Ends an instruction for caches whose misses the pipeline books.
#[inline(never)]
fn detours(
    timing: &mut OuterTiming,
    ledger: &Ledger,
    decoded: &Decoded,
    outcome: Outcome,
) -> Detours {
    let strays = outcome.jumped && decoded.strays(ledger.pipeline());
    if outcome.interrupt.is_none() && (strays || outcome.trapped) {
        timing.stray_to(decoded.address.wrapping_add(decoded.length.into()));
    }
    if !outcome.trapped && ledger.pipeline().empties_instruction_cache(decoded.class) {
        timing.empty_instruction_cache();
    }
    let detours = timing.take_detours();
    if outcome.interrupt.is_some() { Detours::default() } else { detours }
}

/// The [`Outcome::interrupt`], if the alarm comes in time to take an instruction's place.
#[inline]
fn cycle_of_alarm(
    around: &Surroundings,
    ledger: &mut Ledger,
    decoded: &Decoded,
    hart: &Hart,
) -> Option<i16> {
    if ledger.cycles() + around.alarm_reach < around.alarm {
        return None;
    }
    let Some(at) = around.alarm.checked_sub(ledger.cycles()) else {
        return Some(-1 - i16::from(ledger.saturated(ledger.cycles() - around.alarm - 1)));
    };
    let step = ledger.step_for(decoded, hart.position.pipeline, Outcome::default());
    (at <= ledger[step].interrupt_window.into()).then_some(at as i16)
}

impl Execution<'_> {
    #[inline(always)]
    fn run(&mut self, packed: Option<&[Packed]>) -> Result<(), Interruption> {
        if self.ledger.cycles() >= self.around.agenda.attention {
            self.attend()?;
        }
        if let Some(at) = cycle_of_alarm(self.around, self.ledger, self.decoded, self.hart) {
            self.around.alarm = u64::MAX;
            let name = if self.ledger.cycles() == 0 { "reset" } else { "alarm" };
            if let Some(trap) = self.hart.isa.trap_named(name) {
                self.enter_trap(trap, Vec::new())?;
            }
            if self.target.is_some() {
                (self.record.outcome.trapped, self.record.outcome.interrupt) = (true, Some(at));
                if std::mem::take(&mut self.around.guesses_interrupts) {
                    self.around.host.warn(GUESSED_INTERRUPT.into());
                }
                return Ok(());
            }
        }
        self.time_fetch();
        match packed {
            Some(packed) => Packed::run(packed, &self.decoded.flat, self),
            None => self.decoded.flat.run(self),
        }
    }
}
