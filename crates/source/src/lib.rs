//! The files that users write, and errors that point into them.
//!
//! Shipped files and a user's own are read through the same [`Files`], so whatever we ship, a user
//! could have written.

mod error;
mod files;
mod location;
mod schema;
mod text;
mod words;

pub use error::{Error, Result, correction, suggest};
pub use files::{Catalogue, Files, Kind};
pub use location::Location;
pub use schema::{Spanned, schema_of};
pub use text::{SourceFile, Span};
pub use words::count;
