//! Finds the source files that a program's line table names.
//!
//! A program can name any file, and the page is made to be shared. So only files with a source's
//! ending are read, and only within folders that the user has named or is working in.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use coresweep_source::{Files, Location, SourceFile};

const ENDINGS: [&str; 20] = [
    "c", "h", "cc", "cp", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "tcc", "inl", "inc", "def", "s",
    "sx", "asm", "rs", "zig", "adb",
];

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
        let places = given.chain([self.origin.sibling(name), Location::Disk(name.into())]);
        let mut allowed = places.filter(|it| it.is_shipped() || self.allows(it.path()));
        allowed.find_map(|it| self.files.read_text(&it).ok())
    }

    fn allows(&self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else { return false };
        let beside = self.origin.path().parent().filter(|_| !self.origin.is_shipped());
        let folders =
            self.folders.iter().map(PathBuf::as_path).chain(beside).chain([Path::new(".")]);
        let ending = path.extension().unwrap_or_default();
        // A pipe or a device might never end.
        path.is_file()
            && ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it))
            && folders.filter_map(|it| it.canonicalize().ok()).any(|it| path.starts_with(it))
    }
}
