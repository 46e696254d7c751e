//! `approx_count_distinct`: a group keeps its values' fingerprints while they are few, and then a HyperLogLog.
//!
//! Small groups are counted exactly, and no result depends on the order of the rows or on the threads.

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::fold::{Fold, State};
use super::method::{Aggregation, Call, Method};
use super::tally::SlidingTally;
use crate::column::hash::{mix, words};
use crate::column::{Buffer, DataType, Flat, ListSpan, Vector};
use crate::error::Result;
use crate::function::bound::Accumulator;

/// Up to this many distinct values are counted exactly.
const FEW: usize = 128;

/// A power of two, which gives a standard error of [`ERROR`]. A call that allows less is counted exactly.
const REGISTERS: usize = 2048;
const ERROR: f64 = 0.023;

/// A free slot, which no fingerprint equals.
const FREE: u64 = 0;

/// Mixed twice, so that regular values spread as evenly as random ones.
fn fingerprints(arguments: &[Vector], _rows: usize) -> Buffer<u64> {
    let mut words = words(&arguments[0].flat());
    words.iter_mut().for_each(|word| *word = mix(mix(1 << 63, *word), 1).max(FREE + 1));
    words.into()
}

#[derive(Clone)]
enum Sketch<const EXACT_UP_TO: usize> {
    /// A hash table with linear probing, at most half full.
    Exact { slots: Box<[u64]>, count: usize },
    /// For each class of fingerprints, one more than the most leading zeros seen.
    Registers(Box<[u8; REGISTERS]>),
}

impl<const EXACT_UP_TO: usize> Default for Sketch<EXACT_UP_TO> {
    fn default() -> Self {
        Self::Exact { slots: Box::default(), count: 0 }
    }
}

impl<const EXACT_UP_TO: usize> Sketch<EXACT_UP_TO> {
    fn fold() -> Arc<dyn Method> {
        Arc::new(Fold::each(fingerprints, |sketch: &Self| Some(sketch.estimate())))
    }

    /// Moves to a form with room for one more value, and adds that.
    #[cold]
    fn grow(&mut self, slots: usize, fingerprint: u64) {
        let roomy = match slots / 2 < EXACT_UP_TO {
            true => Self::Exact { slots: vec![FREE; (2 * slots).max(8)].into(), count: 0 },
            false => Self::Registers(Box::new([0; REGISTERS])),
        };
        let old = std::mem::replace(self, roomy);
        self.merge(&old);
        self.add(fingerprint);
    }

    /// Ertl's estimator, which needs no correction at any size.
    fn estimate(&self) -> i64 {
        let registers = match self {
            Self::Exact { count, .. } => return *count as i64,
            Self::Registers(registers) => registers,
        };
        let size = REGISTERS as f64;
        let used: f64 = registers.iter().filter(|&&rank| rank > 0).map(|&rank| 0.5_f64.powi(rank.into())).sum();
        let unused = registers.iter().filter(|&&rank| rank == 0).count() as f64 / size;
        let sigma = unused + (0..20).map(|level| unused.powi(2 << level) * f64::from(1 << level)).sum::<f64>();
        (size * size / (2.0 * LN_2 * (used + size * sigma))).round() as i64
    }
}

impl<const EXACT_UP_TO: usize> State for Sketch<EXACT_UP_TO> {
    type Input = u64;

    #[inline(always)]
    fn add(&mut self, fingerprint: u64) {
        match self {
            Self::Registers(registers) => {
                let register = &mut registers[fingerprint as usize % REGISTERS];
                *register = (*register).max(fingerprint.leading_zeros() as u8 + 1);
            }
            Self::Exact { slots, count } => {
                let (size, mut at) = (slots.len(), fingerprint as usize);
                loop {
                    match slots.get_mut(at & size.wrapping_sub(1)) {
                        Some(slot) if *slot == fingerprint => return,
                        Some(slot) if *slot != FREE => at = at.wrapping_add(1),
                        Some(slot) if *count < size / 2 => return (*slot, *count) = (fingerprint, *count + 1),
                        _ => return self.grow(size, fingerprint),
                    }
                }
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        match (&mut *self, other) {
            (_, Self::Exact { slots, .. }) => slots.iter().filter(|&&it| it != FREE).for_each(|&it| self.add(it)),
            (Self::Registers(own), Self::Registers(others)) => {
                own.iter_mut().zip(others.iter()).for_each(|(own, &other)| *own = other.max(*own));
            }
            (Self::Exact { .. }, Self::Registers(_)) => {
                let few = std::mem::replace(self, other.clone());
                self.merge(&few);
            }
        }
    }

    #[inline(always)]
    fn heap_bytes(&self) -> usize {
        match self {
            Self::Exact { slots, .. } => size_of_val(&**slots),
            Self::Registers(_) => REGISTERS,
        }
    }
}

/// Sketches groups. Frames are counted exactly, since a sketch cannot give a value back.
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
    let error = call.constant(1, "the relative error, above 0", |value| value.as_double().filter(|it| *it > 0.0))?;
    let is_strict = error.is_some_and(|error| error < ERROR);
    let fold = if is_strict { Sketch::<{ usize::MAX }>::fold() } else { Sketch::<FEW>::fold() };
    Ok(Aggregation::new(call.types(), DataType::BigInt, DistinctCount(fold)))
}
