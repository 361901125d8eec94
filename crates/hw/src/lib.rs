//! From a description to hardware: its netlist, that netlist's area and delay, and its Verilog.
//!
//! `unit` builds one word-level `netlist` for each extension, and `interface` one for each thing
//! that the core gains. `gates` breaks them into bits and covers those with library cells.
//! `verilog` writes the same netlist out, and `script` has the evaluator say how it must behave.
//! `replay` runs the cells, to find their energy.

mod clock;
mod gates;
mod interface;
mod netlist;
mod paths;
mod plug;
mod replay;
mod report;
mod script;
mod unit;
mod verilog;

pub use clock::{Clock, Speed};
pub use plug::require_carried;
pub use replay::{Replay, Spent, Stimulus, UnitGates};
pub use report::{AreaItem, AreaReport, Group, Synthesis, estimate, luts, synthesise};
pub use unit::Latches;
pub use verilog::{test_bench, verilog, verilog_behind};
