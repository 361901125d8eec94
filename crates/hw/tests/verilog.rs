//! The emitted Verilog and its test bench, under Verilator's lint, Icarus and Yosys.

use coresweep_testing::{files, project};
use std::fs;
use std::process::Command;

use coresweep_machine::{Machine, MachineSpec};
use coresweep_source::Kind;

use coresweep_hw::{test_bench, verilog};

/// Values besides the defaults and the extremes of each parameter by itself.
const MORE: [&str; 3] = [
    "masked-ascon:order=2,parallel=15,recombine=true",
    "chimera-cr:rounds_per_cycle=5",
    "example-mac:bits=32,stages=2",
];

/// Their operations take hundreds of cycles, so their parameters go to the extremes together.
const SLOW: [&str; 2] = ["pi16-function", "pi16-processor"];

/// The machine of `--core` and `--ext` arguments. Without a core, the first that can take them.
fn named(arguments: &[&str]) -> Machine {
    let after =
        |flag: &'static str| arguments.chunks(2).filter(move |it| it[0] == flag).map(|it| it[1]);
    let extensions: Vec<_> = after("--ext").map(|it| it.parse().unwrap()).collect();
    let cores =
        after("--core").next().map_or(files().shipped_names(Kind::Core), |it| vec![it.into()]);
    let build = |core| {
        Machine::build(
            &files(),
            &MachineSpec { core, extensions: extensions.clone(), ..Default::default() },
        )
    };
    cores.into_iter().find_map(|core| build(core).ok()).expect("some core takes the extensions")
}

fn emit(what: &str, machine: &[&str]) -> String {
    let text = if what == "verilog" {
        verilog(&named(machine))
    } else {
        test_bench(&named(machine), 60, 0)
    };
    text.unwrap_or_else(|error| panic!("{machine:?}: {error}")) + "\n"
}

/// Runs the tools in turn on `unit.v` and `bench.v`, and gives what the last one printed.
fn run_tools(unit: &str, bench: &str, tools: &[&[&str]]) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("unit.v"), unit).unwrap();
    fs::write(folder.path().join("bench.v"), bench).unwrap();
    tools.iter().try_fold(String::new(), |_, tool| {
        let output = Command::new(tool[0]).args(&tool[1..]).current_dir(&folder).output();
        let output = output.unwrap_or_else(|error| panic!("{}: {error}", tool[0]));
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() { Ok(text) } else { Err(text) }
    })
}

const LINT: &[&str] = &["verilator", "--lint-only", "-Wall", "-Wno-MULTITOP", "unit.v"];

const COMPILE: &[&str] = &["iverilog", "-o", "bench", "unit.v", "bench.v"];

const SIMULATE: &[&str] = &["vvp", "-n", "bench"];

fn check(machine: &[&str]) {
    let (unit, bench) = (emit("verilog", machine), emit("testbench", machine));
    let printed = run_tools(&unit, &bench, &[LINT, COMPILE, SIMULATE]);
    let printed = printed.unwrap_or_else(|text| panic!("{machine:?}: {text}"));
    let benches = bench.matches("endmodule").count();
    assert!(benches > 0 && printed.matches("PASS").count() == benches, "{machine:?}: {printed}");
}

/// The machine on the first core to which the extension adds an operation.
fn host(extension: &str) -> Option<Machine> {
    let files = files();
    files.names(Kind::Core).into_iter().find_map(|core| {
        let extensions = vec![extension.parse().unwrap()];
        let spec = MachineSpec { core, extensions, ..Default::default() };
        Machine::build(&files, &spec).ok().filter(|machine| {
            let instructions = machine.isa.instructions().iter().map(|it| it.module);
            let registers = machine.isa.registers().iter().map(|it| it.module);
            instructions.chain(registers).any(|module| machine.is_added(module))
        })
    })
}

