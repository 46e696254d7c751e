//! Values to text, as `CAST(x AS STRING)` writes them. Each function appends UTF-8 to a byte buffer.
//!
//! Digits are made eight at a time in a register and stored with one fixed-width write, never a `memcpy`.

use std::io::Write;

use super::calendar::{Civil, Clock, MICROS_PER_SECOND, split_day};
use super::decimal::{power_of_ten, shortest};
use super::flat::{Flat, Values};
use super::text::{TextBuilder, Texts};
use super::types::{DataType, IntervalUnit};
use super::zone::Zone;

const EIGHT_DIGITS: u64 = 100_000_000;
const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// When FLOAT and DOUBLE take an exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// As in a cast: below 0.001 and from ten million.
    Cast,
    /// As in results: below 1e-7 and from 1e21.
    Plain,
}

/// Appends a row of `values`, which are of `data_type`. NULL is written as it is inside an array, `null`.
pub fn value(out: &mut Vec<u8>, values: &Flat, row: usize, data_type: &DataType, zone: &Zone, notation: Notation) {
    match (&values.values, data_type) {
        _ if !values.is_valid(row) => out.extend_from_slice(b"null"),
        (Values::Bool(values), _) => boolean(out, values[row]),
        (Values::I64(values), &DataType::Decimal { scale, .. }) => decimal(out, values[row].into(), scale),
        (Values::I128(values), &DataType::Decimal { scale, .. }) => decimal(out, values[row], scale),
        (Values::I64(values), DataType::Date) => date(out, values[row]),
        (Values::I64(values), DataType::Timestamp) => timestamp(out, values[row], zone),
        (Values::I64(values), &DataType::Interval { start, end }) => interval(out, values[row], start, end),
        (Values::I64(values), _) => integer(out, values[row]),
        (Values::F64(values), DataType::Float) => float(out, values[row] as f32, notation),
        (Values::F64(values), _) => double(out, values[row], notation),
        (Values::Text(texts), _) => out.extend_from_slice(texts.get(row).as_bytes()),
        (Values::List(lists), DataType::Array(element)) => {
            out.push(b'[');
            for (index, at) in lists.spans[row].range().enumerate() {
                out.extend_from_slice(if index == 0 { b"" } else { b", " });
                value(out, &lists.elements, at, element, zone, notation);
            }
            out.push(b']');
        }
        _ => panic!("these values are not of type {data_type}"),
    }
}

/// Every row of `values` as text. A NULL row's text is arbitrary.
pub fn column(values: &Flat, data_type: &DataType, zone: &Zone, notation: Notation) -> Texts {
    if let Values::Text(texts) = &values.values {
        return texts.clone();
    } else if let Some((bytes, ends)) = joined(values, data_type, zone, notation) {
        return Texts::from_joined(bytes, &ends);
    }
    let (mut texts, mut out) = (TextBuilder::new(values.len()), Vec::new());
    for row in 0..values.len() {
        out.clear();
        value(&mut out, values, row, data_type, zone, notation);
        texts.push(str::from_utf8(&out).expect("values print as UTF-8"));
    }
    texts.finish()
}

/// For the usual numbers, flags and dates: the text of all rows, and where that of each ends.
pub fn joined(values: &Flat, data_type: &DataType, zone: &Zone, notation: Notation) -> Option<(Vec<u8>, Vec<u32>)> {
    #[inline(always)]
    fn each<T: Copy>(slots: &[T], write: impl Fn(&mut Vec<u8>, T)) -> (Vec<u8>, Vec<u32>) {
        let (mut bytes, mut ends) = (Vec::with_capacity(slots.len() * 24), vec![0; slots.len()]);
        for (&slot, end) in slots.iter().zip(&mut ends) {
            write(&mut bytes, slot);
            *end = bytes.len() as u32;
        }
        (bytes, ends)
    }
    Some(match (&values.values, data_type) {
        (Values::Bool(slots), _) => each(slots, boolean),
        (Values::I64(slots), _) if data_type.is_integer() => each(slots, integer),
        (Values::I64(slots), &DataType::Decimal { scale, .. }) => {
            each(slots, |out, slot| decimal(out, slot.into(), scale))
        }
        (Values::I64(slots), DataType::Date) => each(slots, date),
        (Values::I64(slots), DataType::Timestamp) => each(slots, |out, slot| timestamp(out, slot, zone)),
        (Values::F64(slots), DataType::Double) => each(slots, |out, slot| double(out, slot, notation)),
        _ => return None,
    })
}

/// [`value`] as a string of its own, for a message or a plan.
pub fn to_string(values: &Flat, row: usize, data_type: &DataType, zone: &Zone, notation: Notation) -> String {
    let mut out = Vec::new();
    value(&mut out, values, row, data_type, zone, notation);
    String::from_utf8(out).expect("values print as UTF-8")
}

