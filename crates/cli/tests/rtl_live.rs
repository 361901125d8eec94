//! Programs that are built now, and run both on a core's RTL and on its model.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::{NamedTempFile, TempDir, tempdir};

use crate::support::{coresweep, project, tool_output};
use coresweep_jit::{Native, Tuning};
use coresweep_sim::{Options, Sim};
use coresweep_testing::{load, machine, shared_file};

/// Wait states for fetches and for data: each value that the cores' files vouch for.
const WAITS: [(u32, u32); 5] = [(0, 0), (0, 3), (1, 2), (2, 0), (3, 1)];

fn output_of(command: &mut Command) -> String {
    String::from_utf8(tool_output(command)).unwrap()
}

fn link(sources: &[&Path], elf: &Path) {
    let stem = elf.file_stem().unwrap().to_string_lossy();
    let architecture = if stem.contains("zfinx") { "rv32im_zfinx" } else { "rv32imf" };
    output_of(
        Command::new("riscv64-unknown-elf-gcc")
            .arg(format!("-march={architecture}_zicsr_zifencei"))
            .args(["-mabi=ilp32", "-nostdlib", "-Wl,-n", "-T"])
            .arg(shared_file("rtl/corpus/src/common/link.ld"))
            .args(sources)
            .arg("-o")
            .arg(elf),
    );
}

/// Builds the routine that a script prints into a program that measures it.
fn generate(folder: &TempDir, script: PathBuf, arguments: &[&str]) -> PathBuf {
    let source = folder.path().join(arguments.concat()).with_extension("s");
    fs::write(&source, output_of(Command::new("python3").arg(script).args(arguments))).unwrap();
    let elf = source.with_extension("elf");
    link(&[&shared_file("rtl/corpus/src/common/start.S"), &source], &elf);
    elf
}

/// None of these seeds is in the corpus.
fn new_streams(folder: &TempDir, machine_mode: bool) -> Vec<PathBuf> {
    let ordinary = || shared_file("rtl/corpus/src/gen_stream.py");
    let dense = || project("results/validation/hazard_stream.py");
    let mut streams = vec![
        generate(folder, ordinary(), &["rv32imc", "101"]),
        generate(folder, dense(), &["102"]),
    ];
    if machine_mode {
        streams.push(generate(folder, ordinary(), &["rv32imc-misaligned", "103"]));
        streams.push(generate(folder, dense(), &["104", "--machine-mode"]));
    }
    streams
}

/// A core's RTL with the script that runs it, and its model.
struct Pair<'a> {
    script: PathBuf,
    /// The script's words from `--core` on.
    rtl: &'a str,
    /// The core, and then any extensions.
    model: &'a str,
}

