//! Values laid out one after another, with the operations that move rows about whatever their type.
//!
//! A NULL row holds an arbitrary value of the right layout. Validity is a byte for each row, not a bit:
//! it is then gathered, sliced and combined by the same loops as any other column.

use std::ops::Range;
use std::sync::Arc;

use super::buffer::Buffer;
use super::text::Texts;
use super::types::{DataType, Physical};
use super::value::Value;
use super::view::View;
use crate::runtime::simd;

/// In a list of rows, the row that does not exist.
pub const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Flat {
    pub values: Values,
    /// False where a row is NULL. `None` if no row is.
    pub validity: Option<Buffer<bool>>,
}

#[derive(Clone, Debug)]
pub enum Values {
    Bool(Buffer<bool>),
    I64(Buffer<i64>),
    I128(Buffer<i128>),
    F64(Buffer<f64>),
    Text(Texts),
    List(Lists),
}

/// Arrays: each row is a stretch of `elements`. Stretches may overlap, and lie in any order.
#[derive(Clone, Debug)]
pub struct Lists {
    pub spans: Buffer<ListSpan>,
    pub elements: Arc<Flat>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ListSpan {
    pub start: u32,
    pub length: u32,
}

impl ListSpan {
    /// The stretch from `start` up to `end`, which is empty if `end` is not after it.
    #[inline(always)]
    pub fn between(start: u32, end: u32) -> Self {
        Self { start, length: end.saturating_sub(start) }
    }

    /// The row at `index` within the stretch, or [`NO_ROW`].
    #[inline(always)]
    pub fn row(self, index: u32) -> u32 {
        if index < self.length { self.start + index } else { NO_ROW }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

/// A fixed-width layout.
pub trait Primitive: Copy + Default + PartialOrd + Send + Sync + 'static {
    /// Panics if the values have another layout.
    fn unwrap(values: &Values) -> &Buffer<Self>;
    fn wrap(values: Buffer<Self>) -> Values;
}

macro_rules! primitive {
    ($($native:ty => $variant:ident),*) => {$(
        impl Primitive for $native {
            #[inline]
            fn unwrap(values: &Values) -> &Buffer<Self> {
                let Values::$variant(values) = values else { panic!("expected {} values", stringify!($variant)) };
                values
            }

            fn wrap(values: Buffer<Self>) -> Values {
                Values::$variant(values)
            }
        }
    )*};
}
primitive!(bool => Bool, i64 => I64, i128 => I128, f64 => F64);

/// Rebuilds values from `$pick`, which is evaluated on their buffer of fixed-width slots.
macro_rules! rearrange {
    ($values:expr, |$slots:ident| $pick:expr) => {
        match $values {
            Values::Bool($slots) => Values::Bool($pick),
            Values::I64($slots) => Values::I64($pick),
            Values::I128($slots) => Values::I128($pick),
            Values::F64($slots) => Values::F64($pick),
            Values::Text(texts) => Values::Text(texts.rearranged(|$slots| $pick)),
            Values::List(Lists { spans: $slots, elements }) => {
                Values::List(Lists { spans: $pick, elements: elements.clone() })
            }
        }
    };
}

impl<T: Primitive> From<Vec<T>> for Values {
    fn from(values: Vec<T>) -> Self {
        T::wrap(values.into())
    }
}

impl From<Texts> for Values {
    fn from(texts: Texts) -> Self {
        Self::Text(texts)
    }
}

impl From<Lists> for Values {
    fn from(lists: Lists) -> Self {
        Self::List(lists)
    }
}

impl<T: Primitive> FromIterator<Option<T>> for Flat {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Option<T>>>(items: I) -> Self {
        let (values, validity): (Vec<T>, _) =
            items.into_iter().map(|item| (item.unwrap_or_default(), item.is_some())).unzip();
        Self::with_validity(values, validity)
    }
}

impl Flat {
    /// Values without NULLs.
    pub fn new(values: impl Into<Values>) -> Self {
        Self { values: values.into(), validity: None }
    }

    /// Values that are NULL where `validity` is false.
    pub fn with_validity(values: impl Into<Values>, validity: Vec<bool>) -> Self {
        // Unlike a search that stops early, this vectorizes.
        let all_valid = validity.iter().fold(true, |all, valid| all & valid);
        Self { values: values.into(), validity: (!all_valid).then(|| validity.into()) }
    }

    pub fn empty(data_type: &DataType) -> Self {
        Self::from_values(data_type, &[])
    }

