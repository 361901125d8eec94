//! What each format does with the instructions that are watched.

use std::io;

use coresweep_sim::Sim;
use coresweep_sim::observers::Executed;

pub trait Sink {
    /// It also sees some instructions around the range of cycles, and has to cut its output to
    /// that. `is_inside` is false outside the function. Instructions may be missing between two calls.
    fn see(&mut self, executed: &Executed, is_inside: bool) -> io::Result<()>;

    fn finish(&mut self, sim: &mut Sim) -> io::Result<()>;
}
