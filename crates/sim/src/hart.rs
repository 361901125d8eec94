//! What a program can see of the machine: its registers, its memories and where it is.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use coresweep_ir::{Bits, Probing, Slot, SpaceId, State, StateId, StateKind};
use coresweep_machine::Machine;
use coresweep_machine::board::Board;
use coresweep_program::{Program, Segment};
use coresweep_source::{Error, Result};
use coresweep_spec::Isa;

use crate::buried::is_buried;
use crate::host::Guest;
use crate::{Memory, StateNumber, Window, survey};

/// A space this small is RAM throughout, unless it holds the program's flash.
const MOST_BITS_MAPPED_WHOLE: u32 = 24;

/// All that decides how the next instruction is decoded and timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub pc: u32,
    pub context: u64,
    pub pipeline: StateNumber,
}

pub struct Hart {
    pub isa: Arc<Isa>,
    /// The state, and after it the temporaries of the running instruction.
    pub slots: Vec<u64>,
    pub position: Position,
    /// One for each space.
    pub(crate) memories: Vec<Memory>,
    /// The space of the program's data, and of the host's devices: the last that has RAM.
    pub data_space: SpaceId,
    /// For [`Sim::step_probed`](crate::Sim::step_probed). Set it before anything is decoded, and
    /// then use only the reference engine.
    pub probing: Option<Arc<dyn Probing>>,
    /// The host has given the program its cycle count.
    pub(crate) has_told_time: AtomicBool,
}

impl Hart {
    pub(crate) fn new(machine: &Machine, program: &Program, seed: u64) -> Result<Hart> {
        let isa = &machine.isa;
        let spaces = &isa.layout().spaces;
        let (slots, context) = isa.layout().reset(seed);
        let mut hart = Hart {
            slots,
            position: Position { pc: program.entry, context, pipeline: StateNumber::RESET },
            memories: spaces.iter().map(|it| Memory::new(it.uncached_view)).collect(),
            data_space: SpaceId(spaces.iter().rposition(|space| space.has_ram).unwrap_or(0) as u8),
            isa: isa.clone(),
            probing: None,
            has_told_time: AtomicBool::new(false),
        };
        let flash = program.erased_flash();
        for (id, space) in (0..).map(SpaceId).zip(spaces) {
            let whole = 0..hart.unit_bytes(id) << space.address_bits;
            if !space.has_ram {
                hart.memory_mut(id).add_hole(whole);
            } else if let Some(flash) = flash.as_ref().filter(|_| id == Isa::CODE) {
                hart.memory_mut(id).map_exactly(flash.stored_range())?;
                hart.memory_mut(id).write(0, &flash.bytes);
            } else if space.address_bits <= MOST_BITS_MAPPED_WHOLE {
                hart.memory_mut(id).map_exactly(whole)?;
            }
        }
        for register in isa.registers() {
            let unit = hart.unit_bytes(register.space);
            let bytes = u64::from(register.first) * unit..(u64::from(register.last) + 1) * unit;
            // In a large space, the core's own devices only follow a convention of where to be.
            let is_large = isa.layout()[register.space].address_bits > MOST_BITS_MAPPED_WHOLE;
            match is_large && machine.board.is_none() && !machine.is_added(register.module) {
                true if is_buried(program, &bytes) => {
                    hart.memory_mut(register.space).add_buried(bytes)
                }
                true => hart.memory_mut(register.space).add_yielding_hole(bytes),
                false => hart.memory_mut(register.space).add_hole(bytes),
            }
        }
        match &machine.board {
            Some(board) => hart.load_on(board, program)?,
            None if flash.is_some() => {
                hart.load(program, &program.segments, Memory::map_exactly)?
            }
            None => hart.load(program, &program.segments, Memory::map)?,
        }
        Ok(hart)
    }

    fn load_on(&mut self, board: &Board, program: &Program) -> Result<()> {
        let (isa, memory) = (self.isa.clone(), self.memory_mut(self.data_space));
        for region in &board.map.regions {
            memory.map_exactly(region.addresses.clone())?;
        }
        memory.is_complete = true;
        self.load(program, &survey::segments_on(program, board)?, Memory::map_exactly)?;
        self.position.pc = survey::entry(program, &board.map);
        let calls = &isa.family().calls;
        if let Some(pointer) =
            calls.stack_pointer.and_then(|it| self.register_slot(&calls.file, it))
        {
            self.slots[pointer.index()] = survey::stack_top(&board.map).into();
        }
        for &(id, index, value) in &board.state {
            self.set_state(id, index, &Bits::new(u32::BITS, value));
        }
        Ok(())
    }

    fn load(
        &mut self,
        program: &Program,
        segments: &[Segment],
        map: fn(&mut Memory, Range<u64>) -> Result<()>,
    ) -> Result<()> {
        let unit = self.unit_bytes(Isa::CODE);
        let memory = self.memory_mut(Isa::CODE);
        let named = |error: Error| {
            Error::new(format!("`{}`: {}", program.name, error.title()), error.help())
        };
        for segment in segments {
            let [stored, used] =
                [segment.physical_address, segment.virtual_address].map(|at| u64::from(at) * unit);
            map(memory, used..used + u64::from(segment.memory_size)).map_err(named)?;
            map(memory, stored..stored + segment.bytes.len() as u64).map_err(named)?;
            memory.write(stored, &segment.bytes);
        }
        for code in &program.code_ranges {
            memory.guard(u64::from(code.start) * unit..u64::from(code.end) * unit);
        }
        Ok(())
    }

