//! `approx_count_distinct`, by adaptive sampling: a group keeps only the fingerprints below a threshold,
//! and halves the threshold whenever it holds too many.
//!
//! Small groups are counted exactly, and no result depends on the order of the rows or on the threads.

use std::sync::Arc;

use hashbrown::HashTable;

use super::fold::{Fold, State};
use super::method::{Aggregation, Call, Method};
use super::tally::SlidingTally;
use crate::column::hash::{hash_rows, mix};
use crate::column::{Buffer, DataType, Flat, ListSpan, Vector};
use crate::error::Result;
use crate::function::bound::Accumulator;

/// With this many fingerprints, the standard error is about two percent.
const USUAL_SAMPLE: usize = 3584;
const USUAL_ERROR: f64 = 0.025;

/// Mixed once more than a hash table needs, so that regular values are sampled as evenly as random ones.
fn fingerprints(arguments: &[Vector], rows: usize) -> Buffer<u64> {
    hash_rows(&arguments[..1], rows).into_iter().map(|hash| mix(hash, 0)).collect()
}

/// Holds at most `LIMIT` fingerprints.
#[derive(Clone, Default)]
struct Sample<const LIMIT: usize> {
    kept: HashTable<u64>,
    /// The number of leading zeros that a fingerprint needs.
    halvings: u32,
}

impl<const LIMIT: usize> Sample<LIMIT> {
    /// The table reads the top bits, which sampling has made zero.
    fn hash(fingerprint: &u64) -> u64 {
        fingerprint.rotate_left(32) ^ fingerprint
    }

    fn thin(&mut self, halvings: u32) {
        self.halvings = halvings;
        self.kept.retain(|fingerprint| fingerprint.leading_zeros() >= halvings);
    }

    fn fold() -> Arc<dyn Method> {
        let estimate = |sample: &Self| Some((sample.kept.len() as i64) << sample.halvings);
        Arc::new(Fold::each(fingerprints, estimate))
    }
}

impl<const LIMIT: usize> State for Sample<LIMIT> {
    type Input = u64;

    #[inline(always)]
    fn add(&mut self, fingerprint: u64) {
        let hash = Self::hash(&fingerprint);
        if fingerprint <= u64::MAX >> self.halvings && self.kept.find(hash, |&kept| kept == fingerprint).is_none() {
            self.kept.insert_unique(hash, fingerprint, Self::hash);
            while self.kept.len() > LIMIT {
                self.thin(self.halvings + 1);
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        if other.halvings > self.halvings {
            self.thin(other.halvings);
        }
        other.kept.iter().for_each(|&fingerprint| self.add(fingerprint));
    }

    fn heap_bytes(&self) -> usize {
        self.kept.allocation_size()
    }
}

/// Samples groups. Frames are counted exactly, since a sample cannot give a value back.
struct DistinctCount(Arc<dyn Method>);

impl Method for DistinctCount {
    fn accumulator(self: Arc<Self>, returns: DataType) -> Box<dyn Accumulator> {
        self.0.clone().accumulator(returns)
    }

    fn over_frames(&self, arguments: &[Vector], _rows: usize, frames: &[ListSpan]) -> Result<Flat> {
        let (mut tally, mut present) = (SlidingTally::new(&arguments[0], frames)?, 0);
        let count = |index| {
            tally.advance(index, |_, old, new| present += i64::from(old == 0) - i64::from(new == 0));
            present
        };
        Ok(Flat::new((0..frames.len()).map(count).collect::<Vec<i64>>()))
    }
}

pub fn approx_count_distinct(call: &Call) -> Result<Aggregation> {
    call.takes(1..=2)?;
    let error =
        call.constant(1, "the relative error, above 0", |value| value.as_double().filter(|error| *error > 0.0))?;
    let is_strict = error.is_some_and(|error| error < USUAL_ERROR);
    let fold = if is_strict { Sample::<{ usize::MAX }>::fold() } else { Sample::<USUAL_SAMPLE>::fold() };
    Ok(Aggregation::new(call.types(), DataType::BigInt, DistinctCount(fold)))
}
