//! A script as a test bench, which sees only the module's ports.

use super::names::{Names, identifier};
use super::{literal, range, wrapped};
use crate::script::{Cycle, Script};
use crate::unit::Unit;

pub fn write(unit: &Unit, script: &Script) -> String {
    let (netlist, names) = (&unit.netlist, Names::new(unit));
    let module = &names.module;
    let mut lines = vec![
        format!("// Replays random operations on {module}, and checks each cycle against the simulator."),
        "`define CHECK(signal, value) if (signal !== value) \\".into(),
        "  $fatal(1, \"FAIL %m: cycle %0d: %s is %h, not %h\", cycle, `\"signal`\", signal, value);".into(),
        format!("module {module}_bench;\n  integer cycle = 0;\n  reg clock = 0;"),
    ];
    let inputs = netlist.inputs.iter().map(|it| ("reg", it.net)).zip(&names.inputs);
    let outputs = netlist.all_outputs().map(|it| ("wire", it.net)).zip(&names.outputs);
    let mut connections = Vec::from_iter(unit.is_clocked().then(|| ".clock(clock)".into()));
    for ((kind, net), name) in inputs.chain(outputs).filter(|(_, name)| !unit.is_inner(name)) {
        lines.push(format!("  {kind} {}{name};", range(netlist.width(net))));
        connections.push(format!(".{name}({name})"));
    }
    lines.push(wrapped(&format!("\n  {module} unit ("), &connections, ", ", ");"));
    lines.push(
        "\n  task step;\n    begin clock = 1; #1 clock = 0; cycle = cycle + 1; end\n  endtask"
            .into(),
    );
    lines.push("\n  initial begin".into());
    let mut last = None;
    for cycle in &script.cycles {
        lines
            .extend(cycle.starts.as_ref().map(|name| format!("    // Start {}", identifier(name))));
        lines.push(statements(unit, &names, cycle, last.replace(cycle)));
    }
    let counts = format!("{} operations in {} cycles", script.operations, script.cycles.len());
    lines.push(format!(
        "    $display(\"PASS {module}: {counts}\");\n  end\nendmodule\n`undef CHECK"
    ));
    lines.join("\n")
}

/// Sets the inputs that change, checks the outputs, and gives a clock edge.
fn statements(unit: &Unit, names: &Names, cycle: &Cycle, last: Option<&Cycle>) -> String {
    let inputs =
        cycle.inputs.iter().enumerate().filter(|&(at, _)| !unit.is_inner(&names.inputs[at]));
    let changed = inputs.filter(|&(at, value)| last.is_none_or(|last| last.inputs[at] != *value));
    let sets = changed.map(|(at, value)| format!("{} = {}; ", names.inputs[at], literal(value)));
    let checks = cycle.expected.iter().filter(|&(&at, _)| !unit.is_inner(&names.outputs[at]));
    let checks =
        checks.map(|(&at, value)| format!("`CHECK({}, {}) ", names.outputs[at], literal(value)));
    format!("    {}#1;\n    {}step;", sets.collect::<String>(), checks.collect::<String>())
}
