//! The stream core `unrolled-ascon`, driven by its programs.

use crate::support::Shell;
use crate::support::{Folder, coresweep};

#[test]
fn the_papers_designs_take_21_and_24_cycles_for_16_and_64_bytes() {
    for (cipher, u, cycles) in [("128", 6, 21), ("128a", 4, 24)] {
        let command = format!(
            "run ascon-{cipher}-encrypt:unrolled --length ad=16 --length message=64 --json \
             --ext unrolled-ascon:algorithm={cipher},rounds_per_cycle={u}"
        );
        let report = coresweep(&command.split(' ').collect::<Vec<_>>()).json();
        assert_eq!(report["unit_cycles"], cycles);
    }
}

#[test]
fn a_beat_out_of_order_stops_the_run() {
    let loads = "uascon.send load, a0, a1\n".repeat(5);
    let text = "uascon.send text, a0, a1\n";
    for (beats, cause) in [
        (text.to_owned(), "outside a message"),
        (loads.repeat(2), "a load beat came before"),
        (format!("{loads}{text}uascon.send ad, a0, a1\n"), "associated data came after text"),
        (format!("{loads}{text}uascon.tag\n"), "a tag beat came before"),
    ] {
        let folder = Folder::new();
        folder.write("beats.s", beats);
        let machine = "--core ibex --ext unrolled-ascon:rounds_per_cycle=1";
        assert_eq!(folder.coresweep(&format!("asm beats.s -o beats.elf {machine}")).status, 0);
        folder.coresweep(&format!("run beats.elf {machine}")).failed_with(&[cause]);
    }
}

/// The tolerances stand here as well, so that the paper's file cannot loosen them unseen.
#[test]
fn the_paper_is_reproduced() {
    let rows = coresweep(&["reproduce", "unrolled-ascon", "--json"]).json();
    let rows = rows.as_array().unwrap();
    assert_eq!(rows.len(), 143);
    for (metric, count, percent) in [
        ("cycles", 6, 0.0),
        ("rounds_per_cycle", 2, 0.0),
        ("load_transfers", 2, 0.0),
        ("throughput", 6, 0.1),
        ("throughput_per_area", 6, 1.0),
        ("flip_flops", 6, 5.0),
    ] {
        let ours = rows.iter().filter(|row| row["metric"] == metric && row["basis"] != "quoted");
        let errors: Vec<f64> =
            ours.map(|row| row["difference_percent"].as_f64().unwrap()).collect();
        assert_eq!(errors.len(), count, "{metric}");
        assert!(errors.iter().all(|it| it.abs() <= percent), "{metric}: {errors:?}");
    }
}
