//! Tests rows for equal keys, a column at a time. NULL equals NULL here.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use super::flat::{Flat, Values};
use super::order::{compare_rows, float_key};
use super::selection;
use super::stride::STRIDE;
use super::text::Texts;
use super::vector::Vector;
use super::view::View;
use crate::runtime::simd::prefetch;

/// Keys that take more than this miss the cache, and are fetched so many rows ahead.
const CACHED_BYTES: usize = 256 << 10;
const LOOKAHEAD: usize = 24;

/// For each row of `left`, whether its keys equal those of row `right_rows[row]` of `right`.
pub fn equal_pairs<'a>(
    left: &[Vector],
    right: impl IntoIterator<Item = Cow<'a, Flat>>,
    right_rows: &[u32],
) -> Vec<bool> {
    let mut equal = vec![true; right_rows.len()];
    for (left, right) in left.iter().zip(right) {
        narrow(&left.flat(), &right, right_rows, &mut equal);
    }
    equal
}

/// The rows whose keys differ from those of the row before, row 0 among them, and then `rows`.
pub fn changes(keys: &[Vector], rows: usize) -> Vec<u32> {
    let varying: Vec<Vector> = keys.iter().filter(|key| !key.is_uniform()).map(Vector::flattened).collect();
    let previous: Vec<u32> = (0..rows as u32).map(|row| row.saturating_sub(1)).collect();
    let mut changed = equal_pairs(&varying, varying.iter().map(Vector::flat), &previous);
    changed.iter_mut().for_each(|flag| *flag = !*flag);
    changed.push(true);
    changed[0] = true;
    selection::flagged(&changed)
}

/// Clears the flag of each row of `left` that differs from row `right_rows[row]` of `right`.
pub fn narrow(left: &Flat, right: &Flat, right_rows: &[u32], equal: &mut [bool]) {
    #[inline(always)]
    fn each<T>(
        sides: (&Flat, &Flat),
        slots: (&[T], &[T]),
        rows: &[u32],
        equal: &mut [bool],
        same: impl Fn(&T, &T) -> bool,
    ) {
        let mut pairs = equal.iter_mut().zip(slots.0).zip(rows);
        if sides.0.validity.is_none() && sides.1.validity.is_none() {
            let ahead = rows.get(LOOKAHEAD..).filter(|_| size_of_val(slots.1) > CACHED_BYTES).unwrap_or_default();
            for (&later, ((equal, value), &other)) in ahead.iter().zip(&mut pairs) {
                prefetch(slots.1.as_ptr().wrapping_add(later as usize));
                *equal &= same(value, &slots.1[other as usize]);
            }
            return pairs.for_each(|((equal, value), &other)| *equal &= same(value, &slots.1[other as usize]));
        }
        let validity = (sides.0.validity.as_deref(), sides.1.validity.as_deref());
        for (row, ((equal, value), &other)) in pairs.enumerate() {
            let valid =
                (validity.0.is_none_or(|valid| valid[row]), validity.1.is_none_or(|valid| valid[other as usize]));
            *equal &= (valid.0 == valid.1) & (!valid.0 | same(value, &slots.1[other as usize]));
        }
    }
    let sides = (left, right);
    match &left.values {
        Values::Bool(values) => each(sides, (values, right.slots()), right_rows, equal, bool::eq),
        Values::I64(values) => each(sides, (values, right.slots()), right_rows, equal, i64::eq),
        Values::I128(values) => each(sides, (values, right.slots()), right_rows, equal, i128::eq),
        Values::F64(values) => {
            each(sides, (values, right.slots()), right_rows, equal, |a, b| float_key(*a) == float_key(*b))
        }
        Values::Text(texts) => {
            let others = right.texts();
            let may_be_same = |a: &View, b: &View| {
                a.head() ^ b.head() | select_unpredictable(a.is_short(), a.tail() ^ b.tail(), 0) == 0
            };
            each(sides, (texts.views(), others.views()), right_rows, equal, may_be_same);
            if !texts.has_no_buffers() {
                narrow_long_text(left, others, right_rows, equal);
            }
        }
        Values::List(_) => {
            for (row, (equal, &other)) in equal.iter_mut().zip(right_rows).enumerate() {
                *equal &= compare_rows(left, row, right, other as usize).is_eq();
            }
        }
    }
}

/// Compares the text of the pairs that are long and whose views allow them to be equal.
fn narrow_long_text(left: &Flat, others: &Texts, right_rows: &[u32], equal: &mut [bool]) {
    let (texts, views) = (left.texts(), left.texts().views());
    let mut is_open: Vec<bool> = views.iter().zip(&*equal).map(|(view, equal)| !view.is_short() & equal).collect();
    is_open.iter_mut().zip(left.validity.as_deref().unwrap_or_default()).for_each(|(open, valid)| *open &= valid);
    let (rows, texts, others) = (selection::flagged(&is_open), texts.reader(), others.reader());
    let partners = Vec::from_iter(rows.iter().map(|&row| others.get(right_rows[row as usize] as usize).room()));
    for (index, (&row, partner)) in rows.iter().zip(&partners).enumerate() {
        if let Some(later) = partners.get(index + LOOKAHEAD) {
            prefetch(later.as_ptr());
            prefetch(later.as_ptr().wrapping_add(STRIDE - 1));
        }
        equal[row as usize] = texts.get(row as usize).starts(partner);
    }
}
