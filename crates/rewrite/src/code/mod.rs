//! A program's code: its instructions, the ways between them, and what may be moved.
//!
//! Invariant: all that is said here holds on every path, not just on those that were run. A run
//! only adds entries, and says what is hot.

mod addresses;
mod counts;
mod decode;
mod facts;
mod flow;
mod liveness;
mod rights;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use coresweep_family::Rewriting;
use coresweep_program::Program;
use coresweep_sim::ProfileRow;
use coresweep_source::{Error, Result};
use coresweep_spec::Isa;
pub use decode::alignment;
use facts::Facts;
use flow::Flow;

use crate::lift::{Effect, Location, Target, Transfer, Word};
use crate::term::Known;
use coresweep_machine::timing::{Cause, Pipeline};

/// The stalls that whatever takes an instruction's place would have too.
const UNSPARED: [Cause; 3] = [Cause::MisalignedFetch, Cause::InstructionCache, Cause::LoadUse];

pub struct Code {
    pub isa: Arc<Isa>,
    pub program: Program,
    pub conventions: &'static Rewriting,
    /// In order of address.
    pub instructions: Vec<Instruction>,
    /// Functions with a jump whose targets are not all known.
    pub left_alone: Vec<Range<u32>>,
    pub(crate) pace: Pace,
    /// The longest first.
    pub nops: Vec<Word>,
    pub(crate) read_only: Vec<Range<u32>>,
    hidden: decode::Hidden,
    flow: Flow,
    facts: Facts,
    live: Vec<u64>,
}

/// The least cycles of one of the core's instructions, and of an added one, with their fetch.
#[derive(Clone, Copy)]
pub struct Pace {
    pub plain: u64,
    pub added: u64,
}

pub struct Instruction {
    pub address: u32,
    pub length: u32,
    pub word: Word,
    pub effect: Arc<Effect>,
    pub executions: u64,
    pub cycles: u64,
    /// How often the transfer that ends with it was made.
    pub taken: u64,
    /// It may be reached from anywhere.
    pub is_entry: bool,
    /// Something that cannot be changed knows its address.
    pub is_pinned: bool,
    /// It is certainly code, and all ways into it are known.
    pub is_movable: bool,
    /// It may be replaced, or change places with its neighbours.
    pub is_free: bool,
    /// A symbol marks it, though no branch leads there.
    pub is_marked: bool,
    has_run: bool,
}

/// What one run showed.
#[derive(Default)]
pub struct Observed {
    /// Of the measured region.
    pub profile: Vec<ProfileRow>,
    pub executed: BTreeSet<u32>,
    /// Bytes among the code that were loaded or stored.
    pub data: BTreeSet<u32>,
}

impl Instruction {
    pub fn end(&self) -> u32 {
        self.address + self.length
    }

    pub fn target(&self) -> Option<u32> {
        if let Target::Fixed(address) = self.effect.transfer?.target { Some(address) } else { None }
    }

    pub fn is_call(&self) -> bool {
        self.effect.transfer.is_some() && self.effect.writes != 0
    }

    pub fn is_delayed(&self) -> bool {
        self.effect.transfer.is_some_and(|it| it.is_delayed)
    }

    pub fn is_conditional(&self) -> bool {
        self.effect.function.condition.is_some()
    }
}

