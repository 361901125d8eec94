//! A machine with a program loaded, and what can be asked of it between runs.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use coresweep_ir::{Bits, Layout, StateId};
use coresweep_machine::Machine;
use coresweep_machine::core::Misaligned;
use coresweep_machine::timing::{Pipeline, Pool, Predictor, Terms};
use coresweep_program::Program;
use coresweep_source::{Error, Result};
use coresweep_spec::{Isa, ModuleId};

use crate::agenda::Agenda;
use crate::buried::is_buried;
use crate::hang::HangWatch;
use crate::hart::HostView;
use crate::host::Host;
use crate::stack::Stack;
use crate::survey::Survey;
use crate::{Code, Hart, Ledger, Options, ProfileRow, Record, Shadows, Span, Surroundings, Tally};

pub struct Sim {
    pub hart: Hart,
    pub code: Code,
    pub ledger: Ledger,
    pub around: Surroundings,
    pub watchpoints: crate::Watchpoints,
    /// The last instruction to store to each word of the program's code, whose address is in bytes.
    pub(crate) overwrites: BTreeMap<u64, u32>,
    pub(crate) program: Program,
    pub(crate) record: Record,
    pub(crate) hang: HangWatch,
    /// In order.
    breakpoints: Vec<u32>,
}

impl Sim {
    pub fn new(machine: &Machine, program: &Program, options: Options) -> Result<Sim> {
        let core = &machine.core;
        if program.family.name != core.family {
            let title = format!(
                "`{}` is a {} program, but `{}` is a {} core",
                program.name, program.family, core.name, core.family
            );
            return Err(Error::new(
                title,
                "choose another core: `coresweep list cores` shows them",
            ));
        }
        if program.big_endian != machine.isa.code_space().big_endian {
            let order = if program.big_endian { "big" } else { "little" };
            let title = format!("`{}` is {order}-endian, but `{}` is not", program.name, core.name);
            return Err(Error::new(title, "build it for the other byte order"));
        }
        let mut hart = Hart::new(machine, program, options.seed)?;
        let mut host = Host::new(machine.isa.family(), program, options);
        if machine.board.is_some() {
            host.give_way_to_board(|it| hart.memory(hart.data_space).is_mapped(it));
        }
        let (devices, mut watched) = (host.devices(), host.watched());
        let memory = hart.memory_mut(hart.data_space);
        for device in devices.iter().map(|it| it.start.into()..it.end.into()) {
            match is_buried(program, &device) {
                true => memory.add_buried(device),
                false => memory.add_hole(device),
            }
        }
        if let Some([guard, stack]) = host.stack().filter(|_| machine.board.is_none()) {
            memory.add_hole(guard);
            memory.map_exactly(stack)?;
        }
        for range in &watched {
            memory.map_exactly(range.start.into()..range.end.into())?;
            memory.guard(range.start.into()..range.end.into());
        }
        let served = devices.iter().chain(watched.iter().filter(|it| !host.is_named(it.start)));
        let served = Vec::from_iter(served.map(|it| it.start.into()..it.end.into()));
        let survey = match &machine.board {
            Some(board) => Survey::of_board(&board.map),
            None => Survey::without_board(program, &machine.known_boards, &served),
        };
        let in_ram = Vec::from_iter(survey.watched().filter(|it| memory.is_mapped(it)));
        for range in in_ram {
            watched.push(range.start as u32..range.end.min(u32::MAX.into()) as u32);
            memory.guard(range);
        }
        if machine.board.is_none() {
            host.start(&mut HostView { hart: &mut hart, cycles: 0 })?;
        }
        let calls = &machine.isa.family().calls;
        let around = Surroundings {
            stack: calls.stack_pointer.and_then(|index| {
                let pointer = hart.register_slot(&calls.file, index)?;
                Some(Stack { pointer, grows_upwards: calls.stack_grows_upwards })
            }),
            tasks: None,
            survey,
            agenda: Agenda::new(machine, &hart.slots),
            host,
            timing: core.outer_timing(),
            has_variables_by_stack: program.abi.hides_variables,
            traps_misaligned: core.memory.misaligned == Misaligned::Trap,
            guesses_interrupts: core.guesses_interrupts,
            devices,
            watched,
            device_visits: Default::default(),
            alarm: 0,
            alarm_reach: core.pipeline.longest_interrupt_window(),
            handlers: Default::default(),
        };
        Ok(Sim {
            hart,
            code: Code::new(machine, program),
            ledger: Ledger::new(core.pipeline.clone()),
            around,
            watchpoints: Default::default(),
            overwrites: Default::default(),
            program: program.clone(),
            record: Record::default(),
            hang: HangWatch::default(),
            breakpoints: Vec::new(),
        })
    }

