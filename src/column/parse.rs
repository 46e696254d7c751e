//! Text to values, as Spark's casts read it: white space may surround a value, and anything unfit gives `None`.

use std::hint::select_unpredictable;

use super::calendar::{Civil, Clock, join_day};
use super::decimal::{self, Rounding};
use super::padded::Text;
use super::types::MAX_PRECISION;
use super::zone::Zone;

/// Below this, whole numbers and doubles convert both ways by adding and subtracting it.
pub const EXACT: f64 = (1u64 << 52) as f64;

/// Drops white space and control characters from both ends.
#[inline(always)]
fn trim(mut text: &[u8]) -> &[u8] {
    while let [0..=b' ' | 0x7F, rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., 0..=b' ' | 0x7F] = text {
        text = rest;
    }
    text
}

/// Text that is consumed from the front.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }

    /// Consumes `byte` if it comes next.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.0.first() == Some(&byte);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// Consumes `word` if it comes next, in any case.
    #[inline]
    pub fn eat_word(&mut self, word: &[u8]) -> bool {
        let rest = self.0.split_at_checked(word.len()).filter(|(head, _)| head.eq_ignore_ascii_case(word));
        rest.inspect(|(_, rest)| self.0 = rest).is_some()
    }

    /// Consumes a sign if there is one, and tells whether it is a minus.
    #[inline(always)]
    pub fn minus(&mut self) -> bool {
        !self.eat(b'+') && self.eat(b'-')
    }

    /// Consumes the bytes for which `test` holds.
    #[inline(always)]
    pub fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|byte| test(byte)).count());
        taken
    }

    /// Consumes up to `most` digits, which is at most 18; `None` if there are fewer than `least`.
    #[inline(always)]
    pub fn number(&mut self, least: usize, most: usize) -> Option<i64> {
        if let (1 | 2, 2, &[first @ b'0'..=b'9', second, ..]) = (least, most, self.0) {
            // Whether a day or month has a second digit is hard to predict.
            let (first, second) = (i64::from(first - b'0'), i64::from(second.wrapping_sub(b'0')));
            self.0 = &self.0[1 + usize::from(second < 10)..];
            return (second < 10 || least == 1).then_some(select_unpredictable(
                second < 10,
                first * 10 + second,
                first,
            ));
        }
        let (mut value, mut count) = (0, 0);
        while count < most
            && let [digit @ b'0'..=b'9', rest @ ..] = self.0
        {
            (value, count, self.0) = (value * 10 + i64::from(digit - b'0'), count + 1, rest);
        }
        (count >= least).then_some(value)
    }

    /// Consumes the digits of a fraction of a second, up to `most`, and gives its whole microseconds.
    #[inline]
    pub fn micros(&mut self, most: usize) -> u32 {
        let before = self.0.len();
        let digits = self.number(0, most).unwrap_or(0);
        Rounding::TowardZero.shift(digits.into(), 6 - (before - self.0.len()) as i64).unwrap_or(0) as u32
    }
}

pub fn boolean(text: &[u8]) -> Option<bool> {
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| trim(text).eq_ignore_ascii_case(word.as_bytes()));
    let truth = is_one_of(["true", "t", "yes", "y", "1"]);
    (truth || is_one_of(["false", "f", "no", "n", "0"])).then_some(truth)
}

/// The number, if `text` is one to eight digits and nothing else. It takes no branch for each digit.
#[inline(always)]
pub fn few_digits(text: Text<'_>) -> Option<i64> {
    let unused = 8usize.checked_sub(text.len()).filter(|&unused| unused < 8)?;
    let digits = (u128::from_le_bytes(bytemuck::cast(text.window(0))) as u64 ^ 0x3030_3030_3030_3030) << (8 * unused);
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    Some(eight_digits(digits) as i64)
}

/// The value of eight digits, one in each byte and the first in the lowest. Neighbours are joined in three rounds.
#[inline(always)]
pub fn eight_digits(digits: u64) -> u64 {
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    (fours & 0xFFFF_FFFF) * 10_000 + (fours >> 32)
}

#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    let mut reader = Reader(trim(text));
    let negative = reader.minus();
    // Counting downwards reaches the least integer, which has no positive twin.
    let mut value = -reader.number(1, 18)?;
    while !reader.is_done() {
        value = value.checked_mul(10)?.checked_sub(reader.number(1, 1)?)?;
    }
    if negative { Some(value) } else { value.checked_neg() }
}

