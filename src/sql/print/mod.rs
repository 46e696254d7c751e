//! Syntax trees back to SQL text. Parsing what is printed gives the same tree.
//!
//! Every name is quoted and every string escaped. Of several spellings, the one that Spark also accepts is chosen.

mod expr;
mod query;
mod statement;
#[cfg(test)]
mod tests;
mod text;

pub use text::{ToSql, indented};
