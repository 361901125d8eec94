//! A unit's own cycles, its staging registers, and parameters that are fitted to a paper.

use crate::support::Folder;
use crate::support::Shell;

const UNIT: &str = include_str!("../../jit/tests/designs/sum.isa");

fn folder(program: &str) -> Folder {
    let folder = Folder::new();
    folder.write("sum.isa", UNIT);
    folder.write("app.s", program);
    let assembled = folder.coresweep("asm app.s --core ibex --ext sum.isa -o app.elf");
    assert_eq!(assembled.status, 0, "{assembled:?}");
    folder
}

#[test]
fn an_extension_of_the_core_itself_is_no_unit() {
    let report = crate::support::coresweep(&["run", "ascon-hash", "--core", "rv32", "--json"]);
    assert_eq!(report.json()["unit_cycles"], 0);
}

#[test]
fn staging_registers_are_an_item_of_their_own() {
    let folder = folder("nop");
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
