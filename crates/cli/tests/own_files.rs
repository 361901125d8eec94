//! A user's own descriptions, cores and programs, with no rebuild, and their mistakes.

use crate::support::Shell;
use crate::support::{Folder, project};

/// The two Xascon instructions, as a user would write them from their paper.
pub const SIGMA: &str = r#"// Ascon's linear layer, half a word at a time.
extension sigma {
    const ROTATIONS: [[u6; 2]; 5] = [[19, 28], [61, 39], [1, 6], [10, 17], [7, 41]];

    for half in 0..2 {
        insn "sigma{half} {rd}, {rs1}, {rs2}, {i}" {
            encode rv32 R(opcode = CUSTOM_1, funct3 = 7, funct7 = half: u2 ++ i: u5);
            let x = rs2 ++ rs1;
            let mixed = x ^ rotr(x, ROTATIONS[i][0]) ^ rotr(x, ROTATIONS[i][1]);
            rd = mixed[32 * half +: 32];
        }
    }

    test "bit 0 spreads" {
        assert run "sigma1"(rs1 = 1, rs2 = 0, i = 4).rd == 0x0200_0000;
    }
}
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("app.elf", std::fs::read(project("workloads/ascon/elf/hash-xascon.elf")).unwrap());
    folder.write("sigma.isa", SIGMA);
    folder
}

#[test]
fn a_new_instruction_runs_and_is_checked() {
    let folder = folder();
    let checked = folder.coresweep("check sigma.isa");
    assert_eq!(
        (checked.status, checked.stdout.contains("2 instructions, 1 test")),
        (0, true),
        "{checked:?}"
    );
    let own = folder.coresweep("run app.elf --core cv32e40p --ext sigma.isa --json").json();
    let shipped = folder.coresweep("run app.elf --core cv32e40p --ext xascon --json").json();
    assert_eq!((&own["status"], &own["checked"]), (&"ok".into(), &false.into()));
    assert_eq!((&own["cycles"], &own["extensions"][0]), (&shipped["cycles"], &"sigma".into()));
}

#[test]
fn a_new_instruction_has_an_area() {
    let folder = folder();
    let [bare, own] =
        ["area --json", "area --ext sigma.isa --json"].map(|it| folder.coresweep(it).json());
    let kge =
        |report: &serde_json::Value, key: &str| report[format!("{key}_kge")].as_f64().unwrap();
    assert!(kge(&own, "extension") > 0.0 && own["delay_ps"].as_f64().unwrap() > 0.0, "{own}");
    let parts = kge(&bare, "total") + kge(&own, "extension") + kge(&own, "interface");
    assert!((kge(&own, "total") - parts).abs() < 1e-6, "{own}");
    let run = folder.coresweep("run app.elf --core cv32e40p --ext sigma.isa --json").json();
    assert_eq!(run["area_kge"], own["total_kge"]);
}

#[test]
fn an_illegal_instruction_names_its_place_and_the_extension_that_has_it() {
    let finished = folder().coresweep("run app.elf");
    finished.failed_with(&[
        "`app.elf` stopped at 0x8000",
        " in `",
        "illegal instruction",
        "--ext xascon",
    ]);
}

#[test]
fn a_typo_in_a_description_shows_its_line_and_the_likely_word() {
    let folder = folder();
    folder.write("sigma.isa", SIGMA.replace("rs2 ++ rs1", "rs2 ++ rsl"));
    for command in ["check sigma.isa", "run app.elf --ext sigma.isa"] {
        folder.coresweep(command).failed_with(&[
            "sigma.isa:8:",
            "let x = rs2 ++ rsl;",
            "did you mean `rs",
        ]);
    }
}

#[test]
fn a_failing_test_fails_the_check_and_later_files_are_still_checked() {
    let folder = folder();
    folder.write("sigma.isa", SIGMA.replace("[7, 41]", "[8, 41]"));
    let finished = folder.coresweep("check sigma.isa ibex");
    finished.failed_with(&["the test \"bit 0 spreads\" failed", "sigma.isa:15:"]);
    assert!(finished.stdout.contains("ok      ibex"), "{finished:?}");
}

#[test]
fn an_encoding_for_an_unknown_family_is_not_passed() {
    let folder = folder();
    folder.write("sigma.isa", SIGMA.replace("encode rv32", "encode rv23"));
    folder.coresweep("check sigma.isa").failed_with(&["sigma.isa:7:", "did you mean `rv32`?"]);
}

#[test]
fn a_missing_or_broken_file_is_named() {
    let folder = folder();
    folder.write("cut.elf", &std::fs::read(folder.path("app.elf")).unwrap()[..200]);
    folder.write("core.toml", "format = 1\nextends = \"ibex\"\n[memory]\ndata_wiat = 1\n");
    let cases: [(&str, &[&str]); 8] = [
        ("run app.elf --ext sigam.isa", &["there is no file `sigam.isa`"]),
        ("run ap.elf", &["there is no file `ap.elf`"]),
        ("run cut.elf", &["`cut.elf` is truncated"]),
        ("check cut.elf", &["`cut.elf` is truncated"]),
        ("run sigma.isa", &["`sigma.isa` is not an ELF file"]),
        ("run app.elf --core ibx", &["did you mean `ibex`?"]),
        ("check core.toml", &["core.toml:4:", "did you mean `data_wait`?"]),
        ("check xascno", &["did you mean `xascon`?"]),
    ];
    cases.iter().for_each(|(command, parts)| folder.coresweep(command).failed_with(parts));
}

#[test]
fn the_cycle_limit_has_its_own_status() {
    let finished = folder().coresweep("run app.elf --ext sigma.isa --max-cycles 500 --json");
    let report = finished.json();
    assert_eq!((finished.status, &report["exit_code"]), (124, &124.into()));
    assert!((500..510).contains(&report["cycles"].as_u64().unwrap()), "{report}");
}

#[test]
fn an_instruction_that_the_core_has_for_other_operands_is_not_blamed_on_an_extension() {
    let run = crate::support::coresweep(&["run", "ascon-hash", "--core", "ibex", "--ext", "rv32e"]);
    assert!(run.status == 125 && run.stderr.contains("not with these operands"), "{run:?}");
}

#[test]
fn check_takes_parameters_and_tries_the_ends_of_their_ranges() {
    let folder = Folder::new();
    folder.write(
        "top.isa",
        r#"extension top(bit: 0..=32 = 7, lanes: [1, 2, 3] = 1) {
            assert lanes != 3, "three lanes do not divide a word";
            insn "top {rd}, {rs1}" {
                encode rv32 R(opcode = CUSTOM_0, funct3 = 0, funct7 = 0, rs2 = 0);
                rd = zext(rs1[bit]);
            }
        }"#,
    );
    assert_eq!(folder.coresweep("check top.isa top.isa:bit=31").status, 0);
    folder.coresweep("check top.isa:bit=32").failed_with(&["top.isa:5"]);
    folder.coresweep("check top.isa:bti=3").failed_with(&["`bit`"]);
    let ends = folder.coresweep("check top.isa --ends");
    ends.failed_with(&["top.isa:5"]);
    let verdicts = ["ok      top.isa:bit=0", "FAILED  top.isa:bit=32", "skipped top.isa:lanes=3"];
    assert!(verdicts.iter().all(|it| ends.stdout.contains(it)), "{}", ends.stdout);
    assert_eq!(folder.coresweep("check top.isa:bit=1 --ends").status, 0);
}
