//! The results that are kept beside each shipped study.

use super::Desk;
use crate::support::project;

/// To bring them up to date, run this test with `CORESWEEP_UPDATE=1`.
#[test]
#[ignore = "takes long"]
fn each_shipped_study_runs_in_an_empty_folder_and_its_kept_results_are_current() {
    let desk = Desk::with_study("");
    let studies = desk.succeed("list studies --json").json();
    assert!(!studies.as_array().unwrap().is_empty());
    for study in studies.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()) {
        let summary = desk.succeed(&format!("sweep {study}")).stdout;
        assert!(summary.lines().all(|line| line.chars().count() <= 100), "{summary}");
        let rows = super::rows(&desk.path.join("coresweep-out").join(study));
        assert!(rows.iter().all(|row| row["status"] == "ok"), "a point of {study} failed");
        for file in ["results.csv", "pareto.svg"].map(|file| format!("{study}/{file}")) {
            let (current, kept) =
                (desk.read(&format!("coresweep-out/{file}")), project("results").join(&file));
            if std::env::var_os("CORESWEEP_UPDATE").is_some() {
                std::fs::write(&kept, &current).unwrap();
            }
            let kept = std::fs::read_to_string(kept).unwrap_or_default().replace("\r\n", "\n");
            assert!(kept == current, "results/{file} is stale: rerun with CORESWEEP_UPDATE=1");
        }
    }
}
