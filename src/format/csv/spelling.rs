//! Finds the casts and date patterns under which Spark gives each value of a column as Stoa has read it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::dataset::Dataset;
use super::datetime::Order;
use super::evidence::Witness;
use super::layout::excerpt;
use super::number::non_finite;
use super::pass::Rows;
use super::reading::{Checker, DateStyle, Reading};
use crate::column::{DataType, DatePattern, Value, parse};
use crate::error::Result;
use crate::format::outline::{Spelling, misread};

#[rustfmt::skip]
const DAYS: [&str; 12] = [
    "yyyy-M-d", "yyyy/M/d", "yyyy.M.d", "yyyy年M月d日", "d.M.yyyy", "d MMM yyyy", "d MMMM yyyy", "d-MMM-yyyy",
    "MMM d, yyyy", "MMMM d, yyyy", "MMM d yyyy", "MMMM d yyyy",
];
const DAY_FIRST: [&str; 2] = ["d/M/yyyy", "d-M-yyyy"];
const MONTH_FIRST: [&str; 2] = ["M/d/yyyy", "M-d-yyyy"];
const TIMES: [&str; 5] = ["H:mm", "H:mm:ss", "H:mm:ss.SSSSSS", "h:mm a", "h:mm:ss a"];
const OFFSETS: [&str; 5] = ["", "XXX", " XXX", "XX", " XX"];

/// One worker's findings about one column.
pub struct Speller<'a> {
    data: &'a Dataset,
    column: usize,
    checker: Checker<'a>,
    spelling: Spelling,
    /// The stated patterns and then the usual ones.
    patterns: OnceCell<Vec<(String, DatePattern)>>,
    used_patterns: BTreeSet<usize>,
    /// The first value that Spark would misread, and what completes "the value …".
    obstacle: Option<(Witness, &'static str)>,
}

impl<'a> Speller<'a> {
    pub fn new(data: &'a Dataset, column: usize, reading: &'a Reading) -> Self {
        let (spelling, patterns, used_patterns, obstacle) = Default::default();
        Self { data, column, checker: data.checker(reading, false), spelling, patterns, used_patterns, obstacle }
    }

    pub fn add(&mut self, rows: &Rows<'_>) {
        let Some(field) = self.data.columns[self.column].fields[rows.file].filter(|_| self.obstacle.is_none()) else {
            return;
        };
        let (mut buffer, data_type) = (Vec::new(), &self.checker.reading.data_type);
        let spans = rows.cells.spans(field, None, &mut buffer);
        let values = (*data_type != DataType::String).then(|| self.checker.convert(spans));
        for (row, span) in spans.iter().enumerate() {
            let text = span.of(spans.bytes);
            let is_quoted = Some(spans.bytes[span.start as usize - 1]) == rows.cells.dialect.quote;
            let cause = match &values {
                None => text_obstacle(text, is_quoted, rows),
                Some(_) if self.checker.unfit.first() == Some(&(row as u32)) => Some("does not fit the column's type"),
                Some(values) => self.value_obstacle(text, is_quoted, &values.value(row, data_type)),
            };
            if let Some(cause) = cause {
                let offset = rows.cells.block.offset_of(span.start as usize);
                self.obstacle = Some((Witness { file: rows.file, offset, text: excerpt(text) }, cause));
                return;
            }
        }
    }

