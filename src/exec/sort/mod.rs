//! ORDER BY, with or without a limit. Rows that tie keep the order of the input.

mod cutoff;
mod full;
mod top_k;

pub use cutoff::Cutoff;
pub use full::sort;
pub use top_k::TopK;
