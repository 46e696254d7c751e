//! Typed expressions, and their evaluation over a batch.

mod evaluate;
mod tree;

pub use tree::{Column, ColumnId, Expr};
