//! What one value could be, taken on its own. The shapes of a column's values decide its type.

use std::net::Ipv4Addr;

use super::datetime::{Day, Formats, Time};
use super::number::{Number, Thousands, non_finite};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Empty, or a word such as `NA`.
    #[default]
    Missing,
    Boolean,
    Number,
    Date,
    Other,
}

/// Something about a value that bears on how its column is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// Neither a number nor a date.
    Other,
    Boolean,
    Number,
    /// `007`, `+4915112345`, `12E3`.
    Code,
    /// A number that has digits, and is not grouped like a telephone number or an IP address.
    Quantity,
    Plus,
    Currency,
    BeyondDouble,
    BeyondBigInt,
    /// A number only if `.` is the decimal mark.
    NeedsPoint,
    NeedsComma,
    /// Fractional if `.` is the decimal mark.
    PointFraction,
    CommaFraction,
    /// `1.250`.
    EitherPoint,
    /// `1,250`.
    EitherComma,
    /// A date that no stated format reads.
    Date,
    /// A date in a stated format that is not also a number.
    FormattedDate,
    /// Written with the day and month as numbers before the year.
    NeedsOrder,
    /// `03/04/2024`.
    EitherOrder,
    DayFirst,
    MonthFirst,
    /// A date with a short year, or in another format than the stated one.
    Unread,
    Time,
}

pub const TRAITS: usize = Trait::Time as usize + 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub kind: Kind,
    /// One bit for each [`Trait`].
    pub traits: u32,
    pub currency: Option<char>,
    /// Whether a stated date format reads it. Such a value may be a number too.
    pub is_formatted: bool,
}

pub fn is_null_word(text: &[u8]) -> bool {
    text.len() <= 4
        && ["null", "\\n", "na", "n/a", "#n/a"].iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn boolean(text: &[u8]) -> Option<bool> {
    text.eq_ignore_ascii_case(b"true").then_some(true).or(text.eq_ignore_ascii_case(b"false").then_some(false))
}

impl Shape {
    pub fn of(text: &[u8], formats: &Formats, thousands: Thousands) -> Self {
        if text.is_empty() || is_null_word(text) {
            return Self::default();
        }
        if boolean(text).is_some() {
            return Self::new(Kind::Boolean);
        }
        let number = Self::of_number(text, thousands);
        if let Some(has_time) = formatted(text, formats) {
            return Self {
                is_formatted: true,
                ..number.unwrap_or(Self::new(Kind::Date).with(Trait::FormattedDate, true))
            }
            .with(Trait::Time, has_time);
        }
        number.or_else(|| Self::of_date(text, formats)).unwrap_or(Self::new(Kind::Other))
    }

    /// The shape of a cell when nothing is stated.
    pub fn plain(text: &[u8]) -> Self {
        Self::of(text, &Formats::default(), Thousands::Any)
    }

    /// A number such as `12`.
    pub fn whole() -> Self {
        Self::new(Kind::Number).with(Trait::Quantity, true)
    }

    pub fn has(self, wanted: Trait) -> bool {
        self.traits & 1 << wanted as u32 != 0
    }

    fn new(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
            .with(Trait::Boolean, kind == Kind::Boolean)
            .with(Trait::Number, kind == Kind::Number)
            .with(Trait::Other, kind == Kind::Other)
    }

    fn with(self, added: Trait, condition: bool) -> Self {
        Self { traits: self.traits | u32::from(condition) << added as u32, ..self }
    }

    fn of_number(text: &[u8], thousands: Thousands) -> Option<Self> {
        let read = |decimal| Number::parse(text, decimal).filter(|number| thousands.admits(number.thousands));
        let has_either_mark = text.iter().any(|byte| matches!(byte, b'.' | b','));
        let (point, comma) = (read(b'.'), has_either_mark.then(|| read(b',')).flatten());
        let Some(number) = point.as_ref().or(comma.as_ref()) else {
            let shape = Self::new(Kind::Number).with(Trait::PointFraction, true).with(Trait::CommaFraction, true);
            return non_finite(text).map(|_| shape);
        };
        let is_either = point.is_some() && comma.is_some();
        let is_fractional = |number: &Option<Number<'_>>| number.as_ref().is_some_and(Number::is_fractional);
        let is_spaced = number.thousands.is_some() && !has_either_mark && number.currency.is_none();
        let is_address = text.len() > 12 && str::from_utf8(text).is_ok_and(|text| text.parse::<Ipv4Addr>().is_ok());
        let shape = Self { currency: number.currency, ..Self::new(Kind::Number) }
            .with(Trait::Code, number.is_code)
            .with(Trait::Quantity, !is_spaced && !is_address)
            .with(Trait::Plus, number.has_plus)
            .with(Trait::Currency, number.currency.is_some())
            .with(Trait::BeyondDouble, !number.fits_double())
            .with(Trait::BeyondBigInt, !number.is_fractional() && number.integer().is_none())
            .with(Trait::NeedsPoint, has_either_mark && comma.is_none())
            .with(Trait::NeedsComma, point.is_none())
            .with(Trait::PointFraction, is_fractional(&point))
            .with(Trait::CommaFraction, is_fractional(if has_either_mark { &comma } else { &point }))
            .with(Trait::EitherPoint, is_either && number.has_mark)
            .with(Trait::EitherComma, is_either && !number.has_mark);
        Some(shape)
    }

    fn of_date(text: &[u8], formats: &Formats) -> Option<Self> {
        let (day, time) = Time::split(text)?;
        let day = Day::parse(day)?;
        let shape = Self::new(Kind::Date).with(Trait::Date, true).with(Trait::Time, time.is_some());
        Some(match day {
            Day::YearFirst(_) => shape,
            _ if formats.governs(time.is_some()) => shape.with(Trait::Unread, true),
            Day::YearLast(_) => shape,
            Day::ShortYear => shape.with(Trait::Unread, true),
            Day::Either { day_first, month_first } => shape
                .with(Trait::NeedsOrder, true)
                .with(Trait::DayFirst, month_first.is_none())
                .with(Trait::MonthFirst, day_first.is_none())
                .with(Trait::EitherOrder, day_first.zip(month_first).is_some_and(|(one, other)| one != other)),
        })
    }
}

/// If a stated format reads `text`, whether that has a time of day.
fn formatted(text: &[u8], formats: &Formats) -> Option<bool> {
    formats.read(text).map(|(_, format)| format.has_time).or_else(|| {
        let (day, _) = formats.date.as_ref().and_then(|_| Time::split(text))?;
        formats.read_day(day).map(|_| true)
    })
}
