//! Flat operations on limbs must give what the wide evaluator gives.

use std::fmt::Debug;
use std::sync::Arc;

use coresweep_ir::BinaryOp::*;
use coresweep_ir::*;
use enum_map::{Enum, EnumMap};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn operator<Op: Enum + Clone + Debug + 'static>() -> impl Strategy<Value = Op> {
    select(Vec::from_iter(EnumMap::<Op, ()>::default().into_iter().map(|(op, ())| op)))
}

/// A machine with nothing but slots.
struct Slots(Vec<u64>);

#[rustfmt::skip]
impl Effects for Slots {
    type Interruption = ();
    fn slots(&mut self) -> &mut [u64] { &mut self.0 }
    fn load(&mut self, _: Access, _: u32) -> Result<u32, ()> { Err(()) }
    fn store(&mut self, _: Access, _: u32, _: u32) -> Result<(), ()> { Err(()) }
    fn jump(&mut self, _: u32) {}
    fn set_context(&mut self, _: u64, _: u64) {}
    fn hold(&mut self, _: Hold, _: u64) {}
    fn counter(&mut self, _: Counter) -> u64 { 0 }
    fn host(&mut self, _: u8) -> Result<bool, ()> { Err(()) }
    fn alarm(&mut self, _: u64) {}
    fn raise(&mut self, _: TrapId, _: Vec<u64>) {}
    fn stop(&mut self, _: &Message, _: Vec<u64>) {}
    fn endless(&mut self) {}
}

fn limbs(values: &[Bits]) -> Vec<u64> {
    values.iter().flat_map(|bits| (0..bits.width().div_ceil(64)).map(|n| bits.limb(n))).collect()
}

/// Compares outputs and state, with each number of the inputs known beforehand.
fn compare(layout: &Layout, body: &Body, inputs: &[Bits]) {
    let mut wide = Evaluator::new(layout);
    let expected = limbs(&wide.run(body, inputs.to_vec()).unwrap());
    for known in 0..=inputs.len() {
        let flat = flatten(layout, Site::default(), body, &inputs[..known]);
        let mut machine = Slots(layout.reset(0).0);
        machine.0.resize(flat.slot_count as usize, 0);
        for (slot, limb) in flat.inputs.iter().zip(limbs(&inputs[known..])) {
            machine.0[slot.index()] = limb;
        }
        flat.run(&mut machine).unwrap();
        let outputs: Vec<u64> = flat.outputs.iter().map(|limb| limb.read(&machine.0)).collect();
        assert_eq!(outputs, expected, "with {known} inputs known");
        assert_eq!(machine.0[..wide.slots.len()], wide.slots, "with {known} inputs known");
    }
}

fn body_with_inputs(inputs: &[Bits]) -> Body {
    let mut body = Body::default();
    body.inputs = inputs.iter().map(|input| body.new_value(input.width())).collect();
    body
}

fn compare_expression(inputs: &[Bits], width: u32, expr: Expr) {
    let mut body = body_with_inputs(inputs);
    let result = body.new_value(width);
    body.block = Block { stmts: vec![Stmt::Let(result, expr)], yields: vec![result] };
    compare(&Layout::default(), &body, inputs);
}

fn width() -> impl Strategy<Value = u32> {
    prop_oneof![select(vec![1, 2, 8, 31, 32, 33, 63, 64, 65, 128, 129]), 1..200u32]
}

