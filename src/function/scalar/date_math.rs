//! Adding to dates and timestamps, and the distance between two.

use super::interval::{self, MICROS, MONTHS};
use crate::column::calendar::{
    self, Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, checked_date, split_day,
};
use crate::column::{DataType, Zone};
use crate::error::{Error, Result};
use crate::function::call::Call;
use crate::function::entry::Function;
use crate::function::input::{Compile, Date, Local, Timestamp};
use crate::function::kernel::Kernel;

const OUT_OF_RANGE: &str = "overflow: the result is out of range";

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("date_add(date, days)", "The date so many days later.")
            .aliases(&["dateadd"])
            .example("date_add('2024-02-28', 2)", "2024-03-01")
            .bind(|call| add_days(call, 1)),
        Function::new("date_sub(date, days)", "The date so many days earlier.")
            .example("date_sub('2024-03-01', 1)", "2024-02-29")
            .bind(|call| add_days(call, -1)),
        Function::new("add_months(date, months)", "The same day so many months later, or that month's last.")
            .example("add_months('2024-01-31', 1)", "2024-02-29")
            .bind(|call| {
                let kernel =
                    call.map(|Date(days): Date, months: i32| calendar::add_months(days, months.into()).map(Date));
                Ok(kernel?.fails(OUT_OF_RANGE, ""))
            }),
        Function::new("datediff(end, start)", "The days from `start` to `end`.")
            .aliases(&["date_diff"])
            .example("datediff('2024-03-01', '2024-02-01')", "29")
            .map(|Date(end): Date, Date(start): Date| (end - start) as i32),
        Function::new(
            "months_between(end, start[, round])",
            "The months from `start` to `end`; a day counts as a 31st. Rounds to 8 digits.",
        )
        .example("months_between('2024-03-31', '2024-02-29')", "1.0")
        .default(true)
        .map(months_between),
        Function::new(
            "timestampadd(unit, count, timestamp)",
            "The timestamp so many units later. Also `dateadd(unit, count, timestamp)`.",
        )
        .example("timestampadd(HOUR, 25, TIMESTAMP '2024-01-01 00:00:00')", "2024-01-02 01:00:00")
        .bind(|call| {
            let zone = call.context.zone.clone();
            let kernel = call.map(move |unit: &Unit, count: i64, Timestamp(start): Timestamp| {
                unit.add(start, count, &zone).map(Timestamp)
            });
            Ok(kernel?.fails(OUT_OF_RANGE, ""))
        }),
        Function::new(
            "timestampdiff(unit, start, end)",
            "The whole units from `start` to `end`. Also `datediff(unit, start, end)`.",
        )
        .example("timestampdiff(MONTH, DATE '2024-01-31', DATE '2024-03-30')", "1")
        .map(|unit: &Unit, Local(start): Local, Local(end): Local| unit.between(start, end)),
        Function::new("make_ym_interval([years, months])", "An interval of years and months.")
            .example("make_ym_interval(1, 6)", "INTERVAL '1-6' YEAR TO MONTH")
            .default(0)
            .default(0)
            .bind(|call| {
                Ok(call.map(|years: i32, months: i32| 12 * i64::from(years) + i64::from(months))?.returning(MONTHS))
            }),
        Function::new("make_dt_interval([days, hours, minutes, seconds])", "An interval of days down to seconds.")
            .example("make_dt_interval(1, 2)", "INTERVAL '1 02:00:00' DAY TO SECOND")
            .default(0)
            .default(0)
            .default(0)
            .default(0)
            .bind(|call| {
                let kernel = call.map(|days: i32, hours: i32, minutes: i32, micros: i64| {
                    let minutes = (i64::from(days) * 24 + i64::from(hours)) * 60 + i64::from(minutes);
                    minutes.checked_mul(MICROS_PER_MINUTE)?.checked_add(micros)
                })?;
                let seconds = DataType::Decimal { precision: 18, scale: 6 };
                Ok(kernel.typed([DataType::Int, DataType::Int, DataType::Int, seconds], MICROS).fails(OUT_OF_RANGE, ""))
            }),
    ]
}

fn add_days(call: &Call<'_>, sign: i64) -> Result<Kernel> {
    if call.type_of(1).is_numeric() && !call.type_of(1).is_integer() {
        return Err(call.mismatch().hint("the number of days must be an integer"));
    }
    let kernel =
        call.map(move |Date(days): Date, count: i32| checked_date(days + sign * i64::from(count)).map(Date))?;
    Ok(kernel.fails(OUT_OF_RANGE, ""))
}

fn months_between(Local(end): Local, Local(start): Local, round: bool) -> f64 {
    let [(end, end_time), (start, start_time)] =
        [end, start].map(split_day).map(|(days, time)| (Civil::from_days(days), time));
    let months = (end.months() - start.months()) as f64;
    if end.day == start.day || (end.day == end.days_in_month() && start.day == start.days_in_month()) {
        return months;
    }
    let seconds = |civil: Civil, time: i64| i64::from(civil.day) * 86_400 + time / MICROS_PER_SECOND;
    let exact = months + (seconds(end, end_time) - seconds(start, start_time)) as f64 / (31.0 * 86_400.0);
    if round { (exact * 1e8 + 0.5).floor() / 1e8 } else { exact }
}

/// A unit of time, as so many of the three that do not convert into each other.
enum Unit {
    Months(i64),
    Days(i64),
    Micros(i64),
}

impl Compile for Unit {
    fn compile(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().as_str() {
            "year" => Self::Months(12),
            "quarter" => Self::Months(3),
            "month" => Self::Months(1),
            "week" => Self::Days(7),
            "day" | "dayofyear" => Self::Days(1),
            "hour" => Self::Micros(MICROS_PER_HOUR),
            "minute" => Self::Micros(MICROS_PER_MINUTE),
            "second" => Self::Micros(MICROS_PER_SECOND),
            "millisecond" => Self::Micros(1_000),
            "microsecond" => Self::Micros(1),
            _ => return Err(Error::new(format!("`{name}` is not a unit of time"))),
        })
    }
}

impl Unit {
    #[inline]
    fn add(&self, instant: i64, count: i64, zone: &Zone) -> Option<i64> {
        match *self {
            Self::Months(size) => interval::add_months(instant, count.checked_mul(size)?, zone),
            Self::Days(size) => interval::add_days(instant, count.checked_mul(size)?, zone),
            Self::Micros(size) => instant.checked_add(count.checked_mul(size)?),
        }
    }

    /// The whole units between two readings of a wall clock.
    #[inline]
    fn between(&self, start: i64, end: i64) -> i64 {
        match *self {
            Self::Micros(size) => end.saturating_sub(start) / size,
            Self::Days(size) => end.saturating_sub(start) / MICROS_PER_DAY / size,
            Self::Months(size) => {
                let ((start_days, start_time), (end_days, end_time)) = (split_day(start), split_day(end));
                // A last day that has not reached the first one's time of day is not whole.
                let end_days = end_days - i64::from(end_days > start_days && end_time < start_time)
                    + i64::from(end_days < start_days && end_time > start_time);
                let place = |days| Civil::from_days(days).months() * 32 + i64::from(Civil::from_days(days).day);
                (place(end_days) - place(start_days)) / 32 / size
            }
        }
    }
}
