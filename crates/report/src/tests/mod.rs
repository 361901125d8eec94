mod browser;

use std::sync::Arc;

use coresweep_explore::{
    AreaItem, Design, Figures, Hardware, Metric, Outcome, Outline, Point, Results, Trust, Value,
};
use coresweep_machine::timing::Cause;

use crate::{Focus, summary, write_all};

const HOSTILE: &str = r#"=1+1, "it's" </script><script>alert(1)</script> <!-- & \emph{a_b} | $%"#;

/// A core alone, and with an extension `name` of 2 to `most_lanes` lanes. The workloads are `crc`
/// and `name`, and one variant fails.
fn results(name: &str, most_lanes: u32) -> Results {
    let machine = |lanes: u32| {
        let added = if lanes == 1 { 0.0 } else { 0.4 * f64::from(lanes) };
        let item =
            |name: &str, kge| AreaItem { name: name.into(), kge, trust: Trust::Estimated.into() };
        let hardware = Hardware {
            area_kge: 40.0 + added,
            core_kge: 40.0,
            estimated_kge: added,
            items: vec![item("core", 40.0), item("datapath", added)],
            cycles_trust: Trust::Rtl.into(),
            area_trust: Trust::Estimated.into(),
            ..Hardware::default()
        };
        let extended = (lanes > 1).then(|| (name.to_owned(), Value::Whole(lanes.into())));
        Design {
            core: "small".into(),
            extensions: extended.iter().map(|it| it.0.clone()).collect(),
            settings: extended.into_iter().map(|it| ("unit.lanes".to_owned(), it.1)).collect(),
            hardware: Some(hardware.into()),
        }
    };
    let point = |lanes: u32, workload: &str, variant: &str| {
        let work = if workload == "crc" { 9_000 } else { 36_000 };
        let (cycles, code_bytes) = match variant {
            "plain" => (work + 100, 2000),
            _ => (work / u64::from(lanes) + 100, 900 + 10 * u64::from(lanes)),
        };
        let stalls = [(Cause::LoadUse, 20)].into();
        let counts = [
            (Metric::Cycles, cycles),
            (Metric::Instructions, cycles - 20),
            (Metric::CodeBytes, code_bytes),
        ];
        let figures =
            Figures { checked: true, counts: counts.into(), stalls, ..Figures::default() };
        Point {
            machine: lanes as usize - 1,
            workload: workload.into(),
            variant: variant.into(),
            may_be_baseline: lanes == 1 && variant == "plain",
            outcome: Outcome::Ok(figures.into()),
            ..Point::default()
        }
    };
    let jobs = [("crc", "plain"), ("crc", "fast"), (name, "plain"), (name, "fast")];
    let on = |lanes| jobs.map(|(workload, variant)| point(lanes, workload, variant));
    let mut points: Vec<Point> = (1..=most_lanes).flat_map(on).collect();
    let outcome = Outcome::Failed { status: "wrong_output".into(), cause: name.into() };
    points.push(Point { outcome, ..point(2, "crc", name) });
    let study = Outline {
        name: name.into(),
        axes: vec!["unit.lanes".into()],
        objectives: vec![Metric::Cycles, Metric::CodeBytes, Metric::AreaKge],
        ..Outline::default()
    };
    Results::new(study, (1..=most_lanes).map(machine).collect(), points)
}

struct Written(tempfile::TempDir);

impl Written {
    fn new(results: &Results) -> Written {
        let folder = tempfile::tempdir().unwrap();
        write_all(results, &Focus::new(results, &[]).unwrap(), folder.path()).unwrap();
        Written(folder)
    }

    fn text(&self, file: &str) -> String {
        std::fs::read_to_string(self.0.path().join(file)).unwrap()
    }
}

#[test]
fn the_summary_has_the_front_its_knee_its_close_calls_and_its_failures() {
    let results = results("mac", 8);
    insta::assert_snapshot!(
        "summary",
        summary(&results, &Focus::new(&results, &["crc".into()]).unwrap())
    );
}

