//! A cell's value as the text that the CSV reader takes for the same value.

use std::io::{Result, Write};

use calamine::{DataRef, ExcelDateTime};

/// The serial number of 1 January 10000 in the 1900 system.
const END_OF_CALENDAR: f64 = 2_958_466.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    /// A formula that gives 0, as programs that do not calculate store for every formula.
    ZeroResult,
    NoResult,
    Other,
}

/// Text is trimmed, as it would be if the sheet were saved as CSV.
pub fn spell(value: &DataRef<'_>, is_formula: bool, out: &mut Vec<u8>) -> Result<Kind> {
    let mut text = |text: &str| out.write_all(text.trim_ascii().as_bytes());
    match value {
        DataRef::Empty if is_formula => return Ok(Kind::NoResult),
        DataRef::Empty => {}
        DataRef::SharedString(value) => text(value)?,
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => text(value)?,
        DataRef::Bool(value) => write!(out, "{value}")?,
        DataRef::Error(error) => write!(out, "{error}")?,
        DataRef::DateTime(moment) => date_or_time(moment, out)?,
        DataRef::Int(whole) => write!(out, "{whole}")?,
        DataRef::Float(value) => number(*value, out)?,
    }
    Ok(match value {
        DataRef::Float(0.0) if is_formula => Kind::ZeroResult,
        DataRef::DateTime(moment) if is_formula && moment.as_f64() == 0.0 => Kind::ZeroResult,
        DataRef::DateTime(moment) if moment.is_duration() => Kind::Number,
        DataRef::Float(_) | DataRef::Int(_) => Kind::Number,
        _ => Kind::Other,
    })
}

fn number(value: f64, out: &mut Vec<u8>) -> Result<()> {
    match value.abs() {
        // Without its sign, an exponent would pass for part of a code.
        9e18.. => out.write_all(format!("{value:e}").replace('e', "e+").as_bytes()),
        _ if value.fract() == 0.0 => out.write_all(itoa::Buffer::new().format(value as i64).as_bytes()),
        _ => out.write_all(zmij::Buffer::new().format(value).as_bytes()),
    }
}

/// SQL has no type for a time of day, so that stays text, as a duration does.
fn date_or_time(moment: &ExcelDateTime, out: &mut Vec<u8>) -> Result<()> {
    const MILLIS_PER_DAY: i64 = 86_400_000;
    let serial = moment.as_f64();
    let mut millis = (serial.abs() * MILLIS_PER_DAY as f64).round() as i64;
    if moment.is_duration() || (0.0..1.0).contains(&serial) {
        out.write_all(if serial < 0.0 { b"-" } else { b"" })?;
    } else if !(1.0..END_OF_CALENDAR).contains(&serial) {
        return number(serial, out);
    } else {
        let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
        write!(out, "{year:04}-{month:02}-{day:02}")?;
        millis = ((i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second)) * 1000 + i64::from(milli);
        if millis == 0 {
            return Ok(());
        }
        out.push(b' ');
    }
    write!(out, "{:02}:{:02}:{:02}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60)?;
    if millis % 1000 == 0 { Ok(()) } else { write!(out, ".{:03}", millis % 1000) }
}
