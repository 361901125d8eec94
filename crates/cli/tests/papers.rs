//! Our figures beside the papers'.

use std::collections::HashMap;

use serde_json::Value;

use crate::support::{coresweep, coresweep_in};

fn rows(arguments: &[&str]) -> Vec<Value> {
    coresweep(arguments).json().as_array().unwrap().clone()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn assert_within(percent: f64, ours: f64, published: f64, row: &Value) {
    assert!((ours / published - 1.0).abs() * 100.0 <= percent, "{ours} for {published}: {row}");
}

#[test]
fn every_figure_with_a_tolerance_meets_it() {
    let missed =
        rows(&["reproduce", "--json"]).into_iter().filter(|it| it["within_tolerance"] == false);
    assert_eq!(missed.collect::<Vec<_>>(), [] as [Value; 0]);
}

/// The tolerances stand here as well, so that the paper's file cannot loosen them unseen.
#[test]
fn chimera_is_reproduced() {
    let rows = rows(&["reproduce", "chimera", "--json"]);
    let of = |metric: &'static str| rows.iter().filter(move |row| row["metric"] == metric);
    let counts = [("cycles", 30, 10.0), ("speedup", 20, 12.0), ("throughput", 11, 12.0)];
    for (metric, count, percent) in counts.into_iter().chain([("throughput_per_area", 11, 12.0)]) {
        let simulated: Vec<&Value> = of(metric).filter(|row| row["basis"] == "simulated").collect();
        assert_eq!(simulated.len(), count, "{metric}");
        for row in simulated {
            let published = row["corrected"].as_f64().unwrap_or(number(&row["published"]));
            assert_within(percent, number(&row["ours"]), published, row);
        }
    }
    for workload in of("cycles").filter(|row| row["table"] == "II").collect::<Vec<_>>().chunks(3) {
        let [original, cr, bru] = [0, 1, 2].map(|design| number(&workload[design]["ours"]));
        assert!(cr < bru && bru < original, "{workload:?}");
    }

    let hashes = |row: &&Value| !row["workload"].as_str().unwrap().contains('8');
    let savings: Vec<&Value> =
        of("code_size").filter(hashes).filter(|it| it["design"] != "original").collect();
    assert_eq!(savings.len(), 8);
    for row in savings {
        assert_within(
            10.0,
            number(&row["compared"]["ours"]),
            number(&row["compared"]["published"]),
            row,
        );
    }

    // The corrected throughputs are what the paper's own cycles give.
    for row in of("throughput") {
        let same = |it: &&Value| it["design"] == row["design"] && it["workload"] == row["workload"];
        let cycles = number(&of("cycles").find(same).unwrap()["published"]);
        let bits = if hashes(&row) { 256.0 } else { 1024.0 };
        let published = row["corrected"].as_f64().unwrap_or(number(&row["published"]));
        assert_within(1.0, bits * 50.0 / cycles, published, row);
    }

    for design in ["cr", "bru"] {
        let row = of("asic_area").find(|row| row["design"] == design).unwrap();
        let area = coresweep(&["area", "--ext", &format!("chimera-{design}"), "--json"]).json();
        assert_eq!(
            number(&row["ours"]),
            number(&area["extension_kge"]) + number(&area["interface_kge"])
        );
        assert_eq!(row["basis"], "estimated");
    }
}

#[test]
#[ignore = "needs the papers' figures in CORESWEEP_SHARED"]
fn every_published_figure_is_copied_as_printed() {
    let shared = std::path::PathBuf::from(std::env::var_os("CORESWEEP_SHARED").unwrap());
    let table = std::fs::read_to_string(shared.join("papers/published.tsv")).unwrap();
    let lines = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let mut printed: HashMap<_, _> =
        lines.map(|it| (it[..5].join(" "), (it[5].parse().unwrap(), it[6]))).collect();
    for row in rows(&["reproduce", "--json"]) {
        let key =
            ["paper", "table", "design", "workload", "metric"].map(|it| row[it].as_str().unwrap());
        let copied = (number(&row["published"]), row["unit"].as_str().unwrap());
        assert_eq!(printed.remove(&key.join(" ")), Some(copied), "{key:?}");
    }
    assert!(printed.is_empty(), "`reproduce` lacks {:?}", printed.keys());
}

#[test]
fn a_users_paper_shows_its_misses_and_its_mistakes() {
    let folder = tempfile::tempdir().unwrap();
    let reproduce = |formula: &str| {
        let paper = format!(
            r#"format = 1
            citation = "A test"
            designs.plain = {{ core = "cv32e40p", variant = "tuned" }}
            workloads.long = {{ run = "ascon-hash", input_bytes.message = 1000 }}
            [[figures]]
            table = "1"
            metric = "cycles_per_byte"
            unit = "cycles/byte"
            basis = "simulated"
            ours = "{formula}"
            tolerance_percent = 5
            designs = ["plain"]
            published.long = [2.5]"#
        );
        std::fs::write(folder.path().join("mine.toml"), paper).unwrap();
        coresweep_in(folder.path(), &["reproduce", "mine.toml"])
    };
    let missed = reproduce("(cycles - stalls.load_use) / 1000").stdout;
    assert!(missed.contains("MISSED") && missed.contains("0 of 1 figure within"), "{missed}");
    let misspelt = reproduce("cylces / 1000").stderr;
    assert!(misspelt.contains("mine.toml:10") && misspelt.contains("`cycles`?"), "{misspelt}");
}
