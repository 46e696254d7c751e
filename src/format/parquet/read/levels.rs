//! Levels, which place a column's values among its NULLs and in its arrays.
//!
//! There is an entry for each scalar, NULL or empty array. Its definition level says how far down the path from
//! the row to a scalar it gets. Its repetition level says which array it continues, and is zero where a row starts.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Encoding;

use super::schema::Leaf;
use super::values::split_counted;
use crate::column::{Flat, ListSpan, Lists};
use crate::error::Result;
use crate::format::parquet::bits::{Hybrid, width_of};
use crate::format::parquet::fault::{damaged, split_off};

/// Takes the levels, none above `greatest`, off the front of a page of version 1.
pub fn split_levels(page: &mut Bytes, encoding: Encoding, count: usize, greatest: u8) -> Result<Hybrid> {
    let width = width_of(greatest.into());
    #[allow(deprecated)]
    match encoding {
        _ if greatest == 0 => Ok(Hybrid::packed(Bytes::new(), 0)),
        Encoding::RLE => Hybrid::new(split_counted(page)?, width),
        Encoding::BIT_PACKED => {
            // This old form fills each byte from its highest bit, so each level's bits are mirrored into place.
            let old = split_off(page, (count * width).div_ceil(8))?;
            let mut new = vec![0; old.len()];
            for bit in 0..count * width {
                let mirrored = bit - bit % width + (width - 1 - bit % width);
                new[mirrored / 8] |= (old[bit / 8] >> (7 - bit % 8) & 1) << (mirrored % 8);
            }
            Ok(Hybrid::packed(new.into(), width))
        }
        _ => Err(damaged(format_args!("levels are encoded as {encoding}"))),
    }
}

/// The entries of some whole rows. A kind of level that is always zero is left empty.
#[derive(Default)]
pub struct Levels {
    pub repetitions: Vec<u8>,
    pub definitions: Vec<u8>,
}

impl Levels {
    /// For each scalar, NULL or not, its place among those that are not; or `null`.
    pub fn places(&self, leaf: &Leaf, null: u32) -> Vec<u32> {
        let mut next = 0;
        let place = |&level: &u8| {
            let place = std::hint::select_unpredictable(level == leaf.defined, next, null);
            next += u32::from(level == leaf.defined);
            place
        };
        match leaf.lists.last() {
            None => self.definitions.iter().map(place).collect(),
            Some(list) => self.definitions.iter().filter(|&level| level > list).map(place).collect(),
        }
    }

    /// Puts the scalars into their arrays.
    pub fn nest(&self, leaf: &Leaf, scalars: Flat) -> Result<Flat> {
        let entries = || self.repetitions.iter().map(|&level| usize::from(level)).zip(self.definitions.iter().copied());
        let mut before = 0;
        for (repetition, definition) in entries() {
            let continues_an_array =
                || leaf.lists.get(repetition - 1).is_some_and(|&list| definition.min(before) > list);
            if repetition > 0 && !continues_an_array() {
                return Err(damaged("an element belongs to no array"));
            }
            before = definition;
        }
        let wrap = |elements, (depth, &present): (usize, &u8)| {
            let exists_from = depth.checked_sub(1).map_or(0, |outer| leaf.lists[outer] + 1);
            let (mut spans, mut validity, mut start) = (Vec::<ListSpan>::new(), Vec::new(), 0);
            for (repetition, definition) in entries().filter(|&(level, _)| level <= depth + 1) {
                if repetition <= depth && definition >= exists_from {
                    spans.push(ListSpan { start, length: 0 });
                    validity.push(definition >= present);
                }
                if let Some(span) = spans.last_mut().filter(|_| definition > present) {
                    span.length += 1;
                    start += 1;
                }
            }
            Flat::with_validity(Lists { spans: spans.into(), elements: Arc::new(elements) }, validity)
        };
        Ok(leaf.lists.iter().enumerate().rfold(scalars, wrap))
    }
}
