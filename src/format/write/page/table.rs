//! The rows that a page keeps of a result.

use std::borrow::Cow;

use minijinja::{Value as View, context};

use super::notation::Notation;
use crate::column::{Batch, DataType, Field, Flat, Value, Vector};
use crate::error::Result;
use crate::format::write::cells::{printed, visible};
use crate::format::write::encoder::Layout;
use crate::format::write::meaning::Meaning;

/// A browser lays this much out at once. Charts are drawn from more rows.
const SHOWN_ROWS: usize = 1000;
const SHOWN_CELLS: usize = 100_000;

pub struct Table {
    pub columns: Vec<Column>,
    /// The rows that were kept, and those of the whole result.
    pub rows: usize,
    pub all_rows: usize,
}

pub struct Column {
    pub field: Field,
    pub notation: Notation,
    values: Vector,
    texts: Flat,
    null: String,
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub column: &'a Column,
    row: usize,
}

impl Table {
    pub fn new(layout: &Layout, batches: &[Batch], all_rows: usize) -> Result<Self> {
        let Layout { fields, zone, style, .. } = layout;
        let batch = Batch::concat(&Vec::from_iter(fields.iter().map(|field| field.data_type.clone())), batches);
        let column = |((field, values), meaning): ((&Field, Vector), Meaning)| {
            let (texts, null) = (printed(&values, zone), style.null.clone().unwrap_or("–".into()));
            let mut column =
                Column { field: field.clone(), notation: Notation::new(meaning, 0, 0.0), values, texts, null };
            let numbers = column.cells().filter_map(|cell| Some((cell.places(), cell.number()?.abs())));
            let (places, largest) = numbers.fold((0, 0.0), |all, one| (one.0.max(all.0), one.1.max(all.1)));
            column.notation = Notation::new(meaning, places, largest);
            column
        };
        let columns = fields.iter().zip(batch.columns).zip(Meaning::of_each(fields, &layout.section)?).map(column);
        Ok(Self { columns: columns.collect(), rows: batch.rows, all_rows })
    }

    pub fn shown_rows(&self) -> usize {
        self.rows.min(SHOWN_ROWS).min(SHOWN_CELLS / self.columns.len().max(1))
    }

    pub fn view(&self) -> View {
        let head = self.columns.iter().map(|column| context! { title => column.title(), class => column.class() });
        let cell = |cell: Cell| {
            let (shown, exact) = (cell.shown(), cell.exact().unwrap_or("NULL"));
            let class =
                if cell.exact().is_some() { cell.column.class() } else { &format!("{} null", cell.column.class()) };
            context! { exact => (shown != exact).then(|| readable(exact)), shown, class => class.trim() }
        };
        let row = |row| View::from_iter(self.columns.iter().map(|column| cell(column.cell(row))));
        context! { head => View::from_iter(head), rows => View::from_iter((0..self.shown_rows()).map(row)) }
    }
}

impl Column {
    pub fn cell(&self, row: usize) -> Cell<'_> {
        Cell { column: self, row }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.values.len()).map(|row| self.cell(row))
    }

    pub fn title(&self) -> String {
        title(&self.field.name)
    }

    pub fn holds_times(&self) -> bool {
        matches!(self.field.data_type, DataType::Date | DataType::Timestamp)
    }

    fn class(&self) -> &str {
        match self.field.data_type.is_numeric() {
            true if self.notation.meaning != Meaning::Code => "number",
            is_code if is_code || self.holds_times() => "code",
            _ => "",
        }
    }
}

impl<'a> Cell<'a> {
    /// The value as other formats print it; `None` for NULL.
    pub fn exact(self) -> Option<&'a str> {
        self.column.texts.is_valid(self.row).then(|| self.column.texts.texts().get(self.row))
    }

    /// The value, if it is a number that can be drawn: NaN cannot, nor one so large that sums of it overflow.
    pub fn number(self) -> Option<f64> {
        let value = self.column.field.data_type.is_numeric().then(|| self.column.values.value(self.row))?;
        value.as_double().filter(|number| number.abs() < 1e300)
    }

    /// Where a number or a time lies on an axis.
    pub fn place(self) -> Option<f64> {
        match self.column.values.value(self.row) {
            Value::Date(days) => Some(days.into()),
            Value::Timestamp(instant) => Some(instant as f64),
            _ => self.number(),
        }
    }

    pub fn shown(self) -> String {
        match (self.exact(), self.number()) {
            (Some(exact), Some(number)) => self.column.notation.show(number, exact),
            (exact, _) => readable(exact.unwrap_or(&self.column.null)).into(),
        }
    }

    /// The value as the name of a bar or slice, which is never blank.
    pub fn label(self) -> String {
        match self.exact() {
            None => "(none)".into(),
            Some(text) if text.trim().is_empty() => "(blank)".into(),
            Some(text) if self.column.holds_times() => text.trim_end_matches(" 00:00:00").into(),
            Some(text) => readable(text).into(),
        }
    }

    /// The places after the point that a number needs. A DECIMAL needs all that its type has.
    fn places(self) -> usize {
        let fraction = self.exact().and_then(|text| text.split_once('.')).map_or("", |(_, fraction)| fraction);
        let is_decimal = matches!(self.column.field.data_type, DataType::Decimal { .. });
        if is_decimal { fraction.len() } else { fraction.trim_end_matches('0').len() }
    }
}

/// A name such as `order_value` as the words `Order value`. Any other stays as its author wrote it.
pub fn title(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '-'));
    if is_plain { name[..1].to_uppercase() + &name[1..].replace(['_', '-'], " ") } else { readable(name).into() }
}

/// Keeps line breaks and tabs, and spells out other characters that would not show or would reorder the text.
pub fn readable(text: &str) -> Cow<'_, str> {
    if !text.contains(['\n', '\t']) {
        return visible(text);
    }
    let line = |line: &str| Vec::from_iter(line.split('\t').map(visible)).join("\t");
    Vec::from_iter(text.lines().map(line)).join("\n").into()
}
