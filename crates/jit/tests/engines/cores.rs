//! What a program sees of a core: its counters, its timer, and the cost of each setting.

use coresweep_machine::timing::Cause;
use coresweep_program::Program;
use coresweep_sim::{Sim, Stop};
use coresweep_testing::machine;

use crate::bench::run_on_both;
use coresweep_testing::text;

const CORES: [&str; 5] = ["cv32e40p", "ibex", "ibex-maxperf", "picorv32", "rv32"];

const SLOW: &str = "tests/designs/slow.isa";

/// Enough rounds for the native engine to compile a loop.
const ROUNDS: u64 = 20_000;

/// The test finisher works with or without a trap handler.
const EXIT: &str = "li t0, 0x100000; li t1, 0x5555; sw t1, 0(t0)";

/// Runs statements that are separated by `;`. They stay uncompressed, so every label is aligned.
fn attempt(words: &str, source: &str) -> (Stop, Sim) {
    let machine = machine(words);
    let code = text(&machine.isa, &format!(".option norvc; {source}").replace(';', "\n"));
    run_on_both(&machine, &Program::from_code(machine.isa.family(), 0x8000_0000, &code), 20_000_000)
}

fn run(words: &str, source: &str) -> Sim {
    let (stop, sim) = attempt(words, &format!("{source}; {EXIT}"));
    assert!(matches!(stop, Stop::Exit(0)), "{words}: {stop:?}");
    sim
}

fn refusal(words: &str, source: &str) -> String {
    match attempt(words, source).0 {
        Stop::Fault(error) => error.title().to_owned(),
        other => panic!("it ended with {other:?}"),
    }
}

fn repeated(rounds: u64, body: &str) -> String {
    format!("li s0, {rounds}; again: {body}; addi s0, s0, -1; bnez s0, again")
}

fn cycles(words: &str, body: &str) -> u64 {
    run(words, &repeated(ROUNDS, body)).tally().cycles
}

/// The registers `a0` and up.
fn results<const N: usize>(sim: &Sim) -> [u64; N] {
    let file = sim.hart.state_named("x").unwrap();
    std::array::from_fn(|index| file.get(&sim.hart.slots, 10 + index as u32).limb(0))
}

#[test]
fn the_cycle_counter_agrees_with_the_report_in_the_middle_of_a_block() {
    for core in CORES {
        let (start, counter) = match core {
            "picorv32" => ("nop", "cycle"),
            _ => ("csrw mcountinhibit, zero", "mcycle"),
        };
        let body = format!("mul t0, s0, s0; csrr a1, {counter}; lw t0, -8(sp); add t0, t0, t0");
        let loop_of = |rounds: u64| {
            let sim = run(core, &format!("{start}; auipc sp, 1; {}", repeated(rounds, &body)));
            (results::<2>(&sim)[1], sim.tally().cycles)
        };
        let (short, long) = (loop_of(ROUNDS), loop_of(2 * ROUNDS));
        assert!(long.0 > short.0, "{core}");
        assert_eq!(long.0 - short.0, long.1 - short.1, "{core}");
    }
}

#[test]
fn a_stopped_counter_leaves_out_exactly_what_ran_meanwhile() {
    for core in ["cv32e40p", "ibex", "ibex-maxperf", "rv32"] {
        let figures = |hidden: &str, counted: &str| {
            let body =
                format!("csrwi mcountinhibit, 5; {hidden}; csrwi mcountinhibit, 0; {counted}");
            let sim = run(
                core,
                &format!("{}; csrr a0, mcycle; csrr a1, minstret", repeated(ROUNDS, &body)),
            );
            (results::<2>(&sim), sim.tally().cycles)
        };
        let (before, cycles) = figures("nop", "nop");
        let (hidden, longer) = figures("nop; mulh t0, s0, s0", "nop");
        assert!(hidden == before && longer > cycles, "{core}");
        let (counted, _) = figures("nop", "nop; mulh t0, s0, s0");
        assert_eq!(counted, [before[0] + longer - cycles, before[1] + ROUNDS], "{core}");
    }
}

