//! An SRAM as a module of its own, so that a macro can take its place.

use super::{literal, range};
use crate::netlist::Netlist;
use crate::unit::Macro;

fn widths(sram: &Macro) -> [u32; 5] {
    [1, 1, sram.words.index_bits(), sram.words.width, sram.words.width]
}

/// Its wires in the unit's module, with its instance. What the unit never drives is zero.
pub fn instance(netlist: &Netlist, module: &str, sram: &Macro) -> String {
    let (mut lines, mut connections) = (Vec::new(), vec![".clock(clock)".to_owned()]);
    for (port, width) in Macro::SIGNALS.into_iter().zip(widths(sram)) {
        let name = sram.signal(port);
        let wire = match (netlist.signal(&name), port) {
            (Some(_), _) => name,
            (None, "read_data") => format!("unused_{name}"),
            (None, _) => {
                connections.push(format!(".{port}({width}'d0)"));
                continue;
            }
        };
        lines.push(format!("  wire {}{wire};", range(width)));
        connections.push(format!(".{port}({wire})"));
    }
    let open = format!("  {module}_{0} {0} (", sram.stem);
    lines.push(super::wrapped(&open, &connections, ", ", ");"));
    lines.join("\n")
}

pub fn module(module: &str, sram: &Macro) -> String {
    let ([.., address, word, _], length) = (widths(sram).map(range), sram.words.length);
    let given = sram.words.reset.iter().enumerate().filter(|(_, it)| !it.is_zero());
    let contents: String =
        given.map(|(at, it)| format!("    words[{at}] = {};\n", literal(it))).collect();
    format!(
        "// A single-port SRAM. It must hold these contents at the start; no reset restores them.
module {module}_{stem} (
    input  wire clock,
    input  wire read,
    input  wire write,
    input  wire {address}address,
    input  wire {word}write_data,
    output reg  {word}read_data
);
  reg {word}words [0:{last}];
  integer index;

  initial begin
    for (index = 0; index < {length}; index = index + 1) words[index] = {width}'d0;
{contents}  end

  always @(posedge clock)
    if (write) words[address] <= write_data;
    else if (read) read_data <= words[address];
endmodule",
        stem = sram.stem,
        last = length.max(2) - 1,
        width = sram.words.width,
    )
}
