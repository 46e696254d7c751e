//! Stoa is a columnar SQL engine that runs Spark, Hive and Byzer scripts straight off CSV files.
//!
//! Everything starts from a [`Session`]. It gives a result as typed [`Rows`], or writes it to an [`Output`].
//!
//! ```
//! use stoa::{Session, Value};
//!
//! let mut session = Session::new();
//! session.set_parameter("device", "Mobile");
//! let rows = session.query("SELECT sex FROM 'testdata/shop/user_table.csv' WHERE device = :device ORDER BY 1 LIMIT 1")?;
//! assert_eq!(rows.fields()[0].name, "sex");
//! assert_eq!(rows.into_values()?, [[Value::from("Female")]]);
//! # Ok::<(), stoa::Error>(())
//! ```
//!
//! The default features are `cli`, which only builds the `stoa` command, `excel`, `html`, `parquet`, `buckets`,
//! `postgres` and `sqlite`. Each can be turned off.

#![cfg_attr(not(fuzzing), warn(missing_docs))]
// What only an optional format needs is left in place without it. The default build finds code that is truly dead.
#![cfg_attr(not(feature = "default"), allow(dead_code, unused_imports))]

mod catalog;
mod column;
mod database;
mod error;
mod exec;
mod expr;
mod format;
mod function;
mod plan;
pub mod report;
mod runtime;
mod session;
mod spark;
mod sql;
mod storage;

pub use column::{Batch, DataType, Field, IntervalUnit, Value, Vector};
pub use error::{Error, ErrorKind, Place, Result, Span, SqlText};
pub use format::write::{Format, visible};
pub use format::{Chart, ChartKind, Section};
pub use runtime::{Monitor, Progress};
pub use session::{Canceller, Output, Rows, Script, Session, Spark, SparkConnection};
pub use sql::{Lexer, Token, TokenKind, literal, quoted, redact};

/// What the targets in `fuzz/` call.
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz {
    pub use crate::column::{DatePattern, Zone};
    pub use crate::format::csv::oracle::assert_all_ways_agree;
    pub use crate::sql::Script;
}

/// Runs the manual's Rust examples as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
