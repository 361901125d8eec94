//! Gives instructions their words.

use std::cmp::Reverse;

use coresweep_spec::Cube;

use crate::candidate::Candidate;
use crate::room::{REGISTER_BITS, Room};

const MOST_CODES: u64 = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Register(usize),
    Immediate(usize),
    Offset,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bit {
    Fixed(bool),
    Of(Part, u32),
}

/// From the least significant bit.
pub type Encoding = [Bit; 32];

impl Room {
    /// Fails with one for which there is no room.
    pub fn allocate(&self, candidates: &[&Candidate]) -> Result<Vec<Encoding>, usize> {
        let mut order: Vec<usize> = (0..candidates.len()).collect();
        order.sort_by_key(|&it| Reverse(candidates[it].operand_bits()));
        let (mut taken, mut encodings) =
            (self.taken.clone(), vec![[Bit::Fixed(false); 32]; candidates.len()]);
        for index in order {
            let mut spaces = self.spaces.iter();
            encodings[index] = spaces
                .find_map(|&space| self.within(space, candidates[index], &mut taken))
                .ok_or(index)?;
        }
        Ok(encodings)
    }

    fn within(
        &self,
        [mask, value]: [u32; 2],
        candidate: &Candidate,
        taken: &mut Vec<Cube>,
    ) -> Option<Encoding> {
        let usual = &self.conventions.registers;
        let field_at =
            |bit: u32| usual.iter().position(|&low| (low..low + REGISTER_BITS).contains(&bit));
        let mut free: Vec<u32> = (0..32).filter(|bit| mask >> bit & 1 == 0).collect();
        let count = candidate.operands.len();
        let skipped = usize::from(candidate.function.results.is_empty() && count < usual.len());
        let lows: Vec<u32> = match usual.get(skipped..skipped + count) {
            Some(lows) => lows.to_vec(),
            None => free.chunks_exact(REGISTER_BITS as usize).map(|it| it[0]).take(count).collect(),
        };
        let mut encoding: Encoding = std::array::from_fn(|bit| Bit::Fixed(value >> bit & 1 != 0));
        for number in 0..count {
            for bit in 0..REGISTER_BITS {
                let place = lows.get(number)? + bit;
                free.remove(free.iter().position(|&it| it == place)?);
                encoding[place as usize] = Bit::Of(Part::Register(number), bit);
            }
        }
        let mask = mask | free.iter().map(|bit| 1 << bit & self.reserved_bits()).sum::<u32>();
        free.retain(|bit| mask >> bit & 1 == 0);
        // Codes take first the bits that no register ever needs, so that they pack tightly.
        free.sort_by_key(|&bit| (field_at(bit).map(Reverse), bit));
        let immediates = candidate
            .immediates
            .iter()
            .enumerate()
            .map(|(number, it)| (Part::Immediate(number), it.bits));
        for (part, bits) in immediates.chain([(Part::Offset, candidate.offset_bits)]) {
            let mut places = free.split_off(free.len().checked_sub(bits as usize)?);
            places.sort_unstable();
            (0..)
                .zip(places)
                .for_each(|(bit, place)| encoding[place as usize] = Bit::Of(part, bit));
        }
        let spread = |code: u64| {
            free.iter().enumerate().fold(0, |word, (bit, place)| word | (code >> bit & 1) << place)
        };
        let mask = u64::from(mask) | spread(!0);
        let mut cubes = (0..MOST_CODES.min(1 << free.len()))
            .map(|code| Cube { mask, value: u64::from(value) | spread(code) });
        let cube = cubes.find(|cube| taken.iter().all(|it| it.intersection(*cube).is_none()))?;
        free.iter()
            .for_each(|&bit| encoding[bit as usize] = Bit::Fixed(cube.value >> bit & 1 != 0));
        taken.push(cube);
        Some(encoding)
    }
}
