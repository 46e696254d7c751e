//! Runs statements, and is the library's whole interface to the engine.
//!
//! A statement either changes the session's state or gives an answer, which is then delivered to a destination:
//! an [`Output`], the [`Rows`] that a caller iterates over, or memory.

mod answer;
mod define;
mod destination;
mod gathering;
mod inspect;
mod interface;
mod job;
#[cfg(test)]
mod manual;
mod output;
mod probe;
mod rows;
mod settings;
mod spark;
mod state;
mod statement;
mod store;

pub use interface::{Canceller, Script, Session};
pub use output::Output;
pub use rows::Rows;
pub use spark::{Spark, SparkConnection};
