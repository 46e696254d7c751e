//! Numbers as people write them: with either decimal mark, thousands separators, a currency sign or brackets.

use smallvec::SmallVec;

use crate::column::parse::Reader;

const CURRENCY_SIGNS: &str = "$€£¥￥₹₩₽₺₫₪฿₴₦₱";

/// Thousands separators that are nobody's decimal mark.
const NEUTRAL_SEPARATORS: &str = " '\u{A0}\u{202F}’";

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
    pub fn read(&self, text: &[u8]) -> Option<Number> {
        Number::parse(text, self.decimal.unwrap_or(b'.')).filter(|number| {
            self.thousands.admits(number.thousands)
                && (self.decimal.is_some() || !number.has_mark)
                && (number.currency.is_none() || number.currency == self.currency)
        })
    }
}

#[derive(Debug, Default)]
pub struct Number {
    /// The same number as SQL would write it.
    pub plain: SmallVec<[u8; 32]>,
    /// The part before the decimal mark, without its sign; `u64::MAX` if that is too small to hold it.
    pub whole: u64,
    pub has_mark: bool,
    pub has_exponent: bool,
    pub has_plus: bool,
    /// Whether the spelling is a code's, which a number would lose: `007`, `+4915112345`, `12E3`.
    pub is_code: bool,
    pub thousands: Option<char>,
    pub currency: Option<char>,
}

impl Number {
    pub fn parse(text: &[u8], decimal: u8) -> Option<Self> {
        /// The least whole number with `+` before it that is taken for a telephone number.
        const PHONE_NUMBER: u64 = 1_000_000;
        let (mut reader, mut number) = (Reader(text), Self::default());
        number.currency = currency_before(&mut reader);
        let bracketed = reader.eat(b'(');
        number.has_plus = !bracketed && reader.eat(b'+');
        if bracketed || !number.has_plus && (reader.eat(b'-') || reader.eat_word("−".as_bytes())) {
            number.plain.push(b'-');
        }
        number.currency = number.currency.or_else(|| currency_before(&mut reader));

        let mut digits = number.read_whole(&mut reader, decimal)?;
        number.has_mark = reader.eat(decimal);
        if number.has_mark {
            number.plain.push(b'.');
            digits += number.copy_digits(&mut reader).len();
        }
        if reader.eat(b'e') || reader.eat(b'E') {
            number.has_exponent = true;
            let sign = reader.take_while(|byte| matches!(byte, b'+' | b'-'));
            number.is_code |= sign.is_empty() && !number.has_mark;
            number.plain.push(b'e');
            number.plain.extend_from_slice(sign);
            if sign.len() > 1 || number.copy_digits(&mut reader).is_empty() {
                return None;
            }
        }
        number.is_code |= number.has_plus && !number.is_fractional() && number.whole >= PHONE_NUMBER;

        // Accounting systems write `12.50-`.
        if number.has_mark && !number.has_plus && number.plain[0] != b'-' && reader.eat(b'-') {
            number.plain.insert(0, b'-');
        }
        number.currency = number.currency.or_else(|| currency_after(&mut reader));
        let closed = !bracketed || reader.eat(b')');
        number.currency = number.currency.or_else(|| currency_after(&mut reader));
        (digits > 0 && closed && reader.is_done()).then_some(number)
    }

    pub fn is_fractional(&self) -> bool {
        self.has_mark || self.has_exponent
    }

    /// Whether a DOUBLE keeps every digit of the whole part.
    pub fn fits_double(&self) -> bool {
        let is_finite = || fast_float2::parse::<f64, _>(&self.plain).is_ok_and(f64::is_finite);
        self.whole <= 1 << f64::MANTISSA_DIGITS && (!self.has_exponent || is_finite())
    }

    fn copy_digits<'a>(&mut self, reader: &mut Reader<'a>) -> &'a [u8] {
        let digits = reader.take_while(u8::is_ascii_digit);
        self.plain.extend_from_slice(digits);
        digits
    }

    /// Reads digits in groups of three, or of two before the last as in India. Gives how many there were.
    fn read_whole(&mut self, reader: &mut Reader<'_>, decimal: u8) -> Option<usize> {
        let sign = self.plain.len();
        let first = self.copy_digits(reader);
        let mut group = 3;
        while let Some((separator, rest @ [b'0'..=b'9', ..])) = next_char(reader.0)
            && (NEUTRAL_SEPARATORS.contains(separator) || matches!(separator, '.' | ','))
            && separator != char::from(decimal)
        {
            reader.0 = rest;
            group = self.copy_digits(reader).len();
            let is_first_sound = matches!(first, [b'1'..=b'9', ..]) && first.len() <= 3;
            let is_indian = group == 2 && separator == ',' && first.len() <= 2;
            if !is_first_sound || group != 3 && !is_indian || *self.thousands.get_or_insert(separator) != separator {
                return None;
            }
        }
        let digits = &self.plain[sign..];
        self.is_code = matches!(digits, [b'0', _, ..]);
        self.whole = digits.iter().fold(0, |sum, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
        (group == 3).then_some(digits.len())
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

fn is_currency(sign: char) -> bool {
    sign == '$' || !sign.is_ascii() && CURRENCY_SIGNS.contains(sign)
}

fn currency_before(reader: &mut Reader<'_>) -> Option<char> {
    eat_char(reader, is_currency).inspect(|_| while eat_char(reader, char::is_whitespace).is_some() {})
}

fn currency_after(reader: &mut Reader<'_>) -> Option<char> {
    let mut ahead = *reader;
    eat_char(&mut ahead, char::is_whitespace);
    eat_char(&mut ahead, is_currency).inspect(|_| *reader = ahead)
}
