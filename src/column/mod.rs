//! Types, values, vectors and batches, and a value to and from text.
//!
//! A [`Batch`] is a few thousand rows, held as one [`Vector`] for each column. A vector is flat, constant or a
//! dictionary; in each form its values lie in a [`Flat`], which has one of six physical layouts.

mod access;
mod batch;
mod buffer;
pub mod calendar;
mod characters;
pub mod decimal;
pub mod equal;
mod flat;
pub mod hash;
pub mod order;
mod padded;
pub mod parse;
mod pattern;
pub mod print;
pub mod room;
pub mod selection;
pub mod sort;
mod stride;
mod text;
mod types;
mod value;
mod vector;
mod view;
mod zone;

pub use batch::Batch;
pub use buffer::{Buffer, all_equal, gather, greatest};
pub use characters::Characters;
pub use flat::{Flat, ListSpan, Lists, NO_ROW, Primitive, Values, append_validity};
pub use padded::{PaddedString, Text};
pub use pattern::DatePattern;
pub use stride::{STRIDE, Stride, WINDOW, any_marked};
pub use text::{TextBuilder, TextReader, Texts};
pub use types::{DataType, Field, IntervalUnit, MAX_PRECISION, Physical};
pub use value::Value;
pub use vector::{Form, Vector};
pub use view::View;
pub use zone::{Zone, parse_offset};
