//! A netlist as Verilog-2005. Both operands of an operator always have the width of its result,
//! so Verilog's rules for extending them never come into play.

use coresweep_ir::{BinaryOp, Table};

use super::names::{Names, identifier};
use super::{literal, range, sram, wrapped};
use crate::netlist::{Net, Netlist, Node, Part, Register};
use crate::unit::{CLOCK_ENABLE, Macro, Unit};

/// A longer expression gets a wire, even if it has one reader.
const MOST_INLINED: usize = 48;

const HANDSHAKE: &str = "\
// An operation starts in a cycle in which `valid`, `recognised` and `ready` are high (on a bus,
// `bus_valid` and `bus_recognised`). Hold it and its operands up to the cycle in which `done` is
// high. `ready` stays low while detached work goes on. Take `X_result` at each clock edge at which
// `X_write` is high. The reset is synchronous. The manual's page on Verilog lists every signal.";

struct Writer<'a> {
    srams: &'a [Macro],
    netlist: &'a Netlist,
    names: Names,
    /// What stands for each net, and whether that needs no parentheses.
    texts: Vec<(String, bool)>,
    tables: Vec<(&'a Table, u32, String)>,
    /// The declarations of the functions, and of the wires.
    functions: Vec<String>,
    wires: Vec<String>,
}

pub fn write(unit: &Unit) -> String {
    write_netlist(&heading(unit), Names::new(unit), &unit.netlist, &unit.srams)
}

pub fn write_netlist(heading: &str, names: Names, netlist: &Netlist, srams: &[Macro]) -> String {
    let mut writer = Writer {
        srams,
        netlist,
        names,
        texts: Vec::new(),
        tables: Vec::new(),
        functions: Vec::new(),
        wires: Vec::new(),
    };
    writer.logic();
    let mut sections = vec![format!("{heading}\n{}", writer.ports())];
    for (part, comment) in [
        (Part::State, "State"),
        (Part::Staging, "Data on its way between the core and the unit"),
        (Part::Pipeline, "Values that are alive across a tick"),
        (Part::Control, "Where the operation stands: one flip-flop for each tick"),
    ] {
        let registers = writer.registers().filter(|it| netlist[it.net].part == part);
        let declare = |it: &Register| {
            format!("  reg {}{};", range(netlist.width(it.net)), writer.text(it.net))
        };
        sections.extend(section(comment, registers.map(declare)));
    }
    let name = writer.names.module.clone();
    sections.extend(section("SRAM", srams.iter().map(|it| sram::instance(netlist, &name, it))));
    sections.append(&mut writer.functions);
    sections.extend(section("Logic", writer.wires.iter().cloned()));
    let outputs = netlist.all_outputs().zip(&writer.names.outputs);
    let assign = |(output, name): (&crate::netlist::Output, _)| {
        format!("  assign {name} = {};", writer.text(output.net))
    };
    sections.extend(section("Outputs", outputs.map(assign)));
    let updates: Vec<String> = writer.registers().map(|it| writer.update(it)).collect();
    if !updates.is_empty() {
        let is_gated = netlist.signal(CLOCK_ENABLE).is_some();
        let gate = if is_gated { format!(" if ({CLOCK_ENABLE})") } else { String::new() };
        sections
            .push(format!("  always @(posedge clock){gate} begin\n{}\n  end", updates.join("\n")));
    }
    sections.extend(section("Signals of which only some bits are read", writer.unused()));
    let srams = srams.iter().map(|it| format!("\n\n{}", sram::module(&name, it)));
    format!("{}\nendmodule{}", sections.join("\n\n"), String::from_iter(srams))
}

fn section(comment: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: Vec<String> = lines.into_iter().collect();
    (!lines.is_empty()).then(|| format!("  // {comment}\n{}", lines.join("\n")))
}

fn heading(unit: &Unit) -> String {
    let mut lines = vec![format!(
        "// The extension {}, as coresweep prices it.",
        identifier(&unit.module.name)
    )];
    for parameter in &unit.module.parameters {
        lines.push(format!("//   with {} = {}", parameter.name, parameter.value.escape_default()));
    }
    lines.extend(["//", HANDSHAKE, "// verilator lint_off DECLFILENAME"].map(String::from));
    lines.join("\n")
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::ShiftLeft => "<<",
        BinaryOp::ShiftRight => ">>",
        BinaryOp::ShiftRightSigned => ">>>",
        BinaryOp::Equal => "==",
        BinaryOp::Less | BinaryOp::LessSigned => "<",
        _ => unreachable!("a netlist builds {op:?} of other nodes"),
    }
}

