//! What a name means: temporary tables and views, and the files that a statement opens.
//!
//! A session keeps [`Definitions`]. Each statement looks names up through a [`Catalog`] made from them.

mod definitions;
mod files;
mod resolve;

pub use definitions::{Cache, Definition, Definitions, Source, View};
pub use files::{FileCache, FileSource, OpenFiles};
pub use resolve::{Catalog, Relation};
