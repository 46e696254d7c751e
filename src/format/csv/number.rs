//! Numbers as people write them: with either decimal mark, thousands separators, a currency sign or brackets.

use smallvec::SmallVec;

use crate::column::decimal::power_of_ten;
use crate::column::parse::{self, Reader};

const CURRENCY_SIGNS: &str = "$€£¥￥₹₩₽₺₫₪฿₴₦₱";

/// Up to here, a double holds every integer.
const EXACT_IN_DOUBLE: u64 = 1 << f64::MANTISSA_DIGITS;

/// How the numbers of one column are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notation {
    /// `None` while the column has not shown which mark it uses.
    pub decimal: Option<u8>,
    pub thousands: Thousands,
    pub currency: Option<char>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Thousands {
    /// Only a separator that cannot be a decimal mark.
    #[default]
    Neutral,
    Any,
    Stated(Option<char>),
}

impl Thousands {
    pub fn admits(self, separator: Option<char>) -> bool {
        match self {
            Self::Neutral => !matches!(separator, Some('.' | ',')),
            Self::Any => true,
            // A stated space stands for the no-break ones too, which look the same.
            Self::Stated(Some(' ')) => separator.is_none_or(char::is_whitespace),
            Self::Stated(stated) => separator.is_none() || separator == stated,
        }
    }
}

impl Notation {
    #[inline]
    pub fn read<'a>(&self, text: &'a [u8]) -> Option<Number<'a>> {
        Number::parse(text, self.decimal.unwrap_or(b'.')).filter(|number| {
            self.thousands.admits(number.thousands)
                && (self.decimal.is_some() || !number.has_mark)
                && (number.currency.is_none() || number.currency == self.currency)
        })
    }
}

#[derive(Debug, Default)]
pub struct Number<'a> {
    /// The digits with their separators and exponent.
    text: &'a [u8],
    decimal: u8,
    is_negative: bool,
    /// The digits as an integer, and those before the decimal mark. `u64::MAX` stands for any that are greater.
    digits: u64,
    whole: u64,
    fraction_digits: usize,
    pub has_mark: bool,
    has_exponent: bool,
    pub has_plus: bool,
    /// Whether the spelling is a code's, which a number would lose: `007`, `+4915112345`, `12E3`.
    pub is_code: bool,
    pub thousands: Option<char>,
    pub currency: Option<char>,
}

impl<'a> Number<'a> {
    #[inline]
    pub fn parse(text: &'a [u8], decimal: u8) -> Option<Self> {
        /// The least whole number with `+` before it that is taken for a telephone number.
        const PHONE_NUMBER: u64 = 1_000_000;
        let (mut reader, mut number) = (Reader(text), Self { decimal, ..Self::default() });
        number.currency = currency_before(&mut reader);
        let bracketed = reader.eat(b'(');
        let sign = eat_char(&mut reader, |sign| !bracketed && matches!(sign, '+' | '-' | '−'));
        (number.has_plus, number.is_negative) = (sign == Some('+'), bracketed || matches!(sign, Some('-' | '−')));
        number.currency = number.currency.or_else(|| currency_before(&mut reader));

        let start = reader.0;
        let has_whole = number.read_whole(&mut reader)?;
        number.has_mark = reader.eat(decimal);
        if number.has_mark {
            number.fraction_digits = number.read_digits(&mut reader);
        }
        number.has_exponent = reader.eat(b'e') || reader.eat(b'E');
        if number.has_exponent {
            number.is_code |= !(reader.eat(b'+') || reader.eat(b'-') || number.has_mark);
            reader.take_while(u8::is_ascii_digit).first()?;
        }
        number.text = &start[..start.len() - reader.0.len()];
        number.is_code |= number.has_plus && !number.is_fractional() && number.whole >= PHONE_NUMBER;

        let mut is_closed = !bracketed;
        if !reader.is_done() {
            // Accounting systems write `12.50-`.
            number.is_negative |= number.has_mark && !bracketed && sign.is_none() && reader.eat(b'-');
            number.currency = number.currency.or_else(|| currency_after(&mut reader));
            is_closed = is_closed || reader.eat(b')');
            number.currency = number.currency.or_else(|| currency_after(&mut reader));
        }
        ((has_whole || number.fraction_digits > 0) && is_closed && reader.is_done()).then_some(number)
    }

    pub fn is_fractional(&self) -> bool {
        self.has_mark || self.has_exponent
    }

    /// The same number as SQL would write it.
    pub fn plain(&self) -> SmallVec<u8, 32> {
        let kept = self.text.iter().filter_map(|&byte| match byte {
            b'0'..=b'9' | b'e' | b'E' | b'-' => Some(byte),
            _ => (byte == self.decimal).then_some(b'.'),
        });
        self.is_negative.then_some(b'-').into_iter().chain(kept).collect()
    }

