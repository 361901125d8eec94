//! Energy as a column, an objective and a limit, and memories in the area.

use super::{Desk, STUDY, assert_has, number, select};

fn study(keys: &str) -> Desk {
    Desk::with_study(&STUDY.replace("[axes]", &format!("{keys}\n[axes]")))
}

#[test]
fn a_point_has_the_energy_of_its_own_run() {
    let desk = Desk::with_study(&format!("{STUDY}\"memory.program_bytes\" = [8192, 65536]\n"));
    let (rows, _) = desk.sweep();
    for (variant, settings) in [("tuned", ""), ("cr", " --set chimera-cr.rounds_per_cycle=1")] {
        for bytes in [8192, 65536] {
            let machine = format!(
                "--core cv32e40p --set memory.data_wait=1 --set memory.program_bytes={bytes}{settings}"
            );
            let alone = desk.succeed(&format!("run ascon-hash:{variant} {machine} --json")).json();
            let row = select(
                &rows,
                &format!("variant={variant} memory.data_wait=1 memory.program_bytes={bytes}"),
            )[0];
            for key in ["energy_nj", "power_mw", "energy_per_byte_nj"] {
                assert_eq!(number(row, key), alone[key].as_f64().unwrap(), "{variant} {key}");
            }
            assert_eq!(
                number(row, "extensions_energy_nj"),
                alone["energy"]["extensions"].as_f64().unwrap()
            );
        }
    }
}

#[test]
fn energy_is_an_objective_and_power_a_limit() {
    let (rows, _) = study("objectives = [\"energy_per_byte_nj\"]").sweep();
    let least = |rows: &mut dyn Iterator<Item = &super::Row>| {
        rows.map(|it| number(it, "energy_nj")).reduce(f64::min)
    };
    let front = select(&rows, "pareto=true");
    assert_eq!((front.len(), least(&mut front.iter().copied())), (1, least(&mut rows.iter())));

    let limit = number(front[0], "power_mw") - 0.01;
    let (rows, finished) =
        study(&format!("objectives = [\"energy_nj\"]\nlimits.power_mw = {limit}")).sweep();
    let within = Vec::from_iter(rows.iter().filter(|it| number(it, "power_mw") <= limit));
    assert_eq!(select(&rows, "within_limits=true"), within);
    assert_eq!(
        least(&mut select(&rows, "pareto=true").into_iter()),
        least(&mut within.into_iter())
    );
    assert_has(
        &finished.stdout,
        &[
            "Speed-up Energy",
            "(cycles) (nJ)",
            "Energy: estimated (Nangate 45 nm, 1.1 V; CACTI 7, 45 nm).",
        ],
    );
}

#[test]
fn smaller_code_pays_back_once_memory_is_counted() {
    let [(without, _), (with, finished)] = ["", "count_memory = true"].map(|it| study(it).sweep());
    assert_has(&finished.stdout, &["estimated, with program and data memory"]);
    for (without, with) in without.iter().zip(&with) {
        assert_eq!(number(without, "memory_kge"), 0.0);
        assert!(
            (number(with, "area_kge") - number(without, "area_kge") - number(with, "memory_kge"))
                .abs()
                < 1e-9
        );
        assert!(number(with, "memory_kge") > 4.3 * number(with, "code_bytes") / 1024.0);
        assert!(number(with, "memory_energy_nj") < number(without, "memory_energy_nj"));
    }
    let [original, tuned] =
        ["original", "tuned"].map(|it| select(&with, &format!("variant={it}"))[0]);
    let more = |column| number(tuned, column) - number(original, column);
    assert!(more("code_bytes") * more("area_kge") > 0.0);
}