#[test]
fn the_summary_of_a_large_study_stays_short() {
    let results = results("mac", 2000);
    assert!(results.overall.fronts[0].members.len() > 100);
    let text = summary(&results, &Focus::new(&results, &["overall".into()]).unwrap());
    assert!(text.lines().count() < 70 && text.contains("knee"), "{text}");
}

#[test]
fn a_crowded_front_is_numbered_and_keeps_every_name() {
    let plot = |lanes| {
        let (results, mut svg) = (results("mac", lanes), Vec::new());
        let focus = Focus::new(&results, &["crc".into()]).unwrap();
        crate::plot::write_svg(&results, &focus, &mut svg).unwrap();
        String::from_utf8(svg).unwrap()
    };
    // A name stands in each of the two panels, or once in the key.
    assert_eq!(plot(3).matches("lanes=3").count(), 2);
    let crowded = plot(24);
    assert!((2..=24).all(|lanes| crowded.contains(&format!("lanes={lanes}"))));
    assert_eq!(crowded.matches("lanes=3").count(), 1);
    assert!(!crowded.contains("left out") && plot(200).contains("left out"));
}

#[test]
fn each_trust_label_names_its_machines() {
    let mut results = results("mac", 4);
    Arc::make_mut(results.machines[0].hardware.as_mut().unwrap()).area_trust =
        Trust::Synthesis.into();
    Arc::make_mut(results.machines[1].hardware.as_mut().unwrap()).cycles_trust =
        Trust::Calibrated.into();
    Arc::make_mut(results.machines[2].hardware.as_mut().unwrap()).cycles_trust.has_extensions =
        true;
    assert_eq!(
        crate::trust::trust_sentence(&results),
        "Cycles: calibrated to a paper on mac lanes=2; checked against RTL on the others; extensions \
         as described. Areas: checked against synthesis on plain small; estimated on the others; \
         without program and data memory."
    );
}

#[test]
fn a_setting_with_one_value_is_given_once() {
    let results = results("mac", 2);
    let text = summary(&results, &Focus::new(&results, &[]).unwrap());
    assert!(
        text.matches("lanes").count() == 1 && text.contains("Throughout: unit.lanes=2."),
        "{text}"
    );
}

#[test]
fn tied_points_share_a_label_and_a_hidden_one_gets_a_ring() {
    let mut all = results("mac", 24);
    all.machines.push(Design { extensions: ["twin".into()].into(), ..all.machines[1].clone() });
    all.each.points.push(Point { machine: 24, ..all.each.points[5].clone() });
    let (results, mut svg) = (Results::new(all.study, all.machines, all.each.points), Vec::new());
    crate::plot::write_svg(&results, &Focus::new(&results, &["crc".into()]).unwrap(), &mut svg)
        .unwrap();
    let svg = String::from_utf8(svg).unwrap();
    assert!(svg.contains("\n2, 3\n") && svg.contains("Ring:"), "{svg}");
}

#[test]
fn a_speed_up_is_rounded_once() {
    // 9,100 / 26,392 is 0.3448, which files give as 0.345.
    let mut all = results("mac", 2);
    let Outcome::Ok(figures) = &mut all.each.points[5].outcome else { panic!() };
    Arc::make_mut(figures).counts.extend([(Metric::Cycles, 26_392), (Metric::CodeBytes, 10)]);
    let written = Written::new(&Results::new(all.study, all.machines, all.each.points));
    assert!(written.text("results.csv").contains(",0.345,"));
    assert!(written.text("fronts.md").contains("| 0.34× |"), "{}", written.text("fronts.md"));
    assert!(written.text("report.html").contains("0.3448"));
}

