//! Cores, their extensions and settings, and the timing function.

pub mod core;
mod machine;
pub mod timing;

pub use crate::core::format::core_schema;
pub use machine::{ExtensionSpec, Machine, MachineSpec, as_parameter};

pub use self::core::{Core, Trust};
