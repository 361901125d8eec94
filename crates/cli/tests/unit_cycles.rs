//! A unit's own cycles, its staging registers, and parameters that are fitted to a paper.

use crate::support::Folder;

const UNIT: &str = r#"// Adds up a beat of four words.
extension sum(calibrated idle: 0..=9 = 2) {
    staging state beat: [u32; 4];
    state total: u32;
    register memory[0x4000_0000] = beat;
    register memory[0x4000_0010] = total;

    insn "sum.put {rs1}, {rs2}" {
        encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rd = 0);
        beat[rs2[1:0]] = rs1;
        if rs2 != 3 { staging; } else { detach; for i in 0..4 { tick; total += beat[i]; } tick idle; }
    }
}
"#;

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

fn folder(program: &str) -> Folder {
    let folder = Folder::new();
    folder.write("sum.isa", UNIT);
    folder.write("app.s", program);
    let assembled = folder.coresweep("asm app.s --core ibex --ext sum.isa -o app.elf");
    assert_eq!(assembled.status, 0, "{assembled:?}");
    folder
}

#[test]
fn both_engines_count_detached_ticks_and_leave_out_staging() {
    let folder = folder(PROGRAM);
    for (engine, idle) in [("reference", 2), ("native", 2), ("native", 0)] {
        let command =
            format!("run app.elf --core ibex --ext sum.isa:idle={idle} --engine {engine}");
        let report = folder.coresweep(&format!("{command} --json")).json();
        assert_eq!(report["unit_cycles"], 20_000 * (1 + 4 + idle + 1), "{report}");
    }
}

#[test]
fn both_engines_count_the_random_bits_that_are_drawn() {
    let folder = folder(PROGRAM);
    let masked = "total += beat[i]; if i != 2 { total ^= random(70)[69:38]; }";
    folder.write("sum.isa", UNIT.replace("total += beat[i];", masked));
    for engine in ["reference", "native"] {
        let command = format!("run app.elf --core ibex --ext sum.isa --engine {engine} --json");
        assert_eq!(folder.coresweep(&command).json()["random_bits"], 20_000 * 3 * 70);
    }
}

#[test]
fn an_extension_of_the_core_itself_is_no_unit() {
    let report = crate::support::coresweep(&["run", "ascon-hash", "--core", "rv32", "--json"]);
    assert_eq!(report.json()["unit_cycles"], 0);
}

#[test]
fn counting_does_not_hide_an_endless_loop() {
    let folder = folder("again: sum.put t0, zero\nli t1, 0x40000000\nlw t3, 16(t1)\nj again");
    folder.write("sum.isa", UNIT.replace("detach;", ""));
    let run = folder.coresweep("run app.elf --core ibex --ext sum.isa --max-cycles 100000");
    assert_eq!(run.status, 125, "{run:?}");
}

#[test]
fn staging_registers_are_an_item_of_their_own() {
    let folder = folder(PROGRAM);
    let marked = folder.coresweep("area --ext sum.isa --json").json();
    folder.write("sum.isa", UNIT.replace("staging state", "state"));
    let plain = folder.coresweep("area --ext sum.isa --json").json();
    let mut items = marked["items"].as_array().unwrap().iter();
    let item = items.find(|item| item["name"] == "sum: staging registers").unwrap();
    assert_eq!((&item["kge"], &plain["staging_kge"]), (&marked["staging_kge"], &0.0.into()));
    assert_eq!(marked["staging_flip_flops"], 128);
    // 128 flip-flops of 5.67 GE, and the multiplexers in front of them.
    assert!((0.72..1.5).contains(&item["kge"].as_f64().unwrap()), "{marked}");
    let [marked, plain] = [marked, plain].map(|it| it["extension_kge"].as_f64().unwrap());
    assert!((marked - plain).abs() < 0.002);
}

#[test]
fn a_calibrated_parameter_is_named_wherever_cycles_show() {
    let folder = folder("li a0, 0\nli a7, 93\necall");
    let label = "calibrated to a paper through sum.idle";
    assert!(folder.coresweep("run app.elf --core ibex --ext sum.isa").stderr.contains(label));
    let generic = folder.coresweep("run app.elf --core rv32 --ext sum.isa --json").json();
    assert_eq!(generic["cycles_trust"], format!("estimated, and {label}"));
    let study = "format = 1\ncores = ['ibex']\nextensions = [['sum.isa']]\nworkloads = ['app.elf']";
    folder.write("study.toml", study);
    assert_eq!(folder.coresweep("sweep study.toml --out out").status, 0);
    for file in ["out/results.csv", "out/report.html"] {
        assert!(std::fs::read_to_string(folder.path(file)).unwrap().contains(label), "{file}");
    }
}
