//! Caches. Guards find a line where it was this time, or nowhere, so its cost is known, and plain
//! stores bring its set up to date. What is too rare for that is [noise](super::noise).

use coresweep_ir::{Access, BinaryOp, Operand};
use coresweep_machine::timing::{Cause, Line, Lines, Path};

use super::groups::Member;
use super::instruction::Instruction;
use super::pools::{self, Chunks};
use crate::builder::address_of;
use crate::lir::{Condition, Place};

/// A line that is further down its set is left to a call, and so is every miss in a larger set.
const MOST_WAYS: usize = 4;
/// So is whatever has differed this often.
const MOST_DEPTH: u8 = 6;
const OWED: i32 = std::mem::offset_of!(Line, write_back_cycles) as i32;

/// How one line is about to be touched.
#[derive(Clone, Copy)]
struct Touch {
    table: u64,
    sets: usize,
    line_shift: u32,
    is_store: bool,
    transfer: u32,
    /// The place in its set of the line, or else of the one that it replaces, with what that owes.
    way: usize,
    owed: Option<u32>,
}

impl Touch {
    fn of(path: Path, number: u32, is_store: bool) -> Option<Touch> {
        let Path::Cached(lines, transfer) = path else { return None };
        let (ways, mut set) =
            (lines.set(number).len(), lines.set(number).enumerate().take(MOST_WAYS));
        let (way, line) = set.find(|&(way, line)| line.number == number || way + 1 == ways)?;
        let owed = (line.number != number).then_some(line.write_back_cycles);
        let (table, &Lines { sets, line_shift, .. }) = (address_of(lines.all.as_ptr()), lines);
        Some(Touch { table, sets, line_shift, is_store, transfer, way, owed })
    }

    fn reorders(&self) -> bool {
        self.way > 0 || self.owed.is_some()
    }

    fn place(&self, way: usize, bytes: u8, offset: i32) -> Place {
        Place::element(bytes, (way * self.sets * size_of::<Line>()) as i32 + offset)
    }
}

fn lines_of(path: Path<'_>) -> Option<&Lines> {
    if let Path::Cached(lines, _) = path { Some(lines) } else { None }
}

impl Instruction<'_, '_> {
    #[inline]
    pub(super) fn fetch(&mut self) -> Option<()> {
        let (address, length) = (self.decoded().address, self.decoded().length);
        let terms = self.trace.sim.fetches_at(address);
        let Some(terms) = terms.filter(|it| !matches!(it.path, Path::Free)) else {
            return Some(());
        };
        let (path, end) = (terms.path, address.saturating_add(u32::from(length) - 1));
        let Some(lines) = lines_of(path) else {
            let chunks = pools::holding(path, [address, end])
                .filter(|_| terms.addresses.contains(&end.into()));
            return self.fetch_from_pool(chunks, [address, end]);
        };
        let ([first, last], fetched) =
            (lines.numbers_of(address, length.into()), &mut self.trace.fetched);
        if first == last && fetched.last() == Some(&first) {
            return Some(());
        }
        // A miss that the pipeline must be told of is left to a call.
        let has_detours = self.trace.sim.around.timing.has_detours;
        let may_guard =
            |it: &Touch| self.trace.depth < MOST_DEPTH && !(has_detours && it.owed.is_some());
        let touches = [first, last].map(|it| Touch::of(path, it, false).filter(may_guard));
        let is_known = [first, last].map(|it| fetched.contains(&it));
        let is_plain =
            last - first <= 1 && (first == last || lines.set_of(first) != lines.set_of(last));
        fetched.retain(|&known| (first..=last).all(|it| lines.set_of(it) != lines.set_of(known)));
        let ([Some(one), Some(other)], true) = (touches, is_plain) else {
            self.noise.fetch = true;
            return Some(());
        };
        for index in 0..=(last - first) as usize {
            let (number, touch) = [(first, one), (last, other)][index];
            self.trace.fetched.push(number);
            if !is_known[index] {
                let lost = self.touch_line(
                    touch,
                    Operand::Const((number << touch.line_shift).into()),
                    false,
                )?;
                self.hold(Cause::InstructionCache, Operand::Const(lost));
                self.noise.fetch_delay += lost;
            }
        }
        Some(())
    }

