//! The Rust types that a function's closure may take, each standing for one SQL type.

use std::borrow::Cow;

use hashbrown::HashMap;

use super::bound::Argument;
use super::kernel::Rows;
use crate::column::{DataType, PaddedString, Primitive, Text, TextReader, Values, Zone};
use crate::error::Result;

/// A DATE, in days from 1970.
#[derive(Clone, Copy, Default)]
pub struct Date(pub i64);

/// A TIMESTAMP, in microseconds from 1970 in UTC.
#[derive(Clone, Copy, Default)]
pub struct Timestamp(pub i64);

/// A TIMESTAMP as the wall clocks of the session's zone show it.
#[derive(Clone, Copy)]
pub struct Local(pub i64);

/// A type of argument.
pub trait Input: 'static {
    /// What the closure gets.
    type Value<'a>;
    /// What is worked out once, when the call is bound.
    type Bound: Send + Sync + Default;
    /// What is worked out once for each batch.
    type Column<'a>;
    /// Any slot may be read, a NULL's too, so loops need no branch.
    const PLAIN: bool = false;

    fn data_type() -> DataType;

    /// Also tells whether [`Self::open`] can fail.
    fn bind(_: &Argument) -> Result<(Self::Bound, bool)> {
        Ok(Default::default())
    }

    fn open<'a>(bound: &'a Self::Bound, rows: &Rows<'a>, index: usize) -> Result<Self::Column<'a>>;

    /// Asserting this before a loop takes the checks of bounds out of it.
    #[inline(always)]
    fn has_rows(_: &Self::Column<'_>, _count: usize) -> bool {
        true
    }

    fn get<'a>(column: &'a Self::Column<'_>, row: usize) -> Self::Value<'a>;
}

/// One slot for each row. Spelling a constant out costs less than a second copy of every loop.
pub fn slots<'a, T: Primitive>(rows: &Rows<'a>, index: usize) -> Cow<'a, [T]> {
    match rows.constant(index) {
        Some(constant) => vec![constant.slots()[0]; rows.count].into(),
        None => rows.arguments[index].stored().slots().into(),
    }
}

/// Decimals and integers of either width.
fn wide_slots<'a>(rows: &Rows<'a>, index: usize) -> Cow<'a, [i128]> {
    match rows.arguments[index].stored().values {
        Values::I64(_) => slots::<i64>(rows, index).iter().map(|&slot| slot.into()).collect(),
        _ => slots(rows, index),
    }
}

fn local_slots<'a>(rows: &Rows<'a>, index: usize) -> Cow<'a, [i64]> {
    match (slots(rows, index), rows.zone) {
        (instants, Zone::Fixed(0)) => instants,
        (instants, zone) => instants.iter().map(|&instant| zone.local(instant)).collect(),
    }
}

macro_rules! plain_input {
    ($($input:ty: $data_type:expr, $slot:ty, $open:ident, $convert:expr;)*) => {$(
        impl Input for $input {
            type Value<'a> = Self;
            type Bound = ();
            type Column<'a> = Cow<'a, [$slot]>;
            const PLAIN: bool = true;

            fn data_type() -> DataType {
                $data_type
            }

            fn open<'a>((): &(), rows: &Rows<'a>, index: usize) -> Result<Self::Column<'a>> {
                Ok($open(rows, index))
            }

            #[inline(always)]
            fn has_rows(column: &Self::Column<'_>, count: usize) -> bool {
                column.len() == count
            }

            #[inline(always)]
            fn get(column: &Self::Column<'_>, row: usize) -> Self {
                $convert(column[row])
            }
        }
    )*};
}
plain_input! {
    bool: DataType::Boolean, bool, slots, bool::from;
    i32: DataType::Int, i64, slots, |slot| slot as i32;
    i64: DataType::BigInt, i64, slots, i64::from;
    i128: DataType::Decimal { precision: 38, scale: 0 }, i128, wide_slots, i128::from;
    f64: DataType::Double, f64, slots, f64::from;
    Date: DataType::Date, i64, slots, |slot| Date(i64::from(slot as i32));
    Timestamp: DataType::Timestamp, i64, slots, Timestamp;
    Local: DataType::Timestamp, i64, local_slots, Local;
}

pub enum TextColumn<'a> {
    Constant(PaddedString),
    Flat(TextReader<'a>),
}

impl<'a> TextColumn<'a> {
    pub fn new(rows: &Rows<'a>, index: usize) -> Self {
        match rows.constant(index) {
            Some(constant) => Self::Constant(PaddedString::new(constant.texts().get(0))),
            None => Self::Flat(rows.arguments[index].stored().texts().reader()),
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Text<'_> {
        match self {
            Self::Constant(constant) => constant.text(),
            Self::Flat(reader) => reader.get(row),
        }
    }
}

impl Input for Text<'static> {
    type Value<'a> = Text<'a>;
    type Bound = ();
    type Column<'a> = TextColumn<'a>;

    fn data_type() -> DataType {
        DataType::String
    }

    fn open<'a>((): &(), rows: &Rows<'a>, index: usize) -> Result<TextColumn<'a>> {
        Ok(TextColumn::new(rows, index))
    }

    #[inline(always)]
    fn get<'a>(column: &'a TextColumn<'_>, row: usize) -> Text<'a> {
        column.get(row)
    }
}

/// A STRING argument that is a little language: a pattern, a format, a unit or a zone.
///
/// A closure takes it by reference. It is compiled when the call is bound if it is a constant, and otherwise once
/// for each distinct text in a batch.
pub trait Compile: Sized + Send + Sync + 'static {
    fn compile(text: &str) -> Result<Self>;
}