#[test]
fn more_ticks_cost_as_many_cycles_for_each_use() {
    for core in CORES {
        let with = |k| cycles(&format!("{core} {SLOW}:ticks={k}"), "slow.add a0, a0, s0");
        let base = with(0);
        assert_eq!([1, 7].map(with), [1, 7].map(|k| base + k * ROUNDS), "{core}");
    }
}

#[test]
fn more_latency_costs_as_many_cycles_for_each_dependent_use() {
    for core in CORES {
        let with = |k: u64, reader: &str| {
            let body = format!("mul a0, s0, s0; add a1, {reader}, s0; nop; nop; nop");
            cycles(&format!("{core} timing.mul.latency={}", 1 + k), &body)
        };
        assert_eq!(with(3, "a0"), with(0, "a0") + 3 * ROUNDS, "{core}");
        assert_eq!(with(3, "s0"), with(0, "s0"), "{core}");
    }
}

#[test]
fn a_custom_branch_is_timed_as_a_branch() {
    for core in CORES.into_iter().chain(["rv32 predictor.kind=bimodal"]) {
        let tally = |branch: &str, ticks: u64| {
            let body = format!("andi t0, s0, 1; {branch} t0, zero, over; nop; over: nop");
            run(&format!("{core} {SLOW}:ticks={ticks}"), &repeated(ROUNDS, &body)).tally()
        };
        let standard = tally("bne", 0);
        assert_eq!(tally("slow.bne", 0), standard, "{core}");
        assert_eq!(tally("slow.bne", 2).cycles, standard.cycles + 2 * ROUNDS, "{core}");
    }
}

/// Each branch keeps one habit for long enough to be compiled for it, and then changes.
#[test]
fn a_predictor_that_has_settled_still_learns() {
    let rarely_taken = "andi t0, s0, 63; beqz t0, over; nop; over: nop";
    let changing = "andi t0, s0, 256; beqz t0, over; nop
        over: andi t0, s0, 128; srli t0, t0, 5; la t1, pair; add t1, t1, t0; jr t1
        pair: nop; nop";
    for body in [rarely_taken, changing] {
        let [roomy, one_counter, one_target] =
            ["counters=64", "counters=1", "targets=1"].map(|size| {
                let words = format!("rv32 predictor.kind=bimodal predictor.{size}");
                run(&words, &repeated(ROUNDS, body)).tally().cycles
            });
        assert!(roomy < one_counter && roomy < one_target, "{roomy} {one_counter} {one_target}");
    }
}

#[test]
fn each_setting_of_the_generic_core_changes_cycles_and_area() {
    let program = "la t0, skip; csrw mtvec, t0; j start
        skip: csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; mret
        start: li s0, 200; la s1, skip
        again: mul a0, s0, s0; divu a1, a0, s0; slli a2, a1, 9; lw a3, 0(s1); add a3, a3, a2
        lw a4, 1024(s1); lw a4, 1(s1); jal ra, leaf; addi s0, s0, -1; bnez s0, again; j end
        leaf: ret
        end: nop";
    let choices: [&[&str]; 13] = [
        &["", "design.stages=2", "design.stages=3", "design.stages=4", "design.stages=7"],
        &["", "pipeline.forwarding=false"],
        &["", "design.multiplier=serial", "design.multiplier=iterative"],
        &["", "design.divider=radix4", "design.divider=early_out"],
        &["", "design.shifter=serial"],
        &["", "memory.misaligned=trap"],
        &["", "predictor.kind=static", "predictor.kind=bimodal"],
        &["predictor.kind=bimodal", "predictor.kind=bimodal predictor.targets=1"],
        &["", "memory.instruction_cache.bytes=32", "memory.instruction_cache.bytes=1024"],
        &[
            "",
            "memory.data_cache.bytes=1024",
            "memory.data_cache.bytes=1024 memory.data_cache.ways=2",
        ],
        &[
            "memory.instruction_cache.bytes=1024",
            "memory.instruction_cache={bytes=1024,line_bytes=64}",
        ],
        &["", "memory.data_wait=1", "memory.fetch_wait=2"],
        &["", "memory.regions.ram={start=0x80000000,bytes=4096,data_wait=2}"],
    ];
    for values in choices {
        let figures = |setting: &&str| {
            let words = format!("rv32 {setting}");
            (run(&words, program).tally().cycles, machine(&words).core.area.kge)
        };
        let figures: Vec<_> = values.iter().map(figures).collect();
        for (index, a) in figures.iter().enumerate() {
            let differs = |b: &(u64, f64)| a.0 != b.0 && a.1 != b.1;
            assert!(figures[..index].iter().all(differs), "{values:?}: {figures:?}");
        }
    }
}

