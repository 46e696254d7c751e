//! The arithmetic operators where an operand is a date, a timestamp or an interval.

use super::exact::Operator;
use crate::column::calendar::{self, MICROS_PER_DAY, checked_date, join_day, split_day};
use crate::column::decimal::{self, Rounding};
use crate::column::{DataType, IntervalUnit, Zone};
use crate::error::Result;
use crate::function::call::Call;
use crate::function::cast::truncated;
use crate::function::coerce::{common_type, exact_digits};
use crate::function::input::{Date, Local};
use crate::function::kernel::Kernel;

pub const MONTHS: DataType = DataType::Interval { start: IntervalUnit::Year, end: IntervalUnit::Month };
pub const DAYS: DataType = DataType::Interval { start: IntervalUnit::Day, end: IntervalUnit::Day };
pub const MICROS: DataType = DataType::Interval { start: IntervalUnit::Day, end: IntervalUnit::Second };

/// The kernel gives NULL for a zero divisor and for overflow, and says in `can_fail` whether it can overflow.
pub fn arithmetic(call: &Call<'_>, operator: Operator) -> Result<Kernel> {
    use DataType::{Date as DateType, Interval, Null, String, Timestamp};
    let (left, right) = (call.type_of(0), call.type_of(1));
    let sign = if operator == Operator::Subtract { -1 } else { 1 };
    let is_step = |step: &DataType| matches!(step, Interval { .. } | Null) || step.is_integer();
    let kernel = match (operator, left, right) {
        (Operator::Add | Operator::Subtract, Interval { .. }, Interval { .. } | Null)
        | (Operator::Add | Operator::Subtract, Null, Interval { .. }) => {
            let common = common_type(&call.types(), call.context).ok_or_else(|| call.mismatch())?;
            let kernel = call.map(move |a: i64, b: i64| a.checked_add(b.checked_mul(sign)?))?;
            kernel.typed([common.clone(), common.clone()], common)
        }
        (Operator::Subtract, DateType, DateType | String | Null) | (Operator::Subtract, String | Null, DateType) => {
            call.map(|Date(a): Date, Date(b): Date| join_day(a - b, 0))?.returning(DAYS)
        }
        (Operator::Subtract, DateType | Timestamp | String | Null, DateType | Timestamp | String | Null) => {
            call.map(|Local(a): Local, Local(b): Local| a.checked_sub(b))?.returning(MICROS)
        }
        (Operator::Add | Operator::Subtract, DateType | Timestamp | String, step) if is_step(step) => {
            moved(call, 0, sign)?
        }
        (Operator::Add, step, DateType | Timestamp | String) if is_step(step) => moved(call, 1, sign)?,
        (Operator::Quotient, Interval { end, .. }, Interval { end: other, .. })
            if end.counts_months() == other.counts_months() =>
        {
            call.map(i64::checked_div)?.typed(call.types(), DataType::BigInt)
        }
        (Operator::Multiply | Operator::Divide, Interval { .. }, _) => scaled(call, 0, operator == Operator::Divide)?,
        (Operator::Multiply, _, Interval { .. }) => scaled(call, 1, false)?,
        _ => return Err(call.mismatch()),
    };
    Ok(kernel.can_fail_if(true))
}

/// The two operands, with number `first` first.
#[inline(always)]
fn ordered<T>(first: usize, a: T, b: T) -> [T; 2] {
    if first == 0 { [a, b] } else { [b, a] }
}

/// Moves the date or timestamp that is argument number `point` by the other argument, times `sign`.
fn moved(call: &Call<'_>, point: usize, sign: i64) -> Result<Kernel> {
    let is_date = *call.type_of(point) == DataType::Date;
    let step = if *call.type_of(1 - point) == DataType::Null { &MICROS } else { call.type_of(1 - point) };
    let zone = call.context.zone.clone();
    let operands = move |a: i64, b: i64| {
        let [point, step] = ordered(point, a, b);
        (point, step.saturating_mul(sign))
    };
    let (kernel, returns) = match *step {
        DataType::Interval { end, .. } if is_date && end.counts_months() => {
            let kernel = call.map(move |a: i64, b: i64| {
                let (days, months) = operands(a, b);
                calendar::add_months(days, months)
            });
            (kernel, DataType::Date)
        }
        DataType::Interval { end, .. } if !is_date || end != IntervalUnit::Day => {
            let kernel = call.map(move |a: i64, b: i64| {
                let (instant, amount) = operands(a, b);
                if end.counts_months() {
                    add_months(instant, amount, &zone)
                } else {
                    add_micros(instant, amount, &zone)
                }
            });
            (kernel, DataType::Timestamp)
        }
        _ if is_date => {
            let is_interval = matches!(step, DataType::Interval { .. });
            let kernel = call.map(move |a: i64, b: i64| {
                let (days, step) = operands(a, b);
                checked_date(days.saturating_add(if is_interval { step / MICROS_PER_DAY } else { step }))
            });
            (kernel, DataType::Date)
        }
        _ => return Err(call.mismatch().hint("add an interval, as in `x + INTERVAL 1 DAY`")),
    };
    let kernel = kernel?.typed(ordered(point, returns.clone(), step.clone()), returns);
    // Text that is moved stays text.
    Ok(if *call.type_of(point) == DataType::String { kernel.printed() } else { kernel })
}

/// The same time of day, some months later.
#[inline]
pub fn add_months(instant: i64, months: i64, zone: &Zone) -> Option<i64> {
    let (days, time) = split_day(zone.local(instant));
    Some(zone.instant_near(join_day(calendar::add_months(days, months)?, time)?, instant))
}

/// The same time of day, some days later.
#[inline]
pub fn add_days(instant: i64, days: i64, zone: &Zone) -> Option<i64> {
    Some(zone.instant_near(join_day(days, zone.local(instant))?, instant))
}

/// Whole days keep the time of day, however long they are. The rest is time that passes.
#[inline]
pub fn add_micros(instant: i64, micros: i64, zone: &Zone) -> Option<i64> {
    match zone {
        Zone::Fixed(_) => instant.checked_add(micros),
        Zone::Region(_) => add_days(instant, micros / MICROS_PER_DAY, zone)?.checked_add(micros % MICROS_PER_DAY),
    }
}

/// Multiplies or divides the interval that is argument number `interval` by the other argument, rounding half up.
fn scaled(call: &Call<'_>, interval: usize, divides: bool) -> Result<Kernel> {
    let counts_months = matches!(call.type_of(interval), DataType::Interval { end, .. } if end.counts_months());
    let factor = call.type_of(1 - interval);
    let rounded =
        move |amount: i64, by: f64| truncated(if divides { amount as f64 / by } else { amount as f64 * by }.round());
    let (kernel, factor) = match exact_digits(factor) {
        Some((_, scale)) => {
            let kernel = call.map(move |a: i128, b: i128| {
                let [amount, by] = ordered(interval, a, b);
                let exact = match divides {
                    true => decimal::divide_scaled(amount, scale, by),
                    false => Rounding::HalfUp.shift(decimal::multiply(amount, by)?, -i64::from(scale)),
                };
                i64::try_from(exact?).ok()
            });
            (kernel, factor.clone())
        }
        None if interval == 0 => (call.map(rounded), DataType::Double),
        None => (call.map(move |by: f64, amount: i64| rounded(amount, by)), DataType::Double),
    };
    let returns = if counts_months { MONTHS } else { MICROS };
    Ok(kernel?.typed(ordered(interval, call.type_of(interval).clone(), factor), returns))
}
