//! MIPS programs, through the command line.

use coresweep_testing::{load, machine, shared_file};

use crate::bench::run_assembly;
use coresweep_jit::Native;
use coresweep_machine::timing::Cause::{self, *};
use coresweep_sim::{Options, Sim, Stop};

const EXIT: &str = "li $v0, 4001; li $a0, 0; syscall";

/// Each case is some code and all its stalls. `$t8` holds 2^31 - 1, and `$t9` the address of `end`.
fn require_stalls(words: &str, cases: &[(&str, &[(Cause, u64)])]) {
    let machine = machine(words);
    for &(code, expected) in cases {
        let setup = "li $t8, 0x7fffffff; la $t9, end; sw $t9, 0($sp); sw $sp, 4($sp); nop; nop";
        let source = format!(".set noreorder; .set noat; __start: {setup}; {code}; end: {EXIT}");
        let (stop, sim) = run_assembly(&machine, &source);
        assert!(matches!(stop, Stop::Exit(0)), "{code}: {stop:?}");
        let stalls = sim.tally().stalls.into_iter().filter(|&(_, cycles)| cycles > 0);
        assert_eq!(stalls.collect::<Vec<_>>(), expected, "{code}");
    }
}

#[test]
fn mips1_forwards_all_but_loads_and_the_operands_of_branches() {
    require_stalls(
        "mips1",
        &[
            ("addu $t0, $sp, $0; addu $t1, $t0, $t0", &[]),
            ("addu $t0, $sp, $0; lw $t1, 0($t0)", &[]),
            ("addu $t0, $sp, $0; sw $t0, 0($sp)", &[]),
            ("lw $t0, 4($sp); addu $t1, $t0, $t0", &[(LoadUse, 1)]),
            ("lw $t0, 4($sp); lw $t1, 0($t0)", &[(LoadUse, 1)]),
            ("lw $t0, 4($sp); sw $t0, 0($sp)", &[(LoadUse, 1)]),
            ("lw $t0, 4($sp); nop; sw $t0, 0($t0)", &[]),
            ("lw $0, 4($sp); beq $0, $0, end; addu $t1, $0, $0", &[]),
            ("lwl $t0, 4($sp); lwr $t0, 1($sp)", &[]),
            ("addu $t0, $0, $0; beq $t0, $0, end; nop", &[(DataHazard, 1)]),
            ("addu $t0, $0, $0; bltz $t0, end; nop", &[(DataHazard, 1)]),
            ("addu $t0, $0, $0; nop; beq $t0, $0, end; nop", &[]),
            ("addu $t0, $t9, $0; jr $t0; nop", &[(JumpRegister, 1)]),
            ("addu $t0, $t9, $0; nop; jalr $t0; nop", &[]),
            ("lw $t0, 0($sp); bne $t0, $0, end; nop", &[(LoadUse, 2)]),
            ("lw $t0, 0($sp); nop; bne $t0, $0, end; nop", &[(LoadUse, 1)]),
            ("lw $t0, 0($sp); jalr $t0; nop", &[(LoadUse, 2)]),
            ("lw $t0, 0($sp); nop; jr $t0; nop", &[(LoadUse, 1)]),
            ("jal 1f; lw $t0, 0($sp); 1: addu $t1, $t0, $ra", &[(LoadUse, 1)]),
        ],
    );
}

#[test]
fn mips1_multiplies_and_divides_beside_its_pipeline() {
    require_stalls(
        "mips1",
        &[
            ("mult $t8, $t8; mflo $t0; addu $t0, $t0, $t0", &[(UnitBusy, 11)]),
            ("multu $t8, $t8; nop; nop; mfhi $t0", &[(UnitBusy, 9)]),
            ("div $0, $t8, $t8; mflo $t0", &[(UnitBusy, 34)]),
            ("divu $0, $t8, $0; mult $t8, $t8", &[(UnitBusy, 34)]),
            ("mult $t8, $t8; addu $t0, $t8, $t8", &[]),
        ],
    );
}

#[test]
fn the_textbook_alternatives_are_settings() {
    let load_and_store = "lw $t0, 0($sp); sw $t0, 0($sp)";
    require_stalls("mips1 pipeline.early.store_data=-1", &[(load_and_store, &[])]);
    require_stalls("mips1 timing.load.latency=1", &[(load_and_store, &[])]);
    require_stalls("mips1 pipeline.early.condition=0", &[("li $t0, 1; bnez $t0, end; nop", &[])]);
    // Two of the waits are those of the setup.
    require_stalls("mips1 memory.data_wait=1", &[("swl $t0, 9($sp)", &[(DataMemory, 3)])]);
}

#[test]
fn m4k_takes_longer_for_wider_operands() {
    require_stalls(
        "m4k",
        &[
            ("lw $t0, 0($sp); bnez $t0, end; nop", &[(LoadUse, 1)]),
            ("addu $t0, $t9, $0; bnez $t0, end; nop", &[]),
            ("addu $t0, $t9, $0; jr $t0; nop", &[]),
            ("beql $t8, $0, end; nop", &[(Skip, 1)]),
            ("mfhi $t0; addu $t0, $t0, $t0", &[(DataHazard, 1)]),
            ("li $t0, -0x8000; mult $t8, $t0; madd $t8, $t0; mflo $t1", &[]),
            ("li $t0, 0xffff; multu $t8, $t0; mflo $t1", &[]),
            ("li $t0, 0xffff; mult $t8, $t0; mflo $t1", &[(UnitBusy, 1)]),
            ("mult $t8, $t8; nop; mflo $t1", &[]),
            ("maddu $t8, $t8; msub $t8, $t8; mflo $t1", &[(Multiply, 1), (UnitBusy, 1)]),
            ("mul $t0, $t8, $0; mul $t1, $t8, $0", &[(Multiply, 2)]),
            ("mul $t0, $t8, $0; addu $t0, $t0, $t0", &[(DataHazard, 1), (Multiply, 1)]),
            ("mul $t0, $t8, $t8; addu $t0, $t0, $t0", &[(DataHazard, 1), (Multiply, 2)]),
            ("li $t0, 255; divu $0, $t0, $t8; mflo $t1", &[(UnitBusy, 8)]),
            ("li $t0, -128; div $0, $t0, $t8; div $0, $t0, $t8", &[(Divide, 9)]),
            ("li $t0, 128; div $0, $t0, $t8; mflo $t1", &[(UnitBusy, 17)]),
            ("li $t0, 0x10000; divu $0, $t0, $t8; mflo $t1", &[(UnitBusy, 24)]),
            ("div $0, $t8, $t8; mflo $t1", &[(UnitBusy, 33)]),
            ("div $0, $t8, $t8; nop; nop; nop; mflo $t1", &[(UnitBusy, 30)]),
        ],
    );
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn the_benchmarks_give_the_checksums_and_instruction_counts_of_qemu() {
    let table = std::fs::read_to_string(shared_file("speed/expected.tsv")).unwrap();
    let rows: Vec<_> = table.lines().filter_map(|row| row.split_once("\tmipsel\t")).collect();
    assert_eq!(rows.len(), 5);
    for (name, expected) in rows {
        let program = load(shared_file(&format!("speed/mipsel/{name}.elf")));
        let mut native =
            Native::new(Sim::new(&machine("mips1"), &program, Options::default()).unwrap());
        let stop = native.run(2_000_000_000);
        assert!(matches!(stop, Stop::Exit(0)), "{name}: {stop:?}");
        let checksum = String::from_utf8_lossy(native.sim().host().output()).into_owned();
        assert_eq!(format!("{}\t{}", native.sim().tally().instructions, checksum.trim()), expected);
    }
}
