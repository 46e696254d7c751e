//! From stored values to those of the table's column, which may be of a wider type than the file's.

use std::ops::RangeInclusive;

use bytes::Bytes;
use parquet::basic::{TimeUnit, Type as Stored};

use super::schema::{Leaf, Reading};
use super::values::{Binary, Raw};
use crate::column::calendar::MICROS_PER_DAY;
use crate::column::decimal::power_of_ten;
use crate::column::{DataType, Flat, Physical, Texts, View, Zone};
use crate::error::{Error, Result};
use crate::format::parquet::fault::damaged;
use crate::runtime::simd::vectorized;

/// 1970-01-01, as INT96 counts days.
const JULIAN_EPOCH: i128 = 2_440_588;
/// 1582-10-15. The calendars of old and new Spark agree on dates from here on.
const FIRST_GREGORIAN_DAY: i128 = -141_427;
/// 1900-01-01. They agree on timestamps, in any zone, from here on.
const FIRST_STANDARD_DAY: i128 = -25_567;

pub struct Converter {
    pub leaf: Leaf,
    /// The type of the table's column.
    pub data_type: DataType,
    /// That type, or the one at the bottom of its arrays.
    pub scalar: DataType,
    /// What a stored integer is multiplied by.
    factor: i128,
    /// The stored integers that fit.
    range: RangeInclusive<i128>,
    /// The zone of timestamps that are stored as a clock shows them.
    pub zone: Option<Zone>,
}

/// The digits after the point, for a type of exact numbers.
fn scale_of(data_type: &DataType) -> Option<u8> {
    if let DataType::Decimal { scale, .. } = data_type { Some(*scale) } else { data_type.is_integer().then_some(0) }
}

impl Converter {
    /// `None` unless each value of the leaf is either kept exactly by `data_type`, or out of its range.
    pub fn new(leaf: &Leaf, data_type: &DataType, zone: &Zone) -> Option<Self> {
        let scalar = leaf.lists.iter().try_fold(data_type, |outer, _| outer.element())?;
        let factor = match (&leaf.scalar, scalar) {
            _ if matches!(leaf.reading, Reading::Time { unit: TimeUnit::MILLIS, .. }) && leaf.scalar == *scalar => 1000,
            (from, to) if from == to => 1,
            (DataType::Null, _) | (DataType::Float, DataType::Double) => 1,
            (from, DataType::Double) if from.is_integer() && leaf.physical == Stored::INT32 => 1,
            (DataType::Int | DataType::BigInt, DataType::Interval { .. }) => 1,
            (DataType::Interval { .. }, _) => return None,
            (from, to) => power_of_ten(scale_of(to)?.checked_sub(scale_of(from)?)?),
        };
        let is_local = matches!(leaf.reading, Reading::Time { is_utc: false, .. });
        let zone = (is_local && !matches!(zone, Zone::Fixed(0))).then(|| zone.clone());
        let day = i128::from(MICROS_PER_DAY);
        let (least, greatest) = match scalar {
            DataType::Decimal { precision, .. } => (1 - power_of_ten(*precision), power_of_ten(*precision) - 1),
            DataType::Date if leaf.has_legacy_calendar => (FIRST_GREGORIAN_DAY, i64::MAX.into()),
            DataType::Timestamp if leaf.has_legacy_calendar => (FIRST_STANDARD_DAY * day, i128::from(i64::MAX) - day),
            DataType::Timestamp if zone.is_some() => (i128::from(i64::MIN) + day, i128::from(i64::MAX) - day),
            other => other.integer_range().map_or((i64::MIN.into(), i64::MAX.into()), |(a, b)| (a.into(), b.into())),
        };
        let range = least / factor..=greatest / factor;
        Some(Self { leaf: leaf.clone(), data_type: data_type.clone(), scalar: scalar.clone(), factor, range, zone })
    }

    pub fn convert(&self, raw: Raw) -> Result<Flat> {
        fn each<const WIDTH: usize, T>(bytes: &[u8], read: impl Fn([u8; WIDTH]) -> T) -> Vec<T> {
            bytes.as_chunks().0.iter().map(|value| read(*value)).collect()
        }
        let is_unsigned = self.leaf.reading == Reading::Unsigned;
        let extend = move |low: i32| if is_unsigned { i64::from(low as u32) } else { i64::from(low) };
        match (raw, self.leaf.physical) {
            _ if self.leaf.scalar == DataType::Null => Err(damaged("a column of NULLs holds a value")),
            (Raw::Codes(_), _) => Err(damaged("dictionary codes stand where values should")),
            (Raw::Flags(flags), _) => Ok(Flat::new(flags)),
            (Raw::Integers(wide), Stored::INT32) => {
                self.integers(wide.into_iter().map(|it| extend(it as i32)).collect())
            }
            (Raw::Integers(values), _) => self.integers(values),
            (Raw::Fixed(bytes), Stored::INT32) => self.integers(each(&bytes, |it| extend(i32::from_le_bytes(it)))),
            (Raw::Fixed(bytes), Stored::INT64) => self.integers(each(&bytes, i64::from_le_bytes)),
            (Raw::Fixed(bytes), Stored::FLOAT) => Ok(Flat::new(each(&bytes, |it| f64::from(f32::from_le_bytes(it))))),
            (Raw::Fixed(bytes), Stored::DOUBLE) => Ok(Flat::new(each(&bytes, f64::from_le_bytes))),
            (Raw::Fixed(bytes), Stored::INT96) => self.wide_integers(each(&bytes, int96_micros)),
            (Raw::Fixed(bytes), _) => {
                let width = self.leaf.width as u32;
                let spans = (0..bytes.len() as u32 / width).map(|index| (index * width, (index + 1) * width)).collect();
                self.binary(Binary { bytes, spans })
            }
            (Raw::Binary(binary), _) => self.binary(binary),
        }
    }

