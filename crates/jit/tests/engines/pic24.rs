//! The PIC24 core, on both engines.

use crate::bench::{run_and_count_compiled, run_on_both};
use coresweep_machine::Machine;
use coresweep_machine::timing::Cause;
use coresweep_program::Program;
use coresweep_sim::{Sim, Stop};
use coresweep_source::{Location, SourceFile};
use coresweep_testing::{files, load, machine, project};

const ENOUGH_CYCLES: u64 = 1_000_000;

/// Assembles lines that are separated by `|`, with a `reset` after them.
fn assemble(machine: &Machine, lines: &str) -> Program {
    let text = format!("__reset: {}\nreset\n", lines.replace('|', "\n"));
    let source = SourceFile::new(Location::Disk("test.s".into()), &text);
    let image = coresweep_asm::assemble(&files(), &machine.isa, &source, &[]);
    let elf = image.unwrap_or_else(|error| panic!("{error}")).elf();
    Program::from_bytes(&files(), "test.elf", elf).unwrap()
}

fn run(machine: &Machine, lines: &str) -> (Stop, Sim) {
    run_on_both(machine, &assemble(machine, lines), ENOUGH_CYCLES)
}

fn register(sim: &Sim, number: u32) -> u64 {
    sim.hart.state_named("w").unwrap().get(&sim.hart.slots, number).limb(0)
}

#[test]
fn the_reference_programs_give_every_expected_value() {
    let machine = machine("pic24");
    for name in ["timing", "crc-uart", "arith", "sha3-256"] {
        let folder = project("crates/jit/tests/pic24").join(name);
        let program = load(folder.join("program.hex"));
        let (stop, sim) = run_on_both(&machine, &program, ENOUGH_CYCLES);
        assert!(matches!(stop, Stop::Exit(0)) && sim.host().warnings().is_empty(), "{stop:?}");
        let tally = sim.tally();
        for line in std::fs::read_to_string(folder.join("expected.tsv")).unwrap().lines() {
            let (key, expected) = line.split_once('\t').unwrap();
            let ours = match key {
                "cycles" => tally.cycles.to_string(),
                "instructions" => tally.instructions.to_string(),
                "raw_stalls" => {
                    (tally.stalls[Cause::DataHazard] + tally.stalls[Cause::LoadUse]).to_string()
                }
                "stop_pc" => format!("{:#08x}", sim.pc()),
                "text_words" => (program.code_ranges[1].len() / 2).to_string(),
                "uart1_hex" => hex::encode(sim.host().output()),
                "mem_0x0800_hex" => {
                    hex::encode(sim.read_memory(0x800, expected.len() as u32 / 2).unwrap())
                }
                _ => format!("{:#06x}", register(&sim, key[1..].parse().unwrap())),
            };
            assert_eq!(ours, expected, "{key} of {name}");
        }
    }
}

#[test]
fn each_sequence_takes_the_cycles_of_the_manuals() {
    let machine = machine("pic24");
    // W1 points into the PSV window, W2 and W3 into RAM, and W4 at W2 itself.
    let setup =
        "mov #0x8200, w1 | mov #0x900, w2 | mov w2, w3 | mov #4, w4 | bset 0x44, #2 | mov w2, w15";
    let cycles = |lines: &str| {
        let (stop, sim) = run(&machine, &format!("{setup} | nop | {lines}"));
        assert!(matches!(stop, Stop::Exit(0)), "{lines}: {stop:?}");
        sim.tally().cycles
    };
    let before = cycles("");
    for (lines, expected) in [
        ("mov w3, w2 | add w2, w2, w0", 2),
        ("mov w3, w2 | mov w0, [w2++]", 2),
        ("mov w3, w2 | mov [w2+2], w0", 3),
        ("mov.b w3, w2 | bset [w2], #0", 3),
        ("clr w0 | mov [w2+w0], w5", 3),
        ("mov w3, 4 | mov [w2], w0", 3),
        ("mov w3, [w4] | mov [w2], w0", 3),
        ("mov w3, [w4] | mov [w3], w0", 2),
        ("mov w3, [w4] | nop | mov [w2], w0", 3),
        ("exch w2, w3 | tblrdl [w2], w0", 4),
        ("mul.uu w2, #1, w6 | mov.b [w7], w0", 3),
        ("push w0 | push w0 | pop 0x900 | pop w0", 5),
        ("lnk #2 | mov [w14], w0 | inc2 w15, w15 | ulnk", 5),
        ("rcall 1f | 1: pop.d w6", 5),
        ("rcall 1f | pop w0 | bra 2f | 1: push w0 | dec2 w15, w15 | return | 2:", 10),
        ("rcall 1f | mov [w0], w5 | bra 2f | 1: retlw #4, w0 | 2:", 9),
        ("btss w4, #2 | mov w3, w2 | mov [w2], w0", 3),
        ("repeat #3 | mov [w2], [w2++]", 8),
        ("repeat #2 | tblrdl [w2++], [w3++]", 7),
        ("repeat w4 | nop", 6),
        ("repeat #17 | div.u w2, w4", 19),
        ("add w0, [w1], [w2++] | mov [w2], [w3]", 5),
        ("mov 0x8200, w0 | push 0x8200 | mov [w1+2], w0 | mov.b [w1], w0", 9),
        ("mov.d [w1], w6 | mov.d [w1], w6", 6),
        ("repeat #0 | mov [w1], w0", 3),
        ("repeat #1 | mov [w1], w0", 7),
        ("repeat #9 | add w0, [w1++], w0", 15),
    ] {
        assert_eq!(cycles(lines) - before, expected, "{lines}");
    }
}

