//! The code that has been compiled for one epoch of a machine, and all that it refers to.

use std::sync::Arc;

use coresweep_sim::{Charge, Counter, Position, Sim};
use rustc_hash::FxHashMap;

use crate::allocate::{self, Snapshot};
use crate::budget;
use crate::builder::Builder;
use crate::economy::Heat;
use crate::entries::Entries;
use crate::executable::{self, Executable};
use crate::exit::{Exit, Progress, Why};
use crate::host::{self, Assembler, Departure};
use crate::liveness::Liveness;
use crate::runtime::Mailbox;

/// Past this many, everything is dropped and what is still hot comes back.
const MOST_EXITS: usize = 1 << 19;
/// No trace has more.
const MOST_TRACE_BYTES: usize = 8 << 20;
/// Room for the temporaries of code that is decoded later, so that the slots seldom move.
const SPARE_SLOTS: usize = 4096;

/// Where a trace begins.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Start {
    /// With nothing in registers, and nothing to book.
    Root(Position),
    /// With the registers and the path of this exit.
    Exit(u32),
    /// Like a root, with the interrupt that comes there in this [cycle](Sim::cycle_of_alarm).
    Interrupt(Position, i16),
}

impl Start {
    pub fn exit(self) -> Option<u32> {
        if let Start::Exit(exit) = self { Some(exit) } else { None }
    }
}

/// The places of a root trace.
#[derive(Clone, Copy)]
pub struct Root {
    /// With nothing in registers.
    pub cold: usize,
    /// With these.
    warm: usize,
    registers: Snapshot,
}

pub struct Cache {
    executable: Executable,
    assembler: Assembler,
    liveness: Liveness,
    epoch: u64,
    slots_address: usize,
    /// The budget is guarded every few instructions.
    pub is_careful: bool,
    pub roots: FxHashMap<Position, Root>,
    /// The places of the traces that begin with an interrupt.
    pub interrupts: FxHashMap<Start, usize>,
    /// By trace.
    paths: Vec<Charge>,
    pub builder: Builder,
    pub exits: Vec<Exit>,
    pub entries: Entries,
    pub mailbox: Box<Mailbox>,
    pub counters: Vec<Counter>,
    pub tables: Vec<Arc<[u64]>>,
}

impl Cache {
    /// An error says why this host cannot run compiled code.
    pub fn new(sim: &mut Sim, is_careful: bool) -> Result<Cache, String> {
        sim.hart.slots.reserve(SPARE_SLOTS);
        let (mut executable, mailbox) = (Executable::new()?, Box::<Mailbox>::default());
        let slots_address = sim.hart.slots.as_mut_ptr().expose_provenance();
        let departure = (&raw const mailbox.departure).expose_provenance();
        let mut assembler = Assembler::new(slots_address as u64, departure as u64);
        assembler.hand_over(|place, code| {
            executable.change(place, code.len(), |it| it.copy_from_slice(code))
        });
        let mut builder = Builder::default();
        builder.state_slots = sim.isa().layout().slot_count();
        Ok(Cache {
            executable,
            assembler,
            liveness: Liveness::default(),
            epoch: sim.code.epoch(),
            slots_address,
            is_careful,
            roots: FxHashMap::default(),
            interrupts: FxHashMap::default(),
            paths: Vec::new(),
            builder,
            exits: Vec::new(),
            entries: Entries::default(),
            mailbox,
            counters: Vec::new(),
            tables: Vec::new(),
        })
    }

    #[inline]
    pub fn is_stale(&self, sim: &Sim) -> bool {
        self.epoch != sim.code.epoch() || self.slots_address != sim.hart.slots.as_ptr().addr()
    }

    pub fn is_full(&self) -> bool {
        self.exits.len() > MOST_EXITS
            || self.assembler.here() > executable::BYTES - MOST_TRACE_BYTES
    }

    /// For the trace that is being recorded.
    #[inline]
    pub fn add_exit(&mut self, why: Why, position: Position, progress: Progress, depth: u8) {
        let (trace, registers) = (self.paths.len() as u32, Snapshot::EMPTY);
        let (covered, branch, heat, counter) = (0, 0, Heat::default(), None);
        self.exits.push(Exit {
            why,
            position,
            trace,
            progress,
            covered,
            registers,
            branch,
            heat,
            depth,
            counter,
        });
    }

    /// What has run, and is not booked, when an exit is taken.
    pub fn path_to(&self, exit: &Exit) -> Charge {
        let (path, Progress { steps, holds, .. }) =
            (&self.paths[exit.trace as usize], exit.progress);
        Charge {
            steps: path.steps[..steps as usize].into(),
            holds: path.holds[..holds as usize].into(),
        }
    }