    fn value_obstacle(&mut self, text: &[u8], is_quoted: bool, value: &Value) -> Option<&'static str> {
        match *value {
            Value::Null => self.spelling.has_null_words |= is_quoted || !text.is_empty(),
            Value::Boolean(_) => {}
            Value::Date(days) => return self.date_obstacle(text, days.into()),
            Value::Timestamp(instant) => return self.date_obstacle(text, instant),
            _ => return self.number_obstacle(text.trim_ascii()),
        }
        None
    }

    fn number_obstacle(&mut self, text: &[u8]) -> Option<&'static str> {
        let Reading { data_type, notation, .. } = self.checker.reading;
        if notation.decimal == Some(b',') && text.iter().any(|byte| matches!(byte, b',' | b'.')) {
            return Some("is written with a decimal comma, or with points between its thousands");
        } else if fast_float2::parse::<f64, _>(text).is_err() && non_finite(text).is_none() {
            return Some("has a thousands separator, a currency sign or an accountant's minus");
        }
        self.spelling.has_zero_fractions |= data_type.is_integer() && parse::integer(text).is_none();
        None
    }

    /// `value` is in days for a DATE, and in microseconds for a TIMESTAMP.
    fn date_obstacle(&mut self, text: &[u8], value: i64) -> Option<&'static str> {
        let (zone, reading) = (&self.data.formats.zone, self.checker.reading);
        let is_date = reading.data_type == DataType::Date;
        if Some(value) == if is_date { parse::date(text) } else { parse::timestamp(text, zone) } {
            return None;
        }
        let patterns = self.patterns.get_or_init(|| patterns(self.data, reading.dates));
        let reads = |&index: &usize| {
            let instant = patterns[index].1.read_timestamp(text, zone);
            instant.map(|instant| if is_date { zone.date(instant) } else { instant }) == Some(value)
        };
        let Some(index) = self.used_patterns.iter().copied().chain(0..patterns.len()).find(reads) else {
            return Some("is a date in none of the usual patterns; dateFormat or timestampFormat can state its own");
        };
        self.used_patterns.insert(index);
        None
    }

    pub fn merge(&mut self, other: Self) {
        self.spelling.has_null_words |= other.spelling.has_null_words;
        self.spelling.has_zero_fractions |= other.spelling.has_zero_fractions;
        self.used_patterns.extend(other.used_patterns);
        self.obstacle = self.obstacle.take().into_iter().chain(other.obstacle).min();
    }

    pub fn finish(self) -> Result<Spelling> {
        if let Some((witness, cause)) = self.obstacle {
            let cause = format!("`{}` in the column `{}` {cause}", witness.text, self.data.columns[self.column].name);
            return Err(self.data.files[witness.file].at(witness.offset, misread(&cause)));
        }
        let all = || self.patterns.get_or_init(|| patterns(self.data, self.checker.reading.dates));
        let patterns = self.used_patterns.iter().map(|&index| all()[index].0.clone()).collect();
        Ok(Spelling { patterns, ..self.spelling })
    }
}

fn text_obstacle(text: &[u8], is_quoted: bool, rows: &Rows<'_>) -> Option<&'static str> {
    let dialect = rows.cells.dialect;
    let is_doubled =
        |three: &[u8]| Some(three[0]) != dialect.escape && three[1..].iter().all(|&it| Some(it) == dialect.quote);
    if simdutf8::basic::from_utf8(text).is_err() {
        Some("is not valid text in the file's `encoding`")
    } else if is_quoted {
        let has_doubled = || [b" ", text].concat().windows(3).any(is_doubled);
        (dialect.escape.is_some() && has_doubled()).then_some("doubles a quote, in a file that escapes them")
    } else {
        let is_trimmed = dialect.trims && [text.first(), text.last()].into_iter().flatten().any(|&byte| byte < b' ');
        is_trimmed.then_some("starts or ends with a control character")
    }
}

fn patterns(data: &Dataset, style: DateStyle) -> Vec<(String, DatePattern)> {
    let ordered = if style == DateStyle::Found(Some(Order::DayFirst)) { DAY_FIRST } else { MONTH_FIRST };
    let mut texts = Vec::from_iter(data.options.timestamp_format.clone());
    for day in data.options.date_format.as_deref().into_iter().chain(DAYS).chain(ordered) {
        texts.push(day.into());
        for gap in [" ", "'T'", ", "] {
            texts.extend(TIMES.iter().flat_map(|time| OFFSETS.map(|offset| format!("{day}{gap}{time}{offset}"))));
        }
    }
    texts.into_iter().filter_map(|text| DatePattern::for_reading(&text).ok().map(|pattern| (text, pattern))).collect()
}
