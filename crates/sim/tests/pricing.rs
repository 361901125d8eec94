//! One run's events, priced for many machines, give what each machine's own run gives.

use coresweep_program::Program;
use coresweep_sim::{Options, Pricer, Sim, Stop, Tally};
use coresweep_testing::{load, machine, program, project};

const LIMIT: u64 = 10_000_000;

fn start(words: &str, program: &Program) -> Sim {
    Sim::new(&machine(words), program, Options::default()).unwrap()
}

/// The stream is the first machine's.
fn priced(machines: &[String], program: &Program) -> Option<Vec<Tally>> {
    let mut pricers = Vec::from_iter(machines.iter().map(|it| Pricer::new(start(it, program))));
    let stop = start(&machines[0], program)
        .stream(LIMIT, |happened| pricers.iter_mut().for_each(|it| it.take(happened)))?;
    assert!(matches!(stop, Stop::Exit(_)), "{stop:?}");
    pricers.iter().map(Pricer::tally).collect()
}

fn require_same(cores: &[&str], extensions: &str, program: &Program) {
    let settings = [
        "",
        "memory.data_wait=2 memory.fetch_wait=1",
        "memory.data_wait=1 memory.data_cache.bytes=64 memory.instruction_cache.bytes=128",
    ];
    let all = cores.iter().flat_map(|core| settings.map(|it| format!("{core} {extensions} {it}")));
    let machines = Vec::from_iter(all);
    for (words, tally) in machines.iter().zip(priced(&machines, program).unwrap()) {
        let mut own = start(words, program);
        own.run(LIMIT);
        assert_eq!(tally, own.tally(), "{words}");
    }
}

const RV32: [&str; 5] = [
    "picorv32",
    "cv32e40p",
    "ibex",
    "rv32 design.divider=early_out",
    "rv32 predictor.kind=bimodal",
];

#[test]
fn units_that_detach_and_mapped_registers() {
    for (extension, name) in
        [("chimera-cr", "hash-cr-tuned"), ("unrolled-ascon", "128-unrolled-mmio")]
    {
        require_same(&RV32, extension, &load(project(&format!("workloads/ascon/elf/{name}.elf"))));
    }
    require_same(&["pic24"], "pi16-arx", &load(project("workloads/pi16/elf/star-pic24-arx.elf")));
}

#[test]
fn latencies_that_depend_on_operands_and_on_earlier_instructions() {
    let source = "li s0, 40; li a0, -77; 1: sll t0, a0, s0; div t1, t0, s0; mulh t2, t1, t1; \
                  sw t2, -4(sp); addi s0, s0, -1; bnez s0, 1b; li a7, 93; ecall";
    require_same(&RV32, "", &program(&machine("ibex").isa, source));
    let source = "li $s0, 40; 1: sllv $t0, $s0, $s0; div $zero, $t0, $s0; addiu $s0, $s0, -1; \
                  mult $t0, $t0; mflo $t1; bnez $s0, 1b; nop; li $v0, 4001; syscall";
    require_same(&["mips1", "m4k"], "", &program(&machine("mips1").isa, source));
}

#[test]
fn what_may_go_another_way_on_another_machine_is_not_priced() {
    let is_priced = |words: &str, code: &str| {
        let program = program(&machine("ibex").isa, &format!("{code}; li a7, 93; ecall"));
        priced(&[words.to_owned()], &program).is_some()
    };
    assert!(is_priced("ibex", "mul a0, a0, a0"));
    assert!(!is_priced("ibex timing.mul.extra='x[5][1:0]'", "mul a0, a0, a0"));
    assert!(!is_priced("ibex", "csrr a0, mcycle"));
    assert!(!is_priced("ibex", "addi a1, sp, -16; li a7, 403; ecall"));
    assert!(!is_priced("ibex", "la t0, 1f; sb zero, 3(t0); 1: .word 0x7ff00513"));
}
