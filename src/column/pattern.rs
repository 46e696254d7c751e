//! Date patterns such as `dd/MM/yyyy HH:mm`, compiled once and then used to write or read many values.
//!
//! The letters are Spark's. Oracle's, for `TO_DATETIME`, compile to the same steps.

use super::calendar::{self, Civil, Clock, MICROS_PER_MINUTE, MONTH_NAMES, WEEKDAY_NAMES};
use super::decimal::power_of_ten;
use super::parse::Reader;
use super::print;
use super::zone::{Zone, parse_offset};
use crate::error::{Error, Result};

/// A compiled date pattern.
#[derive(Clone, Debug)]
pub struct DatePattern {
    steps: Vec<Step>,
}

/// A part of a date or time that is written as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Year,
    /// Two digits, read as a year from 2000 to 2099.
    ShortYear,
    Quarter,
    Month,
    Day,
    DayOfYear,
    /// 1 for the first seven days of a month, 2 for the next, and so on.
    WeekOfMonth,
    Hour,
    Hour1To24,
    Hour0To11,
    Hour1To12,
    Minute,
    Second,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Byte(u8),
    /// Written with at least `least` digits, and read from `least` to `most` of them.
    Number {
        part: Part,
        least: u8,
        most: u8,
    },
    Fraction(u8),
    MonthName {
        full: bool,
    },
    WeekdayName {
        full: bool,
    },
    QuarterName {
        full: bool,
    },
    Era {
        full: bool,
    },
    HalfOfDay,
    /// `zero` is what stands for UTC, if not the digits.
    Offset {
        prefix: &'static str,
        colon: bool,
        always_minutes: bool,
        zero: Option<&'static str>,
    },
    ZoneName,
    ZoneAbbreviation,
    Optional(Vec<Step>),
}

impl DatePattern {
    /// Compiles one of Spark's patterns for writing.
    pub fn for_writing(pattern: &str) -> Result<Self> {
        let compiled = Self { steps: compile(pattern, &mut pattern.as_bytes().iter().copied().peekable(), 0)? };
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
        Ok(Self { steps })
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
        let (days, time) = calendar::split_day(zone.local(instant));
        Moment { instant, zone, days, civil: Civil::from_days(days), clock: Clock::from_micros(time) }
            .write(out, &self.steps);
    }

    /// The instant that all of `text` denotes, in `zone` unless it names its own.
    #[inline]
    pub fn read_timestamp(&self, text: &[u8], zone: &Zone) -> Option<i64> {
        let (local, own_zone) = self.read(text)?;
        Some(own_zone.as_ref().unwrap_or(zone).instant(local))
    }

    /// The day that all of `text` denotes, as it is written, whatever time and zone follow.
    #[inline]
    pub fn read_date(&self, text: &[u8]) -> Option<i64> {
        Some(calendar::split_day(self.read(text)?.0).0)
    }

    #[inline]
    fn read(&self, text: &[u8]) -> Option<(i64, Option<Zone>)> {
        let (mut reader, mut found) = (Reader(text), Found::default());
        found.read(&mut reader, &self.steps).filter(|()| reader.is_done())?;
        Some((found.local()?, found.zone))
    }
}

type Letters<'a> = std::iter::Peekable<std::iter::Copied<std::slice::Iter<'a, u8>>>;

/// Compiles up to the end of the pattern, or of the optional section that `depth` brackets have opened.
fn compile(pattern: &str, letters: &mut Letters<'_>, depth: usize) -> Result<Vec<Step>> {
    const MAX_DEPTH: usize = 16;
    let mut steps = Vec::new();
    while let Some(letter) = letters.next() {
        match letter {
            b'\'' if letters.next_if_eq(&b'\'').is_some() => steps.push(Step::Byte(b'\'')),
            b'\'' => loop {
                match letters.next() {
                    Some(b'\'') if letters.next_if_eq(&b'\'').is_none() => break,
                    Some(byte) => steps.push(Step::Byte(byte)),
                    None => return Err(Error::new(format!("a quote is not closed in the date pattern `{pattern}`"))),
                }
            },
            b'[' if depth < MAX_DEPTH => steps.push(Step::Optional(compile(pattern, letters, depth + 1)?)),
            b']' if depth > 0 => break,
            _ if letter.is_ascii_alphabetic() || b"[]{}#".contains(&letter) => {
                let count = 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
                steps.push(step(letter, count).ok_or_else(|| unknown_letters(pattern, letter, count))?);
            }
            _ => steps.push(Step::Byte(letter)),
        }
    }
    Ok(steps)
}

