//! Reading. A table lists files, a scan splits them into morsels, and a column reader turns pages into vectors.
//!
//! Nothing in a file is trusted: each length, code and value is checked before it is used.

mod alp;
mod column;
mod content;
mod convert;
mod file;
mod levels;
mod pages;
mod scan;
mod schema;
mod source;
mod table;
mod values;

pub use table::{ParquetOptions, ParquetTable};
