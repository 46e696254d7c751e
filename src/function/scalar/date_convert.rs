//! Dates and timestamps to and from text, numbers and other zones, and the present moment.

use crate::column::calendar::{Civil, Clock, MICROS_PER_MINUTE, MICROS_PER_SECOND, checked_date, join_day};
use crate::column::{DataType, DatePattern, Text, Value, Zone};
use crate::error::Result;
use crate::function::call::{Call, Out};
use crate::function::cast::{CastMode, cast_kernel};
use crate::function::coerce::as_number;
use crate::function::entry::Function;
use crate::function::input::{Compile, Date, Timestamp};
use crate::function::kernel::Kernel;

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";
const UNREADABLE: &str = "cannot read '{0}' with the date pattern `{1}`";
const TRY_HINT: &str = "`try_to_date` and `try_to_timestamp` give NULL for such values";
const TOO_FAR: &str = "overflow: {0} is too far from 1970";

pub fn functions() -> Vec<Function> {
    let fixed = |returns: DataType, value: fn(&Call<'_>) -> Value| {
        move |call: &Call<'_>| Ok(Kernel::constant([], returns.clone(), value(call)))
    };
    vec![
        Function::new("to_date(text[, pattern])", "Reads a date, by the pattern or as a cast does.")
            .example("to_date('31/01/2024', 'dd/MM/yyyy')", "2024-01-31")
            .bind(|call| read(call, DataType::Date, CastMode::Strict)),
        Function::new("try_to_date(text[, pattern])", "Like `to_date`, but NULL for text that does not fit.")
            .example("try_to_date('31/04/2024', 'dd/MM/yyyy')", "NULL")
            .bind(|call| read(call, DataType::Date, CastMode::Try)),
        Function::new("to_timestamp(text[, pattern])", "Reads a timestamp, by the pattern or as a cast does.")
            .example("to_timestamp('3/9/2024 1:05 PM', 'M/d/yyyy h:mm a')", "2024-03-09 13:05:00")
            .bind(|call| read(call, DataType::Timestamp, CastMode::Strict)),
        Function::new("try_to_timestamp(text[, pattern])", "Like `to_timestamp`, but NULL for text that does not fit.")
            .example("try_to_timestamp('soon')", "NULL")
            .bind(|call| read(call, DataType::Timestamp, CastMode::Try)),
        Function::new(
            "to_datetime(text, pattern)",
            "Reads a timestamp by an Oracle pattern: yyyy, mm, mon, dd, hh, hh24, mi, ss, in any case.",
        )
        .example("to_datetime('24/02/2003', 'dd/mm/yyyy')", "2003-02-24 00:00:00")
        .bind(|call| {
            let zone = call.context.zone.clone();
            let kernel = call.map(move |text: Text, Oracle(pattern): &Oracle| {
                pattern.read_timestamp(text.as_bytes(), &zone).map(Timestamp)
            });
            Ok(kernel?.fails_in_ansi(UNREADABLE, ""))
        }),
        Function::new("date_format(timestamp, pattern)", "Writes a date or timestamp by a pattern.")
            .example("date_format('2024-03-09', 'EEE, d MMM yyyy')", "Sat, 9 Mar 2024")
            .bind(date_format),
        Function::new("to_char(timestamp, pattern)", "`date_format`, for dates and timestamps only.")
            .aliases(&["to_varchar"])
            .example("to_char(DATE '2024-03-09', 'yyyyMM')", "202403")
            .bind(|call| if *call.type_of(0) == DataType::String { Err(call.mismatch()) } else { date_format(call) }),
        Function::new(
            "unix_timestamp([value, pattern])",
            "The seconds from 1970 to a date, timestamp or text; by default, to now.",
        )
        .aliases(&["to_unix_timestamp"])
        .example("unix_timestamp('1970-01-02', 'yyyy-MM-dd')", "86400")
        .bind(unix_timestamp),
        Function::new("from_unixtime(seconds[, pattern])", "Writes the moment so many seconds after 1970 began.")
            .example("from_unixtime(86400)", "1970-01-02 00:00:00")
            .default(DEFAULT_PATTERN)
            .bind(|call| {
                let zone = call.context.zone.clone();
                let kernel = call.write(move |out: &mut Out, seconds: i64, Writing(pattern): &Writing| {
                    seconds.checked_mul(MICROS_PER_SECOND).map(|instant| pattern.write(out, instant, &zone))
                });
                Ok(kernel?.fails(TOO_FAR, ""))
            }),
        Function::new("unix_seconds(timestamp)", "The whole seconds since 1970.")
            .example("unix_seconds(TIMESTAMP '1970-01-01 00:01:00')", "60")
            .map(|Timestamp(micros): Timestamp| micros.div_euclid(MICROS_PER_SECOND)),
        Function::new("unix_millis(timestamp)", "The whole milliseconds since 1970.")
            .example("unix_millis(TIMESTAMP '1970-01-01 00:00:01.5')", "1500")
            .map(|Timestamp(micros): Timestamp| micros.div_euclid(1_000)),
        Function::new("unix_micros(timestamp)", "The microseconds since 1970.")
            .example("unix_micros(TIMESTAMP '1970-01-01 00:00:01')", "1000000")
            .bind(|_| Ok(Kernel::relabel(DataType::Timestamp, DataType::BigInt))),
        Function::new("unix_date(date)", "The days since 1970.")
            .example("unix_date(DATE '1970-02-01')", "31")
            .bind(|_| Ok(Kernel::relabel(DataType::Date, DataType::Int))),
        Function::new("timestamp_seconds(seconds)", "The moment so many seconds after 1970 began.")
            .example("timestamp_seconds(60.5)", "1970-01-01 00:01:00.5")
            .bind(|call| {
                let number = as_number(call.type_of(0)).ok_or_else(|| call.mismatch())?;
                cast_kernel(&number, &DataType::Timestamp, CastMode::Strict, call.context)
            }),
        Function::new("timestamp_millis(milliseconds)", "The moment so many milliseconds after 1970 began.")
            .example("timestamp_millis(1500)", "1970-01-01 00:00:01.5")
            .bind(|call| Ok(call.map(|millis: i64| millis.checked_mul(1_000).map(Timestamp))?.fails(TOO_FAR, ""))),
        Function::new("timestamp_micros(microseconds)", "The moment so many microseconds after 1970 began.")
            .example("timestamp_micros(1)", "1970-01-01 00:00:00.000001")
            .bind(|_| Ok(Kernel::relabel(DataType::BigInt, DataType::Timestamp))),
        Function::new("date_from_unix_date(days)", "The date so many days after 1970-01-01.")
            .example("date_from_unix_date(31)", "1970-02-01")
            .bind(|call| Ok(call.map(|days: i32| checked_date(days.into()).map(Date))?.fails(TOO_FAR, ""))),
        Function::new("make_date(year, month, day)", "The date with these parts.")
            .example("make_date(2024, 2, 29)", "2024-02-29")
            .bind(|call| {
                Ok(call
                    .map(|year: i32, month: i32, day: i32| days_of(year, month, day).map(Date))?
                    .fails_in_ansi("invalid date: {0}-{1}-{2}", ""))
            }),
        Function::new(
            "make_timestamp(year, month, day, hour, minute, second[, zone])",
            "The timestamp with these parts.",
        )
        .example("make_timestamp(2024, 2, 29, 1, 2, 3.5)", "2024-02-29 01:02:03.5")
        .bind(make_timestamp),
        Function::new(
            "from_utc_timestamp(timestamp, zone)",
            "What clocks in the zone show when those in UTC show this.",
        )
        .example("from_utc_timestamp('2024-01-01 00:00:00', 'Asia/Shanghai')", "2024-01-01 08:00:00")
        .map(|Timestamp(instant): Timestamp, zone: &Zone| Timestamp(zone.local(instant))),
        Function::new("to_utc_timestamp(timestamp, zone)", "What clocks in UTC show when those in the zone show this.")
            .example("to_utc_timestamp('2024-01-01 08:00:00', '+08:00')", "2024-01-01 00:00:00")
            .map(|Timestamp(local): Timestamp, zone: &Zone| Timestamp(zone.instant(local))),
        Function::new("current_date()", "The day on which the statement started.")
            .aliases(&["curdate"])
            .example("current_date() > DATE '2024-01-01'", "true")
            .bind(fixed(DataType::Date, |call| Value::Date(call.context.zone.date(call.context.now) as i32))),
        Function::new("current_timestamp()", "The moment at which the statement started.")
            .aliases(&["now"])
            .example("now() = current_timestamp()", "true")
            .bind(fixed(DataType::Timestamp, |call| Value::Timestamp(call.context.now))),
        Function::new("current_timezone()", "The session's time zone.")
            .example("current_timezone()", "UTC")
            .bind(fixed(DataType::String, |call| call.context.zone.name().into())),
    ]
}

