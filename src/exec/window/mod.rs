//! Windows: rows are spread over tasks by their partition keys, and each task sorts its rows and calls the functions.
//!
//! A partition that does not fit in memory is sorted onto a tape, and worked through a piece at a time.

mod calls;
mod operator;
mod pieces;
mod running;

pub use calls::{Window, WindowArgument, WindowOutput};
