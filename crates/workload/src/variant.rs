//! One build of a workload, and the machine that it needs.

use std::path::Path;
use std::sync::Arc;

use coresweep_machine::{ExtensionSpec, MachineSpec};
use coresweep_program::Program;
use coresweep_source::Result;

use crate::{Workload, default_core};

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub description: String,
    /// What it needs, by shipped name or absolute path.
    pub extensions: Vec<ExtensionSpec>,
    pub family: &'static str,
    /// Takes inputs of any length.
    pub program: Arc<Program>,
    /// Built for exactly the default lengths.
    pub specialized: Option<Arc<Program>>,
    /// It takes each secret as this many shares.
    pub shares: usize,
}

impl Variant {
    /// Adds the extensions that the variant needs. One of the same name that is already there
    /// stays, so that the user can give it parameters, or swap in an edited copy.
    pub fn add_extensions(&self, extensions: &mut Vec<ExtensionSpec>) {
        let stem =
            |it: &ExtensionSpec| Path::new(&it.name).file_stem().map(|it| it.to_ascii_lowercase());
        for needed in &self.extensions {
            match extensions.iter_mut().find(|given| stem(given) == stem(needed)) {
                Some(given) => {
                    let is_unset = |key: &String| given.parameters.iter().all(|it| it.0 != *key);
                    let unset = needed.parameters.iter().filter(|(key, _)| is_unset(key));
                    let unset: Vec<_> = unset.cloned().collect();
                    given.parameters.extend(unset);
                }
                None => extensions.push(needed.clone()),
            }
        }
    }
}

impl Workload {
    /// The core on which a variant runs when the user names none.
    pub fn default_core(&self, variant: &Variant) -> Result<String> {
        match &self.core {
            Some(core) if variant.family == self.baseline.family => Ok(core.clone()),
            _ => default_core(&self.files, &variant.program),
        }
    }

    /// The default core with just what a variant needs.
    pub fn default_machine(&self, variant: &Variant) -> Result<MachineSpec> {
        Ok(MachineSpec {
            core: self.default_core(variant)?,
            extensions: variant.extensions.clone(),
            ..MachineSpec::default()
        })
    }
}