    /// Has a run that has not begun time these pipelines, if there are any, and no longer its own machine. Each must
    /// [decode like](Pipeline::decodes_like) that, and be fit for a [pool](coresweep_machine::timing::Pool::admits).
    pub fn add_shadows(&mut self, pipelines: &[&Pipeline]) {
        if !pipelines.is_empty() {
            let functions = self.program().symbols.functions().iter();
            let ends = functions.flat_map(|it| [it.range.start, it.range.end]);
            let (shadows, common) = Shadows::new(pipelines, ends);
            self.around.timing = common;
            self.code.forget_all(&mut self.ledger);
            self.ledger.add_shadows(shadows);
        }
    }

    /// Whether it has shadows, and their own runs may have gone another way than this.
    pub fn has_lost_shadows(&self) -> bool {
        let has_told_time = self.hart.has_told_time.load(Relaxed);
        self.ledger.shadows.as_ref().is_some_and(|it| {
            it.is_lost || it.pool.is_confused || has_told_time || self.around.timing.has_excess()
        })
    }

    /// What each shadow's own run would have counted, by [`Span`].
    pub fn shadow_tallies(&mut self) -> Vec<[Tally; 2]> {
        self.code.forget_all(&mut self.ledger);
        self.ledger.shadow_tallies()
    }

    /// For each stretch of code within one function, by its address: the measured cycles that
    /// each shadow's own run would have spent there.
    pub fn shadow_profile(&mut self) -> BTreeMap<u32, Vec<u64>> {
        self.code.forget_all(&mut self.ledger);
        self.ledger.shadows.as_ref().map(|it| it.cycles_by_stretch()).unwrap_or_default()
    }

    /// The bytes at `pc`: enough for any instruction, if memory has so many.
    pub fn code_at(&self, pc: u32) -> Option<Vec<u8>> {
        const LONGEST_INSTRUCTION: u32 = 8;
        (1..=LONGEST_INSTRUCTION).rev().find_map(|length| self.hart.read(Isa::CODE, pc, length))
    }

    /// What its shadows do not have alike. A kind of part is either here or in its own timing.
    #[inline]
    pub fn pool(&self) -> Option<&Pool> {
        Some(&self.ledger.shadows.as_ref()?.pool)
    }

