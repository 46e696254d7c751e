//! Joins: one input is collected into a table, and the other streams past it.
//!
//! An index leads each streaming row to its candidates, by equal keys, by the inequalities between the sides, or both.
//! Choosing the side to collect is the optimizer's job.

mod chains;
mod codes;
mod columns;
mod layout;
mod members;
mod operator;
mod probe;
mod ranges;
mod table;

pub use layout::JoinLayout;
pub use operator::HashJoin;
