//! Writes the edited code. What lies between two pinned addresses closes up, the freed bytes go
//! where they are crossed least often, and branches are aimed anew. Data never moves.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use coresweep_asm::to_bytes;
use coresweep_program::Program;
use coresweep_spec::Isa;

use crate::code::Code;
use crate::lift::Word;

/// A core fetches words of this many bytes, so a target that straddles two costs a cycle.
const FETCHED: u32 = 4;
const HALF: u32 = FETCHED / 2;

#[derive(Clone, Copy)]
pub enum Piece {
    Old(usize),
    /// `target` is an address in the original.
    New {
        word: Word,
        target: Option<u32>,
    },
    Nop,
}

#[derive(Default)]
pub struct Edit {
    pub removed: Vec<usize>,
    /// Removed with all their branches.
    pub dissolved: Vec<usize>,
    /// Each before an instruction, and after its label.
    pub inserted: Vec<(usize, Piece)>,
}

#[derive(Clone, Copy)]
struct Item {
    word: Word,
    target: Option<u32>,
    edit: Option<usize>,
    /// The instruction in whose place it stands.
    place: usize,
}

/// Why a layout failed.
enum Remedy {
    Pin(Vec<usize>),
    Drop(usize),
}

struct Layout<'a> {
    code: &'a Code,
    /// It has the code's instructions under the same numbers, and the new ones.
    isa: &'a Isa,
    /// For each instruction, what stands in its place, and how often that is jumped to.
    items: Vec<Vec<Item>>,
    jumped_to: Vec<u64>,
    is_gone: Vec<bool>,
    pins: &'a BTreeSet<usize>,
    short_nop: Option<Word>,
}

/// The program, and for each edit whether there was room for it.
pub fn lay_out(code: &Code, isa: &Isa, edits: &[Edit]) -> (Program, Vec<bool>) {
    let mut is_made = vec![true; edits.len()];
    let mut pins =
        (0..code.instructions.len()).filter(|&it| code.instructions[it].is_pinned).collect();
    loop {
        let made = edits.iter().enumerate().filter(|it| is_made[it.0]);
        match Layout::new(code, isa, made, &pins).write() {
            Ok(program) => return (program, is_made),
            Err(remedies) => remedies.into_iter().for_each(|remedy| match remedy {
                Remedy::Pin(more) => pins
                    .extend(more.iter().flat_map(|&it| [it, it - usize::from(code.is_slot(it))])),
                Remedy::Drop(edit) => is_made[edit] = false,
            }),
        }
    }
}

impl<'a> Layout<'a> {
    fn new(
        code: &'a Code,
        isa: &'a Isa,
        edits: impl Iterator<Item = (usize, &'a Edit)>,
        pins: &'a BTreeSet<usize>,
    ) -> Layout<'a> {
        let (all, count) = (&code.instructions, code.instructions.len());
        let old = |index: usize, edit, place| Item {
            word: all[index].word,
            target: all[index].target(),
            edit,
            place,
        };
        let (mut items, mut is_gone, mut is_dissolved) =
            (vec![Vec::new(); count], vec![false; count], vec![false; count]);
        for (number, edit) in edits {
            edit.removed.iter().chain(&edit.dissolved).for_each(|&it| is_gone[it] = true);
            edit.dissolved.iter().for_each(|&it| is_dissolved[it] = true);
            for &(place, piece) in &edit.inserted {
                let edit = Some(number);
                items[place].push(match piece {
                    Piece::Old(index) => old(index, edit, place),
                    Piece::New { word, target } => Item { word, target, edit, place },
                    Piece::Nop => Item { word: code.nops[0], target: None, edit, place },
                });
            }
        }
        let mut jumped_to = vec![0; count];
        for index in 0..count {
            items[index].extend((!is_gone[index]).then(|| old(index, None, index)));
            let target = code.transfer_after(index).and_then(|it| code.index_of(it.0.target()?));
            if let Some(target) = target.filter(|_| !is_dissolved[index]) {
                jumped_to[target] += all[index].taken;
            }
        }
        let has_short = all.iter().any(|it| it.is_movable && it.length == HALF);
        let short_nop = code.nops.iter().copied().find(|it| has_short && it.length(isa) == HALF);
        Layout { code, isa, items, jumped_to, is_gone, pins, short_nop }
    }

