//! Tries the next instructions without their effects, to see what a program is about to do.

use coresweep_ir::{Access, Counter, Effects, Hold, Message, TrapId};
use rustc_hash::FxHashMap;

use crate::{Hart, Sim};

/// The two halves of a command are stored closer together than this, even without optimisation.
const MOST_INSTRUCTIONS: usize = 256;

impl Sim {
    /// Whether the next store to `address` comes soon, and is not of zero.
    #[cold]
    pub(crate) fn is_about_to_set(&mut self, address: u32) -> bool {
        let (state, position) = (self.hart.state_slots().to_vec(), self.hart.position);
        let mut stored = FxHashMap::default();
        for _ in 0..MOST_INSTRUCTIONS {
            let site = self.site();
            let decoded = &self.code[site];
            self.hart.position.pc = decoded.next_pc;
            let mut trial = Trial { hart: &mut self.hart, stored: &mut stored };
            if decoded.flat.run(&mut trial).is_err() || stored.contains_key(&address) {
                break;
            }
        }
        self.hart.slots[..state.len()].copy_from_slice(&state);
        self.hart.position = position;
        stored.get(&address).is_some_and(|&value| value != 0)
    }
}

struct Trial<'a> {
    hart: &'a mut Hart,
    /// By address. A load is taken to have the width of the store before it.
    stored: &'a mut FxHashMap<u32, u32>,
}

/// An error is what the trial cannot see past.
impl Effects for Trial<'_> {
    type Interruption = ();

    fn slots(&mut self) -> &mut [u64] {
        &mut self.hart.slots
    }

    fn load(&mut self, access: Access, address: u32) -> Result<u32, ()> {
        let loaded = self.hart.memory(access.space).load(address.into(), access.width as usize / 8);
        let is_swapped = self.hart.isa.layout()[access.space].big_endian;
        let loaded =
            loaded.map(|it| if is_swapped { it.swap_bytes() >> (32 - access.width) } else { it });
        let value = self.stored.get(&address).copied().or(loaded).unwrap_or(0);
        Ok(value & coresweep_ir::mask(access.width) as u32)
    }

    fn store(&mut self, _: Access, address: u32, value: u32) -> Result<(), ()> {
        self.stored.insert(address, value);
        Ok(())
    }

    fn jump(&mut self, target: u32) {
        self.hart.position.pc = target;
    }

    fn set_context(&mut self, mask: u64, value: u64) {
        self.hart.position.context = self.hart.position.context & !mask | value;
    }

    fn host(&mut self, _: u8) -> Result<bool, ()> {
        Err(())
    }

    fn counter(&mut self, _: Counter) -> u64 {
        0
    }

    fn hold(&mut self, _: Hold, _: u64) {}
    fn alarm(&mut self, _: u64) {}
    fn raise(&mut self, _: TrapId, _: Vec<u64>) {}
    fn stop(&mut self, _: &Message, _: Vec<u64>) {}
    fn endless(&mut self) {}
}
