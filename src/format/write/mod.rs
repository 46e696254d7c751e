//! Results as text: CSV, TSV, JSON, Markdown and the terminal's table.
//!
//! Each format prints a batch column by column, and then only moves finished cells into rows.

mod bare;
mod cells;
mod delimited;
mod json;
mod kind;
mod markdown;
mod recipe;
mod terminal;

use super::encoder;
pub use cells::{printed, visible};
pub use encoder::Encoder;
pub use kind::Format;
pub use recipe::Recipe;
