//! Reads CSV as people export it, with the right answer or an error that names file, line, cause and fix.
//!
//! From bytes to vectors: [`blocks`] cuts a file into whole lines; [`split`] finds the fields, mostly through
//! bit [`masks`]; [`rows`] holds them to the field count; [`pass`] does that on all threads; and [`scan`] has
//! [`reading`] check each named column, then decodes what the query asks for.
//!
//! What is not stated is found: [`sniff`] and [`header`] find the layout, [`schema`] matches files by name, and
//! [`evidence`] decides each type from the [`shape`] of its values. [`table`] corrects the guesses that were wrong.
//! [`portable`] and [`spelling`] find what Spark must be told in order to read the same.

mod blocks;
mod cells;
mod dataset;
mod datetime;
mod dialect;
mod digits;
mod evidence;
mod field;
mod header;
mod index;
mod isa;
mod layout;
mod masks;
mod memo;
mod number;
mod options;
#[cfg(any(test, fuzzing))]
pub mod oracle;
mod pass;
mod portable;
mod reading;
mod rows;
mod scan;
mod schema;
mod shape;
mod sniff;
mod spans;
mod spelling;
mod split;
mod table;
#[cfg(test)]
mod tests;

pub use options::CsvOptions;
pub use rows::is_total_label;
pub use table::CsvTable;
#[cfg(feature = "excel")]
pub use {dialect::count_line_ends, scan::NO_RESULT};
