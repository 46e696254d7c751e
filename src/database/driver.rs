//! What a save needs from a database.

use std::fmt::Display;
use std::io;

use crate::column::{Batch, DataType, Zone};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Piece;

#[derive(PartialEq)]
pub struct Column {
    pub name: String,
    /// As the database spells it.
    pub type_name: String,
}

/// One table of one database, which need not exist.
pub trait Driver: Sync {
    /// The table's name in the database's SQL.
    fn table(&self) -> &str;

    /// The column that holds such values without loss.
    fn column(&self, name: &str, data_type: &DataType) -> Result<Column>;

    /// Called on any worker.
    fn encode(&self, batch: &Batch, zone: &Zone) -> Piece;

    /// Connects.
    fn begin(&self) -> Result<Box<dyn Transaction>>;
}

/// Dropping it takes back all that it has done.
pub trait Transaction: Send {
    /// The table's columns, if it exists.
    fn columns(&mut self) -> Result<Option<Vec<Column>>>;

    fn execute(&mut self, sql: &str) -> Result<()>;

    /// Removes the table's rows.
    fn clear(&mut self) -> Result<()>;

    /// Adds rows to the table. Every call names the same columns, which are quoted.
    fn append(&mut self, columns: &[String], rows: Piece) -> Result<()>;

    fn commit(self: Box<Self>) -> Result<()>;
}

/// A name in standard SQL.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A refusal that `is_about_rows` may come of a wrongly guessed type, so its kind makes the session check the guesses.
pub fn failure(database: &str, cause: impl Display, is_about_rows: bool) -> Error {
    let kind = if is_about_rows { ErrorKind::Data } else { ErrorKind::Io(io::ErrorKind::Other) };
    Error::of_kind(kind, format!("cannot save to {database}: {cause}"))
}
