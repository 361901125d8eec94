//! The caches of a pool, for a line that is in all of them: only its time of use changes.
//!
//! That is written at once. If a later guard fails, the reference engine writes it again.

use coresweep_ir::{BinaryOp, Operand};
use coresweep_machine::timing::{Directory, Path};
use smallvec::SmallVec;

use super::instruction::Instruction;
use crate::builder::address_of;
use crate::lir::{Condition, Place, ZERO};

const LAST_USE: Place = Place::element(8, 0);
const PRESENT: Place = Place::element(4, 8);
const DIRTY: Place = Place::element(4, 8 + Directory::MOST_CACHES as i32 / 8);

/// Where compiled code finds a chunk of a [`Directory`].
#[derive(Clone, Copy)]
pub struct Chunk {
    entries: u64,
    clock: u64,
    pub line_shift: u32,
    everywhere: u32,
}

pub type Chunks = SmallVec<[Chunk; 2]>;

/// None unless the path is pooled and every cache has some bytes, of which these are the first and
/// the last.
pub fn holding(path: Path, ends: [u32; 2]) -> Option<Chunks> {
    let Path::Pooled(directories) = path else { return None };
    let chunk = |directory: &Directory| {
        let [(entries, first), (other, last)] =
            [directory.entries_at(ends[0])?, directory.entries_at(ends[1])?];
        let (everywhere, line_shift) = (directory.everywhere(), directory.line_shift);
        let is_held = std::ptr::eq(entries, other)
            && entries[first..=last].iter().all(|it| it[1] as u32 == everywhere);
        let (entries, clock) =
            (address_of(entries.as_ptr()), address_of(&raw const directory.clock));
        (is_held && last - first <= 1).then_some(Chunk { entries, clock, line_shift, everywhere })
    };
    directories.iter().map(chunk).collect()
}

impl Instruction<'_, '_> {
    /// `address` must be in the chunk.
    pub(super) fn use_line(
        &mut self,
        chunk: Chunk,
        address: Operand,
        is_store: bool,
    ) -> Option<()> {
        let (builder, everywhere) = (self.builder(), Operand::Const(chunk.everywhere.into()));
        // An entry is two steps of eight bytes.
        let steps = (1 << (Directory::CHUNK_SHIFT - chunk.line_shift + 1)) - 2;
        let index = builder.binary(
            BinaryOp::ShiftRight,
            32,
            address,
            Operand::Const((chunk.line_shift - 1).into()),
        );
        let index = builder.binary(BinaryOp::And, 32, index, Operand::Const(steps));
        builder.compare_at(PRESENT, chunk.entries, index, everywhere);
        self.guard(Condition::Equal)?;

        let builder = self.builder();
        let before = builder.load(Place::of(8, 0), chunk.clock, ZERO);
        let now = builder.binary(BinaryOp::Add, 64, before, Operand::TRUE);
        builder.store(Place::of(8, 0), chunk.clock, ZERO, now);
        builder.store(LAST_USE, chunk.entries, index, now);
        if is_store {
            builder.store(DIRTY, chunk.entries, index, everywhere);
        }
        Some(())
    }
}
