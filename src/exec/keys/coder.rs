//! Turns each row's keys into a 32-bit code: packed where their ranges allow it, else hashed.

use crate::column::hash::hash_rows;
use crate::column::{Flat, Values, Vector};
use crate::runtime::simd::vectorized;

/// The range of an integer or boolean column. It is empty (`low > high`) if there are only NULLs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    low: i64,
    high: i64,
}

impl Extent {
    pub const EMPTY: Self = Self { low: i64::MAX, high: i64::MIN };

    /// `None` for a column that cannot be packed.
    pub fn of(column: &Flat) -> Option<Self> {
        let values = match &column.values {
            Values::Bool(_) => return Some(Self { low: 0, high: 1 }),
            Values::I64(values) => &**values,
            _ => return None,
        };
        Some(match column.validity.as_deref() {
            None => vectorized(
                #[inline(always)]
                || values.iter().fold(Self::EMPTY, |extent, &value| extent.union(Self { low: value, high: value })),
            ),
            Some(validity) => vectorized(
                #[inline(always)]
                || {
                    values.iter().zip(validity).fold(Self::EMPTY, |extent, (&value, &valid)| {
                        let (low, high) = if valid { (value, value) } else { (i64::MAX, i64::MIN) };
                        extent.union(Self { low, high })
                    })
                },
            ),
        })
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Takes in `other`, with room to spare on each side that had to move, so that growth is rare.
    pub fn grown(self, other: Self) -> Self {
        let both = self.union(other);
        let spare = (both.width() / 2).min(1 << 32) as i64;
        match self.width() {
            0 => both,
            _ => Self {
                low: both.low.saturating_sub(if other.low < self.low { spare } else { 0 }),
                high: both.high.saturating_add(if other.high > self.high { spare } else { 0 }),
            },
        }
    }

    /// The least value, if all others lie within 32 bits of it.
    pub fn narrow_start(self) -> Option<i64> {
        (self.width() <= 1 << 32).then_some(self.low)
    }

    fn width(self) -> u64 {
        if self.low > self.high { 0 } else { self.high.abs_diff(self.low).saturating_add(1) }
    }

    /// The digits of a packed key: one for each value, one for NULL, and one for anything outside.
    pub fn digits(self) -> u64 {
        self.width().saturating_add(2)
    }

    /// Appends each row's digit to its code.
    pub fn add_digits(self, key: &Flat, codes: &mut [u32]) {
        match &key.values {
            Values::Bool(values) => add_digits(values, key.validity.as_deref(), self, codes),
            _ => add_digits(key.slots::<i64>(), key.validity.as_deref(), self, codes),
        }
    }
}

pub enum Coder {
    /// The keys are the digits of a mixed-radix number. Keys outside the extents get a code that none inside has.
    Packed {
        extents: Vec<Extent>,
        codes: u32,
    },
    Hashed,
}

impl Coder {
    /// `None` stands for a column that cannot be packed.
    pub fn new(extents: impl IntoIterator<Item = Option<Extent>>) -> Self {
        let packed = extents.into_iter().collect::<Option<Vec<_>>>().and_then(|extents| {
            let codes =
                extents.iter().try_fold(1u32, |codes, extent| codes.checked_mul(extent.digits().try_into().ok()?))?;
            Some(Self::Packed { extents, codes })
        });
        packed.unwrap_or(Self::Hashed)
    }

    /// How many different codes there are, if equal codes mean equal keys.
    pub fn exact_codes(&self) -> Option<usize> {
        if let Self::Packed { codes, .. } = self { Some(*codes as usize) } else { None }
    }

    pub fn encode(&self, keys: &[Vector], rows: usize) -> Vec<u32> {
        let Self::Packed { extents, .. } = self else {
            // The high half is left to partitioning, where it is alike for all rows of a partition.
            return hash_rows(keys, rows).into_iter().map(|hash| hash as u32).collect();
        };
        let mut codes = vec![0; rows];
        keys.iter().zip(extents).for_each(|(key, extent)| extent.add_digits(&key.flat(), &mut codes));
        codes
    }
}

fn add_digits<T: Copy + Into<i64>>(values: &[T], validity: Option<&[bool]>, extent: Extent, codes: &mut [u32]) {
    let (width, radix) = (extent.width(), extent.digits() as u32);
    let digit = move |value: T| (value.into().wrapping_sub(extent.low) as u64).min(width) as u32;
    let pairs = codes.iter_mut().zip(values);
    vectorized(
        #[inline(always)]
        || match validity {
            None => pairs.for_each(|(code, &value)| *code = *code * radix + digit(value)),
            Some(validity) => pairs.zip(validity).for_each(|((code, &value), &valid)| {
                *code = *code * radix + if valid { digit(value) } else { radix - 1 }
            }),
        },
    );
}
