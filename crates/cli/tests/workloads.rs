//! Workload files: what is measured, how it is checked, and how mistakes are explained.

use coresweep_workload::{InputValue, RunOptions, Workload};

use crate::own_files::SIGMA;
use crate::support::Shell;
use crate::support::{Folder, coresweep, project};

const MANIFEST: &str = r#"format = 1
core = "cv32e40p"

[region]
start = "measure_start"
end = "measure_end"

[inputs.message]
symbol = "message"
length_symbol = "message_length"
value = "00 01 02"

[outputs.digest]
symbol = "digest"

[variants.plain]
program = "hash-tuned.elf"

[variants.custom]
program = "hash-xascon.elf"
extensions = ["sigma.isa"]
"#;

/// The workload is in the folder `hash`.
fn folder(manifest: &str) -> Folder {
    let folder = Folder::new();
    for name in ["hash-tuned.elf", "hash-xascon.elf"] {
        let program = std::fs::read(project("workloads/ascon/elf").join(name)).unwrap();
        folder.write(&format!("hash/{name}"), program);
    }
    folder.write("hash/sigma.isa", SIGMA);
    folder.write("hash/workload.toml", manifest);
    folder
}

#[test]
fn every_variant_of_every_shipped_workload_gives_its_given_output() {
    let listed = coresweep(&["list", "workloads", "--json"]).json();
    let names = listed.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    let finished = coresweep(&["check"].into_iter().chain(names).collect::<Vec<_>>());
    assert_eq!(finished.status, 0, "{finished:?}");
    // A name may be an extension's or a study's too. Only a variant is called NAME:VARIANT.
    let is_variant = |line: &&str| line.split_once(": ").is_some_and(|it| it.0.contains(':'));
    let variants: Vec<&str> = finished.stdout.lines().filter(is_variant).collect();
    assert!(variants.len() >= listed.as_array().unwrap().len(), "{finished:?}");
    assert!(variants.iter().all(|line| line.ends_with("output checked")), "{finished:?}");
}

#[test]
fn a_variant_is_checked_against_the_baseline_which_is_itself_unchecked() {
    let folder = folder(MANIFEST);
    let [plain, custom] =
        ["hash", "hash/:custom"].map(|it| folder.coresweep(&format!("run {it} --json")).json());
    assert_eq!([&plain["checked"], &custom["checked"]], [false, true]);
    assert_eq!(
        [&custom["workload"], &custom["core"], &custom["status"]],
        ["hash", "cv32e40p", "ok"]
    );
    assert_eq!(plain["outputs"], custom["outputs"]);
}

#[test]
fn a_wrong_output_fails_the_run_and_the_check() {
    let folder = folder(MANIFEST);
    folder.write("hash/sigma.isa", SIGMA.replace("[61, 39]", "[61, 38]"));
    for command in ["run hash:custom", "check hash", "run hash:custom --length message=40"] {
        folder
            .coresweep(command)
            .failed_with(&["the output `digest` is wrong", "the baseline `plain`"]);
    }
    let report = folder.coresweep("run hash:custom --json").json();
    assert_eq!((&report["status"], &report["exit_code"]), (&"wrong_output".into(), &125.into()));
}

#[test]
fn a_given_value_judges_the_baseline_too_but_only_for_the_default_inputs() {
    let cases = [
        (
            MANIFEST.replace("symbol = \"digest\"", "symbol = \"digest\"\nexpected = \"00\""),
            "`digest` is wrong",
        ),
        (MANIFEST.replace("[region]", "expected_stdout = \"hi\"\n[region]"), "has nothing, but"),
    ];
    for (manifest, cause) in cases {
        let folder = folder(&manifest);
        folder.coresweep("run hash --length message=3").failed_with(&[cause, "workload.toml"]);
        assert_eq!(folder.coresweep("run hash --input message=ff").status, 0);
    }
}

#[test]
fn the_region_is_part_of_the_run_and_its_stalls_add_up() {
    let report = coresweep(&["run", "ascon-hash:cr", "--core", "cv32e40p", "--json"]).json();
    let figure = |key: &str| report[key].as_u64().unwrap();
    let stalls: u64 =
        report["stalls"].as_object().unwrap().values().map(|it| it.as_u64().unwrap()).sum();
    assert_eq!(figure("cycles"), figure("instructions") + stalls);
    assert!(figure("cycles") < figure("total_cycles"));
    assert!((1..figure("code_bytes")).contains(&figure("region_code_bytes")));
}

#[test]
fn the_specialized_build_is_used_for_the_default_lengths_only() {
    let code_bytes = |arguments: &[&str]| {
        coresweep(&[&["run", "--json"], arguments].concat()).json()["code_bytes"].clone()
    };
    for (input, build) in [("message=32", "hash-original-fixed"), ("message=33", "hash-original")] {
        let program = format!("workloads/ascon/elf/{build}.elf");
        assert_eq!(code_bytes(&["ascon-hash", "--length", input]), code_bytes(&[&program]));
    }
}