pub enum CompiledColumn<'a, T> {
    Constant(&'a T),
    Distinct { compiled: Vec<T>, codes: Vec<u32> },
}

impl<T: Compile> Input for &'static T {
    type Value<'a> = &'a T;
    type Bound = Option<T>;
    type Column<'a> = CompiledColumn<'a, T>;

    fn data_type() -> DataType {
        DataType::String
    }

    fn bind(argument: &Argument) -> Result<(Option<T>, bool)> {
        let compiled = argument.constant.as_ref().and_then(|value| value.as_str()).map(T::compile).transpose()?;
        let deferred = compiled.is_none();
        Ok((compiled, deferred))
    }

    fn open<'a>(bound: &'a Option<T>, rows: &Rows<'a>, index: usize) -> Result<Self::Column<'a>> {
        if let Some(constant) = bound {
            return Ok(CompiledColumn::Constant(constant));
        }
        let mut compiled = Vec::new();
        let codes = number_distinct(rows, index, &mut |text| T::compile(text).map(|one| compiled.push(one)))?;
        Ok(CompiledColumn::Distinct { compiled, codes })
    }

    #[inline(always)]
    fn get<'a>(column: &'a Self::Column<'_>, row: usize) -> &'a T {
        match column {
            CompiledColumn::Constant(constant) => constant,
            CompiledColumn::Distinct { compiled, codes } => &compiled[codes[row] as usize],
        }
    }
}

/// Numbers the distinct texts of the wanted rows, and shows each to `first_seen`.
fn number_distinct(rows: &Rows<'_>, index: usize, first_seen: &mut dyn FnMut(&str) -> Result<()>) -> Result<Vec<u32>> {
    let column = rows.flat(index);
    let (mut seen, mut codes) = (HashMap::new(), vec![0; rows.count]);
    for (row, text) in column.texts().iter().enumerate().filter(|(row, _)| rows.wants(*row)) {
        let next = seen.len() as u32;
        codes[row] = *seen.entry(text).or_insert(next);
        if codes[row] == next {
            first_seen(text)?;
        }
    }
    Ok(codes)
}

/// The arguments of a closure, as a tuple of [`Input`]s.
pub trait Inputs: 'static {
    type Values<'a>;
    type Bound: Send + Sync;
    type Columns<'a>;
    const PLAIN: bool;

    fn data_types() -> Vec<DataType>;

    fn bind(arguments: &[Argument]) -> Result<(Self::Bound, bool)>;

    /// Opens the arguments from number `first` on.
    fn open<'a>(bound: &'a Self::Bound, rows: &Rows<'a>, first: usize) -> Result<Self::Columns<'a>>;

    fn have_rows(columns: &Self::Columns<'_>, count: usize) -> bool;

    fn get<'a>(columns: &'a Self::Columns<'_>, row: usize) -> Self::Values<'a>;
}

/// A closure that takes `Inputs`.
pub trait Closure<I: Inputs, R>: Clone + Send + Sync + 'static {
    fn call(&self, values: I::Values<'_>) -> R;
}

/// A closure that takes something of the executor's, then `Inputs`.
pub trait ClosureWith<First, I: Inputs, R> {
    fn call(&self, first: First, values: I::Values<'_>) -> R;
}

// The first bound on each closure lets its written argument types pick the impl; the second is the one that is called.
macro_rules! inputs {
    ($(($($input:ident $index:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($input: Input),*> Inputs for ($($input,)*) {
            type Values<'a> = ($($input::Value<'a>,)*);
            type Bound = ($($input::Bound,)*);
            type Columns<'a> = ($($input::Column<'a>,)*);
            const PLAIN: bool = true $(&& $input::PLAIN)*;

            fn data_types() -> Vec<DataType> {
                vec![$($input::data_type()),*]
            }

            fn bind(arguments: &[Argument]) -> Result<(Self::Bound, bool)> {
                let bound = ($($input::bind(&arguments[$index])?,)*);
                let can_fail = false $(|| bound.$index.1)*;
                Ok((($(bound.$index.0,)*), can_fail))
            }

            #[inline(always)]
            fn open<'a>(bound: &'a Self::Bound, rows: &Rows<'a>, first: usize) -> Result<Self::Columns<'a>> {
                Ok(($($input::open(&bound.$index, rows, first + $index)?,)*))
            }

            #[inline(always)]
            fn have_rows(columns: &Self::Columns<'_>, count: usize) -> bool {
                true $(&& $input::has_rows(&columns.$index, count))*
            }

            #[inline(always)]
            fn get<'a>(columns: &'a Self::Columns<'_>, row: usize) -> Self::Values<'a> {
                ($($input::get(&columns.$index, row),)*)
            }
        }

        #[allow(unused_variables)]
        impl<F, R, $($input: Input),*> Closure<($($input,)*), R> for F
        where
            F: Fn($($input),*) -> R + Fn($($input::Value<'_>),*) -> R + Clone + Send + Sync + 'static,
        {
            #[inline(always)]
            fn call(&self, values: ($($input::Value<'_>,)*)) -> R {
                self($(values.$index),*)
            }
        }

        #[allow(unused_variables)]
        impl<F, First, R, $($input: Input),*> ClosureWith<First, ($($input,)*), R> for F
        where
            F: Fn(First, $($input),*) -> R + Fn(First, $($input::Value<'_>),*) -> R,
        {
            #[inline(always)]
            fn call(&self, first: First, values: ($($input::Value<'_>,)*)) -> R {
                self(first, $(values.$index),*)
            }
        }
    )*};
}
inputs! { () (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4, G 5) (A 0, B 1, C 2, D 3, E 4, G 5, H 6) }
