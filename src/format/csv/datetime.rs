//! Dates and times as people write them. A value is a day, then perhaps a time of day, then perhaps an offset.

use crate::column::calendar::{Civil, Clock, MONTH_NAMES};
use crate::column::parse::Reader;
use crate::column::{DatePattern, Zone, parse_offset};
use crate::error::Result;

/// Which comes first in `03/04/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// A written day, as days from 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Day {
    YearFirst(i64),
    /// With the month's name, or with dots.
    YearLast(i64),
    /// What it is in each [`Order`]. At least one is a day.
    Either {
        day_first: Option<i64>,
        month_first: Option<i64>,
    },
    /// Its century is anybody's guess.
    ShortYear,
}

impl Day {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut reader = Reader(text);
        let day = match digits(&mut reader) {
            Some((year, 4)) => year_first(&mut reader, year),
            Some((first, width @ (1 | 2))) => year_last(&mut reader, first, width),
            Some(_) => None,
            None => {
                let month = month_name(&mut reader)?;
                skip_punctuation(&mut reader);
                let day = reader.number(1, 2)?;
                skip_punctuation(&mut reader).then(|| named(&mut reader, month, day))?
            }
        };
        day.filter(|_| reader.is_done())
    }

    /// The day, if it is certain in a column of this order.
    pub fn resolve(self, order: Option<Order>) -> Option<i64> {
        match (self, order) {
            (Self::YearFirst(days) | Self::YearLast(days), _) => Some(days),
            (Self::Either { day_first, .. }, Some(Order::DayFirst)) => day_first,
            (Self::Either { month_first, .. }, Some(Order::MonthFirst)) => month_first,
            (Self::Either { day_first, month_first }, None) => day_first.filter(|_| day_first == month_first),
            (Self::ShortYear, _) => None,
        }
    }
}

/// A number of up to four digits, and how many it has.
fn digits(reader: &mut Reader<'_>) -> Option<(i64, usize)> {
    let before = reader.0.len();
    reader.number(1, 4).map(|number| (number, before - reader.0.len()))
}

fn days(year: i64, month: i64, day: i64) -> Option<i64> {
    Civil::new(year, month, day).map(Civil::days)
}

fn mark(reader: &mut Reader<'_>) -> Option<u8> {
    b"-/.".iter().copied().find(|&mark| reader.eat(mark))
}

fn skip_punctuation(reader: &mut Reader<'_>) -> bool {
    !reader.take_while(|byte| b" ,.-/".contains(byte)).is_empty()
}

fn month_name(reader: &mut Reader<'_>) -> Option<i64> {
    let word = reader.take_while(u8::is_ascii_alphabetic);
    let starts = |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| MONTH_NAMES.iter().position(starts))?.map(|index| index as i64 + 1)
}

fn year_first(reader: &mut Reader<'_>, year: i64) -> Option<Day> {
    let ascii_mark = mark(reader).map(|mark| [mark]);
    let (after_month, after_day): (&[u8], &[u8]) = match &ascii_mark {
        Some(mark) => (mark, b""),
        None => reader.eat_word("年".as_bytes()).then_some(("月".as_bytes(), "日".as_bytes()))?,
    };
    let month = reader.number(1, 2)?;
    let day = reader.eat_word(after_month).then(|| reader.number(1, 2))??;
    reader.eat_word(after_day).then(|| days(year, month, day))?.map(Day::YearFirst)
}

fn year_last(reader: &mut Reader<'_>, first: i64, first_width: usize) -> Option<Day> {
    let mut ahead = *reader;
    skip_punctuation(&mut ahead);
    if let Some(month) = month_name(&mut ahead) {
        *reader = ahead;
        skip_punctuation(reader);
        return named(reader, month, first);
    }
    let mark = mark(reader)?;
    let (second, second_width) = digits(reader).filter(|(_, width)| *width <= 2)?;
    let (year, year_width) = reader.eat(mark).then(|| digits(reader))??;
    let (day_first, month_first) = (days(year, second, first), days(year, first, second));
    day_first.or(month_first)?;
    match (year_width, mark) {
        (4, b'.') => day_first.map(Day::YearLast),
        (4, _) => Some(Day::Either { day_first, month_first }),
        // `1.2.10` is more likely a version, and `1-2-10` a shelf.
        (2, _) if mark == b'/' || first_width + second_width == 4 => Some(Day::ShortYear),
        _ => None,
    }
}

/// Reads the year that follows a day and a month's name.
fn named(reader: &mut Reader<'_>, month: i64, day: i64) -> Option<Day> {
    let (year, width) = digits(reader)?;
    let days = days(year, month, day)?;
    (width == 4).then_some(Day::YearLast(days)).or((width == 2).then_some(Day::ShortYear))
}

/// A time of day, and the offset after it, both in microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Time {
    pub micros: i64,
    pub offset: Option<i64>,
}

