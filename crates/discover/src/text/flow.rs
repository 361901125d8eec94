//! An instruction's data flow as a graph for people to look at.

use coresweep_ir::{BinaryOp, UnaryOp};
use coresweep_rewrite::term::{Kind, Term, Variable};
use serde::Serialize;

use super::expression::number;
use super::{immediate_name, operand_name};
use crate::candidate::Candidate;

/// A constant is no node: it stands in the label of what uses it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FlowNode {
    pub label: String,
    pub role: Role,
    /// Earlier nodes, in the order of the operands.
    pub operands: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Input,
    Operation,
    Memory,
    Output,
}

struct Flow<'a> {
    candidate: &'a Candidate,
    nodes: Vec<FlowNode>,
    /// By term.
    placed: Vec<Option<usize>>,
}

pub fn data_flow(candidate: &Candidate) -> Vec<FlowNode> {
    let function = &*candidate.function;
    let placed = vec![None; function.graph.nodes().len()];
    let mut flow = Flow { candidate, nodes: Vec::new(), placed };
    for (number, access) in function.accesses.iter().enumerate() {
        if access.stored.is_some() {
            flow.access(number);
        }
    }
    for (number, &result) in function.results.iter().enumerate() {
        flow.add(&operand_name(candidate, number), Role::Output, &[result]);
    }
    if let Some(condition) = function.condition {
        flow.add(if function.repeats { "repeat" } else { "branch" }, Role::Output, &[condition]);
    }
    flow.nodes
}

impl Flow<'_> {
    fn add(&mut self, name: &str, role: Role, terms: &[Term]) -> usize {
        let graph = &self.candidate.function.graph;
        let variables = terms.iter().filter(|&&it| graph.value(it).is_none());
        let operands = variables.map(|&it| self.term(it)).collect();
        // Unless its only constant comes last, the label shows where each operand goes.
        let words = terms.iter().map(|&it| graph.value(it).map_or("·".into(), number));
        let words = Vec::from_iter(words);
        let label = match &words[..] {
            _ if words.iter().all(|it| it == "·") => name.to_owned(),
            [first, second] if first == "·" => format!("{name} {second}"),
            _ => format!("{name}({})", words.join(", ")),
        };
        self.nodes.push(FlowNode { label, role, operands });
        self.nodes.len() - 1
    }

    fn access(&mut self, number: usize) -> usize {
        let function = &self.candidate.function;
        let access = function.accesses[number];
        let guard = Some(access.guard).filter(|&it| function.graph.value(it) != Some(1));
        let verb = if access.stored.is_some() { "store" } else { "load" };
        let name = format!("{verb}{}{}", access.width, guard.map_or("", |_| " if"));
        let terms = Vec::from_iter([access.address].into_iter().chain(access.stored).chain(guard));
        self.add(&name, Role::Memory, &terms)
    }

    fn term(&mut self, term: Term) -> usize {
        if let Some(known) = self.placed[term.index()] {
            return known;
        }
        let candidate = self.candidate;
        let node = &candidate.function.graph[term];
        let mut operation = |name: &str| self.add(name, Role::Operation, node.operands());
        let index = match node.kind {
            Kind::Constant(value) => operation(&number(value)),
            Kind::Unary(op) => operation(unary(op)),
            Kind::Binary(op) => operation(binary(op)),
            Kind::SignExtend(bits) => operation(&format!("sext{bits}")),
            Kind::Select => operation("select"),
            Kind::Lookup(ref entries) => operation(&format!("table[{}]", entries.len())),
            Kind::Variable(Variable::Loaded(number)) => self.access(number),
            Kind::Variable(Variable::Immediate(number)) => {
                self.add(&immediate_name(candidate, number), Role::Input, &[])
            }
            Kind::Variable(Variable::Input(input)) => {
                let operand = candidate.operands.iter().position(|it| it.input == Some(input));
                let name = operand.map_or("input".into(), |it| operand_name(candidate, it));
                self.add(&name, Role::Input, &[])
            }
        };
        *self.placed[term.index()].insert(index)
    }
}

fn unary(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Not => "not",
        UnaryOp::LeadingZeros => "clz",
        UnaryOp::TrailingZeros => "ctz",
        UnaryOp::CountOnes => "popcount",
    }
}

fn binary(op: BinaryOp) -> &'static str {
    use BinaryOp::*;
    match op {
        Add => "add",
        Sub => "sub",
        Mul => "mul",
        Div => "divu",
        DivSigned => "div",
        Rem => "remu",
        RemSigned => "rem",
        And => "and",
        Or => "or",
        Xor => "xor",
        ShiftLeft => "sll",
        ShiftRight => "srl",
        ShiftRightSigned => "sra",
        RotateLeft => "rotl",
        RotateRight => "rotr",
        Equal => "eq",
        NotEqual => "ne",
        Less => "ltu",
        LessSigned => "lt",
        AtLeast => "geu",
        AtLeastSigned => "ge",
    }
}
