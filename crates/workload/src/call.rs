//! Each family's calling convention, as far as it tells when a function has returned.

use coresweep_sim::Sim;

/// Advice for a function that is not there, or is never called.
pub const INLINED: &str = "if the compiler has inlined it, declare it `__attribute__((noinline))` \
                           and not `static`";

/// A call in progress, by the place and the stack that it will come back to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call {
    pub return_address: u32,
    stack: u32,
}

impl Call {
    /// The call that has just brought the program to a function's first instruction.
    pub fn entered(sim: &Sim) -> Option<Call> {
        let stack = stack_pointer(sim)?;
        match sim.program().family {
            "rv32" => Some(Call { return_address: register(sim, 1)?, stack }),
            "mips" => Some(Call { return_address: register(sim, 31)?, stack }),
            _ => {
                // A PIC24 has pushed the 23 bits of the address, as two words.
                let stack = stack.checked_sub(4)?;
                let pushed = u32::from_le_bytes(sim.read_memory(stack, 4)?.try_into().ok()?);
                Some(Call { return_address: pushed & 0x7f_fffe, stack })
            }
        }
    }

    /// A recursive call may come back to the same place, but not with the same stack.
    pub fn has_returned(self, sim: &Sim) -> bool {
        sim.pc() == self.return_address && stack_pointer(sim) == Some(self.stack)
    }
}

fn stack_pointer(sim: &Sim) -> Option<u32> {
    register(sim, sim.host().stack_pointer()?.index)
}

/// Of the register file that holds the stack pointer.
fn register(sim: &Sim, index: u32) -> Option<u32> {
    let file = sim.host().stack_pointer()?.file;
    let mut states = sim.isa().layout().states();
    let (id, _) = states.find(|(_, state)| state.name == file && index < state.length)?;
    Some(sim.state(id, index).limb(0) as u32)
}
