//! Scalar, aggregate and window functions and casts, each defined once in a registry.

mod aggregate;
mod bound;
mod context;
mod entry;
mod window;

pub use aggregate::{AggregateOptions, aggregate};
pub use bound::{Accumulator, Aggregate, Argument, Frame, FrameBound, FrameUnits, Scalar, WindowFunction, WindowInput};
pub use context::Context;
pub use window::{WindowOptions, window};
