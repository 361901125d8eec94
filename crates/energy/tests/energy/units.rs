//! What an extension pays when it is idle, for SRAM, for memory, and for what it borrows.

use coresweep_hw::estimate;
use coresweep_testing::{machine, project};
use coresweep_workload::Engine;

use crate::{assert_near, consumption, extended, holding, on_random_words, priced, run_on};

fn instruction(body: &str) -> String {
    format!(
        r#"insn "op {{rd}}, {{rs1}}, {{rs2}}" {{ encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0); {body} }}"#
    )
}

fn refusal(core: &str, declarations: &str) -> String {
    holding(declarations)
        .try_machine(&format!("{core} unit.isa"))
        .err()
        .expect("it is refused")
        .title()
        .to_owned()
}

#[test]
fn an_idle_unit_costs_its_clock_unless_it_is_gated() {
    let state =
        format!("state s: [u32; 10]; {}", instruction("s[rs1[3:0]] ^= rs2; rd = s[rs2[3:0]];"));
    let [free, gated] = ["", "gated;"].map(|it| extended("cv32e40p", &format!("{it} {state}")));
    let idle = run_on(Engine::Native, &free, &on_random_words(100, "nop"));
    let each_cycle =
        |machine| 1000.0 * priced(machine, &idle).extensions_nj / idle.region.cycles as f64;
    // 320 flip-flops, as gate-level simulation has them.
    assert_near(each_cycle(&free), 2.585, 1.0);
    assert_near(each_cycle(&gated), 2.585 / 320.0, 2.0);

    let busy = on_random_words(100, &["op a0, a1, a2; op a0, a2, a1"; 100].join("; "));
    assert_near(
        consumption(&gated, &busy).extensions_nj,
        consumption(&free, &busy).extensions_nj,
        6.0,
    );
    assert!(
        coresweep_hw::verilog(&gated)
            .unwrap()
            .contains("always @(posedge clock) if (clock_enable)")
    );
}

#[test]
fn a_unit_that_is_wired_to_registers_switches_when_the_core_writes_them() {
    let machine = extended("cv32e40p", &instruction("rd = x[11] * x[12];"));
    let nj = |register: &str| {
        let source = on_random_words(500, "nop").replace("a1", register).replace("a2", "a4");
        consumption(&machine, &format!("li a2, 0x5a3c9f17; op a0, a0, a0; {source}")).extensions_nj
    };
    assert!(nj("a3") < 0.05 && nj("a1") > 500.0 * 0.002, "{} {}", nj("a3"), nj("a1"));
}

#[test]
fn sram_is_priced_by_its_size() {
    let table = |words: u32| {
        let body = instruction(
            "let at = rs1[bits_for(WORDS - 1) - 1:0]; let old = table[at]; table[at] = rs2; rd = old;",
        );
        extended(
            "ibex",
            &format!("gated; const WORDS = {words}; sram state table: [u32; WORDS]; {body}"),
        )
    };
    // CACTI's area, access time, and energy to read and to write.
    for (words, kge, ps, pj) in [
        (1024, 16.5, 1018.0, 2.9 + 3.7),
        (4096, 66.1, 1674.0, 5.7 + 7.5),
        (16384, 258.2, 2656.0, 11.3 + 15.0),
    ] {
        let (machine, source) = (table(words), on_random_words(200, "op a0, a1, a2"));
        let report = estimate(&machine).unwrap();
        assert_near(report.extension_kge, kge, 10.0);
        assert_near(report.delay_ps, ps, 35.0);
        assert_near(1000.0 * consumption(&machine, &source).extensions_nj / 200.0, pj, 20.0);
    }
}

#[test]
fn sram_has_one_port_and_one_owner() {
    let with = |rest: &str| refusal("ibex", &format!("sram state t: [u32; 64]; {rest}"));
    assert_eq!(
        with(&instruction("t[0] = rs1; t[1] = rs2;")),
        "two accesses to the SRAM `t` in one cycle"
    );
    assert_eq!(with(&instruction("t = [0; 64];")), "two accesses to the SRAM `t` in one cycle");
    assert_eq!(with("step { t[0] = pc; execute; }"), "the SRAM `t` is out of reach here");
}

