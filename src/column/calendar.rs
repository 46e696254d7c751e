//! The proleptic Gregorian calendar, on days and microseconds counted from 1970-01-01.
//!
//! The conversions are those of Neri and Schneider: 32-bit arithmetic without branches, so loops over them
//! vectorize. They are exact for a million years either way, and give some date, never a panic, beyond that.

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The furthest year from year 0 that a date may lie in.
const MAX_YEAR: i64 = 1_000_000;

/// Counting from March 1 of a year this many 400-year cycles before year 0 keeps every number positive.
const CYCLES_BEFORE: u32 = 3_000;
const YEAR_SHIFT: u32 = 400 * CYCLES_BEFORE;
const DAY_SHIFT: u32 = 719_468 + 146_097 * CYCLES_BEFORE;

/// A day as a calendar shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub year: i32,
    pub month: u32,
    pub day: u32,
}

impl Civil {
    /// `None` if there is no such day.
    #[inline]
    pub fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        let civil = Self { year: year as i32, month: month as u32, day: day as u32 };
        let exists = (-MAX_YEAR..=MAX_YEAR).contains(&year)
            && (1..=12).contains(&month)
            && (1..=civil.days_in_month().into()).contains(&day);
        exists.then_some(civil)
    }

    #[inline(always)]
    pub fn from_days(days: i64) -> Self {
        let quarter_days = (days as u32).wrapping_add(DAY_SHIFT) << 2 | 3;
        let (century, in_century) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
        let (year, day_from_march) = (100 * century + in_century / 1_461, in_century % 1_461 / 4);
        let month_and_day = 2_141 * day_from_march + 197_913;
        let next_year = u32::from(day_from_march >= 306);
        Self {
            year: (year + next_year).wrapping_sub(YEAR_SHIFT) as i32,
            month: (month_and_day >> 16) - 12 * next_year,
            day: (month_and_day & 0xFFFF) / 2_141 + 1,
        }
    }

    #[inline(always)]
    pub fn days(self) -> i64 {
        let before_march = u32::from(self.month <= 2);
        let year = (self.year as u32).wrapping_add(YEAR_SHIFT - before_march);
        let year_days = (year.wrapping_mul(1_461) / 4).wrapping_sub(year / 100).wrapping_add(year / 400);
        let month_days = (979 * (self.month + 12 * before_march) - 2_919) / 32;
        (year_days.wrapping_add(month_days + self.day).wrapping_sub(DAY_SHIFT + 1) as i32).into()
    }

    #[inline(always)]
    pub fn days_in_month(self) -> u32 {
        let leap = self.year & if self.year % 25 == 0 { 15 } else { 3 } == 0;
        if self.month == 2 { 28 + u32::from(leap) } else { 30 | ((self.month ^ (self.month >> 3)) & 1) }
    }

    #[inline(always)]
    pub fn quarter(self) -> u32 {
        self.month.div_ceil(3)
    }

    /// Months since January of year 0.
    #[inline(always)]
    pub fn months(self) -> i64 {
        i64::from(self.year) * 12 + i64::from(self.month) - 1
    }
}

/// `days`, if a DATE can hold it.
#[inline(always)]
pub fn checked_date(days: i64) -> Option<i64> {
    (-MAX_YEAR * 365..=MAX_YEAR * 365).contains(&days).then_some(days)
}

/// From 0 (Monday) to 6 (Sunday).
#[inline(always)]
pub fn weekday(days: i64) -> u32 {
    (days as u32).wrapping_add(DAY_SHIFT + 2) % 7
}

/// January 1 is day 1.
#[inline(always)]
pub fn day_of_year(days: i64) -> i64 {
    days.wrapping_sub(Civil { month: 1, day: 1, ..Civil::from_days(days) }.days() - 1)
}

/// The year and week of ISO 8601, where a week belongs to the year of its Thursday.
#[inline(always)]
pub fn iso_week(days: i64) -> (i32, u32) {
    let thursday = days.wrapping_add(3 - i64::from(weekday(days)));
    (Civil::from_days(thursday).year, (day_of_year(thursday) as u32).div_ceil(7))
}

/// The same day of another month, or that month's last day if it is shorter.
#[inline]
pub fn add_months(days: i64, months: i64) -> Option<i64> {
    let from = Civil::from_days(days);
    let months = from.months().checked_add(months)?;
    let first = Civil::new(months.div_euclid(12), months.rem_euclid(12) + 1, 1)?;
    Some(Civil { day: from.day.min(first.days_in_month()), ..first }.days())
}

/// The day, and the microseconds since its midnight.
#[inline(always)]
pub fn split_day(micros: i64) -> (i64, i64) {
    (micros.div_euclid(MICROS_PER_DAY), micros.rem_euclid(MICROS_PER_DAY))
}

/// The reverse of [`split_day`]; `None` if a TIMESTAMP cannot hold it.
#[inline(always)]
pub fn join_day(days: i64, time: i64) -> Option<i64> {
    days.checked_mul(MICROS_PER_DAY)?.checked_add(time)
}

/// A time of day as a clock shows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub micro: u32,
}

impl Clock {
    /// From the microseconds since midnight.
    #[inline(always)]
    pub fn from_micros(time: i64) -> Self {
        let (seconds, micro) = ((time as u64 / 1_000_000) as u32, (time as u64 % 1_000_000) as u32);
        Self { hour: seconds / 3_600, minute: seconds / 60 % 60, second: seconds % 60, micro }
    }

    /// The microseconds since midnight; `None` if no clock shows this.
    #[inline(always)]
    pub fn micros(self) -> Option<i64> {
        (self.hour < 24 && self.minute < 60 && self.second < 60).then(|| {
            i64::from(self.hour * 3_600 + self.minute * 60 + self.second) * MICROS_PER_SECOND + i64::from(self.micro)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn agrees_with_jiff(days in -4_000_000i64..2_900_000) {
            let date = jiff::civil::date(1970, 1, 1) + jiff::SignedDuration::from_hours(24 * days);
            let civil = Civil::from_days(days);
            assert_eq!(Some(civil), Civil::new(date.year().into(), date.month().into(), date.day().into()));
            assert_eq!(civil.days_in_month(), date.days_in_month() as u32);
            assert_eq!(weekday(days), date.weekday().to_monday_zero_offset() as u32);
            assert_eq!(day_of_year(days), i64::from(date.day_of_year()));
            assert_eq!(iso_week(days), (date.iso_week_date().year().into(), date.iso_week_date().week() as u32));
        }

        #[test]
        fn every_date_converts_back(days in -MAX_YEAR * 366..MAX_YEAR * 366) {
            assert_eq!(Civil::from_days(days).days(), days);
        }
    }
}
