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
            if then > first { 10.0 } else { 30.0 },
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
        let picojoules = 1000.0 * (nj(operation) - nj("lui t2, 0x40000"));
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
    // Short operations are simulated whole, and their difference is without the first and last cycle.
    assert_near(nj(3, 20_000), nj(3000, 22) - nj(3000, 2), 10.0);
}

#[test]
fn a_rare_and_heavy_use_of_an_instruction_has_its_share() {
    let machine = extended(
        "cv32e40p",
        r#"
        state s: [u32; 16];
        insn "put {rs1}, {rs2}" {
            encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0);
            if rs2[4] { s = [s[i] * (s[(i + 1) % 16] | 1) + 1 for i in 0..16]; } else { s[rs2[3:0]] = rs1; }
        }
    "#,
    );
    let nj = |puts: &str| {
        consumption(&machine, &on_random_words(150, &format!("li a3, 16; andi a2, a2, 15; {puts}")))
            .extensions_nj
    };
    let [light, heavy, neither] = ["put a1, a2; nop;", "put a1, a3; nop;", "nop; nop;"];
    let mixed = nj(&(light.repeat(20) + heavy));
    let apart = nj(&(light.repeat(20) + neither))
        + nj(&(light.to_owned() + heavy + &neither.repeat(19)))
        - nj(&(light.to_owned() + &neither.repeat(20)));
    assert_near(mixed, apart, 15.0);
}

#[test]
fn a_burst_between_the_windows_is_seen() {
    let machine = extended("cv32e40p", PRODUCT);
    let burst = on_random_words(200, "product a0, a1, a3; mv a3, a2");
    let nj = |before| {
        let idle = format!("li t0, {before}; 1: addi t0, t0, -1; bnez t0, 1b");
        consumption(&machine, &format!("{idle}; {burst}")).extensions_nj
    };
    for before in [200_000, 310_000, 450_000, 1_000_000] {
        assert_near(nj(before), nj(1), 25.0);
    }
}

#[test]
fn long_uses_that_no_window_sees_are_priced_by_their_cycles() {
    let spin = "for _ in 0..n[15:0] { tick; sum = sum + rotl(sum, 5) + 1; }";
    let machine = extended(
        "cv32e40p",
        &format!(
            r#"
        gated;
        state sum: u128 = 0x1234_5678_9abc_def0_fedc_ba98_7654_3211;
        insn "spin {{rs1}}" {{ encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0, rs2 = 0); let n = rs1; {spin} }}
        register memory[0x4000_0000]: u32 {{ read {{ sum[31:0] }} write(n) {{ {spin} }} }}
    "#
        ),
    );
    let idle = |turns| format!("li t0, {turns}; 1: addi t0, t0, -1; bnez t0, 1b");
    let nj = |source: String| {
        consumption(&machine, &format!("li t2, 0x40000000; {source}")).extensions_nj
    };
    let whole = nj("li a1, 60000; spin a1".into());
    for turns in [5010, 5020, 7777] {
        let later = format!(
            "li a1, 3; 2: spin a1; {}; li a1, 15000; addi s1, s1, 1; slti t1, s1, 5; bnez t1, 2b",
            idle(turns)
        );
        assert_near(nj(later), whole, 30.0);
        assert_near(nj(format!("{}; li a1, 60000; sw a1, 0(t2)", idle(turns))), whole, 10.0);
    }
}

#[test]
fn each_phase_of_a_long_operation_has_its_own_price() {
    let (work, wait) =
        ("for _ in 0..100 { s = rotl(s, 13) * (rs1 | 1) + rs1; tick; }", "tick 1000;");
    let [first, last] = [[work, wait], [wait, work]].map(|phases| {
        let machine = extended("ibex", &format!(
            r#"gated; state s: u32 = 12345;
            insn "go {{rs1}}" {{ encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0, rs2 = 0); {} }}"#,
            phases.concat()
        ));
        consumption(&machine, &on_random_words(20, "go a1")).extensions_nj
    });
    assert_near(first, last, 15.0);
}
