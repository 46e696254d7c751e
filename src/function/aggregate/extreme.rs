//! `min`, `max`, and the aggregates over booleans and bits.

use std::cmp::Ordering;

use super::fold::{Fold, Load, State, values};
use super::method::{Aggregation, Call};
use super::pick::{Pick, Rule};
use crate::column::{Buffer, DataType, Physical, Primitive, Vector};
use crate::error::Result;

const MIN: u8 = 0;
const MAX: u8 = 1;
pub const AND: u8 = 2;
pub const OR: u8 = 3;
pub const XOR: u8 = 4;

/// Integers combined by one of the operations above.
#[derive(Clone, Copy)]
struct Combined<const OPERATION: u8> {
    value: i64,
    seen: bool,
}

impl<const OPERATION: u8> Combined<OPERATION> {
    #[inline(always)]
    fn combine(a: i64, b: i64) -> i64 {
        match OPERATION {
            MIN => a.min(b),
            MAX => a.max(b),
            AND => a & b,
            OR => a | b,
            _ => a ^ b,
        }
    }

    fn fold<T: Primitive>(load: Load<i64>, convert: impl Fn(i64) -> T + Send + Sync + 'static) -> Fold<Self> {
        Fold::each(load, move |state: &Self| state.seen.then(|| convert(state.value)))
    }
}

impl<const OPERATION: u8> Default for Combined<OPERATION> {
    fn default() -> Self {
        let neutral = match OPERATION {
            MIN => i64::MAX,
            MAX => i64::MIN,
            AND => -1,
            _ => 0,
        };
        Self { value: neutral, seen: false }
    }
}

impl<const OPERATION: u8> State for Combined<OPERATION> {
    type Input = i64;

    #[inline(always)]
    fn add(&mut self, input: i64) {
        *self = Self { value: Self::combine(self.value, input), seen: true };
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        *self = Self { value: Self::combine(self.value, other.value), seen: self.seen | other.seen };
    }

    #[inline(always)]
    fn add_all(&mut self, inputs: &[i64]) {
        self.value = inputs.iter().copied().fold(self.value, Self::combine);
        self.seen |= !inputs.is_empty();
    }
}

/// Flips the bits of a double so that they order as an integer, and flips them back.
#[inline(always)]
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// Loads doubles as integers in the same order. Unlike a sort key, these keep the sign of a zero.
pub fn ordered_doubles(arguments: &[Vector], _rows: usize) -> Buffer<i64> {
    let ordered = |&value: &f64| flip(if value.is_nan() { f64::NAN.abs() } else { value }.to_bits() as i64);
    arguments[0].buffer::<f64>().iter().map(ordered).collect()
}

/// Undoes [`ordered_doubles`].
#[inline(always)]
pub fn double_from_ordered(ordered: i64) -> f64 {
    f64::from_bits(flip(ordered) as u64)
}

fn extreme<const OPERATION: u8>(data_type: DataType) -> Aggregation {
    let booleans: Load<i64> = |arguments, _| arguments[0].buffer::<bool>().iter().map(|&flag| flag.into()).collect();
    let parameters = vec![data_type.clone()];
    let fold = match data_type.physical() {
        Physical::I64 => Combined::<OPERATION>::fold(values, |value| value),
        Physical::F64 => Combined::fold(ordered_doubles, double_from_ordered),
        Physical::Bool => Combined::fold(booleans, |value| value != 0),
        _ => {
            let wanted = if OPERATION == MIN { Ordering::Less } else { Ordering::Greater };
            return Aggregation::new(parameters, data_type, Pick { rule: Rule::Extreme(wanted), key: Some(0) });
        }
    };
    Aggregation::new(parameters, data_type, fold)
}

pub fn min(call: &Call) -> Result<Aggregation> {
    call.takes(1..=1)?;
    Ok(extreme::<MIN>(call.arguments[0].data_type.clone()))
}

pub fn max(call: &Call) -> Result<Aggregation> {
    call.takes(1..=1)?;
    Ok(extreme::<MAX>(call.arguments[0].data_type.clone()))
}

pub fn bool_and(call: &Call) -> Result<Aggregation> {
    Ok(extreme::<MIN>(call.only_boolean()?))
}

pub fn bool_or(call: &Call) -> Result<Aggregation> {
    Ok(extreme::<MAX>(call.only_boolean()?))
}

pub fn bitwise<const OPERATION: u8>(call: &Call) -> Result<Aggregation> {
    call.takes(1..=1)?;
    let data_type = match &call.arguments[0].data_type {
        DataType::Null => DataType::Int,
        integer if integer.is_integer() => integer.clone(),
        _ => return Err(call.mismatch(0, "an integer")),
    };
    Ok(Aggregation::new(vec![data_type.clone()], data_type, Combined::<OPERATION>::fold(values, |value| value)))
}
