//! Reads a sheet of an Excel workbook under the rules for CSV, by turning it into CSV.
//!
//! [`archive`] checks the file before anything is parsed, [`book`] chooses the sheet, [`cells`] holds its values as
//! the text that [`spell`] gives them, and [`text`] lays those out in rows. Headers, titles, totals, NULLs and types
//! are then the CSV reader's business.

mod archive;
mod book;
mod cells;
mod spell;
mod table;
mod text;

pub use table::{ExcelOptions, open};