/// Limbs that carry, borrow and change sign are far likelier than by chance.
fn value() -> impl Strategy<Value = Bits> {
    let limb = prop_oneof![Just(0), Just(u64::MAX), Just(1 << 63), 0..200u64, any::<u64>()];
    prop::array::uniform4(limb).prop_map(|limbs| Bits::from_limbs(256, limbs.into_iter()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn binary_operators(
        op in operator::<BinaryOp>(), width in width(), amount_width in 1..=64u32,
        a in value(), b in value(), right_first: bool,
    ) {
        let mut inputs =
            [a.slice(0, width), b.slice(0, if op.takes_amount() { amount_width } else { width })];
        let (a, b) = (Value(right_first.into()), Value((!right_first).into()));
        if right_first {
            inputs.reverse();
        }
        let width = if op.is_comparison() { 1 } else { width };
        compare_expression(&inputs, width, Expr::Binary(op, a, b));
    }

    #[test]
    fn unary_operators(op in operator::<UnaryOp>(), width in width(), a in value()) {
        compare_expression(&[a.slice(0, width)], width, Expr::Unary(op, Value(0)));
    }

    #[test]
    fn changes_of_width(one in width(), two in width(), low in 0..200u32, a in value(), b in value()) {
        let inputs = [a.slice(0, one), b.slice(0, two)];
        compare_expression(&inputs, two, Expr::Slice { value: Value(0), low });
        compare_expression(&inputs, one + two, Expr::Concat { high: Value(0), low: Value(1) });
        compare_expression(&inputs, one + two - 1, Expr::SignExtend(Value(0)));
    }

    #[test]
    fn tables_and_random_bits(width in width(), index_width in width(), a in value(), index in 0..9u32) {
        let table = Arc::new(Table { entries: (0..5).map(|n| a.slice(n, width)).collect() });
        let inputs = [Bits::new(index_width, index)];
        compare_expression(&inputs, width, Expr::Lookup { table, index: Value(0) });
        compare_expression(&[], width, Expr::Random);
    }

    /// `if wanted { state[i] = a }`, between two reads of `state[j]`.
    #[test]
    fn guarded_and_indexed_state(
        width in width(), a in value(), i in 0..5u32, j in 0..5u32, wanted: bool, first_is_zero: bool,
    ) {
        let mut layout = Layout::default();
        let kind = StateKind::Registers { first_bit: 0, first_is_zero };
        let reset = (1..4).map(|n| a.slice(n, width)).collect();
        let state = layout.add_state("state".into(), (width, 3), kind, reset);
        let inputs = [Bits::new(3, i), Bits::new(70, j), Bits::new(1, wanted), a.slice(0, width)];
        let mut body = body_with_inputs(&inputs);
        let (before, after) = (body.new_value(width), body.new_value(width));
        let write = Stmt::Write { state, index: Value(0), value: Value(3) };
        let then = Block { stmts: vec![write], yields: vec![] };
        let stmts = vec![
            Stmt::Let(before, Expr::Read { state, index: Value(1) }),
            Stmt::If { condition: Value(2), then, otherwise: Block::default(), results: vec![] },
            Stmt::Let(after, Expr::Read { state, index: Value(1) }),
        ];
        body.block = Block { stmts, yields: vec![before, after] };
        compare(&layout, &body, &inputs);
    }

    /// `while n != 0 { tick; (a, b, n) = (b, a + b, n - 1) }`
    #[test]
    fn loops_that_swap_their_values(width in width(), a in value(), b in value(), rounds in 0..8u32) {
        let inputs = [a.slice(0, width), b.slice(0, width), Bits::new(3, rounds)];
        let mut body = body_with_inputs(&inputs);
        let [a, b, sum, n, fewer, zero, one, more] =
            [width, width, width, 3, 3, 3, 3, 1].map(|width| body.new_value(width));
        let test = vec![
            Stmt::Let(zero, Expr::Const(Bits::zero(3))),
            Stmt::Let(more, Expr::Binary(NotEqual, n, zero)),
        ];
        let round = vec![
            Stmt::Tick,
            Stmt::Let(sum, Expr::Binary(Add, a, b)),
            Stmt::Let(one, Expr::Const(Bits::new(3, 1u32))),
            Stmt::Let(fewer, Expr::Binary(Sub, n, one)),
        ];
        let stmts = vec![Stmt::Loop {
            carried: vec![a, b, n],
            initial: body.inputs.clone(),
            test: Block { stmts: test, yields: vec![more] },
            body: Block { stmts: round, yields: vec![b, sum, fewer] },
        }];
        body.block = Block { stmts, yields: vec![a, b] };
        compare(&Layout::default(), &body, &inputs);
    }
}
