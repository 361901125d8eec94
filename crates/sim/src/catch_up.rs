//! Lets the [event queue](crate::agenda) catch up with the core, wherever the core could tell.

use std::mem;

use coresweep_ir::{Access, Counter, Layout, Note, Pause, Resumption, StateId, Tail};
use coresweep_machine::timing::{Cause, Side};
use coresweep_source::Error;
use coresweep_spec::{ModuleId, Service};

use crate::Stop;
use crate::agenda::{Item, NEVER, Task};
use crate::beside::Beside;
use crate::execution::{Execution, Interruption};

/// So many things in one cycle are a circle of devices.
const MOST_AT_ONCE: u32 = 10_000;
/// A sleep may end for no reason. It does after so many things, or so many cycles.
const LONGEST_SLEEP: (u32, u64) = (1 << 22, u32::MAX as u64);
/// In cycles, of one instruction for a unit or for the bus. A master may work for ever, but not while the core waits.
const LONGEST_WAIT: u64 = 1 << 24;

type Flow<T> = Result<T, Interruption>;

impl Execution<'_> {
    /// Before an instruction, for all that happens until it executes.
    #[cold]
    pub fn attend(&mut self) -> Flow<()> {
        // The trap `reset` comes first.
        if self.ledger.cycles() > 0 {
            let delay = self.issue_delay().min(self.around.alarm_reach);
            self.catch_up(self.ledger.cycles() + delay)?;
        }
        Ok(())
    }

    /// Waits for the bus, while some unit runs beside the core. The address is in bytes.
    #[cold]
    pub fn contend(&mut self, access: Access, start: u64) -> Flow<()> {
        let is_hit = |it: &Side| it.keeps_off_bus(start as u32, access);
        if !self.hart.isa.layout()[access.space].has_ram
            || self.around.timing.data.as_ref().is_some_and(is_hit)
        {
            return Ok(());
        }
        let held: u64 = self.record.holds.iter().map(|it| it.1).sum();
        let wanted = (self.ledger.cycles() + self.issue_delay() + held)
            .max(self.around.agenda.bus.core_free_at);
        let granted = loop {
            let cycle = wanted.max(self.around.agenda.bus.free_at);
            self.limit_wait(cycle, "the bus")?;
            self.catch_up(cycle)?;
            let agenda = &mut self.around.agenda;
            match agenda.rival(cycle) {
                _ if agenda.bus.free_at > cycle => {}
                Some(task) => agenda.grant(task),
                None => break cycle,
            }
        };
        let end = granted + self.bus_cycles(access, start);
        let bus = &mut self.around.agenda.bus;
        (bus.free_at, bus.core_free_at) = (end, end);
        self.fetch_delay += granted - wanted;
        self.add_hold(Cause::Bus, granted - wanted);
        Ok(())
    }

    fn limit_wait(&self, cycle: u64, awaited: &str) -> Flow<()> {
        if cycle <= self.ledger.cycles() + LONGEST_WAIT {
            return Ok(());
        }
        let reason =
            format!("it has waited more than the limit of {LONGEST_WAIT} cycles for {awaited}");
        Err(Interruption::Refusal(reason))
    }

    fn bus_cycles(&self, access: Access, start: u64) -> u64 {
        let words = (start % 4 + u64::from(access.width / 8)).div_ceil(4);
        words * (1 + self.ledger.pipeline().data_wait_at(start as u32))
    }

    /// `now` is the cycle of the body that has given the note.
    #[cold]
    pub fn heed(&mut self, note: &Note, values: &[u64], now: u64) -> Flow<()> {
        match *note {
            Note::Changed => {
                let agenda = &mut self.around.agenda;
                (agenda.changed_at, agenda.attention) = (agenda.changed_at.min(now + 1), 0);
                agenda.overdue = (now.min(self.ledger.cycles()), now);
            }
            Note::Join(unit) => {
                while self.task_of(unit).is_some()
                    && let Some(cycle) = self.run_next(NEVER)?
                {
                    self.limit_wait(cycle, "a unit that is busy")?;
                }
                if let Some(sampler) = &mut self.ledger.sampler {
                    sampler.joined = self.hart.state_slots().into();
                }
            }
            Note::Launch(unit, Tail(ref flat)) => {
                let (unit, cycle) = (self.module_of(unit), values[0]);
                let temporaries = Beside::new(self, None, cycle).temporaries(flat, &values[1..]);
                let (flat, resumption, loaded) = (flat.clone(), Resumption::default(), Vec::new());
                let agenda = &mut self.around.agenda;
                agenda.tasks.push(Task {
                    unit,
                    flat,
                    resumption,
                    temporaries,
                    cycle,
                    request: None,
                    loaded,
                });
                agenda.attention = 0;
                let is_measured = self.ledger.measured_instructions().is_some();
                if let Some(sampler) = &mut self.ledger.sampler {
                    sampler.launch(unit, self.decoded, self.hart.state_slots(), is_measured);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn module_of(&self, busy_until: StateId) -> ModuleId {
        let mut modules = self.hart.isa.modules().iter();
        modules.find(|it| it.busy_until == Some(busy_until)).expect("a note names a unit").id
    }

    pub fn task_of(&self, busy_until: StateId) -> Option<&Task> {
        self.around
            .agenda
            .tasks
            .iter()
            .find(|it| self.hart.isa[it.unit].busy_until == Some(busy_until))
    }

    #[cold]
    pub fn serve(&mut self, service: Service) -> Flow<bool> {
        let mailbox = self.hart.isa.layout()[self.hart.isa.mailbox()].slot(0, 0).index();
        let (argument, host) = (self.hart.slots[mailbox], &mut self.around.host);
        let result = match service {
            Service::Print => host.print(argument as u8).map(|()| 0).map_err(Interruption::Stop)?,
            Service::HasInput => host.has_input(argument != 0).into(),
            Service::TakeInput => host.take_input().into(),
            Service::Exit => return Err(Interruption::Stop(Stop::Exit(argument as i32))),
            Service::Sleep => self.sleep(argument)?,
            Service::Wake => mem::replace(&mut self.around.agenda.is_woken, true).into(),
        };
        let asked_host = !matches!(service, Service::Sleep | Service::Wake);
        self.record.made_progress |= asked_host && !self.around.host.is_starved();
        self.hart.slots[mailbox] = result;
        Ok(true)
    }

    /// Gives the cycle in which the sleep ends. With nothing to wait for, that is when all is quiet.
    fn sleep(&mut self, until: u64) -> Flow<u64> {
        let (now, mut last) = (self.read_counter(Counter::Cycles), None);
        let end = until.min(self.around.agenda.last_cycle);
        let (limit, mut has_worked) = (end.min(now + LONGEST_SLEEP.1), false);
        self.around.agenda.is_woken = false;
        for _ in 0..LONGEST_SLEEP.0 {
            has_worked |= !self.around.agenda.tasks.is_empty();
            match self.run_next(limit)? {
                Some(cycle) if self.around.agenda.is_woken => return Ok(cycle),
                Some(cycle) => last = Some(cycle),
                None if self.around.agenda.attention != NEVER || until != NEVER => {
                    return Ok(limit);
                }
                None => return Ok(last.unwrap_or(NEVER)),
            }
        }
        if end == NEVER && !has_worked {
            let reason = "it has slept through millions of events, and none has woken it";
            let help = "enable a device's interrupt, or end the run with `--until TIME`";
            return Err(Interruption::Advice(Error::new(reason, help)));
        }
        Ok(last.unwrap_or(NEVER))
    }

    fn catch_up(&mut self, cycle: u64) -> Flow<()> {
        while self.run_next(cycle)?.is_some() {}
        Ok(())
    }

    /// Runs the next thing if it shows by the cycle `limit`, and gives the cycle from which it does.
    fn run_next(&mut self, limit: u64) -> Flow<Option<u64>> {
        let agenda = &mut self.around.agenda;
        let Some((due, item)) = agenda.next(&self.hart.slots).filter(|it| it.0 <= limit) else {
            agenda.plan(&self.hart.slots, self.around.alarm_reach);
            return Ok(None);
        };
        let (last, count) = agenda.clock;
        agenda.clock = if due > last { (due, 0) } else { (last, count + 1) };
        if count == MOST_AT_ONCE {
            let reason =
                format!("the events or lines of devices never come to rest in cycle {last}");
            let help = "an `event` must set its next one for a later cycle: is a period zero?";
            return Err(Interruption::Advice(Error::new(reason, help)));
        }
        let now = agenda.clock.0;
        agenda.attention = 0;
        self.record.made_progress = true;
        self.ledger.lose_shadows();
        match item {
            Item::Wires => self.propagate(now)?,
            Item::Event(slot, body) => {
                self.hart.slots[slot.index()] = NEVER;
                let body = self.hart.isa.trap_body(body);
                Beside::new(self, None, now).run(&body, &[])?;
            }
            Item::Task(task) if self.around.agenda.tasks[task].request.is_some() => {
                self.around.agenda.grant(task)
            }
            Item::Task(task) => self.run_cycle(task)?,
        }
        self.show_from(now);
        Ok(Some(now))
    }

    fn propagate(&mut self, now: u64) -> Flow<()> {
        self.around.agenda.changed_at = NEVER;
        for receiver in self.around.agenda.receivers.clone().iter() {
            let level = receiver.level(&self.hart.slots);
            if mem::replace(&mut self.hart.slots[receiver.slot.index()], level) != level {
                let body = self.hart.isa.trap_body(receiver.body);
                Beside::new(self, None, now).run(&body, &[])?;
            }
        }
        Ok(())
    }

    fn run_cycle(&mut self, index: usize) -> Flow<()> {
        let task = &mut self.around.agenda.tasks[index];
        let (unit, now, flat) = (task.unit, task.cycle, task.flat.clone());
        let mut resumption = mem::take(&mut task.resumption);
        let (mut temporaries, loaded) =
            (mem::take(&mut task.temporaries), mem::take(&mut task.loaded));
        let is_master = self.hart.isa[unit].is_master;

        let mut beside = Beside::new(self, Some(unit), now);
        beside.loaded = loaded;
        let pause = beside.with(&mut temporaries, |it| resumption.advance(&flat, true, it))?;
        let loaded = mem::take(&mut beside.loaded);
        self.around.agenda.notice_lines(&self.hart.slots, now + 1);
        if pause == Pause::End {
            self.around.agenda.tasks.remove(index);
            self.conclude(unit, now + 1, loaded);
            return Ok(());
        }
        if self.hart.isa.is_added(unit) {
            self.hart.slots[Layout::UNIT_CYCLES.index()] += 1;
            let is_measured = self.ledger.measured_instructions().is_some();
            self.ledger.sampler.iter_mut().for_each(|it| it.tick(unit, is_measured));
        }

        // A cycle changes nothing until it has the bus, so it is only tried to learn if it needs that.
        let mut request = None;
        if is_master {
            let (state, mut trial) = (self.hart.state_slots().to_vec(), resumption.clone());
            let tried = Beside::new(self, Some(unit), now + 1)
                .with(&mut temporaries.clone(), |it| trial.advance(&flat, false, it));
            self.hart.slots[..state.len()].copy_from_slice(&state);
            if let Ok(Pause::Access(access, address)) = tried {
                request =
                    Some(self.bus_cycles(
                        access,
                        u64::from(address) * self.hart.unit_bytes(access.space),
                    ));
            }
        }
        let task = &mut self.around.agenda.tasks[index];
        *task = Task { unit, flat, resumption, temporaries, cycle: now + 1, request, loaded };
        Ok(())
    }

    fn conclude(&mut self, unit: ModuleId, free_at: u64, loaded: Vec<u32>) {
        let isa = &self.hart.isa;
        let busy_until = isa[unit].busy_until.expect("it has detached");
        self.hart.slots[isa.layout()[busy_until].slot(0, 0).index()] = free_at;
        if let Some(sampler) = &mut self.ledger.sampler {
            sampler.conclude(unit, loaded);
        }
    }
}
