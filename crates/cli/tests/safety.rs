//! No output replaces an input or another study's results, and no name or byte is misread.

use crate::support::Folder;
use crate::support::Shell;

const EXIT: &str = "_start: li a0, 0\nli a7, 93\necall\n";
const STUDY: &str = "format = 1\ncores = ['ibex']\nworkloads = ['exit.s']\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("exit.s", EXIT);
    folder
}

#[test]
fn no_output_replaces_an_input() {
    let folder = folder();
    folder.write("mine.toml", "format = 1\nextends = 'ibex'");
    for command in [
        "run exit.s --trace exit.s",
        "run exit.s --core mine.toml --trace ./mine.toml",
        "profile exit.s --folded exit.s",
        "asm exit.s --core mine.toml -o mine.toml",
    ] {
        folder.coresweep(command).failed_with(&["an output would replace it"]);
    }
    assert_eq!(folder.coresweep("run exit.s --core mine.toml").status, 0);
}

#[test]
fn a_folder_keeps_the_results_of_its_own_study() {
    let folder = folder();
    for name in ["a.toml", "b.toml", "other/a.toml"] {
        folder.write(
            name,
            STUDY.replace("exit.s", if name.contains('/') { "../exit.s" } else { "exit.s" }),
        );
    }
    for _ in 0..2 {
        assert_eq!(folder.coresweep("sweep a.toml --out out").status, 0);
    }
    for other in ["b.toml", "other/a.toml"] {
        folder.coresweep(&format!("sweep {other} --out out")).failed_with(&["another study"]);
    }
    folder.write("notes/results.csv", "mine");
    folder.coresweep("sweep a.toml --out notes").failed_with(&["results.csv", "would be replaced"]);
}

#[test]
fn the_users_own_folder_wins_over_a_shipped_name() {
    let folder = Folder::new();
    folder.write("sha-256/exit.s", EXIT);
    folder.write("sha-256/workload.toml", "format = 1\nvariants.mine.sources = ['exit.s']");
    assert_eq!(folder.coresweep("run sha-256 --json").json()["variant"], "mine");
    assert_ne!(folder.coresweep("run @/sha-256 --json").json()["variant"], "mine");
    folder.write("s.toml", STUDY.replace("exit.s", "sha-256"));
    assert!(folder.coresweep("sweep s.toml").stdout.contains("mine"));
}

#[test]
fn a_stray_byte_is_harmless_in_a_comment_and_refused_in_a_string() {
    let folder = Folder::new();
    folder.write("a.s", [b"# 5 \xb5s\n", EXIT.as_bytes()].concat());
    assert_eq!(folder.coresweep("run a.s").status, 0);
    folder.write("a.s", [EXIT.as_bytes(), b".ascii \"\xb5s\"\n"].concat());
    folder.coresweep("run a.s").failed_with(&["a.s:4:", "not UTF-8"]);
}

#[test]
fn output_that_is_not_text_is_kept_exactly() {
    let folder = Folder::new();
    let write = "li a0, 1\nla a1, bytes\nli a2, 3\nli a7, 64\necall\nli a0, 0";
    folder.write("a.s", EXIT.replace("li a0, 0", write) + "bytes: .byte 0x41, 0xff, 0x80");
    assert_eq!(folder.coresweep("run a.s --json").json()["stdout_hex"], "41ff80");
}
