//! Traces in each format and within limits, and what a profile says of calls and loops.

mod calls;
mod limits;
mod page;
mod stages;
mod timeline;
mod waveform;

use std::fs;

use crate::support::{Folder, Shell, project};

const EXIT: &str = "li a0, 0; li a7, 93; ecall";

/// `main` calls `fib(5)`, and `outer` twice. That saves its registers by millicode, and ends in a tail call.
const CALLS: &str = "
    _start: call main; li a0, 0; li a7, 93; ecall
    main: addi sp, sp, -16; sw ra, 0(sp); li a0, 5; call fib; call outer; call outer
        lw ra, 0(sp); addi sp, sp, 16; ret
    fib: addi sp, sp, -16; sw ra, 0(sp); sw a0, 4(sp); li t1, 2; blt a0, t1, 1f
        addi a0, a0, -1; call fib; lw a0, 4(sp); addi a0, a0, -2; call fib
        1: lw ra, 0(sp); addi sp, sp, 16; ret
    outer: jal t0, save; call leaf; lw ra, 0(sp); addi sp, sp, 16; j last
    save: addi sp, sp, -16; sw ra, 0(sp); jr t0
    leaf: mul a0, a0, a0; ret
    last: nop; nop; ret";

/// Counts up in each of its cycles, and stands still for some in the middle.
fn counter(detach: &str, more: &str) -> String {
    format!(
        "extension counter {{ {more}
            state count: u8; state wide: [u128; 2];
            insn \"count {{rs1}}\" {{
                encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0, rs2 = 0);
                let last = rs1[7:0];
                count = 1;
                {detach}
                while count != last {{ tick; count += 1; }}
                tick 3;
                wide[1] = 1 << 100;
            }}
        }}"
    )
}

fn desk(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.s", source);
    folder.write("scheduler.s", fs::read(project("docs/examples/scheduler.s")).unwrap());
    folder
}

/// What a run with these arguments writes to a trace of this name.
fn trace(folder: &Folder, name: &str, arguments: &str) -> String {
    let run = folder.coresweep(&format!("run {arguments} --trace {name}"));
    assert_eq!(run.status, 0, "{arguments}: {}", run.stderr);
    fs::read_to_string(folder.path(name)).unwrap()
}

/// The lines of a trace in text, each with its cycle.
fn lines(trace: &str) -> Vec<(u64, &str)> {
    let cycle = |line: &str| line.split_whitespace().next().unwrap().parse().unwrap();
    trace.lines().skip(1).map(|line| (cycle(line), line)).collect()
}