#[derive(Clone)]
struct Reading(DatePattern);
struct Writing(DatePattern);
struct Oracle(DatePattern);

impl Compile for Reading {
    fn compile(pattern: &str) -> Result<Self> {
        DatePattern::for_reading(pattern).map(Self)
    }
}

impl Compile for Writing {
    fn compile(pattern: &str) -> Result<Self> {
        DatePattern::for_writing(pattern).map(Self)
    }
}

impl Compile for Oracle {
    fn compile(pattern: &str) -> Result<Self> {
        DatePattern::oracle(pattern).map(Self)
    }
}

impl Compile for Zone {
    fn compile(name: &str) -> Result<Self> {
        Self::named(name)
    }
}

fn is_temporal(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date | DataType::Timestamp)
}

/// `to_date` or `to_timestamp`. A date or timestamp needs no pattern, and ignores one.
fn read(call: &Call<'_>, to: DataType, mode: CastMode) -> Result<Kernel> {
    let (from, zone) = (call.type_of(0), call.context.zone.clone());
    if is_temporal(from) || call.arguments.len() == 1 {
        let casts_directly = is_temporal(from) || (from.is_numeric() && to == DataType::Timestamp);
        let mut kernel = cast_kernel(if casts_directly { from } else { &DataType::String }, &to, mode, call.context)?;
        kernel.parameters.resize(call.arguments.len(), DataType::String);
        return Ok(kernel);
    }
    let is_date = to == DataType::Date;
    let kernel = call.map(move |text: Text, Reading(pattern): &Reading| {
        pattern.read_timestamp(text.as_bytes(), &zone).map(|instant| if is_date { zone.date(instant) } else { instant })
    })?;
    Ok(kernel.returning(to).fails_in_ansi(UNREADABLE, TRY_HINT).lenient_if(mode == CastMode::Try))
}

