//! Each limit that the manual states is refused by name, before memory or patience runs out.

use std::fs::File;

use rayon::prelude::*;

use crate::support::Folder;
use crate::support::Shell;

/// Saves each text as `name`, and requires an error with the words beside it.
fn refuse(name: &str, command: &str, cases: &[(String, &str)]) {
    cases.par_iter().for_each(|(text, words)| {
        let folder = Folder::new();
        folder.write(name, text);
        folder.coresweep(command).failed_with(&[words]);
    });
}

fn nested(open: &str, inner: &str, close: &str) -> String {
    format!("{}{inner}{}", open.repeat(20_000), close.repeat(20_000))
}

#[test]
fn file_sizes() {
    let folder = Folder::new();
    for (name, mebibytes) in [("a.isa", 4), ("a.toml", 4), ("a.s", 4), ("a.elf", 256)] {
        File::create(folder.path(name)).unwrap().set_len((mebibytes << 20) + 1).unwrap();
        let command = if name == "a.s" { "asm -o out" } else { "check" };
        let limit = format!("limit of {mebibytes} MiB");
        folder.coresweep(&format!("{command} {name}")).failed_with(&[name, &limit]);
    }
}

#[test]
fn descriptions() {
    let items = |items: &str| format!("extension a {{ {items} }}");
    let body = |body: &str| {
        let encoding = "encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rs2 = 0);";
        items(&format!(r#"insn "a {{rd}}, {{rs1}}" {{ {encoding} {body} }}"#))
    };
    let value = |value: String| body(&format!("rd = {value};"));
    let test = |body: &str| items(&format!(r#"state s: u32; test "t" {{ {body} }}"#));
    let cases = [
        (value(nested("(", "rs1", ")")), "100"),
        (value(nested("!", "rs1", "")), "100"),
        (value(nested("", "rs1", " + rs1")), "100"),
        (value(nested("", "rs1", "[31:0]")), "100"),
        (value(nested("if rs1 == 0 { 1 } else ", "{ 2 }", "")), "100"),
        (items(&format!("state s: {};", nested("[", "u1", "; 1]"))), "100"),
        (items(&nested("if true { ", "", "}")), "100"),
        (items("fn f(n) { f(n + 1) } const C = f(0);"), "200 deep"),
        (items("state s: u4097;"), "4096"),
        (body("let wide: u4096 = zext(rs1); rd = (wide ++ wide)[31:0];"), "4096"),
        (body("let wide: u257 = zext(rs1); rd = (wide / wide)[31:0];"), "256"),
        (items("const C = 1 << 4000000000;"), "4096"),
        (items("state s: [u1; 65537];"), "65536"),
        (items("state s: [[u1; 65536]; 65536];"), "65536"),
        (items("const C = [[[0; 65536]; 65536]; 65536]; state s: u8 = C;"), "65536"),
        (items("state s: [u4096; 8192];"), "2 MiB"),
        (
            items(r#"format F = a: u32 ++ b: u32 ++ 0b1; insn "a" { encode F(a = 0, b = 0); }"#),
            "64",
        ),
        (body("for i in 0..60000 { for j in 0..60000 { } }"), "2000000 operations"),
        (items("for i in 0..60000 { for j in 0..60000 { } }"), "20000 declarations"),
        (test("while s == 0 { tick; }"), "does not end"),
        (format!("import \"a.isa\"; {}", items("")), "import"),
    ];
    refuse("a.isa", "check a.isa --core ibex", &cases);
}

#[test]
fn chains_of_files() {
    let folder = Folder::new();
    for (this, next) in (0..20).zip(1..) {
        folder.write(&format!("{this}.isa"), format!("import \"{next}.isa\";"));
        folder.write(&format!("{this}.toml"), format!("format = 1\nextends = '{next}.toml'"));
    }
    folder.coresweep("check 0.isa").failed_with(&["16"]);
    folder.coresweep("check 0.toml").failed_with(&["16"]);
}

#[test]
fn assembly() {
    let sections = ".macro one\n.section .text.\\@\nnop\n.endm\n.rept 1001\none\n.endr";
    let cases = [
        (format!(".word {}", nested("(", "1", ")")), "50"),
        (format!(".word {}", nested("-", "1", "")), "50"),
        (nested(".rept 1\n", "nop\n", ".endr\n"), "100"),
        (".include \"a.s\"".into(), "100"),
        (".rept 1000000\n.rept 1000000\n.endr\n.endr".into(), "1000000"),
        (".space 65 << 20".into(), "64 MiB"),
        (sections.into(), "1000 sections"),
    ];
    refuse("a.s", "asm a.s -o a.elf", &cases);
}

#[test]
fn a_programs_memory_and_output() {
    let folder = Folder::new();
    let run = |source: &str, options: &str| {
        folder.write("a.s", source);
        assert_eq!(folder.coresweep("asm a.s -o a.elf").status, 0);
        folder.coresweep(&format!("run a.elf {options}"))
    };
    run("nop\n.bss\n.space 0x50000000", "-q").failed_with(&["1024 MiB"]);
    let flood = "1: li a0, 1; la a1, text; li a2, 1 << 20; li a7, 64; ecall; j 1b
        .bss; text: .space 1 << 20";
    let flooded = run(flood, "--json --max-cycles 1000");
    assert!(flooded.status == 125 && flooded.stdout.contains("more than 16 MiB"));
    folder.coresweep("run ascon-hash --length message=4000000000").failed_with(&["message"]);
}

#[test]
fn studies() {
    let study =
        |rest: &str| format!("format = 1\ncores = ['ibex']\nworkloads = ['sha-256']\n{rest}");
    let axis = |key: &str, to: u64| format!("axes.'{key}' = {{ from = 1, to = {to} }}\n");
    let waits = axis("memory.data_wait", 1000) + &axis("memory.fetch_wait", 1000);
    let cases = [
        (study(&axis("memory.data_wait", i64::MAX as u64)), "1000000"),
        (study(&(waits + &axis("input.message", 1000))), "1000000"),
        (study(&format!("extensions = {}", nested("[", "", "]"))), "a.toml:4"),
    ];
    refuse("a.toml", "sweep a.toml --dry-run", &cases);
}
