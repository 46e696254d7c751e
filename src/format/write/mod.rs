//! Results as text: CSV, TSV, JSON, Markdown and the terminal's table.
//!
//! Each format prints a batch column by column, and then only moves finished cells into rows.

mod cells;
mod delimited;
mod json;
mod kind;
mod markdown;
mod terminal;

use super::encoder;
pub use cells::{printed, visible};
pub use encoder::{Encoder, Layout};
pub use kind::Format;
