//! The energy of `run` and `profile`, and the checks of both models against gate-level simulation.

use std::process::Command;

use coresweep_testing::shared_file;
use serde_json::Value;

use crate::support::{Folder, Shell, coresweep, project, tool_output};

fn run(arguments: &str) -> Value {
    coresweep(&Vec::from_iter(["run", "--json"].into_iter().chain(arguments.split(' ')))).json()
}

fn figure(report: &Value, path: &str) -> f64 {
    report.pointer(path).and_then(Value::as_f64).unwrap_or_else(|| panic!("no {path} in {report}"))
}

#[test]
fn the_items_add_up_and_each_has_its_label_and_process() {
    let report = run("ascon-hash:cr --core cv32e40p");
    let items = ["core", "extensions", "memory", "leakage"]
        .map(|it| figure(&report, &format!("/energy/{it}")));
    let total = figure(&report, "/energy_nj");
    assert!(
        items.iter().all(|&it| it > 0.0) && (items.iter().sum::<f64>() - total).abs() < 1e-6,
        "{report}"
    );
    assert!(
        (figure(&report, "/power_mw") - 1000.0 * total / figure(&report, "/time_ns")).abs() < 1e-5
    );
    assert!((figure(&report, "/energy_per_byte_nj") - total / 32.0).abs() < 1e-5);
    assert_eq!(report["energy_basis"]["extensions"]["process"], "Nangate 45 nm, 1.1 V");
    assert_eq!(report["energy_basis"]["memory"]["trust"], "estimated");
}

#[test]
fn only_a_core_as_it_was_simulated_keeps_its_label() {
    let label =
        |arguments| run(arguments)["energy_basis"]["core"]["trust"].as_str().unwrap().to_owned();
    for checked in ["ascon-hash:tuned --core ibex", "ascon-hash:tuned --core picorv32"] {
        assert_eq!(label(checked), "checked against gate-level simulation");
    }
    for estimated in [
        "ascon-hash:tuned --core rv32",
        "ascon-hash:tuned --core ibex-maxperf",
        "ascon-hash:tuned --core ibex --set timing.mul.cycles=1",
        "ascon-hash:tuned --core ibex --set energy.class_pj.alu=1",
        "ascon-hash:cr --core ibex",
        "sha3-256 --core mips1",
        "sha3-256 --core pic24",
    ] {
        assert_eq!(label(estimated), "estimated", "{estimated}");
    }
}

#[test]
fn a_core_file_gives_its_own_energy() {
    let folder = Folder::new();
    let head =
        "format = 1\nfamily = 'rv32'\nisa = ['rv32i', 'rv32m', 'rv32c']\narea.kge = 20\n[energy]\n";
    let run = |energy: &str| {
        folder.write("own.toml", format!("{head}{energy}"));
        folder.coresweep("run ascon-hash:tuned --core own.toml --set memory.data_wait=1 --json")
    };
    let report = run("cycle_pj = 2\nclass_pj.alu = 3\nstall_pj.data_memory = 5\nleakage_uw = 0\nprocess = '22 nm'").json();
    let [cycles, instructions, waits] =
        ["/cycles", "/instructions", "/stalls/data_memory"].map(|it| figure(&report, it));
    assert_eq!(
        figure(&report, "/energy/core"),
        (2.0 * cycles + 3.0 * instructions + 5.0 * waits) / 1000.0
    );
    assert_eq!(report["energy_basis"]["core"]["process"], "22 nm");

    run("class_pj.alu = 3").failed_with(&["lacks `energy.cycle_pj`"]);
    run("cycle_pj = nan").failed_with(&["`energy.cycle_pj` is out of range", "own.toml:6"]);
    run("cycle_pj = 1\nclass_pj.lod = 1").failed_with(&["unknown class `lod`", "load"]);
    run("cycle_pj = 1\nmnemonic_pj.xorr = 1").failed_with(&["no instruction `xorr`"]);
}

#[test]
fn a_larger_memory_is_dearer_and_slower_and_a_cache_spares_it() {
    let with = |settings: &str| run(&format!("ascon-hash:tuned --core ibex --set {settings}"));
    let [small, large] = [4096, 262_144]
        .map(|it| with(&format!("memory.program_bytes={it} --set memory.data_bytes={it}")));
    let ratio = figure(&large, "/energy/memory") / figure(&small, "/energy/memory");
    // CACTI reads them for 26.9 and 2.9 pJ.
    assert!((7.0..13.0).contains(&ratio), "{ratio}");
    assert!(figure(&large, "/clock_ps") > figure(&small, "/clock_ps") + 300.0);
    assert_eq!(
        (&large["cycles"], &large["cycles_trust"]),
        (&small["cycles"], &"checked against RTL".into())
    );
    assert_eq!(
        large["energy_basis"]["core"],
        run("ascon-hash:tuned --core ibex")["energy_basis"]["core"]
    );
    let cached = with("memory.program_bytes=262144 --set memory.instruction_cache.bytes=8192");
    assert!(figure(&cached, "/energy/memory") < figure(&large, "/energy/memory") / 2.0);
}

