//! Checks that IR is well formed. In tests, each pass is followed by this.

mod body;
mod flat;

use std::fmt;

/// The first thing that is wrong.
#[derive(Debug, PartialEq, Eq)]
pub struct Flaw {
    /// Of the statement or operation, from 1, counting those in blocks.
    pub number: usize,
    pub cause: String,
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "statement {}: {}", self.number, self.cause)
    }
}

type Verdict<T = ()> = Result<T, String>;

fn require(holds: bool, cause: &str) -> Verdict {
    if holds { Ok(()) } else { Err(cause.to_owned()) }
}
