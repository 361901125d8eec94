//! The instructions that have been decoded so far.

use std::collections::BTreeSet;
use std::ops::{Index, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use coresweep_ir::{Block, Body, Message, Site, Stmt, Timing, flatten, mask};
use coresweep_machine::Machine;
use coresweep_program::Program;
use coresweep_spec::{InstructionId, Isa};
use rustc_hash::FxHashMap;

use crate::decoded::{Fetched, MOST_INSTRUCTION_BYTES};
use crate::memory::overlap;
use crate::stack::{MOST_TRACED, Stack};
use crate::{Decoded, Hart, Ledger, Position, SiteId};

/// Code outside the program's code ranges is guarded in pieces of this size.
const GUARD_BYTES: u64 = 256;
/// A program that keeps rewriting itself would otherwise fill the host's memory.
const MOST_STALE: usize = 20_000;
/// Each takes about a kilobyte.
const MOST_DECODED: usize = 150_000;
/// Zeros may be an instruction, but so many in a row, outside the program's code, are no program.
const EMPTY_BYTES: usize = 1024;
const LEAST_RECENT: usize = 1 << 10;

pub struct Code {
    decoded: Vec<Decoded>,
    /// By address and context.
    current: FxHashMap<(u32, u64), SiteId>,
    /// Some of `current`, by the low bits of the address, to spare most steps the hashing.
    recent: Vec<Option<SiteId>>,
    in_order: BTreeSet<(u32, u64)>,
    step: Arc<Body>,
    /// By module: whether it was added to the core.
    is_added: Vec<bool>,
    alignment: u64,
    code_ranges: Vec<Range<u32>>,
    /// Once its peak is to be kept.
    tracked_stack: Option<Stack>,
    epoch: u64,
}

impl Code {
    pub(crate) fn new(machine: &Machine, program: &Program) -> Code {
        let isa = &machine.isa;
        Code {
            decoded: Vec::new(),
            current: FxHashMap::default(),
            recent: vec![None; LEAST_RECENT],
            in_order: BTreeSet::new(),
            step: isa.step_body(),
            is_added: isa.modules().iter().map(|module| machine.is_added(module.id)).collect(),
            alignment: isa.instructions().iter().map(|it| it.length).min().unwrap_or(1).into(),
            tracked_stack: None,
            code_ranges: program.code_ranges.clone(),
            epoch: new_epoch(),
        }
    }

    /// Changes whenever code that was compiled earlier may have become wrong. No two machines
    /// ever have the same.
    #[inline]
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn begin_epoch(&mut self) {
        self.epoch = new_epoch();
    }

    #[inline]
    pub fn find(&self, pc: u32, context: u64) -> Option<SiteId> {
        self.current.get(&(pc, context)).copied()
    }

    /// The instruction that the hart is at.
    #[inline]
    pub(crate) fn site_at(&mut self, hart: &mut Hart, ledger: &mut Ledger) -> SiteId {
        let Position { pc, context, .. } = hart.position;
        match self.recent[self.recent_index(pc)] {
            Some(site) if (self[site].pc, self[site].context) == (pc, context) => site,
            _ => {
                let site = self.find(pc, context).unwrap_or_else(|| self.decode(hart, ledger));
                let index = self.recent_index(pc);
                *self.recent[index].insert(site)
            }
        }
    }

    #[inline]
    fn recent_index(&self, pc: u32) -> usize {
        (pc as usize >> 1) & (self.recent.len() - 1)
    }

    #[cold]
    fn decode(&mut self, hart: &mut Hart, ledger: &mut Ledger) -> SiteId {
        let (isa, unit) = (hart.isa.clone(), hart.unit_bytes(Isa::CODE));
        let (pc, context) = (hart.position.pc, hart.position.context);
        let start = u64::from(pc) * unit;
        let fetched = self.fetch(hart, start);
        let length = fetched.map_or(self.alignment, |(id, _)| isa[id].length.into());
        let next_pc = (((start + length) / unit) & mask(isa.code_space().address_bits)) as u32;

        let (body, word) = match fetched {
            Ok((id, word)) => (isa.instruction_body(id, word), word),
            Err(failure) => (Arc::new(failure.body(&isa)), 0),
        };
        let (timing, probing) = (hart.timing, hart.probing.clone());
        let probing = probing.as_deref();
        let site = Site { pc, next_pc, context, instruction: Some((&body, word)), timing, probing };
        let afresh = || flatten(&*isa, site, &self.step, &[]);
        let mut flat = match (fetched, timing, probing) {
            (Ok((id, word)), Timing::Holds, None) => {
                isa.remembered_flat((id, word, pc, context), afresh)
            }
            _ => afresh(),
        };
        if let Some(stack) = self.tracked_stack {
            let earlier = self.in_order.range(..(pc, 0)).rev().take(MOST_TRACED);
            stack.keep_peak(&mut flat, earlier.map(|key| &self[self.current[key]].flat));
        }
        if hart.slots.len() < flat.slot_count as usize {
            hart.slots.resize(flat.slot_count as usize, 0);
        }

        let is_added = fetched.is_ok_and(|(id, _)| self.is_added[isa[id].module.0]);
        let (id, bytes) = (SiteId(self.decoded.len() as u32), start..start + length);
        let fetched = Fetched { id, site, instruction: fetched.ok(), body: &body, bytes, is_added };
        let decoded = Decoded::new(fetched, flat, hart, ledger.pipeline());
        self.enter(decoded, hart, ledger)
    }

    fn fetch(&self, hart: &Hart, start: u64) -> Result<(InstructionId, u64), FetchFailure> {
        let mut bytes = [0; MOST_INSTRUCTION_BYTES];
        let memory = hart.memory(Isa::CODE);
        match memory.read(start, &mut bytes) {
            _ if !start.is_multiple_of(self.alignment) => Err(FetchFailure::Misaligned),
            length if length == 0 || memory.has_hole_in(&(start..start + 1)) => {
                Err(FetchFailure::Unmapped)
            }
            _ if bytes == [0; MOST_INSTRUCTION_BYTES] && self.is_after_nothing(hart, start) => {
                Err(FetchFailure::Empty)
            }
            length => hart.isa.decode(&bytes[..length]).ok_or(FetchFailure::Illegal),
        }
    }

    /// Whether the hart has run on through empty memory up to here.
    fn is_after_nothing(&self, hart: &Hart, start: u64) -> bool {
        let (pc, mut before) = (hart.position.pc, [1; EMPTY_BYTES]);
        hart.memory(Isa::CODE).read(start.saturating_sub(EMPTY_BYTES as u64), &mut before);
        let previous =
            self.in_order.range(..(pc, 0)).next_back().map(|key| &self[self.current[key]]);
        before == [0; EMPTY_BYTES]
            && previous.is_some_and(|it| it.next_pc == pc && it.instruction.is_some())
            && self.code_ranges.iter().all(|code| !code.contains(&pc))
    }

    fn enter(&mut self, decoded: Decoded, hart: &mut Hart, ledger: &mut Ledger) -> SiteId {
        let (site, Range { start, end }) = (decoded.site, &decoded.source);
        let memory = hart.memory_mut(Isa::CODE);
        if !memory.guards_all_of(&decoded.source) {
            memory.guard(start / GUARD_BYTES * GUARD_BYTES..end.next_multiple_of(GUARD_BYTES));
            self.begin_epoch();
        }
        ledger.open_account(&decoded);
        self.current.insert((decoded.pc, decoded.context), site);
        self.in_order.insert((decoded.pc, decoded.context));
        self.decoded.push(decoded);
        if self.recent.len() < 2 * self.current.len() {
            self.recent = vec![None; 4 * self.recent.len()];
        }
        site
    }

    pub(crate) fn add_stand_in(&mut self, decoded: Decoded, ledger: &mut Ledger) -> SiteId {
        ledger.open_account(&decoded);
        self.decoded.push(decoded);
        SiteId(self.decoded.len() as u32 - 1)
    }

    /// Forgets what was decoded from bytes that have changed.
    pub(crate) fn notice_changes(&mut self, hart: &mut Hart) {
        let unit = hart.unit_bytes(Isa::CODE);
        for changed in std::mem::take(&mut hart.memory_mut(Isa::CODE).changed) {
            let first = changed.start.saturating_sub(2 * MOST_INSTRUCTION_BYTES as u64) / unit;
            let near = self
                .in_order
                .range((first as u32, 0)..=(((changed.end - 1) / unit) as u32, u64::MAX));
            let stale = near.filter(|key| overlap(&self[self.current[key]].source, &changed));
            for key in stale.copied().collect::<Vec<_>>() {
                self.current.remove(&key);
                self.in_order.remove(&key);
                let index = self.recent_index(key.0);
                self.recent[index] = None;
                self.begin_epoch();
            }
        }
    }

    #[inline]
    pub(crate) fn is_cluttered(&self) -> bool {
        self.decoded.len() - self.current.len() > MOST_STALE || self.decoded.len() > MOST_DECODED
    }

    pub(crate) fn forget_all(&mut self, ledger: &mut Ledger) {
        ledger.close_accounts();
        self.decoded.clear();
        self.current.clear();
        self.recent.fill(None);
        self.in_order.clear();
        self.begin_epoch();
    }

    pub(crate) fn track_stack(&mut self, stack: Stack, ledger: &mut Ledger) {
        if self.tracked_stack.replace(stack).is_none() {
            self.forget_all(ledger);
        }
    }
}

impl Index<SiteId> for Code {
    type Output = Decoded;
    #[inline]
    fn index(&self, site: SiteId) -> &Decoded {
        &self.decoded[site.index()]
    }
}

fn new_epoch() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[derive(Clone, Copy)]
enum FetchFailure {
    Misaligned,
    Unmapped,
    Illegal,
    Empty,
}

impl FetchFailure {
    /// What runs in place of the instruction.
    fn body(self, isa: &Isa) -> Body {
        let (trap, text) = match self {
            FetchFailure::Misaligned => ("fetch_misaligned", "a jump to a misaligned address"),
            FetchFailure::Unmapped => ("fetch_fault", "a jump to an unmapped address"),
            FetchFailure::Illegal => ("illegal_instruction", "illegal instruction"),
            FetchFailure::Empty => {
                ("", "it has run into empty memory, and may lack a call to exit")
            }
        };
        let stmt = match isa.trap_named(trap) {
            Some(trap) => Stmt::Raise { trap, arguments: Vec::new() },
            None => {
                Stmt::Stop { message: Arc::new(Message { text: text.into() }), values: Vec::new() }
            }
        };
        Body { block: Block { stmts: vec![stmt], yields: Vec::new() }, ..Body::default() }
    }
}
