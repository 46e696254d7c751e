//! The arithmetic and bitwise operators. Overflow is an error, never a wrong number.
//!
//! This file picks the operands' types and has the loops for integers and floating point.

use super::exact::{self, Operator};
use super::interval;
use crate::column::decimal::{Divisor, Rounding};
use crate::column::{DataType, Physical, Value};
use crate::error::{Error, Result};
use crate::function::call::Call;
use crate::function::cast::{rounded_to_float, stored_range};
use crate::function::coerce::{as_number, comparison_type, reads_text_loosely, upper};
use crate::function::entry::Function;
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    let strict = |operator| move |call: &Call<'_>| binary(call, operator);
    let lenient = |operator| move |call: &Call<'_>| Ok(binary(call, operator)?.lenient_if(true));
    vec![
        Function::operator("a + b", "The sum. Also moves a date by days, or a date or timestamp by an interval.")
            .example("DATE '2024-01-31' + INTERVAL 1 MONTH", "2024-02-29")
            .bind(strict(Operator::Add)),
        Function::operator("a - b", "The difference. That of two dates or timestamps is an interval.")
            .example("1.25 - 2", "-0.75")
            .bind(strict(Operator::Subtract)),
        Function::operator("a * b", "The product.").example("1.5 * 1.5", "2.25").bind(strict(Operator::Multiply)),
        Function::operator(
            "a / b",
            "The quotient: a DECIMAL if an operand is one and neither is floating, else a DOUBLE.",
        )
        .example("7 / 2", "3.5")
        .bind(strict(Operator::Divide)),
        Function::operator("a div b", "The whole part of the quotient, as a BIGINT.")
            .example("-7 div 2", "-3")
            .bind(strict(Operator::Quotient)),
        Function::operator("a % b", "The remainder, which has the sign of `a`.")
            .aliases(&["mod"])
            .example("-7 % 3", "-1")
            .bind(strict(Operator::Remainder)),
        Function::new("pmod(a, b)", "The remainder, moved up by `b` if it is negative.")
            .example("pmod(-7, 3)", "2")
            .bind(strict(Operator::PositiveRemainder)),
        Function::new("try_add(a, b)", "The sum, or NULL if it overflows.")
            .example("try_add(2147483647, 1)", "NULL")
            .bind(lenient(Operator::Add)),
        Function::new("try_subtract(a, b)", "The difference, or NULL if it overflows.")
            .example("try_subtract(5, 3)", "2")
            .bind(lenient(Operator::Subtract)),
        Function::new("try_multiply(a, b)", "The product, or NULL if it overflows.")
            .example("try_multiply(100000, 100000)", "NULL")
            .bind(lenient(Operator::Multiply)),
        Function::new("try_divide(a, b)", "The quotient, or NULL if `b` is zero.")
            .example("try_divide(1, 0)", "NULL")
            .bind(lenient(Operator::Divide)),
        Function::new("try_mod(a, b)", "The remainder, or NULL if `b` is zero.")
            .example("try_mod(7, 0)", "NULL")
            .bind(lenient(Operator::Remainder)),
        Function::new("negative(x)", "The number or interval with the other sign. Also written `-x`.")
            .example("negative(3)", "-3")
            .bind(|call| change_sign(call, true)),
        Function::new("positive(x)", "The number or interval as it is. Also written `+x`.")
            .example("positive(3)", "3")
            .bind(|call| signed_type(call).map(|signed| Kernel::relabel(signed.clone(), signed))),
        Function::new("abs(x)", "The number or interval without its sign.")
            .example("abs(-2.50)", "2.50")
            .bind(|call| change_sign(call, false)),
        Function::operator("a & b", "The bits that both integers have.")
            .example("12 & 10", "8")
            .bind(|call| bitwise(call, call.map(|a: i64, b: i64| a & b)?)),
        Function::operator("a | b", "The bits that either integer has.")
            .example("12 | 3", "15")
            .bind(|call| bitwise(call, call.map(|a: i64, b: i64| a | b)?)),
        Function::operator("a ^ b", "The bits that just one of the integers has.")
            .example("12 ^ 10", "6")
            .bind(|call| bitwise(call, call.map(|a: i64, b: i64| a ^ b)?)),
        Function::operator("~ a", "The integer with every bit flipped.")
            .example("~0", "-1")
            .bind(|call| bitwise(call, call.map(|a: i64| !a)?)),
        Function::new("bit_count(integer)", "How many of the integer's 64 bits are set.")
            .example("bit_count(7)", "3")
            .map(|a: i64| a.count_ones()),
        Function::new("shiftleft(integer, bits)", "Shifts bits up. Those that leave an INT or BIGINT are lost.")
            .aliases(&["<<"])
            .example("shiftleft(1, 4)", "16")
            .bind(|call| shift(call, i32::wrapping_shl, i64::wrapping_shl)),
        Function::new("shiftright(integer, bits)", "Shifts bits down, keeping the sign.")
            .aliases(&[">>"])
            .example("shiftright(-16, 2)", "-4")
            .bind(|call| shift(call, i32::wrapping_shr, i64::wrapping_shr)),
        Function::new("shiftrightunsigned(integer, bits)", "Shifts bits down, filling with zeros.")
            .aliases(&[">>>"])
            .example("shiftrightunsigned(-1, 28)", "15")
            .bind(|call| {
                shift(call, |a, by| (a as u32).wrapping_shr(by) as i32, |a, by| (a as u64).wrapping_shr(by) as i64)
            }),
    ]
}

