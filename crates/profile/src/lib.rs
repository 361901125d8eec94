//! Profiles of a run: tables of its cycles, its calls, its hottest loop, and a page of all these.
//!
//! Invariant: the tables come from the ledger alone, so they cost a run nothing and add up to its
//! cycles. Only calls and loops need instructions to be watched.

mod inclusive;
mod loops;
mod page;
mod profiler;
mod rehearsal;
mod sources;
mod stacks;
mod tables;

pub use page::Page;
pub use profiler::{FOLLOWED_INSTRUCTIONS, Profile, Profiler, Wishes};
pub use sources::Sources;
pub use tables::{Class, Row, Tables, TaskProfile};
