use super::*;

fn outline() -> Outline {
    Outline {
        objectives: vec![Metric::Cycles, Metric::CodeBytes, Metric::AreaKge],
        ..Outline::default()
    }
}

/// A core of 40 kGE with an extension of estimated area.
fn machine(extension: &str, added: f64) -> Design {
    let hardware = Hardware {
        area_kge: 40.0 + added,
        core_kge: 40.0,
        estimated_kge: added,
        ..Hardware::default()
    };
    Design {
        extensions: [extension.into()].into(),
        hardware: Some(hardware.into()),
        ..Design::default()
    }
}

fn point(machine: usize, workload: &str, variant: &str, cycles: u64) -> Point {
    Point {
        machine,
        workload: workload.into(),
        variant: variant.into(),
        may_be_baseline: machine == 0 && variant.starts_with("plain"),
        outcome: Outcome::Ok(std::sync::Arc::new(Figures {
            counts: [(Metric::Cycles, cycles), (Metric::CodeBytes, 100)].into(),
            ..Figures::default()
        })),
        ..Point::default()
    }
}

fn means(results: &Results) -> Vec<(usize, &str, u64)> {
    let points = results.overall.points.iter();
    points
        .map(|it| (it.machine, &*it.variant, it.outcome.figures().unwrap().count(Metric::Cycles)))
        .collect()
}

#[test]
fn failed_points_and_points_past_a_limit_stay_off_the_front() {
    let study = Outline { limits: [(Metric::AreaKge, 45.0)].into(), ..outline() };
    let machines = vec![machine("none", 0.0), machine("small", 5.0), machine("large", 5.001)];
    let outcome = Outcome::Failed { status: "wrong-output".into(), cause: "".into() };
    let points = vec![
        point(0, "crc", "plain", 900),
        point(1, "crc", "fast", 300),
        Point { outcome, ..point(1, "crc", "wrong", 0) },
        point(2, "crc", "fast", 100),
    ];
    let results = Results::new(study, machines, points);
    assert_eq!(results.each.fronts[0].members, [0, 1]);
    let value = |index, metric| results.each.value(&results.machines, index, metric);
    let gains: Vec<_> =
        (0..4).map(|it| (value(it, Metric::Speedup), value(it, Metric::AddedKge))).collect();
    let expected = [Some((1.0, 0.0)), Some((3.0, 5.0)), None, Some((9.0, 5.001))];
    assert_eq!(gains, expected.map(Option::unzip));
    assert!(results.overall.fronts.is_empty());
}

#[test]
fn a_condition_has_a_front_for_each_value() {
    let waiting = |wait| Design {
        settings: [("wait".to_owned(), Value::Whole(wait))].into_iter().collect(),
        ..machine("none", 0.0)
    };
    let points = vec![point(0, "crc", "plain", 100), point(1, "crc", "plain", 150)];
    let fronts = |conditions: Vec<String>| {
        let study = Outline { conditions, ..outline() };
        let results = Results::new(study, vec![waiting(0), waiting(1)], points.clone());
        results.each.fronts.into_iter().map(|it| (it.name, it.members)).collect::<Vec<_>>()
    };
    assert_eq!(fronts(vec![]), [("crc".to_owned(), vec![0])]);
    let apart = [("crc, wait=0".to_owned(), vec![0]), ("crc, wait=1".to_owned(), vec![1])];
    assert_eq!(fronts(vec!["wait".into()]), apart);
}

#[test]
fn the_overall_front_is_the_weighted_geometric_mean() {
    let machines = vec![machine("none", 0.0), machine("mac", 4.0)];
    let points = vec![
        point(0, "fir", "plain", 1600),
        point(0, "crc", "plain", 100),
        point(1, "fir", "plain", 1600),
        point(1, "fir", "mac", 100),
        point(1, "crc", "plain", 100),
    ];
    let even = Results::new(outline(), machines.clone(), points.clone());
    assert_eq!(means(&even), [(0, "plain", 400), (1, "plain", 400), (1, "fastest of each", 100)]);
    assert_eq!(even.overall.fronts[0].members, [0, 2]);

    let study = Outline { weights: [("fir".to_owned(), 3.0)].into(), ..outline() };
    let weighted = Results::new(study, machines, points);
    assert_eq!(means(&weighted)[0], (0, "plain", 800));
    assert_eq!(weighted.overall.value(&weighted.machines, 2, Metric::Speedup), Some(8.0));
}

#[test]
fn baselines_of_different_names_still_make_an_overall_baseline() {
    let points = vec![
        point(0, "fir", "plain-c", 400),
        point(0, "fir", "unrolled", 100),
        point(0, "crc", "plain-asm", 100),
    ];
    let results = Results::new(outline(), vec![machine("none", 0.0)], points);
    assert_eq!(means(&results), [(0, "fastest of each", 100), (0, "baseline of each", 200)]);
    assert_eq!(results.overall.value(&results.machines, 0, Metric::Speedup), Some(2.0));
}

#[test]
fn areas_within_the_error_of_their_estimates_are_too_close_to_call() {
    let calls = |second: Design| {
        let machines = vec![machine("none", 0.0), machine("first", 2.0), second];
        let points = (0..3).map(|index| point(index, "crc", "plain", [900, 300, 300][index]));
        Results::new(outline(), machines, points.collect()).each.fronts.remove(0).close_calls
    };
    let close = CloseCall { machines: [1, 2], difference_kge: 0.2, error_kge: 0.33, time: None };
    assert_eq!(calls(machine("second", 2.2)), [close]);
    assert_eq!(calls(machine("second", 2.4)), []);
    assert_eq!(calls(machine("first", 2.0)), [], "the same logic is no rival");
}
