//! A recursive-descent parser. `cursor` holds its state, and each other file adds a part of the grammar.

mod byzer;
mod call;
mod cursor;
mod definition;
mod expr;
mod interval;
mod literal;
mod query;
mod relation;
mod statement;
#[cfg(test)]
mod tests;
mod write;

pub use call::TIME_UNITS;
pub use cursor::{Parser, with_stack};
