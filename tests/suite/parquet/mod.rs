//! Parquet, through the library. Every file is written by a test: by Stoa, or by the `parquet` crate's own writer.

mod damage;
mod files;
mod pruning;
mod reading;
mod tables;
mod writing;