    fn size(&self, index: usize) -> u32 {
        self.items[index].iter().map(|it| it.word.length(self.isa)).sum()
    }

    /// Runs of instructions that can move, each from an address that cannot.
    fn stretches(&self) -> Vec<Range<usize>> {
        let (code, count) = (self.code, self.code.instructions.len());
        let is_start = |&it: &usize| {
            self.pins.contains(&it)
                || code.before(it).is_none_or(|it| !code.instructions[it].is_movable)
        };
        let starts: Vec<usize> = (0..count).filter(is_start).chain([count]).collect();
        starts
            .windows(2)
            .map(|it| it[0]..it[1])
            .filter(|it| code.instructions[it.start].is_movable)
            .collect()
    }

    fn write(&self) -> Result<Program, Vec<Remedy>> {
        let all = &self.code.instructions;
        let mut addresses: Vec<u32> = all.iter().map(|it| it.address).collect();
        let (mut placed, mut patches, mut remedies) = (Vec::new(), Vec::new(), Vec::new());
        for stretch in self.stretches() {
            let (mut address, end) = (all[stretch.start].address, all[stretch.end - 1].end());
            let needed: u32 = stretch.clone().map(|it| self.size(it)).sum();
            let Some(slack) = (end - address).checked_sub(needed) else {
                let last = stretch.flat_map(|it| &self.items[it]).filter_map(|it| it.edit);
                let least_run = |&edit: &usize| self.executions_of(edit);
                remedies.extend(last.min_by_key(least_run).map(Remedy::Drop));
                continue;
            };
            let fills = self.spread(&stretch, slack);
            let mut fill_before = |index: usize, address: u32| {
                let fill = fills.get(&index).copied().unwrap_or(0);
                patches.push((address, self.filling(address, fill)));
                address + fill
            };
            for index in stretch.clone() {
                address = fill_before(index, address);
                addresses[index] = address;
                for item in &self.items[index] {
                    placed.push((address, *item));
                    address += item.word.length(self.isa);
                }
            }
            fill_before(stretch.end, address);
        }
        if !remedies.is_empty() {
            return Err(remedies);
        }
        for (address, item) in placed {
            let target = item.target.and_then(|it| self.code.index_of(it));
            let goal = target.map(|it| addresses[it]).or(item.target);
            let is_as_it_was =
                item.edit.is_none() && address == all[item.place].address && goal == item.target;
            match goal
                .filter(|_| !is_as_it_was)
                .map_or(Some(item.word), |it| item.word.aimed(self.isa, address, it))
            {
                Some(word) => patches.push((address, self.bytes(word))),
                None => {
                    remedies.push(match (item.edit, target.filter(|it| !self.pins.contains(it))) {
                        (Some(edit), None) => Remedy::Drop(edit),
                        (Some(_), Some(target)) => Remedy::Pin(vec![target]),
                        (None, _) => self.restore(item.place, target),
                    })
                }
            }
        }
        let moved = all.iter().map(|it| it.address).zip(addresses).filter(|it| it.0 != it.1);
        if remedies.is_empty() {
            Ok(self.code.program.patched(&patches, &moved.collect()))
        } else {
            Err(remedies)
        }
    }

    /// Puts a branch that was not edited, and its target, back where they were.
    fn restore(&self, branch: usize, target: Option<usize>) -> Remedy {
        match self.items[branch].iter().find_map(|it| it.edit) {
            Some(edit) => Remedy::Drop(edit),
            None => Remedy::Pin([branch].into_iter().chain(target).collect()),
        }
    }

    fn executions_of(&self, edit: usize) -> u64 {
        let first = self.items.iter().flatten().find(|it| it.edit == Some(edit));
        first.map_or(0, |it| self.code.instructions[it.place].executions)
    }

