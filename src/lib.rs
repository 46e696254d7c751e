//! Stoa is a columnar SQL engine that runs Spark, Hive and Byzer scripts straight off CSV files.

mod error;
mod sql;

pub use error::{Error, ErrorKind, Place, Result, Span, SqlText};