impl Pair<'_> {
    fn shipped(core: &str) -> Pair<'_> {
        Pair { script: shared_file("rtl/rtl-cycles"), rtl: core, model: core }
    }

    /// What the program prints on the RTL, and on the model. The RTL leaves its trace in a file.
    fn outputs(&self, elf: &Path, (fetch, data): (u32, u32), trace: &Path) -> [String; 2] {
        let waits = [format!("--iwait={fetch}"), format!("--dwait={data}")];
        let mut rtl = Command::new("python3");
        rtl.arg(&self.script)
            .arg("--core")
            .args(self.rtl.split(' '))
            .args(waits)
            .arg("--trace")
            .args([trace, elf]);
        let words = format!("{} memory.fetch_wait={fetch} memory.data_wait={data}", self.model);
        let (machine, program) = (machine(&words), load(elf.into()));
        let start = || Sim::new(&machine, &program, Options::default()).unwrap();
        let (mut sim, mut native) = (start(), Native::with_tuning(start(), Tuning::EAGER));
        assert_eq!(format!("{:?}", native.run(10_000_000)), format!("{:?}", sim.run(10_000_000)));
        assert_eq!(
            (native.sim().tally(), native.sim().host().output()),
            (sim.tally(), sim.host().output())
        );
        [output_of(&mut rtl), String::from_utf8_lossy(sim.host().output()).into_owned()]
    }

    fn assert_same_cycles(&self, elf: &Path, waits: (u32, u32)) {
        let trace = NamedTempFile::new().unwrap();
        let [rtl, model] = self.outputs(elf, waits, trace.path());
        assert!(rtl.starts_with("cycles="), "{rtl}");
        assert_eq!(model, rtl, "{} on {} with {waits:?} wait states", elf.display(), self.model);

        let machine = format!("--core={}", self.model.replace(' ', " --ext="));
        let each_instruction = coresweep(
            &[
                &[
                    "compare",
                    elf.to_str().unwrap(),
                    &format!("--set=memory.fetch_wait={}", waits.0),
                    &format!("--set=memory.data_wait={}", waits.1),
                    &format!("--rtl-trace={}", trace.path().display()),
                ][..],
                &Vec::from_iter(machine.split(' ')),
            ]
            .concat(),
        );
        assert_eq!(each_instruction.status, 0, "{waits:?}: {}", each_instruction.stdout);
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn new_streams_take_the_cycles_of_the_rtl() {
    let folder = tempdir().unwrap();
    for core in ["cv32e40p", "ibex", "ibex-maxperf", "picorv32"] {
        for elf in new_streams(&folder, core != "picorv32") {
            WAITS.iter().for_each(|&waits| Pair::shipped(core).assert_same_cycles(&elf, waits));
        }
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn floating_point_takes_the_cycles_of_the_rtl() {
    let (folder, script) = (tempdir().unwrap(), || project("results/validation/hazard_stream.py"));
    for (name, addmul, others) in
        [("rv32f", 0, 0), ("rv32f", 1, 1), ("rv32f", 2, 2), ("zfinx", 2, 1)]
    {
        let in_x = if name == "zfinx" { " --param=ZFINX=1" } else { "" };
        let rtl = &format!(
            "cv32e40p --param=FPU=1 --param=FPU_ADDMUL_LAT={addmul} --param=FPU_OTHERS_LAT={others}{in_x}"
        );
        let model = &format!("cv32e40p {name}:addmul_latency={addmul},others_latency={others}");
        let pair = Pair { script: shared_file("rtl/rtl-cycles"), rtl, model };
        let elf = generate(&folder, script(), &["107", "--machine-mode", "--float", name]);
        WAITS.iter().for_each(|&waits| pair.assert_same_cycles(&elf, waits));

        let elf = generate(&folder, script(), &["108", "--interrupts", "--float", name]);
        let outputs = pair.outputs(&elf, (0, 0), &folder.path().join("trace"));
        let [rtl, ours] = outputs.map(|it| it.split_once(' ').unwrap().1.to_owned());
        assert_eq!(ours, rtl, "{model}");
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn the_worked_example_matches_another_configuration_of_picorv32() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("tb")).unwrap();
    for file in ["rtl-cycles", "tb/tb.cpp", "tb/ports.svh", "tb/picorv32.sv"] {
        let text = fs::read_to_string(shared_file("rtl").join(file)).unwrap();
        let text = text.replace(".BARREL_SHIFTER(1)", ".BARREL_SHIFTER(0)");
        let text = text.replace(".ENABLE_FAST_MUL(0)", ".ENABLE_FAST_MUL(1)");
        fs::write(folder.path().join(file), text).unwrap();
    }
    // Tests start at the root of the project.
    let model = "docs/examples/picorv32-fast.toml";
    let pair = Pair { script: folder.path().join("rtl-cycles"), rtl: "picorv32", model };

    for elf in new_streams(&folder, false) {
        WAITS.iter().for_each(|&waits| pair.assert_same_cycles(&elf, waits));
    }
    let table = fs::read_to_string(shared_file("rtl/corpus/expected.tsv")).unwrap();
    let programs: Vec<_> = table.lines().filter_map(|row| row.split_once("\tpicorv32\t")).collect();
    assert_eq!(programs.len(), 63);
    for (name, _) in programs {
        pair.assert_same_cycles(&shared_file(&format!("rtl/corpus/elf/{name}.elf")), (0, 0));
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn csrs_traps_and_counters_behave_as_in_the_rtl() {
    let folder = tempdir().unwrap();
    let elf = folder.path().join("probe.elf");
    link(&[&project("results/validation/csr_probe.S")], &elf);
    // The CSRs that docs/validation/accuracy.md lists as not modelled. Each must really differ.
    let cases: [(&str, &[u32]); 3] =
        [("cv32e40p", &[]), ("ibex", &[0x7c0, 0x7c1]), ("ibex-maxperf", &[0x7c0, 0x7c1])];
    for (core, not_modelled) in cases {
        let [rtl, model] = Pair::shipped(core).outputs(&elf, (0, 0), &folder.path().join("trace"));
        let is_listed =
            |line: &&str| not_modelled.iter().any(|it| line[..8] == format!("{it:08x}"));
        let (listed, expected): (Vec<&str>, Vec<&str>) = rtl.lines().partition(is_listed);
        let ours: Vec<&str> = model.lines().filter(|line| !is_listed(line)).collect();
        assert!(listed.iter().all(|line| !model.contains(line)), "{core}");
        ours.iter().zip(&expected).for_each(|(ours, rtl)| assert_eq!(ours, rtl, "{core}"));
        assert!(ours.len() == expected.len() && ours.len() > 100, "{core}");
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn interrupts_and_sleep_take_the_cycles_of_the_rtl() {
    let folder = tempdir().unwrap();
    let elf =
        generate(&folder, project("results/validation/hazard_stream.py"), &["105", "--interrupts"]);
    for core in ["cv32e40p", "ibex", "ibex-maxperf"] {
        let outputs = |elf: &Path, waits| {
            Pair::shipped(core).outputs(elf, waits, &folder.path().join("trace"))
        };
        for waits in WAITS {
            // Its check is the time that it took, plus each address that was interrupted.
            let [rtl, model] =
                outputs(&elf, waits).map(|it| it.split_once(' ').unwrap().1.to_owned());
            assert_eq!(model, rtl, "{core} with {waits:?} wait states");
        }
        let [rtl, model] = outputs(&shared_file("rtl/probes/irq.elf"), (0, 0));
        assert_eq!(model, rtl, "{core}");
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn the_event_counter_counts_as_in_the_rtl() {
    let folder = tempdir().unwrap();
    for events in [0x1, 0x2, 0x20, 0x1e0, 0x200, 0x400] {
        let arguments = ["106", "--machine-mode", "--events", &events.to_string()];
        let elf = generate(&folder, project("results/validation/hazard_stream.py"), &arguments);
        Pair::shipped("cv32e40p").assert_same_cycles(&elf, (1, 0));
    }
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn xcv_gives_the_results_and_the_cycles_of_the_rtl() {
    let folder = tempdir().unwrap();
    let pair =
        Pair { rtl: "cv32e40p --param COREV_PULP=1", model: "cv32e40p xcv", ..Pair::shipped("") };
    let stream =
        |arguments| generate(&folder, project("results/validation/xcv_stream.py"), arguments);
    for (seed, waits) in [(&["107"][..], (0, 0)), (&["108"], (1, 2)), (&["109"], (3, 1))] {
        pair.assert_same_cycles(&stream(seed), waits);
    }
    let interrupted =
        pair.outputs(&stream(&["110", "--interrupts"]), (0, 0), &folder.path().join("trace"));
    assert_eq!(interrupted[0], interrupted[1]);
}

#[test]
#[ignore = "needs CORESWEEP_SHARED, Verilator and the RISC-V compiler"]
fn pmp_denies_what_the_rtl_of_ibex_does() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("tb")).unwrap();
    for file in ["rtl-cycles", "tb/tb.cpp", "tb/ports.svh", "tb/ibex.sv"] {
        let text = fs::read_to_string(shared_file("rtl").join(file)).unwrap();
        let text = text.replace(".ICache(0)", ".ICache(0), .PMPEnable(1), .PMPNumRegions(16)");
        fs::write(folder.path().join(file), text).unwrap();
    }
    let pair = Pair { script: folder.path().join("rtl-cycles"), rtl: "ibex", model: "ibex pmp" };
    let elf = folder.path().join("probe.elf");
    link(
        &[
            &shared_file("rtl/corpus/src/common/start.S"),
            &project("results/validation/pmp_probe.S"),
        ],
        &elf,
    );
    let [rtl, model] = pair.outputs(&elf, (0, 0), &folder.path().join("trace"));
    // Ibex flushes its pipeline for a write to PMP, and a denied access traps late.
    let without_cycles = |it: &str| {
        let (tries, counts) = it.split_once("cycles=").unwrap();
        format!("{tries}{}", counts.split_once(' ').unwrap().1)
    };
    assert_eq!(without_cycles(&model), without_cycles(&rtl));
    assert!(['-', '1', '5', '7'].iter().all(|&it| rtl.matches(it).count() > 200));
}
