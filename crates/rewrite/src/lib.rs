//! Rewrites a program to use added instructions, without its source.
//!
//! A [`Subject`] is run once and read into [`Code`] and [`Regions`]. Each region's [`Cut`]s are
//! matched with the instructions, and the best that can be proved and ordered replace them.
//!
//! Invariant: instructions are known only by their data flow, and a replacement is made only with
//! a proof that it equals what it replaces.

mod arrange;
mod code;
mod cover;
mod cut;
mod enumerate;
mod function;
mod layout;
mod lift;
mod matcher;
mod outcome;
mod proof;
mod region;
mod rename;
mod rewrite;
mod schedule;
mod subject;
pub mod term;

pub use arrange::{Prospect, gain, prospect};
pub use code::{Code, alignment};
pub use cover::Offer;
pub use cut::{Cut, Cycles, MOST_ROUNDS};
pub use enumerate::cuts;
pub use function::{Access, Function};
pub use lift::{Word, lift};
pub use matcher::branch_of;
pub use outcome::{Miss, Obstacle, Rewritten, Site, Use};
pub use proof::{Verdict, compare};
pub use region::{CYCLE, Region, Regions};
pub use subject::{Subject, USUAL_MAX_CYCLES};