    /// How often bytes put before an instruction would be run into. None if none may stand there.
    fn crossings(&self, index: usize, stretch: &Range<usize>) -> Option<u64> {
        let (code, all) = (self.code, &self.code.instructions);
        let is_jumped_over = code
            .transfer_after(index - 1)
            .is_some_and(|(it, _)| !it.is_conditional() && !it.is_call());
        let runs = code
            .after(index - 1)
            .map_or(0, |it| all[it].executions.saturating_sub(self.jumped_to[it]));
        let crossings = if is_jumped_over && !self.is_gone[index - 1] { 0 } else { runs };
        // A host may know a call by the instructions around it.
        let is_apart = |it: usize| !all[it].effect.is_opaque && !all[it].effect.calls_host;
        let is_allowed = index == stretch.end
            || !self.items[index].is_empty()
                && !code.is_slot(index)
                && is_apart(index)
                && is_apart(index - 1);
        is_allowed.then_some(crossings)
    }

    /// The bytes to put before each instruction: one gap, and padding for targets that repay it.
    fn spread(&self, stretch: &Range<usize>, slack: u32) -> BTreeMap<usize, u32> {
        #[derive(Clone)]
        struct Choice {
            cost: u64,
            pads: Vec<usize>,
            gap: Option<usize>,
            is_shifted: bool,
        }
        if slack == 0 {
            return BTreeMap::new();
        }
        let mut choices = vec![Choice { cost: 0, pads: Vec::new(), gap: None, is_shifted: false }];
        let mut address = self.code.instructions[stretch.start].address;
        for index in stretch.start + 1..=stretch.end {
            address += self.size(index - 1);
            let Some(crossings) = self.crossings(index, stretch) else { continue };
            for choice in choices.clone() {
                // A tie goes to the later place, so that less code is kept from closing up.
                let cost = choice.cost + 2 * crossings * if slack > FETCHED { 2 } else { 1 };
                let shifts =
                    [false, true].into_iter().filter(|&it| !it || self.short_nop.is_some());
                let gaps = shifts.map(|it| Choice {
                    cost,
                    gap: Some(index),
                    is_shifted: choice.is_shifted ^ it,
                    ..choice.clone()
                });
                choices.splice(0..0, gaps.filter(|_| choice.gap.is_none()));
                if self.short_nop.is_some() && (choice.pads.len() as u32 + 2) * HALF <= slack {
                    let pads = [&choice.pads[..], &[index]].concat();
                    choices.push(Choice {
                        cost: choice.cost + 2 * crossings + 1,
                        pads,
                        is_shifted: !choice.is_shifted,
                        ..choice
                    });
                }
            }
            let is_long = self
                .items
                .get(index)
                .and_then(|it| it.first())
                .is_some_and(|it| it.word.length(self.isa) > HALF);
            for choice in choices.iter_mut().filter(|_| is_long && index < stretch.end) {
                let straddles = address.is_multiple_of(FETCHED) == choice.is_shifted;
                choice.cost += if straddles { 2 * self.jumped_to[index] } else { 0 };
            }
            choices.sort_by_key(|it| (it.gap.is_some(), it.is_shifted, it.cost));
            choices.dedup_by_key(|it| (it.gap.is_some(), it.is_shifted));
        }
        let fits = |it: &Choice| it.gap.is_some() && it.is_shifted != slack.is_multiple_of(FETCHED);
        let best = choices.into_iter().find(fits);
        let (pads, gap) = best.map_or((Vec::new(), None), |it| (it.pads, it.gap));
        let mut fills: BTreeMap<usize, u32> = pads.iter().map(|&it| (it, HALF)).collect();
        *fills.entry(gap.unwrap_or(stretch.end)).or_default() += slack - HALF * pads.len() as u32;
        fills
    }

    fn bytes(&self, word: Word) -> Vec<u8> {
        to_bytes(self.isa, word.bits, word.length(self.isa))
    }

    /// What does nothing, and takes the least time to cross.
    fn filling(&self, address: u32, length: u32) -> Vec<u8> {
        let jump = Word::of(self.isa, self.code.conventions.jump).filter(|_| length > 2 * FETCHED);
        let jump = jump.and_then(|it| it.aimed(self.isa, address, address + length));
        let mut bytes = jump.map_or(Vec::new(), |it| self.bytes(it));
        for &nop in &self.code.nops {
            let count = (length as usize - bytes.len()) / nop.length(self.isa) as usize;
            bytes.extend(self.bytes(nop).repeat(count));
        }
        bytes
    }
}
