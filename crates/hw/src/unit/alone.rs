//! A unit for each single operation, which shows what that one needs of the core.

use coresweep_spec::{Isa, Module};

use super::{Lent, Unit, operations, timeline};

impl<'a> Unit<'a> {
    /// Those that cannot be built are left out.
    pub fn each_alone(isa: &Isa, module: &'a Module) -> impl Iterator<Item = Unit<'a>> {
        let operations = operations::operations(isa, module.id).unwrap_or_default();
        operations.into_iter().filter_map(move |mut operation| {
            operation.body = timeline::spelled_out(isa, &operation.body);
            // State that nothing reads would be dropped, and with it the operands that it takes.
            let read = Lent::from_iter(module.states.iter().map(|&it| (it, false)));
            let mut unit = Unit::build(isa, module, vec![operation], &read).ok()?;
            unit.netlist.outputs.retain(|it| !it.name.starts_with("lent_"));
            Some(unit)
        })
    }
}
