//! Which types meet in which, and which casts happen without being asked for: the rules of Spark 4.

use super::bound::Argument;
use super::context::Context;
use crate::column::decimal::digit_count;
use crate::column::{DataType, MAX_PRECISION, Value};
use crate::error::{Error, Result};

/// The type that values of all these types take when they share a column, as in `CASE`, `UNION` and `array`.
pub fn common_type(types: &[DataType], context: &Context) -> Option<DataType> {
    // Outside ANSI mode text absorbs numbers and dates, even those that have no common type among themselves.
    let start = if reads_text_loosely(context) && types.contains(&DataType::String) {
        DataType::String
    } else {
        DataType::Null
    };
    types.iter().try_fold(start, |common, next| wider(&common, next, context))
}

/// The type in which these are compared. Unlike in [`common_type`], text is always read as what it is compared with.
pub fn comparison_type(arguments: &[Argument], context: &Context) -> Option<DataType> {
    let exact = arguments.iter().any(|argument| matches!(argument.data_type, DataType::Decimal { .. }));
    let mut types =
        arguments.iter().map(|argument| if exact { narrowed_literal(argument) } else { argument.data_type.clone() });
    types.try_fold(DataType::Null, |common, next| match (&common, &next) {
        (DataType::String, other) | (other, DataType::String) => text_beside(other, context),
        _ => wider(&common, &next, context),
    })
}

pub fn reads_text_loosely(context: &Context) -> bool {
    context.text_as_double || !context.ansi
}

/// What text is read as when it meets a value of the type `other`.
fn text_beside(other: &DataType, context: &Context) -> Option<DataType> {
    match other {
        DataType::Null => Some(DataType::String),
        DataType::Array(_) | DataType::Interval { .. } => None,
        _ if other.is_integer() && !reads_text_loosely(context) => Some(DataType::BigInt),
        _ if other.is_numeric() => Some(DataType::Double),
        _ => Some(other.clone()),
    }
}

fn wider(left: &DataType, right: &DataType, context: &Context) -> Option<DataType> {
    use DataType::{Array, Boolean, Date, Double, Float, Interval, Null, String, Timestamp};
    match (left, right) {
        _ if left == right => Some(left.clone()),
        (Null, other) | (other, Null) => Some(other.clone()),
        (String, other) | (other, String) if reads_text_loosely(context) => {
            (!matches!(other, Boolean | Array(_))).then_some(String)
        }
        (String, other) | (other, String) => text_beside(other, context),
        (Date, Timestamp) | (Timestamp, Date) => Some(Timestamp),
        (Array(left), Array(right)) => wider(left, right, context).map(DataType::array),
        (&Interval { start, end }, &Interval { start: other_start, end: other_end }) => (end.counts_months()
            == other_end.counts_months())
        .then(|| Interval { start: start.min(other_start), end: end.max(other_end) }),
        _ if !(left.is_numeric() && right.is_numeric()) => None,
        (Float, other) | (other, Float) if other.is_integer() && !context.ansi => Some(Float),
        (Float | Double, _) | (_, Float | Double) => Some(Double),
        _ if left.is_integer() && right.is_integer() => {
            Some(if left.integer_range() < right.integer_range() { left } else { right }.clone())
        }
        _ => {
            let ((precision, scale), (other_precision, other_scale)) = (exact_digits(left)?, exact_digits(right)?);
            let whole = (precision - scale).max(other_precision - other_scale);
            // Where 38 digits do not hold both, those after the point give way.
            let scale = scale.max(other_scale).min(MAX_PRECISION - whole);
            Some(DataType::Decimal { precision: whole + scale, scale })
        }
    }
}

/// The precision and scale of the DECIMAL that holds any value of an exact type.
pub fn exact_digits(data_type: &DataType) -> Option<(u8, u8)> {
    match *data_type {
        DataType::TinyInt => Some((3, 0)),
        DataType::SmallInt => Some((5, 0)),
        DataType::Int => Some((10, 0)),
        DataType::BigInt => Some((20, 0)),
        DataType::Decimal { precision, scale } => Some((precision, scale)),
        _ => None,
    }
}

/// The argument's type as it meets a DECIMAL: an integer literal has only the digits that it needs.
pub fn narrowed_literal(argument: &Argument) -> DataType {
    match argument.constant {
        Some(Value::Int(value)) if argument.is_literal && argument.data_type != DataType::TinyInt => {
            DataType::Decimal { precision: digit_count(value.into()), scale: 0 }
        }
        _ => argument.data_type.clone(),
    }
}

/// The type that a function of any number works in: text and NULL are read as DOUBLE. `None` if it is no number.
pub fn as_number(data_type: &DataType) -> Option<DataType> {
    match data_type {
        DataType::String | DataType::Null => Some(DataType::Double),
        other => other.is_numeric().then(|| other.clone()),
    }
}

/// Refuses a value of the type `from` as an argument that must be of the type `to`, unless a cast is implied.
pub fn check_implicit_cast(from: &DataType, to: &DataType) -> Result<()> {
    use DataType::{Array, Date, Interval, Null, String, Timestamp};
    let implied = match (from, to) {
        (Null, _) => true,
        (Array(from), Array(to)) => check_implicit_cast(from, to).is_ok(),
        (Array(_), _) | (_, Array(_) | Null) => false,
        (String, _) | (_, String) | (Date, Timestamp) | (Timestamp, Date) => true,
        (Interval { end: from, .. }, Interval { end: to, .. }) => from.counts_months() == to.counts_months(),
        _ => from == to || (from.is_numeric() && to.is_numeric()),
    };
    if implied { Ok(()) } else { Err(Error::new(format!("expected {}, not {}", upper(to), upper(from)))) }
}

/// A type's name as messages write it.
pub fn upper(data_type: &DataType) -> String {
    data_type.to_string().to_uppercase()
}