impl<'a> Writer<'a> {
    fn text(&self, net: Net) -> &str {
        &self.texts[net.index()].0
    }

    fn operand(&self, net: Net) -> String {
        let (text, is_simple) = &self.texts[net.index()];
        if *is_simple { text.clone() } else { format!("({text})") }
    }

    fn registers(&self) -> impl Iterator<Item = &'a Register> + use<'a> {
        let mut registers: Vec<&Register> = self.netlist.registers.iter().collect();
        registers.sort_by_key(|it| {
            (it.name.trim_end_matches(char::is_numeric), it.name.len(), &it.name)
        });
        registers.into_iter()
    }

    fn ports(&self) -> String {
        let declare =
            |way, net, name| format!("    {way} wire {}{name}", range(self.netlist.width(net)));
        let sorted = |way, nets: Vec<Net>, names: &'_ [String]| {
            let mut ports: Vec<_> = names.iter().cloned().zip(nets).collect();
            ports.retain(|(name, _)| !self.srams.iter().any(|sram| sram.has(name)));
            let first = ["reset", "valid", "instruction", "recognised", "ready", "done"];
            let rank = |name: &str| first.iter().position(|it| *it == name).unwrap_or(first.len());
            ports.sort_by_key(|(name, _)| (rank(name), name.clone()));
            ports.into_iter().map(|(name, net)| declare(way, net, name)).collect::<Vec<_>>()
        };
        let is_clocked = !self.netlist.registers.is_empty() || !self.srams.is_empty();
        let clock = is_clocked.then(|| "    input  wire clock".to_owned());
        let inputs = sorted(
            "input ",
            self.netlist.inputs.iter().map(|it| it.net).collect(),
            &self.names.inputs,
        );
        let outputs = sorted(
            "output",
            self.netlist.all_outputs().map(|it| it.net).collect(),
            &self.names.outputs,
        );
        let ports: Vec<String> = clock.into_iter().chain(inputs).chain(outputs).collect();
        format!("module {} (\n{}\n);", self.names.module, ports.join(",\n"))
    }

    /// Signed arithmetic must stand alone, or the expression around it would make it unsigned.
    fn is_signed(&self, node: &Node) -> bool {
        let is_extended = |net: &Net| matches!(self.netlist[*net].node, Node::SignExtend(_));
        match node {
            Node::Binary(BinaryOp::Mul, a, b) => is_extended(a) || is_extended(b),
            Node::Binary(op, ..) => matches!(op, BinaryOp::ShiftRightSigned | BinaryOp::LessSigned),
            _ => false,
        }
    }

    fn logic(&mut self) {
        let netlist = self.netlist;
        let readers = netlist.readers();
        // Verilog selects bits only of a name.
        let mut is_indexed = vec![false; readers.len()];
        for (_, definition) in netlist.nets() {
            if let Node::Slice(whole, _) | Node::SignExtend(whole) = definition.node {
                is_indexed[whole.index()] = true;
            }
        }
        for (net, definition) in netlist.nets() {
            let (text, is_simple) = self.expression(net);
            let is_plain = !is_indexed[net.index()] && !netlist.names.contains_key(&net);
            let is_inlined = match definition.node {
                Node::Const(_) | Node::Input(_) | Node::Register(_) => true,
                // Folding can leave a few behind.
                _ if readers[net.index()] == 0 => true,
                Node::Slice(..) => !is_indexed[net.index()],
                Node::Not(inner) if self.texts[inner.index()].1 => {
                    is_plain && text.len() <= MOST_INLINED
                }
                ref node => {
                    let is_short = text.len() <= MOST_INLINED && readers[net.index()] == 1;
                    is_plain && is_short && !self.is_signed(node)
                }
            };
            if is_inlined {
                self.texts.push((text, is_simple));
                continue;
            }
            let numbered = format!("n{}", self.wires.len());
            let name = self.names.fresh(netlist.names.get(&net).unwrap_or(&numbered));
            let gap = if text.starts_with('\n') { "" } else { " " };
            self.wires.push(format!("  wire {}{name} ={gap}{text};", range(definition.width)));
            self.texts.push((name, true));
        }
    }

    fn expression(&mut self, net: Net) -> (String, bool) {
        let netlist = self.netlist;
        let (node, width) = (&netlist[net].node, netlist.width(net));
        let simple = match node {
            Node::Const(bits) => literal(bits),
            Node::Input(number) => self.names.inputs[*number].clone(),
            Node::Register(number) => {
                self.names.fresh(&format!("{}_q", netlist.registers[*number].name))
            }
            Node::Wire(_) => unreachable!("the netlist has been tidied"),
            Node::Not(a) => format!("~{}", self.operand(*a)),
            &Node::Binary(op, a, b) => return (self.binary(node, op, a, b), false),
            &Node::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|it| self.operand(it));
                return (format!("{condition} ? {a} : {b}"), false);
            }
            Node::OneOf(options) => {
                let term = |&(when, value): &(Net, Net)| match width {
                    1 => format!("({} & {})", self.operand(when), self.operand(value)),
                    _ => format!("({{{width}{{{}}}}} & {})", self.text(when), self.operand(value)),
                };
                let terms: Vec<String> = options.iter().map(term).collect();
                return (wrapped("", &terms, " | ", ""), false);
            }
            Node::Slice(a, low) if width == 1 => format!("{}[{low}]", self.text(*a)),
            Node::Slice(a, low) => format!("{}[{}:{low}]", self.text(*a), low + width - 1),
            Node::Concat(parts) => {
                let parts: Vec<String> =
                    parts.iter().rev().map(|&it| self.text(it).into()).collect();
                wrapped("{", &parts, ", ", "}")
            }
            Node::SignExtend(a) => match (self.text(*a), netlist.width(*a)) {
                (a, 1) => format!("{{{width}{{{a}}}}}"),
                (a, narrow) => format!("{{{{{}{{{a}[{}]}}}}, {a}}}", width - narrow, narrow - 1),
            },
            Node::Lookup(table, index) => {
                format!(
                    "{}({})",
                    self.table(table, netlist.width(*index), width),
                    self.text(*index)
                )
            }
        };
        (simple, true)
    }

    fn binary(&self, node: &Node, op: BinaryOp, a: Net, b: Net) -> String {
        let is_associative =
            matches!(op, BinaryOp::Add | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        let side = |net: Net, is_value: bool| match self.netlist[net].node {
            _ if is_value && self.is_signed(node) => format!("$signed({})", self.text(net)),
            Node::Binary(inner, ..) if inner == op && is_associative => self.text(net).into(),
            _ => self.operand(net),
        };
        format!("{} {} {}", side(a, true), symbol(op), side(b, !op.takes_amount()))
    }

    /// The name of a function that holds the table.
    fn table(&mut self, table: &'a Table, index_width: u32, width: u32) -> String {
        if let Some((.., name)) = self.tables.iter().find(|it| (it.0, it.1) == (table, index_width))
        {
            return name.clone();
        }
        let name = self.names.fresh(&format!("table{}", self.tables.len()));
        let reachable = 1usize.checked_shl(index_width).unwrap_or(usize::MAX);
        let rows = table.entries.iter().take(reachable).enumerate();
        let rows =
            rows.map(|(at, entry)| format!("{index_width}'d{at}: {name} = {};", literal(entry)));
        let past_end =
            (table.entries.len() < reachable).then(|| format!("default: {name} = {width}'h0;"));
        let rows: Vec<String> = rows.chain(past_end).collect();
        self.functions.push(format!(
            "  function {}{name}(input {}index);\n    case (index) {}\n    endcase\n  endfunction",
            range(width),
            range(index_width),
            wrapped("", &rows, " ", ""),
        ).replace(" \n", "\n"));
        self.tables.push((table, index_width, name.clone()));
        name
    }

    fn update(&self, register: &Register) -> String {
        let name = self.text(register.net);
        let mut load = format!("{name} <= {};", self.text(register.next));
        if !self.netlist.is_ones(register.enable) {
            load = format!("if ({}) {load}", self.text(register.enable));
        }
        match register.reset {
            Some((input, value)) => {
                format!(
                    "    if ({}) {name} <= {};\n    else {load}",
                    self.text(input),
                    self.text(value)
                )
            }
            None => format!("    {load}"),
        }
    }

    /// Tells a linter that the other bits are left alone on purpose.
    fn unused(&self) -> Option<String> {
        let mut whole_readers = self.netlist.readers();
        let mut read: Vec<Vec<bool>> = vec![Vec::new(); whole_readers.len()];
        for (_, definition) in self.netlist.nets() {
            if let Node::Slice(whole, low) = definition.node {
                whole_readers[whole.index()] -= 1;
                read[whole.index()].resize(self.netlist.width(whole) as usize, false);
                read[whole.index()][low as usize..][..definition.width as usize].fill(true);
            }
        }
        let partial =
            (0..read.len()).filter(|&at| whole_readers[at] == 0 && read[at].contains(&false));
        let names: Vec<String> = partial.map(|at| self.texts[at].0.clone()).collect();
        (!names.is_empty()).then(|| wrapped("  wire unused = &{", &names, ", ", "};"))
    }
}
