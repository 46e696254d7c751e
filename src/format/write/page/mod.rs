//! The HTML page: one file with no script and no link to anything else.
//!
//! Rust works out where things go, in percent, and the templates turn that into HTML and SVG. Labels are ordinary
//! text and colours come from the style sheet, so a chart fits any width, theme or printer. The templates escape
//! every value.

mod axis;
mod card;
mod document;
mod footer;
mod notation;
mod plot;
mod series;
mod shapes;
mod table;

pub use document::Page;
