//! Rounding. A DOUBLE is rounded as it is written, not as it is stored, so 2.675 goes up to 2.68.

use crate::column::decimal::{self, Rounding};
use crate::column::{DataType, MAX_PRECISION, Value};
use crate::error::Result;
use crate::function::bound::Argument;
use crate::function::call::Call;
use crate::function::cast::{rescale, rounded_to_float, truncated};
use crate::function::coerce::{as_number, exact_digits};
use crate::function::entry::Function;
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("round(x[, digits])", "Rounds to so many digits after the point, a half away from zero.")
            .example("round(2.675D, 2)", "2.68")
            .default(0)
            .bind(|call| to_digits(call, number_type(call)?, Rounding::HalfUp)),
        Function::new("bround(x[, digits])", "Rounds to so many digits after the point, a half to the even neighbour.")
            .example("bround(2.5)", "2")
            .default(0)
            .bind(|call| to_digits(call, number_type(call)?, Rounding::HalfEven)),
        Function::new("floor(x[, digits])", "Rounds down.")
            .example("floor(-2.1)", "-3")
            .bind(|call| directed(call, Rounding::Floor)),
        Function::new("ceil(x[, digits])", "Rounds up.")
            .aliases(&["ceiling"])
            .example("ceil(12.341, 2)", "12.35")
            .bind(|call| directed(call, Rounding::Ceiling)),
        Function::new("rint(x)", "The nearest whole number as a DOUBLE, a half to the even neighbour.")
            .example("rint(2.5)", "2.0")
            .map(f64::round_ties_even),
    ]
}

fn number_type(call: &Call<'_>) -> Result<DataType> {
    as_number(call.type_of(0)).ok_or_else(|| call.mismatch())
}

/// `floor` or `ceil`.
fn directed(call: &Call<'_>, rounding: Rounding) -> Result<Kernel> {
    let number = number_type(call)?;
    match (exact_digits(&number), call.arguments.len()) {
        (None, 1) => {
            let whole = move |x: f64| if rounding == Rounding::Floor { x.floor() } else { x.ceil() };
            let kernel = call.map(move |x: f64| if x.is_nan() { Some(0) } else { truncated(whole(x)) })?;
            Ok(kernel.fails("overflow: {0} does not fit BIGINT", ""))
        }
        (Some(_), 1) if number.is_integer() => Ok(Kernel::relabel(number, DataType::BigInt)),
        (Some((precision, scale)), 1) => {
            let whole = DataType::Decimal { precision: precision - scale + u8::from(scale > 0), scale: 0 };
            Ok(rescale(call, -i64::from(scale), rounding, 0, &whole)?.typed([number], whole))
        }
        (digits, _) => {
            let (precision, scale) = digits.unwrap_or(if number == DataType::Float { (14, 7) } else { (30, 15) });
            to_digits(call, DataType::Decimal { precision, scale }, rounding)
        }
    }
}

/// Rounds the first argument, cast to `number`, to the digits that the second gives.
fn to_digits(call: &Call<'_>, number: DataType, rounding: Rounding) -> Result<Kernel> {
    /// No type has a digit this far from the point.
    const FURTHEST: i64 = 400;
    let digits = match call.constant(1) {
        Some(&Value::Int(digits)) => digits.clamp(-FURTHEST, FURTHEST),
        Some(Value::Null) => 0,
        _ => return Err(call.needs_constant("its whole number of digits")),
    };
    let parameters = [number.clone(), DataType::Int];
    let Some((precision, scale)) = exact_digits(&number) else {
        let narrow = number == DataType::Float;
        let kernel = call.map(
            #[inline(always)]
            move |x: f64| rounded_to_float(decimal::round_double(x, digits, rounding), narrow),
        );
        return Ok(kernel?.typed(parameters, number));
    };
    let (kept, zeros) = (digits.min(scale.into()), (-digits).max(0));
    let whole = i64::from(precision - scale).max(zeros) + 1;
    let precision = (whole + kept.max(0)).min(MAX_PRECISION.into()) as u8;
    let returns =
        if number.is_integer() { number.clone() } else { DataType::Decimal { precision, scale: kept.max(0) as u8 } };
    let arguments = [Argument::of_type(number)];
    let kernel = rescale(&Call { arguments: &arguments, ..*call }, kept - i64::from(scale), rounding, zeros, &returns)?;
    Ok(kernel.typed(parameters, returns))
}
