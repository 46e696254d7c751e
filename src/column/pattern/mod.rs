//! Date patterns such as `dd/MM/yyyy HH:mm`, compiled once and then used to write or read many values.
//!
//! The letters are Spark's. Oracle's, for `TO_DATETIME`, compile to the same steps.

mod read;
mod step;
mod write;

use read::{is_readable, read};
use step::{Part, Step, compile};
use write::{Stencil, write};

use super::calendar;
use super::parse::Reader;
use super::zone::Zone;
use crate::error::{Error, Result};

/// A compiled date pattern.
#[derive(Clone, Debug)]
pub struct DatePattern {
    steps: Vec<Step>,
    stencil: Option<Stencil>,
}

impl DatePattern {
    /// Compiles one of Spark's patterns for writing.
    pub fn for_writing(pattern: &str) -> Result<Self> {
        let steps = compile(pattern, &mut pattern.as_bytes().iter().copied().peekable(), 0)?;
        let compiled = Self { stencil: Stencil::new(&steps), steps };
        compiled.refuse_minutes_for_months(pattern, [Part::Day, Part::Minute, Part::Year])?;
        Ok(compiled)
    }

    /// Compiles one of Spark's patterns for reading.
    pub fn for_reading(pattern: &str) -> Result<Self> {
        let compiled = Self::for_writing(pattern)?;
        compiled.refuse_minutes_for_months(pattern, [Part::Year, Part::Minute, Part::Day])?;
        compiled.refuse_minutes_for_months(pattern, [Part::Minute, Part::Day, Part::Year])?;
        if !compiled.steps.iter().all(is_readable) {
            return Err(Error::new(format!("the date pattern `{pattern}` has E, F, Q or q, which cannot be read")));
        }
        Ok(compiled)
    }

    /// Compiles one of Oracle's patterns for reading. Its letters may be in any case.
    pub fn oracle(pattern: &str) -> Result<Self> {
        let number = |part, most| Step::Number { part, least: 1, most };
        let mut reader = Reader(pattern.as_bytes());
        let twelve_hours = ["am", "pm"].iter().any(|half| pattern.to_lowercase().contains(half));
        let words = [
            ("yyyy", Step::Number { part: Part::Year, least: 4, most: 4 }),
            ("yy", Step::Number { part: Part::ShortYear, least: 2, most: 2 }),
            ("month", Step::MonthName { full: true }),
            ("mon", Step::MonthName { full: false }),
            ("mm", number(Part::Month, 2)),
            ("dd", number(Part::Day, 2)),
            ("hh24", number(Part::Hour, 2)),
            ("hh12", number(Part::Hour1To12, 2)),
            ("hh", number(if twelve_hours { Part::Hour1To12 } else { Part::Hour }, 2)),
            ("mi", number(Part::Minute, 2)),
            ("ss", number(Part::Second, 2)),
            ("am", Step::HalfOfDay),
            ("pm", Step::HalfOfDay),
        ];
        let mut steps = Vec::new();
        while let Some(&next) = reader.0.first() {
            if let Some((_, step)) = words.iter().find(|(word, _)| reader.eat_word(word.as_bytes())) {
                steps.push(step.clone());
            } else if next.is_ascii_alphabetic() && next != b'T' {
                return Err(Error::new(format!("`{}` has no meaning in the date pattern `{pattern}`", next as char))
                    .hint("the letters are yyyy, yy, mm, mon, month, dd, hh, hh12, hh24, mi, ss, am and pm"));
            } else {
                reader.eat(next);
                steps.push(Step::Byte(next));
            }
        }
        Ok(Self { steps, stencil: None })
    }

    /// A pattern that [`Self::oracle`] compiled, in Spark's letters.
    pub fn oracle_in_spark_letters(&self) -> String {
        let is_number = |at: usize| matches!(self.steps.get(at), Some(Step::Number { .. }));
        let mut letters = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            // Numbers that touch can be told apart only by their widths.
            let width = if is_number(at + 1) || is_number(at.wrapping_sub(1)) { 2 } else { 1 };
            letters.extend_from_slice(match step {
                Step::Number { part: Part::Year, .. } => b"yyyy",
                Step::Number { part: Part::ShortYear, .. } => b"yy",
                Step::Number { part: Part::Month, .. } => &b"MM"[..width],
                Step::Number { part: Part::Day, .. } => &b"dd"[..width],
                Step::Number { part: Part::Hour, .. } => &b"HH"[..width],
                Step::Number { part: Part::Hour1To12, .. } => &b"hh"[..width],
                Step::Number { part: Part::Minute, .. } => &b"mm"[..width],
                Step::Number { .. } => &b"ss"[..width],
                Step::MonthName { full } => &b"MMMM"[..3 + usize::from(*full)],
                Step::Byte(b'\'') => b"''",
                Step::Byte(byte) if b"T[]{}#".contains(byte) => {
                    letters.extend([b'\'', *byte, b'\'']);
                    continue;
                }
                Step::Byte(byte) => std::slice::from_ref(byte),
                _ => b"a",
            });
        }
        String::from_utf8_lossy(&letters).into()
    }

    /// `mm` is minutes, but beside a day and a year and without an hour it was meant as the month.
    fn refuse_minutes_for_months(&self, pattern: &str, order: [Part; 3]) -> Result<()> {
        let parts = self.steps.iter().filter_map(|step| match step {
            Step::Number { part: Part::ShortYear, .. } => Some(Part::Year),
            Step::Number { part, .. } => Some(*part),
            _ => None,
        });
        if !parts.eq(order) {
            return Ok(());
        }
        Err(Error::new(format!("`mm` means minutes in the date pattern `{pattern}`"))
            .hint(format!("the month is `MM`: write `{}`", pattern.replace('m', "M"))))
    }

    /// Appends what wall clocks in `zone` show at `instant`.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, instant: i64, zone: &Zone) {
        write(out, instant, zone, &self.steps, self.stencil.as_ref());
    }

    /// The instant that all of `text` denotes, in `zone` unless it names its own.
    #[inline]
    pub fn read_timestamp(&self, text: &[u8], zone: &Zone) -> Option<i64> {
        let (local, own_zone) = read(text, &self.steps)?;
        Some(own_zone.as_ref().unwrap_or(zone).instant(local))
    }

    /// The day that all of `text` denotes, as it is written, whatever time and zone follow.
    #[inline]
    pub fn read_date(&self, text: &[u8]) -> Option<i64> {
        Some(calendar::split_day(read(text, &self.steps)?.0).0)
    }
}
