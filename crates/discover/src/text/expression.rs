//! Terms as expressions of the description language.

use coresweep_ir::BinaryOp::{self, *};
use coresweep_ir::UnaryOp;
use coresweep_rewrite::term::{Graph, Kind, Term};

const NARROW_BITS: std::ops::RangeInclusive<u32> = 4..=24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Bits(u32),
}

#[derive(Clone)]
pub struct Text {
    pub text: String,
    /// It needs no parentheses as an operand.
    is_tight: bool,
}

/// Says what some terms are called, and gives names to the others as they are needed.
pub trait Names {
    fn known(&self, term: Term) -> Option<Text>;
    fn wants_name(&self, term: Term) -> bool;
    fn name(&mut self, term: Term, value: String, declared: Option<Type>) -> Text;
    fn table(&mut self, entries: &[u64]) -> String;
    /// The shared function that computes a product, with the bits of each of its parameters.
    fn multiplier(&self, term: Term) -> Option<(String, [u32; 2])>;
}

impl Text {
    pub fn tight(text: impl Into<String>) -> Text {
        Text { text: text.into(), is_tight: true }
    }

    pub fn loose(text: String) -> Text {
        Text { text, is_tight: false }
    }

    pub fn operand(self) -> String {
        if self.is_tight { self.text } else { format!("({})", self.text) }
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Type::Bool => out.write_str("bool"),
            Type::Bits(bits) => write!(out, "u{bits}"),
        }
    }
}

pub fn number(value: u64) -> String {
    if value <= 32 { value.to_string() } else { format!("{value:#x}") }
}

fn type_of(graph: &Graph, term: Term) -> Type {
    let node = &graph[term];
    let is_bool = |&it: &Term| graph.value(it) == Some(1) || type_of(graph, it) == Type::Bool;
    match node.kind {
        Kind::Binary(op) if op.is_comparison() => Type::Bool,
        Kind::Binary(And | Or | Xor)
            if node.known.high <= 1 && node.operands().iter().all(is_bool) =>
        {
            Type::Bool
        }
        _ => Type::Bits(node.width),
    }
}

pub fn write(graph: &Graph, names: &mut impl Names, term: Term, wanted: Type) -> Text {
    if let Some(value) = graph.value(term) {
        return Text::tight(if wanted == Type::Bool {
            (value != 0).to_string()
        } else {
            number(value)
        });
    }
    let own = type_of(graph, term);
    let text = names.known(term).unwrap_or_else(|| {
        let text = operation(graph, names, term, own);
        let is_choice = graph[term].kind == Kind::Select;
        match is_choice || names.wants_name(term) {
            true => names.name(term, text.text, is_choice.then_some(own)),
            false => text,
        }
    });
    match (own, wanted) {
        _ if own == wanted => text,
        (_, Type::Bool) => Text::tight(format!("{}[0]", text.operand())),
        (Type::Bits(has), Type::Bits(bits)) if has > bits => {
            Text::tight(format!("{}[{}:0]", text.operand(), bits - 1))
        }
        _ => Text::loose(format!("{} as {wanted}", text.operand())),
    }
}

/// With a width of its own, which a plain number lacks.
fn sized(graph: &Graph, names: &mut impl Names, term: Term, wanted: Type) -> Text {
    match graph.value(term) {
        Some(value) => names.name(term, number(value), Some(wanted)),
        None => write(graph, names, term, wanted),
    }
}

