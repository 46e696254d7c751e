//! One value on its own: a literal, a parameter, or a cell handed to a caller. Kernels work on vectors instead.

/// A single SQL value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// NULL, of any type.
    Null,
    /// A BOOLEAN.
    Boolean(bool),
    /// A TINYINT, SMALLINT, INT or BIGINT.
    Int(i64),
    /// A FLOAT or DOUBLE.
    Double(f64),
    /// A DECIMAL: `unscaled` divided by ten to the power of `scale`.
    Decimal {
        /// The digits, without the point.
        unscaled: i128,
        /// Digits after the point.
        scale: u8,
    },
    /// A STRING.
    String(String),
    /// A DATE, in days from 1970-01-01.
    Date(i32),
    /// A TIMESTAMP, in microseconds from 1970-01-01 00:00 UTC.
    Timestamp(i64),
    /// An interval of years and months, in months.
    Months(i64),
    /// An interval of days down to seconds, in microseconds.
    Micros(i64),
    /// An ARRAY.
    Array(Vec<Value>),
}

impl Value {
    /// Whether this is NULL.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The number, if this is an integer.
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// The nearest double, if this is a number of any type.
    pub fn as_double(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Double(value) => Some(value),
            Self::Decimal { unscaled, scale } => Some(super::decimal::to_double(unscaled, scale.into())),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The integer that a vector stores for this value, if it stores one.
    pub(crate) fn stored_integer(&self) -> Option<i128> {
        match *self {
            Self::Int(value) | Self::Timestamp(value) | Self::Months(value) | Self::Micros(value) => Some(value.into()),
            Self::Date(days) => Some(days.into()),
            Self::Decimal { unscaled, .. } => Some(unscaled),
            _ => None,
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(bool => Boolean, i32 => Int, i64 => Int, f64 => Double, &str => String, String => String);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
