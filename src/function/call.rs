//! A call that is being bound, and the three loops that turn a closure into its kernel.
//!
//! The closure's argument types are the function's signature. [`Call::map`] gives a fixed-width value,
//! [`Call::slice`] a part of the first argument, and [`Call::write`] new text.

use std::ops::Range;

use super::bound::Argument;
use super::coerce::upper;
use super::context::Context;
use super::input::{Closure, ClosureWith, Date, Inputs, Timestamp};
use super::kernel::{Kernel, Rows};
use crate::column::{DataType, Flat, Primitive, Text, Texts, Value};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::simd::vectorized;

/// The most text that one function may make for one batch.
pub const MAX_TEXT_BYTES: usize = 1 << 29;

/// New text, as UTF-8. A closure appends its row's value.
pub type Out = Vec<u8>;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub name: &'static str,
    /// As many as the function's usage allows, with defaults filled in.
    pub arguments: &'a [Argument],
    pub context: &'a Context,
}

impl<'a> Call<'a> {
    pub fn type_of(&self, index: usize) -> &'a DataType {
        &self.arguments[index].data_type
    }

    pub fn types(&self) -> Vec<DataType> {
        self.arguments.iter().map(|argument| argument.data_type.clone()).collect()
    }

    pub fn constant(&self, index: usize) -> Option<&'a Value> {
        self.arguments.get(index)?.constant.as_ref()
    }

    pub fn constant_integer(&self, index: usize) -> Option<i64> {
        self.constant(index)?.as_int()
    }

    /// The error for arguments of types that the function does not take.
    pub fn mismatch(&self) -> Error {
        let types: Vec<_> = self.types().iter().map(upper).collect();
        Error::new(format!("type mismatch: `{}` does not take {}", self.name, types.join(" and ")))
    }

    /// The error for an argument that must be a constant.
    pub fn needs_constant(&self, what: &str) -> Error {
        Error::sql(format!("`{}` needs a constant as {what}", self.name))
    }

    /// The closure may also run on the arbitrary values that NULL rows hold, so it must not panic on any.
    pub fn map<I: Inputs, R: Outcome<Value: Output>>(&self, closure: impl Closure<I, R>) -> Result<Kernel> {
        let (bound, can_fail) = I::bind(self.arguments)?;
        let kernel = Kernel::new(I::data_types(), R::Value::data_type(), move |rows| {
            let columns = I::open(&bound, rows, 0)?;
            let (mut slots, mut answered) = (vec![Default::default(); rows.count], Vec::new());
            if I::PLAIN && !R::CAN_FAIL {
                // The loop owns all that it reads. Behind a reference, each store might change it, and nothing would vectorize.
                let (own, into) = (closure.clone(), &mut slots[..]);
                let (columns, all_answered) = vectorized(
                    #[inline(always)]
                    move || -> Result<_> {
                        let (closure, columns, mut all_answered) = (own, columns, true);
                        assert!(I::have_rows(&columns, into.len()));
                        for (row, slot) in into.iter_mut().enumerate() {
                            *slot = closure.call(I::get(&columns, row)).record(&mut all_answered)?.slot();
                        }
                        Ok((columns, all_answered))
                    },
                )?;
                // Rows without an answer are rare, so a second loop finds them.
                if R::OPTIONAL && !all_answered {
                    answered = flags::<R>(rows);
                    for (row, flag) in answered.iter_mut().enumerate() {
                        closure.call(I::get(&columns, row)).record(flag)?;
                    }
                }
            } else {
                answered = flags::<R>(rows);
                for (row, slot) in slots.iter_mut().enumerate() {
                    if rows.wants(row) {
                        *slot = closure.call(I::get(&columns, row)).record_in(&mut answered, row)?.slot();
                    }
                }
            }
            Ok(Flat::with_validity(slots, answered))
        });
        Ok(kernel.can_fail_if(can_fail || R::CAN_FAIL))
    }

    /// The closure gives a range of the first argument's bytes, which the result shares.
    pub fn slice<I: Inputs, R: Outcome<Value = Range<usize>>>(
        &self,
        closure: impl for<'t> ClosureWith<Text<'t>, I, R> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        let (bound, can_fail) = I::bind(&self.arguments[1..])?;
        let kernel = Kernel::new([vec![DataType::String], I::data_types()].concat(), DataType::String, move |rows| {
            let (whole, columns, mut answered) = (rows.flat(0), I::open(&bound, rows, 1)?, flags::<R>(rows));
            let parts = whole.texts().parts(
                #[inline(always)]
                |row, text| match (I::PLAIN && !R::CAN_FAIL) || rows.wants(row) {
                    true => closure.call(text, I::get(&columns, row)).record_in(&mut answered, row),
                    false => Ok(0..0),
                },
            )?;
            Ok(Flat::with_validity(parts, answered))
        });
        Ok(kernel.can_fail_if(can_fail || R::CAN_FAIL))
    }

    /// The closure appends its value to the buffer that it is given first.
    pub fn write<I: Inputs, R: Outcome<Value = ()>>(
        &self,
        closure: impl for<'o> ClosureWith<&'o mut Out, I, R> + Send + Sync + 'static,
    ) -> Result<Kernel> {
        let (bound, can_fail) = I::bind(self.arguments)?;
        let kernel = Kernel::new(I::data_types(), DataType::String, move |rows| {
            let columns = I::open(&bound, rows, 0)?;
            write_rows(
                rows,
                #[inline(always)]
                |out, row| closure.call(out, I::get(&columns, row)),
            )
        });
        Ok(kernel.can_fail_if(can_fail || R::CAN_FAIL))
    }
}

