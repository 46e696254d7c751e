//! Aggregate functions. Each is computed by one of four methods, for groups and for window frames alike:
//! a fold into typed states, the pick of one row, a tally of distinct values, or the gathering of all rows.
//!
//! Numbering the groups, `DISTINCT` and `FILTER` are the operator's job.

pub mod bitset;
mod extreme;
mod fold;
mod gather;
mod list;
mod log;
mod method;
mod moments;
mod percentile;
mod pick;
mod sketch;
mod sum;
mod tally;

pub use list::{aggregate, functions, settle};
pub use method::{AggregateOptions, Call, Counted};
