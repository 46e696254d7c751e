//! GROUP BY and DISTINCT.
//!
//! Each worker aggregates into groups of its own while those fit the cache, and sets later rows aside in hashed
//! runs. Where the rows of a group lie together, it keeps its groups and starts new ones instead.
//! Tasks then finish one stretch of hashes each, from the workers' groups and the rows set aside.
//! The arguments of DISTINCT aggregates first go through a grouping of their own.

mod collector;
mod groups;
mod operator;

pub use operator::Aggregation;