fn operation(graph: &Graph, names: &mut impl Names, term: Term, own: Type) -> Text {
    let (node, operands) = (&graph[term], graph[term].operands());
    let bits = Type::Bits(node.width);
    match &node.kind {
        Kind::Constant(_) | Kind::Variable(_) => unreachable!("those have names"),
        Kind::Unary(op) => {
            let function = match op {
                UnaryOp::Not => "!",
                UnaryOp::LeadingZeros => "clz",
                UnaryOp::TrailingZeros => "ctz",
                UnaryOp::CountOnes => "popcount",
            };
            Text::loose(format!(
                "{function}({}) as {bits}",
                write(graph, names, operands[0], bits).text
            ))
        }
        &Kind::Binary(op) => binary(graph, names, term, op, own),
        Kind::SignExtend(from) => {
            let value = write(graph, names, operands[0], bits).operand();
            Text::loose(format!("signed({value}[{}:0]) as {bits}", from - 1))
        }
        Kind::Select => {
            let condition = write(graph, names, operands[0], Type::Bool).text;
            let [then, otherwise] = [1, 2].map(|it| write(graph, names, operands[it], bits).text);
            Text::loose(format!("if {condition} {{ {then} }} else {{ {otherwise} }}"))
        }
        Kind::Lookup(entries) => {
            let index = write(graph, names, operands[0], Type::Bits(32)).text;
            Text::loose(format!("{}[{index}] as {bits}", names.table(entries)))
        }
    }
}

fn binary(graph: &Graph, names: &mut impl Names, term: Term, op: BinaryOp, own: Type) -> Text {
    let (width, [a, b]) = (graph[term].width, [0, 1].map(|it| graph[term].operands()[it]));
    let kind = if op.is_comparison() { Type::Bits(width) } else { own };
    let negative = |value: u64| {
        Some(value.wrapping_neg() & coresweep_ir::mask(width)).filter(|&it| it < value)
    };
    let mut signed = |it: Term| match graph.value(it) {
        Some(value) => negative(value).map_or(number(value), |it| format!("-{}", number(it))),
        None => format!("signed({})", write(graph, names, it, kind).text),
    };
    match (op, graph.value(b)) {
        (LessSigned, _) => return Text::loose(format!("{} < {}", signed(a), signed(b))),
        (AtLeastSigned, _) => return Text::loose(format!("{} >= {}", signed(a), signed(b))),
        (Xor, Some(all)) if own == Type::Bool || all == coresweep_ir::mask(width) => {
            return Text::loose(format!("!{}", write(graph, names, a, kind).operand()));
        }
        (Add, Some(value)) if negative(value).is_some_and(|it| it < 0x10000) => {
            let less = number(negative(value).unwrap_or_default());
            return Text::loose(format!("{} - {less}", write(graph, names, a, kind).operand()));
        }
        _ => {}
    }
    // Synthesis would carry through every copy of the sign.
    let known = graph[term].known;
    if matches!(op, Add | Sub) && NARROW_BITS.contains(&known.signed_bits) && known.bits() == 32 {
        let [a, b] = [a, b].map(|it| match graph.value(it) {
            Some(value) => number(value & coresweep_ir::mask(known.signed_bits)),
            None => write(graph, names, it, Type::Bits(known.signed_bits)).operand(),
        });
        return Text::loose(format!(
            "signed({a} {} {b}) as u32",
            if op == Add { "+" } else { "-" }
        ));
    }
    if let Some((function, bits)) = names.multiplier(term) {
        let [a, b] = [(a, bits[0]), (b, bits[1])].map(|(it, bits)| {
            let whole = write(graph, names, it, kind);
            if bits == width { whole.text } else { format!("{}[{}:0]", whole.operand(), bits - 1) }
        });
        return Text::tight(format!("{function}({a}, {b})"));
    }
    let a =
        if op.takes_amount() { sized(graph, names, a, kind) } else { write(graph, names, a, kind) };
    let b = write(graph, names, b, kind);
    let sign = match op {
        RotateLeft => return Text::tight(format!("rotl({}, {})", a.text, b.text)),
        RotateRight => return Text::tight(format!("rotr({}, {})", a.text, b.text)),
        ShiftRightSigned => {
            return Text::tight(format!("unsigned(signed({}) >> {})", a.text, b.operand()));
        }
        Add => "+",
        Sub => "-",
        Mul => "*",
        And => "&",
        Or => "|",
        Xor => "^",
        ShiftLeft => "<<",
        ShiftRight => ">>",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        AtLeast => ">=",
        LessSigned | AtLeastSigned | Div | DivSigned | Rem | RemSigned => {
            unreachable!("no design divides")
        }
    };
    Text::loose(format!("{} {sign} {}", a.operand(), b.operand()))
}
