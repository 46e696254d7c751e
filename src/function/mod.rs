//! Scalar, aggregate and window functions and casts, each defined once in a registry.

mod aggregate;
mod bound;
mod call;
mod cast;
mod coerce;
mod context;
mod entry;
mod input;
mod kernel;
mod registry;
mod scalar;
mod window;

pub use aggregate::{AggregateOptions, aggregate, bitset};
pub use bound::{
    Accumulator, Aggregate, Argument, Frame, FrameBound, FrameUnits, Reach, RunningCall, Scalar, Standing,
    WindowFunction, WindowInput,
};
pub use cast::{CastMode, cast, named_moment};
pub use coerce::{common_type, reads_text_loosely};
pub use context::Context;
pub use entry::{Function, FunctionKind};
pub use registry::{catalog, kind_of, lookup, scalar};
pub use window::{WindowOptions, window};