/// Appends the first `length` bytes of a word.
#[inline(always)]
fn word(out: &mut Vec<u8>, bytes: u64, length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(&bytes.to_le_bytes());
    out.truncate(end);
}

/// The eight digits of a number below 10^8, one in each byte, with the leading digit in the lowest.
#[inline(always)]
fn digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let high_pairs = (fours * 10_486) >> 20 & 0x0000_007F_0000_007F;
    let pairs = high_pairs | (fours - 100 * high_pairs) << 16;
    let tens = (pairs * 103) >> 10 & 0x000F_000F_000F_000F;
    tens | (pairs - 10 * tens) << 8
}

/// Appends `number`, with leading zeros up to `width` digits.
#[inline(always)]
pub fn padded(out: &mut Vec<u8>, number: u64, width: usize) {
    if number >= EIGHT_DIGITS || width > 8 {
        return padded_long(out, number, width);
    }
    let digits = digits(number);
    let unused = (digits.trailing_zeros() as usize / 8).min(8 - width.max(1));
    word(out, (digits | ASCII_ZEROS) >> (8 * unused), 8 - unused);
}

fn padded_long(out: &mut Vec<u8>, number: u64, width: usize) {
    padded(out, number / EIGHT_DIGITS, width.saturating_sub(8));
    word(out, digits(number % EIGHT_DIGITS) | ASCII_ZEROS, 8);
}

/// Appends the digits of `hundred_millionths` that follow a point: at least one, and no other trailing zero.
#[inline(always)]
fn fraction(out: &mut Vec<u8>, hundred_millionths: u64) {
    let digits = digits(hundred_millionths);
    out.push(b'.');
    word(out, digits | ASCII_ZEROS, 8 - (digits | 1).leading_zeros() as usize / 8);
}

#[inline(always)]
fn minus_if(out: &mut Vec<u8>, negative: bool) {
    word(out, b'-'.into(), negative.into());
}

#[inline]
pub fn boolean(out: &mut Vec<u8>, value: bool) {
    let text = if value { b"true    " } else { b"false   " };
    word(out, u64::from_le_bytes(*text), 5 - usize::from(value));
}

#[inline(always)]
pub fn integer(out: &mut Vec<u8>, value: i64) {
    minus_if(out, value < 0);
    padded(out, value.unsigned_abs(), 1);
}

#[inline]
pub fn decimal(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    minus_if(out, unscaled < 0);
    let (magnitude, width) = (unscaled.unsigned_abs(), usize::from(scale));
    match u64::try_from(magnitude) {
        Ok(narrow) if scale == 0 => padded(out, narrow, 1),
        Ok(narrow) if scale <= 18 => {
            padded(out, narrow / power_of_ten(scale) as u64, 1);
            out.push(b'.');
            padded(out, narrow % power_of_ten(scale) as u64, width);
        }
        _ => {
            let mut buffer = itoa::Buffer::new();
            positional(out, buffer.format(magnitude).as_bytes(), width);
        }
    }
}

/// Appends `digits` with a point before the last `scale` of them.
fn positional(out: &mut Vec<u8>, digits: &[u8], scale: usize) {
    out.resize(out.len() + (scale + 1).saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
}

#[inline(always)]
pub fn double(out: &mut Vec<u8>, value: f64, notation: Notation) {
    // Most data was written with a few decimals. No two numbers of 15 digits are the same double, so if these
    // digits give the value back, they are its shortest form.
    let magnitude = value.abs();
    let scaled = (magnitude * 1e8 + 0.5) as i64;
    if scaled as f64 / 1e8 == magnitude && ((1e-3..1e7).contains(&magnitude) || scaled == 0) {
        minus_if(out, value.is_sign_negative());
        padded(out, scaled as u64 / EIGHT_DIGITS, 1);
        fraction(out, scaled as u64 % EIGHT_DIGITS);
    } else {
        any_float(out, value, notation);
    }
}

pub fn float(out: &mut Vec<u8>, value: f32, notation: Notation) {
    any_float(out, value, notation);
}

fn any_float<T: zmij::Float + Into<f64>>(out: &mut Vec<u8>, value: T, notation: Notation) {
    let wide: f64 = value.into();
    // `zmij` writes both FLOAT and DOUBLE without an exponent well beyond these bounds.
    if (1e-3..if notation == Notation::Cast { 1e7 } else { 1e12 }).contains(&wide.abs()) || wide == 0.0 {
        return out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes());
    }
    minus_if(out, wide < 0.0);
    if !wide.is_finite() {
        return out.extend_from_slice(if wide.is_nan() { b"NaN" } else { b"Infinity" });
    }
    let (unscaled, scale) = shortest(value);
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(unscaled.unsigned_abs());
    let exponent = digits.len() as i64 - 1 - scale;
    let digits = digits.trim_end_matches('0').as_bytes();
    let plain = notation == Notation::Plain && (-7..21).contains(&exponent);
    let decimals = digits.len() as i64 - 1 - if plain { exponent } else { 0 };
    positional(out, digits, decimals.max(0) as usize);
    if decimals <= 0 {
        out.resize(out.len() + decimals.unsigned_abs() as usize, b'0');
        out.extend_from_slice(b".0");
    }
    if !plain {
        out.push(b'E');
        integer(out, exponent);
    }
}

