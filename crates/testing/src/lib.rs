//! What the tests of several crates share: the checkout's files, machines, assembly and scratch
//! folders. It leaves the engines out, so that a low crate's tests build quickly.

mod assembly;
mod browser;
mod folder;
pub mod secret;

use std::path::{Path, PathBuf};

pub use assembly::{image, program, section, text};
pub use browser::{Browser, pdf_text};
use coresweep_machine::{Machine, MachineSpec};
use coresweep_program::Program;
use coresweep_source::{Files, Location, Result};
pub use folder::Folder;

/// A path from the root of the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

/// With the checkout's folders as what is shipped.
pub fn files() -> Files {
    Files::new(project(""))
}

/// The project's files with an ending, at any depth in a folder, as paths from the root.
pub fn files_under(folder: &str, ending: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(project(folder)).unwrap().map(|it| it.unwrap()) {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(files_under(&path, ending));
        } else if entry.path().extension().is_some_and(|its| its == ending) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// A file of the reference data that is kept outside the project.
pub fn shared_file(path: &str) -> PathBuf {
    let folder = std::env::var_os("CORESWEEP_SHARED");
    PathBuf::from(folder.expect("set CORESWEEP_SHARED to the folder of reference data")).join(path)
}

fn spec(words: &str) -> MachineSpec {
    let mut words = words.split_whitespace();
    let mut spec = MachineSpec { core: words.next().unwrap().into(), ..MachineSpec::default() };
    for word in words {
        match word.split_once('=').filter(|(key, _)| !key.contains(':')) {
            Some((key, value)) => spec.settings.push((key.into(), value.into())),
            None => spec.extensions.push(word.parse().unwrap()),
        }
    }
    spec
}

/// From words as on the command line: `CORE EXTENSION... KEY=VALUE...`.
pub fn try_machine(words: &str) -> Result<Machine> {
    Machine::build(&files(), &spec(words))
}

pub fn machine(words: &str) -> Machine {
    try_machine(words).unwrap_or_else(|error| panic!("{error}"))
}

pub fn load(path: PathBuf) -> Program {
    Program::load(&files(), &Location::Disk(path)).unwrap_or_else(|error| panic!("{error}"))
}

/// Runs an outside tool, which must succeed, and gives its standard output.
pub fn tool_output(tool: &mut std::process::Command) -> Vec<u8> {
    let output = tool.output().unwrap_or_else(|error| panic!("{tool:?}: {error}"));
    assert!(
        output.status.success(),
        "{tool:?}: {}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}