    /// Lays out `values`, which must be of this type or NULL.
    pub fn from_values(data_type: &DataType, values: &[Value]) -> Self {
        fn each<T>(values: &[Value], convert: impl Fn(&Value) -> T) -> Vec<T> {
            values.iter().map(convert).collect()
        }
        let laid_out: Values = match data_type.physical() {
            Physical::Bool => each(values, |value| *value == Value::Boolean(true)).into(),
            Physical::I64 => each(values, |value| value.stored_integer().unwrap_or(0) as i64).into(),
            Physical::I128 => each(values, |value| value.stored_integer().unwrap_or(0)).into(),
            Physical::F64 => each(values, |value| if let Value::Double(number) = value { *number } else { 0.0 }).into(),
            Physical::Text => values.iter().map(|value| value.as_str().unwrap_or("")).collect::<Texts>().into(),
            Physical::List => {
                let mut elements = Vec::new();
                let spans = values.iter().map(|value| {
                    let start = elements.len() as u32;
                    if let Value::Array(items) = value {
                        elements.extend_from_slice(items);
                    }
                    ListSpan { start, length: elements.len() as u32 - start }
                });
                let spans = spans.collect();
                let element_type = data_type.element().unwrap_or(&DataType::Null);
                Lists { spans, elements: Arc::new(Self::from_values(element_type, &elements)) }.into()
            }
        };
        Self::with_validity(laid_out, each(values, |value| !value.is_null()))
    }

    /// One row, read as `data_type`. Too slow for a kernel's loop.
    pub fn value(&self, row: usize, data_type: &DataType) -> Value {
        match (&self.values, data_type) {
            _ if !self.is_valid(row) => Value::Null,
            (Values::Bool(values), _) => Value::Boolean(values[row]),
            (Values::I64(values), &DataType::Decimal { scale, .. }) => {
                Value::Decimal { unscaled: values[row].into(), scale }
            }
            (Values::I128(values), &DataType::Decimal { scale, .. }) => Value::Decimal { unscaled: values[row], scale },
            (Values::I64(values), DataType::Date) => Value::Date(values[row] as i32),
            (Values::I64(values), DataType::Timestamp) => Value::Timestamp(values[row]),
            (Values::I64(values), DataType::Interval { end, .. }) if end.counts_months() => Value::Months(values[row]),
            (Values::I64(values), DataType::Interval { .. }) => Value::Micros(values[row]),
            (Values::I64(values), _) => Value::Int(values[row]),
            (Values::F64(values), _) => Value::Double(values[row]),
            (Values::Text(texts), _) => texts.get(row).into(),
            (Values::List(lists), DataType::Array(element)) => {
                Value::Array(lists.spans[row].range().map(|at| lists.elements.value(at, element)).collect())
            }
            _ => panic!("these values are not of type {data_type}"),
        }
    }

    pub fn len(&self) -> usize {
        match &self.values {
            Values::Bool(values) => values.len(),
            Values::I64(values) => values.len(),
            Values::I128(values) => values.len(),
            Values::F64(values) => values.len(),
            Values::Text(texts) => texts.views().len(),
            Values::List(lists) => lists.spans.len(),
        }
    }

    #[inline]
    pub fn is_valid(&self, row: usize) -> bool {
        self.validity.as_ref().is_none_or(|validity| validity[row])
    }

    /// Panics if the layout is not `T`.
    #[inline]
    pub fn slots<T: Primitive>(&self) -> &[T] {
        T::unwrap(&self.values)
    }

    /// Panics if the layout is not text.
    #[inline]
    pub fn texts(&self) -> &Texts {
        let Values::Text(texts) = &self.values else { panic!("expected text") };
        texts
    }

    /// Panics if the layout is not lists.
    #[inline]
    pub fn lists(&self) -> &Lists {
        let Values::List(lists) = &self.values else { panic!("expected lists") };
        lists
    }

    #[must_use]
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let validity = self.validity.as_ref().map(|validity| validity.slice(rows.clone()));
        Self { values: rearrange!(&self.values, |slots| slots.slice(rows)), validity }
    }

    /// The values at `rows`, in that order.
    #[must_use]
    pub fn take(&self, rows: &[u32]) -> Self {
        let validity = self.validity.as_ref().map(|validity| validity.take(rows));
        Self { values: rearrange!(&self.values, |slots| slots.take(rows)), validity }
    }

    /// Like [`Self::take`], with NULL for each [`NO_ROW`].
    #[must_use]
    pub fn take_or_null(&self, rows: &[u32]) -> Self {
        let validity = match &self.validity {
            Some(validity) => validity.take_or(rows, false),
            None if !rows.contains(&NO_ROW) => return self.take(rows),
            None => rows.iter().map(|&row| row != NO_ROW).collect(),
        };
        Self {
            values: rearrange!(&self.values, |slots| slots.take_or(rows, Default::default())),
            validity: Some(validity),
        }
    }

