//! Writes each extension's netlist as a Verilog module, and a test bench for it.

mod bench;
mod module;
mod names;
mod plug;
mod sram;

use coresweep_machine::{Interface, Machine};
use coresweep_source::{Error, Result};

use crate::plug::Plug;
use crate::script::Script;
use crate::unit::Unit;

/// One synthesisable module for each extension that was added to the core.
pub fn verilog(machine: &Machine) -> Result<String> {
    let modules: Vec<String> = units(machine)?.iter().map(module::write).collect();
    Ok(modules.join("\n\n"))
}

/// One file with all of those modules, behind the ports of a standard.
pub fn verilog_behind(machine: &Machine, interface: Interface) -> Result<String> {
    let units = units(machine)?;
    Ok(plug::write(&Plug::new(machine, &units, interface)?, units))
}

/// For each module, a bench that replays random operations and checks every output in every cycle.
pub fn test_bench(machine: &Machine, operations: usize, seed: u64) -> Result<String> {
    let units = units(machine)?;
    let benches = units.iter().filter(|unit| !unit.operations.is_empty()).map(|unit| {
        let script = Script::random(&machine.isa, unit, operations, seed);
        if script.operations == 0 {
            let title = format!("no random operation of `{}` ran to its end", unit.module.name);
            let help = "give it one that passes its `assert`s from reset, in under 10,000 cycles";
            return Err(Error::new(title, help));
        }
        Ok(bench::write(unit, &script))
    });
    Ok(benches.collect::<Result<Vec<_>>>()?.join("\n\n"))
}

fn units(machine: &Machine) -> Result<Vec<Unit<'_>>> {
    let units = Unit::all(machine)?;
    if units.iter().all(|unit| unit.operations.is_empty()) {
        let title = format!("nothing is added to `{}` that has hardware", machine.core.name);
        let help = "name an extension with instructions or registers that the core does not have";
        return Err(Error::new(title, help));
    }
    Ok(units)
}

/// The range of a declaration, with the space after it.
fn range(width: u32) -> String {
    if width == 1 { String::new() } else { format!("[{}:0] ", width - 1) }
}

fn literal(bits: &coresweep_ir::Bits) -> String {
    match bits.width() {
        1 => format!("1'b{}", bits.limb(0)),
        width => format!("{width}'h{:x}", bits.unsigned()),
    }
}

/// `items` between `open` and `close`, on as many lines as they need.
fn wrapped(open: &str, items: &[String], separator: &str, close: &str) -> String {
    const MOST_COLUMNS: usize = 72;
    let length: usize = items.iter().map(|item| item.len() + separator.len()).sum();
    if length <= MOST_COLUMNS {
        return format!("{open}{}{close}", items.join(separator));
    }
    let (mut text, mut column) = (open.to_owned(), usize::MAX / 2);
    for (number, item) in items.iter().enumerate() {
        let gap = if number == 0 { "" } else { separator };
        if column + item.len() > MOST_COLUMNS + 20 {
            text += gap.trim_end();
            text += "\n      ";
            column = 0;
        } else {
            text += gap;
        }
        text += item;
        column += item.len() + separator.len();
    }
    text + close
}
