//! A session whose queries go to Apache Spark.
//!
//! Connected to one (`live`), the session runs every statement as usual, and only the rows are Spark's work. So
//! outputs, the warehouse and its commits are the same as ever. A script that is printed (`printed`) must do without
//! Stoa, and has its writes translated too.

mod common;
mod export;
mod handle;
mod live;
mod printed;

pub use handle::Spark;
pub use live::SparkConnection;
