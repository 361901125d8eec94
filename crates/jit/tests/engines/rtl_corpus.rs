//! Cycle counts that were measured on the cores' RTL.

use crate::bench::run_on_both;
use coresweep_testing::machine;
use coresweep_testing::{load, shared_file};

/// Runs every row of a table, whose last two columns, if it has them, are wait states. Gives those
/// that print something else, with what that is.
fn wrong_rows(name: &str, count: usize) -> Vec<String> {
    let table = std::fs::read_to_string(shared_file(&format!("rtl/{name}"))).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|it| it.split('\t').collect()).collect();
    assert_eq!(rows.len(), count);
    let wrong = rows.iter().filter_map(|row| {
        let [fetch, data] = [5, 6].map(|column| row.get(column).unwrap_or(&"0"));
        let words = format!("{} memory.fetch_wait={fetch} memory.data_wait={data}", row[1]);
        let program = load(shared_file(&format!("rtl/corpus/elf/{}.elf", row[0])));
        let (_, sim) = run_on_both(&machine(&words), &program, 10_000_000);
        let printed = String::from_utf8_lossy(sim.host().output()).into_owned();
        let expected = format!("cycles={} instret={} check={}\n", row[2], row[3], row[4]);
        (printed != expected)
            .then(|| format!("{} on {words}: {printed:?}, not {expected:?}", row[0]))
    });
    wrong.collect()
}

fn check_table(name: &str, count: usize) {
    let wrong = wrong_rows(&format!("corpus/{name}"), count);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn four_cores_take_the_cycles_of_their_rtl() {
    check_table("expected.tsv", 273);
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn four_cores_take_the_cycles_of_their_rtl_with_wait_states() {
    check_table("expected-wait.tsv", 546);
}

#[test]
#[ignore = "needs CORESWEEP_SHARED"]
fn the_cores_with_cvxif_and_the_cfu_bus_take_the_cycles_of_their_rtl() {
    // The one difference that docs/validation/accuracy.md gives.
    let [wrong] = &wrong_rows("probes/corpus.tsv", 115)[..] else { panic!("not just one differs") };
    let listed = ["micro-fence_i on vexriscv", "cycles=25003 instret=381 check=a75cfcff"];
    assert!(listed.iter().all(|it| wrong.contains(it)), "{wrong}");
}
