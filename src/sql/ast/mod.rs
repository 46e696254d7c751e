//! The syntax tree: what a statement says, before any name is looked up.
//!
//! Spans never take part in comparisons, so two trees are equal when they say the same thing.

mod literal;
mod name;
mod query;
mod statement;
mod walk;

pub use literal::*;
pub use name::*;
pub use query::*;
pub use statement::*;
