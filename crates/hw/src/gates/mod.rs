//! A netlist at bit level, and what it costs in cells.

mod blast;
mod circuit;
mod cover;
mod delay;
mod graph;
mod luts;
#[cfg(test)]
mod simulate;
mod sums;
mod switching;

pub use self::circuit::{Circuit, Fabric};
pub use self::cover::Cost;
pub use self::delay::ENDS_PS;
pub use self::graph::Bit;
pub use self::luts::count_luts;
pub use self::switching::{CLOCK_FJ, Cells, Switching, Wire};
