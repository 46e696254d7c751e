//! How library callers make and read vectors. Every vector that reaches a caller is flat.

use super::flat::{Flat, Values};
use super::text::Texts;
use super::types::{DataType, MAX_PRECISION};
use super::value::Value;
use super::vector::Vector;
use crate::error::{Error, Result};

impl Vector {
    /// A column of any type, in which values may be NULL. Fails on a value that is not of that type.
    ///
    /// ```
    /// use stoa::{DataType, Vector};
    ///
    /// let column = Vector::of(DataType::Int, [Some(7), None])?;
    /// assert!(column.is_null(1));
    /// assert!(Vector::of(DataType::TinyInt, [300]).is_err());
    /// # Ok::<(), stoa::Error>(())
    /// ```
    pub fn of(data_type: DataType, values: impl IntoIterator<Item = impl Into<Value>>) -> Result<Self> {
        let values: Vec<Value> = values.into_iter().map(Into::into).collect();
        match values.iter().find(|value| !fits(value, &data_type)) {
            Some(misfit) => Err(Error::new(format!("{misfit:?} is not a value of type {data_type}"))),
            None => Ok(Self::from_values(data_type, &values)),
        }
    }

    /// Whether a row is NULL. Panics if there is no such row.
    pub fn is_null(&self, row: usize) -> bool {
        !self.stored().is_valid(self.slot(row))
    }

    /// The values of a TINYINT, SMALLINT, INT or BIGINT column. A NULL row holds an arbitrary number.
    pub fn integers(&self) -> Option<&[i64]> {
        self.data_type().is_integer().then(|| self.stored().slots())
    }

    /// The values of a FLOAT or DOUBLE column. A NULL row holds an arbitrary number.
    pub fn doubles(&self) -> Option<&[f64]> {
        matches!(self.data_type(), DataType::Float | DataType::Double).then(|| self.stored().slots())
    }

    /// One row of a STRING column, without a copy; `None` for NULL and for any other type.
    pub fn text(&self, row: usize) -> Option<&str> {
        match &self.stored().values {
            Values::Text(texts) if !self.is_null(row) => Some(texts.get(self.slot(row))),
            _ => None,
        }
    }
}

fn fits(value: &Value, data_type: &DataType) -> bool {
    match (value, data_type) {
        (Value::Null, _)
        | (Value::Boolean(_), DataType::Boolean)
        | (Value::Double(_), DataType::Double)
        | (Value::String(_), DataType::String)
        | (Value::Date(_), DataType::Date)
        | (Value::Timestamp(_), DataType::Timestamp) => true,
        (Value::Int(number), _) => {
            data_type.integer_range().is_some_and(|(least, most)| (least..=most).contains(number))
        }
        (&Value::Double(number), DataType::Float) => f64::from(number as f32) == number || number.is_nan(),
        (&Value::Decimal { unscaled, scale: given }, &DataType::Decimal { precision, scale }) => {
            given == scale
                && scale <= precision
                && precision <= MAX_PRECISION
                && unscaled.unsigned_abs() < 10u128.pow(precision.into())
        }
        (Value::Months(_), DataType::Interval { end, .. }) => end.counts_months(),
        (Value::Micros(_), DataType::Interval { end, .. }) => !end.counts_months(),
        (Value::Array(items), DataType::Array(element)) => items.iter().all(|item| fits(item, element)),
        _ => false,
    }
}

/// A BIGINT column that takes over the numbers without a copy.
impl From<Vec<i64>> for Vector {
    fn from(values: Vec<i64>) -> Self {
        Self::new(DataType::BigInt, Flat::new(values))
    }
}

/// A DOUBLE column that takes over the numbers without a copy.
impl From<Vec<f64>> for Vector {
    fn from(values: Vec<f64>) -> Self {
        Self::new(DataType::Double, Flat::new(values))
    }
}

/// A STRING column.
impl<S: AsRef<str>> FromIterator<S> for Vector {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        Self::new(DataType::String, Flat::new(Texts::from_iter(texts)))
    }
}
