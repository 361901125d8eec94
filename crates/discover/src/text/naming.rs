//! A mnemonic that says what an instruction does, or where it comes from.

use coresweep_ir::BinaryOp::*;
use coresweep_rewrite::Function;
use coresweep_rewrite::term::{Graph, Kind, Term};
use itertools::Itertools;

use crate::rough::is_wiring;
use coresweep_rewrite::term::Variable::{Immediate, Loaded};

const MOST_WORDS: usize = 3;
/// Past this, a list of its operations says less than the name of its function does.
const MOST_OPERATIONS: usize = 6;

pub fn mnemonic(function: &Function, origin: Option<&str>) -> String {
    let graph = &function.graph;
    let stores = function.accesses.iter().any(|it| it.stored.is_some());
    let is_cut_to_size = |&term: &Term| {
        graph.with_constant(term, And).is_some()
            && function.accesses.iter().any(|it| it.stored == Some(term))
    };
    let operations = graph
        .terms()
        .filter(|it| !is_cut_to_size(it))
        .filter_map(|it| word(graph, it))
        .collect_vec();
    let origin = origin.map(|name| {
        let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        words.take(MOST_WORDS).join(".").to_ascii_lowercase()
    });
    let origin = origin.filter(|it| it.starts_with(char::is_alphabetic) && it.len() <= 24);
    if let Some(origin) = origin.filter(|_| function.repeats || operations.len() > MOST_OPERATIONS)
    {
        return format!("{origin}.{}", if function.repeats { "loop" } else { "step" });
    }
    let mut words = operations.into_iter().unique_by(|it| it.1).collect_vec();
    while words.len() > MOST_WORDS {
        words.remove(words.iter().position_min_by_key(|it| it.0).expect("there are some"));
    }
    let end = function.condition.map(|_| if function.repeats { "loop" } else { "branch" });
    let all =
        words.into_iter().map(|it| it.1).chain(stores.then_some("store")).chain(end).join(".");
    if all.is_empty() { "constant".into() } else { all }
}

/// With how much it says of an instruction.
fn word(graph: &Graph, term: Term) -> Option<(u8, &'static str)> {
    Some(match (&graph[term].kind, graph[term].operands()) {
        _ if graph.support([term]).iter().all(|it| matches!(it, Immediate(_))) => return None,
        (Kind::Variable(Loaded(_)), _) => (9, "load"),
        (Kind::Lookup(_), _) => (9, "table"),
        (Kind::Unary(_), _) => (8, "count"),
        (Kind::Binary(Mul), _) => (8, "mul"),
        (Kind::Binary(RotateLeft | RotateRight), _) => (7, "rotate"),
        (Kind::Select, &[condition, ..])
            if graph.support([condition]).iter().all(|it| matches!(it, Immediate(_))) =>
        {
            return None;
        }
        (Kind::Select, &[condition, a, b]) => {
            let compared = graph[condition].operands();
            let is_bound = compared.iter().any(|&it| graph.value(it).is_some())
                && [a, b].iter().any(|&it| graph.value(it).is_some());
            let is_less = matches!(graph[condition].kind, Kind::Binary(Less | LessSigned));
            match compared {
                _ if is_bound => (7, "clamp"),
                &[x, y] if [x, y] == [a, b] || [y, x] == [a, b] => {
                    (7, if is_less == (x == a) { "min" } else { "max" })
                }
                _ => (6, "select"),
            }
        }
        (Kind::Binary(op), _) if op.takes_amount() => (3, "shift"),
        (Kind::Binary(And), _) if is_wiring(graph, term) => (1, "mask"),
        (Kind::SignExtend(_), _) => (0, "extend"),
        (Kind::Binary(Add), _) => (4, "add"),
        (Kind::Binary(Sub), _) => (4, "sub"),
        (Kind::Binary(Xor), _) => (5, "xor"),
        (Kind::Binary(And), _) => (2, "and"),
        (Kind::Binary(Or), _) => (2, "or"),
        (Kind::Binary(_), _) => (0, "compare"),
        _ => return None,
    })
}