/// An integer whose fraction, if it has one, is dropped: how text is cast outside ANSI mode.
pub fn truncated_integer(text: &[u8]) -> Option<i64> {
    let mut reader = Reader(trim(text));
    let whole = reader.take_while(|&byte| byte != b'.');
    if !reader.eat(b'.') {
        return integer(whole);
    }
    reader.take_while(u8::is_ascii_digit);
    let whole = if matches!(whole, b"" | b"+" | b"-") { b"0" } else { whole };
    (reader.is_done() && whole.last()?.is_ascii_digit()).then(|| integer(whole))?
}

/// A FLOAT or DOUBLE. As in Java, `d` or `f` may follow the digits.
#[inline]
pub fn float<T: fast_float2::FastFloat>(text: &[u8]) -> Option<T> {
    let text = trim(text);
    let suffixed = matches!(text, [.., b'0'..=b'9' | b'.', b'd' | b'D' | b'f' | b'F']);
    fast_float2::parse(&text[..text.len() - usize::from(suffixed)]).ok()
}

/// The unscaled digits of a DECIMAL, rounded half up to `scale`.
pub fn decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let mut reader = Reader(trim(text));
    let negative = reader.minus();
    let whole = reader.take_while(u8::is_ascii_digit);
    let fraction = if reader.eat(b'.') { reader.take_while(u8::is_ascii_digit) } else { &[] };
    let exponent = match reader.eat(b'e') || reader.eat(b'E') {
        true => (if reader.minus() { -1 } else { 1 }) * reader.number(1, 9)?,
        false => 0,
    };
    if !reader.is_done() || whole.len() + fraction.len() == 0 {
        return None;
    }
    let kept = whole.len() as i64 + exponent + i64::from(scale);
    if whole.len() + fraction.len() <= 18 {
        let append = |value: i64, digit: &u8| value * 10 + i64::from(digit - b'0');
        let digits = fraction.iter().fold(whole.iter().fold(0, append), append);
        let shift = kept - (whole.len() + fraction.len()) as i64;
        return decimal::within(
            Rounding::HalfUp.shift((if negative { -digits } else { digits }).into(), shift)?,
            precision,
        );
    }
    let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0');
    let (mut unscaled, mut missing) = (0, kept.max(0));
    for digit in digits.by_ref().take(missing as usize) {
        (unscaled, missing) = (decimal::within(unscaled, MAX_PRECISION - 1)? * 10 + i128::from(digit), missing - 1);
    }
    let up = kept >= 0 && digits.next().is_some_and(|digit| digit >= 5);
    let unscaled = if missing > 0 { Rounding::HalfUp.shift(unscaled, missing)? } else { unscaled + i128::from(up) };
    decimal::within(if negative { -unscaled } else { unscaled }, precision)
}

/// Reads `y`, `y-m` or `y-m-d`. Only the last may be followed by more, which a space or `T` introduces.
#[inline(always)]
fn leading_date(reader: &mut Reader<'_>) -> Option<i64> {
    let year = (if reader.minus() { -1 } else { 1 }) * reader.number(4, 7)?;
    let mut field = || if reader.is_done() { Some(1) } else { reader.eat(b'-').then(|| reader.number(1, 2))? };
    let civil = Civil::new(year, field()?, field()?)?;
    matches!(reader.0, [] | [b' ' | b'T', ..]).then(|| civil.days())
}

/// The days of a DATE. Whatever follows the day, after a space or `T`, is ignored.
#[inline]
pub fn date(text: &[u8]) -> Option<i64> {
    leading_date(&mut Reader(trim(text)))
}

/// The microseconds of a TIMESTAMP, read in `zone` unless the text names its own. A time without a date is today's.
#[inline]
pub fn timestamp(text: &[u8], zone: &Zone) -> Option<i64> {
    let mut reader = Reader(trim(text));
    let mut days = None;
    if !(reader.eat(b'T') || matches!(reader.0, [_, b':', ..] | [_, _, b':', ..])) {
        days = Some(leading_date(&mut reader)?);
        match reader.0 {
            [] => return zone.midnight(days?),
            [_, time @ ..] => reader.0 = time,
        }
    }
    let hour = reader.number(1, 2)? as u32;
    let mut field = || if reader.is_done() { Some(0) } else { reader.eat(b':').then(|| reader.number(1, 2))? };
    let mut clock = Clock { hour, minute: field()? as u32, second: field()? as u32, micro: 0 };
    if reader.eat(b'.') {
        clock.micro = reader.micros(6);
        reader.take_while(u8::is_ascii_digit);
    }
    let own_zone = if reader.is_done() { None } else { Some(Zone::find(str::from_utf8(trim(reader.0)).ok()?)?) };
    let zone = own_zone.as_ref().unwrap_or(zone);
    let days = days.unwrap_or_else(|| zone.date(jiff::Timestamp::now().as_microsecond()));
    Some(zone.instant(join_day(days, clock.micros()?)?))
}
