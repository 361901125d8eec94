//! The masked Ascon unit: its answers, its cycles and its random bits, and its area beside its
//! authors' syntheses.

use std::process::Command;

use crate::support::{coresweep, project};

#[test]
fn guards_are_refused_past_the_second_order() {
    let refused = coresweep(&["area", "--ext", "masked-ascon:order=3,guards=true"]);
    assert_eq!(refused.status, 125);
    assert!(refused.stderr.contains("known only up to order 2"), "{}", refused.stderr);
}

/// The tolerances stand here as well, so that the paper's file cannot loosen them unseen.
#[test]
fn the_paper_is_reproduced() {
    let rows = coresweep(&["reproduce", "masked-ascon", "--json"]).json();
    let rows = rows.as_array().unwrap();
    assert_eq!(rows.len(), 70);
    let expected: [(&str, &[f64], f64); 5] = [
        ("max_par", &[32.0, 22.0, 16.0, 11.0], 0.0),
        ("round_latency", &[3.0; 3], 0.0),
        ("randomness", &[0.0, 0.0, 4800.0], 0.0),
        ("throughput", &[5.28, 5.21, 5.21], 0.02),
        ("throughput_per_area", &[215.5, 172.5, 110.1], 0.03),
    ];
    for (metric, values, tolerance) in expected {
        let ours = rows.iter().filter(|row| row["metric"] == metric && row["basis"] == "simulated");
        let ours: Vec<f64> = ours.map(|row| row["ours"].as_f64().unwrap()).collect();
        let is_near = |(ours, value): (&f64, &f64)| (ours - value).abs() <= tolerance * value;
        assert!(ours.len() == values.len() && ours.iter().zip(values).all(is_near), "{ours:?}");
    }
}

/// All 81 points take long, so this estimates every tenth afresh.
#[test]
#[ignore = "needs Python and CORESWEEP_SHARED"]
fn the_kept_comparison_with_the_authors_areas_is_current() {
    let kept =
        std::fs::read_to_string(project("results/validation/masked-ascon-area.tsv")).unwrap();
    let sweep = coresweep_testing::shared_file("papers/masked-ascon-area-sweep.tsv");
    let columns = |table: &str, picks: [usize; 3]| -> Vec<[String; 3]> {
        let rows = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
        rows.map(|cells| picks.map(|it| cells[it].to_owned())).collect()
    };
    let published = columns(&std::fs::read_to_string(sweep).unwrap(), [0, 1, 3]);
    assert_eq!((columns(&kept, [0, 1, 2]), 81), (published.clone(), published.len()));

    let output = Command::new("python3")
        .arg(project("results/validation/compare_masked_area.py"))
        .args(["--coresweep", env!("CARGO_BIN_EXE_coresweep"), "--every", "10"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let current = String::from_utf8(output.stdout).unwrap();
    assert_eq!(current, kept, "the table is stale: rerun the script");
}
