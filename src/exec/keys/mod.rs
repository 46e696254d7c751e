//! From keys to dense ids: the one mechanism behind grouping, DISTINCT, joins and window partitions.
//!
//! A row's keys become a 32-bit *code*. Where the keys are integers of narrow range the code is those integers
//! packed, and equal codes mean equal keys. Otherwise it is a hash, and matches are confirmed a column at a time.
//! Codes are looked up in a plain array if their range is small, else in an open-addressing table.

mod coder;
mod combinations;
mod index;
mod map;

pub use crate::column::hash::hash_rows;
pub use coder::{Coder, Extent};
pub use index::KeyIndex;
pub use map::{CodeMap, prefetch_ahead};