#[test]
fn a_profiles_rows_add_up_to_its_energy() {
    for program in ["ascon-hash:cr", "ascon-128-encrypt:unrolled-mmio"] {
        let profile = coresweep(&["profile", program, "--json"]).json();
        let total = figure(&profile, "/energy_nj");
        assert_eq!(total, figure(&run(program), "/energy_nj"));
        for table in ["functions", "addresses"] {
            let sum: f64 =
                profile[table].as_array().unwrap().iter().map(|it| figure(it, "/energy_nj")).sum();
            assert!((sum / total - 1.0).abs() < 1e-4, "{program} {table}: {sum} of {total}");
        }
    }
}

fn validation(script: &str) -> Command {
    let mut command = Command::new("python3");
    command
        .arg(project("results/validation/energy").join(script))
        .args(["--coresweep", env!("CARGO_BIN_EXE_coresweep")]);
    command
}

#[test]
#[ignore = "needs GCC for RISC-V, Python and CORESWEEP_SHARED"]
fn cores_agree_with_gate_level_simulation_of_other_programs() {
    tool_output(validation("cores.py").arg(shared_file("rtl/corpus")).arg("check"));
}

#[test]
#[ignore = "needs Python"]
fn extensions_agree_with_gate_level_simulation_of_their_verilog() {
    let table = String::from_utf8(tool_output(&mut validation("units.py"))).unwrap();
    let recorded = std::fs::read_to_string(project("results/validation/energy/units.tsv")).unwrap();
    assert!(table == recorded, "units.tsv is stale; units.py prints:\n{table}");
}

#[test]
fn no_one_draw_upsets_a_large_units_energy() {
    let unit = "unrolled-ascon:rounds_per_cycle=8,algorithm=128a,interface=registers";
    let per_byte = [992, 1008, 1024, 1040].map(|bytes| {
        let report = run(&format!(
            "ascon-128a-encrypt:unrolled-mmio --core cv32e40p --ext {unit} --length message={bytes}"
        ));
        figure(&report, "/energy/extensions") / f64::from(bytes)
    });
    assert!(per_byte.iter().all(|it| (it / per_byte[0] - 1.0).abs() < 0.05), "{per_byte:?}");
}

#[test]
#[ignore = "needs GCC for RISC-V"]
fn a_buffer_costs_the_same_memory_on_the_heap() {
    let folder = Folder::new();
    let [fixed, allocated] = ["buffer", "malloc(200000)"].map(|place| {
        let source = format!(
            "#include <stdlib.h>\nstatic char buffer[200000];
            int main(void) {{ volatile char *p = {place}; for (int i = 0; i < 200000; i += 5) p[i] = 1; }}"
        );
        folder.write("fill.c", source);
        figure(&folder.coresweep("run fill.c --core ibex --json").json(), "/energy/memory")
    });
    assert!((allocated / fixed - 1.0).abs() < 0.05, "{allocated} against {fixed}");
}

#[test]
fn a_sweep_prices_a_wrapper_only_where_the_port_carries_the_unit() {
    let folder = Folder::new();
    let body = "encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0); class mul(rs1, rs2); rd = rs1 ^ rs2;";
    folder.write(
        "unit.isa",
        format!("extension unit {{ insn \"go {{rd}}, {{rs1}}, {{rs2}}\" {{ {body} }} }}"),
    );
    let study = r#"format = 1
        cores = ["cv32e40x"]
        extensions = [["unit.isa"]]
        workloads = ["ascon-hash:tuned"]
        axes."timing.mul.extra" = ["", "3"]"#;
    folder.write("study.toml", study);
    assert_eq!(folder.coresweep("sweep study.toml --out out").status, 0);
    let results: Value =
        serde_json::from_slice(&std::fs::read(folder.path("out/results.json")).unwrap()).unwrap();
    for (point, extra) in ["", " --set timing.mul.extra=\"3\""].into_iter().enumerate() {
        let area = folder.coresweep(&format!("area unit.isa --core cv32e40x --json{extra}")).json();
        assert_eq!(area["needs_changed_core"], point == 1);
        assert_eq!(results["points"][point]["area_kge"], area["total_kge"]);
    }
}
