//! A small workload with a secret.

use serde_json::Value;

use crate::{Folder, program};

const UNIT: &str = r#"extension unit {
    state a: u32;
    state b: u32;
    shared fn twice(x: u32) -> u32 { let y = x ^ 0x100; tick; y }

    insn "spread {rs1}" {
        encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0, rs2 = 0);
        let kept = rs1 + 1;
        detach;
        tick;
        tick;
        a = kept;
        tick;
        b = 1;
    }
    insn "nest {rd}, {rs1}" {
        encode rv32 R(opcode = CUSTOM_0, funct3 = 1, funct7 = 0, rs2 = 0);
        let outer = rs1 + 1;
        rd = twice(rs1) & outer;
    }
    insn "dawdle {rs1}" {
        encode rv32 R(opcode = CUSTOM_0, funct3 = 2, funct7 = 0, rd = 0, rs2 = 0);
        let is_odd = rs1[0];
        detach;
        if is_odd { tick; }
    }
    insn "draw {rd}" {
        encode rv32 R(opcode = CUSTOM_0, funct3 = 3, funct7 = 0, rs1 = 0, rs2 = 0);
        rd = random(32);
    }
    register memory[0x4200_0000]: u32 {
        write(value) { let kept = value + 1; tick; a = kept; }
    }
}"#;

pub const WORKLOAD: &str = r#"format = 1
core = "cv32e40p"
[window]
start = "open"
end = "close"
[inputs.key]
symbol = "key"
value = "0e000000"
secret = true
[inputs.mask]
symbol = "mask"
value = "00000000"
random = true
[variants.only]
program = "app.elf"
extensions = ["unit.isa"]
"#;

/// A workload whose code has the key, 14 if it is fixed, in `a0`, and its address in `s0`.
pub fn own(before: &str, window: &str) -> Folder {
    let folder = Folder::new();
    let source = format!(
        ".globl _start, open, close, key, mask\n_start: la s0, key; lw a0, 0(s0); {before}\n\
         open: {window}\nclose: li a0, 0; li a7, 93; ecall\n\
         .data\nkey: .word 0, 0\n.size key, 8\nmask: .word 0\n.size mask, 4\n.word 0\n"
    );
    folder.write("unit.isa", UNIT);
    folder.write("workload.toml", WORKLOAD);
    assemble(&folder, &source);
    folder
}

/// Replaces some text in the source of such a workload.
pub fn edit(folder: &Folder, old: &str, new: &str) {
    assemble(folder, &std::fs::read_to_string(folder.path("app.s")).unwrap().replace(old, new));
}

fn assemble(folder: &Folder, source: &str) {
    folder.write("app.s", source);
    folder.write("app.elf", program(&folder.machine("cv32e40p unit.isa").isa, source).raw);
}

/// Each dependence as its kind and its mnemonic, without repeats.
pub fn dependences(report: &Value) -> Vec<String> {
    let rows = report["dependences"].as_array().unwrap().iter().map(|row| {
        let mnemonic = row["instruction"].as_str().unwrap().split(' ').next().unwrap();
        format!("{} {mnemonic}", row["kind"].as_str().unwrap())
    });
    let rows = Vec::from_iter(rows.collect::<std::collections::BTreeSet<_>>());
    assert_eq!(report["constant_time"], rows.is_empty());
    rows
}
