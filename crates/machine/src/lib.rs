//! Cores, their extensions and settings, and the timing function.

pub mod core;
mod extras;
mod machine;
pub mod timing;
mod workshop;

pub use coresweep_core_file::{Interface, core_schema};
pub use machine::{ExtensionSpec, Machine, MachineSpec, as_parameter, may_change_descriptions};
pub use workshop::Workshop;

pub use self::core::{Core, Label, Trust};
