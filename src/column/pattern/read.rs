//! Reads text by the steps of a date pattern.

use super::step::{Part, Step, era_names};
use crate::column::calendar::{self, Civil, Clock, MONTH_NAMES};
use crate::column::parse::Reader;
use crate::column::zone::{Zone, parse_offset};

pub fn is_readable(step: &Step) -> bool {
    match step {
        Step::Number { part, .. } => !matches!(part, Part::Quarter | Part::WeekOfMonth),
        Step::Optional(steps) => steps.iter().all(is_readable),
        other => !matches!(other, Step::WeekdayName { .. } | Step::QuarterName { .. }),
    }
}

/// What a wall clock shows at the time that all of `text` denotes, and the zone if the text names one.
#[inline]
pub fn read(text: &[u8], steps: &[Step]) -> Option<(i64, Option<Zone>)> {
    let (mut reader, mut found) = (Reader(text), Found::default());
    found.read(&mut reader, steps).filter(|()| reader.is_done())?;
    Some((found.local()?, found.zone))
}

/// What has been read so far.
#[derive(Clone, Default)]
struct Found {
    numbers: [Option<u32>; Part::Second as usize + 1],
    micro: u32,
    afternoon: Option<bool>,
    before_christ: bool,
    zone: Option<Zone>,
}

impl Found {
    fn read(&mut self, reader: &mut Reader<'_>, steps: &[Step]) -> Option<()> {
        for step in steps {
            match *step {
                Step::Byte(byte) => {
                    reader.0 =
                        reader.0.split_first().filter(|(next, _)| **next == byte || next.eq_ignore_ascii_case(&byte))?.1
                }
                Step::Number { part, least, most } => {
                    self.set(part, reader.number(least.into(), most.into())? as u32)?;
                }
                Step::Fraction(digits) => {
                    reader.0.first().filter(|byte| byte.is_ascii_digit())?;
                    self.micro = reader.micros(digits.into());
                }
                Step::MonthName { full } => {
                    let spelt = |name: &&str| reader.eat_word(&name.as_bytes()[..if full { name.len() } else { 3 }]);
                    self.set(Part::Month, MONTH_NAMES.iter().position(spelt)? as u32 + 1)?;
                }
                Step::Era { full } => {
                    self.before_christ = era_names(full).iter().position(|era| reader.eat_word(era.as_bytes()))? == 0;
                }
                Step::HalfOfDay => {
                    self.afternoon = Some([b"AM", b"PM"].iter().position(|half| reader.eat_word(*half))? == 1);
                }
                Step::Offset { prefix, colon, zero, .. } => {
                    let mut signed = *reader;
                    self.zone = Some(if signed.eat_word(prefix.as_bytes()) && matches!(signed.0, [b'+' | b'-', ..]) {
                        let text = signed.take_while(|&byte| b"+-0123456789".contains(&byte) || colon && byte == b':');
                        *reader = signed;
                        Zone::Fixed(parse_offset(text)?)
                    } else {
                        reader.eat_word(zero?.as_bytes()).then_some(Zone::UTC)?
                    });
                }
                Step::ZoneName | Step::ZoneAbbreviation => {
                    let name = reader.take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-:".contains(byte));
                    self.zone = Some(Zone::find(str::from_utf8(name).ok()?)?);
                }
                Step::Optional(ref steps) => {
                    let (mut further, mut more) = (*reader, self.clone());
                    if more.read(&mut further, steps).is_some() {
                        (*reader, *self) = (further, more);
                    }
                }
                Step::WeekdayName { .. } | Step::QuarterName { .. } => return None,
            }
        }
        Some(())
    }

    /// A part that the pattern has twice must be the same both times.
    #[inline(always)]
    fn set(&mut self, part: Part, value: u32) -> Option<()> {
        (*self.numbers[part as usize].get_or_insert(value) == value).then_some(())
    }

    /// What a wall clock shows. Parts that the pattern lacks are those of 1970-01-01 00:00.
    #[inline]
    fn local(&self) -> Option<i64> {
        let get = |part: Part| self.numbers[part as usize];
        let year = i64::from(get(Part::Year).or(get(Part::ShortYear).map(|year| 2000 + year)).unwrap_or(1970));
        let year = if self.before_christ { 1 - year } else { year };
        let mut days =
            Civil::new(year, get(Part::Month).unwrap_or(1).into(), get(Part::Day).unwrap_or(1).into())?.days();
        if let Some(day_of_year) = get(Part::DayOfYear) {
            days = Civil::new(year, 1, 1)?.days() + i64::from(day_of_year) - 1;
            let Civil { year: reached, month, day } = Civil::from_days(days);
            let agrees = get(Part::Month).unwrap_or(month) == month && get(Part::Day).unwrap_or(day) == day;
            (i64::from(reached) == year && agrees).then_some(())?;
        }
        let half = 12 * u32::from(self.afternoon == Some(true));
        let hour = match [Part::Hour, Part::Hour1To24, Part::Hour0To11, Part::Hour1To12].map(get) {
            [Some(hour), ..] => hour,
            [_, Some(hour), ..] => (1..=24).contains(&hour).then_some(hour % 24)?,
            [_, _, Some(hour), _] => (hour < 12).then_some(hour + half)?,
            [_, _, _, Some(hour)] => (1..=12).contains(&hour).then_some(hour % 12 + half)?,
            _ => half,
        };
        self.afternoon.is_none_or(|afternoon| afternoon == (hour >= 12)).then_some(())?;
        let (minute, second) = (get(Part::Minute).unwrap_or(0), get(Part::Second).unwrap_or(0));
        calendar::join_day(days, Clock { hour, minute, second, micro: self.micro }.micros()?)
    }
}
