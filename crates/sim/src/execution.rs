//! What one running instruction does beyond the slots: memory, devices, traps and the host.

use std::ops::Range;
use std::sync::Arc;

use coresweep_family::Exception;
use coresweep_ir::{
    Access, Accesses, Body, Counter, Effects, Flat, Hold, Latch, Library, MOST_TICKS, Message,
    Note, Op, Site, TrapId, flatten,
};
use coresweep_machine::timing::{Cause, OuterTiming};
use coresweep_source::Error;
use coresweep_spec::{Fault, Service};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::agenda::Agenda;
use crate::follower::{Follower, Shown};
use crate::hart::HostView;
use crate::host::{Host, HostCall};
use crate::memory::{BLOCK_BYTES, NULL_BYTES};
use crate::stack::{SWITCH, Stack};
use crate::survey::Survey;
use crate::tasks::Tasks;
use crate::{Decoded, Hart, Ledger, Record, Stop, Transfer};

/// Traps and mapped registers may lead to others, this deep.
const MOST_NESTING: u32 = 8;
/// An unmapped access this close to the stack pointer shows where the stack is.
const STACK_REACH: u64 = 64 << 10;
/// A stack of the program's own gets no more RAM once it is this deep.
const MOST_STACK_BYTES: u32 = 64 << 20;

/// Sees what happens within an instruction, and is not in its [`Record`].
pub trait Probe {
    /// A unit's clock edge, at which `slots` hold its state and the operands of `held`.
    fn edge(&mut self, _decoded: &Decoded, _slots: &[u64], _held: &[Latch]) {}
    /// What a unit or a device has done so far shows from this cycle on.
    fn shows_from(&mut self, _cycle: u64, _slots: &[u64]) {}
    /// The body of a trap or of a mapped register begins, which may change any state.
    fn handler(&mut self) {}
    /// A load or store of such a body.
    fn nested_transfer(&mut self, _transfer: Transfer) {}
    /// What is to be shown every operation, if anything is.
    fn follower(&mut self) -> Option<&mut dyn Follower> {
        None
    }
}

/// What surrounds the hart, and lasts from one instruction to the next.
pub struct Surroundings {
    pub host: Host,
    pub timing: OuterTiming,
    pub traps_misaligned: bool,
    pub(crate) guesses_interrupts: bool,
    pub(crate) devices: Vec<Range<u32>>,
    pub(crate) watched: Vec<Range<u32>>,
    /// By the address of the instruction that made them.
    pub(crate) device_visits: FxHashMap<u32, u64>,
    pub(crate) stack: Option<Stack>,
    /// All of the stack's block is RAM before the stack is used.
    pub(crate) has_variables_by_stack: bool,
    /// Once the stack is tracked.
    pub(crate) tasks: Option<Box<Tasks>>,
    pub(crate) survey: Survey,
    pub(crate) agenda: Agenda,
    /// The cycle from which the `alarm` trap is due. At cycle 0, `reset` runs in its place.
    pub alarm: u64,
    /// An instruction that has not begun this long before the alarm may still give way to it.
    pub(crate) alarm_reach: u64,
    /// The bodies of traps and mapped registers, by their address and the site that runs them.
    pub(crate) handlers: FxHashMap<(usize, u32, u32, u64), Arc<Flat>>,
}

impl Surroundings {
    /// The body of a trap or of a mapped register, as an instruction runs it.
    pub(crate) fn handler(
        &mut self,
        hart: &Hart,
        decoded: &Decoded,
        body: &Arc<Body>,
    ) -> Arc<Flat> {
        let &Decoded { pc, next_pc, context, .. } = decoded;
        let site =
            Site { pc, next_pc, context, probing: hart.probing.as_deref(), ..Site::default() };
        let known = self.handlers.entry((Arc::as_ptr(body) as usize, pc, next_pc, context));
        known.or_insert_with(|| Arc::new(flatten(&*hart.isa, site, body, &[]))).clone()
    }
}

