//! Verilog identifiers for a unit and its signals.
//!
//! A name from a description always gets a prefix or a suffix, so none is a keyword.

use rustc_hash::FxHashSet;

use crate::netlist::Netlist;
use crate::unit::Unit;

pub struct Names {
    pub module: String,
    /// In the netlist's order.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    taken: FxHashSet<String>,
}

/// Also makes any text safe in a comment or a string.
pub fn identifier(text: &str) -> String {
    let name = text.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    if name.starts_with(|it: char| it.is_ascii_digit()) { format!("_{name}") } else { name }
}

impl Names {
    pub fn new(unit: &Unit) -> Names {
        Names::of(identifier(&format!("{}_unit", unit.module.name)), &unit.netlist)
    }

    pub fn of(module: String, netlist: &Netlist) -> Names {
        let taken = ["clock".to_owned(), module.clone()].into_iter().collect();
        let mut names = Names { module, inputs: Vec::new(), outputs: Vec::new(), taken };
        names.inputs = netlist.inputs.iter().map(|it| names.fresh(&it.name)).collect();
        names.outputs = netlist.all_outputs().map(|it| names.fresh(&it.name)).collect();
        names
    }

    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = identifier(wanted);
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{}", self.taken.len());
        }
        name
    }
}
