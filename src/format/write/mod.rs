//! Results as text: CSV, TSV, JSON, Markdown and the terminal's table.
//!
//! Each format prints a batch column by column, and then only moves finished cells into rows.

mod bare;
mod cells;
mod chart;
mod delimited;
mod json;
mod kind;
mod markdown;
mod recipe;
mod section;
mod terminal;

use super::encoder;
pub use cells::{printed, visible};
pub use chart::{Chart, ChartKind};
pub use encoder::Encoder;
pub use kind::Format;
pub use recipe::Recipe;
pub use section::Section;
