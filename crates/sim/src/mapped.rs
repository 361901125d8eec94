//! The bodies that mapped registers and the alarm would run, for an engine that writes them out.

use std::ops::Range;
use std::sync::Arc;

use coresweep_ir::{Access, Flat, Library};

use crate::{Sim, SiteId};

/// A register that a description has mapped into a space.
pub struct Mapped {
    /// An aligned access to any of these runs the same body.
    pub addresses: Range<u64>,
    /// Its inputs are the address and any value that is stored, and its output is what is loaded.
    pub body: Arc<Flat>,
}

impl Sim {
    /// What runs before an instruction once the alarm is due, after the first cycle.
    pub fn alarm_body(&mut self, site: SiteId) -> Option<Arc<Flat>> {
        let body = self.hart.isa.trap_body(self.hart.isa.trap_named("alarm")?);
        Some(self.around.handler(&self.hart, &self.code[site], &body))
    }

    /// None unless all that an aligned access does is to run a body, for as long as the epoch lasts.
    pub fn mapped(&mut self, site: SiteId, access: Access, address: u32) -> Option<Mapped> {
        let (isa, memory) = (&self.hart.isa, self.hart.memory(access.space));
        let start = u64::from(address) * self.hart.unit_bytes(access.space);
        // Where devices are buried, the reference engine has to count the visits to any.
        if !memory.has_hole_in(&(start..start + 1)) || memory.has_buried_in(&(0..u64::MAX)) {
            return None;
        }
        let register = &isa.registers()[isa.register_at(access.space, address)?];
        Some(Mapped {
            addresses: register.first.into()..u64::from(register.last) + 1,
            body: self.around.handler(&self.hart, &self.code[site], &isa.handler(access, address)?),
        })
    }
}