fn date_format(call: &Call<'_>) -> Result<Kernel> {
    let zone = call.context.zone.clone();
    call.write(move |out: &mut Out, Timestamp(instant): Timestamp, Writing(pattern): &Writing| {
        pattern.write(out, instant, &zone)
    })
}

/// Unlike `unix_seconds`, `unix_timestamp` rounds toward 1970.
fn whole_seconds(Timestamp(micros): Timestamp) -> i64 {
    micros / MICROS_PER_SECOND
}

fn unix_timestamp(call: &Call<'_>) -> Result<Kernel> {
    let zone = call.context.zone.clone();
    let seconds = move |text: Text, Reading(pattern): &Reading| {
        pattern.read_timestamp(text.as_bytes(), &zone).map(|instant| whole_seconds(Timestamp(instant)))
    };
    match &call.types()[..] {
        [] => Ok(Kernel::constant([], DataType::BigInt, whole_seconds(Timestamp(call.context.now)).into())),
        [first, rest @ ..] if is_temporal(first) => {
            Ok(call.map(whole_seconds)?.typed([&[DataType::Timestamp], rest].concat(), DataType::BigInt))
        }
        [_] => {
            let pattern = Reading::compile(DEFAULT_PATTERN)?;
            let kernel = call.map(move |text: Text| seconds(text, &pattern))?;
            Ok(kernel
                .fails_in_ansi(UNREADABLE.replace("{1}", DEFAULT_PATTERN), "give the pattern as a second argument"))
        }
        _ => Ok(call.map(seconds)?.fails_in_ansi(UNREADABLE, TRY_HINT)),
    }
}

fn days_of(year: i32, month: i32, day: i32) -> Option<i64> {
    Civil::new(year.into(), month.into(), day.into()).map(Civil::days)
}

fn make_timestamp(call: &Call<'_>) -> Result<Kernel> {
    let session_zone = call.context.zone.clone();
    let make = |year: i32, month: i32, day: i32, hour: i32, minute: i32, micros: i64, zone: &Zone| {
        let time = Clock { hour: hour as u32, minute: minute as u32, ..Clock::default() }.micros()?;
        // Second 60 is the start of the next minute.
        let time = (0..=MICROS_PER_MINUTE).contains(&micros).then(|| time + micros)?;
        Some(Timestamp(zone.instant(join_day(days_of(year, month, day)?, time)?)))
    };
    let mut kernel = match call.arguments.len() {
        6 => call.map(move |year: i32, month: i32, day: i32, hour: i32, minute: i32, micros: i64| {
            make(year, month, day, hour, minute, micros, &session_zone)
        })?,
        _ => call.map(make)?,
    };
    kernel.parameters[5] = DataType::Decimal { precision: 16, scale: 6 };
    Ok(kernel.fails_in_ansi("invalid timestamp: {0}-{1}-{2} {3}:{4}:{5}", ""))
}
