//! What each part of a study file does.

use std::process::Command;

use super::{Desk, Row, STUDY, assert_has, number, select};

fn with_keys(keys: &str) -> String {
    STUDY.replace("[axes]", &format!("{keys}\n[axes]"))
}

#[test]
fn an_extensions_axis_multiplies_only_its_own_points() {
    let desk = Desk::with_study(STUDY);
    let dry = desk.succeed("sweep s.toml --dry-run");
    assert_has(&dry.stdout, &["20 points on 6 machines, for 1 front"]);
    assert_has(&desk.succeed("check s.toml").stdout, &["a study of 20 points"]);
    assert!(!desk.path.join("coresweep-out").exists());

    let (rows, _) = desk.sweep();
    assert_eq!(select(&rows, "extensions= chimera-cr.rounds_per_cycle= status=ok").len(), 4);
    assert_eq!(select(&rows, "extensions=chimera-cr status=ok checked=true").len(), 16);
    let costs = |row: &Row| ["time_ns", "code_bytes", "area_kge"].map(|it| number(row, it));
    for row in &rows {
        let beats =
            |other: [f64; 3]| other != costs(row) && (0..3).all(|i| other[i] <= costs(row)[i]);
        assert_eq!(row["pareto"] == "false", rows.iter().map(costs).any(beats), "{row:?}");
    }
    let [baseline] = select(&rows, "baseline=true")[..] else {
        panic!("one front has one baseline")
    };
    assert_eq!([&baseline["variant"], &baseline["extensions"]], ["tuned", ""]);
}

#[test]
fn a_points_command_gives_its_figures_again() {
    let desk = Desk::with_study(&format!("{STUDY}\"input.message\" = 100"));
    desk.sweep();
    let results: serde_json::Value = serde_json::from_str(&desk.read("out/results.json")).unwrap();
    let point = results["points"].as_array().unwrap().last().unwrap();
    let command = point["command"].as_str().unwrap().strip_prefix("coresweep ").unwrap();
    let again = desk.succeed(&format!("{command} --json")).json();
    for figure in ["cycles", "instructions", "code_bytes"] {
        assert_eq!(again[figure], point[figure], "{figure}");
    }
    assert!(
        (again["area_kge"].as_f64().unwrap() - point["area_kge"].as_f64().unwrap()).abs() < 0.001
    );
}

#[test]
fn conditions_and_input_sizes_have_fronts_of_their_own() {
    let study = with_keys(r#"conditions = ["memory.data_wait"]"#);
    let desk =
        Desk::with_study(&format!("{study}input.message = {{ from = 16, to = 64, times = 4 }}"));
    let (rows, _) = desk.sweep();
    let baselines = select(&rows, "baseline=true");
    assert_eq!(baselines.len(), 4);
    assert_eq!(baselines[3]["front"], "ascon-hash, memory.data_wait=1, input.message=64");
    assert!(number(baselines[1], "cycles") > 1.5 * number(baselines[0], "cycles"));
    assert!(!select(&rows, "memory.data_wait=1 input.message=64 pareto=true").is_empty());
}

#[test]
fn exclusions_limits_objectives_and_a_baseline_shape_the_front() {
    let keys = r#"objectives = ["cycles"]
        exclude = [{ extension = "chimera-cr", variant = ["original", "tuned"] }, { memory.data_wait = 1 }]
        baseline = { variant = "cr" }"#;
    let (rows, _) = Desk::with_study(&with_keys(keys)).sweep();
    assert_eq!(rows.len(), 6);
    assert_eq!(select(&rows, "baseline=true")[0]["variant"], "cr");
    assert!(number(&rows[0], "speedup") < 0.5 && number(&rows[0], "added_kge") < 0.0);
    assert!(select(&rows, "pareto=true").iter().all(|row| row["variant"] == "cr-tuned"));

    let (rows, swept) =
        Desk::with_study(&with_keys(&format!("{keys}\nlimits.area_kge = 41"))).sweep();
    assert_eq!(select(&rows, "status=ok within_limits=false pareto=false").len(), 4);
    assert_eq!(select(&rows, "pareto=true")[0]["variant"], "tuned");
    assert_has(&swept.stdout, &["4 points past them"]);
}

#[test]
fn the_speed_up_that_is_shown_is_in_time_if_the_objective_is() {
    let study = with_keys("objectives = ['time_ns', 'code_bytes']").replace("[1, 2]", "12");
    let (rows, swept) = Desk::with_study(&study).sweep();
    let baseline = select(&rows, "baseline=true")[0];
    let slowed = select(&rows, "slows_core=true pareto=true")[0];
    for (speedup, figure) in [("speedup", "cycles"), ("time_speedup", "time_ns")] {
        let ratio = number(baseline, figure) / number(slowed, figure);
        assert!((number(slowed, speedup) - ratio).abs() < 0.001, "{speedup}");
    }
    let shown = format!("{:.2}×", number(slowed, "time_speedup"));
    assert_has(&swept.stdout, &["Time Speed-up", "(ns) (time)", &shown]);
}

#[test]
fn papers_are_listed_and_their_json_has_their_other_errors() {
    let desk = Desk::with_study("");
    assert_has(&desk.succeed("list papers").stdout, &["chimera Dolmeta"]);
    let rows = desk.succeed("reproduce pi-cipher --json").json();
    assert_has(rows[0]["other_errors"][0].as_str().unwrap(), &["backward loop"]);
    assert_eq!(rows[1]["other_errors"], serde_json::json!([]));
}

#[test]
fn a_synthesised_area_settles_a_close_call() {
    let study = r#"format = 1
        cores = ["cv32e40p"]
        extensions = [["xascon"], ["copy/xascon.isa"]]
        workloads = ["ascon-hash:xascon"]
    "#;
    let desk = Desk::with_study(study);
    desk.copy("isa-specs/extensions/xascon.isa", "copy/xascon.isa");
    assert_has(&desk.sweep().1.stdout, &["too close to call"]);

    let supplied = r#"synthesised = [
        { machine.extension = "xascon", added_kge = 1.5 },
        { machine.extension = "copy/xascon.isa", area_kge = 41.7, source = "a 28 nm library" },
    ]"#;
    desk.write("s.toml", format!("{study}{supplied}"));
    let (rows, swept) = desk.sweep();
    assert!(!swept.stdout.contains("too close"));
    let areas = rows.iter().map(|row| [&row["area_kge"], &row["pareto"]]);
    assert_eq!(Vec::from_iter(areas), [["41.8", "false"], ["41.7", "true"]]);
    assert_eq!(rows[1]["area_trust"], "supplied by the study");
}

