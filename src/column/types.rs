//! SQL types, and the few physical layouts that they share.

use std::fmt;
use std::sync::Arc;

use super::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};

/// The most digits that a DECIMAL holds.
pub const MAX_PRECISION: u8 = 38;

/// The most digits that always fit 64 bits.
const NARROW_PRECISION: u8 = 18;

/// A SQL type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataType {
    /// The type of a bare `NULL`.
    Null,
    /// True or false.
    Boolean,
    /// An 8-bit integer.
    TinyInt,
    /// A 16-bit integer.
    SmallInt,
    /// A 32-bit integer.
    Int,
    /// A 64-bit integer.
    BigInt,
    /// A 32-bit floating-point number.
    Float,
    /// A 64-bit floating-point number.
    Double,
    /// An exact number.
    Decimal {
        /// Digits in all, at most 38.
        precision: u8,
        /// Digits after the point.
        scale: u8,
    },
    /// UTF-8 text.
    String,
    /// A day, counted from 1970-01-01.
    Date,
    /// An instant, in microseconds from 1970-01-01 00:00 UTC.
    Timestamp,
    /// A number of months if the units are years or months, else of microseconds.
    Interval {
        /// The largest unit shown.
        start: IntervalUnit,
        /// The smallest unit shown.
        end: IntervalUnit,
    },
    /// A list of values of one type.
    Array(Arc<DataType>),
}

/// A unit of an interval type, from large to small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum IntervalUnit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl IntervalUnit {
    /// Whether intervals in this unit count months rather than microseconds.
    pub fn counts_months(self) -> bool {
        self <= Self::Month
    }

    /// The months or microseconds in one of this unit.
    pub(crate) fn size(self) -> i64 {
        [12, 1, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND][self as usize]
    }
}

/// How values are laid out. Narrow numbers are held wide, so that one kernel serves them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Physical {
    Bool,
    /// Integers, dates, timestamps, intervals, and decimals of up to 18 digits.
    I64,
    /// Longer decimals.
    I128,
    /// DOUBLE, and FLOAT, whose values are always exactly those of an `f32`.
    F64,
    Text,
    List,
}

impl DataType {
    /// An array of `element`.
    pub fn array(element: DataType) -> Self {
        Self::Array(Arc::new(element))
    }

    /// The narrowest DECIMAL that holds these digits, if any does.
    pub(crate) fn decimal_for(unscaled: i128, scale: u8) -> Option<Self> {
        let precision = scale.max(unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1);
        (precision <= MAX_PRECISION).then_some(Self::Decimal { precision, scale })
    }

    pub(crate) fn physical(&self) -> Physical {
        match self {
            Self::Null | Self::Boolean => Physical::Bool,
            Self::Float | Self::Double => Physical::F64,
            Self::Decimal { precision, .. } if *precision > NARROW_PRECISION => Physical::I128,
            Self::String => Physical::Text,
            Self::Array(_) => Physical::List,
            _ => Physical::I64,
        }
    }

    pub(crate) fn is_fixed_width(&self) -> bool {
        !matches!(self.physical(), Physical::Text | Physical::List)
    }

    /// The least and greatest value of an integer type; `None` for any other type.
    pub fn integer_range(&self) -> Option<(i64, i64)> {
        match self {
            Self::TinyInt => Some((i8::MIN.into(), i8::MAX.into())),
            Self::SmallInt => Some((i16::MIN.into(), i16::MAX.into())),
            Self::Int => Some((i32::MIN.into(), i32::MAX.into())),
            Self::BigInt => Some((i64::MIN, i64::MAX)),
            _ => None,
        }
    }

    /// Whether this is TINYINT, SMALLINT, INT or BIGINT.
    pub fn is_integer(&self) -> bool {
        self.integer_range().is_some()
    }

    /// Whether this is an integer, floating-point or decimal type.
    pub fn is_numeric(&self) -> bool {
        self.is_integer() || matches!(self, Self::Float | Self::Double | Self::Decimal { .. })
    }

    /// The type of an array's elements.
    pub fn element(&self) -> Option<&DataType> {
        match self {
            Self::Array(element) => Some(element),
            _ => None,
        }
    }
}

/// The name that `typeof` gives.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lower = |name: &dyn fmt::Debug| format!("{name:?}").to_lowercase();
        match self {
            Self::Null => f.write_str("void"),
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::Interval { start, end } if start == end => write!(f, "interval {}", lower(start)),
            Self::Interval { start, end } => write!(f, "interval {} to {}", lower(start), lower(end)),
            Self::Array(element) => write!(f, "array<{element}>"),
            simple => f.write_str(&lower(simple)),
        }
    }
}

/// A column's name and type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The name, in the case that it was written in.
    pub name: String,
    /// The type.
    pub data_type: DataType,
}

impl Field {
    /// A field of this name and type.
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type }
    }
}
