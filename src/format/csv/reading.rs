//! How one column is read, and the check that holds each of its values to that.
//!
//! Checking a number or a date loads all of it, so converting it costs next to nothing more and is done at once.
//! Text is only checked here, and made for the rows that a query still wants.

use super::datetime::{Day, Formats, Order, Time};
use super::digits::{Digits, Target};
use super::memo::Memo;
use super::number::{Notation, Number, non_finite};
use super::shape::{boolean, is_null_word};
use super::spans::{Span, Spans, array_at};
use crate::column::calendar::join_day;
use crate::column::decimal::power_of_ten;
use crate::column::{DataType, Flat, Physical, Values, parse};
use crate::runtime::simd::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateStyle {
    /// In `dateFormat` or `timestampFormat`.
    Stated,
    Found(Option<Order>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub data_type: DataType,
    /// A declared type takes whatever means a value of it, such as `007` or `12.0`; a found one must lose nothing.
    pub is_declared: bool,
    pub notation: Notation,
    pub dates: DateStyle,
}

impl Reading {
    #[inline]
    fn number<'a>(&self, text: &'a [u8]) -> Option<Number<'a>> {
        self.notation.read(text).filter(|number| self.is_declared || !number.is_code)
    }

    fn integer(&self, text: &[u8], (least, most): (i64, i64)) -> Option<i64> {
        let number =
            self.number(text).filter(|number| self.is_declared || !number.is_fractional() && !number.has_plus)?;
        number.integer().filter(|value| (least..=most).contains(value))
    }

    fn double(&self, text: &[u8]) -> Option<f64> {
        let Some(number) = self.number(text) else { return non_finite(text) };
        match self.data_type {
            DataType::Float => parse::float::<f32>(&number.plain()).filter(|value| value.is_finite()).map(f64::from),
            _ => number.double().filter(|_| self.is_declared || number.fits_double()),
        }
    }

    fn day(&self, text: &[u8], has_time: bool, formats: &Formats) -> Option<i64> {
        let DateStyle::Found(order) = self.dates else {
            return formats.read_day(text).or_else(|| self.year_first(text));
        };
        let is_ours = formats.read_day(text).is_none();
        let day =
            Day::parse(text).filter(|day| is_ours && (matches!(day, Day::YearFirst(_)) || !formats.governs(has_time)));
        day?.resolve(order)
    }

    /// As in Spark, a declared column takes ISO dates beside those in the stated format.
    fn year_first(&self, text: &[u8]) -> Option<i64> {
        Day::parse(text).filter(|day| self.is_declared && matches!(day, Day::YearFirst(_)))?.resolve(None)
    }

    fn date(&self, text: &[u8], formats: &Formats) -> Option<i64> {
        if self.dates == DateStyle::Stated
            && let Some(days) = formats.read_day(text)
        {
            return Some(days);
        }
        let (day, time) = Time::split(text)?;
        time.is_none_or(|time| self.is_declared && time.micros == 0).then(|| self.day(day, time.is_some(), formats))?
    }
}

/// One worker's means of checking one column.
pub struct Checker<'a> {
    pub reading: &'a Reading,
    formats: &'a Formats,
    level: Level,
    /// Whether to go on after the first value that does not fit.
    finds_all: bool,
    digits: Digits,
    /// Whether some value has shown that the column cannot be read with its quotes ignored.
    pub may_be_quoted: bool,
    memo: Memo<i64>,
    /// The rows of the last batch whose value does not fit. They are NULL in its result.
    pub unfit: Vec<u32>,
    pub has_seen_offset: bool,
}

impl<'a> Checker<'a> {
    pub fn new(reading: &'a Reading, formats: &'a Formats, level: Level, finds_all: bool) -> Self {
        let (digits, memo, unfit) = Default::default();
        Self { reading, formats, level, finds_all, digits, may_be_quoted: false, memo, unfit, has_seen_offset: false }
    }

    /// Checks and converts the values of a column that is not text.
    pub fn convert(&mut self, spans: Spans<'_>) -> Flat {
        let plain = self.plain_values(spans);
        self.convert_rest(spans, plain)
    }

    /// Like [`Self::convert`], if every value is a plainly written number.
    pub fn convert_plain(&mut self, spans: Spans<'_>) -> Option<Flat> {
        let plain = self.plain_values(spans);
        if plain.is_left {
            (self.may_be_quoted, self.digits) = (true, Digits::default());
            return None;
        }
        Some(self.convert_rest(spans, plain))
    }

