//! A unit's own cycles, its staging registers, and parameters that are fitted to a paper.

use crate::bench::run_assembly;
use coresweep_sim::{Sim, Stop};
use coresweep_testing::Folder;

const UNIT: &str = include_str!("../designs/sum.isa");

/// Each round stages five words, starts one sum and reads the total.
const PROGRAM: &str = "
    li t0, 20000
    li t1, 0x40000000
    li t2, 3
round:
    sw t0, 0(t1)
    sw t0, 4(t1)
    lw t3, 4(t1)
    sum.put t0, zero
    sum.put t0, zero
    sum.put t0, t2
    lw t3, 16(t1)
    addi t0, t0, -1
    bnez t0, round
    li a0, 0
    li a7, 93
    ecall
";

#[test]
fn both_engines_count_detached_ticks_and_leave_out_staging() {
    for idle in [2, 0] {
        let (_, sim) = run(UNIT, &format!(":idle={idle}"), PROGRAM);
        assert_eq!(sim.unit_cycles(), 20_000 * (1 + 4 + idle + 1));
    }
}

#[test]
fn both_engines_count_the_random_bits_that_are_drawn() {
    let masked = "total += beat[i]; if i != 2 { total ^= random(70)[69:38]; }";
    let (_, sim) = run(&UNIT.replace("total += beat[i];", masked), "", PROGRAM);
    assert_eq!(sim.random_bits(), 20_000 * 3 * 70);
}

fn run(unit: &str, parameters: &str, source: &str) -> (Stop, Sim) {
    let scratch = Folder::new();
    scratch.write("sum.isa", unit);
    run_assembly(&scratch.machine(&format!("ibex sum.isa{parameters}")), source)
}

#[test]
fn counting_does_not_hide_an_endless_loop() {
    let source = "again: sum.put t0, zero; li t1, 0x40000000; lw t3, 16(t1); j again";
    let (stop, _) = run(&UNIT.replace("detach;", ""), "", source);
    assert!(matches!(&stop, Stop::Fault(error) if error.title().contains("endless")), "{stop:?}");
}
