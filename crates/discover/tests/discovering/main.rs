//! Random programs, rewritten for what is discovered in them, on inputs that the search never saw.

mod programs;

use coresweep_discover::discover;
use coresweep_rewrite::Subject;
use coresweep_testing::{Folder, files, machine, program};
use coresweep_workload::{RunOptions, Workload};

/// `FUZZ=100..5000` tries others.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let given = std::env::var("FUZZ").ok();
    let ends = given.as_ref().and_then(|it| it.split_once(".."));
    ends.map_or(0..usual, |(from, to)| from.parse().unwrap()..to.parse().unwrap())
}

fn holds_on(core: &str, usual: u64) {
    let (base, mut rewritten) = (machine(core), 0);
    for seed in seeds(usual) {
        let (folder, source) = (Folder::new(), programs::random(seed, &base.core.family));
        folder.write("a.elf", program(&base.isa, &source).raw);
        let workload =
            Workload::load(&files(), folder.path("a.elf").to_str().unwrap(), None).unwrap();
        let with_input = |input: &str| {
            let mut options = RunOptions::default();
            options.host.arguments.push(input.into());
            Subject::new(&workload, workload.default_variant(), &base, &options)
                .unwrap_or_else(|it| panic!("seed {seed}: {it}"))
        };
        let (seen, unseen) =
            (with_input("seen"), ["a", "bb", "unseen", "0", "~~~"].map(with_input));
        let found = discover(&files(), (&base, None), &[(&seen, 1.0)], 6.0, &|_, _| {})
            .unwrap_or_else(|it| panic!("seed {seed}: {it}"));
        for point in &found.points {
            let context = format!("seed {seed}\n{}", point.description);
            assert!(
                point.speedup.is_some() && point.added_kge <= 6.0 && !point.area.clock.slows_core,
                "{context}"
            );
            folder.write("discovered.isa", &point.description);
            let written = folder.machine(&format!("{core} discovered.isa"));
            let tests = written.isa.run_tests(written.extensions().last().unwrap().id);
            assert!(tests.iter().all(|it| it.outcome.is_ok()), "{context}");
            let (applied, measured) = seen.apply(&written).unwrap();
            assert!(measured.status.is_ok(), "{context}");
            for (subject, program) in
                unseen.iter().flat_map(|it| [(it, &point.runs[0].0), (it, &applied.program)])
            {
                assert!(subject.measure(program, &written).unwrap().status.is_ok(), "{context}");
            }
        }
        rewritten += u64::from(found.points[found.chosen].speedup > Some(1.05));
    }
    assert!(2 * rewritten > seeds(usual).count() as u64, "only {rewritten} programs gained");
}

#[test]
fn rv32_programs_stay_right() {
    holds_on("ibex", 5);
}

#[test]
fn mips_programs_stay_right() {
    holds_on("m4k", 3);
}