    fn convert_rest(&mut self, spans: Spans<'_>, PlainValues { mut values, mut valid, is_left }: PlainValues) -> Flat {
        let (bytes, reading, formats) = (spans.bytes, self.reading, self.formats);
        let data_type = &reading.data_type;
        self.unfit.clear();
        let mut rest = Rest {
            spans: is_left.then_some(spans),
            valid: &mut valid,
            unfit: &mut self.unfit,
            trims: reading.is_declared,
            finds_all: self.finds_all,
        };
        let memo = &mut self.memo;
        let values: Values = match *data_type {
            DataType::Boolean => {
                let read = |text: &[u8]| if reading.is_declared { parse::boolean(text) } else { boolean(text) };
                rest.fill(&mut values, |span| memo.get(bytes, span, &|text| read(text).map(i64::from)));
                values.iter().map(|&value| value != 0).collect::<Vec<_>>().into()
            }
            DataType::Float | DataType::Double => {
                let mut values: Vec<f64> = values.into_iter().map(|bits| f64::from_bits(bits as u64)).collect();
                rest.fill(&mut values, |span| reading.double(span.of(bytes)));
                values.into()
            }
            DataType::Decimal { precision, scale } => {
                let read = |span: Span| parse::decimal(&reading.number(span.of(bytes))?.plain(), precision, scale);
                if data_type.physical() == Physical::I128 {
                    let mut values: Vec<i128> = values.into_iter().map(i128::from).collect();
                    rest.fill(&mut values, read);
                    values.into()
                } else {
                    rest.fill(&mut values, |span| read(span).map(|unscaled| unscaled as i64));
                    values.into()
                }
            }
            DataType::Date => {
                rest.fill(&mut values, |span| memo.get(bytes, span, &|text| reading.date(text, formats)));
                values.into()
            }
            DataType::Timestamp => {
                let has_seen_offset = &mut self.has_seen_offset;
                rest.fill(&mut values, |span| {
                    let (instant, has_offset) = timestamp(bytes, span, reading, formats, memo)?;
                    *has_seen_offset |= has_offset;
                    Some(instant)
                });
                values.into()
            }
            _ => {
                let range = data_type.integer_range().expect("a CSV column has no other type");
                rest.fill(&mut values, |span| reading.integer(span.of(bytes), range));
                values.into()
            }
        };
        Flat::with_validity(values, valid)
    }

    fn plain_values(&mut self, spans: Spans<'_>) -> PlainValues {
        let Reading { data_type, is_declared, notation, .. } = self.reading;
        let (mut values, mark) = (vec![0; spans.len()], notation.decimal);
        let targets = match (data_type, data_type.integer_range()) {
            (_, Some((_, most))) => {
                let with_zeros = |mark| Target::Scaled { mark, factor: 1.0, most: most as u64 };
                [Some(Target::Whole { most: most as u64 }), mark.filter(|_| *is_declared).map(with_zeros)]
            }
            (DataType::Double, _) => [mark.map(|mark| Target::Double { mark }), None],
            (&DataType::Decimal { precision, scale }, _) if scale < 16 => {
                let (factor, most) = (power_of_ten(scale) as f64, power_of_ten(precision.min(18)) as u64 - 1);
                [mark.map(|mark| Target::Scaled { mark, factor, most }), None]
            }
            _ => [None, None],
        };
        if targets[0].is_none() {
            return PlainValues { values, valid: vec![false; spans.len()], is_left: true };
        }
        self.digits.load(spans);
        let (mut valid, mut is_left) = (Vec::new(), true);
        for target in targets.into_iter().flatten() {
            if is_left {
                (valid, is_left) = self.digits.convert(target, self.level, &mut values);
            }
        }
        PlainValues { values, valid, is_left }
    }
}

/// The plainly written numbers of a batch.
struct PlainValues {
    values: Vec<i64>,
    /// Empty if all are.
    valid: Vec<bool>,
    /// Whether any other value is not empty.
    is_left: bool,
}

/// The instant at `span`, and whether it is written with an offset.
#[inline(always)]
fn timestamp(
    bytes: &[u8],
    span: Span,
    reading: &Reading,
    formats: &Formats,
    days: &mut Memo<i64>,
) -> Option<(i64, bool)> {
    let text = span.of(bytes);
    if formats.governs(true)
        && let Some((instant, format)) = formats.read(text)
    {
        return (reading.dates == DateStyle::Stated).then_some((instant, format.has_offset));
    }
    let plain = (text.len() > 9).then(|| Time::from_plain(array_at(bytes, span.end as usize - 9))).flatten();
    let (length, time) = match plain.filter(|_| text[text.len() - 10].is_ascii_digit()) {
        Some(time) => (text.len() - 9, Some(time)),
        None => Time::split(text).map(|(day, time)| (day.len(), time)).filter(|(length, _)| *length > 0)?,
    };
    let day = Span { start: span.start, end: span.start + length as u32 };
    let days = days.get(bytes, day, &|text| reading.day(text, time.is_some(), formats))?;
    let Time { micros, offset } = time.unwrap_or_default();
    let local = join_day(days, micros)?;
    Some((offset.map_or_else(|| formats.zone.instant(local), |offset| local - offset), offset.is_some()))
}

/// The values that are still to be read, one by one.
struct Rest<'a> {
    spans: Option<Spans<'a>>,
    valid: &'a mut [bool],
    unfit: &'a mut Vec<u32>,
    /// Whether spaces inside quotes are padding too.
    trims: bool,
    finds_all: bool,
}

impl Rest<'_> {
    #[inline(never)]
    fn fill<T>(&mut self, values: &mut [T], mut read: impl FnMut(Span) -> Option<T>) {
        let Some(spans) = self.spans else { return };
        let (values, valid) = (&mut values[..spans.len()], &mut self.valid[..spans.len()]);
        for (row, mut span) in spans.iter().enumerate() {
            while !valid[row] && span.length() > 0 {
                if let Some(value) = read(span) {
                    (values[row], valid[row]) = (value, true);
                    break;
                }
                let Some(inner) = retry(spans.bytes, span, self.trims) else {
                    self.unfit.push(row as u32);
                    if self.finds_all { break } else { return }
                };
                span = inner;
            }
        }
    }
}

/// What to read instead of a value that does not fit: nothing for a word such as `NA`, or the value without padding.
#[cold]
fn retry(bytes: &[u8], span: Span, trims: bool) -> Option<Span> {
    let text = span.of(bytes);
    let length = if is_null_word(text) { 0 } else { text.trim_ascii().len() };
    let start = span.end - text.trim_ascii_start().len() as u32;
    (is_null_word(text) || trims && length < text.len()).then_some(Span { start, end: start + length as u32 })
}