fn binary(call: &Call<'_>, operator: Operator) -> Result<Kernel> {
    let is_temporal =
        |data_type: &DataType| matches!(data_type, DataType::Date | DataType::Timestamp | DataType::Interval { .. });
    let kernel = match operand_type(call, operator) {
        _ if call.types().iter().any(is_temporal) => interval::arithmetic(call, operator)?,
        Some(DataType::Decimal { .. }) => exact::arithmetic(call, operator)?,
        Some(common) if common.is_integer() && operator != Operator::Divide => integers(call, operator, &common)?,
        Some(common) if common.is_numeric() && operator != Operator::Quotient => floats(call, operator, &common)?,
        Some(DataType::String) => return Err(call.mismatch().hint("cast one of them to a number, as in `double(x)`")),
        _ => return Err(call.mismatch()),
    };
    let is_zero = |value: &Value| value.stored_integer() == Some(0) || *value == Value::Double(0.0);
    let (ansi, result) = (call.context.ansi, upper(&kernel.returns));
    let safe_divisor = call.constant(1).is_some_and(|divisor| !is_zero(divisor) && divisor.as_str().is_none());
    // The loops above say in `can_fail` whether they can overflow. They give NULL for that and for a zero divisor.
    let always_answers = !kernel.can_fail && (!operator.divides() || safe_divisor || !ansi);
    let kernel = kernel.can_fail_if(false).fails_with(Box::new(move |rows, row| {
        let calculation = || format!("{} {} {}", rows.show(0, row), operator.symbol(), rows.show(1, row));
        if operator.divides() && is_zero(&rows.arguments[1].value(row)) {
            let hint = "`try_divide(a, b)` and `a / nullif(b, 0)` give NULL where `b` is zero";
            return ansi.then(|| Error::new(format!("division by zero in {}", calculation())).hint(hint));
        }
        Some(Error::new(format!("overflow: {} does not fit {result}", calculation())))
    }));
    Ok(kernel.lenient_if(always_answers))
}

/// The type that both operands become.
fn operand_type(call: &Call<'_>, operator: Operator) -> Option<DataType> {
    match comparison_type(call.arguments, call.context)? {
        DataType::Null if operator == Operator::Quotient => Some(DataType::BigInt),
        DataType::Null => Some(DataType::Double),
        DataType::String if reads_text_loosely(call.context) || call.types().contains(&DataType::Null) => {
            Some(DataType::Double)
        }
        common => Some(common),
    }
}

