//! Runs a plan: operators, and the pipelines that join them.
//!
//! Turning a plan node into a [`pipeline::Stream`] runs whatever blocks below it (a join's build side, the input
//! of a sort). What is left is lazy, and flows once the parent gives it a sink.

mod aggregate;
mod executor;
mod join;
mod keys;
mod layout;
mod memo;
mod ordered;
mod pipeline;
mod profile;
mod prune;
mod rowwise;
mod runs;
mod scan;
mod sort;
mod tally;
mod window;

pub use executor::{analyze, execute};
