//! Finds the source files that a program's line table names.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use coresweep_source::{Files, Location, SourceFile};

pub struct Sources<'a> {
    pub files: &'a Files,
    /// The workload's file or the program. A relative name is looked for beside it, and then here.
    pub origin: &'a Location,
    /// Looked in first, for each name and for each end of it: they may have been built anywhere.
    pub folders: &'a [PathBuf],
}

impl Sources<'_> {
    pub(crate) fn read(&self, name: &str) -> Option<Arc<SourceFile>> {
        let parts = Path::new(name).components().filter(|it| matches!(it, Component::Normal(_)));
        let parts = Vec::from_iter(parts);
        let ends = (0..parts.len()).map(|first| PathBuf::from_iter(&parts[first..]));
        let given =
            ends.flat_map(|end| self.folders.iter().map(move |it| Location::Disk(it.join(&end))));
        // A pipe or a device might never end.
        let is_file = |it: &Location| it.is_shipped() || it.path().is_file();
        let places = given.chain([self.origin.sibling(name), Location::Disk(name.into())]);
        places.filter(is_file).find_map(|it| self.files.read_text(&it).ok())
    }
}
