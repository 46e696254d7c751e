//! Types, values, vectors and batches, and a value to and from text.
//!
//! A [`Batch`] is a few thousand rows, held as one [`Vector`] for each column. A vector is flat, constant or a
//! dictionary; in each form its values lie in a [`Flat`], which has one of six physical layouts.

mod batch;
mod buffer;
mod flat;
pub mod order;
pub mod selection;
mod text;
mod types;
mod value;
mod vector;

pub use batch::Batch;
pub use buffer::Buffer;
pub use flat::{Flat, ListSpan, Lists, NO_ROW, Primitive, Values};
pub use text::{TextBuilder, Texts, View};
pub use types::{DataType, Field, IntervalUnit, MAX_PRECISION, Physical};
pub use value::Value;
pub use vector::{Form, Vector};
