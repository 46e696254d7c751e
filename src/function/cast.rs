//! `CAST` and `TRY_CAST`, which are also the casts that the binder inserts.

use std::sync::Arc;

use super::bound::{Argument, Scalar};
use super::call::Call;
use super::coerce::{common_type, exact_digits, upper};
use super::context::Context;
use super::input::{Date, Local, Timestamp};
use super::kernel::Kernel;
use crate::column::calendar::{MICROS_PER_SECOND, split_day};
use crate::column::decimal::{self, Divisor, Rounding, power_of_ten};
use crate::column::print::{self, Notation};
use crate::column::{DataType, Flat, Lists, Physical, Text, Value, Vector, parse};
use crate::error::{Error, Result};

/// What becomes of a value that does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastMode {
    /// An error. Outside ANSI mode it is NULL, unless it is a number too large for an integer type.
    Strict,
    /// NULL.
    Try,
}

/// The cast between two types; an error if there is none.
pub fn cast(from: &DataType, to: &DataType, mode: CastMode, context: &Context) -> Result<Scalar> {
    let name = if mode == CastMode::Try { "try_cast" } else { "cast" };
    Ok(cast_kernel(from, to, mode, context)?.finish(name, &[], context))
}

/// What `epoch`, `now`, `today`, `yesterday` or `tomorrow` means as a constant that is cast to DATE or TIMESTAMP.
pub fn named_moment(name: &str, to: &DataType, context: &Context) -> Option<Value> {
    let today = context.zone.date(context.now);
    let day = |days| Some((days, context.zone.midnight(days)?));
    let (days, instant) = match name.trim().to_lowercase().as_str() {
        "epoch" => (0, 0),
        "now" => (today, context.now),
        "today" => day(today)?,
        "yesterday" => day(today - 1)?,
        "tomorrow" => day(today + 1)?,
        _ => return None,
    };
    match to {
        DataType::Date => Some(Value::Date(days as i32)),
        DataType::Timestamp => Some(Value::Timestamp(instant)),
        _ => None,
    }
}

/// The kernel of [`cast`], for functions that are a cast under another name.
pub(super) fn cast_kernel(from: &DataType, to: &DataType, mode: CastMode, context: &Context) -> Result<Kernel> {
    use DataType as Type;
    let arguments = [Argument::of_type(from.clone())];
    let call = Call { name: "cast", arguments: &arguments, context };
    let zone = context.zone.clone();
    let kernel = match (from, to) {
        _ if from == to => Kernel::relabel(from.clone(), to.clone()),
        (Type::Null, _) => Kernel::constant([], to.clone(), Value::Null),
        (Type::Date, _) if !context.ansi && (to.is_numeric() || *to == Type::Boolean) => {
            Kernel::constant([], to.clone(), Value::Null)
        }
        (_, Type::String) => Kernel::new([], Type::String, |rows| {
            Ok(Flat::new(print::column(&rows.flat(0), rows.arguments[0].data_type(), rows.zone, Notation::Cast)))
        }),
        (Type::Array(from), Type::Array(to)) => elements(cast(from, to, mode, context)?),
        (Type::String, _) => from_text(&call, to, mode)?
            .fails_in_ansi(format!("cannot read '{{0}}' as {}", upper(to)), "`try_cast` gives NULL for such values"),
        (Type::Timestamp, Type::Date) => call.map(|Local(time): Local| Date(split_day(time).0))?,
        (Type::Date, Type::Timestamp) => {
            overflows(call.map(move |Date(days): Date| zone.midnight(days).map(Timestamp))?, to)
        }
        (Type::Interval { .. }, Type::Interval { .. })
            if common_type(&[from.clone(), to.clone()], context).as_ref() == Some(to) =>
        {
            Kernel::relabel(from.clone(), to.clone())
        }
        (Type::Boolean, Type::Float | Type::Double) => call.map(|flag: bool| f64::from(flag))?,
        (Type::Boolean, _) if to.is_integer() => call.map(|flag: bool| i64::from(flag))?,
        (Type::Boolean, _) if let Some((precision, scale)) = exact_digits(to) => {
            let one = decimal::within(power_of_ten(scale), precision);
            overflows(call.map(move |flag: bool| if flag { one } else { Some(0) })?, to).lenient_if(one.is_some())
        }
        (Type::Float | Type::Double, Type::Boolean) => call.map(|number: f64| number != 0.0)?,
        (_, Type::Boolean) if from.is_numeric() => call.map(|number: i128| number != 0)?,
        _ if from.is_numeric() && to.is_numeric() => between_numbers(&call, to)?,
        (Type::Timestamp, Type::Float | Type::Double) => {
            let narrow = *to == Type::Float;
            call.map(move |micros: i64| rounded_to_float(micros as f64 / 1e6, narrow))?
        }
        (Type::Float | Type::Double, Type::Timestamp) => {
            overflows(call.map(|seconds: f64| truncated(seconds * 1e6))?, to)
        }
        _ if let (Some(unit), Some(_)) = (unit_of(from), exact_digits(to)) => from_units(&call, unit, to)?,
        (_, Type::Timestamp) if let Some((_, scale)) = exact_digits(from) => {
            let micros =
                move |seconds: i128| i64::try_from(Rounding::TowardZero.shift(seconds, 6 - i64::from(scale))?).ok();
            overflows(call.map(micros)?, to)
        }
        _ => return Err(no_cast(from, to)),
    };
    Ok(kernel.typed([from.clone()], to.clone()).lenient_if(mode == CastMode::Try))
}

