//! `cosim`: programs on the RTL of three cores, with the emitted unit behind each one's interface.

use std::process::Command;

use coresweep_testing::shared_file;
use serde_json::Value;

use crate::support::{Folder, Shell, coresweep, coresweep_in, project, tool_output};

/// Extensions, each with instructions of its own as a stream takes them.
type Added = &'static [(&'static str, &'static [&'static str])];

const ON_ALL: Added = &[
    ("example-mac:stages=2,custom=0", &["r 11,0,0,x0,{rs1},{rs2}", "r 11,1,0,{rd},x0,x0"]),
    (
        "example-crc32:bits_per_cycle=4,custom=0",
        &["r 11,4,0,x0,{rs1},x0", "r 11,4,1,x0,{rs1},x0", "r 11,4,2,{rd},x0,x0"],
    ),
    ("example-saturate:custom=0", &["r 11,3,0,{rd},{rs1},{rs2}", "r 11,3,3,{rd},{rs1},{rs2}"]),
    (
        "crates/cli/tests/interfaces/lengths.isa",
        &[
            "r 11,5,0,{rd},{rs1},{rs2}",
            "r 11,5,1,{rd},{rs1},{rs2}",
            "r 11,5,2,{rd},{rs1},{rs2}",
            "r 11,5,3,{rd},{rs1},{rs2}",
            "r 11,5,4,{rd},{rs1},{rs2}",
        ],
    ),
];
const ON_PCPI: Added = &[("xascon", &[]), ("zbkb", &[])];
const ON_CVXIF: Added = &[
    (
        "chimera-cr",
        &[
            "r4 0x4b,4,0,x0,{rs1},{rs2},{rs3}",
            "r4 0x4b,4,1,x0,x0,{rs2},x0",
            "r4 0x4b,4,2,{rd},{rs1},x0,x0",
        ],
    ),
    ("sha3-coprocessor", &["i 0x7b,1,x1,{address}", "s 0x7b,2,x0,{address}"]),
    (
        "crates/cli/tests/interfaces/accesses.isa",
        &[
            "i 0x2b,0,{rd},{address}",
            "i 0x2b,1,{rd},{address}",
            "i 0x2b,2,{rd},{address}",
            "i 0x2b,3,{rd},{address}",
            "r4 0x2b,4,0,{rd},{rs1},{rs2},{rs3}",
        ],
    ),
];

/// A core with one unit, so that one build of its RTL serves all programs.
struct Bench {
    folder: Folder,
    machine: Vec<String>,
    forms: Vec<String>,
}

fn compiler() -> Command {
    let mut gcc = Command::new("riscv64-unknown-elf-gcc");
    gcc.args(["-march=rv32im_zicsr_zifencei", "-mabi=ilp32", "-nostdlib", "-mno-relax"]);
    gcc
}

fn assert_agrees(report: &Value, what: &str) {
    assert_eq!(report["rtl"], report["model"], "{what}: {report:#}");
    assert!(report["agrees"] == true && report["rtl"]["exit_code"] == 0, "{what}: {report:#}");
    assert!(report["instructions"].as_u64() > Some(1000), "{what}: {report:#}");
}

impl Bench {
    fn new(interface: &str, added: &[Added]) -> Bench {
        let added = added.concat();
        let extensions = added.iter().map(|it| format!("--ext={}", it.0));
        let forms = added.iter().flat_map(|it| it.1).map(|it| format!("--add=.insn {it}"));
        let machine = extensions.chain([format!("--interface={interface}")]).collect();
        Bench { folder: Folder::new(), machine, forms: forms.collect() }
    }

    /// A random program in which added instructions meet every hazard.
    fn stream(&self, options: &[&str]) -> String {
        let script = project("results/validation/hazard_stream.py");
        let source =
            tool_output(Command::new("python3").arg(script).args(options).args(&self.forms));
        self.folder.write("stream.s", source);
        let (elf, common) = (self.folder.path("stream.elf"), shared_file("rtl/corpus/src/common"));
        let sources = [common.join("start.S"), self.folder.path("stream.s")];
        tool_output(
            compiler().arg("-T").arg(common.join("link.ld")).args(sources).arg("-o").arg(&elf),
        );
        elf.display().to_string()
    }