pub(crate) enum Interruption {
    Trap(TrapId, Vec<u64>),
    /// The description ends the run, for this reason.
    Refusal(String),
    /// Likewise, with what to do about it.
    Advice(Error),
    Stop(Stop),
}

pub(crate) struct Execution<'a> {
    pub hart: &'a mut Hart,
    pub around: &'a mut Surroundings,
    pub ledger: &'a mut Ledger,
    pub record: &'a mut Record,
    pub decoded: &'a Decoded,
    /// The accesses that have been charged, once there are more than the certain ones.
    pub made: Option<Accesses>,
    pub target: Option<u32>,
    pub next_context: u64,
    /// The cycles that it has lost already, in its fetch or waiting for the bus.
    pub fetch_delay: u64,
    /// While a mapped register is running: how long the access to it has waited.
    pub device_delay: u64,
    pub nesting: u32,
    /// While a mapped register that names a class is running: where its stalls are booked.
    pub handler_cause: Option<Cause>,
    pub probe: Option<&'a mut (dyn Probe + 'static)>,
}

type Flow<T> = Result<T, Interruption>;

impl Execution<'_> {
    /// Runs a trap's body, and those of the traps that it raises in turn.
    #[cold]
    pub fn enter_trap(&mut self, mut trap: TrapId, mut arguments: Vec<u64>) -> Flow<()> {
        for _ in 0..MOST_NESTING {
            match self.run_handler(&self.hart.isa.trap_body(trap), &arguments, None) {
                Err(Interruption::Trap(next, values)) => (trap, arguments) = (next, values),
                other => return other.map(drop),
            }
        }
        Err(Interruption::Refusal("traps keep raising one another".into()))
    }

    #[cold]
    fn run_handler(&mut self, body: &Arc<Body>, inputs: &[u64], on_bus: Option<u32>) -> Flow<u32> {
        if self.nesting == MOST_NESTING {
            return Err(Interruption::Refusal(
                "mapped registers keep accessing one another".into(),
            ));
        }
        if let Some(probe) = &mut self.probe {
            probe.handler();
        }
        let flat = self.around.handler(self.hart, self.decoded, body);

        // The handler's temporaries are the same slots as those of the instruction.
        let first = self.hart.isa.layout().slot_count() as usize;
        let slots = &mut self.hart.slots;
        let in_use =
            if self.nesting == 0 { self.decoded.flat.slot_count as usize } else { slots.len() };
        let saved = SmallVec::<[u64; 16]>::from_slice(&slots[first..in_use]);
        slots.resize(slots.len().max(flat.slot_count as usize), 0);
        for (index, slot) in flat.inputs.iter().enumerate() {
            slots[slot.index()] = inputs.get(index).copied().unwrap_or(0);
        }
        let outer = self.enter(flat.class.as_deref(), on_bus);
        if let Some(follower) = follower_of(&mut self.probe) {
            follower.enter(&flat);
        }
        let result = flat.run(self);
        if let Some(follower) = follower_of(&mut self.probe) {
            follower.leave(&flat);
        }
        self.leave(outer);
        let output = flat.outputs.first().map_or(0, |output| output.read(&self.hart.slots));
        self.hart.slots[first..][..saved.len()].copy_from_slice(&saved);
        result.map(|()| output as u32)
    }

    /// Gives the value that was loaded; for a store, `value`.
    #[inline]
    fn transfer(&mut self, access: Access, address: u32, value: u32) -> Flow<u32> {
        let (unit, length) = (self.hart.unit_bytes(access.space), u64::from(access.width / 8));
        let start = u64::from(address) * unit;
        let bytes = start..start + length;
        if !self.around.agenda.tasks.is_empty() && self.nesting == 0 {
            self.contend(access, start)?;
        }
        let value = if self.around.traps_misaligned && start & (length - 1) != 0 {
            self.fault(access, Fault::Misaligned, address, value)?
        } else if self.hart.memory(access.space).has_hole_in(&bytes)
            || self.hart.memory(access.space).has_buried_in(&bytes) && self.means_device()
        {
            self.transfer_outside_ram(access, address, value)?
        } else {
            self.transfer_in_ram(access, address, bytes, value)?
        };
        if self.nesting == 0 && self.hart.isa.layout()[access.space].has_ram {
            self.record.transfers.push(Transfer { access, address, value });
            self.time_by_address(access, start);
        } else {
            self.show_nested(Transfer { access, address, value });
        }
        Ok(value)
    }

    pub fn show_from(&mut self, cycle: u64) {
        self.probe.iter_mut().for_each(|probe| probe.shows_from(cycle, &self.hart.slots));
    }

    #[cold]
    fn show_nested(&mut self, transfer: Transfer) {
        self.probe.iter_mut().for_each(|probe| probe.nested_transfer(transfer));
        if let Some(loads) = self.ledger.sampler.as_mut().and_then(|it| it.nested_loads.as_mut()) {
            loads.extend((!transfer.access.is_store).then_some(transfer.value));
        }
    }

    #[inline]
    fn transfer_in_ram(
        &mut self,
        access: Access,
        address: u32,
        range: Range<u64>,
        value: u32,
    ) -> Flow<u32> {
        let (length, big_endian) =
            (access.width as usize / 8, self.hart.isa.layout()[access.space].big_endian);
        let in_order =
            |value: u32| if big_endian { value.swap_bytes() >> (32 - access.width) } else { value };
        if let Some(follower) = follower_of(&mut self.probe) {
            follower.ram(access, self.hart.memory(access.space).home(range.start));
        }
        let memory = self.hart.memory_mut(access.space);
        if !access.is_store {
            if let Some(loaded) = memory.load(range.start, length) {
                return Ok(in_order(loaded));
            }
        } else if let Some(differs) = memory.store(range.start, length, in_order(value)) {
            self.record.made_progress |= differs;
            if self.around.watched.iter().any(|watched| watched.contains(&address))
                && self.means_host(access, address)?
            {
                self.record.told_host = true;
                let view = HostView { hart: self.hart, cycles: self.ledger.cycles() };
                let mut guest = Shown::new(view, follower_of(&mut self.probe));
                self.around
                    .host
                    .stored(&mut guest, address)
                    .map_or(Ok(()), |it| Err(Interruption::Stop(it)))?;
            }
            return Ok(value);
        }
        self.transfer_unmapped(access, address, range, value)
    }

    /// Whether a store to a watched address is a command, and not one to the RAM around it.
    #[cold]
    fn means_host(&mut self, access: Access, address: u32) -> Flow<bool> {
        if let Some(region) = self.around.survey.read_only_at(address.into()) {
            let reason =
                format!("a store to {address:#x}, in the read-only region `{}`", region.name);
            return Err(Interruption::Refusal(reason));
        }
        let below = u64::from(address).saturating_sub(1)..address.into();
        if self.around.host.is_named(address) {
            return Ok(true);
        }
        let is_command = !self.hart.memory(access.space).is_mapped(&below) || self.means_device();
        if is_command && !self.is_near_stack(address.into()) {
            self.refuse_landmark(access, address)?;
        }
        Ok(is_command)
    }

    fn is_near_stack(&self, address: u64) -> bool {
        let is_near = |at: u64| at > 2 * STACK_REACH && at.abs_diff(address) < STACK_REACH;
        self.around.stack.is_some_and(|it| is_near(self.hart.slots[it.pointer.index()]))
    }

    fn may_be_variable(&self, address: u64) -> bool {
        let stack = self.around.stack.filter(|_| self.around.has_variables_by_stack);
        let top = stack.and_then(|it| self.hart.slots[it.pointer.index()].checked_sub(1));
        address >= NULL_BYTES && top.is_some_and(|it| it / BLOCK_BYTES == address / BLOCK_BYTES)
    }

    /// Stops at an access that only some board explains.
    fn refuse_landmark(&self, access: Access, address: u32) -> Flow<()> {
        let Some((device, board)) = self.around.survey.landmark_at(address.into()) else {
            return Ok(());
        };
        let verb = if access.is_store { "a store to" } else { "a load from" };
        let title = format!("{verb} {address:#x}, where the board `{board}` has its `{device}`");
        Err(Interruption::Advice(Error::new(
            title,
            format!("if the program is for that board, add `--board {board}`"),
        )))
    }

    #[cold]
    fn transfer_unmapped(
        &mut self,
        access: Access,
        address: u32,
        range: Range<u64>,
        value: u32,
    ) -> Flow<u32> {
        let (stack, slots) = (self.around.stack, &self.hart.slots);
        let is_stack = self.is_near_stack(range.start) || self.may_be_variable(range.start);
        if is_stack && stack.is_some_and(|it| it.peak(slots) > MOST_STACK_BYTES) {
            return Err(overflow(MOST_STACK_BYTES.into()));
        }
        if is_stack
            && range.end <= 1 << 32
            && self.hart.memory_mut(access.space).map(range.clone()).is_ok()
        {
            return self.transfer_in_ram(access, address, range, value);
        }
        self.refuse_landmark(access, address)?;
        self.fault(access, Fault::Unmapped, address, value)
    }

    #[cold]
    fn transfer_outside_ram(&mut self, access: Access, address: u32, value: u32) -> Flow<u32> {
        if self.nesting == 0 && access.space == self.hart.data_space {
            *self.around.device_visits.entry(self.decoded.pc).or_default() += 1;
        }
        if let Some(handler) = self.hart.isa.handler(access, address) {
            let on_bus = self.hart.isa.layout()[access.space].has_ram.then_some(address);
            let loaded = self.run_handler(&handler, &[address.into(), value.into()], on_bus)?;
            return Ok(if access.is_store { value } else { loaded });
        }
        if !self.around.devices.iter().any(|device| device.contains(&address)) {
            return match self.around.host.stack() {
                Some([guard, stack]) if guard.contains(&address.into()) => {
                    self.note_bad_access(Fault::Unmapped, address);
                    Err(overflow(stack.end - stack.start))
                }
                _ => self.fault(access, Fault::Unmapped, address, value),
            };
        }
        self.transfer_to_host(access, address, value)
    }

    pub fn transfer_to_host(&mut self, access: Access, address: u32, value: u32) -> Flow<u32> {
        let (host, size) = (&mut self.around.host, access.width / 8);
        let result = match access.is_store {
            false => Ok(host.device_read(address, size) & coresweep_ir::mask(access.width) as u32),
            true => host
                .device_write(address, size, value)
                .map_or(Ok(value), |it| Err(Interruption::Stop(it))),
        };
        self.record.made_progress |=
            access.is_store || (host.is_live(address) && !host.is_starved());
        result
    }

    fn note_bad_access(&mut self, fault: Fault, address: u32) {
        let exception =
            if fault == Fault::Misaligned { Exception::Misaligned } else { Exception::Unmapped };
        self.record.bad_access = Some((exception, address, self.ledger.cycles()));
    }

    fn fault(&mut self, access: Access, fault: Fault, address: u32, value: u32) -> Flow<u32> {
        self.note_bad_access(fault, address);
        self.run_handler(
            &self.hart.isa.fault_body(access, fault),
            &[address.into(), value.into()],
            None,
        )
    }

    #[cold]
    fn means_device(&mut self) -> bool {
        self.ledger.settle();
        let visits = self.around.device_visits.get(&self.decoded.pc).copied().unwrap_or(0);
        self.ledger.runs(self.decoded.site) <= visits
    }
}