fn no_cast(from: &DataType, to: &DataType) -> Error {
    Error::new(format!("cannot cast {} to {}", upper(from), upper(to)))
}

fn overflows(kernel: Kernel, to: &DataType) -> Kernel {
    let (message, hint) =
        (format!("overflow: {{0}} does not fit {}", upper(to)), "`try_cast` gives NULL for such values");
    if matches!(to, DataType::Decimal { .. }) {
        kernel.fails_in_ansi(message, hint)
    } else {
        kernel.fails(message, hint)
    }
}

fn elements(cast: Scalar) -> Kernel {
    let can_fail = cast.can_fail;
    let kernel = Kernel::new([], DataType::Null, move |rows| {
        // Elements that belong to no row, or to a NULL one, must not raise an error.
        let arrays = rows.flat(0);
        let spans = arrays.lists().spans.iter().enumerate();
        let spans = spans.map(|(row, &span)| if rows.wants(row) { span } else { Default::default() }).collect();
        let Lists { spans, elements } = Lists { spans, elements: arrays.lists().elements.clone() }.compact();
        let elements = Vector::new(cast.parameters[0].clone(), Arc::unwrap_or_clone(elements));
        let cast = (cast.kernel)(std::slice::from_ref(&elements), elements.len())?;
        Ok(Flat::new(Lists { spans, elements: Arc::new(cast.flat().into_owned()) }))
    });
    kernel.can_fail_if(can_fail)
}

fn from_text(call: &Call<'_>, to: &DataType, mode: CastMode) -> Result<Kernel> {
    let zone = call.context.zone.clone();
    match *to {
        DataType::Boolean => call.map(|text: Text| parse::boolean(text.as_bytes())),
        DataType::Float => call.map(|text: Text| parse::float::<f32>(text.as_bytes()).map(f64::from)),
        DataType::Double => call.map(|text: Text| parse::float::<f64>(text.as_bytes())),
        DataType::Decimal { precision, scale } => {
            call.map(move |text: Text| parse::decimal(text.as_bytes(), precision, scale))
        }
        DataType::Date => call.map(|text: Text| parse::date(text.as_bytes())),
        DataType::Timestamp => call.map(move |text: Text| parse::timestamp(text.as_bytes(), &zone)),
        _ => {
            let (least, greatest) = to.integer_range().ok_or_else(|| no_cast(&DataType::String, to))?;
            let drops_fraction = !call.context.ansi && mode == CastMode::Strict;
            call.map(move |text: Text| {
                let whole = parse::few_digits(text).or_else(|| parse::integer(text.as_bytes()));
                let number = whole.or_else(|| drops_fraction.then(|| parse::truncated_integer(text.as_bytes()))?);
                number.filter(|number| (least..=greatest).contains(number))
            })
        }
    }
}

/// `value` as a FLOAT holds it if `narrow`, else as it is.
#[inline(always)]
pub(super) fn rounded_to_float(value: f64, narrow: bool) -> f64 {
    if narrow { (value as f32).into() } else { value }
}

/// The whole part of `value`, if a BIGINT holds it. As in Spark, 2^63 counts as the greatest BIGINT.
#[inline(always)]
pub(super) fn truncated(value: f64) -> Option<i64> {
    (value.abs() <= i64::MAX as f64).then_some(value as i64)
}

/// The least and greatest stored integer of an exact type.
pub(super) fn stored_range(data_type: &DataType) -> (i128, i128) {
    match (data_type, data_type.integer_range().unwrap_or((i64::MIN, i64::MAX))) {
        (&DataType::Decimal { precision, .. }, _) => (1 - power_of_ten(precision), power_of_ten(precision) - 1),
        (_, (least, greatest)) => (least.into(), greatest.into()),
    }
}

