//! Reads a sheet of an Excel workbook under the rules for CSV, by turning it into CSV.
//!
//! [`archive`] checks the file before anything is parsed, [`book`] chooses the sheet, [`cells`] holds its values as
//! the text that [`spell`] gives them, and [`text`] lays those out in rows. Headers, titles, totals, NULLs and types
//! are then the CSV reader's business, but for the [`totals`] that only their formulas give away.

mod archive;
mod book;
mod cells;
mod spell;
mod table;
mod text;
mod totals;

pub use table::{ExcelOptions, open};
