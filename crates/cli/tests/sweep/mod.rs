//! Sweeps, as a user runs them.

mod boards;
mod building;
mod clusters;
mod compiling;
mod energy;
mod mistakes;
mod publishing;
mod resuming;
mod shipped;
mod studies;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Finished, command, finish, project};

type Row = HashMap<String, String>;

/// Twenty points: two on the plain core and eight with the unit, at each of two wait states.
const STUDY: &str = r#"format = 1
cores = ["cv32e40p"]
extensions = [[], ["chimera-cr"]]
workloads = ["ascon-hash:original", "ascon-hash:tuned", "ascon-hash:cr", "ascon-hash:cr-tuned"]

[axes]
"memory.data_wait" = [0, 1]
"chimera-cr.rounds_per_cycle" = [1, 2]
"#;

/// A user's folder, with an awkward name.
struct Desk {
    path: PathBuf,
    _parent: tempfile::TempDir,
}

impl Desk {
    fn with_study(study: &str) -> Desk {
        let parent = tempfile::tempdir().unwrap();
        let desk = Desk { path: parent.path().join("l'été 100%"), _parent: parent };
        desk.write("s.toml", study);
        desk
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Copies one of the project's files here.
    fn copy(&self, from: &str, name: &str) {
        self.write(name, fs::read(project(from)).unwrap());
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap()
    }

    fn run(&self, words: &str) -> Finished {
        finish(self.command().args(words.split(' ')))
    }

    /// With a cache of builds that is this desk's alone.
    fn command(&self) -> assert_cmd::Command {
        let mut command = command();
        command.current_dir(&self.path).env("CORESWEEP_CACHE", self.path.with_file_name("cache"));
        command
    }

    fn succeed(&self, words: &str) -> Finished {
        let finished = self.run(words);
        assert_eq!(finished.status, 0, "{}", finished.stderr);
        finished
    }

    /// The error that a command ends with.
    fn refusal(&self, words: &str) -> String {
        let finished = self.run(words);
        assert_eq!(finished.status, 125, "{finished:?}");
        finished.stderr
    }

    /// Sweeps the study into `out`.
    fn sweep(&self) -> (Vec<Row>, Finished) {
        let finished = self.succeed("sweep s.toml --out out");
        (rows(&self.path.join("out")), finished)
    }

    fn assert_same_results(&self, folder: &str, other: &str) {
        for file in ["results.csv", "results.json", "pareto.svg", "pareto.pdf", "report.html"] {
            let [a, b] =
                [folder, other].map(|folder| fs::read(self.path.join(folder).join(file)).unwrap());
            assert!(a == b, "{file} differs between {folder} and {other}");
        }
    }
}

pub fn rows(folder: &Path) -> Vec<Row> {
    let mut reader = csv::Reader::from_path(folder.join("results.csv")).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// The rows that pass `tests`, such as `variant=cr pareto=true`.
fn select<'a>(rows: &'a [Row], tests: &str) -> Vec<&'a Row> {
    let tests: Vec<_> = tests.split(' ').map(|test| test.split_once('=').unwrap()).collect();
    rows.iter().filter(|row| tests.iter().all(|&(name, value)| row[name] == value)).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(words.contains(part), "no `{part}` in:\n{text}"));
}
