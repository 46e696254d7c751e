//! Time zones: the way between an instant and what a wall clock shows, both in microseconds from 1970.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::calendar::{MICROS_PER_DAY, MICROS_PER_SECOND, join_day};
use crate::error::{Error, Result};

/// A time zone. The default is UTC.
#[derive(Clone, Debug)]
pub enum Zone {
    /// This many microseconds ahead of UTC, always.
    Fixed(i64),
    Region(TimeZone),
}

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

/// The three-letter names that Java, and so Spark, knows.
const SHORT_NAMES: [(&str, &str); 12] = [
    ("AET", "Australia/Sydney"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("NST", "Pacific/Auckland"),
    ("PST", "America/Los_Angeles"),
];

impl Zone {
    pub const UTC: Self = Self::Fixed(0);

    /// The zone for a region (`Asia/Shanghai`) or an offset (`+08:00`, `GMT+8`, `Z`).
    pub fn named(name: &str) -> Result<Self> {
        Self::find(name).ok_or_else(|| {
            Error::new(format!("no time zone named `{name}`"))
                .hint("give a region such as `Asia/Shanghai`, or an offset such as `+08:00`")
        })
    }

    /// Like [`Self::named`], without the cost of an error.
    pub fn find(name: &str) -> Option<Self> {
        let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix));
        if name == "Z" || offset == Some("") {
            return Some(Self::UTC);
        }
        parse_offset(offset.unwrap_or(name).as_bytes()).map(Self::Fixed).or_else(|| {
            let name = SHORT_NAMES.iter().find(|(short, _)| *short == name).map_or(name, |(_, region)| region);
            TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).map(Self::Region)
        })
    }

    /// A name that [`Self::named`] reads back.
    pub fn name(&self) -> String {
        match *self {
            Self::Fixed(0) => "UTC".into(),
            Self::Fixed(offset) => {
                let minutes = offset.abs() / MICROS_PER_SECOND / 60;
                format!("{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
            }
            Self::Region(ref zone) => zone.iana_name().unwrap_or_default().into(),
        }
    }

    /// What a clock face says of the zone at `instant`, such as `CET`.
    pub fn abbreviation(&self, instant: i64) -> String {
        match self {
            Self::Fixed(_) => self.name(),
            Self::Region(zone) => zone.to_offset_info(nearest_timestamp(instant)).abbreviation().into(),
        }
    }

    /// The microseconds by which wall clocks are ahead of UTC at `instant`.
    #[inline(always)]
    pub fn offset_at(&self, instant: i64) -> i64 {
        match self {
            Self::Fixed(offset) => *offset,
            Self::Region(zone) => region_offset(zone, instant),
        }
    }

    /// What wall clocks show at `instant`.
    #[inline(always)]
    pub fn local(&self, instant: i64) -> i64 {
        instant.saturating_add(self.offset_at(instant))
    }

    /// When wall clocks show `local`. A time that they show twice is the earlier one; one that they skip moves on
    /// by the length of the gap.
    #[inline(always)]
    pub fn instant(&self, local: i64) -> i64 {
        local.saturating_sub(match self {
            Self::Fixed(offset) => *offset,
            Self::Region(zone) => region_offset_of_local(zone, local),
        })
    }

    /// Like [`Self::instant`], but a time that clocks show twice is the one with the offset of the instant `near`.
    #[inline]
    pub fn instant_near(&self, local: i64, near: i64) -> i64 {
        let offset = self.offset_at(near);
        let guess = local.saturating_sub(offset);
        if self.offset_at(guess) == offset { guess } else { self.instant(local) }
    }

    /// The day that `instant` falls on.
    #[inline(always)]
    pub fn date(&self, instant: i64) -> i64 {
        self.local(instant).div_euclid(MICROS_PER_DAY)
    }

    /// The first instant of a day; `None` if a TIMESTAMP cannot hold it.
    #[inline(always)]
    pub fn midnight(&self, days: i64) -> Option<i64> {
        Some(self.instant(join_day(days, 0)?))
    }
}

fn nearest_timestamp(micros: i64) -> Timestamp {
    let fallback = if micros < 0 { Timestamp::MIN } else { Timestamp::MAX };
    Timestamp::from_second(micros.div_euclid(MICROS_PER_SECOND)).unwrap_or(fallback)
}

fn region_offset(zone: &TimeZone, instant: i64) -> i64 {
    i64::from(zone.to_offset(nearest_timestamp(instant)).seconds()) * MICROS_PER_SECOND
}

fn region_offset_of_local(zone: &TimeZone, local: i64) -> i64 {
    let (AmbiguousOffset::Unambiguous { offset }
    | AmbiguousOffset::Gap { before: offset, .. }
    | AmbiguousOffset::Fold { before: offset, .. }) =
        zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(nearest_timestamp(local))).offset();
    i64::from(offset.seconds()) * MICROS_PER_SECOND
}

/// The microseconds of an offset such as `+8`, `-0530`, `+5:30` or `+08:00:00`.
pub fn parse_offset(text: &[u8]) -> Option<i64> {
    let (sign, digits) = match text.split_first()? {
        (b'+', digits) => (1, digits),
        (b'-', digits) => (-1, digits),
        _ => return None,
    };
    let mut fields = [0; 3];
    let mut read = |index: usize, field: &[u8]| {
        let digits = (matches!(field.len(), 1 | 2) && field.iter().all(u8::is_ascii_digit)).then_some(field)?;
        *fields.get_mut(index)? = digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
        Some(())
    };
    if matches!(digits.len(), 4 | 6) && !digits.contains(&b':') {
        digits.chunks(2).enumerate().try_for_each(|(index, field)| read(index, field))?;
    } else {
        digits.split(|&byte| byte == b':').enumerate().try_for_each(|(index, field)| read(index, field))?;
    }
    let [hours, minutes, seconds] = fields;
    let total = hours * 3_600 + minutes * 60 + seconds;
    (minutes < 60 && seconds < 60 && total <= 18 * 3_600).then_some(sign * total * MICROS_PER_SECOND)
}