impl Code {
    pub fn read(
        isa: &Arc<Isa>,
        pipeline: &Pipeline,
        program: &Program,
        observed: &Observed,
    ) -> Result<Code> {
        let conventions = conventions(isa)?;
        let nops: Vec<Word> = conventions.nops.iter().filter_map(|&it| Word::of(isa, it)).collect();
        let (instructions, hidden) = decode::decode(isa, program, observed, nops[0])?;
        let mut code = Code {
            instructions,
            hidden,
            isa: isa.clone(),
            read_only: program.read_only_ranges(),
            program: program.clone(),
            conventions,
            left_alone: Vec::new(),
            pace: Pace { plain: 1, added: 1 },
            nops,
            flow: Flow::default(),
            facts: Facts::default(),
            live: Vec::new(),
        };
        for row in &observed.profile {
            if let Some(index) = code.index_of(row.address) {
                let instruction = &mut code.instructions[index];
                instruction.executions += row.executions;
                let tally = row.tally();
                instruction.cycles +=
                    tally.cycles - UNSPARED.map(|it| tally.stalls[it]).iter().sum::<u64>();
            }
        }
        let quickest =
            code.instructions.iter().filter_map(|it| it.cycles.checked_div(it.executions)).min();
        let [alu, custom] = ["alu", "custom"].map(|it| u64::from(pipeline.cycles_of(it)));
        let plain = quickest.unwrap_or(0).max(alu);
        code.pace = Pace { plain, added: plain - alu + custom };
        code.connect();
        code.live = liveness::live_before(&code);
        counts::find_taken(&mut code);
        Ok(code)
    }

    pub fn index_of(&self, address: u32) -> Option<usize> {
        self.instructions.binary_search_by_key(&address, |it| it.address).ok()
    }

    /// The one that begins where this one ends.
    pub fn after(&self, index: usize) -> Option<usize> {
        let next = self.instructions.get(index + 1)?;
        (next.address == self.instructions[index].end()).then_some(index + 1)
    }

    pub fn before(&self, index: usize) -> Option<usize> {
        index.checked_sub(1).filter(|&it| self.after(it).is_some())
    }

    pub fn is_slot(&self, index: usize) -> bool {
        self.before(index).is_some_and(|it| self.instructions[it].is_delayed())
    }

    /// The transfer that takes effect after this instruction: its own, or that whose slot it is.
    pub fn transfer_after(&self, index: usize) -> Option<(&Instruction, Transfer)> {
        let maker = &self.instructions[index - usize::from(self.is_slot(index))];
        let transfer = maker.effect.transfer?;
        (transfer.is_delayed == self.is_slot(index)).then_some((maker, transfer))
    }

    pub fn successors(&self, index: usize) -> &[usize] {
        &self.flow.next[index]
    }

    pub fn predecessors(&self, index: usize) -> &[usize] {
        &self.flow.previous[index]
    }

    /// The registers that may be read, from this instruction on, before they are written.
    pub fn live_before(&self, index: usize) -> u64 {
        self.live[index]
    }

    pub fn live_after(&self, index: usize) -> u64 {
        let unknown = if self.flow.is_lost[index] { !0 } else { 0 };
        self.successors(index).iter().fold(unknown, |live, &next| live | self.live[next])
    }

    pub fn has_handlers(&self) -> bool {
        self.flow.has_handlers
    }

    pub fn known_before(&self, index: usize, location: Location) -> Known {
        self.facts.before(index, location).known()
    }

    /// Whether a constant looks like an address in this program, and so fits no other build.
    pub fn is_address(&self, value: u64) -> bool {
        const PAGE: u64 = 0x1000;
        let near = |it: Range<u64>| it.start.saturating_sub(PAGE).max(PAGE)..it.end + PAGE;
        let is_mask = value.is_power_of_two() || value.wrapping_add(1).is_power_of_two();
        !is_mask && self.program.segments.iter().any(|it| near(it.virtual_range()).contains(&value))
    }
}

pub fn conventions(isa: &Isa) -> Result<&'static Rewriting> {
    let has_words = |it: &&Rewriting| {
        it.nops
            .first()
            .is_some_and(|&nop| [nop, it.jump].iter().all(|&it| Word::of(isa, it).is_some()))
    };
    isa.family().rewriting.as_ref().filter(has_words).ok_or_else(|| {
        let title = format!("programs of the family {} cannot be rewritten", isa.family());
        Error::new(title, "use an RV32 or MIPS program, or write the new instructions in by hand")
    })
}

/// The members of a set of locations.
pub fn members(set: u64) -> impl Iterator<Item = Location> {
    (0..64).filter(move |it| set >> it & 1 != 0)
}

fn set_of(registers: impl IntoIterator<Item = u32>) -> u64 {
    registers.into_iter().fold(0, |set, it| set | 1 << it)
}
