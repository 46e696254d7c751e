//! Excel workbooks: a sheet for each result, with real number and date cells.
//!
//! Rows go to a temporary file as they come. A value that Excel would change is written as text, and a result that
//! does not fit is an error, so no digit is lost.

use std::collections::BTreeSet;
use std::io::{self, Write};

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook as Book, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::cells::printed;
use super::document::{Document, Outline};
use super::encoder::Layout;
use super::meaning::Meaning;
use crate::column::calendar::{MICROS_PER_DAY, split_day};
use crate::column::{Batch, DataType, Field, Value, Zone};
use crate::error::{Error, ErrorKind, Result};

/// Excel's limits. The header takes one of the rows.
const MAX_ROWS: u32 = 1_048_576;
const MAX_COLUMNS: usize = 16_384;
const MAX_NAME_UNITS: usize = 31;
const MAX_DIGITS: usize = 15;

/// Excel's number for 1970-01-01.
const EPOCH: i64 = 25_569;

/// Its numbers for 1900-03-01 to 9999-12-31. Before that it counts a leap day that never was.
const DAYS: std::ops::RangeInclusive<i64> = 61..=2_958_465;

const MAX_WIDTH: usize = 60;

#[derive(Default)]
pub struct Workbook {
    book: Book,
    /// The name of each finished sheet's result.
    names: Vec<String>,
    open: Option<Sheet>,
}

struct Sheet {
    cells: Worksheet,
    layout: Layout,
    columns: Vec<Column>,
    rows: u32,
    /// Makes text stay text even when someone edits its cell.
    literal: Format,
}

struct Column {
    format: Format,
    width: usize,
    /// What the user must be told about its cells.
    remarks: BTreeSet<&'static str>,
}

impl Document for Workbook {
    fn begin(&mut self, layout: Layout) -> Result<()> {
        if layout.fields.len() > MAX_COLUMNS {
            return Err(too_large(&format!("the result has more than the {MAX_COLUMNS} columns that a sheet holds")));
        }
        let mut cells = self.book.new_worksheet_with_constant_memory().map_err(failed)?;
        let meanings = Meaning::of_each(&layout.fields, &layout.section)?;
        let mut columns = Vec::new();
        for ((Field { name, data_type }, meaning), at) in layout.fields.iter().zip(meanings).zip(0..) {
            let align = if data_type.is_numeric() { FormatAlign::Right } else { FormatAlign::Left };
            let header = Format::new().set_bold().set_background_color(0xEEF2F7).set_border_bottom(FormatBorder::Thin);
            cells.write_string_with_format(0, at, name, &header.set_align(align).set_quote_prefix()).map_err(failed)?;
            let format = Format::new().set_num_format(number_format(data_type, meaning)).set_align(align);
            columns.push(Column { format, width: name.width(), remarks: BTreeSet::new() });
        }
        self.open = Some(Sheet { cells, layout, columns, rows: 1, literal: Format::new().set_quote_prefix() });
        Ok(())
    }

    fn append(&mut self, batch: Batch) -> Result<()> {
        let sheet = self.open.as_mut().expect("a result has begun");
        if sheet.rows as usize + batch.rows > MAX_ROWS as usize {
            return Err(too_large(&format!("the result has more than the {} rows that a sheet holds", MAX_ROWS - 1)));
        }
        let texts = Vec::from_iter(batch.columns.iter().map(|column| printed(column, &sheet.layout.zone)));
        for row in 0..batch.rows {
            for (at, (column, texts)) in batch.columns.iter().zip(&texts).enumerate() {
                sheet.put(at, column.value(row), texts.texts().get(row)).map_err(|cause| match cause {
                    XlsxError::MaxStringLengthExceeded => {
                        let (name, row) = (&sheet.layout.fields[at].name, sheet.rows);
                        too_large(&format!(
                            "`{name}` in row {row} has more than the 32767 characters that a cell holds"
                        ))
                    }
                    cause => failed(cause),
                })?;
            }
            sheet.rows += 1;
        }
        Ok(())
    }

    fn end(&mut self, _: String) -> Result<()> {
        let Sheet { mut cells, layout, columns, .. } = self.open.take().expect("a result has begun");
        for ((column, Field { name, .. }), at) in columns.iter().zip(&layout.fields).zip(0..) {
            cells.set_column_width(at, (column.width + 2).min(MAX_WIDTH) as f64).map_err(failed)?;
            column.remarks.iter().for_each(|remark| layout.runtime.note(format!("`{name}` has {remark}")));
        }
        cells.set_freeze_panes(1, 0).map_err(failed)?;
        self.book.push_worksheet(cells);
        self.names.push(layout.section.name);
        Ok(())
    }

