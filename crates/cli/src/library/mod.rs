//! The library's API: what the commands do, as values.

mod machine;
mod simulation;
mod sweep;

pub use machine::Machine;
pub use simulation::Simulation;
pub use sweep::{Point, Sweep};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/reference/library.md")]
struct Manual;

const _: () = {
    const fn is_shared_between_threads<T: Send + Sync>() {}
    is_shared_between_threads::<(Machine, Simulation, Sweep, Point, crate::Report, crate::Error)>();
};
