//! A typed column of a batch, in flat, constant or dictionary form.
//!
//! Code that gains nothing from the form calls [`Vector::flat`] and sees plain values.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::buffer::{Buffer, all_equal};
use super::flat::{Flat, Primitive, Values};
use super::types::DataType;
use super::value::Value;

/// One column of a [`Batch`](crate::Batch). Cloning it copies no values.
#[derive(Clone, Debug)]
pub struct Vector {
    data_type: DataType,
    stored: Arc<Flat>,
    form: Form,
}

/// How a vector's rows map to its stored values.
#[derive(Clone, Debug)]
pub enum Form {
    /// Row `i` is stored value `i`.
    Flat,
    /// This many rows, which are all the one stored value.
    Constant(usize),
    /// Row `i` is stored value `codes[i]`. Stored values may repeat, be NULL, or belong to no row.
    Dictionary(Buffer<u32>),
}

impl Vector {
    pub(crate) fn new(data_type: DataType, values: Flat) -> Self {
        Self { data_type, stored: Arc::new(values), form: Form::Flat }
    }

    pub(crate) fn from_values(data_type: DataType, values: &[Value]) -> Self {
        let stored = Flat::from_values(&data_type, values);
        Self::new(data_type, stored)
    }

    pub(crate) fn constant(data_type: DataType, value: &Value, rows: usize) -> Self {
        Self::from_values(data_type, std::slice::from_ref(value)).repeat_row(0, rows)
    }

    pub(crate) fn nulls(data_type: DataType, rows: usize) -> Self {
        Self::constant(data_type, &Value::Null, rows)
    }

    /// The type of the values.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.form {
            Form::Flat => self.stored.len(),
            Form::Constant(rows) => *rows,
            Form::Dictionary(codes) => codes.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value in one row. Panics if there is no such row.
    pub fn value(&self, row: usize) -> Value {
        self.stored.value(self.slot(row), &self.data_type)
    }

    /// Where among the stored values a row lies.
    pub(super) fn slot(&self, row: usize) -> usize {
        assert!(row < self.len(), "no row {row} in a vector of {} rows", self.len());
        match &self.form {
            Form::Flat => row,
            Form::Constant(_) => 0,
            Form::Dictionary(codes) => codes[row] as usize,
        }
    }

    pub(crate) fn form(&self) -> &Form {
        &self.form
    }

    /// The values that [`Self::form`] refers to. Batches that share a dictionary share this pointer.
    pub(crate) fn stored(&self) -> &Arc<Flat> {
        &self.stored
    }

    /// One value for each row.
    pub(crate) fn flat(&self) -> Cow<'_, Flat> {
        match &self.form {
            Form::Flat => Cow::Borrowed(&self.stored),
            Form::Constant(rows) => Cow::Owned(self.stored.repeat_first(*rows)),
            Form::Dictionary(codes) => Cow::Owned(self.stored.take(codes)),
        }
    }

    /// Whether all rows have the same value, as far as that is cheap to see.
    pub(crate) fn is_uniform(&self) -> bool {
        match (&self.form, &self.stored.values) {
            (Form::Constant(_), _) => true,
            (Form::Dictionary(codes), _) => all_equal(codes),
            _ if self.stored.validity.is_some() => false,
            (_, Values::Bool(values)) => all_equal(values),
            (_, Values::I64(values)) => all_equal(values),
            (_, Values::Text(texts)) => all_equal(texts.views()),
            _ => false,
        }
    }

    /// The same values in flat form.
    pub(crate) fn flattened(&self) -> Self {
        match self.flat() {
            Cow::Borrowed(_) => self.clone(),
            Cow::Owned(values) => Self::new(self.data_type.clone(), values),
        }
    }

    /// One slot for each row, NULL or not. Panics if the layout is not `T`.
    pub(crate) fn buffer<T: Primitive>(&self) -> Buffer<T> {
        self.spread(T::unwrap(&self.stored.values))
    }

    /// False for each NULL row; `None` if there can be none.
    pub(crate) fn validity(&self) -> Option<Buffer<bool>> {
        self.stored.validity.as_ref().map(|validity| self.spread(validity))
    }

    fn spread<T: Copy>(&self, stored: &Buffer<T>) -> Buffer<T> {
        match &self.form {
            Form::Flat => stored.clone(),
            Form::Constant(rows) => vec![stored[0]; *rows].into(),
            Form::Dictionary(codes) => stored.take(codes),
        }
    }

    /// The same form over other stored values, one for each of the present ones.
    pub(crate) fn with_stored(&self, data_type: DataType, stored: Arc<Flat>) -> Self {
        debug_assert_eq!(stored.len(), self.stored.len());
        Self { data_type, stored, form: self.form.clone() }
    }

    /// A dictionary of the stored values.
    pub(crate) fn with_codes(&self, codes: Buffer<u32>) -> Self {
        self.in_form(Form::Dictionary(codes))
    }

    /// A constant vector of one of this vector's rows.
    pub(crate) fn repeat_row(&self, row: usize, rows: usize) -> Self {
        let slot = self.slot(row);
        let stored =
            if self.stored.len() == 1 { self.stored.clone() } else { Arc::new(self.stored.slice(slot..slot + 1)) };
        Self { data_type: self.data_type.clone(), stored, form: Form::Constant(rows) }
    }

    /// The values at `rows`, in that order. A flat vector is gathered; the other forms are kept.
    pub(crate) fn take(&self, rows: &[u32]) -> Self {
        match &self.form {
            Form::Flat => Self::new(self.data_type.clone(), self.stored.take(rows)),
            Form::Constant(_) => self.in_form(Form::Constant(rows.len())),
            Form::Dictionary(codes) => self.in_form(Form::Dictionary(codes.take(rows))),
        }
    }

    /// Like [`Self::take`], but a flat vector becomes the dictionary of the result.
    pub(crate) fn refer(&self, rows: &Buffer<u32>) -> Self {
        match &self.form {
            Form::Flat => self.in_form(Form::Dictionary(rows.clone())),
            _ => self.take(rows),
        }
    }

    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        match &self.form {
            Form::Flat => Self::new(self.data_type.clone(), self.stored.slice(rows)),
            Form::Constant(_) => self.in_form(Form::Constant(rows.len())),
            Form::Dictionary(codes) => self.in_form(Form::Dictionary(codes.slice(rows))),
        }
    }

    fn in_form(&self, form: Form) -> Self {
        Self { data_type: self.data_type.clone(), stored: self.stored.clone(), form }
    }

    /// A flat copy that shares no text, for keeping after the chunk that it came from is gone.
    pub(crate) fn compact(&self) -> Self {
        Self::new(self.data_type.clone(), self.flat().compact())
    }

    /// The rows of all `parts`, which have this type, as one flat vector.
    pub(crate) fn concat<'a>(data_type: &DataType, parts: impl Iterator<Item = &'a Vector>) -> Self {
        let parts: Vec<_> = parts.map(Vector::flat).collect();
        let mut all = Flat::empty(data_type);
        all.append_all(&Vec::from_iter(parts.iter().map(|part| &**part)));
        Self::new(data_type.clone(), all)
    }
}