fn step(letter: u8, count: usize) -> Option<Step> {
    let number = |part, most| Step::Number { part, least: count as u8, most };
    let offset = |prefix, colon, always_minutes, zero| Step::Offset { prefix, colon, always_minutes, zero };
    Some(match (letter, count) {
        (b'y', 2) => number(Part::ShortYear, 2),
        (b'y', 1..=6) => number(Part::Year, if count < 4 { 9 } else { count as u8 }),
        (b'Q' | b'q', 1 | 2) => number(Part::Quarter, 2),
        (b'Q' | b'q', 3 | 4) => Step::QuarterName { full: count == 4 },
        (b'M' | b'L', 1 | 2) => number(Part::Month, 2),
        (b'M' | b'L', 3 | 4) => Step::MonthName { full: count == 4 },
        (b'd', 1 | 2) => number(Part::Day, 2),
        (b'D', 1..=3) => number(Part::DayOfYear, 3),
        (b'F', 1) => number(Part::WeekOfMonth, 1),
        (b'E', 1..=4) => Step::WeekdayName { full: count == 4 },
        (b'G', 1..=4) => Step::Era { full: count == 4 },
        (b'H', 1 | 2) => number(Part::Hour, 2),
        (b'k', 1 | 2) => number(Part::Hour1To24, 2),
        (b'K', 1 | 2) => number(Part::Hour0To11, 2),
        (b'h', 1 | 2) => number(Part::Hour1To12, 2),
        (b'm', 1 | 2) => number(Part::Minute, 2),
        (b's', 1 | 2) => number(Part::Second, 2),
        (b'S', 1..=9) => Step::Fraction(count as u8),
        (b'a', 1) => Step::HalfOfDay,
        (b'X' | b'x', 1..=5) => offset("", count == 3 || count == 5, count > 1, (letter == b'X').then_some("Z")),
        (b'Z', 1..=3) => offset("", false, true, None),
        (b'Z', 5) => offset("", true, true, Some("Z")),
        (b'Z' | b'O', 4) => offset("GMT", true, true, Some("GMT")),
        (b'V', 2) => Step::ZoneName,
        (b'z', 1..=3) => Step::ZoneAbbreviation,
        _ => return None,
    })
}

fn unknown_letters(pattern: &str, letter: u8, count: usize) -> Error {
    let letters = char::from(letter).to_string().repeat(count);
    Error::new(format!("`{letters}` is not supported in the date pattern `{pattern}`")).hint(match letter {
        b'Y' => "the year is `yyyy`",
        b'w' | b'W' | b'u' | b'e' | b'c' => "use weekofyear, dayofweek or extract for weeks and their days",
        _ => "put letters that stand for themselves in single quotes",
    })
}

fn is_readable(step: &Step) -> bool {
    match step {
        Step::Number { part, .. } => !matches!(part, Part::Quarter | Part::WeekOfMonth),
        Step::Optional(steps) => steps.iter().all(is_readable),
        other => !matches!(other, Step::WeekdayName { .. } | Step::QuarterName { .. }),
    }
}

/// An instant that is being written.
struct Moment<'a> {
    instant: i64,
    zone: &'a Zone,
    days: i64,
    civil: Civil,
    clock: Clock,
}

