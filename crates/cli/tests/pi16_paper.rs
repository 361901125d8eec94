//! `reproduce pi-cipher`, and the reconfiguration formulas that it shows.

use serde_json::Value;

use crate::support::Folder;
use crate::support::Shell;

fn rows(more: &str) -> Vec<Value> {
    let printed = Folder::new().coresweep(format!("reproduce pi-cipher --json {more}").trim());
    printed.json().as_array().unwrap().clone()
}

fn derived(rows: &[Value], name: &str) -> f64 {
    let mut all = rows.iter().flat_map(|row| row["derived"].as_array().unwrap());
    all.find(|it| it["name"] == name).unwrap()["value"].as_f64().unwrap()
}

#[test]
fn the_cycles_are_exact_and_the_fitted_ones_say_so() {
    let rows = rows("");
    assert_eq!(rows.len(), 29);
    let cycles = rows.iter().filter(|row| row["unit"] == "cycles");
    let cycles: Vec<_> = cycles.map(|it| (it["ours"].as_f64(), it["basis"].as_str())).collect();
    let (simulated, calibrated) = ("simulated", "calibrated");
    let expected =
        [(4, simulated), (7, simulated), (1, simulated), (675, calibrated), (2165, calibrated)];
    assert_eq!(cycles, expected.map(|(ours, basis)| (Some(ours.into()), Some(basis))));

    // The printed 4.34 is pointed out, and not matched.
    let engine = rows.iter().find(|row| row["published"] == 4.34).unwrap();
    assert!((engine["ours"].as_f64().unwrap() - 3.70).abs() < 0.005 && engine["error"].is_string());
    assert_eq!(derived(&rows, "key_and_pmn_us"), 128.0 * 230.0);
    assert_eq!(derived(&rows, "key_us"), 96.0 * 230.0);
}

#[test]
fn the_reconfiguration_formulas_follow_the_users_constants() {
    let rows = rows("--set key_tluts=74 --set controller_speedup=37");
    assert!((derived(&rows, "key_us") - 460.0).abs() < 1e-9);

    // The first use of a key at which 1087 slices and the wait beat 1114 slices.
    let gains = |messages: f64| (messages * 8.66 + 460.0) * 1087.0 < messages * 8.66 * 1114.0;
    let messages = derived(&rows, "break_even");
    assert!(gains(messages) && !gains(messages - 1.0), "{messages}");
}

#[test]
fn the_formulas_are_shown_and_labelled() {
    let printed = Folder::new().coresweep("reproduce pi-cipher --set pmn_tluts=8").stdout;
    for part in ["neither published nor simulated", "key_us = key_tluts * tlut_us", "pmn_tluts=8"] {
        assert!(printed.contains(part), "no {part} in {printed}");
    }
}

#[test]
fn a_wrong_constant_is_explained() {
    let set = |what| Folder::new().coresweep(&format!("reproduce pi-cipher --set {what}"));
    set("key_tlut=1").failed_with(&["no constant `key_tlut`", "did you mean `key_tluts`?"]);
    set("key_tluts=many").failed_with(&["`key_tluts` cannot be `many`"]);
    set("controller_speedup=0").failed_with(&["no finite value", "paper.toml"]);
}
