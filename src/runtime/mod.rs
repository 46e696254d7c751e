//! What a running statement may use: threads, memory and the CPU's vector instructions.
//!
//! Nothing here knows what the work is.

mod memory;
mod resources;
pub mod simd;

pub use memory::{MemoryBudget, Reservation};
pub use resources::{BATCH_ROWS, Runtime, STACK_BYTES, lock};