#[test]
fn wrong_endless_and_impossible_points_are_listed_and_kept_off_the_front() {
    let study = r#"format = 1
        cores = ["cv32e40p"]
        workloads = ["hash/"]
        max_cycles = 40_000
        axes."memory.data_wait" = [0, 1000, -1]
    "#;
    let desk = Desk::with_study(study);
    desk.copy("workloads/ascon/elf/hash-original.elf", "hash/right.elf");
    desk.copy("workloads/ascon/elf/hasha-tuned.elf", "hash/wrong.elf");
    let shared =
        std::fs::read_to_string(super::project("workloads/ascon/shared/hash.toml")).unwrap();
    let digest = "2a4f6f2b6b3ec2a6c47ba08d18c8ea561b493c13ccb35803fa8b9fb00a0f1f35";
    let job = format!("format = 1\n{shared}expected = '{digest}'\n");
    let variants = "[variants]\noriginal.program = 'right.elf'\nshortcut.program = 'wrong.elf'\n\
                    unit = { program = 'wrong.elf', extensions = ['xascon'] }\n";
    desk.write("hash/workload.toml", format!("{job}{variants}"));

    let (rows, swept) = desk.sweep();
    let statuses =
        ["ok", "wrong_output", "cycle_limit", "cycle_limit", "invalid_machine", "invalid_machine"];
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["status"])), statuses);
    assert_eq!(rows[0]["pareto"], "true");
    assert_eq!(select(&rows, "pareto=false cycles=").len(), 5);
    assert!(rows[1..].iter().all(|row| !row["cause"].is_empty()));
    assert_has(&swept.stdout, &["5 failed", "shortcut on cv32e40p data_wait=0: wrong_output"]);

    assert_has(&swept.stdout, &["variants that no machine here can run: unit"]);

    desk.write("s.toml", study.replace("40_000", "100"));
    assert_has(&desk.refusal("sweep s.toml --out out"), &["every point failed"]);
}

#[test]
fn a_study_saved_on_windows_or_swept_from_elsewhere_gives_the_same_results() {
    let desk = Desk::with_study(STUDY);
    desk.sweep();
    let retyped = STUDY.replace("cv32e40p", "CV32E40P").replace("ascon-hash:", "Ascon-Hash:");
    desk.write(
        "elsewhere/s.toml",
        format!("\u{feff}{}", retyped.replace('\n', "\r\n").replace(" = ", "\t=\t")),
    );
    desk.succeed("sweep elsewhere/s.toml --out again");
    desk.assert_same_results("out", "again");
}

#[test]
#[ignore = "needs git"]
fn the_usual_folder_does_not_dirty_a_checkout() {
    let desk = Desk::with_study(STUDY);
    let git =
        |arguments: &[&str]| Command::new("git").args(arguments).current_dir(&desk.path).output();
    git(&["init"]).unwrap();
    desk.succeed("sweep s.toml");
    assert!(desk.path.join("coresweep-out/s/pareto.png").exists());
    assert_eq!(git(&["status", "--porcelain"]).unwrap().stdout, b"?? s.toml\n");
}

#[test]
fn the_manuals_study_and_paper_work() {
    let example = |page: &str| {
        let page = std::fs::read_to_string(super::project(page)).unwrap();
        crate::support::example(&page).to_owned()
    };
    let desk = Desk::with_study(&example("docs/reference/studies.md"));
    assert_has(&desk.succeed("sweep s.toml --dry-run").stdout, &["18 machines, for 12 fronts"]);
    desk.write("p.toml", example("docs/reference/papers.md"));
    assert_has(&desk.succeed("reproduce p.toml").stdout, &["2 of 2 figures within tolerance"]);
}
