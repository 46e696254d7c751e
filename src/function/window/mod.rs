//! Window functions: rankings, values of other rows, and any aggregate over a frame.
//!
//! Kernels get whole partitions in order. Partitioning and sorting are the operator's job.

mod frame;
mod list;
mod offset;
mod rank;

pub use list::{WindowOptions, functions, window};
