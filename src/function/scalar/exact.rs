//! Arithmetic on DECIMAL, with Spark's result types.
//!
//! A result type of up to 38 digits holds every result, so its loop checks nothing. A longer one gives up digits
//! after the point, down to six, and its loop rounds and checks, in 256 bits where 128 are too few.

use ethnum::I256;

use crate::column::decimal::{self, Rounding, divide_wide, wide_power_of_ten};
use crate::column::{DataType, MAX_PRECISION, Physical};
use crate::error::Result;
use crate::function::call::Call;
use crate::function::coerce::{exact_digits, narrowed_literal};
use crate::function::kernel::Kernel;

/// The fewest digits after the point that a quotient has, and that a result too long for 38 digits keeps.
const KEPT_SCALE: u8 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Quotient,
    Remainder,
    PositiveRemainder,
}

impl Operator {
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "div", "%", "pmod"][self as usize]
    }

    pub fn divides(self) -> bool {
        !matches!(self, Self::Add | Self::Subtract | Self::Multiply)
    }
}

/// The kernel gives NULL for a zero divisor and for overflow, and says in `can_fail` whether it can overflow.
pub fn arithmetic(call: &Call<'_>, operator: Operator) -> Result<Kernel> {
    let operand = |index: usize| if *call.type_of(index) == DataType::Null { 1 - index } else { index };
    let [left, right] = [0, 1].map(|index| &call.arguments[operand(index)]);
    let digits = |argument| exact_digits(&narrowed_literal(argument)).expect("the operands are exact");
    let ((left_precision, left_scale), (right_precision, right_scale)) = (digits(left), digits(right));
    let (left_whole, right_whole) = (left_precision - left_scale, right_precision - right_scale);
    let aligned = left_scale.max(right_scale);
    let (whole, full_scale) = match operator {
        Operator::Add | Operator::Subtract => (left_whole.max(right_whole) + 1, aligned),
        Operator::Multiply => (left_whole + right_whole + 1, left_scale + right_scale),
        Operator::Divide => (left_whole + right_scale, KEPT_SCALE.max(left_scale + right_precision + 1)),
        Operator::Quotient => (left_whole + right_scale, 0),
        Operator::Remainder | Operator::PositiveRemainder => (left_whole.min(right_whole), aligned),
    };
    let scale = full_scale.min(MAX_PRECISION.saturating_sub(whole).max(KEPT_SCALE));
    let precision = (whole + scale).min(MAX_PRECISION);
    let result = DataType::Decimal { precision, scale };
    let (holds_all, narrow) = (whole + full_scale <= MAX_PRECISION, result.physical() == Physical::I64);
    let operands = [left.data_type.clone(), right.data_type.clone()];
    let shifts = [aligned - left_scale, aligned - right_scale];
    let round = move |exact: Exact| decimal::within(exact.drop_digits(full_scale - scale)?, precision);
    let kernel = match operator {
        Operator::Add | Operator::Subtract if holds_all => {
            let kernel = match (operator == Operator::Add, narrow) {
                (true, true) => call.map(i64::wrapping_add),
                (true, false) => call.map(i128::wrapping_add),
                (false, true) => call.map(i64::wrapping_sub),
                (false, false) => call.map(i128::wrapping_sub),
            };
            return Ok(kernel?.typed([result.clone(), result.clone()], result));
        }
        Operator::Add | Operator::Subtract => call.map(move |a: i128, b: i128| {
            let b = if operator == Operator::Add { b } else { b.wrapping_neg() };
            round(Exact::combine([a, b], shifts, i128::checked_add, I256::checked_add)?)
        })?,
        Operator::Multiply if holds_all && operands.iter().all(|operand| operand.physical() == Physical::I64) => {
            match narrow {
                true => call.map(i64::wrapping_mul)?,
                false => call.map(|a: i64, b: i64| i128::from(a) * i128::from(b))?,
            }
        }
        Operator::Multiply if holds_all => call.map(i128::wrapping_mul)?,
        Operator::Multiply => call.map(move |a: i128, b: i128| {
            round(Exact::combine([a, b], [0, 0], decimal::multiply, I256::checked_mul)?)
        })?,
        Operator::Divide => {
            let shift = scale + right_scale - left_scale;
            call.map(move |a: i128, b: i128| decimal::within(decimal::divide_scaled(a, shift, b)?, precision))?
        }
        Operator::Quotient => {
            let kernel = call.map(move |a: i128, b: i128| {
                i64::try_from(Exact::combine([a, b], shifts, i128::checked_div, I256::checked_div)?.drop_digits(0)?)
                    .ok()
            })?;
            return Ok(kernel.typed(operands, DataType::BigInt).can_fail_if(whole > 18));
        }
        Operator::Remainder => call.map(move |a: i128, b: i128| {
            round(Exact::combine([a, b], shifts, i128::checked_rem, I256::checked_rem)?)
        })?,
        Operator::PositiveRemainder => {
            let narrow = |a: i128, b| if b > 0 { a.checked_rem_euclid(b) } else { a.checked_rem(b) };
            let wide = |a: I256, b| if b > 0 { a.checked_rem_euclid(b) } else { a.checked_rem(b) };
            let kernel = call.map(move |a: i128, b: i128| round(Exact::combine([a, b], shifts, narrow, wide)?))?;
            return Ok(kernel.typed(operands, result).can_fail_if(left_whole < right_whole));
        }
    };
    Ok(kernel.typed(operands, result).can_fail_if(!holds_all))
}

/// A result before it is rounded.
enum Exact {
    Narrow(i128),
    Wide(I256),
}

impl Exact {
    /// Appends `shifts` zeros to the operands and combines them, in 128 bits if that gives an answer.
    #[inline(always)]
    fn combine(
        operands: [i128; 2],
        shifts: [u8; 2],
        narrow: impl Fn(i128, i128) -> Option<i128>,
        wide: impl Fn(I256, I256) -> Option<I256>,
    ) -> Option<Self> {
        let shifted = |side: usize| decimal::multiply(operands[side], decimal::power_of_ten(shifts[side]));
        let widened = |side: usize| I256::from(operands[side]) * wide_power_of_ten(shifts[side]);
        let in_128_bits = shifted(0).zip(shifted(1)).and_then(|(a, b)| narrow(a, b));
        in_128_bits.map(Self::Narrow).or_else(|| wide(widened(0), widened(1)).map(Self::Wide))
    }

    #[inline(always)]
    fn drop_digits(self, count: u8) -> Option<i128> {
        match self {
            Self::Narrow(value) if count == 0 => Some(value),
            Self::Narrow(value) => Rounding::HalfUp.shift(value, -i64::from(count)),
            Self::Wide(value) => divide_wide(value, wide_power_of_ten(count)),
        }
    }
}