#[test]
fn an_extension_that_the_user_gives_takes_the_place_of_the_variants_own() {
    let cycles = |extension| {
        coresweep(&["run", "ascon-hash:cr-tuned", "--json", "--ext", extension]).json()["cycles"]
            .as_u64()
    };
    assert!(cycles("chimera-cr:rounds_per_cycle=12").unwrap() < cycles("chimera-cr").unwrap());
}

#[test]
fn each_mistake_in_the_file_is_explained() {
    let cases: [(&str, &str, &[&str]); 11] = [
        ("length_symbol", "lenght_symbol", &["toml:10:", "did you mean `length_symbol`?"]),
        ("format = 1", "format = 2", &["toml:1:", "upgrade"]),
        ("\"00 01 02\"", "\"0g\"", &["toml:11:", "hexadecimal"]),
        ("\"message_length\"", "\"digest\"", &["toml:10:", "it is no length"]),
        ("symbol = \"message\"", "symbol = \"mesage\"", &["toml:9:", "did you mean `message`?"]),
        ("\"measure_end\"", "\"measure_start\"", &["toml:6:", "ends where it starts"]),
        ("\"measure_end\"", "\"_start\"", &["without reaching `_start`, the end"]),
        ("\"measure_start\"", "\"digest\"", &["without reaching `digest`, the start"]),
        ("core = \"cv32e40p\"", "baseline = \"plian\"", &["toml:2:", "did you mean `plain`?"]),
        ("hash-tuned.elf", "lost.elf", &["toml:17:", "lost.elf"]),
        ("sigma.isa", "lost.isa", &["toml:21:", "lost.isa"]),
    ];
    for (right, wrong, parts) in cases {
        folder(&MANIFEST.replace(right, wrong)).coresweep("run hash").failed_with(parts);
    }
}

#[test]
fn each_mistake_in_a_request_is_explained() {
    let cases: [(&str, &[&str]); 5] = [
        ("run ascon-hahs:cr", &["did you mean `ascon-hash`?"]),
        ("run ascon-hash:orignal", &["did you mean `original`?"]),
        ("run ascon-hash --length mesage=1", &["did you mean `message`?"]),
        ("run ascon-hash --length message=99999999999", &["at most 4096 bytes"]),
        ("run ascon-mac --input key=00", &["has 16 bytes, not 1"]),
    ];
    cases.iter().for_each(|(command, parts)| Folder::new().coresweep(command).failed_with(parts));
}

#[test]
fn the_fingerprint_follows_the_content_and_not_the_place() {
    let fingerprints = |folder: &Folder, options: &RunOptions| {
        let workload =
            Workload::load(&coresweep::files(), folder.path("hash").to_str().unwrap(), None)
                .unwrap();
        [0, 1].map(|index| workload.fingerprint(&workload.variants[index], options).unwrap())
    };
    let usual = fingerprints(&folder(MANIFEST), &RunOptions::default());
    let changed = |folder: &Folder, options: &RunOptions| {
        let new = fingerprints(folder, options);
        [0, 1].map(|index| new[index] != usual[index])
    };
    let moved = folder(&format!("# A comment.\n{MANIFEST}"));
    assert_eq!(changed(&moved, &RunOptions::default()), [false, false]);
    let inputs = [("message".into(), InputValue::Length(4))].into();
    assert_eq!(changed(&moved, &RunOptions { inputs, ..RunOptions::default() }), [true, true]);
    // The baseline decides what is right for the other variant too.
    for (name, expected) in
        [("hash/hash-xascon.elf", [false, true]), ("hash/hash-tuned.elf", [true, true])]
    {
        let edited = folder(MANIFEST);
        edited.write(name, [std::fs::read(edited.path(name)).unwrap(), vec![0]].concat());
        assert_eq!(changed(&edited, &RunOptions::default()), expected);
    }
}

#[test]
fn included_keys_come_first_and_their_errors_point_at_their_own_file() {
    let folder = folder(MANIFEST);
    let cycles = || folder.coresweep("run hash --json").json()["cycles"].clone();
    let (alone, (_, keys)) = (cycles(), MANIFEST.split_once("format = 1").unwrap());
    let stemmed = keys.replace("hash-", "{stem}-");
    folder.write(
        "hash/common/a.toml",
        format!("description = 'replaced'\n{}", stemmed.replace("\ndescription", "\n#")),
    );
    let own = "format = 1\ninclude = ['common/a.toml']\nstem = 'hash'\ndescription = 'mine'";
    folder.write("hash/workload.toml", own);
    assert_eq!(cycles(), alone);
    for (included, parts) in [
        ("\ncroe = 'ibex'", ["a.toml:2", "`core`"]),
        ("include = ['a.toml']", ["workload.toml:2", "cannot include others"]),
    ] {
        folder.write("hash/common/a.toml", included);
        folder.coresweep("run hash").failed_with(&parts);
    }
}