fn between_numbers(call: &Call<'_>, to: &DataType) -> Result<Kernel> {
    let from = call.type_of(0);
    let narrow = *to == DataType::Float;
    let (least, greatest) = stored_range(to);
    match (exact_digits(from), exact_digits(to)) {
        (None, None) if narrow => call.map(|number: f64| rounded_to_float(number, true)),
        (None, None) => Ok(Kernel::relabel(from.clone(), to.clone())),
        (Some(_), None) if from.is_integer() && narrow => call.map(|number: i64| f64::from(number as f32)),
        (Some(_), None) if *from == DataType::BigInt => call.map(|number: i64| number as f64),
        (Some((precision, scale)), None) if precision <= 15 => {
            // Adding 1.5 × 2^52 to the bits converts a small integer in a way that vectorizes.
            const BIAS: f64 = 6_755_399_441_055_744.0;
            let exact = |number: i64| f64::from_bits(BIAS.to_bits().wrapping_add_signed(number)) - BIAS;
            let divisor = power_of_ten(scale) as f64;
            match scale == 0 && !narrow {
                true => call.map(exact),
                false => call.map(move |number: i64| rounded_to_float(exact(number) / divisor, narrow)),
            }
        }
        (Some((_, scale)), None) => {
            call.map(move |number: i128| rounded_to_float(decimal::to_double(number, scale.into()), narrow))
        }
        (None, Some(_)) if to.is_integer() => {
            let range = least as i64..=greatest as i64;
            Ok(overflows(call.map(move |number: f64| truncated(number).filter(|whole| range.contains(whole)))?, to))
        }
        (None, Some((precision, scale))) => {
            let digits = {
                #[inline(always)]
                move |number: f64| {
                    decimal::within(decimal::from_double(number, scale.into(), Rounding::HalfUp)?, precision)
                }
            };
            let kernel = match to.physical() {
                Physical::I64 => call.map(
                    #[inline(always)]
                    move |number: f64| digits(number).map(|digits| digits as i64),
                )?,
                _ => call.map(digits)?,
            };
            // NaN and the infinities are NULL even in ANSI mode.
            let (to, ansi) = (upper(to), call.context.ansi);
            let kernel = kernel.fails_with(Box::new(move |rows, row| {
                matches!(rows.arguments[0].value(row), Value::Double(number) if number.is_finite())
                    .then(|| Error::new(format!("overflow: {} does not fit {to}", rows.show(0, row))))
            }));
            Ok(kernel.lenient_if(!ansi))
        }
        (Some((_, from_scale)), Some((_, scale))) => {
            let rounding = if to.is_integer() { Rounding::TowardZero } else { Rounding::HalfUp };
            rescale(call, i64::from(scale) - i64::from(from_scale), rounding, 0, to)
        }
    }
}

/// Multiplies the digits of the first argument by 10^`shift`, rounds them, and appends `zeros` zeros, to give `to`.
pub(super) fn rescale(call: &Call<'_>, shift: i64, rounding: Rounding, zeros: i64, to: &DataType) -> Result<Kernel> {
    let from = call.type_of(0);
    let (least, greatest) = stored_range(to);
    let convert = move |number: i128| {
        let rounded = rounding.shift(number, shift)?;
        Some(if zeros == 0 { rounded } else { rounding.shift(rounded, zeros)? })
            .filter(|n| (least..=greatest).contains(n))
    };
    let (from_least, from_greatest) = stored_range(from);
    let always_fits = convert(from_least).and(convert(from_greatest)).is_some();
    let narrow = from.physical() == Physical::I64 && to.physical() == Physical::I64;
    let power = decimal::POWERS_OF_TEN.get(shift.unsigned_abs() as usize).copied().filter(|_| zeros == 0);
    let fits = move |number: i64| (least as i64..=greatest as i64).contains(&number).then_some(number);
    let kernel = match power {
        Some(1) if always_fits && from.physical() == to.physical() => Kernel::relabel(from.clone(), to.clone()),
        Some(1) if narrow => call.map(fits)?,
        Some(power) if shift >= 0 && always_fits && narrow => {
            call.map(move |number: i64| number.wrapping_mul(power as i64))?
        }
        Some(power) if shift >= 0 && always_fits => call.map(move |number: i128| number.wrapping_mul(power))?,
        Some(power)
            if shift < 0
                && narrow
                && let Some(divisor) = Divisor::new(power as u128) =>
        {
            call.map(move |number: i64| fits(divisor.divide(number, rounding)))?
        }
        _ => call.map(convert)?,
    };
    Ok(overflows(kernel, to).lenient_if(always_fits))
}

/// The stored amount that the number 1 stands for: a second of a TIMESTAMP, or the smallest unit of an interval.
fn unit_of(data_type: &DataType) -> Option<i64> {
    match *data_type {
        DataType::Timestamp => Some(MICROS_PER_SECOND),
        DataType::Interval { end, .. } => Some(end.size()),
        _ => None,
    }
}

fn from_units(call: &Call<'_>, unit: i64, to: &DataType) -> Result<Kernel> {
    let (least, greatest) = stored_range(to);
    let fits = move |number: &i128| (least..=greatest).contains(number);
    let kernel = match (call.type_of(0), to) {
        (_, &DataType::Decimal { scale, .. }) => {
            call.map(move |amount: i128| decimal::divide_scaled(amount, scale, unit.into()).filter(fits))?
        }
        (DataType::Timestamp, DataType::BigInt) => return call.map(|micros: i64| micros.div_euclid(MICROS_PER_SECOND)),
        (from, _) => {
            let rounding = if *from == DataType::Timestamp { Rounding::Floor } else { Rounding::TowardZero };
            call.map(move |amount: i128| Some(rounding.divide(amount, unit.into())).filter(fits))?
        }
    };
    Ok(overflows(kernel, to))
}
