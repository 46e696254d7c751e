//! Hash join: one input is collected into a table, and the other streams past it.
//!
//! Without keys all rows of the table form one chain, which makes it a nested-loop join.
//! Choosing the side to collect is the optimizer's job.

mod layout;
mod operator;
mod probe;
mod table;

pub use layout::JoinLayout;
pub use operator::HashJoin;
