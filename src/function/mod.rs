//! Scalar, aggregate and window functions and casts, each defined once in a registry.

mod bound;
mod context;

pub use bound::{Accumulator, Aggregate, Argument, Frame, FrameBound, FrameUnits, Scalar, WindowFunction, WindowInput};
pub use context::Context;