impl Time {
    /// Parts a value into the text of its day and its time, if it has one. `None` if that is no time.
    #[inline]
    pub fn split(text: &[u8]) -> Option<(&[u8], Option<Self>)> {
        let Some(colon) = text.iter().position(|&byte| byte == b':') else { return Some((text, None)) };
        let hour = text[..colon].iter().rposition(|byte| !byte.is_ascii_digit())? + 1;
        let ([day @ .., b',', b' '] | [day @ .., b' ' | b'T' | b't']) = &text[..hour] else { return None };
        Some((day.trim_ascii_end(), Some(Self::parse(&text[hour..])?)))
    }

    fn parse(text: &[u8]) -> Option<Self> {
        let mut reader = Reader(text);
        let hour = reader.number(1, 2)? as u32;
        let mut clock =
            Clock { hour, minute: reader.eat(b':').then(|| reader.number(2, 2))?? as u32, ..Clock::default() };
        if reader.eat(b':') {
            clock.second = reader.number(2, 2)? as u32;
            if reader.eat(b'.') || reader.eat(b',') {
                clock.micro = reader.micros(9);
            }
        }
        if reader.is_done() {
            return Some(Self { micros: clock.micros()?, offset: None });
        }
        // Newer Java and browsers put a narrow no-break space before AM and PM.
        let _ = reader.eat(b' ') || reader.eat_word("\u{202F}".as_bytes());
        if let Some(half) = [b"am", b"pm"].iter().position(|half| reader.eat_word(*half)) {
            clock.hour = (hour <= 12).then_some(hour % 12 + 12 * half as u32)?;
            reader.eat(b' ');
        }
        let is_universal = reader.eat_word(b"z") || reader.eat_word(b"utc") || reader.eat_word(b"gmt");
        let offset = if reader.is_done() { is_universal.then_some(0) } else { Some(parse_offset(reader.0)?) };
        Some(Self { micros: clock.micros()?, offset })
    }

    /// Reads a space or `T` and then `hh:mm:ss`, which is how most times are written, without a branch for each digit.
    #[inline(always)]
    pub fn from_plain(&[before, ref clock @ ..]: &[u8; 9]) -> Option<Self> {
        const TEMPLATE: u64 = u64::from_le_bytes(*b"00:00:00");
        /// Added to each byte, this sets its top bit if it is too great for its place.
        const HEADROOM: u64 = u64::from_le_bytes([125, 118, 127, 122, 118, 127, 122, 118]);
        let digits = u64::from_le_bytes(*clock) ^ TEMPLATE;
        let [hour, _, _, minute, _, _, second, _] = digits.wrapping_mul(10).wrapping_add(digits >> 8).to_le_bytes();
        let is_sound = (digits.wrapping_add(HEADROOM) | digits) & 0x8080_8080_8080_8080 == 0 && hour < 24;
        let seconds = i64::from(hour) * 3_600 + i64::from(minute) * 60 + i64::from(second);
        (is_sound && matches!(before, b' ' | b'T')).then_some(Self { micros: seconds * 1_000_000, offset: None })
    }
}

/// A pattern that an option states.
pub struct Format {
    pub pattern: DatePattern,
    pub has_time: bool,
    pub has_offset: bool,
}

/// The stated date formats, and the zone of times that name none.
#[derive(Default)]
pub struct Formats {
    pub date: Option<Format>,
    pub timestamp: Option<Format>,
    pub zone: Zone,
}

impl Formats {
    pub fn new(date: Option<&str>, timestamp: Option<&str>, zone: Zone) -> Result<Self> {
        let compile = |text: &str| -> Result<Format> {
            let letters: String = text.split('\'').step_by(2).collect();
            let (has_time, has_offset) = (letters.contains(['H', 'h', 'K', 'k']), letters.contains(['X', 'x', 'Z']));
            Ok(Format { pattern: DatePattern::for_reading(text)?, has_time, has_offset })
        };
        Ok(Self { date: date.map(compile).transpose()?, timestamp: timestamp.map(compile).transpose()?, zone })
    }

    /// Whether a format is stated for such values, which switches the detection of other spellings off.
    pub fn governs(&self, has_time: bool) -> bool {
        self.date.is_some() || has_time && self.timestamp.is_some()
    }

    /// The instant of a value that is wholly in a stated format, and that format.
    pub fn read(&self, text: &[u8]) -> Option<(i64, &Format)> {
        let mut stated = [&self.timestamp, &self.date].into_iter().flatten();
        stated.find_map(|format| Some((format.pattern.read_timestamp(text, &self.zone)?, format)))
    }

    /// The day of a value that is wholly in `dateFormat`.
    pub fn read_day(&self, text: &[u8]) -> Option<i64> {
        self.date.as_ref()?.pattern.read_date(text)
    }
}