    /// The value, if it is a whole number that a BIGINT holds.
    #[inline]
    pub fn integer(&self) -> Option<i64> {
        /// Leaves room for the 19 digits of a BIGINT.
        const SCALE: u8 = 19;
        if !self.is_fractional() {
            return i64::try_from(i128::from(self.whole) * if self.is_negative { -1 } else { 1 }).ok();
        }
        let (unscaled, unit) = (parse::decimal(&self.plain(), 38, SCALE)?, power_of_ten(SCALE));
        (unscaled % unit == 0).then(|| i64::try_from(unscaled / unit).ok())?
    }

    #[inline]
    pub fn double(&self) -> Option<f64> {
        let size = if !self.has_exponent && self.digits <= EXACT_IN_DOUBLE && self.fraction_digits <= 18 {
            // Both numbers are exact, so their quotient is the nearest double.
            self.digits as f64 / power_of_ten(self.fraction_digits as u8) as i64 as f64
        } else if self.decimal == b'.' && self.thousands.is_none() {
            parse::float(self.text)?
        } else {
            parse::float::<f64>(&self.plain())?.abs()
        };
        size.is_finite().then_some(if self.is_negative { -size } else { size })
    }

    /// Whether a DOUBLE keeps every digit of the whole part.
    #[inline]
    pub fn fits_double(&self) -> bool {
        self.whole <= EXACT_IN_DOUBLE && (!self.has_exponent || self.double().is_some())
    }

    /// Gives how many there were.
    #[inline(always)]
    fn read_digits(&mut self, reader: &mut Reader<'_>) -> usize {
        let before = reader.0.len();
        while let [digit @ b'0'..=b'9', rest @ ..] = reader.0 {
            (self.digits, reader.0) = (self.digits.saturating_mul(10).saturating_add((digit - b'0').into()), rest);
        }
        before - reader.0.len()
    }

    /// Reads digits in groups of three, or of two before the last as in India. Gives whether there were any.
    #[inline(always)]
    fn read_whole(&mut self, reader: &mut Reader<'_>) -> Option<bool> {
        let starts_with_zero = reader.0.first() == Some(&b'0');
        let (first, mut group) = (self.read_digits(reader), 3);
        while let Some((separator, rest @ [b'0'..=b'9', ..])) = next_char(reader.0)
            && separator != char::from(self.decimal)
            && matches!(separator, '.' | ',' | ' ' | '\'' | '\u{A0}' | '\u{202F}' | '’')
        {
            reader.0 = rest;
            group = self.read_digits(reader);
            let is_indian = group == 2 && separator == ',' && first <= 2;
            let is_sound = !starts_with_zero && (1..=3).contains(&first) && (group == 3 || is_indian);
            if !is_sound || *self.thousands.get_or_insert(separator) != separator {
                return None;
            }
        }
        (self.is_code, self.whole) = (starts_with_zero && first > 1, self.digits);
        (group == 3).then_some(first > 0)
    }
}

/// NaN or an infinity.
pub fn non_finite(text: &[u8]) -> Option<f64> {
    let is_word = text.last().is_some_and(u8::is_ascii_alphabetic);
    is_word.then(|| fast_float2::parse(text).ok())?
}

#[inline]
fn next_char(text: &[u8]) -> Option<(char, &[u8])> {
    let (&first, rest) = text.split_first()?;
    if first.is_ascii() {
        return Some((first.into(), rest));
    }
    let (encoded, rest) = text.split_at_checked(first.leading_ones() as usize)?;
    Some((str::from_utf8(encoded).ok()?.chars().next()?, rest))
}

#[inline]
fn eat_char(reader: &mut Reader<'_>, wanted: impl Fn(char) -> bool) -> Option<char> {
    let (found, rest) = next_char(reader.0).filter(|(found, _)| wanted(*found))?;
    reader.0 = rest;
    Some(found)
}

#[inline]
fn is_currency(sign: char) -> bool {
    sign == '$' || !sign.is_ascii() && CURRENCY_SIGNS.contains(sign)
}

#[inline]
fn currency_before(reader: &mut Reader<'_>) -> Option<char> {
    eat_char(reader, is_currency).inspect(|_| while eat_char(reader, char::is_whitespace).is_some() {})
}

#[inline]
fn currency_after(reader: &mut Reader<'_>) -> Option<char> {
    let mut ahead = *reader;
    eat_char(&mut ahead, char::is_whitespace);
    eat_char(&mut ahead, is_currency).inspect(|_| *reader = ahead)
}
