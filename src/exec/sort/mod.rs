//! ORDER BY, with or without a limit. Rows that tie keep the order of the input.

mod full;
mod rows;
mod top_k;

pub use full::sort;
pub use rows::{SortColumn, read_words, sorted_rows, with_sequence};
pub use top_k::top_k;
