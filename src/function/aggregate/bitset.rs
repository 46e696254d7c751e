//! Counts distinct integers 64 at a time: those that differ only in their low bits are one key, with a bit for each.
//!
//! Ids, days and codes lie close together, so this leaves far fewer keys to hash and to store.

use std::sync::{Arc, LazyLock};

use super::fold::{Fold, State, values};
use super::list::aggregate;
use super::method::{AggregateOptions, Method};
use crate::column::{DataType, Flat, Values, Vector};
use crate::function::bound::{Aggregate, Argument};
use crate::runtime::simd::vectorized;

fn of_integers(name: &str) -> Aggregate {
    aggregate(name, &[Argument::of_type(DataType::BigInt)], &AggregateOptions::default()).expect("it takes an integer")
}

/// Joins the bits of one key.
pub static UNION: LazyLock<Aggregate> = LazyLock::new(|| of_integers("bit_or"));

/// Counts the bits in all sets of a group.
pub static COUNT: LazyLock<Aggregate> = LazyLock::new(|| {
    let fold = Arc::new(Fold::each(values, |count: &BitCount| Some(count.0)));
    Aggregate { accumulator: Box::new(move || fold.clone().accumulator(DataType::BigInt)), ..of_integers("count") }
});

#[derive(Clone, Copy, Default)]
struct BitCount(i64);

impl State for BitCount {
    type Input = i64;

    #[inline(always)]
    fn add(&mut self, bits: i64) {
        self.0 += i64::from(bits.count_ones());
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        self.0 += other.0;
    }
}

fn mapped(integers: &Flat, map: impl Fn(i64) -> i64) -> Vector {
    let mut values = integers.slots::<i64>().to_vec();
    vectorized(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value = map(*value)),
    );
    Vector::new(DataType::BigInt, Flat { values: Values::from(values), validity: integers.validity.clone() })
}

/// The key and the bit of each value of a 64-bit layout.
pub fn split(integers: &Flat) -> [Vector; 2] {
    [mapped(integers, |value| value >> 6), mapped(integers, |value| 1 << (value & 63))]
}
