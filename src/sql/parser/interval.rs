//! INTERVAL literals, in all their forms.

use super::cursor::Parser;
use super::literal::decimal;
use crate::column::{DataType, IntervalUnit, Value};
use crate::error::{Error, Result};
use crate::sql::ast::Literal;
use crate::sql::lexer::TokenKind;

pub struct Interval {
    /// Months if the units count months, else microseconds.
    pub amount: i64,
    pub largest: IntervalUnit,
    pub smallest: IntervalUnit,
}

impl From<Interval> for Literal {
    fn from(Interval { amount, largest, smallest }: Interval) -> Self {
        let value = if smallest.counts_months() { Value::Months(amount) } else { Value::Micros(amount) };
        Self::Value(value, DataType::Interval { start: largest, end: smallest })
    }
}

/// The months or microseconds in one of `field`.
fn size_of_field(field: IntervalUnit) -> i64 {
    match field {
        IntervalUnit::Year => 12,
        IntervalUnit::Month => 1,
        IntervalUnit::Day => 86_400_000_000,
        IntervalUnit::Hour => 3_600_000_000,
        IntervalUnit::Minute => 60_000_000,
        IntervalUnit::Second => 1_000_000,
    }
}

/// The field that a unit of an interval belongs to, and the months or microseconds in it.
fn interval_unit(word: &str) -> Option<(IntervalUnit, i64)> {
    let word = word.to_ascii_lowercase();
    let field = match word.strip_suffix('s').unwrap_or(&word) {
        "year" => IntervalUnit::Year,
        "month" => IntervalUnit::Month,
        "week" => return Some((IntervalUnit::Day, 7 * size_of_field(IntervalUnit::Day))),
        "day" => IntervalUnit::Day,
        "hour" => IntervalUnit::Hour,
        "minute" => IntervalUnit::Minute,
        "second" => IntervalUnit::Second,
        "millisecond" => return Some((IntervalUnit::Second, 1000)),
        "microsecond" => return Some((IntervalUnit::Second, 1)),
        _ => return None,
    };
    Some((field, size_of_field(field)))
}

impl Parser {
    /// Whether an interval's amount comes `ahead`; otherwise `interval` is a name.
    pub(super) fn at_interval_amount(&self, ahead: usize) -> bool {
        let signed = usize::from(matches!(self.text(ahead), "-" | "+"));
        let is_amount = self.at_string(ahead + signed) || self.kind(ahead + signed) == TokenKind::Number;
        is_amount && (signed == 0 || interval_unit(self.text(ahead + 2)).is_some())
    }

    /// `INTERVAL 1 DAY 2 HOURS`, `INTERVAL '1 day 2 hours'` or `INTERVAL '1 02' DAY TO HOUR`.
    pub(super) fn interval(&mut self) -> Result<Interval> {
        let start = self.span();
        self.expect("INTERVAL")?;
        let mut words: Vec<String> = Vec::new();
        let mut last_field = None;
        while self.at_interval_amount(0) {
            let negative = self.choose(&[("-", true), ("+", false)]) == Some(true);
            let amount = self.take().text;
            if interval_unit(self.text(0)).is_none() {
                words.extend(amount.split_whitespace().filter(|w| !w.eq_ignore_ascii_case("interval")).map(Into::into));
                break;
            }
            words.extend([format!("{}{}", if negative { "-" } else { "" }, amount.trim()), self.take().text]);
            if self.eat("TO") {
                last_field = Some(self.take().text);
                break;
            }
        }
        let interval = match (&words[..], last_field) {
            ([amount, first], Some(last)) => interval_of_fields(amount, first, &last),
            (_, Some(_)) => None,
            (_, None) => interval_of_units(&words),
        };
        let span = self.since(&start);
        interval.ok_or_else(|| {
            Error::sql(format!("{} is not a valid interval", span.text())).at(&span).hint(
                "write whole amounts with units, as in INTERVAL 1 DAY 2 HOURS; \
                 years and months go in a separate interval from days and time",
            )
        })
    }
}

/// The months or microseconds in `amount` units of `size`. Only seconds may have a fraction.
fn scaled_amount(amount: &str, size: i64) -> Option<i64> {
    let (unscaled, scale) = decimal(amount)?;
    let is_allowed = !amount.contains('.') || size == size_of_field(IntervalUnit::Second);
    let scaled = unscaled.checked_mul(size.into())? / 10_i128.checked_pow(scale.into())?;
    i64::try_from(scaled).ok().filter(|_| is_allowed)
}

/// Reads amounts and units by turns.
fn interval_of_units(words: &[String]) -> Option<Interval> {
    let mut total = Interval { amount: 0, largest: IntervalUnit::Second, smallest: IntervalUnit::Year };
    for pair in words.chunks(2) {
        let (field, size) = interval_unit(pair.get(1)?)?;
        total.amount = total.amount.checked_add(scaled_amount(&pair[0], size)?)?;
        total.largest = total.largest.min(field);
        total.smallest = total.smallest.max(field);
    }
    checked(total)
}

/// Reads `1-6` as YEAR TO MONTH, `2 03:04:05.6` as DAY TO SECOND, and the like.
fn interval_of_fields(text: &str, first: &str, last: &str) -> Option<Interval> {
    use IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
    let (largest, smallest) = (interval_unit(first)?.0, interval_unit(last)?.0);
    let fields = [Year, Month, Day, Hour, Minute, Second];
    let fields = fields.get(largest as usize..=smallest as usize)?;
    let digits = text.trim_start_matches(['-', '+']);
    let parts: Vec<_> = digits.split(['-', ' ', ':']).collect();
    if parts.len() != fields.len() {
        return None;
    }
    let mut amount: i64 = 0;
    for (index, (part, field)) in parts.iter().zip(fields).enumerate() {
        let part = scaled_amount(part, size_of_field(*field))
            .filter(|&part| index == 0 || part < size_of_field(fields[index - 1]))?;
        amount = amount.checked_add(part)?;
    }
    let is_negative = text[..text.len() - digits.len()].matches('-').count() % 2 == 1;
    checked(Interval { amount: if is_negative { -amount } else { amount }, largest, smallest })
}

fn checked(interval: Interval) -> Option<Interval> {
    let counts_months = interval.largest.counts_months();
    let fits = !counts_months || i32::try_from(interval.amount).is_ok();
    (fits && counts_months == interval.smallest.counts_months()).then_some(interval)
}