#[test]
fn a_units_loads_cost_what_the_cores_do() {
    let unit = instruction(
        "let sum: u32 = 0; for i in 0..rs2[3:0] { sum += memory[rs1, 32]; tick; } rd = sum;",
    );
    let machine = extended("cv32e40p", &unit);
    let memory_nj = |body| consumption(&machine, &on_random_words(50, body)).memory_nj;
    let by_the_unit = memory_nj("li a2, 3; op a0, sp, a2; nop; nop; nop");
    assert_near(
        by_the_unit,
        memory_nj("li a2, 3; op a0, sp, x0; lw a0, 0(sp); lw a0, 0(sp); lw a0, 0(sp)"),
        1.0,
    );
    assert!(by_the_unit > memory_nj("li a2, 3; op a0, sp, x0; nop; nop; nop") + 1.0);
}

#[test]
fn a_borrowed_multiplier_takes_the_cores_own_cycles_and_energy() {
    for core in [
        "ibex",
        "cv32e40p",
        "picorv32",
        "rv32 design.multiplier=serial",
        "ibex timing.mul.cycles=7",
    ] {
        for (function, own) in [("core_mul", "mul"), ("core_mulh", "mulhu")] {
            let lent = extended(core, &instruction(&format!("rd = {function}(rs1, rs2);")));
            let plain = extended(core, &instruction("rd = rs1;"));
            let run = |machine, body: &str| {
                run_on(
                    Engine::Native,
                    machine,
                    &on_random_words(100, &format!("{body} a0, a1, a2")),
                )
            };
            let cycles = |machine, body| run(machine, body).region.cycles;
            let more = cycles(&plain, own) - cycles(&plain, "add");
            assert_eq!(cycles(&lent, "op") - cycles(&plain, "op"), more, "{core} {function}");
            let core_nj = |machine| priced(machine, &run(machine, "op")).core_nj;
            assert!(
                core_nj(&lent) - core_nj(&plain)
                    >= 0.1 * lent.core.energy.class_pj(own.trim_end_matches('u'))
            );
        }
    }
}

#[test]
fn borrowing_costs_multiplexers_and_a_longer_path() {
    let report = |borrowed| {
        let design = project("docs/examples/montgomery.isa");
        estimate(&machine(&format!("ibex {}:borrowed={borrowed}", design.display()))).unwrap()
    };
    let (own, borrowed) = (report(false), report(true));
    let added = |it: &coresweep_hw::AreaReport| it.extension_kge + it.interface_kge;
    assert!(added(&borrowed) < 0.55 * added(&own), "{borrowed:?} {own:?}");
    assert!(borrowed.items.iter().any(|it| it.name == "lent adder and multiplier" && it.kge < 0.3));

    let path = |body| estimate(&extended("cv32e40p", &instruction(body))).unwrap().path_ps;
    let (chained, staged) = (
        path("rd = core_mul(rs1, rs2) + rs1;"),
        path("let p = core_mul(rs1, rs2); tick; rd = p + rs1;"),
    );
    assert!(staged > 2400.0 && chained > staged + 1000.0, "{chained} {staged}");
}

#[test]
fn what_cannot_be_lent_is_refused() {
    let product = instruction("rd = core_mul(rs1, rs2);");
    assert!(
        refusal(r#"ibex isa_remove=["rv32m"]"#, &product)
            .contains("has no instruction of the class `mul`")
    );
    assert!(refusal("ibex timing.mul.busy=5", &product).contains("its time is not fixed"));
    assert!(
        refusal("ibex", &instruction("rd = core_add(core_mul(rs1, rs2), 1);"))
            .contains("twice in one cycle")
    );
    assert!(
        refusal("ibex", &instruction("let a = rs1; detach; let b = core_add(a, a);"))
            .contains("out of reach")
    );
}

#[test]
fn an_operand_that_a_wrapper_clears_switches_the_unit_every_time() {
    let same = format!("li a1, -3; li a2, -5; {}", ["op a0, a1, a2; nop"; 100].join("; "));
    let energy = |core| consumption(&extended(core, &instruction("rd = rs1 * rs2;")), &same);
    let [held, on_pcpi, on_cfu] =
        ["cv32e40x", "picorv32", "vexriscv"].map(|it| energy(it).extensions_nj);
    assert!(on_cfu > 50.0 * held, "{on_cfu} against {held}");
    assert_near(on_pcpi, on_cfu, 5.0);
}
