//! A family is added with data files alone.

use std::borrow::Cow;
use std::path::PathBuf;

use coresweep_machine::Machine;
use coresweep_source::{Catalogue, Files};
use coresweep_testing::{Folder, project};
use coresweep_workload::{RunOptions, Workload};

/// The checkout, with the files of `tests/toy` added.
struct WithToy([PathBuf; 2]);

impl Catalogue for WithToy {
    fn file(&self, path: &str) -> Option<Cow<'static, [u8]>> {
        self.0.iter().find_map(|root| root.file(path))
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        self.0.iter().flat_map(|root| root.entries(folder)).collect()
    }
}

#[test]
fn its_programs_are_assembled_measured_by_function_and_served() {
    let files = Files::new(WithToy([project("crates/workload/tests/toy"), project("")]));
    let folder = Folder::new();
    folder.write("a.s", "twice: add r1, r1\nret\nmain: set r1, 0\ncall twice\nset r2, 93\nhost");
    let keys = "format = 1\ncore = 'toy'\nregion.function = 'twice'\nvariants.a.sources = ['a.s']";
    folder.write("workload.toml", keys);
    let workload = Workload::load(&files, folder.path("").to_str().unwrap(), None).unwrap();
    let variant = workload.default_variant();
    let machine = Machine::build(&files, &workload.default_machine(variant).unwrap()).unwrap();
    let measured = workload.run(variant, &machine, &RunOptions::default()).unwrap();
    assert!(measured.status.is_ok(), "{:?}", measured.status);
    assert_eq!(measured.region.instructions, 2);
}
