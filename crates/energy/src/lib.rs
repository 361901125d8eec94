//! The energy of a run: a core's from its counts, an extension's from its gates, and a memory's from its size.
//!
//! [`Rates`] are what each operation took in one run, and a [`Tariff`] prices that run, or any part
//! of it, on one machine.

mod figures;
mod memory;
mod rates;
mod tariff;

pub use figures::{Basis, Consumption, Energy, Items, rounded};
pub use memory::Sizing;
pub use rates::Rates;
pub use tariff::Tariff;