    fn write(mut self: Box<Self>, outline: &Outline, out: &mut (dyn Write + Send)) -> io::Result<()> {
        // Excel keeps this name for itself.
        let mut taken = BTreeSet::from(["history".to_owned()]);
        for (index, (sheet, name)) in self.book.worksheets_mut().iter_mut().zip(&self.names).enumerate() {
            let name = if name.is_empty() { &format!("Result {}", index + 1) } else { name };
            let name = match outline.part_of(index).filter(|_| outline.parts.len() > 1) {
                Some(part) => &format!("{} {name}", outline.parts[part].name),
                None => name,
            };
            let free = (1..).map(|copy| sheet_name(name, copy)).find(|name| taken.insert(name.to_lowercase()));
            sheet.set_name(free.unwrap_or_default()).map_err(io::Error::other)?;
        }
        self.book.save_to_writer(out).map_err(|cause| match cause {
            XlsxError::IoError(cause) => cause,
            cause => io::Error::other(cause),
        })
    }
}

impl Sheet {
    /// `text` is the value as other formats print it.
    fn put(&mut self, at: usize, value: Value, text: &str) -> Result<(), XlsxError> {
        let (row, column, cells) = (self.rows, &mut self.columns[at], &mut self.cells);
        let text = if value.is_null() { self.layout.style.null.as_deref().unwrap_or_default() } else { text };
        let number = as_number(&value, text, &self.layout.zone, &mut column.remarks);
        // Separators of thousands widen a number.
        column.width = column.width.max(text.width() + if number.is_some() { text.len() / 4 } else { 0 });
        match (number, value) {
            (Some(number), _) => cells.write_number_with_format(row, at as u16, number, &column.format),
            (_, Value::Boolean(value)) => cells.write_boolean(row, at as u16, value),
            _ if text.starts_with(['=', '+', '-', '@', '\'']) => {
                cells.write_string_with_format(row, at as u16, text, &self.literal)
            }
            _ => cells.write_string(row, at as u16, text),
        }?;
        Ok(())
    }
}

/// The number that Excel holds for a value, unless there is none that keeps it.
fn as_number(value: &Value, text: &str, zone: &Zone, remarks: &mut BTreeSet<&str>) -> Option<f64> {
    let dated = |(days, time): (i64, i64)| {
        let number = (days + EPOCH) as f64 + time as f64 / MICROS_PER_DAY as f64;
        (DAYS.contains(&(days + EPOCH)).then_some(number), "dates outside Excel's calendar, written as text")
    };
    let (number, remark) = match *value {
        Value::Int(_) | Value::Decimal { .. } => {
            let needed = if text.contains('.') { text.trim_end_matches('0') } else { text };
            let digits = needed.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
            (
                text.parse().ok().filter(|_| digits <= MAX_DIGITS),
                "numbers of more than Excel's 15 digits, written as text",
            )
        }
        // Read from its text, a FLOAT gains no digits.
        Value::Double(_) => {
            let is_held = |number: &f64| number.is_normal() || *number == 0.0;
            (text.parse().ok().filter(is_held), "numbers that Excel lacks, such as NaN, written as text")
        }
        Value::Date(days) => dated((days.into(), 0)),
        Value::Timestamp(instant) => {
            remarks.extend((instant % 1000 != 0).then_some("times that Excel rounds to the millisecond"));
            dated(split_day(zone.local(instant)))
        }
        _ => return None,
    };
    remarks.extend(number.is_none().then_some(remark));
    number
}

fn number_format(data_type: &DataType, meaning: Meaning) -> String {
    match (data_type, meaning) {
        (DataType::Date, _) => "yyyy-mm-dd".into(),
        (DataType::Timestamp, _) => "yyyy-mm-dd hh:mm:ss".into(),
        (_, Meaning::Percentage) => "0.00%".into(),
        (DataType::Float | DataType::Double, _) => "General".into(),
        // Excel's formats end at 30 places.
        (&DataType::Decimal { scale: scale @ 1.., .. }, _) => format!("#,##0.{}", "0".repeat(scale.min(30).into())),
        (_, Meaning::Code) => "0".into(),
        (_, Meaning::Amount) => "#,##0".into(),
    }
}

/// `name` as far as a sheet may have it, numbered from the second copy on.
fn sheet_name(name: &str, copy: usize) -> String {
    let number = if copy > 1 { format!(" ({copy})") } else { String::new() };
    let mut name = name.replace(|c: char| c.is_control() || "*?:[]\\/'".contains(c), "_");
    while name.encode_utf16().count() + number.len() > MAX_NAME_UNITS {
        name.pop();
    }
    name + &number
}

fn too_large(message: &str) -> Error {
    Error::of_kind(ErrorKind::Limit, message).hint("select less, or write .csv or .parquet, which have no such limit")
}

fn failed(cause: XlsxError) -> Error {
    let kind = if let XlsxError::IoError(cause) = &cause { cause.kind() } else { io::ErrorKind::Other };
    Error::of_kind(ErrorKind::Io(kind), format!("cannot write the workbook: {cause}"))
}