    #[inline]
    pub fn unit_bytes(&self, space: SpaceId) -> u64 {
        (self.isa.layout()[space].unit_bits / 8).into()
    }

    #[inline]
    pub fn memory(&self, space: SpaceId) -> &Memory {
        &self.memories[usize::from(space.0)]
    }

    #[inline]
    pub(crate) fn memory_mut(&mut self, space: SpaceId) -> &mut Memory {
        &mut self.memories[usize::from(space.0)]
    }

    /// The RAM [around](Memory::plain_around) an address in bytes. It stays where it is for as long
    /// as the hart lives.
    #[inline]
    pub fn window(&mut self, space: SpaceId, address: u32, for_stores: bool) -> Option<Window<'_>> {
        self.memory_mut(space).window(address.into(), for_stores)
    }

    /// The bytes from an address on, if all of them are RAM.
    pub fn read(&self, space: SpaceId, address: u32, length: u32) -> Option<Vec<u8>> {
        let range = self.ram(space, address, length as usize)?;
        let mut bytes = vec![0; length as usize];
        self.memory(space).read(range.start, &mut bytes);
        Some(bytes)
    }

    pub fn write(&mut self, space: SpaceId, address: u32, bytes: &[u8]) -> Option<()> {
        let range = self.ram(space, address, bytes.len())?;
        self.memory_mut(space).write(range.start, bytes).map(drop)
    }

    fn ram(&self, space: SpaceId, address: u32, length: usize) -> Option<Range<u64>> {
        let (memory, start) = (self.memory(space), u64::from(address) * self.unit_bytes(space));
        Some(start..start + length as u64)
            .filter(|it| memory.is_mapped(it) && !memory.has_hole_in(it))
    }

    /// The first state with this name; the family's comes before any extension's.
    pub fn state_named(&self, name: &str) -> Option<&State> {
        Some(self.isa.layout().state_named(name)?.1)
    }

    pub(crate) fn register_slot(&self, file: &str, index: u32) -> Option<Slot> {
        let state = self.state_named(file).filter(|state| state.is_writable(index.into()))?;
        Some(state.slot(index, 0))
    }

    pub fn state(&self, id: StateId, index: u32) -> Bits {
        match &self.isa.layout()[id] {
            &State { kind: StateKind::Context { shift }, width, .. } => {
                Bits::new(width, self.position.context >> shift)
            }
            state => state.get(&self.slots, index),
        }
    }

    pub fn set_state(&mut self, id: StateId, index: u32, value: &Bits) {
        match &self.isa.layout()[id] {
            &State { kind: StateKind::Context { shift }, width, .. } => {
                let change = self.state(id, 0).limb(0) ^ value.slice(0, width).limb(0);
                self.position.context ^= change << shift;
            }
            state => state.put(&mut self.slots, index, value),
        }
    }

    pub(crate) fn tells_time(&self) -> bool {
        self.probing.as_ref().is_some_and(|it| it.tells_time())
    }

    /// Without the temporaries.
    pub fn state_slots(&self) -> &[u64] {
        &self.slots[..self.isa.layout().slot_count() as usize]
    }
}

/// A hart at one moment, as the host sees it.
pub(crate) struct HostView<'a> {
    pub hart: &'a mut Hart,
    pub cycles: u64,
}

impl Guest for HostView<'_> {
    fn register(&self, file: &str, index: u32) -> u32 {
        self.hart.register_slot(file, index).map_or(0, |slot| self.hart.slots[slot.index()] as u32)
    }

    fn set_register(&mut self, file: &str, index: u32, value: u32) {
        let isa = self.hart.isa.clone();
        if let Some((id, _)) = isa.layout().state_named(file) {
            self.hart.set_state(id, index, &Bits::new(32, value));
        }
    }

    fn state(&self, name: &str) -> Vec<u64> {
        let Some((id, state)) = self.hart.isa.layout().state_named(name) else { return Vec::new() };
        (0..state.length).map(|index| self.hart.state(id, index).limb(0)).collect()
    }

    fn set_state(&mut self, name: &str, values: &[u64]) {
        let isa = self.hart.isa.clone();
        if let Some((id, state)) = isa.layout().state_named(name) {
            for (index, &value) in (0..).zip(values) {
                self.hart.set_state(id, index, &Bits::new(state.width, value));
            }
        }
    }

    fn set_pc(&mut self, pc: u32) {
        self.hart.position.pc = pc;
    }

    fn pc(&self) -> u32 {
        self.hart.position.pc
    }

    fn cycles(&self) -> u64 {
        self.hart.has_told_time.store(true, Ordering::Relaxed);
        self.cycles
    }

    fn read(&self, address: u32, length: u32) -> Option<Vec<u8>> {
        self.hart.read(self.hart.data_space, address, length)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Option<()> {
        self.hart.write(self.hart.data_space, address, bytes)
    }

    fn map(&mut self, range: Range<u64>) -> Result<()> {
        self.hart.memory_mut(self.hart.data_space).map(range)
    }
}
