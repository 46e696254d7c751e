//! Constants written in SQL.

/// A constant. A number already has the type that its digits and suffix give it.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    TinyInt(i8),
    SmallInt(i16),
    Int(i32),
    BigInt(i64),
    Float(f32),
    Double(f64),
    Decimal {
        unscaled: i128,
        precision: u8,
        scale: u8,
    },
    String(String),
    /// The text of `DATE '…'`, not yet checked.
    Date(String),
    /// The text of `TIMESTAMP '…'`, whose meaning depends on the session's time zone.
    Timestamp(String),
    Interval(Interval),
}

/// A length of time: either a number of months or a number of microseconds, never both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// Months if `smallest` is a year or a month, else microseconds.
    pub amount: i64,
    pub largest: IntervalField,
    /// A date plus an interval stays a date unless this is less than a day.
    pub smallest: IntervalField,
}

/// The fields of an interval, largest first. Weeks count as days, and fractions of a second as seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IntervalField {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl IntervalField {
    /// Whether an interval of this field counts months rather than microseconds.
    pub fn counts_months(self) -> bool {
        self <= Self::Month
    }

    /// The months or microseconds in one of this field.
    pub fn size(self) -> i64 {
        match self {
            Self::Year => 12,
            Self::Month => 1,
            Self::Day => 86_400_000_000,
            Self::Hour => 3_600_000_000,
            Self::Minute => 60_000_000,
            Self::Second => 1_000_000,
        }
    }
}
