//! Counts, sums and averages.
//!
//! Exact numbers are added in a type too wide to overflow, and only the total is checked. So whether a sum
//! fails depends neither on the order of the rows nor on the threads.

use super::fold::{Fold, Load, State, values};
use super::method::{Aggregation, Call, all_valid};
use crate::column::{DataType, Flat, IntervalUnit, MAX_PRECISION, Physical, decimal};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default)]
struct Count(i64);

impl State for Count {
    type Input = bool;

    #[inline(always)]
    fn add(&mut self, counts: bool) {
        self.0 += i64::from(counts);
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        self.0 += other.0;
    }

    #[inline(always)]
    fn add_all(&mut self, inputs: &[bool]) {
        // Sums of bytes vectorize widest.
        let of_block = |block: &[bool]| block.iter().fold(0, |count: u8, &counts| count.wrapping_add(counts.into()));
        self.0 += inputs.chunks(128).map(|block| i64::from(of_block(block))).sum::<i64>();
    }
}

fn counting(load: Load<bool>) -> Fold<Count> {
    Fold::each(load, |count: &Count| Some(count.0))
}

pub fn count(call: &Call) -> Result<Aggregation> {
    let fold = counting(|arguments, rows| all_valid(arguments).unwrap_or_else(|| vec![true; rows].into()));
    Ok(Aggregation::new(call.types(), DataType::BigInt, fold.loading_nulls()))
}

pub fn count_if(call: &Call) -> Result<Aggregation> {
    Ok(Aggregation::new(vec![call.only_boolean()?], DataType::BigInt, counting(values)))
}

/// A state that adds up exact numbers.
trait Total: State {
    fn count(&self) -> u64;
    /// `None` if 128 bits cannot hold it.
    fn total(&self) -> Option<i128>;
}

/// The total of 64-bit numbers, in two words so that the state needs no padding.
#[derive(Clone, Copy, Default)]
struct Narrow {
    low: u64,
    high: i64,
    count: u64,
}

impl Narrow {
    #[inline(always)]
    fn get(&self) -> i128 {
        i128::from(self.high) << 64 | i128::from(self.low)
    }

    #[inline(always)]
    fn grow(&mut self, amount: i128, count: u64) {
        let total = self.get() + amount;
        *self = Self { low: total as u64, high: (total >> 64) as i64, count: self.count + count };
    }
}

impl State for Narrow {
    type Input = i64;

    #[inline(always)]
    fn add(&mut self, input: i64) {
        self.grow(input.into(), 1);
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        self.grow(other.get(), other.count);
    }

    #[inline(always)]
    fn add_all(&mut self, inputs: &[i64]) {
        // The halves of fewer than 2^32 numbers add up without a carry, which lets the loop vectorize.
        let (high, low) = inputs.iter().fold((0, 0), |(high, low), &x| (high + (x >> 32), low + u64::from(x as u32)));
        self.grow((i128::from(high) << 32) + i128::from(low), inputs.len() as u64);
    }
}

impl Total for Narrow {
    fn count(&self) -> u64 {
        self.count
    }

    fn total(&self) -> Option<i128> {
        Some(self.get())
    }
}

/// The total of 128-bit numbers: `wrapped` plus `wraps` times 2^128.
#[derive(Clone, Copy, Default)]
struct Wide {
    wrapped: i128,
    wraps: i64,
    count: u64,
}

impl State for Wide {
    type Input = i128;

    #[inline(always)]
    fn add(&mut self, input: i128) {
        self.merge(&Self { wrapped: input, wraps: 0, count: 1 });
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        let (wrapped, overflow) = self.wrapped.overflowing_add(other.wrapped);
        let wraps = self.wraps + other.wraps + if overflow { other.wrapped.signum() as i64 } else { 0 };
        *self = Self { wrapped, wraps, count: self.count + other.count };
    }
}

impl Total for Wide {
    fn count(&self) -> u64 {
        self.count
    }

    fn total(&self) -> Option<i128> {
        (self.wraps == 0).then_some(self.wrapped)
    }
}

/// A total of doubles that also adds up what each addition rounded away.
#[derive(Clone, Copy, Default)]
struct Compensated {
    sum: f64,
    lost: f64,
    count: u64,
}

/// Knuth's two-sum.
#[inline(always)]
fn add_compensated(sum: &mut f64, lost: &mut f64, value: f64) {
    let rounded = *sum + value;
    let absorbed = rounded - *sum;
    *lost += (*sum - (rounded - absorbed)) + (value - absorbed);
    *sum = rounded;
}

impl Compensated {
    fn get(&self) -> Option<f64> {
        // An infinity makes the compensation NaN, while the plain sum is right.
        (self.count > 0).then(|| if self.lost.is_finite() { self.sum + self.lost } else { self.sum })
    }
}

impl State for Compensated {
    type Input = f64;

    #[inline(always)]
    fn add(&mut self, input: f64) {
        add_compensated(&mut self.sum, &mut self.lost, input);
        self.count += 1;
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        add_compensated(&mut self.sum, &mut self.lost, other.sum);
        self.lost += other.lost;
        self.count += other.count;
    }

