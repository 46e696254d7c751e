//! Parquet files, read and written.
//!
//! The `parquet` crate handles footers, and finds and decompresses pages. What is inside a page is decoded straight
//! into vectors, and encoded straight from them, here.

mod bits;
mod delta;
mod fault;
mod read;
mod spark;
mod write;

pub use read::{ParquetOptions, ParquetTable};
pub use write::{Codec, ParquetEncoder};
