//! Sorts the rows of one batch, a word at a time.
//!
//! Each key is read as a series of 64-bit words that compare as the values do. Rows are sorted on their first
//! word, each stretch of ties on the next, and so on, so a later word or key is only read where it decides.

use std::cmp::Ordering;
use std::ops::Range;

use super::batch::Batch;
use super::buffer::all_equal;
use super::flat::{Flat, Values};
use super::order::{Direction, float_key};
use super::padded::Text;
use super::stride::read_at;
use super::text::TextReader;

/// From this many rows on, counting beats comparing.
const RADIX_ROWS: usize = 600;
const RADIX_BITS: u32 = 11;

/// The bytes of text in a word. Its last byte says how many there were, and is one more if the text goes on.
const TEXT_STEP: usize = 7;

/// A sort key, by its position in the batch.
#[derive(Clone, Copy)]
pub struct SortColumn {
    pub position: usize,
    pub direction: Direction,
}

impl SortColumn {
    pub fn ascending(position: usize) -> Self {
        Self { position, direction: Direction::ASCENDING }
    }
}

/// Compares two rows of flat batches.
pub fn compare(keys: &[SortColumn], left: &Batch, left_row: usize, right: &Batch, right_row: usize) -> Ordering {
    let by_key = |key: &SortColumn| {
        key.direction.compare(
            left.columns[key.position].stored(),
            left_row,
            right.columns[key.position].stored(),
            right_row,
        )
    };
    keys.iter().map(by_key).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// The first `limit` rows of a batch in sorted order. The sort is stable.
pub fn sorted_rows(batch: &Batch, keys: &[SortColumn], limit: usize) -> Vec<u32> {
    let columns: Vec<_> = keys.iter().map(|key| batch.columns[key.position].flat()).collect();
    let keys = columns.iter().zip(keys).map(|(column, key)| (&**column, key.direction));
    Sorter::new(keys).sort(0..batch.rows, limit).collect()
}

/// Appends the word at byte `depth` of each of `rows`, none of them NULL, for an ascending sort. Lists have no words.
#[inline(always)]
pub fn read_words(column: &Flat, depth: usize, rows: impl Iterator<Item = usize>, words: &mut Vec<u64>) {
    let unsigned = |value: i64| value as u64 ^ 1 << 63;
    match &column.values {
        Values::Bool(values) => words.extend(rows.map(|row| u64::from(values[row]))),
        Values::I64(values) => {
            let values = &**values;
            words.extend(rows.map(|row| unsigned(values[row])));
        }
        Values::F64(values) => {
            let values = &**values;
            words.extend(rows.map(|row| unsigned(float_key(values[row]))));
        }
        Values::I128(values) if depth == 0 => words.extend(rows.map(|row| unsigned((values[row] >> 64) as i64))),
        Values::I128(values) => words.extend(rows.map(|row| values[row] as u64)),
        Values::Text(texts) => {
            let reader = texts.reader();
            words.extend(rows.map(|row| text_word(reader.get(row), depth)));
        }
        Values::List(_) => words.extend(rows.map(|_| 0)),
    }
}

#[inline(always)]
fn text_word(text: Text<'_>, depth: usize) -> u64 {
    let left = text.len().saturating_sub(depth).min(TEXT_STEP + 1);
    let kept = !(u64::MAX >> (8 * left.min(TEXT_STEP)));
    u64::from_be(read_at(text.room(), depth)) & kept | left as u64
}

/// The byte at which some texts begin to differ, if that is well past `depth`, up to which they agree. Else `depth`.
fn past_shared_text(reader: &TextReader<'_>, mut rows: impl Iterator<Item = usize>, depth: usize) -> usize {
    /// A look at every row pays only if it saves this many bytes.
    const WORTH_SKIPPING: usize = 4;
    let Some(first) = rows.next().map(|row| reader.get(row)) else { return depth };
    let narrow = |end, row| {
        Some(first.first_difference(reader.get(row), depth..end)).filter(|end| end - depth >= WORTH_SKIPPING)
    };
    rows.try_fold(first.len(), narrow).unwrap_or(depth)
}

/// What a stretch of tied rows is sorted on next.
#[derive(Clone, Copy)]
struct Place {
    key: usize,
    /// The byte of that key at which the word starts; `None` until NULLs have been set apart.
    depth: Option<usize>,
}

impl Place {
    fn start_of(key: usize) -> Self {
        Self { key, depth: None }
    }
}

/// Sorts stretches of some columns. It keeps its memory from one to the next.
pub struct Sorter<'a> {
    keys: Vec<(&'a Flat, Direction)>,
    /// For each key that is text.
    readers: Vec<Option<TextReader<'a>>>,
    row_bits: u32,
    limit: usize,
    /// A row in the low `row_bits`, and above it the bits that it was last sorted on.
    items: Vec<u64>,
    words: Vec<u64>,
    pending: Vec<(Range<usize>, Place)>,
}

impl<'a> Sorter<'a> {
    pub fn new(keys: impl IntoIterator<Item = (&'a Flat, Direction)>) -> Self {
        let reader =
            |column: &'a Flat| if let Values::Text(texts) = &column.values { Some(texts.reader()) } else { None };
        let (keys, readers) = keys.into_iter().map(|key| (key, reader(key.0))).unzip();
        Self { keys, readers, row_bits: 0, limit: 0, items: Vec::new(), words: Vec::new(), pending: Vec::new() }
    }

    /// The first `limit` of `rows` in sorted order. The sort is stable.
    pub fn sort(&mut self, rows: Range<usize>, limit: usize) -> impl Iterator<Item = u32> {
        (self.row_bits, self.limit) = (usize::BITS - rows.end.leading_zeros(), limit);
        self.items.clear();
        self.items.extend(rows.start as u64..rows.end as u64);
        self.schedule(0..rows.len(), Place::start_of(0));
        while let Some((stretch, place)) = self.pending.pop() {
            self.refine(stretch, place);
        }
        let row_mask = self.row_mask();
        self.items.iter().take(limit).map(move |item| (item & row_mask) as u32)
    }

    fn row_mask(&self) -> u64 {
        (1 << self.row_bits) - 1
    }

    #[inline(always)]
    fn schedule(&mut self, rows: Range<usize>, place: Place) {
        if rows.len() > 1 && rows.start < self.limit && place.key < self.keys.len() {
            self.pending.push((rows, place));
        }
    }

    fn refine(&mut self, stretch: Range<usize>, place: Place) {
        let (column, direction) = self.keys[place.key];
        let row_mask = self.row_mask();
        let rows = self.items[stretch.clone()].iter().map(|item| (item & row_mask) as usize);
        self.words.clear();
        let validity = column.validity.as_deref().filter(|_| place.depth.is_none());
        let mut depth = place.depth.unwrap_or(0);
        if let (None, Some(reader)) = (validity, &self.readers[place.key]) {
            depth = past_shared_text(reader, rows.clone(), depth);
        }
        match (validity, &column.values) {
            (Some(validity), _) => self.words.extend(rows.map(|row| u64::from(validity[row] == direction.nulls_first))),
            (None, Values::List(_)) => return self.refine_by_comparing(stretch, place),
            (None, _) if let Some(reader) = &self.readers[place.key] => {
                self.words.extend(rows.map(
                    #[inline(always)]
                    |row| text_word(reader.get(row), depth),
                ));
            }
            (None, _) => read_words(column, depth, rows, &mut self.words),
        }
        let all_tie = all_equal(&self.words);
        let whole_word = all_tie || self.sort_on_words(stretch.clone(), direction.descending && validity.is_none());

        let mut start = stretch.start;
        while start < stretch.end {
            let first = self.items[start];
            let rest = &self.items[start..stretch.end];
            let ties =
                if all_tie { rest.len() } else { rest.iter().take_while(|&item| item ^ first <= row_mask).count() };
            if ties > 1 {
                let row = (first & row_mask) as usize;
                let next_depth = match (validity, &column.values) {
                    (Some(validity), _) => validity[row].then_some(0),
                    _ if !whole_word => Some(depth),
                    (_, Values::Text(texts)) => {
                        (texts.views()[row].length() > depth + TEXT_STEP).then_some(depth + TEXT_STEP)
                    }
                    (_, Values::I128(_)) => (depth == 0).then_some(size_of::<u64>()),
                    _ => None,
                };
                self.schedule(
                    start..start + ties,
                    Place { key: place.key + usize::from(next_depth.is_none()), depth: next_depth },
                );
            }
            start += ties;
        }
    }

    /// Sorts on as many leading bits of `words` as pays. Returns whether that was all in which they differ.
    fn sort_on_words(&mut self, stretch: Range<usize>, descending: bool) -> bool {
        let (row_mask, row_bits) = (self.row_mask(), self.row_bits);
        let items = &mut self.items[stretch];
        let (low, high) = self.words.iter().fold((u64::MAX, 0), |(low, high), &word| (low.min(word), high.max(word)));
        let bits = u64::BITS - (high - low).leading_zeros();
        let counting = items.len() >= RADIX_ROWS;
        let room = if counting { RADIX_BITS * (2 + u32::from(items.len() > 1 << 18)) } else { u64::BITS };
        let dropped = bits.saturating_sub(room.min(u64::BITS - row_bits));
        for (item, &word) in items.iter_mut().zip(&self.words) {
            *item = (if descending { high - word } else { word - low }) >> dropped << row_bits | *item & row_mask;
        }
        if !counting {
            items.sort_unstable();
        } else if !items.is_sorted() {
            radix_sort(items, &mut self.words, row_bits..row_bits + bits - dropped);
        }
        dropped == 0
    }

    fn refine_by_comparing(&mut self, stretch: Range<usize>, place: Place) {
        let (keys, row_mask) = (&self.keys[place.key..], self.row_mask());
        self.items[stretch].sort_by(|left, right| {
            let (left, right) = ((left & row_mask) as usize, (right & row_mask) as usize);
            let mut orders = keys.iter().map(|(column, direction)| direction.compare(column, left, column, right));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
    }
}

/// A stable sort on some bits of the items. `scratch` is as long as they are.
fn radix_sort(items: &mut [u64], scratch: &mut [u64], bits: Range<u32>) {
    const BUCKETS: usize = 1 << RADIX_BITS;
    let passes = (bits.len() as u32).div_ceil(RADIX_BITS);
    let width = (bits.len() as u32).div_ceil(passes);
    let (mut from, mut to) = (items, scratch);
    for shift in (bits.start..).step_by(width as usize).take(passes as usize) {
        let digit = |item: u64| (item >> shift) as usize & ((1 << width) - 1) & (BUCKETS - 1);
        let mut next = [0u32; BUCKETS];
        from.iter().for_each(|&item| next[digit(item)] += 1);
        let mut total = 0;
        next[..1 << width].iter_mut().for_each(|count| total += std::mem::replace(count, total));
        for &item in from.iter() {
            let at = &mut next[digit(item)];
            to[*at as usize] = item;
            *at += 1;
        }
        std::mem::swap(&mut from, &mut to);
    }
    if passes % 2 == 1 {
        to.copy_from_slice(from);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::column::{DataType, Value, Vector};

    fn row() -> impl Strategy<Value = [Value; 4]> {
        let text = proptest::option::of("(shared prefix )?[ab\\x00é]{0,9}");
        let integer = proptest::option::of(prop_oneof![-3..3i64, any::<i64>()]);
        let wide = prop_oneof![-2..2i128, any::<i128>()].prop_map(|unscaled| Value::Decimal { unscaled, scale: 0 });
        (text, integer, proptest::num::f64::ANY, wide).prop_map(|(a, b, c, d)| [a.into(), b.into(), c.into(), d])
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]
        #[test]
        fn agrees_with_a_stable_sort_by_comparison(
            rows in proptest::collection::vec(row(), 0..1500),
            keys in proptest::collection::vec((0..4usize, any::<bool>(), any::<bool>()), 1..4),
            limit in 1..3000usize,
        ) {
            let types = [DataType::String, DataType::BigInt, DataType::Double, DataType::Decimal { precision: 38, scale: 0 }];
            let column = |(index, data_type): (usize, DataType)| {
                Vector::from_values(data_type, &rows.iter().map(|row| row[index].clone()).collect::<Vec<_>>())
            };
            let batch = Batch::new(types.into_iter().enumerate().map(column).collect(), rows.len());
            let key = |(position, descending, nulls_first)| SortColumn { position, direction: Direction { descending, nulls_first } };
            let keys: Vec<_> = keys.into_iter().map(key).collect();
            let mut expected: Vec<u32> = (0..batch.rows as u32).collect();
            expected.sort_by(|&a, &b| compare(&keys, &batch, a as usize, &batch, b as usize));
            expected.truncate(limit);
            prop_assert_eq!(sorted_rows(&batch, &keys, limit), expected);
        }
    }
}
