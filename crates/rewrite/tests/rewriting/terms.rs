//! Simplification, what is known of a term, and the prover, each against plain arithmetic.

use coresweep_ir::BinaryOp::{self, *};
use coresweep_ir::{UnaryOp, mask, sign_extend};
use coresweep_rewrite::term::{Graph, Term, Variable};
use coresweep_rewrite::{Function, Verdict, compare};
use fastrand::Rng;

const OPERATORS: [BinaryOp; 19] = [
    Add,
    Sub,
    Mul,
    Div,
    DivSigned,
    Rem,
    RemSigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    NotEqual,
    Less,
    LessSigned,
    AtLeast,
    AtLeastSigned,
];

fn number(random: &mut Rng) -> u64 {
    [0, 1, 8, 16, 0xff, 0xffff, 0xffff_ffff, random.u64(..), random.u64(..) >> 50]
        [random.usize(..9)]
}

/// Terms, each with its width and with what it is for `inputs`.
fn expression(
    random: &mut Rng,
    graph: &mut Graph,
    inputs: [u64; 2],
    divides: bool,
) -> Vec<(Term, u32, u64)> {
    let mut terms = vec![(graph.input(0), 32, inputs[0]), (graph.input(1), 32, inputs[1])];
    for _ in 0..10 {
        let (a, width, x) = terms[terms.len() - 1 - random.usize(..terms.len().min(3))];
        let (other, _, y) = terms[random.usize(..terms.len())];
        let (other, y, constant) =
            (graph.low_bits(other, width), y & mask(width), number(random) & mask(width));
        let (b, y) = if random.bool() { (other, y) } else { (graph.constant(constant), constant) };
        let new = [1, 5, 8, 16, 32, 32, 32, 40, 64][random.usize(..9)];
        terms.push(match (random.u8(..9), OPERATORS[random.usize(..OPERATORS.len())]) {
            (0, _) => (graph.low_bits(a, new), new, x & mask(new)),
            (1, _) if new > width => {
                (graph.sign_extend(a, width, new), new, sign_extend(x, width) as u64 & mask(new))
            }
            (2, _) => {
                let op = [
                    UnaryOp::Not,
                    UnaryOp::LeadingZeros,
                    UnaryOp::TrailingZeros,
                    UnaryOp::CountOnes,
                ][random.usize(..4)];
                (graph.unary(op, width, a), width, op.apply(width, x))
            }
            (3, _) => {
                let (condition, _, is_set) = terms[random.usize(..terms.len())];
                let condition = graph.low_bits(condition, 1);
                (graph.select(condition, a, b), width, if is_set & 1 != 0 { x } else { y })
            }
            (_, op) if op.takes_amount() => {
                let by = [8, 16, random.u64(..64)][random.usize(..3)] % u64::from(width);
                (graph.by_constant(op, width, a, by), width, op.apply(width, x, by))
            }
            (_, op) if op.is_division() && !divides => continue,
            (_, op) => (
                graph.binary(op, width, a, b),
                if op.is_comparison() { 1 } else { width },
                op.apply(width, x, y),
            ),
        });
    }
    terms
}

#[test]
fn a_simplified_term_keeps_its_value_and_to_what_is_known_of_it() {
    for seed in 0..30_000 {
        let (random, mut graph) = (&mut Rng::with_seed(seed), Graph::default());
        let inputs = [number(random), number(random)].map(|it| it & mask(32));
        let terms = expression(random, &mut graph, inputs, true);
        let values =
            graph.evaluate(|it, _| if it == Variable::Input(0) { inputs[0] } else { inputs[1] });
        terms
            .iter()
            .for_each(|&(term, _, value)| assert_eq!(values[term.index()], value, "seed {seed}"));
        for (node, &value) in graph.nodes().iter().zip(&values) {
            let known = node.known;
            assert!(
                (known.low..=known.high).contains(&value) && value & !known.possible == 0,
                "seed {seed}"
            );
            let is_narrow = sign_extend(value & mask(known.signed_bits), known.signed_bits) as u64
                & mask(32)
                == value;
            assert!(known.signed_bits == 32 || is_narrow, "seed {seed}");
        }
    }
}

fn function(build: impl FnOnce(&mut Graph, [Term; 3]) -> Term) -> Function {
    let mut graph = Graph::default();
    let inputs = [0, 1, 2].map(|it| graph.input(it));
    let results = vec![build(&mut graph, inputs)];
    Function { graph, inputs: 3, results, ..Function::default() }
}

#[test]
fn the_gates_of_a_term_give_its_value() {
    for seed in 0..150 {
        let inputs = [number(&mut Rng::with_seed(!seed)), Rng::with_seed(seed).u64(..)]
            .map(|it| it & mask(32));
        // It differs from zero, if at all, for those inputs alone.
        let at_inputs = |error: u64| {
            function(|graph, [a, b, _]| {
                let (term, _, value) =
                    *expression(&mut Rng::with_seed(seed), graph, inputs, false).last().unwrap();
                let [a, b] = [(a, inputs[0]), (b, inputs[1])]
                    .map(|(it, value)| graph.by_constant(Equal, 32, it, value));
                let (both, differs) = (
                    graph.binary(And, 32, a, b),
                    graph.by_constant(NotEqual, 64, term, value ^ error),
                );
                graph.binary(And, 32, both, differs)
            })
        };
        let zero = function(|graph, _| graph.constant(0));
        assert_eq!(compare(&at_inputs(0), &zero), Verdict::Equal, "seed {seed}");
        assert_eq!(compare(&at_inputs(1), &zero), Verdict::Different, "seed {seed}");
    }
}

#[test]
fn sums_are_equal_however_they_are_bracketed() {
    let one = function(|graph, [a, b, c]| {
        let (product, twice) =
            (graph.binary(Mul, 32, a, b), graph.by_constant(ShiftLeft, 32, c, 1));
        let sum = graph.binary(Add, 32, product, twice);
        graph.binary(Sub, 32, sum, a)
    });
    let other = function(|graph, [a, b, c]| {
        let (product, less) = (graph.binary(Mul, 32, b, a), graph.binary(Sub, 32, c, a));
        let sum = graph.binary(Add, 32, less, product);
        graph.binary(Add, 32, c, sum)
    });
    assert_eq!(compare(&one, &other), Verdict::Equal);
}
