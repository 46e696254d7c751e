//! Values to text, as `CAST(x AS STRING)` writes them. Each function appends UTF-8 to an [`Out`].
//!
//! Digits are put together eight at a time in a register and stored with one fixed-width write, never a `memcpy`.

use std::io::Write;

use super::calendar::{Civil, Clock, MICROS_PER_SECOND, split_day};
use super::decimal::{power_of_ten, shortest};
use super::flat::{Flat, Values};
use super::parse::EXACT;
use super::room::{Joined, Out, Room, Rooms};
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
    } else if is_brief(data_type) {
        let mut joined = Joined::new(values.len());
        brief_column(values, data_type, zone, notation, &mut joined);
        return Texts::from_joined(joined.bytes, &joined.ends);
    }
    let (mut texts, mut out) = (TextBuilder::new(values.len()), Vec::new());
    for row in 0..values.len() {
        out.clear();
        value(&mut out, values, row, data_type, zone, notation);
        texts.push(str::from_utf8(&out).expect("values print as UTF-8"));
    }
    texts.finish()
}

/// Whether the text of every value of this type fits a [`Room`].
pub fn is_brief(data_type: &DataType) -> bool {
    data_type.is_numeric() || matches!(data_type, DataType::Boolean | DataType::Date | DataType::Timestamp)
}