    #[inline(always)]
    fn add_all(&mut self, inputs: &[f64]) {
        let (mut sums, mut losses) = ([0.0; 8], [0.0; 8]);
        let (blocks, rest) = inputs.as_chunks::<8>();
        for block in blocks {
            (0..8).for_each(|lane| add_compensated(&mut sums[lane], &mut losses[lane], block[lane]));
        }
        // Hiding the lanes from the code below keeps them in vector registers above.
        let (sums, losses) = std::hint::black_box((sums, losses));
        let count = blocks.len() as u64;
        sums.into_iter().zip(losses).for_each(|(sum, lost)| self.merge(&Self { sum, lost, count }));
        rest.iter().for_each(|&input| self.add(input));
    }
}

/// What a total that does not fit its type becomes.
#[derive(Clone, Copy, PartialEq)]
pub enum Overflow {
    Error,
    Null,
}

pub fn sum(call: &Call, overflow: Overflow) -> Result<Aggregation> {
    call.takes(1..=1)?;
    let input = &call.arguments[0].data_type;
    let returns = match *input {
        DataType::Decimal { precision, scale } => bounded_decimal(precision + 10, scale),
        DataType::Interval { .. } => input.clone(),
        _ if input.is_integer() => DataType::BigInt,
        _ => {
            return Ok(Aggregation::new(vec![call.double(0)?], DataType::Double, Fold::each(values, Compensated::get)));
        }
    };
    Ok(exact(call, returns, overflow, None))
}

pub fn average(call: &Call, overflow: Overflow) -> Result<Aggregation> {
    call.takes(1..=1)?;
    let input = &call.arguments[0].data_type;
    Ok(match *input {
        DataType::Decimal { precision, scale } => {
            let more_digits = (MAX_PRECISION - scale).min(4);
            exact(call, bounded_decimal(precision + 4, scale + 4), overflow, Some(more_digits))
        }
        DataType::Interval { end, .. } => exact(call, widest_interval(end), overflow, Some(0)),
        _ if input.is_integer() => {
            // Converting from 64 bits is one instruction, and from 128 a call.
            let total = |sum: &Narrow| i64::try_from(sum.get()).map_or_else(|_| sum.get() as f64, |total| total as f64);
            let mean = move |sum: &Narrow| (sum.count > 0).then(|| total(sum) / sum.count as f64);
            Aggregation::new(call.types(), DataType::Double, Fold::each(values, mean))
        }
        _ => {
            let mean = |sum: &Compensated| Some(sum.get()? / sum.count as f64);
            Aggregation::new(vec![call.double(0)?], DataType::Double, Fold::each(values, mean))
        }
    })
}

fn bounded_decimal(precision: u8, scale: u8) -> DataType {
    DataType::Decimal { precision: precision.min(MAX_PRECISION), scale: scale.min(MAX_PRECISION) }
}

/// The interval type that shows any fraction of intervals in this unit.
pub fn widest_interval(unit: IntervalUnit) -> DataType {
    use IntervalUnit::{Day, Month, Second, Year};
    let (start, end) = if unit.counts_months() { (Year, Month) } else { (Day, Second) };
    DataType::Interval { start, end }
}

/// The exact total or, given how many more digits it has, the mean.
fn exact(call: &Call, returns: DataType, overflow: Overflow, mean_digits: Option<u8>) -> Aggregation {
    let range = match returns {
        DataType::Decimal { precision, .. } => {
            1 - decimal::power_of_ten(precision)..=decimal::power_of_ten(precision) - 1
        }
        DataType::Interval { end, .. } if end.counts_months() => i32::MIN.into()..=i32::MAX.into(),
        _ => i64::MIN.into()..=i64::MAX.into(),
    };
    let outcome = Outcome { name: call.name.to_owned(), returns: returns.clone(), range, overflow, mean_digits };
    if call.arguments[0].data_type.physical() == Physical::I64 {
        Aggregation::new(call.types(), returns, Fold::<Narrow>::new(values, move |totals| outcome.of(totals)))
    } else {
        Aggregation::new(call.types(), returns, Fold::<Wide>::new(values, move |totals| outcome.of(totals)))
    }
}

/// Turns exact totals into results.
struct Outcome {
    name: String,
    returns: DataType,
    range: std::ops::RangeInclusive<i128>,
    overflow: Overflow,
    mean_digits: Option<u8>,
}

impl Outcome {
    fn of<T: Total>(&self, totals: &[T]) -> Result<Flat> {
        let mut overflowed = false;
        let results = totals.iter().map(|total| {
            let result = match self.mean_digits {
                _ if total.count() == 0 => return None,
                Some(digits) => total.total().and_then(|sum| decimal::divide_scaled(sum, digits, total.count().into())),
                None => total.total(),
            };
            let result = result.filter(|result| self.range.contains(result));
            overflowed |= result.is_none();
            result
        });
        let results = match self.returns.physical() {
            Physical::I64 => results.map(|result| result.map(|fitting| fitting as i64)).collect(),
            _ => results.collect(),
        };
        if overflowed && self.overflow == Overflow::Error {
            let error = Error::new(format!("overflow: the result of `{}` does not fit {}", self.name, self.returns));
            return Err(error.hint("cast the argument to DOUBLE, or use `try_sum` or `try_avg` to get NULL"));
        }
        Ok(results)
    }
}