impl Moment<'_> {
    fn write(&self, out: &mut Vec<u8>, steps: &[Step]) {
        let name = |name: &'static str, full| &name.as_bytes()[..if full { name.len() } else { 3 }];
        for step in steps {
            match *step {
                Step::Byte(byte) => out.push(byte),
                Step::Number { part: Part::Year, least, .. } => {
                    let before_christ =
                        self.civil.year <= 0 && steps.iter().any(|step| matches!(step, Step::Era { .. }));
                    print::year(out, if before_christ { 1 - self.civil.year } else { self.civil.year }, least.into());
                }
                Step::Number { part, least, .. } => match self.number(part) {
                    number @ 0..100 if least == 2 => out.extend([b'0' + number as u8 / 10, b'0' + number as u8 % 10]),
                    number => print::padded(out, number.into(), least.into()),
                },
                Step::Fraction(digits) => {
                    let nanos = u64::from(self.clock.micro) * 1_000;
                    print::padded(out, nanos / power_of_ten(9 - digits) as u64, digits.into());
                }
                Step::MonthName { full } => out.extend(name(MONTH_NAMES[self.civil.month as usize - 1], full)),
                Step::WeekdayName { full } => {
                    out.extend(name(WEEKDAY_NAMES[calendar::weekday(self.days) as usize], full));
                }
                Step::QuarterName { full: false } => out.extend([b'Q', b'0' + self.civil.quarter() as u8]),
                Step::QuarterName { full: true } => {
                    out.extend(["1st", "2nd", "3rd", "4th"][self.civil.quarter() as usize - 1].as_bytes());
                    out.extend(b" quarter");
                }
                Step::Era { full } => out.extend(era_names(full)[usize::from(self.civil.year > 0)].as_bytes()),
                Step::HalfOfDay => out.extend(if self.clock.hour < 12 { b"AM" } else { b"PM" }),
                Step::Offset { prefix, colon, always_minutes, zero } => {
                    let minutes = self.zone.offset_at(self.instant) / MICROS_PER_MINUTE;
                    if let (0, Some(zero)) = (minutes, zero) {
                        out.extend(zero.as_bytes());
                        continue;
                    }
                    out.extend(prefix.bytes().chain([if minutes < 0 { b'-' } else { b'+' }]));
                    print::padded(out, minutes.unsigned_abs() / 60, 2);
                    if always_minutes || minutes % 60 != 0 {
                        out.extend(colon.then_some(b':'));
                        print::padded(out, minutes.unsigned_abs() % 60, 2);
                    }
                }
                Step::ZoneName => out.extend(self.zone.name().as_bytes()),
                Step::ZoneAbbreviation => out.extend(self.zone.abbreviation(self.instant).as_bytes()),
                Step::Optional(ref steps) => self.write(out, steps),
            }
        }
    }

    #[inline(always)]
    fn number(&self, part: Part) -> u32 {
        let (civil, clock) = (self.civil, self.clock);
        match part {
            Part::Year | Part::ShortYear => civil.year.unsigned_abs() % 100,
            Part::Quarter => civil.quarter(),
            Part::Month => civil.month,
            Part::Day => civil.day,
            Part::DayOfYear => calendar::day_of_year(self.days) as u32,
            Part::WeekOfMonth => civil.day.div_ceil(7),
            Part::Hour => clock.hour,
            Part::Hour1To24 => (clock.hour + 23) % 24 + 1,
            Part::Hour0To11 => clock.hour % 12,
            Part::Hour1To12 => (clock.hour + 11) % 12 + 1,
            Part::Minute => clock.minute,
            Part::Second => clock.second,
        }
    }
}

fn era_names(full: bool) -> [&'static str; 2] {
    if full { ["Before Christ", "Anno Domini"] } else { ["BC", "AD"] }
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
        for (index, step) in steps.iter().enumerate() {
            match *step {
                Step::Byte(byte) => (reader.eat(byte) || reader.eat_word(&[byte])).then_some(())?,
                Step::Number { part, least, most } => {
                    let most = if least == most { most.into() } else { room(*reader, &steps[index + 1..], most) };
                    self.set(part, reader.number(least.into(), most)? as u32)?;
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

/// How many digits a number of no fixed width may take, and still leave enough for the numbers right after it.
#[inline]
fn room(mut reader: Reader<'_>, following: &[Step], most: u8) -> usize {
    let widths =
        following.iter().map_while(|step| if let Step::Number { least, .. } = step { Some(least) } else { None });
    match widths.map(|&least| usize::from(least)).sum() {
        0 => most.into(),
        reserved => reader.take_while(u8::is_ascii_digit).len().saturating_sub(reserved).min(most.into()),
    }
}
