//! The emitted Verilog and its test bench, under Verilator's lint, Icarus and Yosys.

use std::process::Command;

use crate::support::project;

#[test]
#[ignore = "needs Yosys, Python and CORESWEEP_SHARED"]
fn estimates_agree_with_synthesis_of_the_emitted_verilog() {
    let shared = std::env::var("CORESWEEP_SHARED").expect("CORESWEEP_SHARED is not set");
    let output = Command::new("python3")
        .arg(project("results/validation/compare_area.py"))
        .arg("--check")
        .arg(project("results/validation/area.tsv"))
        .args([
            "--coresweep",
            env!("CARGO_BIN_EXE_coresweep"),
            &format!("{shared}/area/synth-area"),
        ])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
}