/// Appends a year with at least `width` digits. As in ISO 8601, one of five digits or more gets a sign.
#[inline(always)]
pub fn year(out: &mut Vec<u8>, year: i32, width: usize) {
    if year < 0 || (width >= 4 && i128::from(year) >= power_of_ten(width as u8)) {
        out.push(if year < 0 { b'-' } else { b'+' });
    }
    padded(out, year.unsigned_abs().into(), width);
}

/// Three numbers below 100 as `aa-bb-cc`, with `separator` between them.
#[inline(always)]
fn three_pairs([first, second, third]: [u32; 3], separator: u8) -> u64 {
    let pairs = u64::from(first) | u64::from(second) << 24 | u64::from(third) << 48;
    let tens = (pairs * 103) >> 10 & 0x000F_0000_0F00_000F;
    tens | (pairs - 10 * tens) << 8 | u64::from_le_bytes([b'0', b'0', separator, b'0', b'0', separator, b'0', b'0'])
}

#[inline(always)]
pub fn date(out: &mut Vec<u8>, days: i64) {
    let Civil { year: number, month, day } = Civil::from_days(days);
    let tail = three_pairs([number as u32 % 100, month, day], b'-');
    if (0..10_000).contains(&number) {
        out.extend_from_slice(&[b'0' + (number / 1_000) as u8, b'0' + (number / 100 % 10) as u8]);
        word(out, tail, 8);
    } else {
        year(out, number, 4);
        word(out, tail >> 16, 6);
    }
}

/// Appends what wall clocks in `zone` show at `instant`.
#[inline]
pub fn timestamp(out: &mut Vec<u8>, instant: i64, zone: &Zone) {
    let (days, time) = split_day(zone.local(instant));
    let Clock { hour, minute, second, micro } = Clock::from_micros(time);
    date(out, days);
    out.push(b' ');
    word(out, three_pairs([hour, minute, second], b':'), 8);
    if micro != 0 {
        fraction(out, u64::from(micro) * 100);
    }
}

/// Appends an interval as its literal, such as `INTERVAL '1 02' DAY TO HOUR`.
pub fn interval(out: &mut Vec<u8>, amount: i64, start: IntervalUnit, end: IntervalUnit) {
    use IntervalUnit::{Day, Hour, Minute, Month, Second, Year};
    out.extend_from_slice(b"INTERVAL '");
    minus_if(out, amount < 0);
    let mut rest = amount.unsigned_abs();
    let fields = [(Year, b' '), (Month, b'-'), (Day, b' '), (Hour, b' '), (Minute, b':'), (Second, b':')];
    for (unit, separator) in fields.into_iter().filter(|(unit, _)| (start..=end).contains(unit)) {
        out.extend((unit != start).then_some(separator));
        padded(out, rest / unit.size() as u64, if unit > Day { 2 } else { 1 });
        rest %= unit.size() as u64;
    }
    if end == Second && rest != 0 {
        fraction(out, rest * (EIGHT_DIGITS / MICROS_PER_SECOND as u64));
    }
    let units = if start == end { format!("{start:?}") } else { format!("{start:?} to {end:?}") };
    write!(out, "' {}", units.to_uppercase()).expect("a vector takes any write");
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn doubles_take_an_exponent_by_notation() {
        let cases = [
            (-0.0, "-0.0", "-0.0"),
            (0.001, "0.001", "0.001"),
            (0.000_25, "2.5E-4", "0.00025"),
            (1e7, "1.0E7", "10000000.0"),
            (-1.5e15, "-1.5E15", "-1500000000000000.0"),
            (1e21, "1.0E21", "1.0E21"),
            (1.25e-8, "1.25E-8", "1.25E-8"),
            (f64::NEG_INFINITY, "-Infinity", "-Infinity"),
        ];
        for (value, cast, plain) in cases {
            assert_eq!(printed(|out| double(out, value, Notation::Cast)), cast);
            assert_eq!(printed(|out| double(out, value, Notation::Plain)), plain);
        }
    }

    proptest::proptest! {
        #[test]
        fn numbers_agree_with_the_standard_library(bits: i64, shift in 0..64, scale in 0..10) {
            let number = bits >> shift;
            assert_eq!(printed(|out| integer(out, number)), number.to_string());
            let value = number as f64 / 10f64.powi(scale);
            let text = printed(|out| double(out, value, Notation::Plain));
            assert_eq!(text.parse(), Ok(value));
            assert!(value.abs() < 1e-7 || text.trim_end_matches(".0").len() == value.to_string().len(), "{text}");
        }
    }
}
