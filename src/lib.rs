//! Stoa is a columnar SQL engine that runs Spark, Hive and Byzer scripts straight off CSV files.

mod catalog;
mod column;
mod error;
mod exec;
mod expr;
mod format;
mod function;
mod plan;
mod runtime;
mod sql;

pub use column::{Batch, DataType, Field, IntervalUnit, Value, Vector};
pub use error::{Error, ErrorKind, Place, Result, Span, SqlText};
