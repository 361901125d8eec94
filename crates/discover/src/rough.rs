//! A first guess at the gates and the delay of each operation. It only ranks candidates and
//! proposes where ticks might go: whatever is chosen is then priced from its netlist.

use coresweep_ir::BinaryOp::*;
use coresweep_rewrite::term::{Graph, Kind, Term};

/// When a word's lowest and its highest bits are ready, in picoseconds. Carries ripple, so a sum
/// can begin before the one that feeds it has ended.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    pub low: u32,
    pub high: u32,
}

pub const FLIP_FLOP_GE: f64 = 6.5;
const CARRY_PS: u32 = 30;

/// Whether it takes no gates.
pub fn is_wiring(graph: &Graph, term: Term) -> bool {
    match (&graph[term].kind, graph[term].operands()) {
        (Kind::Constant(_) | Kind::Variable(_) | Kind::SignExtend(_), _) => true,
        (Kind::Binary(op), &[_, b]) => {
            graph.value(b).is_some() && (op.takes_amount() || matches!(op, And | Or))
        }
        _ => false,
    }
}

/// The bits of a value that differ from each other.
pub fn bits(graph: &Graph, term: Term) -> u32 {
    let known = graph[term].known;
    let signed = if known.signed_bits < 32 { known.signed_bits } else { 64 };
    known.possible.count_ones().min(signed).max(1)
}

/// The rows that a product adds up, and their length.
fn rows(graph: &Graph, term: Term) -> (u32, u32) {
    let [a, b] = [0, 1].map(|it| graph[term].operands()[it]);
    match graph.value(b) {
        Some(factor) => (
            factor.count_ones().min((factor as u32).wrapping_neg().count_ones() + 1).max(2) - 1,
            bits(graph, a),
        ),
        None => (bits(graph, a).min(bits(graph, b)), bits(graph, a).max(bits(graph, b))),
    }
}

pub fn gates(graph: &Graph, term: Term) -> f64 {
    let (node, own) = (&graph[term], f64::from(bits(graph, term)));
    let widest = f64::from(node.operands().iter().map(|&it| bits(graph, it)).max().unwrap_or(0));
    let by_constant = node.operands().iter().any(|&it| graph.value(it).is_some());
    let either = |constant: f64, variable: f64| if by_constant { constant } else { variable };
    match &node.kind {
        _ if is_wiring(graph, term) => 0.0,
        Kind::Binary(Add | Sub) => own * either(3.0, 5.5),
        Kind::Binary(Mul) => {
            let (rows, length) = rows(graph, term);
            let cut_off = (rows + length).saturating_sub(node.width).min(rows);
            f64::from(rows * length - cut_off * cut_off / 2) * either(5.0, 7.0)
        }
        Kind::Binary(And | Or) => own * 1.2,
        Kind::Binary(Xor) => own * either(0.5, 2.0),
        Kind::Binary(op) if op.is_comparison() => widest * either(1.0, 3.2),
        Kind::Binary(op) if op.is_division() => f64::INFINITY,
        Kind::Binary(_) => f64::from(node.width) * 11.0,
        Kind::Select => own * either(1.2, 2.3),
        Kind::Lookup(table) => table.len() as f64 * own * 0.3,
        _ => widest * 5.0,
    }
}

pub fn arrival(graph: &Graph, term: Term, operands: Arrival) -> Arrival {
    let (node, Arrival { low, high }) = (&graph[term], operands);
    let widest = node.operands().iter().map(|&it| bits(graph, it)).max().unwrap_or(0);
    let all = |ps: u32| Arrival { low: ps, high: ps };
    let each = |ps: u32| Arrival { low: low + ps, high: high + ps };
    let ripple = |before: u32, bits: u32| Arrival {
        low: low + 90,
        high: (high + before + 90).max(low + before + CARRY_PS * bits),
    };
    match &node.kind {
        Kind::Binary(ShiftRight | ShiftRightSigned | RotateLeft) if is_wiring(graph, term) => {
            let by = graph.value(node.operands()[1]).unwrap_or(0) as u32;
            Arrival {
                low: if node.kind == Kind::Binary(RotateLeft) {
                    high
                } else {
                    low + (high - low) * by.min(31) / 31
                },
                high,
            }
        }
        _ if is_wiring(graph, term) => operands,
        Kind::Binary(Add | Sub) => ripple(0, bits(graph, term)),
        Kind::Binary(Mul) => ripple(130 * rows(graph, term).0.ilog2(), bits(graph, term)),
        Kind::Binary(And | Or) => each(30),
        Kind::Binary(Xor) => each(55),
        Kind::Binary(Equal | NotEqual) => all(high + 200),
        Kind::Binary(op) if op.is_comparison() => all(ripple(0, widest).high),
        Kind::Select => all(high + 70),
        _ => all(high + 400),
    }
}