/// The text that `write` appends for each wanted row.
#[inline(always)]
pub fn write_rows<R: Outcome<Value = ()>>(
    rows: &Rows<'_>,
    mut write: impl FnMut(&mut Out, usize) -> R,
) -> Result<Flat> {
    let (mut out, mut ends) = (Vec::with_capacity(rows.count * 32), vec![0; rows.count]);
    let mut answered = flags::<R>(rows);
    for (row, end) in ends.iter_mut().enumerate() {
        if rows.wants(row) {
            write(&mut out, row).record_in(&mut answered, row)?;
            make_room(&out, 0)?;
        }
        *end = out.len() as u32;
    }
    Ok(Flat::with_validity(Texts::from_joined(out, &ends), answered))
}

/// Refuses `more` bytes if they would take the batch's text past its limit.
#[inline(always)]
pub fn make_room(out: &Out, more: usize) -> Result<()> {
    #[cold]
    fn too_much() -> Error {
        let message = format!("a function would make more than {} MiB of text at once", MAX_TEXT_BYTES >> 20);
        Error::of_kind(ErrorKind::Limit, message)
    }
    if out.len().saturating_add(more) > MAX_TEXT_BYTES { Err(too_much()) } else { Ok(()) }
}

/// A fixed-width result.
pub trait Output {
    type Slot: Primitive;
    fn data_type() -> DataType;
    fn slot(self) -> Self::Slot;
}

/// What a closure gives: a value, an `Option` if some rows have no answer, or a `Result` of either.
pub trait Outcome: Sized {
    type Value;
    const CAN_FAIL: bool = false;
    const OPTIONAL: bool = false;

    /// Clears `answered` if there is no answer.
    fn record(self, answered: &mut bool) -> Result<Self::Value>;

    #[inline(always)]
    fn record_in(self, flags: &mut [bool], row: usize) -> Result<Self::Value> {
        if Self::OPTIONAL { self.record(&mut flags[row]) } else { self.record(&mut true) }
    }
}

/// Where [`Outcome::record_in`] notes the rows that have an answer. Empty if all must.
fn flags<R: Outcome>(rows: &Rows<'_>) -> Vec<bool> {
    vec![true; if R::OPTIONAL { rows.count } else { 0 }]
}

impl<T: Default> Outcome for Option<T> {
    type Value = T;
    const OPTIONAL: bool = true;

    #[inline(always)]
    fn record(self, answered: &mut bool) -> Result<T> {
        *answered &= self.is_some();
        Ok(self.unwrap_or_default())
    }
}

impl<T: Outcome> Outcome for Result<T> {
    type Value = T::Value;
    const CAN_FAIL: bool = true;
    const OPTIONAL: bool = T::OPTIONAL;

    #[inline(always)]
    fn record(self, answered: &mut bool) -> Result<T::Value> {
        self?.record(answered)
    }
}

macro_rules! outcomes {
    ($($value:ty $(: $data_type:expr, $slot:ty, $convert:expr)?;)*) => {$(
        impl Outcome for $value {
            type Value = Self;

            #[inline(always)]
            fn record(self, _: &mut bool) -> Result<Self> {
                Ok(self)
            }
        }

        $(impl Output for $value {
            type Slot = $slot;

            fn data_type() -> DataType {
                $data_type
            }

            #[inline(always)]
            fn slot(self) -> $slot {
                $convert(self)
            }
        })?
    )*};
}
outcomes! {
    ();
    Range<usize>;
    bool: DataType::Boolean, bool, bool::from;
    i32: DataType::Int, i64, i64::from;
    u32: DataType::Int, i64, i64::from;
    usize: DataType::Int, i64, |count| count as i64;
    i64: DataType::BigInt, i64, i64::from;
    i128: DataType::Decimal { precision: 38, scale: 0 }, i128, i128::from;
    f64: DataType::Double, f64, f64::from;
    Date: DataType::Date, i64, |Date(days)| days;
    Timestamp: DataType::Timestamp, i64, |Timestamp(micros)| micros;
}
