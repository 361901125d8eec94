//! Workloads, their variants, and checked runs.
//!
//! Invariant: a [`Measurement`] is [`Status::Ok`] only if the program exited with 0, or ran
//! [until](Until) it was to, and every
//! output that has a known right value had it.

mod answer;
mod bounds;
mod breakdown;
mod build;
mod call;
mod cases;
mod contract;
mod cores;
mod declassify;
mod engine;
mod finish_line;
mod functions;
mod given;
mod heap;
mod inputs;
mod load;
mod manifest;
mod measurement;
mod memo;
mod missing;
mod options;
mod recipe;
mod region;
mod run;
mod secrets;
mod settings;
mod shared_run;
mod spread;
mod start_up;
mod stopwatch;
mod until;
mod variant;

use std::ops::Range;
use std::sync::Arc;

use coresweep_source::{Files, Location, SourceFile, Spanned};
use indexmap::IndexMap;

pub use bounds::Bounds;
pub use breakdown::{RegionFigures, TaskFigures};
pub use build::cache_folder;
pub use call::Call;
pub use cores::{default_core, shipped_cores};
pub use declassify::{Declassifier, Place};
pub use engine::Engine;
pub use finish_line::code_entries;
pub use functions::FunctionCycles;
pub use inputs::{InputValue, Inputs};
pub use load::read_manifest;
pub use manifest::{Region, workload_schema};
pub use measurement::{Activity, Case, Measurement, Status};
pub use options::RunOptions;
pub use run::Run;
pub use secrets::{Specimen, VariedInput, share};
pub use settings::BuildSettings;
pub use spread::Spread;
pub use until::Until;
pub use variant::{Build, Variant};

/// One job, and the builds of it that compete. A plain program is a workload with one variant.
pub struct Workload {
    /// The shipped name, or else the name of the folder or of the program's file.
    pub name: String,
    pub description: String,
    /// The `workload.toml`, or the plain program.
    pub location: Location,
    /// In the file's order; only one if the workload was named as `NAME:VARIANT`.
    pub variants: Vec<Variant>,
    /// The variant that the others are compared with, and whose output is right by definition.
    pub baseline: Variant,
    /// The core to use when the user names none.
    core: Option<String>,
    /// Where its file has its runs end, and where they are to instead.
    own_until: Option<Spanned<Until>>,
    until: Option<Until>,
    region: Option<manifest::Region>,
    regions: IndexMap<String, manifest::Region>,
    /// What a leakage test samples, if that is not the region.
    window: Option<manifest::Region>,
    inputs: IndexMap<String, manifest::Input>,
    outputs: IndexMap<String, manifest::Output>,
    declassify: Vec<Spanned<manifest::Declassify>>,
    expected_stdout: Option<String>,
    processed: Option<manifest::Processed>,
    /// The `workload.toml`, unless this is a plain program.
    file: Option<Arc<SourceFile>>,
    files: Files,
    builds: build::Builds,
    /// The baseline's runs, by their fingerprint.
    answers: memo::Memo<coresweep_source::Result<Measurement>>,
    /// The programs whose start-up code is known to keep their inputs.
    keeps_inputs: memo::Memo<()>,
    /// Where its region's function is inlined, by program.
    inlined: memo::Memo<Arc<[Range<u32>]>>,
}

impl Workload {
    /// The variant that was named, or else the baseline.
    pub fn default_variant(&self) -> &Variant {
        if let [only] = &self.variants[..] { only } else { &self.baseline }
    }

    /// If no variant was named and the baseline is for another family, names this family's plainest.
    pub fn prefer_family(&mut self, family: &str) {
        let fitting = self.variants.iter().filter(|variant| variant.runs_on(family));
        if let Some(plainest) = fitting.min_by_key(|variant| variant.extensions.len()).cloned()
            && !self.baseline.runs_on(family)
        {
            self.variants = vec![plainest];
        }
    }

    /// True for a program that was given without a `workload.toml`.
    pub fn is_plain(&self) -> bool {
        self.file.is_none()
    }

    /// What messages call one of its variants.
    pub fn name_with(&self, variant: &str) -> String {
        if self.is_plain() { self.name.clone() } else { format!("{}:{variant}", self.name) }
    }

    /// The name and the default value of each input.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.inputs.iter().map(|(name, input)| (name.as_str(), input.value(None)))
    }
}