    /// The first row, `count` times.
    #[must_use]
    pub fn repeat_first(&self, count: usize) -> Self {
        let validity = (!self.is_valid(0)).then(|| vec![false; count].into());
        Self { values: rearrange!(&self.values, |slots| vec![slots[0]; count].into()), validity }
    }

    /// Adds the rows of `other`, which has the same layout. In place unless the values are shared.
    pub fn append(&mut self, other: &Flat) {
        self.append_all(&[other]);
    }

    /// Adds the rows of several columns.
    pub fn append_all(&mut self, others: &[&Flat]) {
        fn extend<T: Primitive>(values: &mut Buffer<T>, others: &[&Flat], added: usize) {
            values.edit(|values| {
                values.reserve(added);
                for (index, other) in others.iter().enumerate() {
                    others.get(index + 2).into_iter().for_each(|later| simd::prefetch_start(later.slots::<T>()));
                    values.extend_from_slice(other.slots());
                }
            });
        }
        let (before, added) = (self.len(), others.iter().map(|other| other.len()).sum());
        append_validity(
            &mut self.validity,
            before,
            others.iter().map(|other| (other.validity.as_deref(), 0..other.len())),
        );
        match &mut self.values {
            Values::Bool(values) => extend(values, others, added),
            Values::I64(values) => extend(values, others, added),
            Values::I128(values) => extend(values, others, added),
            Values::F64(values) => extend(values, others, added),
            Values::Text(texts) => texts.append(others.iter().map(|other| other.texts()), added),
            Values::List(lists) => {
                for other in others {
                    let (more, shift) = (other.lists().compact(), lists.elements.len() as u32);
                    Arc::make_mut(&mut lists.elements).append(&more.elements);
                    let shifted = more.spans.iter().map(|span| ListSpan { start: span.start + shift, ..*span });
                    lists.spans.edit(|spans| spans.extend(shifted));
                }
            }
        }
    }

    /// Makes room for `rows` more rows.
    pub fn reserve(&mut self, rows: usize) {
        match &mut self.values {
            Values::Bool(values) => values.edit(|values| values.reserve_exact(rows)),
            Values::I64(values) => values.edit(|values| values.reserve_exact(rows)),
            Values::I128(values) => values.edit(|values| values.reserve_exact(rows)),
            Values::F64(values) => values.edit(|values| values.reserve_exact(rows)),
            Values::Text(texts) => texts.reserve(rows),
            Values::List(lists) => lists.spans.edit(|spans| spans.reserve_exact(rows)),
        }
    }

    /// A copy that shares no text or array elements, for keeping after the chunk that it came from is gone.
    #[must_use]
    pub fn compact(&self) -> Self {
        let values = match &self.values {
            Values::Text(texts) => texts.compact().into(),
            Values::List(lists) => lists.compact().into(),
            fixed => fixed.clone(),
        };
        Self { values, validity: self.validity.clone() }
    }

    /// The memory that a compact copy takes.
    pub fn bytes(&self) -> usize {
        let (width, outside) = match &self.values {
            Values::Bool(_) => (1, 0),
            Values::I64(_) | Values::F64(_) => (8, 0),
            Values::I128(_) => (16, 0),
            Values::Text(texts) => (size_of::<View>(), texts.long_bytes()),
            Values::List(lists) => (size_of::<ListSpan>(), lists.elements.bytes()),
        };
        self.len() * (width + usize::from(self.validity.is_some())) + outside
    }
}

impl Lists {
    /// A copy whose elements are those of its rows, in order, and no others.
    #[must_use]
    pub fn compact(&self) -> Self {
        let mut rows: Vec<u32> = Vec::new();
        let spans = self.spans.iter().map(|span| {
            let start = rows.len() as u32;
            rows.extend(span.start..span.start + span.length);
            ListSpan { start, length: span.length }
        });
        Self { spans: spans.collect(), elements: Arc::new(self.elements.take(&rows).compact()) }
    }
}

/// Extends the validity of `before` rows by some rows of each of several others. It stays `None` while all are.
pub fn append_validity<'a>(
    validity: &mut Option<Buffer<bool>>,
    before: usize,
    stretches: impl Iterator<Item = (Option<&'a [bool]>, Range<usize>)> + Clone,
) {
    if validity.is_none() && stretches.clone().all(|(flags, _)| flags.is_none()) {
        return;
    }
    validity.get_or_insert_with(|| vec![true; before].into()).edit(|all| {
        for (flags, rows) in stretches {
            match flags {
                Some(flags) => all.extend_from_slice(&flags[rows]),
                None => all.resize(all.len() + rows.len(), true),
            }
        }
    });
}
