//! How a table learns which of its parts a scan's filters rule out, without seeing the filters.

use crate::column::{Batch, Vector};

/// What statistics say about a column in one part of a table.
pub struct Bounds {
    /// One row, which no value is below.
    pub least: Option<Vector>,
    /// One row, which no value is above. NaN counts as the greatest number.
    pub greatest: Option<Vector>,
    pub may_have_nulls: bool,
    pub may_have_values: bool,
}

impl Bounds {
    /// The bounds of a column that is the first row of `value` throughout.
    pub fn of_constant(value: &Vector) -> Self {
        let is_null = value.value(0).is_null();
        let end = (!is_null).then(|| value.clone());
        Self { least: end.clone(), greatest: end, may_have_nulls: is_null, may_have_values: !is_null }
    }
}

/// Answers err on the side of reading: the scan still applies its filters to every row that it gets.
pub trait Pruner: Sync {
    /// The parts that may hold a wanted row. `values` has a row for each part, with what `columns` are all through it.
    fn select(&self, _columns: &[usize], values: &Batch) -> Vec<u32> {
        (0..values.rows as u32).collect()
    }

    /// Whether a part may hold a wanted row, given the bounds of any of its columns.
    fn may_match(&self, _bounds: &dyn Fn(usize) -> Option<Bounds>) -> bool {
        true
    }
}

/// For a scan without filters.
pub struct KeepAll;

impl Pruner for KeepAll {}
