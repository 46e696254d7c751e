//! Some rows of a table or of a result, held column by column.

use std::ops::Range;

use super::types::DataType;
use super::vector::Vector;

/// Rows, as one [`Vector`] for each column. Cloning it copies no values.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(crate) columns: Vec<Vector>,
    /// Kept apart from the columns because `count(*)` needs none.
    pub(crate) rows: usize,
}

impl Batch {
    pub(crate) fn new(columns: Vec<Vector>, rows: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Self { columns, rows }
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Vector] {
        &self.columns
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn take(&self, rows: &[u32]) -> Self {
        Self::new(self.columns.iter().map(|column| column.take(rows)).collect(), rows.len())
    }

    /// Like [`Self::take`] for a selection, which costs nothing if it has every row.
    pub(crate) fn select(&self, selection: &[u32]) -> Self {
        if selection.len() == self.rows { self.clone() } else { self.take(selection) }
    }

    /// The columns at `positions`, in that order.
    pub(crate) fn pick(&self, positions: &[usize]) -> Self {
        Self::new(positions.iter().map(|&position| self.columns[position].clone()).collect(), self.rows)
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        Self::new(self.columns.iter().map(|column| column.slice(rows.clone())).collect(), rows.len())
    }

    /// The rows in order, at most `size` at a time.
    pub(crate) fn pieces(&self, size: usize) -> impl Iterator<Item = Batch> {
        (0..self.rows).step_by(size).map(move |start| self.slice(start..self.rows.min(start + size)))
    }

    /// A flat copy that shares no text, for keeping after the chunk that it came from is gone.
    pub(crate) fn compact(&self) -> Self {
        Self::new(self.columns.iter().map(Vector::compact).collect(), self.rows)
    }

    /// The rows of all `parts`, whose columns have these types, as one flat batch.
    pub(crate) fn concat(types: &[DataType], parts: &[Batch]) -> Self {
        let column = |(index, data_type)| Vector::concat(data_type, parts.iter().map(move |part| &part.columns[index]));
        Self::new(types.iter().enumerate().map(column).collect(), parts.iter().map(Batch::rows).sum())
    }

    /// The memory that the stored values take.
    pub(crate) fn bytes(&self) -> usize {
        self.columns.iter().map(|column| column.stored().bytes()).sum()
    }
}
