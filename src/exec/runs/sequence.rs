//! Numbers rows in the order of their stream, so that ties are broken alike however the threads ran.

use crate::column::sort::SortColumn;
use crate::column::{Batch, DataType, Flat, Vector};

/// One worker's count.
#[derive(Default)]
pub struct Sequence {
    morsel: usize,
    next: i64,
}

impl Sequence {
    pub const TYPE: DataType = DataType::BigInt;

    /// The batch with its numbers as a last column.
    pub fn number(&mut self, morsel: usize, mut batch: Batch) -> Batch {
        if morsel != self.morsel {
            *self = Self { morsel, next: (morsel as i64) << 32 };
        }
        let first = self.next;
        self.next += batch.rows as i64;
        batch.columns.push(Vector::new(Self::TYPE, Flat::new(Vec::from_iter(first..self.next))));
        batch
    }
}

/// The keys, then the sequence number that follows `columns` other columns.
pub fn with_sequence(keys: &[SortColumn], columns: usize) -> Vec<SortColumn> {
    [keys, &[SortColumn::ascending(columns)]].concat()
}
