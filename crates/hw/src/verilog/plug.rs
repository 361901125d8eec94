//! One file that drops into a core: a top module with a standard's ports, the wrapper, and the units.

use coresweep_machine::Interface;

use super::names::{Names, identifier};
use super::{module, range, wrapped};
use crate::plug::{Pin, Plug, Signal, UnitPorts, Way, wire_name};
use crate::unit::Unit;

pub fn write(plug: &Plug, mut units: Vec<Unit>) -> String {
    let wrapper = Names::of(format!("{}_wrapper", plug.standard.module), &plug.wrapper);
    let reads = |name: &str| wrapper.inputs.iter().any(|it| it == name);
    let clock = |is_clocked: bool| is_clocked.then(|| format!(".clock({})", plug.standard.clock));
    let instance = |module: &str, name: &str, connections: Vec<String>| {
        wrapped(&format!("  {module} {name} ("), &connections, ", ", ");")
    };

    let inputs = plug.standard.pins.iter().filter(|it| it.0 == Way::In).map(Pin::flat_name);
    let mut unused = Vec::from_iter(inputs.filter(|it| !reads(it)));
    let (mut wires, mut instances, mut modules) = (Vec::new(), Vec::new(), Vec::new());
    let connections =
        wrapper.inputs.iter().chain(&wrapper.outputs).map(|it| format!(".{it}({it})"));
    let connections = clock(!plug.wrapper.registers.is_empty()).into_iter().chain(connections);
    instances.push(instance(&wrapper.module, "wrapper", connections.collect()));
    for (number, ports) in &plug.ports {
        let unit = &mut units[*number];
        let wire = |port: &str| identifier(&wire_name(*number, port));
        if ports.find(Signal::BusyNext).is_some() {
            let busy_next = unit.netlist.concat(UnitPorts::busy_next(&unit.netlist));
            unit.netlist.output(UnitPorts::BUSY_NEXT, busy_next);
        }
        let mut connections = Vec::from_iter(clock(unit.is_clocked()));
        for port in &ports.0 {
            wires.push(format!("  wire {}{};", range(port.width), wire(&port.name)));
            connections.push(format!(".{}({})", identifier(&port.name), wire(&port.name)));
            unused.extend(Some(wire(&port.name)).filter(|it| port.way == Way::Out && !reads(it)));
        }
        instances.push(instance(&Names::new(unit).module, &format!("unit{number}"), connections));
        modules.push(module::write(unit));
    }

    let idle = plug.standard.pins.iter().filter(|it| it.0 == Way::Out);
    let idle = idle.filter(|it| !wrapper.outputs.contains(&it.flat_name()));
    let mut rest =
        Vec::from_iter(idle.map(|it| format!("  assign {} = {}'h0;", it.flat_name(), it.2)));
    rest.extend((!unused.is_empty()).then(|| wrapped("  wire unused = &{", &unused, ", ", "};")));
    let body = [wires, instances, rest].map(|it| it.join("\n"));
    let top = format!("{}\n{}\nendmodule", heading(plug, &units), body.join("\n\n").trim_end());
    let with_interface = (plug.interface == Interface::Cvxif).then(|| with_if_xif(plug));
    let comment = "// What stands between the standard's ports and those of the units.";
    let wrapper = module::write_netlist(comment, wrapper, &plug.wrapper, &[]);
    let all = [top].into_iter().chain(with_interface).chain([wrapper]).chain(modules);
    Vec::from_iter(all).join("\n\n")
}

fn heading(plug: &Plug, units: &[Unit]) -> String {
    let names = plug.ports.iter().map(|(number, _)| identifier(&units[*number].module.name));
    let declare = |pin: &Pin| {
        let way = if pin.0 == Way::In { "input " } else { "output" };
        format!("    {way} wire {}{}", range(pin.2), pin.flat_name())
    };
    format!(
        "// {} behind {}. The manual's page on interfaces says how to connect it.\n\
         // verilator lint_off DECLFILENAME\nmodule {} (\n{}\n);",
        Vec::from_iter(names).join(", "),
        plug.interface,
        plug.standard.module,
        Vec::from_iter(plug.standard.pins.iter().map(declare)).join(",\n"),
    )
}

/// The same top with the SystemVerilog interface of CV32E40X, which only that core's files declare.
fn with_if_xif(plug: &Plug) -> String {
    const CHANNELS: [&str; 6] = ["compressed", "issue", "commit", "mem_result", "mem", "result"];
    let connection = |pin: &Pin| match CHANNELS.iter().find(|&it| pin.1.starts_with(it)) {
        Some(channel) => format!("      .{}(xif_{channel}_if.{})", pin.flat_name(), pin.1),
        None => format!("      .{0}({0})", pin.1),
    };
    format!(
        "`ifdef CORESWEEP_IF_XIF\nmodule {0}_if (\n    input logic clk_i,\n    input logic rst_ni,\n{1}\n);\n  \
         {0} flat (\n{2});\nendmodule\n`endif",
        plug.standard.module,
        CHANNELS.map(|it| format!("    if_xif.coproc_{it} xif_{it}_if")).join(",\n"),
        Vec::from_iter(plug.standard.pins.iter().map(connection)).join(",\n"),
    )
}
