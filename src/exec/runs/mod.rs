//! Runs: how grouping, sorting, windows and joins hold more rows than the cache, or the memory, does.
//!
//! A worker gathers a cache-full of rows, puts them in order (by hash or by sort key) and keeps them as a run.
//! All runs are cut into parts at the same keys, so one stretch of parts from every run is a task that fits the
//! cache again. When memory runs short, runs move to a temporary file, part by part.

mod arrange;
mod packed;
mod sequence;
mod spill;
mod store;
mod tape;
mod writer;

pub use arrange::{Arrangement, PARTS, plan_tasks, stretch, task_rows};
pub use sequence::{Sequence, with_sequence};
pub use store::Runs;
pub use tape::Tape;
pub use writer::{RunWriter, drain};
