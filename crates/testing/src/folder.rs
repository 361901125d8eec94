//! Scratch folders.

use std::path::PathBuf;

use coresweep_machine::{Machine, MachineSpec};
use coresweep_source::{Location, Result};
use tempfile::TempDir;

/// A scratch folder, with a space and an accent in its path as users' folders have.
pub struct Folder(TempDir);

impl Default for Folder {
    fn default() -> Folder {
        Folder::new()
    }
}

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::with_prefix("coresweep é ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Like [`machine`](crate::machine), with paths from here.
    pub fn machine(&self, words: &str) -> Machine {
        self.try_machine(words).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn try_machine(&self, words: &str) -> Result<Machine> {
        let spec = MachineSpec {
            relative_to: Some(Location::Disk(self.path("any"))),
            ..crate::spec(words)
        };
        Machine::build(&crate::files(), &spec)
    }
}