#[test]
#[ignore = "needs Verilator and Icarus Verilog"]
fn every_shipped_extension_passes_lint_and_its_bench() {
    let mut designs: Vec<String> = MORE.map(String::from).into();
    for name in files().names(Kind::Extension) {
        let Some(machine) = host(&name) else { continue };
        let own = machine.extensions().filter(|it| it.name == name && !SLOW.contains(&&*name));
        for parameter in own.flat_map(|module| &module.parameters) {
            let words = parameter.choices.split(|it: char| !it.is_alphanumeric());
            let mut values =
                words.filter(|it| it.parse::<u32>().is_ok() || it.parse::<bool>().is_ok());
            let ends = values.next().into_iter().chain(values.next_back());
            let changed = ends.filter(|value| *value != parameter.default);
            designs.extend(changed.map(|value| format!("{name}:{}={value}", parameter.name)));
        }
        designs.push(name);
    }
    assert!(designs.contains(&"chimera-cr:rounds_per_cycle=12".to_owned()), "{designs:?}");
    for design in designs {
        // An `assert` may refuse one parameter's extreme beside the defaults of the others.
        if let Some(machine) = host(&design) {
            check(&["--core", &machine.core.name, "--ext", &design]);
        }
    }
}

#[test]
#[ignore = "needs Verilator and Icarus Verilog"]
fn the_pi_cipher_units_pass_at_their_extremes_and_on_pic24() {
    for (core, design) in [
        ("pic24", "pi16-arx"),
        ("pic24", "pi16-function:rounds=1,transfer=0,setup=1"),
        ("ibex", "pi16-function:rounds=4,transfer=64,setup=64"),
        ("pic24", "pi16-processor:rounds=1,transfer=0,setup=1,fixed=0"),
        ("ibex", "pi16-processor:mode=paper,rounds=2,transfer=3,move=33"),
        ("ibex", "pi16-processor:rounds=4,transfer=64,setup=64,move=128,fixed=255"),
    ] {
        check(&["--core", core, "--ext", design]);
    }
}

#[test]
#[ignore = "needs Verilator and Icarus Verilog"]
fn every_construct_of_the_language_passes_lint_and_its_bench() {
    for file in fs::read_dir(project("crates/hw/tests/constructs")).unwrap() {
        check(&["--ext", file.unwrap().path().to_str().unwrap()]);
    }
}

/// Most random beats are out of order and left out, so it takes many to finish a few messages.
#[test]
#[ignore = "needs Verilator and Icarus Verilog"]
fn the_stream_core_passes_its_bench_over_whole_messages() {
    for parameters in [
        "rounds_per_cycle=5",
        "rounds_per_cycle=6,algorithm=128,interface=registers",
        "rounds_per_cycle=4,algorithm=128a,interface=instructions",
        "rounds_per_cycle=1,algorithm=aead128",
    ] {
        let machine = ["--ext", &format!("unrolled-ascon:{parameters}")];
        let bench = test_bench(&named(&machine), 1500, 0).unwrap();
        let tags = ["Start uascon_tag", "Start write_41000010"];
        assert!(tags.iter().map(|it| bench.matches(it).count()).sum::<usize>() >= 20);
        let printed = run_tools(&emit("verilog", &machine), &bench, &[LINT, COMPILE, SIMULATE]);
        assert!(printed.as_ref().is_ok_and(|it| it.contains("PASS")), "{parameters}: {printed:?}");
    }
}

#[test]
#[ignore = "needs Icarus Verilog"]
fn the_bench_fails_a_unit_with_a_wrong_result_or_a_wrong_cycle_count() {
    let bench = emit("testbench", &["--ext", "chimera-cr"]);
    let wrong_sum = emit("verilog", &["--ext", "chimera-cr"]).replacen(" ^ ", " | ", 1);
    let slower = emit("verilog", &["--ext", "chimera-cr:idle_cycles=3"]);
    for (unit, signal) in [(wrong_sum, "rd_result"), (slower, "ready")] {
        let printed = run_tools(&unit, &bench, &[COMPILE, SIMULATE]).unwrap_err();
        assert!(printed.contains("FAIL") && printed.contains(signal), "{printed}");
    }
}

#[test]
fn the_module_for_a_small_unit_stays_readable() {
    insta::assert_snapshot!(emit("verilog", &["--ext", "example-mac:stages=2"]));
}

#[test]
fn names_from_a_description_cannot_break_the_verilog() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("3 größe.isa");
    let text = r#"extension odd {
        state always: u32;
        insn "end*/module {rd}, {rs1}" {
            encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rs2 = 0);
            always += rs1;
            rd = always;
        }
    }"#;
    fs::write(&path, text).unwrap();
    let unit = emit("verilog", &["--ext", path.to_str().unwrap()]);
    assert!(unit.is_ascii() && !unit.contains("*/"), "{unit}");
    assert!(unit.contains("module _3_gr__e_unit (") && unit.contains("reg [31:0] always_q;"));
}
