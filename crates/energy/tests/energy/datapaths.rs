//! Nine datapaths, as descriptions, against gate-level simulation of Verilog that was written by hand.

use coresweep_testing::{machine, project};

use crate::consumption;

const OPERATIONS: usize = 120;
const ROUNDS: usize = 20;

/// The description, an operation, and its picojoules on random words and on random bytes.
/// `A` and `B` are registers that change each time, and `N` counts the operations.
const REFERENCES: [(&str, &str, f64, Option<f64>); 13] = [
    ("add32.isa", "sum x30, A, B", 0.709, Some(0.1536)),
    ("rot32.isa", "rotate x30, A, B, 0", 0.9534, None),
    ("bitcount32.isa", "count x30, A, 0", 1.0709, Some(0.327)),
    ("mul32lo.isa", "product x30, A, B", 12.0636, Some(1.7371)),
    ("aes_column.isa", "column x30, A, B, N % 4, 1", 3.4502, Some(1.9885)),
    ("aes_column.isa", "column x30, A, B, 0, 0", 1.5946, Some(1.4916)),
    ("sha256_sigma.isa", "sigma x30, A, N % 4", 1.7729, Some(0.8938)),
    ("satadd8x4.isa", "saturate x30, A, B, 1", 0.8181, Some(0.2158)),
    ("keccak_unit.isa", "keccak x30, A, B, N % 5, 1, 0", 2.9204, Some(2.1329)),
    ("ascon_round.isa", "ascon x30, A, 0, N % 10, 0, 1", 6.3292, Some(4.0544)),
    ("ascon_round.isa", "ascon x30, x0, N % 12, 0, 1, 0", 14.8859, None),
    ("ascon_round.isa:rounds=4", "ascon x30, x0, N % 3 * 4, 0, 1, 0", 84.0558, None),
    ("ascon_round.isa:rounds=6", "ascon x30, x0, N % 2 * 6, 0, 1, 0", 185.1293, None),
];

fn picojoules(design: &str, operation: &str, mask: u32) -> f64 {
    let machine = machine(&format!(
        "cv32e40p {}",
        project(&format!("crates/hw/tests/datapaths/{design}")).display()
    ));
    let mut random = fastrand::Rng::with_seed(1);
    let loads = (1..30).map(|register| format!("li x{register}, {}", random.u32(..) & mask));
    let operations = (0..OPERATIONS).map(|n| {
        let [a, b] = [3 * n, 7 * n + 11].map(|it| format!("x{}", 1 + it % 29));
        operation.replace('A', &a).replace('B', &b).replace('N', &n.to_string())
    });
    let [loads, operations] =
        [Vec::from_iter(loads), Vec::from_iter(operations)].map(|it| it.join("; "));
    let source =
        format!("{loads}; li x31, {ROUNDS}; 1: {operations}; addi x31, x31, -1; bnez x31, 1b");
    1000.0 * consumption(&machine, &source).extensions_nj / (OPERATIONS * ROUNDS) as f64
}

#[test]
fn estimates_agree_with_gate_level_simulation() {
    let mut errors = Vec::new();
    for (design, operation, on_words, on_bytes) in REFERENCES {
        for (mask, reference) in
            [(u32::MAX, on_words)].into_iter().chain(on_bytes.map(|it| (0xff, it)))
        {
            let error = (picojoules(design, operation, mask) / reference - 1.0).abs();
            assert!(error <= 0.5, "{operation} on {mask:#x}: {error}");
            errors.push(error);
        }
    }
    errors.sort_by(f64::total_cmp);
    assert!(errors[errors.len() / 2] <= 0.15, "{errors:?}");
}
