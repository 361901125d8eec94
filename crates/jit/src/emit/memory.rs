//! Loads and stores, and the checks that keep them inside the guest's RAM.

use coresweep_ir::Access;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};

use super::Emitter;
use super::pending::{Checked, Place};
use crate::output::Reason;
use crate::plan::{Group, Reach};

const GUEST: MemFlagsData = MemFlagsData::new().with_notrap();

/// Where the span of a group may start: at `first`, and at `count - 1` aligned addresses after it.
#[derive(Clone, Copy, PartialEq)]
struct Placements {
    first: u32,
    count: u32,
    /// What to add to a guest address in the window for the host's.
    to_host: u64,
}

impl Emitter<'_, '_> {
    /// `address` is the access's own.
    pub(super) fn check(
        &mut self,
        address: Value,
        (reach, group): (Reach, &Group),
        at: Place,
    ) -> Checked {
        if reach.checks {
            let first = self.check_group(group, address, at);
            self.firsts.push(first);
            self.note_addresses(group, reach.group, address);
        }
        let Reach { group, member, .. } = reach;
        Checked { access: member.access, first: self.firsts[group], offset: member.offset }
    }

    fn placements(&mut self, group: &Group) -> Vec<Placements> {
        let mut all = Vec::new();
        for &sample in &group.samples {
            let Some(window) = self.hart.window(group.space, sample, group.has_store) else {
                continue;
            };
            let skipped = window.start.next_multiple_of(group.alignment.into()) - window.start;
            // The check wraps at 32 bits and host addresses do not, so no window may go further.
            let length = (window.bytes.len() as u64).min((1 << 32) - window.start);
            let slack = length.checked_sub(skipped + group.span.len() as u64);
            let placements = slack.map(|slack| Placements {
                first: (window.start + skipped) as u32,
                count: (slack / u64::from(group.alignment) + 1) as u32,
                to_host: (window.bytes.as_mut_ptr().expose_provenance() as u64)
                    .wrapping_sub(window.start),
            });
            all.extend(placements.filter(|new| !all.contains(new)));
        }
        all
    }

    /// Gives the host address of the group's first access, or leaves before the instruction.
    ///
    /// Rotating the offset right turns a misaligned one into a number beyond any window, since no
    /// window has more than 2 GiB. So one comparison checks both range and alignment. The first
    /// access lies within the span, so its address is in the window too.
    fn check_group(&mut self, group: &Group, address: Value, at: Place) -> Value {
        let placements = self.placements(group);
        let turn = group.alignment.ilog2();
        let known = group.constant.and_then(|address| {
            let lowest = address.wrapping_add_signed(group.span.start);
            placements.iter().find_map(|it| {
                let offset = lowest.wrapping_sub(it.first);
                (offset.rotate_right(turn) < it.count)
                    .then(|| it.to_host.wrapping_add(address.into()))
            })
        });
        if let Some(host_address) = known {
            return self.constant(I64, host_address);
        }

        let reason = Reason::Check { sites: group.sites.clone(), failures: 0 };
        let attempt = |this: &mut Self, placements: &Placements| {
            let shift = (group.span.start as u32).wrapping_sub(placements.first);
            let offset = this.builder.ins().iadd_imm_u(address, i64::from(shift));
            let turned = if turn == 0 {
                offset
            } else {
                this.builder.ins().rotr_imm_u(offset, i64::from(turn))
            };
            let count = i64::from(placements.count);
            this.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, turned, count)
        };
        let in_host = |this: &mut Self, placements: &Placements| {
            let (base, address) =
                (this.constant(I64, placements.to_host), this.convert(address, I64));
            this.builder.ins().iadd(base, address)
        };
        let nowhere = Placements { first: 0, count: 0, to_host: 0 };
        let (last, others) = placements.split_last().unwrap_or((&nowhere, &[]));
        let joined = (!others.is_empty()).then(|| self.builder.create_block());
        let first = joined.map(|joined| self.builder.append_block_param(joined, I64));
        for (placements, joined) in others.iter().zip(joined.into_iter().cycle()) {
            let (is_outside, elsewhere) = (attempt(self, placements), self.builder.create_block());
            self.branch_off(is_outside, elsewhere, &[]);
            let found = in_host(self, placements);
            self.jump(joined, &[found]);
            self.builder.switch_to_block(elsewhere);
        }
        let is_outside = attempt(self, last);
        self.bail_if(is_outside, at, reason);
        let found = in_host(self, last);
        if let Some(joined) = joined {
            self.jump(joined, &[found]);
            self.builder.switch_to_block(joined);
        }
        first.unwrap_or(found)
    }

    fn swaps(&self, access: Access) -> Option<Type> {
        let is_big_endian = self.hart.isa.layout()[access.space].big_endian;
        Type::int(access.width as u16).filter(|_| is_big_endian && access.width > 8)
    }

    pub(super) fn load(&mut self, Checked { access, first, offset }: Checked) -> Value {
        if let Some(ty) = self.swaps(access) {
            let stored = self.builder.ins().load(ty, GUEST, first, offset);
            let swapped = self.builder.ins().bswap(stored);
            return self.convert(swapped, I32);
        }
        match access.width {
            8 => self.builder.ins().uload8(I32, GUEST, first, offset),
            16 => self.builder.ins().uload16(I32, GUEST, first, offset),
            _ => self.builder.ins().load(I32, GUEST, first, offset),
        }
    }

    pub(super) fn store(&mut self, Checked { access, first, offset }: Checked, value: Value) {
        let mut value = self.convert(value, Type::int(access.width as u16).unwrap_or(I32));
        if self.swaps(access).is_some() {
            value = self.builder.ins().bswap(value);
        }
        self.builder.ins().store(GUEST, value, first, offset);
    }
}
