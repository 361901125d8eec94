//! The statements of one instruction, cycle by cycle.

use coresweep_rewrite::MOST_ROUNDS;
use coresweep_rewrite::term::{Kind, Term, Variable};
use itertools::Itertools;

use super::expression::{Names, Text, Type, number, write};
use super::{Shared, immediate_name, operand_name};
use crate::design::{Design, product};
use crate::rough::is_wiring;

/// An expression longer than this gets a name.
const MOST_OPERATIONS: usize = 4;
const WORD: Type = Type::Bits(32);

struct Body<'a> {
    design: &'a Design,
    shared: &'a mut Shared,
    names: Vec<Option<Text>>,
    wants_name: Vec<bool>,
    lines: Vec<String>,
    temporaries: usize,
}

pub fn statements(design: &Design, shared: &mut Shared) -> Vec<String> {
    let (candidate, function) = (&*design.candidate, &*design.candidate.function);
    let name = |node: &coresweep_rewrite::term::Node| match node.kind {
        Kind::Variable(Variable::Input(input)) => {
            let operand = candidate.operands.iter().position(|it| it.input == Some(input))?;
            Some(Text::tight(
                match candidate.operands[operand].result.filter(|_| function.repeats) {
                    Some(result) => carried(result),
                    None => operand_name(candidate, operand),
                },
            ))
        }
        Kind::Variable(Variable::Immediate(number)) => {
            Some(Text::loose(format!("{} as u32", immediate_name(candidate, number))))
        }
        _ => None,
    };
    let names = function.graph.nodes().iter().map(name).collect();
    let mut body = Body {
        design,
        shared,
        names,
        wants_name: wants_name(design),
        lines: Vec::new(),
        temporaries: 0,
    };
    if function.repeats {
        body.repeating()
    } else {
        body.straight()
    }
    body.lines
}

fn carried(result: usize) -> String {
    format!("carried[{result}]")
}

/// Those that are used twice, used in a later cycle, or long.
fn wants_name(design: &Design) -> Vec<bool> {
    let (function, stages) = (&design.candidate.function, &design.stages);
    let graph = &function.graph;
    let mut uses: Vec<Vec<u32>> = vec![Vec::new(); graph.nodes().len()];
    for (number, access) in function.accesses.iter().enumerate() {
        access.terms().for_each(|it| uses[it.index()].push(stages.of_access(number)));
    }
    function
        .results
        .iter()
        .chain(&function.condition)
        .for_each(|it| uses[it.index()].push(stages.last()));
    for term in graph.terms().rev() {
        let cycles = if is_wiring(graph, term) {
            uses[term.index()].clone()
        } else {
            vec![stages.of_term(term)]
        };
        graph[term].operands().iter().for_each(|it| {
            uses[it.index()].extend(cycles.iter().take(2).chain(cycles.iter().skip(2).max()))
        });
    }
    let mut sizes = vec![0; uses.len()];
    let wants = graph.terms().map(|term| {
        let operands = graph[term].operands();
        let size = usize::from(!operands.is_empty())
            + operands.iter().map(|it| sizes[it.index()]).sum::<usize>();
        let is_long = size >= MOST_OPERATIONS && !function.results.contains(&term);
        let wants =
            !is_wiring(graph, term) && (is_long || uses[term.index()] != [stages.of_term(term)]);
        sizes[term.index()] = if wants { 0 } else { size };
        wants
    });
    wants.collect()
}

