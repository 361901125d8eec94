//! Memory, host I/O and the reference engine of coresweep.
//!
//! [`Sim`] is a running machine, and [`Sim::step`] is the definition of what one instruction does
//! to it. Its parts are public so that another engine can advance the same machine.

mod buried;
mod checkpoint;
mod code;
mod counter;
mod decoded;
mod execution;
mod follower;
mod hang;
mod hart;
pub mod host;
mod ids;
mod journal;
mod ledger;
mod lookahead;
mod memory;
pub mod observers;
mod pricer;
mod record;
mod sim;
mod stack;
mod stand_in;
mod step;
mod stop;
mod tally;
mod timekeeping;

pub use checkpoint::Checkpoint;
pub use code::Code;
pub use counter::{Charge, Counter};
pub use decoded::Decoded;
pub use execution::{Probe, Surroundings};
pub use follower::{Follower, HostAccess};
pub use hart::{Hart, Position};
pub use host::{Input, Options, Output};
pub use ids::{SiteId, StateNumber, StepId};
pub use ledger::{Ledger, Span, Step};
pub use memory::{Memory, Window};
pub use pricer::{Happened, Pricer};
pub use record::{Event, Record, Transfer};
pub use sim::Sim;
pub use stop::Stop;
pub use tally::{ProfileRow, Tally};