    /// Assembles the trace that has just been recorded, and has `from` lead to it.
    pub fn install(&mut self, sim: &mut Sim, path: Charge, from: Start, is_tight: bool) {
        let Cache { assembler, builder, liveness, exits, .. } = self;
        let all_slots = builder.slot_count();
        sim.hart.slots.resize(sim.hart.slots.len().max(all_slots), 0);
        liveness.analyse(&mut builder.insts, builder.state_slots, all_slots);
        let start = assembler.here();
        let registers = match from {
            Start::Exit(exit) => exits[exit as usize].registers,
            Start::Interrupt(..) => {
                self.interrupts.insert(from, start);
                Snapshot::EMPTY
            }
            Start::Root(position) => {
                let preloaded =
                    is_tight.then(|| allocate::preload(assembler, liveness, &builder.insts));
                let (cold, warm) = (start, assembler.here());
                let root = Root { cold, warm, registers: preloaded.unwrap_or(Snapshot::EMPTY) };
                self.roots.insert(position, root);
                root.registers
            }
        };
        let end = exits.last().filter(|it| matches!(it.why, Why::Ended));
        let onward = end.and_then(|it| self.roots.get(&it.position));
        let (goal, mut guarded) = (onward.map_or(Snapshot::EMPTY, |it| it.registers), Vec::new());
        allocate::assemble(
            assembler,
            &builder.insts,
            liveness,
            [registers, goal],
            |exit, branch, registers| {
                exits[exit as usize].registers = registers;
                guarded.push((exit, branch));
            },
        );
        if let Some((root, (_, branch))) = onward.and_then(|root| Some((root, guarded.pop()?))) {
            assembler.aim(branch, root.warm);
            exits.pop();
        }
        for (exit, branch) in guarded {
            exits[exit as usize].branch = assembler.stub(branch, exit) as u32;
        }
        assembler.hand_over(|place, code| {
            self.executable.change(place, code.len(), |it| it.copy_from_slice(code))
        });
        self.paths.push(path);
        from.exit().into_iter().for_each(|exit| self.link(exit, start));
    }

    /// Has an exit lead to the code at a place.
    pub fn link(&mut self, exit: u32, place: usize) {
        let exit = &self.exits[exit as usize];
        let distance = place as i64 - i64::from(exit.branch);
        self.executable.change(exit.branch as usize, host::JUMP_BYTES, |bytes| {
            host::redirect(bytes.try_into().expect("it has that length"), distance)
        });
    }

    /// Has computed jumps find the root at a position, if there is one.
    pub fn add_entry(&mut self, position: Position) {
        if let Some(root) = self.roots.get(&position) {
            self.entries.insert(position, self.executable.address(root.cold));
        }
    }

    /// Runs from a root, beginning no instruction at or after `limit` or near the alarm. Gives the
    /// exit that was taken. All that ran up to there is then booked, and the hart is at its position.
    pub fn run(&mut self, sim: &mut Sim, root: usize, limit: u64) -> u32 {
        assert!(!self.is_stale(sim) && sim.hart.slots.len() >= self.builder.state_slots as usize);
        let budget = self.mailbox.prepare(sim, limit.min(sim.next_watch()));
        // SAFETY: the root is one of this cache's, which is of this machine's current epoch. No other
        // machine has that, and the slots have not moved.
        #[allow(unsafe_code)]
        unsafe {
            self.executable.run(sim.hart.slots.as_mut_ptr(), budget, root)
        };
        let Departure { exit: number, budget, ref registers } = self.mailbox.departure;
        let exit = &self.exits[number as usize];
        for (slot, register) in exit.registers.unsaved() {
            sim.hart.slots[slot.index()] = registers[register];
        }
        let (left, retired) = budget::split(budget);
        let spent = self.mailbox.deadline.wrapping_sub(left as u64) - self.mailbox.began;
        let Progress { cycles, instructions, steps, holds } = exit.progress;
        sim.ledger.advance(spent + u64::from(cycles), retired + u64::from(instructions));
        sim.hart.position = exit.position;
        if steps + holds > 0 {
            let new = exit.counter.is_none().then(|| sim.ledger.add_counter(self.path_to(exit)));
            let counter = &mut self.exits[number as usize].counter;
            *counter = counter.take().or(new);
            counter.iter().for_each(Counter::add_one);
        }
        number as u32
    }
}