/// Puts the text of each row in its room. Panics unless the type [`is_brief`].
pub fn brief_column(values: &Flat, data_type: &DataType, zone: &Zone, notation: Notation, rooms: &mut impl Rooms) {
    #[inline(always)]
    fn each<T: Copy>(slots: &[T], rooms: &mut impl Rooms, write: impl Fn(&mut Room<'_>, T)) {
        rooms.fill(
            #[inline(always)]
            |row, bytes| {
                let mut room = Room::at_start_of(bytes);
                write(&mut room, slots[row]);
                room.length()
            },
        );
    }
    match (&values.values, data_type) {
        (Values::Bool(slots), _) => each(slots, rooms, |out, slot| boolean(out, slot)),
        (Values::I64(slots), &DataType::Decimal { scale, .. }) => {
            each(slots, rooms, |out, slot| decimal(out, slot.into(), scale))
        }
        (Values::I128(slots), &DataType::Decimal { scale, .. }) => {
            each(slots, rooms, |out, slot| decimal(out, slot, scale))
        }
        (Values::I64(slots), DataType::Date) => each(slots, rooms, |out, slot| date(out, slot)),
        (Values::I64(slots), DataType::Timestamp) => each(slots, rooms, |out, slot| timestamp(out, slot, zone)),
        (Values::I64(slots), _) => each(slots, rooms, |out, slot| integer(out, slot)),
        (Values::F64(slots), DataType::Float) => each(slots, rooms, |out, slot| float(out, slot as f32, notation)),
        (Values::F64(slots), _) => each(slots, rooms, |out, slot| double(out, slot, notation)),
        _ => panic!("values of type {data_type} are not brief"),
    }
}

/// [`value`] as a string of its own, for a message or a plan.
pub fn to_string(values: &Flat, row: usize, data_type: &DataType, zone: &Zone, notation: Notation) -> String {
    let mut out = Vec::new();
    value(&mut out, values, row, data_type, zone, notation);
    String::from_utf8(out).expect("values print as UTF-8")
}

/// The eight digits of a number below 10^8, one in each byte, with the leading digit in the lowest.
#[inline(always)]
fn digits(number: u64) -> u64 {
    static FOURS: [u32; 10_000] = {
        let (mut table, mut number) = ([0; 10_000], 0);
        while number < 10_000 {
            table[number as usize] = u32::from_le_bytes([
                (number / 1_000) as u8,
                (number / 100 % 10) as u8,
                (number / 10 % 10) as u8,
                (number % 10) as u8,
            ]);
            number += 1;
        }
        table
    };
    let number = number as u32;
    u64::from(FOURS[(number / 10_000) as usize]) | u64::from(FOURS[(number % 10_000) as usize]) << 32
}

/// Appends `number`, with leading zeros up to `width` digits.
#[inline(always)]
pub fn padded(out: &mut impl Out, number: u64, width: usize) {
    if number >= EIGHT_DIGITS || width > 8 {
        return padded_long(out, number, width);
    }
    let digits = digits(number);
    let unused = (digits | 1 << (64 - 8 * width.max(1))).trailing_zeros() as usize / 8;
    out.put_word((digits | ASCII_ZEROS) >> (8 * unused), 8 - unused);
}

fn padded_long(out: &mut impl Out, number: u64, width: usize) {
    padded(out, number / EIGHT_DIGITS, width.saturating_sub(8));
    out.put_word(digits(number % EIGHT_DIGITS) | ASCII_ZEROS, 8);
}

/// Appends the digits of `hundred_millionths` that follow a point: at least one, and no other trailing zero.
#[inline(always)]
fn fraction(out: &mut impl Out, hundred_millionths: u64) {
    let digits = digits(hundred_millionths);
    out.put(b".");
    out.put_word(digits | ASCII_ZEROS, 8 - (digits | 1).leading_zeros() as usize / 8);
}

#[inline(always)]
fn minus_if(out: &mut impl Out, negative: bool) {
    out.put_word(b'-'.into(), negative.into());
}

#[inline]
pub fn boolean(out: &mut impl Out, value: bool) {
    let text = if value { b"true    " } else { b"false   " };
    out.put_word(u64::from_le_bytes(*text), 5 - usize::from(value));
}

#[inline(always)]
pub fn integer(out: &mut impl Out, value: i64) {
    minus_if(out, value < 0);
    padded(out, value.unsigned_abs(), 1);
}

#[inline]
pub fn decimal(out: &mut impl Out, unscaled: i128, scale: u8) {
    minus_if(out, unscaled < 0);
    let (magnitude, width) = (unscaled.unsigned_abs(), usize::from(scale));
    match u64::try_from(magnitude) {
        Ok(narrow) if scale == 0 => padded(out, narrow, 1),
        Ok(narrow) if scale <= 18 => {
            padded(out, narrow / power_of_ten(scale) as u64, 1);
            out.put(b".");
            padded(out, narrow % power_of_ten(scale) as u64, width);
        }
        _ => {
            let mut buffer = itoa::Buffer::new();
            positional(out, buffer.format(magnitude).as_bytes(), width);
        }
    }
}

/// Appends `digits` with a point before the last `scale` of them.
fn positional(out: &mut impl Out, digits: &[u8], scale: usize) {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.put(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.put(b".");
        zeros(out, scale - fraction.len());
        out.put(fraction);
    }
}

fn zeros(out: &mut impl Out, count: usize) {
    (0..count).for_each(|_| out.put(b"0"));
}

#[inline(always)]
pub fn double(out: &mut impl Out, value: f64, notation: Notation) {
    // Most data was written with a few decimals. No two numbers of 15 digits are the same double, so if these
    // digits give the value back, they are its shortest form.
    let magnitude = value.abs();
    // The sum is rounded to a whole number, which its low bits then hold.
    let shifted = magnitude * 1e8 + EXACT;
    let scaled = shifted.to_bits().wrapping_sub(EXACT.to_bits());
    if (shifted - EXACT) / 1e8 == magnitude && ((100_000..10_000_000 * EIGHT_DIGITS).contains(&scaled) || scaled == 0) {
        minus_if(out, value.is_sign_negative());
        padded(out, scaled / EIGHT_DIGITS, 1);
        fraction(out, scaled % EIGHT_DIGITS);
    } else {
        any_float(out, value, notation);
    }
}

pub fn float(out: &mut impl Out, value: f32, notation: Notation) {
    any_float(out, value, notation);
}

fn any_float<T: zmij::Float + Into<f64>>(out: &mut impl Out, value: T, notation: Notation) {
    let wide: f64 = value.into();
    // `zmij` writes both FLOAT and DOUBLE without an exponent well beyond these bounds.
    if (1e-3..if notation == Notation::Cast { 1e7 } else { 1e12 }).contains(&wide.abs()) || wide == 0.0 {
        return out.put(zmij::Buffer::new().format_finite(value).as_bytes());
    }
    minus_if(out, wide < 0.0);
    if !wide.is_finite() {
        return out.put(if wide.is_nan() { b"NaN" } else { b"Infinity" });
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
        zeros(out, decimals.unsigned_abs() as usize);
        out.put(b".0");
    }
    if !plain {
        out.put(b"E");
        integer(out, exponent);
    }
}

/// Appends a year with at least `width` digits. As in ISO 8601, one of five digits or more gets a sign.
#[inline(always)]
pub fn year(out: &mut impl Out, year: i32, width: usize) {
    if year < 0 || (width >= 4 && i128::from(year) >= power_of_ten(width as u8)) {
        out.put(&[if year < 0 { b'-' } else { b'+' }]);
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
pub fn date(out: &mut impl Out, days: i64) {
    let Civil { year: number, month, day } = Civil::from_days(days);
    let tail = three_pairs([number as u32 % 100, month, day], b'-');
    if (0..10_000).contains(&number) {
        out.put(&[b'0' + (number / 1_000) as u8, b'0' + (number / 100 % 10) as u8]);
        out.put_word(tail, 8);
    } else {
        year(out, number, 4);
        out.put_word(tail >> 16, 6);
    }
}

/// Appends what wall clocks in `zone` show at `instant`.
#[inline]
pub fn timestamp(out: &mut impl Out, instant: i64, zone: &Zone) {
    let (days, time) = split_day(zone.local(instant));
    let Clock { hour, minute, second, micro } = Clock::from_micros(time);
    date(out, days);
    out.put(b" ");
    out.put_word(three_pairs([hour, minute, second], b':'), 8);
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
