//! Numbers, intervals and type names.

use super::cursor::Parser;
use crate::error::{Error, Result};
use crate::sql::ast::{Interval, IntervalField, Literal, TypeName};
use crate::sql::lexer::TokenKind;

const MAX_PRECISION: u8 = 38;

const TYPES: [(&str, TypeName); 18] = [
    ("VOID", TypeName::Void),
    ("BOOLEAN", TypeName::Boolean),
    ("TINYINT", TypeName::TinyInt),
    ("BYTE", TypeName::TinyInt),
    ("SMALLINT", TypeName::SmallInt),
    ("SHORT", TypeName::SmallInt),
    ("INT", TypeName::Int),
    ("INTEGER", TypeName::Int),
    ("BIGINT", TypeName::BigInt),
    ("LONG", TypeName::BigInt),
    ("FLOAT", TypeName::Float),
    ("REAL", TypeName::Float),
    ("DOUBLE PRECISION", TypeName::Double),
    ("DOUBLE", TypeName::Double),
    ("STRING", TypeName::String),
    ("DATE", TypeName::Date),
    ("TIMESTAMP", TypeName::Timestamp),
    ("TIMESTAMP_LTZ", TypeName::Timestamp),
];

const MISSING_TYPES: [&str; 8] =
    ["MAP", "STRUCT", "BINARY", "VARIANT", "TIMESTAMP_NTZ", "TIME", "INTERVAL", "UNIONTYPE"];

/// The field that a unit of an interval belongs to, and the months or microseconds in it.
fn interval_unit(word: &str) -> Option<(IntervalField, i64)> {
    let word = word.to_ascii_lowercase();
    let field = match word.strip_suffix('s').unwrap_or(&word) {
        "year" => IntervalField::Year,
        "month" => IntervalField::Month,
        "week" => return Some((IntervalField::Day, 7 * IntervalField::Day.size())),
        "day" => IntervalField::Day,
        "hour" => IntervalField::Hour,
        "minute" => IntervalField::Minute,
        "second" => IntervalField::Second,
        "millisecond" => return Some((IntervalField::Second, 1000)),
        "microsecond" => return Some((IntervalField::Second, 1)),
        _ => return None,
    };
    Some((field, field.size()))
}

impl Parser {
    /// A number, with its minus sign, since `-2147483648` is an INT and `2147483648` is not.
    pub(super) fn number(&mut self) -> Result<Literal> {
        let start = self.span();
        let sign = if self.eat("-") { "-" } else { "" };
        let text = format!("{sign}{}", self.take().text);
        number(&text.to_ascii_uppercase())
            .ok_or_else(|| Error::sql(format!("the number {text} is malformed or out of range for its type")))
            .map_err(|error| error.at(&self.since(&start)))
    }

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

    pub fn type_name(&mut self) -> Result<TypeName> {
        if let Some((_, name)) = TYPES.iter().find(|(word, _)| self.eat(word)) {
            return Ok(name.clone());
        }
        if self.eat_any(&["VARCHAR", "CHAR", "CHARACTER"]) {
            if self.is("(") {
                self.parenthesized(Self::whole_number)?;
            }
            return Ok(TypeName::String);
        }
        if self.is_any(&["DECIMAL", "DEC", "NUMERIC"]) {
            return self.decimal_type();
        }
        if self.eat("ARRAY") {
            self.expect("<")?;
            if self.is("ARRAY") {
                return Err(self.unsupported("arrays of arrays"));
            }
            let element = self.type_name()?;
            self.expect(">")?;
            return Ok(TypeName::Array(Box::new(element)));
        }
        if self.is_any(&MISSING_TYPES) {
            return Err(self.unsupported(&format!("the type {}", self.text(0).to_uppercase())));
        }
        if self.kind(0) != TokenKind::Word {
            return Err(self.expected("a type"));
        }
        let known = TYPES.iter().map(|(word, _)| *word).chain(["DECIMAL", "VARCHAR"]);
        Err(self.error(format!("no type named `{}`", self.text(0))).suggest(self.text(0), known))
    }

    fn decimal_type(&mut self) -> Result<TypeName> {
        let start = self.take().span;
        let sizes = if self.is("(") { self.tuple(Self::whole_number)? } else { vec![10] };
        let (precision, scale) = (sizes[0], sizes.get(1).copied().unwrap_or(0));
        if sizes.len() > 2 || !(1..=MAX_PRECISION.into()).contains(&precision) || scale > precision {
            let message =
                format!("a DECIMAL has a precision from 1 to {MAX_PRECISION}, and a scale no greater than that");
            return Err(Error::sql(message).at(&self.since(&start)));
        }
        Ok(TypeName::Decimal { precision: precision as u8, scale: scale as u8 })
    }

    fn whole_number(&mut self) -> Result<u32> {
        let number = self.text(0).parse().map_err(|_| self.expected("a whole number"))?;
        self.skip(1);
        Ok(number)
    }
}

/// The value of a number in upper case.
fn number(text: &str) -> Option<Literal> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let double = || digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Literal::Double);
    match &text[digits.len()..] {
        "Y" => digits.parse().ok().map(Literal::TinyInt),
        "S" => digits.parse().ok().map(Literal::SmallInt),
        "L" => digits.parse().ok().map(Literal::BigInt),
        "F" => digits.parse().ok().filter(|value: &f32| value.is_finite()).map(Literal::Float),
        "D" => double(),
        "BD" => decimal(digits),
        "" if digits.contains('E') => double(),
        "" => digits.parse().map(Literal::Int).or(digits.parse().map(Literal::BigInt)).ok().or_else(|| decimal(digits)),
        _ => None,
    }
}

fn decimal(text: &str) -> Option<Literal> {
    let (mantissa, exponent) = text.split_once('E').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let scale = i32::try_from(fraction.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
    let shift = 10_i128.checked_pow(scale.min(0).unsigned_abs())?;
    let unscaled = format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(shift)?;
    let scale = u8::try_from(scale.max(0)).ok()?;
    let precision = scale.max(unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1);
    (precision <= MAX_PRECISION).then_some(Literal::Decimal { unscaled, precision, scale })
}

/// The months or microseconds in `amount` units of `size`. Only seconds may have a fraction.
fn scaled_amount(amount: &str, size: i64) -> Option<i64> {
    let Literal::Decimal { unscaled, scale, .. } = decimal(amount)? else { return None };
    let is_allowed = !amount.contains('.') || size == IntervalField::Second.size();
    let scaled = unscaled.checked_mul(size.into())? / 10_i128.pow(scale.into());
    i64::try_from(scaled).ok().filter(|_| is_allowed)
}

/// Reads amounts and units by turns.
fn interval_of_units(words: &[String]) -> Option<Interval> {
    let mut total = Interval { amount: 0, largest: IntervalField::Second, smallest: IntervalField::Year };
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
    use IntervalField::{Day, Hour, Minute, Month, Second, Year};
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
        let part = scaled_amount(part, field.size()).filter(|&part| index == 0 || part < fields[index - 1].size())?;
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