impl Effects for Execution<'_> {
    type Interruption = Interruption;

    #[inline]
    fn slots(&mut self) -> &mut [u64] {
        &mut self.hart.slots
    }

    fn load(&mut self, access: Access, address: u32) -> Flow<u32> {
        self.transfer(access, address, 0)
    }

    fn store(&mut self, access: Access, address: u32, value: u32) -> Flow<()> {
        self.transfer(access, address, value).map(drop)
    }

    fn pay(&mut self, access: Access, address: u32) {
        self.time_uncertain(access, address);
    }

    fn jump(&mut self, target: u32) {
        self.target = Some(target);
    }

    fn set_context(&mut self, mask: u64, value: u64) {
        self.next_context = self.next_context & !mask | value;
    }

    fn hold(&mut self, why: Hold, cycles: u64) {
        self.time_hold(why, cycles);
    }

    fn counter(&mut self, counter: Counter) -> u64 {
        self.read_counter(counter)
    }

    fn note(&mut self, note: &Note, values: Vec<u64>) -> Flow<()> {
        let now = self.read_counter(Counter::Cycles);
        self.heed(note, &values, now)
    }

    fn host(&mut self, kind: u8) -> Flow<bool> {
        if let Some(tasks) = self.around.tasks.as_mut().filter(|_| kind == SWITCH) {
            tasks.switch(&mut self.hart.slots, self.ledger, self.decoded);
        }
        if let Some(service) = Service::of_host_call(kind) {
            return self.serve(service);
        }
        let kind = match kind {
            0 => HostCall::SystemCall,
            1 => HostCall::Breakpoint,
            2 => HostCall::Halt,
            _ => return Ok(false),
        };
        let view = HostView { hart: self.hart, cycles: self.ledger.cycles() };
        let mut guest = Shown::new(view, follower_of(&mut self.probe));
        let served = self.around.host.call(kind, &mut guest);
        self.record.made_progress |= !self.around.host.is_starved();
        self.record.told_host = true;
        served.map_err(Interruption::Stop)
    }

    fn alarm(&mut self, at: u64) {
        self.around.alarm = at;
        if at != u64::MAX {
            self.ledger.lose_shadows();
        }
    }

    fn raise(&mut self, trap: TrapId, arguments: Vec<u64>) -> Interruption {
        Interruption::Trap(trap, arguments)
    }

    fn stop(&mut self, message: &Message, values: Vec<u64>) -> Interruption {
        Interruption::Refusal(message.fill(values.iter().map(|value| format!("{value:#x}"))))
    }

    fn edge(&mut self, held: &[Latch]) {
        if self.hart.tells_time() {
            let cycle = self.start_of_operation() + held[0].1.read(&self.hart.slots);
            self.show_from(cycle + 1);
        } else if let Some(probe) = &mut self.probe {
            probe.edge(self.decoded, &self.hart.slots, held);
        }
    }

    #[inline]
    fn is_followed(&mut self) -> bool {
        follower_of(&mut self.probe).is_some()
    }

    fn before(&mut self, op: &Op) {
        if let Some(follower) = follower_of(&mut self.probe) {
            follower.before(op, &self.hart.slots);
        }
    }

    fn after(&mut self, op: &Op) {
        if let Some(follower) = follower_of(&mut self.probe) {
            follower.after(op);
        }
    }

    fn endless(&mut self) -> Interruption {
        Interruption::Refusal(endless_reason())
    }
}

pub(crate) fn endless_reason() -> String {
    format!("an operation has not ended after {MOST_TICKS} ticks")
}

fn overflow(bytes: u64) -> Interruption {
    Interruption::Refusal(format!("a stack overflow, past {} MiB", bytes >> 20))
}

#[inline]
fn follower_of<'a>(
    probe: &'a mut Option<&mut (dyn Probe + 'static)>,
) -> Option<&'a mut dyn Follower> {
    probe.as_mut()?.follower()
}