/// Counts ten interrupts, 1000 cycles apart, in `a0`, and keeps the cause in `a1`.
const TICKER: &str = "j start; .balign 256
    handler: addi a0, a0, 1; csrr a1, mcause; lw t2, 0(s1); addi t2, t2, 1000; sw t2, 0(s1); mret
    start: la t0, handler; csrw mtvec, t0
    li s1, 0x2004000; li t0, 1000; sw t0, 0(s1); sw zero, 4(s1)
    li t0, 0x80; csrw mie, t0; csrsi mstatus, 8; li s2, 10";

#[test]
fn the_timer_interrupts_a_busy_loop_and_wakes_a_sleeping_one() {
    for (core, idle) in [("rv32", "nop"), ("rv32", "wfi"), ("cv32e40p", "wfi")] {
        let sim = run(core, &format!("{TICKER}; wait: {idle}; bne a0, s2, wait"));
        assert_eq!(results(&sim), [10, 0x8000_0007]);
        let tally = sim.tally();
        assert!((10_000..10_050).contains(&tally.cycles), "{tally:?}");
        assert_eq!(tally.stalls[Cause::Sleep] > 9_000, idle == "wfi");
    }
}

#[test]
fn an_interrupt_waits_until_it_is_allowed_and_may_be_vectored() {
    let source = "j start; .balign 256
        table: j table; j table; j table; j software
        software: mv a1, a0; sw zero, 0(s1); mret
        start: la t0, table; csrw mtvec, t0; csrsi mtvec, 1; csrwi mie, 8
        li s1, 0x2000000; li t0, 1; sw t0, 0(s1); csrr a2, mip
        li a0, 1; csrsi mstatus, 8; li a0, 2";
    for core in ["cv32e40p", "ibex", "rv32"] {
        assert_eq!(results(&run(core, source)), [2, 1, 8], "{core}");
    }
}

#[test]
fn what_could_only_go_astray_is_stopped_with_its_cause() {
    assert!(refusal("rv32", "sleep: wfi; j sleep").contains("endless loop"));
    assert!(refusal("ibex", "csrr a0, cycle").contains("CSR 0xc00"));
    assert!(refusal("picorv32", "csrr a0, mstatus").contains("CSR 0x300"));
    let misplaced = "la t0, handler; csrw mtvec, t0; ecall; handler: nop";
    assert!(refusal("cv32e40p", misplaced).contains("aligns `mtvec` to 0x80000000"));
    run("cv32e40p machine-mode.vector_alignment=4", misplaced);
}

#[test]
fn each_access_of_a_custom_instruction_costs_what_the_cores_own_do() {
    let ibex = format!("ibex {SLOW} timing.load.cycles=7 timing.store.cycles=4");
    let cycles = |body| run(&ibex, &format!("addi a0, sp, -8; {body}")).tally().cycles;
    assert_eq!(cycles("slow.copy sp, a0"), cycles("lw t0, 0(sp); sw zero, 0(a0)"));
}
