//! What a name means: temporary tables and views, those of the warehouse, and the files that a statement opens.
//!
//! A session keeps [`Definitions`]. Each statement looks names up through a [`Catalog`] made from them.

mod definitions;
mod files;
mod resolve;
mod warehouse;

pub use definitions::{Cache, Definitions, Source, View};
pub use files::{FileCache, FileSource, OpenFiles, split_sheet};
pub use resolve::{Catalog, Relation};
pub use warehouse::{
    Change, DEFAULT_DATABASE, Entry, StoredView, TableChange, TableDefinition, TableFolders, TableFormat, TableName,
    Warehouse,
};