    /// The word behind a jump, if that is fetched in vain and may be in another line.
    pub(super) fn stray_address(&self) -> Option<u32> {
        let (sim, decoded) = (&self.trace.sim, self.decoded());
        let jumps = sim.around.timing.has_detours && self.target.is_some();
        (jumps && decoded.strays(sim.ledger.pipeline())).then_some(())?;
        let next = decoded.address.wrapping_add(decoded.length.into());
        let path = sim.fetches_at(next)?.path;
        let is_fetched =
            lines_of(path).is_some_and(|it| (decoded.address ^ next) >> it.line_shift == 0);
        (!is_fetched).then_some(next)
    }

    /// Of the bytes with these ends.
    fn fetch_from_pool(&mut self, chunks: Option<Chunks>, ends: [u32; 2]) -> Option<()> {
        self.trace.fetched.clear();
        let before = self.trace.fetched_until.take();
        let Some(chunks) = chunks.filter(|_| self.trace.depth < MOST_DEPTH) else {
            self.noise.fetch = true;
            return Some(());
        };
        self.trace.fetched_until = Some(ends[1]);
        for chunk in chunks {
            for (before, byte) in [(before, ends[0]), (Some(ends[0]), ends[1])] {
                if before.is_none_or(|it| it >> chunk.line_shift != byte >> chunk.line_shift) {
                    self.use_line(chunk, Operand::Const(byte.into()), false)?;
                }
            }
        }
        Some(())
    }

    /// `address` is in bytes, and is `now` this time.
    pub(super) fn touch(
        &mut self,
        access: Access,
        address: Operand,
        now: u32,
        member: Option<Member>,
    ) -> Option<()> {
        let terms = self.trace.sim.accesses_at(now);
        let Some(terms) = terms.filter(|it| !matches!(it.path, Path::Free)) else {
            return Some(());
        };
        let (length, cause) = (access.width / 8, terms.cause);
        let crosses = now % 4 + length > 4;
        // The guards must see all that the instruction has done to the cache so far.
        let may_guard =
            !self.is_committed && !self.noise.has_reordered && self.trace.depth < MOST_DEPTH;
        if let Some(chunks) =
            pools::holding(terms.path, [now, now + (length - 1)]).filter(|_| may_guard)
        {
            for byte in [0, length - 1].into_iter().take(1 + usize::from(crosses)) {
                let address =
                    self.builder().binary(BinaryOp::Add, 32, address, Operand::Const(byte.into()));
                chunks
                    .iter()
                    .try_for_each(|&chunk| self.use_line(chunk, address, access.is_store))?;
            }
            return Some(());
        }
        let touches = lines_of(terms.path).filter(|_| may_guard).and_then(|lines| {
            let [first, last] =
                lines.numbers_of(now, length).map(|it| Touch::of(terms.path, it, access.is_store));
            let is_split = now >> lines.line_shift != (now + (length - 1)) >> lines.line_shift;
            let (first, last) = first.zip(last)?;
            let is_stale = self.noise.has_dirtied && (first.reorders() || last.reorders());
            (!is_stale && (!is_split || lines.sets > 1)).then_some(((first, last), is_split))
        });
        let Some(((first, last), is_split)) = touches else {
            let address = self.builder().snapshot(address);
            self.noise.accesses.push((access, address, cause));
            self.reorder();
            return Some(());
        };
        // Its place in a word is guarded, but not its place in a line.
        if crosses && (first.reorders() || last.reorders()) {
            let (builder, in_line) = (self.builder(), (1 << first.line_shift) - 1);
            let offset = builder.binary(BinaryOp::And, 32, address, Operand::Const(in_line));
            let splits = builder.binary(
                BinaryOp::AtLeast,
                32,
                offset,
                Operand::Const(in_line + 2 - u64::from(length)),
            );
            if let Operand::Slot(splits) = splits {
                let condition = builder.test(splits);
                self.guard(if is_split { condition } else { !condition })?;
            }
        }
        let has_second = is_split || crosses && !first.reorders();
        for (touch, byte) in
            [(first, 0), (last, length - 1)].into_iter().take(1 + usize::from(has_second))
        {
            let known = member.map(|(group, offset)| (group, offset + i64::from(byte)));
            if !touch.reorders() && known.is_some_and(|it| self.is_latest(it, &touch)) {
                continue;
            }
            let address =
                self.builder().binary(BinaryOp::Add, 32, address, Operand::Const(byte.into()));
            let lost = self.touch_line(touch, address, true)?;
            self.hold(cause, Operand::Const(lost));
            if touch.reorders() {
                self.reorder();
            }
            if let Some((group, offset)) = known {
                self.trace.groups[group].latest.push((offset, touch.is_store));
            }
        }
        Some(())
    }

