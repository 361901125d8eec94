//! Groups a block's accesses that lie at constant offsets from one value, so that one check
//! covers them all.

use std::ops::Range;

use coresweep_ir::{Access, BinaryOp, Op, Operand, Slot, SpaceId, mask, sign_extend};
use coresweep_sim::{Decoded, Hart, SiteId};
use rustc_hash::FxHashMap;

use crate::profile::Habits;

/// The further apart two accesses are, the likelier it is that no one window holds both.
const FURTHEST: u32 = 4096;

/// Offsets are from the address of the group's first access.
pub struct Group {
    pub space: SpaceId,
    /// The bytes that its accesses touch. The start is a multiple of `alignment`.
    pub span: Range<i32>,
    /// What the first address must be a multiple of, for all accesses to be aligned.
    pub alignment: u32,
    pub has_store: bool,
    pub members: Vec<Member>,
    /// An address in each window to try.
    pub samples: Vec<u32>,
    pub sites: Vec<SiteId>,
    /// The first address, if it is a constant.
    pub constant: Option<u32>,
    first: Sum,
    takes_more: bool,
}

/// One access of a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub offset: i32,
    pub access: Access,
    pub may_cross: bool,
}

#[derive(Clone, Copy)]
pub struct Reach {
    pub group: usize,
    pub member: Member,
    /// It is the group's first access.
    pub checks: bool,
    /// That check is left for run time.
    pub may_fail: bool,
}

/// A value as some unknown, or nothing, plus a constant.
#[derive(Clone, Copy)]
struct Sum {
    unknown: Option<u32>,
    /// Beside an unknown, it is signed.
    constant: u32,
    /// The width at which adding to the unknown wraps, once something has been added.
    width: Option<u32>,
}

impl Sum {
    fn plus(self, more: u64, width: u32) -> Option<Sum> {
        let total = (u64::from(self.constant) + more) & mask(width);
        match self.unknown {
            None => Some(Sum { constant: total as u32, ..self }),
            Some(_) if self.width.is_some_and(|it| it != width) => None,
            Some(_) => {
                Some(Sum { constant: sign_extend(total, width) as u32, width: Some(width), ..self })
            }
        }
    }
}

#[derive(Default)]
pub struct Tracker {
    pub groups: Vec<Group>,
    sums: FxHashMap<Slot, Sum>,
    unknowns: u32,
}

impl Tracker {
    /// Goes through the block's next instruction.
    pub fn follow(&mut self, hart: &Hart, decoded: &Decoded, habits: &Habits) -> Vec<Reach> {
        let mut reaches = Vec::new();
        for op in &decoded.flat.ops {
            let result = match *op {
                Op::Copy { width: ..=32, a, .. } => Some(self.sum(a)),
                Op::Binary {
                    op: BinaryOp::Add,
                    width: width @ ..=32,
                    a,
                    b: Operand::Const(more),
                    ..
                } => self.sum(a).plus(more, width),
                Op::Load { access, address, .. } | Op::Store { access, address, .. } => {
                    let seen = &habits.accesses[reaches.len()];
                    let (first, size) = (self.sum(address), access.width / 8);
                    let constant = first.unknown.is_none().then_some(first.constant);
                    let is_in_ram = |&address: &u32| {
                        let plain =
                            hart.memory(access.space).plain_around(address.into(), access.is_store);
                        plain.is_some_and(|it| u64::from(address) + u64::from(size) <= it.end)
                    };
                    let certain = constant.filter(|it| it.is_multiple_of(size)).filter(is_in_ram);
                    // A sum that wraps sooner than addresses do is not at a constant offset.
                    let address_bits = hart.isa.layout()[access.space].address_bits;
                    let wraps_alike = first.width.is_none_or(|width| width == address_bits);
                    let alone = Group {
                        space: access.space,
                        span: 0..size as i32,
                        alignment: if seen.is_misaligned { 1 } else { size },
                        has_store: access.is_store,
                        members: vec![Member { offset: 0, access, may_cross: seen.is_misaligned }],
                        samples: certain
                            .into_iter()
                            .chain(seen.windows.iter().map(|it| it.1))
                            .collect(),
                        sites: vec![decoded.site],
                        constant,
                        first,
                        takes_more: !habits.is_loner && first.unknown.is_some() && wraps_alike,
                    };
                    let reach = self.add(alone);
                    reaches.push(Reach { may_fail: reach.checks && certain.is_none(), ..reach });
                    None
                }
                Op::WriteIndexed { .. } | Op::Loop { .. } => {
                    self.sums.clear();
                    None
                }
                _ => None,
            };
            match (op.destination(), result) {
                (Some(to), Some(sum)) => drop(self.sums.insert(to, sum)),
                (Some(to), None) => drop(self.sums.remove(&to)),
                (None, _) => {}
            }
        }
        reaches
    }

    fn sum(&mut self, operand: Operand) -> Sum {
        match operand {
            Operand::Const(value) => Sum { unknown: None, constant: value as u32, width: None },
            Operand::Slot(slot) => *self.sums.entry(slot).or_insert_with(|| {
                self.unknowns += 1;
                Sum { unknown: Some(self.unknowns), constant: 0, width: None }
            }),
        }
    }

    fn add(&mut self, new: Group) -> Reach {
        let offset_in =
            |group: &Group| new.first.constant.wrapping_sub(group.first.constant) as i32;
        let fits = |group: &Group| {
            let distance = offset_in(group).unsigned_abs();
            (group.takes_more && new.takes_more)
                && (group.space, group.first.unknown) == (new.space, new.first.unknown)
                && distance < FURTHEST
                && new.alignment <= group.alignment
                && distance.is_multiple_of(new.alignment)
        };
        let Some(index) = self.groups.iter().rposition(fits) else {
            let reach = Reach {
                group: self.groups.len(),
                member: new.members[0],
                checks: true,
                may_fail: true,
            };
            self.groups.push(new);
            return reach;
        };
        let group = &mut self.groups[index];
        let offset = offset_in(group);
        let aligned_start = offset & !(group.alignment as i32 - 1);
        group.span = group.span.start.min(aligned_start)..group.span.end.max(offset + new.span.end);
        group.has_store |= new.has_store;
        group.samples.extend(new.samples);
        group.sites.extend(new.sites);
        let member = Member { offset, ..new.members[0] };
        group.members.push(member);
        Reach { group: index, member, checks: false, may_fail: false }
    }
}

impl Group {
    /// A few offsets whose cache lines are all those that the loads, or else the stores, touch.
    pub fn line_witnesses(&self, of_stores: bool, line_bytes: i32) -> Vec<i32> {
        let members = self.members.iter().filter(|it| it.access.is_store == of_stores);
        let mut offsets: Vec<i32> = members
            .flat_map(|it| {
                [it.offset, it.offset + i32::from(it.may_cross) * (it.access.width as i32 / 8 - 1)]
            })
            .collect();
        offsets.sort_unstable();
        offsets.dedup();
        // Between two bytes that are at most a line apart there is no third line.
        let mut witnesses: Vec<i32> = Vec::new();
        for offset in offsets {
            match &mut witnesses[..] {
                [.., before, last] if offset - *before <= line_bytes => *last = offset,
                _ => witnesses.push(offset),
            }
        }
        witnesses
    }
}
