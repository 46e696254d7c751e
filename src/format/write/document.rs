//! Formats that make one file of all results, and so write nothing until the last is in.

use std::io::{self, Write};
use std::sync::Arc;

use super::encoder::Layout;
use crate::column::{Batch, DataType, Vector};
use crate::error::Result;
use crate::runtime::{Ledger, Period};

pub trait Document: Send {
    /// Starts a result, in place of any that has not ended.
    fn begin(&mut self, layout: Layout) -> Result<()>;

    /// The batch is flat and owns its text.
    fn append(&mut self, batch: Batch) -> Result<()>;

    /// `sql` is what gave the result.
    fn end(&mut self, sql: String) -> Result<()>;

    fn write(self: Box<Self>, outline: &Outline, out: &mut (dyn Write + Send)) -> io::Result<()>;
}

/// What a document says apart from its results.
#[derive(Default)]
pub struct Outline {
    pub title: Option<String>,
    /// What stands in for a title, such as the file's name.
    pub name: String,
    pub parts: Vec<Part>,
    pub ledger: Arc<Ledger>,
}

/// The results of one report.
#[derive(Default)]
pub struct Part {
    pub name: String,
    pub title: String,
    pub about: String,
    /// How many results come before it.
    pub start: usize,
}

impl Outline {
    /// Which of the parts a result is in.
    pub fn part_of(&self, result: usize) -> Option<usize> {
        self.parts.iter().rposition(|part| part.start <= result)
    }
}

/// The first and last value of a DATE or TIMESTAMP column.
pub fn period(name: &str, column: &Vector) -> Option<Period> {
    let has_time = *column.data_type() == DataType::Timestamp;
    let flat = (has_time || *column.data_type() == DataType::Date).then(|| column.flat())?;
    let values = flat.slots::<i64>().iter().enumerate().filter(|&(row, _)| flat.is_valid(row));
    let ends = values.fold([i64::MAX, i64::MIN], |[first, last], (_, &value)| [value.min(first), value.max(last)]);
    (ends[0] <= ends[1]).then(|| Period { column: name.into(), has_time, ends })
}
