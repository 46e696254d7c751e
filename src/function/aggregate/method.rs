//! What defines an aggregate: the call that asks for it, and the method that computes it for groups and for frames.

use std::any::Any;
use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use crate::column::order::Direction;
use crate::column::{Buffer, DataType, Flat, ListSpan, Value, Vector, selection};
use crate::error::{Error, Result};
use crate::function::bound::{Accumulator, Argument};
use crate::function::entry::Function;

/// The clauses that may follow an aggregate's arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AggregateOptions {
    pub ignore_nulls: bool,
    /// The directions of `WITHIN GROUP (ORDER BY …)`, whose keys are the last arguments.
    pub within_group: Vec<Direction>,
}

/// A call of an aggregate or window function, as the query has it.
pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a [Argument],
    pub options: &'a AggregateOptions,
}

impl Call<'_> {
    /// The definition of this name, if there is one. The call may only have clauses that its usage shows.
    pub fn find<'d, B>(&self, definitions: &'d [(Function, B)]) -> Result<Option<&'d (Function, B)>> {
        let is_named =
            |(function, _): &&(Function, B)| function.name == self.name || function.aliases.contains(&self.name);
        let Some(found) = definitions.iter().find(is_named) else { return Ok(None) };
        let clauses =
            [("IGNORE NULLS", self.options.ignore_nulls), ("WITHIN GROUP", !self.options.within_group.is_empty())];
        match clauses.into_iter().find(|(clause, given)| *given && !found.0.usage.contains(clause)) {
            Some((clause, _)) => Err(Error::sql(format!("`{}` does not take {clause}", self.name))),
            None => Ok(Some(found)),
        }
    }

    /// Checks the number of arguments between the brackets.
    pub fn takes(&self, counts: RangeInclusive<usize>) -> Result<()> {
        let given = self.arguments.len() - self.options.within_group.len();
        let wanted = match (*counts.start(), *counts.end()) {
            _ if counts.contains(&given) => return Ok(()),
            (1, 1) => "1 argument".to_owned(),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(Error::sql(format!("`{}` takes {wanted}, not {given}", self.name)))
    }

    /// The direction of the key of a `WITHIN GROUP` that may only have one.
    pub fn order_key(&self) -> Result<Option<Direction>> {
        match self.options.within_group[..] {
            [] => Ok(None),
            [direction] => Ok(Some(direction)),
            _ => Err(Error::sql(format!("WITHIN GROUP of `{}` must order by one key", self.name))),
        }
    }

    pub fn types(&self) -> Vec<DataType> {
        self.arguments.iter().map(|argument| argument.data_type.clone()).collect()
    }

    pub fn mismatch(&self, index: usize, wanted: &str) -> Error {
        let (name, found) = (self.name, &self.arguments[index].data_type);
        Error::new(format!("type mismatch: argument {} of `{name}` must be {wanted}, not {found}", index + 1))
    }

    /// DOUBLE, if the argument can be read as that.
    pub fn double(&self, index: usize) -> Result<DataType> {
        match &self.arguments[index].data_type {
            DataType::Null | DataType::String => Ok(DataType::Double),
            number if number.is_numeric() => Ok(DataType::Double),
            _ => Err(self.mismatch(index, "a number")),
        }
    }

    /// BOOLEAN, if the one argument can be read as that.
    pub fn only_boolean(&self) -> Result<DataType> {
        self.takes(1..=1)?;
        match self.arguments[0].data_type {
            DataType::Null | DataType::Boolean | DataType::String => Ok(DataType::Boolean),
            _ => Err(self.mismatch(0, "a boolean")),
        }
    }

    /// An argument that has to be a constant which `read` accepts; `None` if the call leaves it out.
    pub fn constant<T>(&self, index: usize, wanted: &str, read: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
        let wrong = || Error::sql(format!("argument {} of `{}` must be a constant: {wanted}", index + 1, self.name));
        let written = &self.arguments[..self.arguments.len() - self.options.within_group.len()];
        written.get(index).map(|argument| argument.constant.as_ref().and_then(&read).ok_or_else(wrong)).transpose()
    }

    pub fn flag(&self, index: usize) -> Result<bool> {
        let read = |value: &Value| if let Value::Boolean(flag) = value { Some(*flag) } else { None };
        Ok(self.constant(index, "true or false", read)?.unwrap_or(false))
    }
}

/// An aggregate whose types are settled.
pub struct Aggregation {
    pub parameters: Vec<DataType>,
    pub returns: DataType,
    pub depends_on_order: bool,
    pub method: Arc<dyn Method>,
}

impl Aggregation {
    pub fn new(parameters: Vec<DataType>, returns: DataType, method: impl Method + 'static) -> Self {
        Self { parameters, returns, depends_on_order: false, method: Arc::new(method) }
    }
}

pub trait Method: Send + Sync {
    fn accumulator(self: Arc<Self>, returns: DataType) -> Box<dyn Accumulator>;

    /// One value for each frame, which is a stretch of the `rows` rows. No frame starts or ends before the last one.
    fn over_frames(&self, arguments: &[Vector], rows: usize, frames: &[ListSpan]) -> Result<Flat>;
}

/// The other side of a merge, as its own type.
pub fn same_kind<A: Accumulator>(other: &dyn Accumulator) -> &A {
    (other as &dyn Any).downcast_ref().expect("only accumulators of one aggregate are merged")
}

/// The rows that leave (-1) and then those that enter (1) as a frame slides forward.
pub fn moves(from: &Range<usize>, to: &Range<usize>) -> [(Range<usize>, i32); 2] {
    [(from.start..to.start.min(from.end), -1), (to.start.max(from.end)..to.end, 1)]
}

/// For each row, whether none of the columns is NULL; `None` if that holds in all.
pub fn all_valid<'a>(columns: impl IntoIterator<Item = &'a Vector>) -> Option<Buffer<bool>> {
    let both = |a: Buffer<bool>, b: Buffer<bool>| a.iter().zip(b.iter()).map(|(a, b)| a & b).collect();
    columns.into_iter().filter_map(Vector::validity).reduce(both)
}

/// The rows that an aggregate does not skip.
pub struct Counted(Option<Vec<u32>>);

impl Counted {
    pub fn only(rows: Vec<u32>) -> Self {
        Self(Some(rows))
    }

    /// The rows in which none of the columns is NULL.
    pub fn not_null<'a>(columns: impl IntoIterator<Item = &'a Vector>) -> Self {
        Self(all_valid(columns).map(|valid| selection::flagged(&valid)))
    }

    pub fn of_flat(&self, column: Flat) -> Flat {
        match &self.0 {
            Some(rows) => column.take(rows),
            None => column,
        }
    }

    pub fn of<'a, T: Copy>(&self, values: &'a [T]) -> Cow<'a, [T]> {
        match &self.0 {
            Some(rows) => rows.iter().map(|&row| values[row as usize]).collect(),
            None => values.into(),
        }
    }

    /// The same frames, in the numbering of the counted rows.
    pub fn frames<'a>(&self, frames: &'a [ListSpan]) -> Cow<'a, [ListSpan]> {
        let Some(rows) = &self.0 else { return frames.into() };
        let mut counted_before = Vec::with_capacity(rows.len());
        for (count, &row) in (0..).zip(rows) {
            counted_before.resize(row as usize + 1, count);
        }
        let renumber = |row: usize| counted_before.get(row).copied().unwrap_or(rows.len() as u32);
        frames
            .iter()
            .map(|frame| ListSpan::between(renumber(frame.range().start), renumber(frame.range().end)))
            .collect()
    }
}