#[test]
fn each_sequence_leaves_its_value_in_w0() {
    let machine = machine("pic24");
    for (lines, expected) in [
        ("mov #0x1234, w0 | mov.b #0xff, w1 | add.b w1, #2, w0", 0x1201),
        ("mov #0x903, w15 | mov w15, w0", 0x0902),
        ("mov #0x905, w3 | mov.d w2, w14 | mov.b w0, [w15++] | mov w15, w0", 0x0904),
        ("mov #0x900, w1 | mov w1, [++w1] | mov [w1--], [w1] | mov 0x900, w0", 0x0900),
        ("mov #0x900, w1 | add w1, [w1++], w0", 0x0900),
        ("mov #6, w1 | mov #7, w3 | se [w1++], w0 | add w0, w1, w0", 0x000e),
        ("mov #0xe0, w0 | ior 0x42 | mov 0x42, w0", 0x00e0),
        ("bset 0x80, #15 | setm 0x42 | mov 0x42, w0", 0x010f),
        ("mov #0x42, w1 | repeat #2 | add w0, [w1], w0", 0x0020),
        ("mov #0x36, w1 | repeat #4 | add w0, [w1], w0", 10),
        ("disi #9 | nop | nop | mov 0x52, w0", 7),
        ("mov #0x4000, w1 | tblrdh [w1], w0", 0x00ff),
        ("mov #0x200, w1 | mov w1, 0x32 | mov 0x8000, w0", 0x0200),
        ("mov #0xabcd, w1 | mov w1, 0x2c4 | inc.b 0x2c5 | mov 0x2c4, w0", 0xaccd),
    ] {
        let (stop, sim) = run(&machine, lines);
        assert!(matches!(stop, Stop::Exit(0)), "{lines}: {stop:?}");
        assert_eq!(register(&sim, 0), expected, "{lines}");
    }
}

/// Each with its vector, and the words of its message.
const TRAPS: [(&str, u32, &str); 6] = [
    ("mov #0x901, w1 | mov w1, [w1]", 8, "odd address 0x901"),
    ("mov 0x8000, w0", 8, "used 0x8000"),
    ("mov w0, 0x2800", 8, "used 0x2800"),
    ("mov w15, 0x20 | push w0 | push w0", 10, "stack error"),
    ("mov [w15-2], w0", 10, "stack error"),
    ("repeat #17 | div.s w2, w3", 12, "the instruction at 0x202 divided by zero"),
];

#[test]
fn a_trap_without_a_handler_is_a_fault_that_names_it() {
    let machine = machine("pic24 pic24.ram_bytes=8192");
    let default_handler =
        "reset | 1: break | .section .ivt, code, address(8) | .pword 1b, 1b, 1b | .text";
    let others = [
        (".pword 0x3f0000", "illegal instruction 0x3f0000"),
        ("goto 0x20000", "jumped out of the flash"),
        ("repeat #16 | div.s w2, w15", "only after `repeat #17`"),
        ("clr 0x54 | mov 0x8000, w0", "extended data space"),
    ];
    for (lines, cause) in TRAPS.map(|(lines, _, cause)| (lines, cause)).into_iter().chain(others) {
        for ending in ["", default_handler] {
            let (stop, _) = run(&machine, &format!("{lines} | {ending}"));
            assert!(
                matches!(&stop, Stop::Fault(error) if error.title().contains(cause)),
                "{lines}: {stop:?}"
            );
        }
    }
}