    fn reorder(&mut self) {
        self.noise.has_reordered = true;
        self.trace.groups.iter_mut().for_each(|group| group.latest.clear());
    }

    /// Whether a line is known to be the latest of its set, and for a store to be dirty.
    fn is_latest(&self, (group, offset): Member, touch: &Touch) -> bool {
        let known = self.trace.groups[group].latest.iter();
        let known = known.filter(|it| it.1 || !touch.is_store).map(|it| it.0);
        let below = known.clone().filter(|&it| it <= offset).max();
        // Between two bytes that are at most a line apart there is no third line.
        let nearest = below.zip(known.filter(|&it| it >= offset).min());
        nearest.is_some_and(|(below, above)| above - below <= 1 << touch.line_shift)
    }

    /// Gives the cycles that it loses.
    fn touch_line(&mut self, touch: Touch, address: Operand, may_be_dirty: bool) -> Option<u64> {
        let Touch { table, way, owed, .. } = touch;
        let builder = self.builder();
        let number = builder.binary(
            BinaryOp::ShiftRight,
            32,
            address,
            Operand::Const(touch.line_shift.into()),
        );
        let set = builder.binary(BinaryOp::And, 32, number, Operand::Const(touch.sets as u64 - 1));
        let mut require = |way, offset, condition, value| {
            self.builder().compare_at(touch.place(way, 4, offset), table, set, value);
            self.guard(condition)
        };
        match owed {
            None => require(way, 0, Condition::Equal, number)?,
            Some(_) => (0..=way).try_for_each(|it| require(it, 0, Condition::NotEqual, number))?,
        }
        if let Some(owed) = owed.filter(|_| may_be_dirty) {
            require(way, OWED, Condition::Equal, Operand::Const(owed.into()))?;
        }

        let transfer = u64::from(touch.transfer);
        if touch.reorders() {
            let builder = self.builder();
            let latest = match touch.is_store {
                true => {
                    builder.binary(BinaryOp::Or, 64, number, Operand::Const(transfer << (8 * OWED)))
                }
                false if owed.is_none() && may_be_dirty => {
                    builder.load(touch.place(way, 8, 0), table, set)
                }
                false => number,
            };
            for later in 1..=way {
                let moved = self.builder().load(touch.place(later - 1, 8, 0), table, set);
                self.write_memory(touch.place(later, 8, 0), table, set, moved);
            }
            self.write_memory(touch.place(0, 8, 0), table, set, latest);
        } else if touch.is_store {
            self.write_memory(touch.place(0, 4, OWED), table, set, Operand::Const(transfer));
            self.noise.has_dirtied = true;
        }
        Some(owed.map_or(0, |owed| u64::from(owed) + transfer))
    }
}
