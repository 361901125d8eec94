//! A sample stands for the whole run, and is the same however that was run.

use coresweep_workload::{Engine, RunOptions};

use crate::{assert_near, consumption, extended, on_random_words, priced, run_on, workload};

const PRODUCT: &str = r#"
    insn "product {rd}, {rs1}, {rs2}" { encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0); rd = rs1 * rs2; }
"#;
/// The same behind a mapped register, and behind a CSR, whose body is part of its instruction's.
const MAPPED: &str = r#"
    state result: u32;
    fn square(value: u32) { result = value * swap_bytes(value); }
    register memory[0x4000_0000]: u32 { read { result } write(value) { square(value); } }
    register csr[0x7c0]: u32 { write(value) { square(value); } }
"#;

#[test]
fn each_stretch_of_a_long_run_counts_by_its_length() {
    let machine = extended("cv32e40p", PRODUCT);
    let [large, small] =
        ["", "andi a1, a1, 15; andi a2, a2, 15;"].map(|it| format!("{it} product a0, a1, a2"));
    let alone =
        |body: &str| consumption(&machine, &on_random_words(300, body)).extensions_nj / 300.0;
    let (large_nj, small_nj) = (alone(&large), alone(&small));
    assert!(large_nj > 10.0 * small_nj);
    for (first, then) in [(3_000, 30_000), (30_000, 3_000)] {
        let source =
            format!("{}; {}", on_random_words(first, &small), on_random_words(then, &large));
        let expected = f64::from(first) * small_nj + f64::from(then) * large_nj;
        assert_near(
            consumption(&machine, &source).extensions_nj,
            expected,
            if then > first { 15.0 } else { 50.0 },
        );
    }
}

#[test]
fn an_operation_that_runs_once_in_a_long_run_is_priced() {
    let idle = on_random_words(20_000, "nop");
    for (declarations, operation) in [
        (PRODUCT, "product a0, a1, a2"),
        (&format!("gated; {MAPPED}"), "li t2, 0x40000000; sw a1, 0(t2)"),
    ] {
        let machine = extended("cv32e40p", declarations);
        let nj = |operation| {
            consumption(&machine, &format!("{idle}; {operation}; {idle}")).extensions_nj
        };
        let picojoules = 1000.0 * (nj(operation) - nj("nop"));
        assert!((2.0..25.0).contains(&picojoules), "{operation}: {picojoules}");
    }
}

#[test]
fn every_access_to_a_register_is_counted() {
    let machine = extended("ibex", MAPPED);
    let measured = run_on(
        Engine::Native,
        &machine,
        &on_random_words(
            5000,
            "li t2, 0x40000000; sh a1, 2(t2); lw a0, 0(t2); lw a0, 0(t2); csrw 0x7c0, a2",
        ),
    );
    let counts = Vec::from_iter(measured.activity.logged.iter().map(|it| it.1));
    assert_eq!(counts, [10_000, 5000, 0, 5000]);
    let per_write = |access| {
        let nj = |body| {
            consumption(&machine, &on_random_words(5000, &format!("li t2, 0x40000000; {body}")))
                .extensions_nj
        };
        (nj(access) - nj("sw a1, -4(sp)")) / 5000.0
    };
    assert!(per_write("sw a1, 0(t2)") > 0.005);
    assert_near(per_write("csrw 0x7c0, a1"), per_write("sw a1, 0(t2)"), 20.0);
}

#[test]
fn both_engines_and_a_shared_run_give_the_same() {
    let declarations = format!("{PRODUCT} {MAPPED}");
    let source = on_random_words(
        9000,
        "product a0, a1, a2; csrw 0x7c0, a0; li t2, 0x40000000; sw a2, 0(t2)",
    );
    let machine = extended("cv32e40p", &declarations);
    let [reference, native] = [Engine::Reference, Engine::Native]
        .map(|it| priced(&machine, &run_on(it, &machine, &source)));
    assert_eq!(reference, native);

    let slow = extended("cv32e40p memory.data_wait=2", &declarations);
    let (_folder, workload) = workload(&machine, &source);
    let shared =
        workload.run_shared(workload.default_variant(), &[&machine, &slow], &RunOptions::default());
    assert_eq!(priced(&machine, shared[0].as_ref().unwrap()), native);
    assert_eq!(priced(&slow, shared[1].as_ref().unwrap()), consumption(&slow, &source));
}

#[test]
fn a_long_operation_is_priced_for_all_its_cycles() {
    let machine = extended(
        "cv32e40p",
        r#"
        insn "spin {rd}, {rs1}, {rs2}" {
            encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0);
            let x = rs1;
            for _ in 0..rs2[15:0] { tick; x = rotl(x, 13) * (x | 1) + 7; }
            rd = x;
        }
    "#,
    );
    let nj = |times, rounds| {
        consumption(&machine, &on_random_words(times, &format!("li a2, {rounds}; spin a0, a1, a2")))
            .extensions_nj
    };
    assert_near(nj(3, 20_000), nj(3000, 20), 15.0);
}
