//! The order of values, which comparisons, sorting and grouping all share.
//!
//! Text is ordered by its bytes. NaN equals itself and is above every number, and the two zeros are equal.

use std::cmp::Ordering;

use super::flat::{Flat, Values};

/// An integer that is ordered, and equal, exactly as the double is.
#[inline(always)]
pub fn float_key(value: f64) -> i64 {
    // Adding zero turns -0.0 into 0.0.
    let bits = if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits() as i64;
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// Compares a row of `left` with a row of `right`, which has the same layout. NULL is least.
pub fn compare_rows(left: &Flat, left_row: usize, right: &Flat, right_row: usize) -> Ordering {
    let (left_valid, right_valid) = (left.is_valid(left_row), right.is_valid(right_row));
    if !(left_valid && right_valid) {
        return left_valid.cmp(&right_valid);
    }
    match &left.values {
        Values::Bool(values) => values[left_row].cmp(&right.slots()[right_row]),
        Values::I64(values) => values[left_row].cmp(&right.slots()[right_row]),
        Values::I128(values) => values[left_row].cmp(&right.slots()[right_row]),
        Values::F64(values) => float_key(values[left_row]).cmp(&float_key(right.slots()[right_row])),
        Values::Text(texts) => texts.get(left_row).cmp(right.texts().get(right_row)),
        Values::List(lists) => {
            let others = right.lists();
            let (span, other_span) = (lists.spans[left_row], others.spans[right_row]);
            let mut pairs = span.range().zip(other_span.range());
            let difference = pairs
                .find_map(|(a, b)| Some(compare_rows(&lists.elements, a, &others.elements, b)).filter(|o| o.is_ne()));
            difference.unwrap_or(span.length.cmp(&other_span.length))
        }
    }
}

/// Which way one sort key runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Direction {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Direction {
    pub const ASCENDING: Self = Self { descending: false, nulls_first: true };

    /// [`compare_rows`], in this direction.
    pub fn compare(self, left: &Flat, left_row: usize, right: &Flat, right_row: usize) -> Ordering {
        let ascending = compare_rows(left, left_row, right, right_row);
        let reversed =
            if left.is_valid(left_row) && right.is_valid(right_row) { self.descending } else { !self.nulls_first };
        if reversed { ascending.reverse() } else { ascending }
    }
}
