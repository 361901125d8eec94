//! A sweep runs only what it has no result for, and ends the same however it got there.

use std::process::{Command, Stdio};
use std::time::Duration;

use super::{Desk, STUDY, assert_has};

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let desk = Desk::with_study(STUDY);
    desk.succeed("sweep s.toml --out one --jobs 1");
    desk.succeed("sweep s.toml --out five --jobs 5");
    desk.assert_same_results("one", "five");
}

#[test]
fn an_edit_reruns_just_its_own_points() {
    let desk = Desk::with_study(
        r#"format = 1
        cores = ["cv32e40p", "mine.toml"]
        extensions = [[], ["xascon.isa"]]
        workloads = ["a.elf", "b.elf", "c.elf"]"#,
    );
    desk.write("mine.toml", "format = 1\nextends = 'base.toml'\n");
    desk.write("base.toml", "format = 1\nextends = 'cv32e40p'\n");
    desk.copy("isa-specs/extensions/xascon.isa", "xascon.isa");
    for name in ["a.elf", "b.elf", "c.elf"] {
        desk.copy("workloads/ascon/elf/hash-tuned.elf", name);
    }
    let ran = |expected: &str| {
        let (rows, swept) = desk.sweep();
        assert_has(&swept.stderr, &[expected]);
        rows
    };
    let first = ran("Ran 12 and reused 0");
    assert_eq!(ran("Ran 0 and reused 12"), first);

    desk.copy("workloads/ascon/elf/hasha-tuned.elf", "b.elf");
    assert_ne!(ran("Ran 4 and reused 8")[1]["cycles"], first[1]["cycles"]);
    desk.write("xascon.isa", desk.read("xascon.isa") + "// edited\n");
    ran("Ran 6 and reused 6");
    desk.write("base.toml", desk.read("base.toml") + "memory.data_wait = 1\n");
    assert_ne!(ran("Ran 6 and reused 6")[6]["cycles"], first[6]["cycles"]);
}

#[test]
fn a_sweep_that_is_killed_at_random_moments_loses_no_point() {
    let desk = Desk::with_study(&STUDY.replace("[0, 1]", "{ from = 0, to = 9 }"));
    desk.succeed("sweep s.toml --out whole");
    let stored = || {
        let logs = std::fs::read_dir(desk.path.join("out/store")).into_iter().flatten().flatten();
        let logs = logs.filter(|log| log.file_name().to_string_lossy().starts_with("points"));
        logs.map(|log| std::fs::read_to_string(log.path()).unwrap().matches('\n').count())
            .sum::<usize>()
    };
    let mut random = fastrand::Rng::with_seed(1);
    for kill in 0..6 {
        // The first kill can come before any point, and the last while the results are written.
        let goal = match kill {
            0 => 0,
            5 => 100,
            _ => (stored() + random.usize(1..20)).min(100),
        };
        let mut sweep = Command::new(env!("CARGO_BIN_EXE_coresweep"));
        sweep.args(["sweep", "s.toml", "--out", "out"]).current_dir(&desk.path);
        let mut sweep = sweep.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while stored() < goal && sweep.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
        sweep.kill().unwrap();
        sweep.wait().unwrap();
        assert!((goal..=100).contains(&stored()), "kill {kill} left {} points", stored());
        if kill == 4 {
            // A copy of the store shows that each point that is kept so far is used again.
            for log in std::fs::read_dir(desk.path.join("out/store")).unwrap().flatten() {
                let name = format!("copy/store/{}", log.file_name().to_string_lossy());
                desk.write(&name, std::fs::read(log.path()).unwrap());
            }
            let resumed = desk.succeed("sweep s.toml --out copy").stderr;
            assert_has(&resumed, &[&format!("reused {} of 100", stored())]);
        }
    }
    assert_has(&desk.sweep().1.stderr, &["reused 100 of 100"]);
    desk.assert_same_results("whole", "out");
}

#[test]
#[cfg(unix)]
fn a_full_disk_stops_the_sweep_and_keeps_what_was_finished() {
    let desk = Desk::with_study(STUDY);
    let limited = "trap '' XFSZ; ulimit -f 4; exec \"$0\" sweep s.toml --out out --jobs 1";
    let mut shell = Command::new("sh");
    shell.args(["-c", limited, env!("CARGO_BIN_EXE_coresweep")]).current_dir(&desk.path);
    assert_has(&String::from_utf8_lossy(&shell.output().unwrap().stderr), &["cannot write"]);
    assert!(!desk.sweep().1.stderr.contains("reused 0 "));
    desk.succeed("sweep s.toml --out whole");
    desk.assert_same_results("whole", "out");
}
