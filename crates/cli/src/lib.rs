//! A cycle-accurate processor simulator and architecture explorer.
//!
//! The library does what the `coresweep` command does, with the same names for cores, extensions
//! and workloads. Only this crate's API is stable; the `coresweep-*` crates are its insides.
//!
//! Load a [`Machine`], run a program on it with a [`Simulation`], or run a study with a [`Sweep`].
//!
//! ```
//! use coresweep::Simulation;
//!
//! let hash = |variant: &str| {
//!     Simulation::new(format!("ascon-hash:{variant}")).core("cv32e40p").input("message", "abc")
//! };
//! let software = hash("original").run()?;
//! let hardware = hash("cr").set("chimera-cr.rounds_per_cycle", 2).run()?;
//!
//! assert_eq!((hardware.status, hardware.checked), ("ok", true));
//! assert_eq!(hardware.outputs["digest"], software.outputs["digest"]);
//! assert!(hardware.cycles < software.cycles);
//! # Ok::<(), coresweep::Error>(())
//! ```

// These macros panic on a closed pipe; `terminal` does not.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod breakdown;
mod catalogue;
mod command_line;
mod commands;
mod costs;
mod gdb;
mod job;
mod library;
mod machine;
mod progress;
mod rewriting;
mod run_report;
mod stages;
mod status;
mod terminal;

pub use breakdown::{Breakdown, InputRun};
pub use coresweep_source::{Error, Result};
pub use coresweep_workload::{RegionFigures, TaskFigures};
pub use costs::EnergyReport;
pub use library::{Machine, Point, Simulation, Sweep};
pub use run_report::Report;
#[doc(hidden)]
pub use {catalogue::files, command_line::command_line, command_line::grammar};
