//! Window functions: rankings, values of other rows, and any aggregate over a frame.
//!
//! Kernels get whole partitions in order. Partitioning and sorting are the operator's job, and so is cutting up a
//! partition that does not fit in memory, for which each function states its reach.

mod frame;
mod list;
mod offset;
mod rank;

pub use list::{WindowOptions, functions, window};
