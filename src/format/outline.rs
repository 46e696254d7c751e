//! A table's files as Spark must be told of them, so that it reads the values that Stoa does.

use crate::column::Zone;
use crate::error::{Error, Result};
use crate::storage::DataFile;

pub struct Outline {
    pub files: Vec<(DataFile, Shape)>,
    /// One for each column. An error says why Spark would misread it, which matters only to a query that does.
    pub spellings: Vec<Result<Spelling>>,
    /// The zone of the times that name none.
    pub zone: Zone,
}

/// How one file is laid out.
#[derive(Clone, PartialEq)]
pub enum Shape {
    /// `wall_clocks` are the TIMESTAMP columns that are stored without a zone.
    Parquet {
        wall_clocks: Vec<usize>,
    },
    Delimited(Delimited),
}

#[derive(Clone, Default, PartialEq)]
pub struct Delimited {
    pub separator: char,
    pub quote: Option<char>,
    pub escape: Option<char>,
    pub comment: Option<char>,
    pub trims: bool,
    /// As Java names it; `None` for UTF-8.
    pub encoding: Option<&'static str>,
    pub null_value: Option<String>,
    /// Whether an empty field is the empty string rather than NULL.
    pub empty_is_text: bool,
    /// Whether the first line holds no data.
    pub skips_line: bool,
    /// The header's names, if they are as many as the fields and written just so.
    pub names: Option<Vec<String>>,
    /// The header's cells, if it comes again among the rows.
    pub repeated_header: Option<Vec<String>>,
    pub has_blank_rows: bool,
    /// What ends a row, if some value holds a line break. Otherwise any line end does.
    pub row_end: Option<&'static str>,
    /// The fields of a row.
    pub width: usize,
    /// The field that holds each column.
    pub fields: Vec<Option<usize>>,
}

/// What it takes, beyond a cast, to turn a column's text into its values.
#[derive(Clone, Default)]
pub struct Spelling {
    /// Whether it has `NA` or the like for NULL.
    pub has_null_words: bool,
    /// Whether it has whole numbers such as `12.0`.
    pub has_zero_fractions: bool,
    /// The date patterns to try, in order.
    pub patterns: Vec<String>,
}

const CONVERT: &str = "convert it to Parquet first";

/// The error for a file that Spark cannot be told how to read.
pub fn misread(cause: &str) -> Error {
    Error::sql(format!("Spark would read this differently: {cause}")).hint(CONVERT)
}

/// Adds to such an error the statement that converts `source`, which is SQL.
pub fn with_conversion(error: Error, source: &str) -> Error {
    match error.help() {
        Some(CONVERT) => error.hint(format!("{CONVERT}, without `spark`: COPY {source} TO 'converted.parquet'")),
        _ => error,
    }
}