    fn run(&self, program: &str, settings: &[&str]) -> Value {
        let settings = Vec::from_iter(settings.iter().map(|it| format!("--set={it}")));
        let rest = self.machine.iter().chain(&settings).map(String::as_str);
        let finished =
            coresweep(&Vec::from_iter(["cosim", "--json", program].into_iter().chain(rest)));
        assert_eq!(finished.status, i32::from(finished.json()["agrees"] != true), "{finished:?}");
        finished.json()
    }

    fn agrees(&self, program: &str, [fetch, data]: [u32; 2]) -> Value {
        let waits = [format!("memory.fetch_wait={fetch}"), format!("memory.data_wait={data}")];
        let report = self.run(program, &waits.each_ref().map(String::as_str));
        assert_agrees(&report, &format!("{program} with {waits:?}"));
        report
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator, pip and the RISC-V compiler"]
fn shipped_extensions_run_behind_pcpi_as_we_count() {
    let bench = Bench::new("pcpi", &[ON_ALL, ON_PCPI]);
    let stream = bench.stream(&["201"]);
    for waits in [[0, 0], [1, 2], [3, 1]] {
        bench.agrees(&stream, waits);
    }
    let hashed = bench.agrees("ascon-hash:xascon-zbkb", [0, 0]);
    assert_eq!(hashed["rtl"]["outputs"]["digest"].as_str().unwrap().len(), 64);

    let slower = bench.run(&stream, &["timing.custom.cycles=5"]);
    assert!(slower["agrees"] == false && slower["first_difference"]["class"] == "custom");
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator, pip and the RISC-V compiler"]
fn shipped_extensions_run_behind_cvxif_as_we_count() {
    let bench = Bench::new("cvxif", &[ON_ALL, ON_CVXIF]);
    for (seed, data_wait) in [("202", 0), ("203", 1), ("204", 2), ("205", 3)] {
        // A trap or a fence kills the instruction behind it, which then runs again.
        let report = bench.agrees(&bench.stream(&[seed, "--machine-mode"]), [0, data_wait]);
        assert!(report["killed"].as_u64() > Some(0), "{report:#}");
    }
    for workload in ["ascon-hash:cr", "sha3-256:rv32-coprocessor"] {
        bench.agrees(workload, [0, 0]);
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator, pip and the RISC-V compiler"]
fn shipped_extensions_run_behind_the_cfu_bus_as_we_count() {
    let bench = Bench::new("cfu", &[ON_ALL]);
    for (seed, waits) in [("206", [0, 0]), ("207", [1, 2]), ("208", [2, 3]), ("209", [3, 1])] {
        bench.agrees(&bench.stream(&[seed, "--plain"]), waits);
    }
}

#[test]
#[ignore = "needs Verilator, pip and the RISC-V compiler"]
fn what_is_discovered_for_an_interface_runs_behind_it_as_we_count() {
    let folder = Folder::new();
    let source = project("crates/cli/tests/interfaces/kernel.c");
    tool_output(
        compiler().args(["-O2", "-ffreestanding"]).arg(source).arg("-o").arg(folder.path("k.elf")),
    );
    for name in ["pcpi", "cvxif", "cfu"] {
        let found =
            folder.coresweep(&format!("discover k.elf --interface {name} --out {name} --json"));
        assert!(found.json()["chosen"]["speedup"].as_f64() > Some(1.2), "{found:?}");
        let machine = format!("--interface {name} --ext {name}/discovered.isa");
        assert_agrees(
            &folder.coresweep(&format!("cosim {name}/k.elf {machine} --json")).json(),
            name,
        );
    }
}

#[test]
fn what_cannot_run_on_a_bench_is_explained() {
    let folder = Folder::new();
    folder.write("app.s", "_start: li a0, 0\nli a7, 93\necall");
    assert_eq!(folder.coresweep("asm app.s --core picorv32 -o app.elf").status, 0);
    folder.coresweep("cosim app.elf --interface pcpi").failed_with(&["no symbol `tohost`"]);
    folder.coresweep("cosim sha-256 --core ibex").failed_with(&["`ibex` has no interface"]);
    folder.coresweep("cosim ascon-hash:cr --core picorv32").failed_with(&["`cr.load`"]);
    coresweep_in(folder.path(""), &["cosim", "sha-256", "--interface=pcpi", "--rtl=no such"])
        .failed_with(&["no such/picorv32.v", "name a folder like"]);
}
