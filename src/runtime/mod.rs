//! What a running statement may use: threads, memory, files and the CPU's vector instructions.
//!
//! Nothing here knows what the work is.

mod confinement;
mod ledger;
mod memory;
mod placement;
mod progress;
mod resources;
pub mod simd;
mod sync;
mod watch;

pub use confinement::Confinement;
pub use ledger::{Entries, Ledger, Period, Periods, Read};
pub use memory::{MemoryBudget, Reservation};
pub use progress::{Monitor, Progress, Stage};
pub use resources::{BATCH_ROWS, Runtime, STACK_BYTES};
pub use sync::{lock, read, write};
pub use watch::{FileVersion, Watch};