    fn integers(&self, mut values: Vec<i64>) -> Result<Flat> {
        if self.leaf.reading == Reading::Unsigned && self.leaf.physical == Stored::INT64 {
            return self.wide_integers(values.iter().map(|&value| (value as u64).into()).collect());
        }
        match self.scalar.physical() {
            Physical::F64 => return Ok(Flat::new(values.into_iter().map(|value| value as f64).collect::<Vec<_>>())),
            Physical::I128 => return self.wide_integers(values.iter().map(|&value| value.into()).collect()),
            _ => {}
        }
        if matches!(self.leaf.reading, Reading::Time { unit: TimeUnit::NANOS, .. }) {
            values.iter_mut().for_each(|value| *value = value.div_euclid(1000));
        }
        let (least, greatest) = (*self.range.start() as i64, *self.range.end() as i64);
        let cannot_misfit = match (self.leaf.physical, self.leaf.reading) {
            (Stored::INT32, Reading::Plain) => least <= i32::MIN.into() && greatest >= i32::MAX.into(),
            _ => least == i64::MIN,
        };
        let misfits = |value: &i64| (*value < least) | (*value > greatest);
        if !cannot_misfit
            && vectorized(
                #[inline(always)]
                || values.iter().fold(false, |any, value| any | misfits(value)),
            )
        {
            return Err(self.out_of_range());
        }
        if self.factor != 1 {
            values.iter_mut().for_each(|value| *value *= self.factor as i64);
        }
        if let Some(zone) = &self.zone {
            values.iter_mut().for_each(|value| *value = zone.instant(*value));
        }
        Ok(Flat::new(values))
    }

    fn wide_integers(&self, mut values: Vec<i128>) -> Result<Flat> {
        if !values.iter().all(|value| self.range.contains(value)) {
            return Err(self.out_of_range());
        } else if self.factor != 1 {
            values.iter_mut().for_each(|value| *value *= self.factor);
        }
        Ok(match self.scalar.physical() {
            Physical::I128 => Flat::new(values),
            _ => Flat::new(values.iter().map(|&value| value as i64).collect::<Vec<_>>()),
        })
    }

    fn out_of_range(&self) -> Error {
        if self.leaf.has_legacy_calendar && matches!(self.scalar, DataType::Date | DataType::Timestamp) {
            return Error::new("a very early date is stored in Spark's legacy calendar, which Stoa does not read")
                .hint("write the file again with Spark's rebase modes set to CORRECTED");
        }
        Error::new(format!("a value is out of the range of {}", self.scalar))
    }

    fn binary(&self, Binary { bytes, spans }: Binary) -> Result<Flat> {
        if self.scalar == DataType::String {
            return texts(bytes, &spans).map(Flat::new);
        }
        let numbers = spans.iter().map(|&(start, end)| big_endian(&bytes[start as usize..end as usize]));
        self.wide_integers(numbers.collect::<Option<_>>().ok_or_else(|| self.out_of_range())?)
    }
}

/// The nanoseconds into a day, and then the day.
fn int96_micros([nanos @ .., a, b, c, d]: [u8; 12]) -> i128 {
    let days = i128::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_EPOCH;
    days * i128::from(MICROS_PER_DAY) + i128::from(i64::from_le_bytes(nanos).div_euclid(1000))
}

/// A number in two's complement, unless it is empty or needs over 128 bits.
fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = *bytes.first()? as i8 >> 7;
    let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
    let value = digits.iter().fold(i128::from(sign), |value, &byte| value << 8 | i128::from(byte));
    (padding.iter().all(|&byte| byte as i8 == sign) && (value < 0) == (sign < 0)).then_some(value)
}

fn texts(bytes: Bytes, spans: &[(u32, u32)]) -> Result<Texts> {
    // What lies between the values is seldom anything but ASCII, so one check of all the bytes mostly serves.
    let is_valid = bytes.is_ascii()
        || simdutf8::basic::from_utf8(&bytes).is_ok_and(|text| {
            spans
                .iter()
                .all(|&(start, end)| text.is_char_boundary(start as usize) & text.is_char_boundary(end as usize))
        })
        || spans.iter().all(|&(start, end)| simdutf8::basic::from_utf8(&bytes[start as usize..end as usize]).is_ok());
    if !is_valid {
        return Err(Error::new("a value is not UTF-8 text, and Stoa has no type for binary data"));
    }
    let (source, mut longest) = (&*bytes, 0);
    let view = |&(start, end): &(u32, u32)| {
        longest = longest.max(end - start);
        View::within(source, start as usize, (end - start) as usize, 0)
    };
    let views = spans.iter().map(view).collect();
    let buffers = if longest as usize > View::INLINE { vec![bytes] } else { Vec::new() };
    // SAFETY: the spans of a `Binary` lie within its bytes, and each was just found to be valid UTF-8.
    Ok(unsafe { Texts::from_views(views, buffers) })
}
