//! Types as PostgreSQL names them, and rows in the text format of `COPY`.
//!
//! Text lets the server fit each value to whatever type an existing column has, or refuse it.

use std::io::Write;

use crate::column::calendar::{Civil, Clock, split_day};
use crate::column::print::{self, Notation};
use crate::column::{Batch, DataType, Flat, Zone};

/// Spelt as `format_type` does. `None` for arrays of arrays, since PostgreSQL's must be rectangular.
pub fn type_name(data_type: &DataType) -> Option<String> {
    let name = match data_type {
        DataType::Boolean => "boolean",
        DataType::TinyInt | DataType::SmallInt => "smallint",
        DataType::Int => "integer",
        DataType::BigInt => "bigint",
        DataType::Float => "real",
        DataType::Double => "double precision",
        DataType::Decimal { precision, scale } => return Some(format!("numeric({precision},{scale})")),
        DataType::Null | DataType::String => "text",
        DataType::Date => "date",
        DataType::Timestamp => "timestamp with time zone",
        DataType::Interval { .. } => "interval",
        DataType::Array(element) => return Some(type_name(element).filter(|_| element.element().is_none())? + "[]"),
    };
    Some(name.into())
}

pub fn rows(batch: &Batch, zone: &Zone) -> Vec<u8> {
    let columns = Vec::from_iter(batch.columns.iter().map(|column| (column.flat(), column.data_type())));
    let (mut out, mut text) = (Vec::new(), Vec::new());
    for row in 0..batch.rows {
        for (values, data_type) in &columns {
            match data_type {
                _ if !values.is_valid(row) => out.extend_from_slice(br"\N"),
                DataType::String | DataType::Array(_) => {
                    text.clear();
                    value(&mut text, values, row, data_type, zone);
                    escape(&mut out, &text, b"\\\t\n\r");
                }
                _ => value(&mut out, values, row, data_type, zone),
            }
            out.push(b'\t');
        }
        out.pop();
        out.push(b'\n');
    }
    out
}

fn escape(out: &mut Vec<u8>, text: &[u8], special: &[u8]) {
    for &byte in text {
        match byte {
            _ if !special.contains(&byte) => out.push(byte),
            b'\t' => out.extend_from_slice(br"\t"),
            b'\n' => out.extend_from_slice(br"\n"),
            b'\r' => out.extend_from_slice(br"\r"),
            _ => out.extend_from_slice(&[b'\\', byte]),
        }
    }
}

/// A value that is not NULL, as its type's input function reads it.
fn value(out: &mut Vec<u8>, values: &Flat, row: usize, data_type: &DataType, zone: &Zone) {
    let number = || values.slots::<i64>()[row];
    match data_type {
        DataType::Date => dated(out, number(), |_| {}),
        // A column without a time zone ignores the offset, and so gets the time that the session shows.
        DataType::Timestamp => {
            let local = zone.local(number());
            let ((days, time), offset) = (split_day(local), local - number());
            dated(out, days, |out| {
                out.push(b' ');
                let micro = clock(out, time);
                out.push(b'.');
                print::padded(out, micro.into(), 6);
                out.push(if offset < 0 { b'-' } else { b'+' });
                clock(out, offset.abs());
            });
        }
        DataType::Interval { end, .. } => {
            let unit = if end.counts_months() { "months" } else { "microseconds" };
            write!(out, "{} {unit}", number()).expect("a vector takes any write");
        }
        DataType::Array(element) => {
            let (lists, mut text) = (values.lists(), Vec::new());
            out.push(b'{');
            for (position, at) in lists.spans[row].range().enumerate() {
                out.extend((position > 0).then_some(b','));
                if !lists.elements.is_valid(at) {
                    out.extend_from_slice(b"NULL");
                    continue;
                }
                text.clear();
                value(&mut text, &lists.elements, at, element, zone);
                out.push(b'"');
                escape(out, &text, b"\\\"");
                out.push(b'"');
            }
            out.push(b'}');
        }
        _ => print::value(out, values, row, data_type, zone, Notation::Plain),
    }
}

/// PostgreSQL has no year 0 and no sign: the year before 1 is `0001 … BC`.
fn dated(out: &mut Vec<u8>, days: i64, time: impl FnOnce(&mut Vec<u8>)) {
    let Civil { year, month, day } = Civil::from_days(days);
    print::padded(out, if year > 0 { year } else { 1 - year } as u64, 4);
    for part in [month, day] {
        out.push(b'-');
        print::padded(out, part.into(), 2);
    }
    time(out);
    out.extend_from_slice(if year > 0 { b"" } else { b" BC" });
}

/// Appends `hh:mm:ss`, and gives the microseconds that are left.
fn clock(out: &mut Vec<u8>, time: i64) -> u32 {
    let Clock { hour, minute, second, micro } = Clock::from_micros(time);
    for part in [hour, minute, second] {
        print::padded(out, part.into(), 2);
        out.push(b':');
    }
    out.pop();
    micro
}
