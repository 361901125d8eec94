//! The files that users write, and errors that point into them.
//!
//! Shipped files and a user's own are read through the same [`Files`], so whatever we ship, a user
//! could have written.

mod error;
mod files;
mod inputs;
mod keys;
mod location;
mod lookalikes;
mod names;
mod schema;
mod text;
mod words;

pub use error::{Error, Errors, Result, correction, suggest};
pub use files::{Catalogue, Files};
pub use location::Location;
pub use names::Kind;
pub use schema::{Spanned, schema_of};
pub use text::{SourceFile, Span, decode};
pub use words::{count, share, with_commas};
