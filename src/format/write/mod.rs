//! The output formats: CSV, TSV, JSON, Markdown and the terminal's table, and the page and the workbook.
//!
//! Each text format prints a batch column by column.

mod bare;
mod bars;
mod cells;
mod delimited;
mod document;
mod fit;
mod json;
mod kind;
mod lines;
mod markdown;
#[cfg(any(feature = "html", feature = "excel"))]
mod meaning;
#[cfg(feature = "html")]
mod page;
mod recipe;
mod terminal;
#[cfg(feature = "excel")]
mod workbook;

use super::encoder;
pub use cells::{printed, visible};
pub use document::{Document, Outline, Part, period};
pub use encoder::{Encoder, Layout, Screen};
#[cfg(feature = "sqlite")]
pub use json::printed_as_json;
pub use kind::Format;
pub use recipe::Recipe;