#[test]
fn a_handler_sees_its_flag_and_priority_and_can_return() {
    let machine = machine("pic24 pic24.ram_bytes=8192");
    for ((lines, vector, _), priority) in TRAPS.into_iter().zip([13, 13, 13, 12, 12, 11]) {
        for (table, choice) in [(0, "nop"), (0x100, "bset 0x82, #15")] {
            let (stop, sim) = run(
                &machine,
                &format!(
                    "{choice} | {lines} | inc w11, w11 | mov 0x44, w12 | reset
                     1: mov 0x80, w8 | mov 0x42, w9 | mov 0x44, w10 | setm 0x20 | clr 0x80 | inc w11, w11 | retfie
                     .section .ivt, code, address({}) | .pword 1b | .text",
                    table + vector
                ),
            );
            assert!(matches!(stop, Stop::Exit(0)), "{lines}: {stop:?}");
            let [flags, status, control, visits, afterwards] =
                [8, 9, 10, 11, 12].map(|n| register(&sim, n));
            let flag = match vector {
                8 => 1 << 3,
                10 => 1 << 2,
                _ => 1 << 4,
            };
            assert_eq!((flags, control & 8 | status >> 5 & 7), (flag, priority), "{lines}");
            assert_eq!(
                (visits, afterwards, sim.tally().stalls[Cause::Trap]),
                (2, 0, 4 + 2),
                "{lines}"
            );
        }
    }
}

#[test]
fn each_ending_has_its_exit_code_and_is_not_counted() {
    let machine = machine("pic24");
    for (ending, code) in [
        ("break", -3),
        ("reset", 0),
        ("pwrsav #1", 0),
        ("bra .", 0),
        ("goto .", 0),
        ("bra nz, .", 0),
    ] {
        let (stop, sim) = run(&machine, &format!("mov #-3, w0 | {ending} | .pword 0x3f0000"));
        assert!(matches!(stop, Stop::Exit(it) if it == code), "{ending}: {stop:?}");
        assert_eq!((sim.pc(), sim.tally().cycles), (0x202, 3), "{ending}");
    }
}

/// Opens the PSV window, points W1 at a table in it, and runs `body` 600 times. W9 counts down.
fn loop_at_the_window(body: &str) -> String {
    format!(
        "bset 0x44, #2 | mov #psvoffset(table), w1 | mov #0x900, w2 | mov #600, w9
         8: {body} | add w8, w4, w8 | add w8, w9, w8 | rlnc w8, w8 | dec w9, w9 | bra nz, 8b | reset
         table: .word 0x1234, 0x5678, 0x9abc, 0xdef0, 0x0fed, 0xcba9, 0x8765, 0x4321"
    )
}

#[test]
fn mapped_registers_and_tables_are_read_by_compiled_code() {
    let machine = machine("pic24");
    for body in [
        "mov [w1], w4",
        "and w9, #15, w0 | mov.b [w1+w0], w4",
        "mov.d [w1], w4 | add w4, w5, w4",
        "mov w1, w3 | mov w2, w5 | repeat #5 | mov [w3++], [w5++] | mov [w2+6], w4",
        "mov #tbloffset(table), w3 | tblrdl [w3++], w4 | tblrdh.b [w3], w5",
        "mov #18, w3 | mov [w3], w4",
        "mov #8, w3 | mov w9, [w3]",
    ] {
        let program = assemble(&machine, &loop_at_the_window(body));
        let (stop, sim, compiled) = run_and_count_compiled(&machine, &program, ENOUGH_CYCLES);
        assert!(matches!(stop, Stop::Exit(0)) && register(&sim, 8) != 0, "{body}: {stop:?}");
        let all = sim.tally().cycles;
        assert!(compiled * 10 > all * 8, "{body}: {compiled} of {all} cycles were compiled");
    }
}

#[test]
fn the_engines_agree_when_a_compiled_access_comes_to_mean_something_else() {
    let machine = machine("pic24");
    for change in [
        "inc 0x34",
        "bclr 0x44, #2",
        "mov w2, w1",
        "mov #18, w1",
        "inc w1, w1",
        "mov #0xfffe, w1",
        "mov #0x200, w0 | mov w0, 0x32 | bset 0x32, #8",
        "mov #0x202, w0 | mov w0, 0x32 | mov #1, w0 | mov w0, 0x32",
    ] {
        for access in ["mov [w1], w4", "mov.d [w1], w4", "add.b w4, [w1], w4"] {
            let plain = run(&machine, &loop_at_the_window(access)).1;
            let body = format!("mov #300, w0 | cp w9, w0 | bra nz, 1f | {change} | 1: {access}");
            let changed = run(&machine, &loop_at_the_window(&body)).1;
            assert_ne!(register(&changed, 8), register(&plain, 8), "{body}");
        }
    }
}
