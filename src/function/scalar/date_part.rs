//! The parts of dates and timestamps, and truncation to them. Timestamps are seen in the session's zone.

use crate::column::calendar::{
    self, Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, MONTH_NAMES, WEEKDAY_NAMES,
};

use crate::column::{DataType, IntervalUnit, Text, Value, Zone};
use crate::error::{Error, Result};
use crate::function::call::{Call, Out};
use crate::function::coerce::upper;
use crate::function::entry::Function;
use crate::function::input::{Compile, Date, Local, Timestamp};
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    let part = |usage, summary, field| Function::new(usage, summary).bind(move |call| field_kernel(call, field));
    vec![
        part("year(date)", "The year.", "year").example("year(DATE '2024-01-31')", "2024"),
        part("quarter(date)", "The quarter, from 1 to 4.", "quarter").example("quarter('2024-10-01')", "4"),
        part("month(date)", "The month, from 1 to 12.", "month").example("month('2024-07-09')", "7"),
        part("day(date)", "The day of the month.", "day").aliases(&["dayofmonth"]).example("day('2024-07-09')", "9"),
        part("dayofyear(date)", "The day of the year, from 1.", "doy").example("dayofyear('2024-02-01')", "32"),
        part("dayofweek(date)", "The day of the week, from 1 (Sunday) to 7 (Saturday).", "dow")
            .example("dayofweek('2024-01-31')", "4"),
        Function::new("weekday(date)", "The day of the week, from 0 (Monday) to 6 (Sunday).")
            .example("weekday('2024-01-31')", "2")
            .map(|Date(days): Date| calendar::weekday(days)),
        part("weekofyear(date)", "The week of ISO 8601: it starts on Monday, and week 1 holds January 4.", "week")
            .example("weekofyear('2021-01-03')", "53"),
        part("hour(timestamp)", "The hour, from 0 to 23.", "hour").example("hour('2024-01-02 17:45:09')", "17"),
        part("minute(timestamp)", "The minute.", "minute").example("minute('2024-01-02 17:45:09')", "45"),
        Function::new("second(timestamp)", "The whole seconds.")
            .example("second('2024-01-02 17:45:09.5')", "9")
            .map(|Local(time): Local| time.div_euclid(MICROS_PER_SECOND).rem_euclid(60) as i32),
        Function::new("dayname(date)", "The first three letters of the weekday's English name.")
            .example("dayname('2024-01-31')", "Wed")
            .write(|out: &mut Out, Date(days): Date| {
                out.extend(&WEEKDAY_NAMES[calendar::weekday(days) as usize].as_bytes()[..3])
            }),
        Function::new("monthname(date)", "The first three letters of the month's English name.")
            .example("monthname('2024-01-31')", "Jan")
            .write(|out: &mut Out, Date(days): Date| {
                out.extend(&MONTH_NAMES[Civil::from_days(days).month as usize - 1].as_bytes()[..3])
            }),
        Function::new(
            "date_part(field, value)",
            "A field of a date, timestamp or interval. Also `extract(field FROM value)`.",
        )
        .aliases(&["extract", "datepart"])
        .example("extract(YEAROFWEEK FROM DATE '2024-12-30')", "2025")
        .bind(date_part),
        Function::new("last_day(date)", "The last day of the month.")
            .example("last_day('2024-02-10')", "2024-02-29")
            .map(|Date(days): Date| {
                let civil = Civil::from_days(days);
                Date(days + i64::from(civil.days_in_month()) - i64::from(civil.day))
            }),
        Function::new("next_day(date, weekday)", "The first such weekday after the date.")
            .example("next_day('2024-01-31', 'Mon')", "2024-02-05")
            .bind(|call| {
                Ok(call.map(next_day)?.fails_in_ansi("'{1}' is not a day of the week", "write it as Mo, Mon or Monday"))
            }),
        Function::new("trunc(date, unit)", "The first day of the year, quarter, month or week; NULL for another unit.")
            .example("trunc('2024-05-17', 'MM')", "2024-05-01")
            .bind(|call| {
                Ok(call.map(|Date(days): Date, unit: &Period| unit.first_day(days).map(Date))?.can_fail_if(false))
            }),
        Function::new(
            "date_trunc(unit, timestamp)",
            "The start of the year, quarter, month, week, day, hour, minute or second.",
        )
        .example("date_trunc('hour', '2024-05-17 10:42:07')", "2024-05-17 10:00:00")
        .bind(|call| {
            let zone = call.context.zone.clone();
            let kernel =
                call.map(move |unit: &Period, Timestamp(instant): Timestamp| unit.start(instant, &zone).map(Timestamp));
            Ok(kernel?.can_fail_if(false))
        }),
    ]
}

/// Each field's name, then its other names.
const FIELDS: [&[&str]; 12] = [
    &["year", "y", "years", "yr", "yrs"],
    &["yearofweek"],
    &["quarter", "qtr"],
    &["month", "mon", "mons", "months"],
    &["week", "w", "weeks"],
    &["day", "d", "days"],
    &["dow", "dayofweek"],
    &["dow_iso", "dayofweek_iso"],
    &["doy"],
    &["hour", "h", "hours", "hr", "hrs"],
    &["minute", "m", "min", "mins", "minutes"],
    &["second", "s", "sec", "seconds", "secs"],
];

/// Seconds with their fraction.
const SECONDS: DataType = DataType::Decimal { precision: 8, scale: 6 };

