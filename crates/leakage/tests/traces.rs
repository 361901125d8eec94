//! The samples of programs that are small enough to count their switching.

use coresweep_testing::{Folder, files};
use serde_json::{Value, json};

use coresweep_leakage::{Assessment, Experiment, Model, Order, Settings};
use coresweep_testing::secret::{WORKLOAD, dependences, edit, own};
use coresweep_workload::{RunOptions, Workload};

fn assessment(folder: &Folder, settings: Settings) -> Assessment {
    let workload = Workload::load(&files(), folder.path("").to_str().unwrap(), None).unwrap();
    let (machine, options) = (folder.machine("cv32e40p unit.isa"), RunOptions::default());
    let experiment =
        Experiment::new(&workload, &machine, &options, Settings { traces: 400, ..settings });
    experiment.unwrap().assess(&|_| {}).unwrap()
}

fn assess(folder: &Folder) -> Value {
    json!(assessment(folder, Settings::default()))
}

/// The fixed class's trace, without noise.
fn samples(folder: &Folder, model: Model) -> Vec<f64> {
    let [fixed, _] =
        assessment(folder, Settings { noise: 0.0, model, ..Settings::default() }).means;
    fixed
}

#[test]
fn a_detached_unit_switches_tick_by_tick_beside_the_core() {
    // 15 is latched; `t0` takes 7; `a` takes 15; and after the window, `b` takes 1.
    let folder = own("nop", "spread a0; li t0, 7; li t1, 3");
    assert_eq!(samples(&folder, Model::Distance), [4.0, 3.0, 4.0 + 2.0, 1.0]);
    let weights = samples(&folder, Model::Weight);
    assert_eq!(Vec::from_iter(weights.iter().map(|it| it - weights[0])), [0.0, 3.0, 9.0, 10.0]);

    // The core is at another instruction when the unit leaks for the second time.
    let leaks = &assess(&folder)["leaking_instructions"];
    assert_eq!(leaks.as_array().unwrap().len(), 1);
    assert_eq!(
        [&leaks[0]["instruction"], &leaks[0]["leaking_samples"]],
        [&json!("spread a0"), &json!(2)]
    );
}

#[test]
fn a_unit_is_seen_however_it_was_started() {
    let before_the_window = own("spread a0", "nop; nop; nop");
    assert_eq!(samples(&before_the_window, Model::Distance), [0.0, 4.0, 1.0]);
    let after_a_wait = own("spread zero", "spread a0");
    assert_eq!(samples(&after_a_wait, Model::Distance), [0.0, 1.0, 1.0, 3.0, 0.0, 3.0, 0.0]);
    // The caller keeps 15 and the function 0x10e; then `t0` takes 14.
    assert_eq!(samples(&own("nop", "nest t0, a0"), Model::Distance), [8.0, 3.0]);
    assert_eq!(
        samples(&own("li t0, 0x42000000; nop", "sw a0, 0(t0)"), Model::Distance),
        [4.0, 4.0]
    );
}

#[test]
fn every_trace_starts_from_the_same_memory_and_clock() {
    let counts = own("csrwi 0x320, 0", "lw t0, 12(s0); rdcycle t1; addi t0, t0, 1; sw t0, 12(s0)");
    let report = json!(assessment(
        &counts,
        Settings { noise: 0.0, order: Order::Second, ..Settings::default() }
    ));
    assert_eq!(report["max_t_by_order"], json!([0.0, 0.0]));
    assert_eq!(samples(&counts, Model::Distance)[0], 0.0, "an earlier trace's count was loaded");
}

#[test]
fn shares_that_meet_in_a_register_leak_at_first_order() {
    for (second, leaks) in [("t1", false), ("t0", true)] {
        let folder = own("nop", &format!("lw t0, 0(s0); lw {second}, 4(s0)"));
        folder.write("workload.toml", format!("{WORKLOAD}shares = 2"));
        assert_eq!(assess(&folder)["leaks"], leaks);
    }
}

#[test]
fn only_the_secret_makes_a_program_not_constant_time() {
    for masks in ["draw t0", "lw t0, 8(s0)"] {
        let delay = own(masks, "andi t0, t0, 1; beqz t0, 1f; div t1, s0, s0; 1: nop");
        let report = assess(&delay);
        assert_ne!(report["window_cycles"][0], report["window_cycles"][1]);
        assert_eq!(report["constant_time"], true);
    }
    assert_eq!(dependences(&assess(&own("nop", "divu t0, s0, a0"))), ["cycles divu"]);
    assert_eq!(dependences(&assess(&own("nop", "dawdle a0"))), ["cycles dawdle"]);
}

#[test]
fn every_visit_to_the_window_is_sampled() {
    // Only the second visit has the key in `a2`.
    let twice = own("li s1, 2; li a2, 0", "mv a1, a2");
    edit(&twice, "close:", "close: mv a2, a0; addi s1, s1, -1; bnez s1, open;");
    assert_eq!(samples(&twice, Model::Distance), [0.0, 3.0]);
    let weights = samples(&twice, Model::Weight);
    assert_eq!(weights[1] - weights[0], 6.0);
    assert_eq!(assess(&twice)["first_leak"]["cycle"], 1);
}

#[test]
fn public_bytes_are_no_leak() {
    let folder = own("nop", "lbu a1, 1(s0)");
    assert_eq!(assess(&folder)["leaks"], true);
    folder.write(
        "workload.toml",
        WORKLOAD.replace("secret = true", "secret = true\npublic = [{ start = 1, bytes = 1 }]"),
    );
    assert_eq!(assess(&folder)["leaks"], false);
}
