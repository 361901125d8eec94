//! From a study file to ranked design points, and from a paper's file to our figures beside its.
//!
//! A [`Study`] is read and checked, a [`Plan`] lists its points in a fixed order, running the plan
//! or a [`Shard`] of it gives a [`Part`], and the whole is ranked into [`Results`].

mod folder;
mod gathered;
mod hardware;
mod measure;
mod output;
mod paper;
mod plan;
mod results;
mod shard;
mod sharing;
mod shell;
mod slurm;
mod store;
mod study;
mod sweep;

pub use coresweep_machine::{Label, Trust};
pub use folder::ResultFolder;
pub use gathered::{Gathered, GatheredRun};
pub use output::write_file;
pub use paper::{Basis, Compared, Comparison, Derived, Reproduction, paper_schema, reproduce};
pub use plan::{Census, Plan};
pub use results::{
    AreaItem, Better, CloseCall, Definition, Design, Detail, Figures, Front, Functions, Hardware,
    IdleAxis, Invocation, MOST_FUNCTIONS, Metric, Model, Names, Outcome, Outline, Point, Ranking,
    Results, Settings, Standing, TIMES, TimeGap, Value,
};
pub use shard::{Part, Shard, merge};
pub use slurm::{Event, JobArray};
pub use study::{Study, study_schema};
pub use sweep::Progress;

/// The most points that a study may have, counted before its exclusions.
const MOST_POINTS: usize = 1_000_000;