fn field_kernel(call: &Call<'_>, field: &str) -> Result<Kernel> {
    match field {
        "year" => call.map(|Date(days): Date| Civil::from_days(days).year),
        "yearofweek" => call.map(|Date(days): Date| calendar::iso_week(days).0),
        "quarter" => call.map(|Date(days): Date| Civil::from_days(days).quarter()),
        "month" => call.map(|Date(days): Date| Civil::from_days(days).month),
        "week" => call.map(|Date(days): Date| calendar::iso_week(days).1),
        "day" => call.map(|Date(days): Date| Civil::from_days(days).day),
        "dow" => call.map(|Date(days): Date| calendar::weekday(days + 1) + 1),
        "dow_iso" => call.map(|Date(days): Date| calendar::weekday(days) + 1),
        "doy" => call.map(|Date(days): Date| calendar::day_of_year(days) as i32),
        "hour" => {
            call.map(|Local(time): Local| (time.rem_euclid(MICROS_PER_DAY) as u64 / MICROS_PER_HOUR as u64) as i32)
        }
        "minute" => {
            call.map(|Local(time): Local| (time.rem_euclid(MICROS_PER_HOUR) as u32 / MICROS_PER_MINUTE as u32) as i32)
        }
        _ => Ok(call.map(|Local(time): Local| time.rem_euclid(MICROS_PER_MINUTE))?.returning(SECONDS)),
    }
}

fn date_part(call: &Call<'_>) -> Result<Kernel> {
    let name = match call.constant(0) {
        Some(Value::String(name)) => name.to_lowercase(),
        Some(Value::Null) => return Ok(Kernel::constant(call.types(), DataType::Double, Value::Null)),
        _ => return Err(call.needs_constant("its field")),
    };
    let unknown = || {
        let fields = FIELDS.map(|names| names[0]).join(", ");
        Error::sql(format!("{} has no field `{name}`", upper(call.type_of(1))))
            .hint(format!("the fields of a timestamp are {fields}"))
    };
    let field = FIELDS.iter().find(|names| names.contains(&&*name)).ok_or_else(unknown)?[0];
    let of_value = Call { arguments: &call.arguments[1..], ..*call };
    let &DataType::Interval { start, end } = call.type_of(1) else {
        return Ok(field_kernel(&of_value, field)?.ignoring_first(DataType::String));
    };
    let (unit, larger, returns) = match field {
        "year" => (IntervalUnit::Year, i64::MAX, DataType::Int),
        "month" => (IntervalUnit::Month, 12, DataType::TinyInt),
        "day" => (IntervalUnit::Day, i64::MAX, DataType::Int),
        "hour" => (IntervalUnit::Hour, MICROS_PER_DAY, DataType::TinyInt),
        "minute" => (IntervalUnit::Minute, MICROS_PER_HOUR, DataType::TinyInt),
        "second" => (IntervalUnit::Second, MICROS_PER_MINUTE, SECONDS),
        _ => return Err(unknown()),
    };
    if !(start..=end).contains(&unit) {
        return Err(unknown());
    }
    let size = if unit == IntervalUnit::Second { 1 } else { unit.size() };
    let kernel = of_value.map(move |amount: i64| amount % larger / size)?;
    Ok(kernel.typed(of_value.types(), returns).ignoring_first(DataType::String))
}

fn next_day(Date(days): Date, weekday: Text<'_>) -> Option<Date> {
    let is_named = |name: &&str| [&name[..2], &name[..3], name].iter().any(|name| name.eq_ignore_ascii_case(&weekday));
    let wanted = WEEKDAY_NAMES.iter().position(is_named)? as i64;
    Some(Date(days + 7 - i64::from(calendar::weekday(days - wanted))))
}

/// What a date or timestamp is truncated to.
enum Period {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    /// A second, or a part of one: the same in every zone.
    Micros(i64),
    Minute,
    Hour,
    Unknown,
}

impl Compile for Period {
    fn compile(name: &str) -> Result<Self> {
        Ok(match name.to_lowercase().as_str() {
            "year" | "yyyy" | "yy" => Self::Year,
            "quarter" => Self::Quarter,
            "month" | "mon" | "mm" => Self::Month,
            "week" => Self::Week,
            "day" | "dd" => Self::Day,
            "hour" => Self::Hour,
            "minute" => Self::Minute,
            "second" => Self::Micros(MICROS_PER_SECOND),
            "millisecond" => Self::Micros(1_000),
            "microsecond" => Self::Micros(1),
            _ => Self::Unknown,
        })
    }
}

impl Period {
    #[inline(always)]
    fn first_day(&self, days: i64) -> Option<i64> {
        let civil = || Civil::from_days(days);
        match self {
            Self::Year => Some(Civil { month: 1, day: 1, ..civil() }.days()),
            Self::Quarter => Some(Civil { month: 3 * civil().quarter() - 2, day: 1, ..civil() }.days()),
            Self::Month => Some(days + 1 - i64::from(civil().day)),
            Self::Week => Some(days - i64::from(calendar::weekday(days))),
            _ => None,
        }
    }

    #[inline(always)]
    fn start(&self, instant: i64, zone: &Zone) -> Option<i64> {
        let local = zone.local(instant);
        let back = |excess: i64| Some(zone.instant_near(local.checked_sub(excess)?, instant));
        match *self {
            Self::Micros(size) => instant.checked_sub(instant.rem_euclid(size)),
            Self::Minute => back(local.rem_euclid(MICROS_PER_MINUTE)),
            Self::Hour => back(local.rem_euclid(MICROS_PER_HOUR)),
            Self::Day => back(local.rem_euclid(MICROS_PER_DAY)),
            _ => zone.midnight(self.first_day(local.div_euclid(MICROS_PER_DAY))?),
        }
    }
}