impl Body<'_> {
    fn write(&mut self, term: Term, wanted: Type) -> Text {
        let design = self.design;
        write(&design.candidate.function.graph, self, term, wanted)
    }

    fn tick(&mut self) {
        self.lines.push("tick;".into());
    }

    fn operations(&mut self) {
        let (function, stages) = (&self.design.candidate.function, &self.design.stages);
        for cycle in 0..=stages.last() {
            if cycle > 0 {
                self.tick();
            }
            (0..function.accesses.len())
                .filter(|&it| stages.of_access(it) == cycle)
                .for_each(|it| self.access(it));
            for term in function.graph.terms().filter(|&it| stages.of_term(it) == cycle) {
                if self.wants_name[term.index()] {
                    self.write(term, WORD);
                }
            }
        }
    }

    fn access(&mut self, index: usize) {
        let (graph, access) =
            (&self.design.candidate.function.graph, self.design.candidate.function.accesses[index]);
        let address = self.write(access.address, WORD).text;
        let place = format!("{}[{address}, {}]", self.shared.memory, access.width);
        let guard = (graph.value(access.guard) != Some(1))
            .then(|| self.write(access.guard, Type::Bool).text);
        if let Some(stored) = access.stored {
            let value = match (
                graph.value(stored),
                graph.with_constant(stored, coresweep_ir::BinaryOp::And),
            ) {
                (Some(value), _) => number(value & coresweep_ir::mask(access.width)),
                (_, Some((whole, kept))) if kept == coresweep_ir::mask(access.width) => {
                    self.write(whole, Type::Bits(access.width)).text
                }
                _ => self.write(stored, Type::Bits(access.width)).text,
            };
            let store = format!("{place} = {value};");
            return self
                .lines
                .push(guard.map_or(store.clone(), |it| format!("if {it} {{ {store} }}")));
        }
        let value = if access.width == 32 { place } else { format!("{place} as u32") };
        let loads = self.design.candidate.function.loads();
        let name = if loads == 1 { "loaded".into() } else { format!("loaded{index}") };
        self.lines.push(match guard {
            Some(guard) => format!("let {name}: u32 = if {guard} {{ {value} }} else {{ 0 }};"),
            None => format!("let {name} = {value};"),
        });
        if let Some(term) =
            graph.terms().find(|&it| graph[it].kind == Kind::Variable(Variable::Loaded(index)))
        {
            self.names[term.index()] = Some(Text::tight(name));
        }
    }

    /// As many in each cycle as there are ports.
    fn assign(&mut self, pairs: &[(String, String)], ports: usize) {
        for (cycle, group) in pairs.chunks(ports).enumerate() {
            if cycle > 0 {
                self.tick();
            }
            self.lines.extend(group.iter().map(|(place, value)| format!("{place} = {value};")));
        }
    }

    /// A result's operand, which is the one with its number.
    fn target(&self, result: usize) -> String {
        operand_name(&self.design.candidate, result)
    }

    fn straight(&mut self) {
        self.operations();
        let function = &self.design.candidate.function;
        // Every register is read before the first is written.
        let is_alone = function.results.len() + function.condition.iter().len() == 1;
        let mut settled = |term: Term, wanted: Type| {
            let text = self.write(term, wanted).text;
            let is_name = text.starts_with(['t', 'l']) && text.chars().all(char::is_alphanumeric);
            if is_alone || is_name {
                text
            } else {
                self.temporary(text, function.graph.value(term).map(|_| wanted))
            }
        };
        let values = function.results.iter().map(|&it| settled(it, WORD)).collect_vec();
        let condition = function.condition.map(|it| settled(it, Type::Bool));
        let target = match condition.is_some() && self.shared.has_branches {
            true => self.temporary("branch_target(pc, sext(offset))".into(), None),
            false => "pc + sext(offset)".into(),
        };
        let pairs = values
            .into_iter()
            .enumerate()
            .map(|(result, it)| (self.target(result), it))
            .collect_vec();
        self.assign(&pairs, self.design.stages.write_ports);
        self.lines.extend(condition.map(|it| format!("if {it} {{ jump({target}); }}")));
    }

    fn repeating(&mut self) {
        let (candidate, stages) = (&self.design.candidate, &self.design.stages);
        let results = 0..candidate.function.results.len();
        self.shared.carried = self.shared.carried.max(results.len());
        let starts = results.clone().filter(|&it| candidate.operands[it].input.is_some());
        let starts = starts.map(|it| (carried(it), self.target(it))).collect_vec();
        self.assign(&starts, stages.read_ports);
        if !starts.is_empty() {
            self.tick();
        }
        self.lines.extend([
            format!("let round: u{} = 0;", MOST_ROUNDS.ilog2()),
            "let again = true;".into(),
            "while again {".into(),
        ]);
        let first = self.lines.len();
        self.operations();
        let values =
            candidate.function.results.iter().map(|&it| self.write(it, WORD).text).collect_vec();
        let condition =
            self.write(candidate.function.condition.expect("a loop has one"), Type::Bool).operand();
        self.lines.push(format!("again = {condition} & (round != {});", MOST_ROUNDS - 1));
        match &values[..] {
            [] => {}
            [value] => self.lines.push(format!("{} = {value};", carried(0))),
            _ => self.lines.push(format!(
                "({}) = ({});",
                results.clone().map(carried).join(", "),
                values.join(", ")
            )),
        }
        self.lines.extend(["round += 1;".into(), "tick;".into()]);
        self.lines[first..].iter_mut().for_each(|it| it.insert_str(0, "    "));
        self.lines.push("}".into());
        self.assign(
            &results.map(|it| (self.target(it), carried(it))).collect_vec(),
            stages.write_ports,
        );
    }

    fn temporary(&mut self, value: String, declared: Option<Type>) -> String {
        self.temporaries += 1;
        let name = format!("t{}", self.temporaries);
        self.lines.push(format!(
            "let {name}{} = {value};",
            declared.map_or(String::new(), |it| format!(": {it}"))
        ));
        name
    }
}

impl Names for Body<'_> {
    fn known(&self, term: Term) -> Option<Text> {
        self.names[term.index()].clone()
    }

    fn wants_name(&self, term: Term) -> bool {
        self.wants_name[term.index()]
    }

    fn name(&mut self, term: Term, value: String, declared: Option<Type>) -> Text {
        let name = Text::tight(self.temporary(value, declared));
        self.names[term.index()].insert(name).clone()
    }

    fn table(&mut self, entries: &[u64]) -> String {
        format!("TABLE_{}", self.shared.tables.insert_full(entries.to_vec()).0 + 1)
    }

    fn multiplier(&self, term: Term) -> Option<(String, [u32; 2])> {
        let (_, factors) = product(&self.design.candidate).filter(|it| it.0 == term)?;
        let number = self.shared.multipliers.iter().position(|&it| it == factors)?;
        Some((format!("multiply{}", number + 1), factors.1.map(|it| it.0)))
    }
}
