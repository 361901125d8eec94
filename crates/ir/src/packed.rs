//! Flat operations in 16 bytes each, so that those of a large program stay in the host's caches,
//! and one after another in the order in which they first ran.

use crate::{Access, BinaryOp, Effects, Flat, Op, Operand, SpaceId, interpret, mask, sign_extend};

#[derive(Clone, Copy)]
pub struct Packed {
    kind: Kind,
    width: u8,
    /// For each operand, whether it is a constant and not a slot.
    is_constant: [bool; 2],
    to: u32,
    operands: [u32; 2],
}

#[derive(Clone, Copy)]
enum Kind {
    /// Also for copies and extracts.
    ShiftAndMask,
    Binary(BinaryOp),
    /// From as many bits as the second operand says.
    SignExtend,
    Load(SpaceId),
    Store(SpaceId),
    /// If the first operand holds.
    Jump,
    /// Likewise, for the bits from this one on. The value is in `to` and the second operand.
    SetContext(u8),
    /// The operation whose index is in `to`, if the first operand holds.
    Unpacked,
}

impl Packed {
    pub fn all_of(flat: &Flat) -> impl Iterator<Item = Packed> {
        (0..).zip(&flat.ops).map(|(index, op)| {
            let guard = match *op {
                Op::Raise { guard, .. } | Op::Stop { guard, .. } => guard,
                _ => Operand::TRUE,
            };
            let unpacked = || Packed::new(Kind::Unpacked, 0, index, [guard, Operand::FALSE]);
            Packed::of(op).or_else(unpacked).expect("a guard has one bit")
        })
    }

    fn of(op: &Op) -> Option<Packed> {
        let number = |value: u32| Operand::Const(value.into());
        match *op {
            Op::Copy { to, a, .. } => Packed::new(Kind::ShiftAndMask, 64, to.0, [a, number(0)]),
            Op::Extract { to, width, a, low, .. } => {
                Packed::new(Kind::ShiftAndMask, width, to.0, [a, number(low)])
            }
            Op::Binary { to, op, width, a, b } => {
                Packed::new(Kind::Binary(op), width, to.0, [a, b])
            }
            Op::SignExtend { to, width, a, from } => {
                Packed::new(Kind::SignExtend, width, to.0, [a, number(from)])
            }
            Op::Load { to, guard: Operand::TRUE, access, address } => {
                Packed::new(Kind::Load(access.space), access.width, to.0, [address, number(0)])
            }
            Op::Store { guard: Operand::TRUE, access, address, value } => {
                Packed::new(Kind::Store(access.space), access.width, 0, [address, value])
            }
            Op::Jump { guard, target } => Packed::new(Kind::Jump, 0, 0, [guard, target]),
            Op::SetContext { guard, mask: bits, value: Operand::Const(value) } => {
                let (kind, low) =
                    (Kind::SetContext(bits.trailing_zeros() as u8), number(value as u32));
                Packed::new(kind, bits.count_ones(), (value >> 32) as u32, [guard, low])
            }
            _ => None,
        }
    }

    fn new(kind: Kind, width: u32, to: u32, operands: [Operand; 2]) -> Option<Packed> {
        let [a, b] = operands.map(|operand| match operand {
            Operand::Const(value) => u32::try_from(value).ok(),
            Operand::Slot(slot) => Some(slot.0),
        });
        let is_constant = operands.map(|it| it.constant().is_some());
        Some(Packed { kind, width: width as u8, is_constant, to, operands: [a?, b?] })
    }

    /// Does what [`Flat::run`] does, for a machine that is not followed.
    #[inline(always)]
    pub fn run<E: Effects>(
        all: &[Packed],
        flat: &Flat,
        machine: &mut E,
    ) -> Result<(), E::Interruption> {
        for &Packed { kind, width, is_constant, to, operands } in all {
            let (slots, width) = (machine.slots(), u32::from(width));
            // No branch: the host could not predict it.
            let [a, b] = [0, 1].map(|index| {
                let slot = slots[operands[index] as usize * usize::from(!is_constant[index])];
                std::hint::select_unpredictable(is_constant[index], operands[index].into(), slot)
            });
            let value = match kind {
                Kind::ShiftAndMask => a >> b & mask(width),
                Kind::Binary(op) => op.apply(width, a, b),
                Kind::SignExtend => sign_extend(a, b as u32) as u64 & mask(width),
                Kind::Load(space) => {
                    machine.load(Access { space, width, is_store: false }, a as u32)?.into()
                }
                Kind::Store(space) => {
                    machine.store(Access { space, width, is_store: true }, a as u32, b as u32)?;
                    continue;
                }
                Kind::Jump | Kind::SetContext(_) | Kind::Unpacked if a == 0 => continue,
                Kind::SetContext(shift) => {
                    machine.set_context(mask(width) << shift, u64::from(to) << 32 | b);
                    continue;
                }
                Kind::Jump => {
                    machine.jump(b as u32);
                    continue;
                }
                Kind::Unpacked => {
                    interpret::run(&flat.ops[to as usize..][..1], machine)?;
                    continue;
                }
            };
            machine.slots()[to as usize] = value;
        }
        Ok(())
    }
}