#[test]
fn a_point_is_a_repeat_only_if_all_its_counts_are_those_of_a_smaller_one() {
    let mut all = results("mac", 3);
    let Outcome::Ok(figures) = &mut all.each.points[8].outcome else { panic!() };
    Arc::make_mut(figures).counts.insert(Metric::StackBytes, 16);
    let results = Results::new(all.study, all.machines, all.each.points);
    let crc = crate::view::FrontView::of(&results, &results.each).next().unwrap();
    assert_eq!(
        Vec::from_iter(crc.good().filter(|row| row.standing.repeat).map(|row| row.index)),
        [4]
    );
}

#[test]
fn a_long_table_goes_on_in_further_floats() {
    let text = Written::new(&results("mac", 60)).text("fronts.tex");
    let rows = |float: &str| float.matches("\\\\\n").count();
    assert!(text.contains(", continued") && text.split("\\begin{table*}").all(|it| rows(it) <= 50));
    assert!(text.contains("lanes=60"));
}

#[test]
fn long_times_are_in_milliseconds_and_short_ones_keep_their_digits() {
    let shown = |values: [f64; 2]| {
        let unit = crate::Unit::fitting(Metric::TimeNs, values);
        format!("{}: {}", unit.title(), values.map(|it| unit.text(it)).join(" "))
    };
    assert_eq!(shown([502.0, 999_999.0]), "Time (ns): 502 999,999");
    assert_eq!(shown([250_400.0, 1_234_567_890.0]), "Time (ms): 0.250 1,234.568");
    assert_eq!(shown([4_567.0, 1_000_000.0]), "Time (ms): 0.00457 1.00000");
}

#[test]
fn a_misspelt_front_gets_the_nearest_name() {
    let error = Focus::new(&results("mac", 2), &["overal".into()]).err().unwrap();
    assert_eq!(error.help(), "did you mean `overall`?");
}

#[test]
fn names_stay_text_in_every_file() {
    let written = Written::new(&results(HOSTILE, 3));

    let csv = written.text("results.csv");
    let last = csv::Reader::from_reader(csv.as_bytes()).records().last().unwrap().unwrap();
    let guarded = format!("'{HOSTILE}");
    assert_eq!([&last[1], &last[3]], [&guarded, &guarded]);

    let json: serde_json::Value = serde_json::from_str(&written.text("results.json")).unwrap();
    assert_eq!(json["points"][12]["variant"], HOSTILE);

    let page = written.text("report.html");
    assert_eq!((page.matches("</script>").count(), page.matches("<!--").count()), (2, 0));
    for file in ["pareto.svg", "fronts.md"] {
        let text = written.text(file);
        assert!(text.contains("&lt;script&gt;") && !text.contains("<script"), "{file}");
    }
    assert!(written.text("fronts.md").contains(r"&amp; \\emph{a\_b} \| \$%"));
    assert!(
        written.text("fronts.tex").contains(r"\& \textbackslash{}emph\{a\_b\} \textbar{} \$\%")
    );
}

#[test]
fn a_name_cannot_send_codes_to_the_terminal() {
    let results = results("\u{1b}[2J\u{7}", 2);
    let text = summary(&results, &Focus::new(&results, &[]).unwrap());
    assert!(!text.contains(['\u{1b}', '\u{7}']));
}

#[test]
fn a_study_in_which_everything_failed_is_still_written() {
    let mut all = results("mac", 2);
    let failed = Results::new(all.study, all.machines, all.each.points.split_off(8));
    let written = Written::new(&failed);
    assert!(written.text("results.csv").contains("wrong_output"));
    assert!(std::fs::read(written.0.path().join("pareto.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn every_table_and_plot_names_the_points_that_failed() {
    let written = Written::new(&results("mac", 3));
    for file in ["pareto.svg", "fronts.md", "fronts.tex", "report.html"] {
        let text = written.text(file).replace("\\_", "_");
        assert!(text.contains("1 point failed: mac on mac lanes=2 (wrong_output)."), "{file}");
        assert!(text.contains("1 point failed: mac on mac lanes=2 (crc, wrong_output)."), "{file}");
    }
}
