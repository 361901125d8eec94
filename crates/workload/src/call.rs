//! What a function takes and gives, and when it has returned, by its family's calling convention.

use coresweep_family::{Calls, ReturnAddress};
use coresweep_ir::Slot;
use coresweep_sim::Sim;

/// Advice for a function that is not there, or is never called.
pub const INLINED: &str = "if the compiler has inlined it, declare it `__attribute__((noinline))` \
                           and not `static`";

/// A call in progress, by the place and the stack that it will come back to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub return_address: u32,
    stack: u32,
}

impl Call {
    /// The call that has just brought the program to a function's first instruction.
    pub fn entered(sim: &Sim) -> Option<Call> {
        let stack = stack_pointer(sim)?;
        match calls(sim).return_address? {
            ReturnAddress::Register(index) => {
                Some(Call { return_address: register(sim, index)?, stack })
            }
            ReturnAddress::Pushed(bits) => {
                let (at, stack) = match calls(sim).stack_grows_upwards {
                    true => (stack.checked_sub(4)?, stack - 4),
                    false => (stack, stack.checked_add(4)?),
                };
                let pushed = u32::from_le_bytes(sim.read_memory(at, 4)?.try_into().ok()?);
                Some(Call { return_address: pushed & bits, stack })
            }
        }
    }

    /// A recursive call may come back to the same place, but not with the same stack.
    pub fn has_returned(self, sim: &Sim) -> bool {
        sim.pc() == self.return_address && stack_pointer(sim) == Some(self.stack)
    }
}

fn calls(sim: &Sim) -> &'static Calls {
    &sim.program().family.calls
}

fn stack_pointer(sim: &Sim) -> Option<u32> {
    register(sim, calls(sim).stack_pointer?)
}

fn register(sim: &Sim, index: u32) -> Option<u32> {
    Some(sim.hart.slots[slot(sim, index)?.index()] as u32)
}

fn slot(sim: &Sim, index: u32) -> Option<Slot> {
    let file = sim.hart.state_named(&calls(sim).file)?;
    (index < file.length).then(|| file.slot(index, 0))
}

/// The register of a function's argument, counted from 0, unless that is on the stack.
pub(crate) fn argument(sim: &Sim, number: u32) -> Option<Slot> {
    slot(sim, *calls(sim).arguments.get(number as usize)?)
}

/// The registers of a function's result.
pub(crate) fn result(sim: &Sim, bytes: u32) -> Option<Vec<Slot>> {
    let Calls { file, results, .. } = calls(sim);
    let count = (8 * u64::from(bytes)).div_ceil(sim.hart.state_named(file)?.width.into());
    results.get(..count as usize)?.iter().map(|&index| slot(sim, index)).collect()
}
