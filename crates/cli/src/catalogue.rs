//! The shipped descriptions, workloads and studies, embedded so that the binary needs no checkout.

use std::borrow::Cow;

use coresweep_source::{Catalogue, Files};

/// Each file's path and contents, in order of path. `build.rs` chooses them.
static FILES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

/// Finds the shipped things by name, and all other files by path.
pub fn files() -> Files {
    Files::new(Embedded)
}

struct Embedded;

impl Catalogue for Embedded {
    fn file(&self, path: &str) -> Option<Cow<'static, [u8]>> {
        FILES.binary_search_by_key(&path, |file| file.0).ok().map(|index| FILES[index].1.into())
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let inside =
            FILES.iter().filter_map(|(path, _)| path.strip_prefix(folder)?.strip_prefix('/'));
        let mut names: Vec<&str> = inside.filter_map(|rest| rest.split('/').next()).collect();
        names.dedup();
        names.into_iter().map(str::to_owned).collect()
    }
}