fn integers(call: &Call<'_>, operator: Operator, common: &DataType) -> Result<Kernel> {
    let (least, greatest) = common.integer_range().expect("the operands are integers");
    let fits = move |result: i64, exact: bool| (exact & (least <= result) & (result <= greatest)).then_some(result);
    let constant = call.constant_integer(1);
    let kernel = match (operator, constant.and_then(|divisor| Divisor::new(divisor.try_into().ok()?))) {
        // Overflow is read off the signs, since `checked_add` does not vectorize.
        (Operator::Add, _) => call.map(move |a: i64, b: i64| {
            let sum = a.wrapping_add(b);
            fits(sum, (a ^ sum) & (b ^ sum) >= 0)
        }),
        (Operator::Subtract, _) => call.map(move |a: i64, b: i64| {
            let difference = a.wrapping_sub(b);
            fits(difference, (a ^ b) & (a ^ difference) >= 0)
        }),
        (Operator::Multiply, _) if *common == DataType::BigInt => call.map(i64::checked_mul),
        (Operator::Multiply, _) => call.map(move |a: i32, b: i32| fits(i64::from(a) * i64::from(b), true)),
        (Operator::Quotient | Operator::Divide, Some(by)) => call.map(move |a: i64| by.divide(a, Rounding::TowardZero)),
        (Operator::Quotient | Operator::Divide, None) => call.map(i64::checked_div),
        (Operator::Remainder, Some(by)) => call.map(move |a: i64| by.remainder(a)),
        (Operator::Remainder, None) => call.map(|a: i64, b: i64| (b != 0).then(|| a.wrapping_rem(b))),
        (Operator::PositiveRemainder, Some(by)) => call.map(move |a: i64| {
            let remainder = by.remainder(a);
            remainder + if remainder < 0 { by.value as i64 } else { 0 }
        }),
        (Operator::PositiveRemainder, None) => call.map(|a: i64, b: i64| {
            let remainder = (b != 0).then(|| a.wrapping_rem(b))?;
            Some(if remainder < 0 && b > 0 { remainder + b } else { remainder })
        }),
    }?;
    let quotient = operator == Operator::Quotient;
    let overflows =
        !operator.divides() || (quotient && *common == DataType::BigInt && constant.is_none_or(|b| b == -1));
    let returns = if quotient { DataType::BigInt } else { common.clone() };
    Ok(kernel.typed([common.clone(), common.clone()], returns).can_fail_if(overflows))
}

fn floats(call: &Call<'_>, operator: Operator, common: &DataType) -> Result<Kernel> {
    let narrow = *common == DataType::Float && operator != Operator::Divide;
    let kernel = match operator {
        Operator::Add => call.map(move |a: f64, b: f64| rounded_to_float(a + b, narrow)),
        Operator::Subtract => call.map(move |a: f64, b: f64| rounded_to_float(a - b, narrow)),
        Operator::Multiply => call.map(move |a: f64, b: f64| rounded_to_float(a * b, narrow)),
        Operator::Divide | Operator::Quotient => call.map(|a: f64, b: f64| (b != 0.0).then_some(a / b)),
        Operator::Remainder => call.map(|a: f64, b: f64| (b != 0.0).then(|| a % b)),
        Operator::PositiveRemainder => call.map(move |a: f64, b: f64| {
            (b != 0.0).then(|| if a % b < 0.0 { rounded_to_float(a % b + b, narrow) % b } else { a % b })
        }),
    }?;
    Ok(if narrow { kernel.typed([DataType::Float, DataType::Float], DataType::Float) } else { kernel })
}

fn signed_type(call: &Call<'_>) -> Result<DataType> {
    match call.type_of(0) {
        interval @ DataType::Interval { .. } => Ok(interval.clone()),
        other => as_number(other).ok_or_else(|| call.mismatch()),
    }
}

/// Negates every value if `always`, else the negative ones.
fn change_sign(call: &Call<'_>, always: bool) -> Result<Kernel> {
    let signed = signed_type(call)?;
    let (least, greatest) = stored_range(&signed);
    let (lopsided, least) = (least != -greatest, least as i64);
    let kernel = match signed.physical() {
        Physical::F64 => call.map(move |x: f64| if always { -x } else { x.abs() })?,
        Physical::I128 => call.map(move |x: i128| if always { x.wrapping_neg() } else { x.wrapping_abs() })?,
        _ => call
            .map(move |x: i64| {
                (!lopsided | (x != least)).then_some(if always { x.wrapping_neg() } else { x.wrapping_abs() })
            })?
            .fails(format!("overflow: the opposite of {{0}} does not fit {}", upper(&signed)), "")
            .lenient_if(!lopsided),
    };
    Ok(kernel.typed([signed.clone()], signed))
}

fn bitwise(call: &Call<'_>, kernel: Kernel) -> Result<Kernel> {
    let common = match comparison_type(call.arguments, call.context) {
        Some(DataType::Null) => DataType::Int,
        common => common.filter(DataType::is_integer).ok_or_else(|| call.mismatch())?,
    };
    Ok(kernel.typed(vec![common.clone(); call.arguments.len()], common))
}

fn shift(
    call: &Call<'_>,
    narrow: impl Fn(i32, u32) -> i32 + Copy + Send + Sync + 'static,
    wide: impl Fn(i64, u32) -> i64 + Copy + Send + Sync + 'static,
) -> Result<Kernel> {
    match call.type_of(0) {
        DataType::BigInt => call.map(move |a: i64, by: i32| wide(a, by as u32)),
        _ => call.map(move |a: i32, by: i32| narrow(a, by as u32)),
    }
}