    /// None if no fetch takes time beyond the pipeline's.
    #[inline]
    pub fn fetches_at(&self, address: u32) -> Option<Terms<'_>> {
        let own = self.around.timing.fetching.as_ref().map(|it| it.terms_at(address));
        own.or_else(|| self.pool()?.fetches_at(address))
    }

    /// Likewise for loads and stores.
    #[inline]
    pub fn accesses_at(&self, address: u32) -> Option<Terms<'_>> {
        let own = self.around.timing.data.as_ref().map(|it| it.terms_at(address));
        own.or_else(|| self.pool()?.accesses_at(address))
    }

    #[inline]
    pub fn predictors(&self) -> &[Predictor] {
        let pooled = self.pool().map(|it| &it.predictors[..]).filter(|it| !it.is_empty());
        pooled.unwrap_or(self.around.timing.predictor.as_slice())
    }

    /// Keeps devices and units from working past this cycle while the core sleeps.
    pub fn end_sleep_at(&mut self, cycle: u64) {
        self.around.agenda.last_cycle = cycle;
    }

    pub fn isa(&self) -> &Isa {
        &self.hart.isa
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn host(&self) -> &Host {
        &self.around.host
    }

    pub fn host_mut(&mut self) -> &mut Host {
        &mut self.around.host
    }

    /// After a fault, the address of the instruction that caused it.
    pub fn pc(&self) -> u32 {
        self.hart.position.pc
    }

    pub fn set_pc(&mut self, pc: u32) {
        self.hart.position.pc = pc;
    }

    pub fn state(&self, id: StateId, index: u32) -> Bits {
        self.hart.state(id, index)
    }

    pub fn set_state(&mut self, id: StateId, index: u32, value: &Bits) {
        self.hart.set_state(id, index, value);
    }

    /// Reads the program's data. None unless all of it is RAM.
    pub fn read_memory(&self, address: u32, length: u32) -> Option<Vec<u8>> {
        self.hart.read(self.hart.data_space, address, length)
    }

    pub fn write_memory(&mut self, address: u32, bytes: &[u8]) -> Option<()> {
        self.hart.write(self.hart.data_space, address, bytes)?;
        self.code.notice_changes(&mut self.hart);
        Some(())
    }

    pub fn set_breakpoints(&mut self, addresses: impl IntoIterator<Item = u32>) {
        let mut addresses: Vec<u32> = addresses.into_iter().collect();
        addresses.sort_unstable();
        if addresses != self.breakpoints {
            self.breakpoints = addresses;
            self.code.begin_epoch();
        }
    }

    #[inline]
    pub fn is_breakpoint(&self, address: u32) -> bool {
        self.breakpoints.binary_search(&address).is_ok()
    }

    /// What the last [`Sim::step`] did.
    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn tally(&self) -> Tally {
        self.ledger.tally()
    }

    /// The cycles that the added extensions have worked for, apart from staging.
    pub fn unit_cycles(&self) -> u64 {
        self.hart.slots[Layout::UNIT_CYCLES.index()]
    }

    /// Whether a unit is still at an operation that runs cycle by cycle beside the core.
    pub fn runs_beside(&self, unit: ModuleId) -> bool {
        self.around.agenda.tasks.iter().any(|it| it.unit == unit)
    }

    /// Zero if the family has none. It falls as the stack grows, whichever way that is.
    #[inline]
    pub fn stack_height(&self) -> u32 {
        self.around.stack.map_or(0, |it| it.height(&self.hart.slots, it.pointer))
    }

    /// How often each of [`Isa::logs`] has run.
    pub fn logged_runs(&self) -> impl Iterator<Item = u64> {
        self.isa().logs().iter().map(|(_, count)| self.hart.slots[count.index()])
    }

    /// The bits that descriptions have drawn with `random`.
    pub fn random_bits(&self) -> u64 {
        self.hart.slots[Layout::RANDOM_BITS.index()]
    }

    pub fn profile(&self) -> Vec<ProfileRow> {
        self.ledger.profile(Span::Whole)
    }

    /// How many interrupts have reached their handlers since this was last asked, in how many
    /// cycles in all, and at most.
    pub fn take_latency(&mut self) -> [u64; 3] {
        Layout::LATENCY.map(|slot| std::mem::take(&mut self.hart.slots[slot.index()]))
    }

    /// Whether the stack has grown over the program's code, or down to the first addresses.
    pub(crate) fn has_stack_overflowed(&self) -> bool {
        let stack =
            self.around.stack.filter(|it| !it.grows_upwards && it.peak(&self.hart.slots) > 0);
        stack.is_some_and(|stack| {
            let [at, base] =
                [stack.pointer, Layout::STACK_BASE].map(|it| self.hart.slots[it.index()]);
            let is_covered = |end: u64| at < end && end <= base;
            self.program.code_ranges.iter().any(|code| is_covered(code.end.into()))
                || is_covered(crate::memory::NULL_BYTES)
                    && !self.hart.memory(self.hart.data_space).is_mapped(&(at..at + 1))
        })
    }
}
