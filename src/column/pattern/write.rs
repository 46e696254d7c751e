//! Writes an instant by the steps of a date pattern.

use super::step::{Part, Step, era_names};
use crate::column::calendar::{self, Civil, Clock, MICROS_PER_MINUTE, MONTH_NAMES, WEEKDAY_NAMES};
use crate::column::decimal::power_of_ten;
use crate::column::print;
use crate::column::zone::Zone;

/// A pattern whose text always has the same length: its literal bytes, and the places of its pairs of digits.
#[derive(Clone, Debug)]
pub struct Stencil {
    bytes: [u8; 32],
    length: usize,
    /// Each place, with an index into the numbers that [`Self::write`] lists.
    pairs: Vec<(usize, usize)>,
}

impl Stencil {
    pub fn new(steps: &[Step]) -> Option<Self> {
        const PARTS: [Part; 7] =
            [Part::Year, Part::ShortYear, Part::Month, Part::Day, Part::Hour, Part::Minute, Part::Second];
        let (mut literal, mut pairs, mut bytes) = (Vec::new(), Vec::new(), [0; 32]);
        for step in steps {
            let numbers = match *step {
                Step::Byte(byte) => {
                    literal.push(byte);
                    continue;
                }
                Step::Number { part: Part::Year, least: 4, .. } => 0..=1,
                Step::Number { part, least: 2, .. } => {
                    PARTS.iter().position(|&known| known == part).map(|at| at..=at)?
                }
                _ => return None,
            };
            for number in numbers {
                pairs.push((literal.len(), number));
                literal.extend(b"00");
            }
        }
        bytes.get_mut(..literal.len())?.copy_from_slice(&literal);
        Some(Self { bytes, length: literal.len(), pairs })
    }

    /// The year must have four digits.
    #[inline(always)]
    fn write(&self, out: &mut Vec<u8>, Civil { year, month, day }: Civil, Clock { hour, minute, second, .. }: Clock) {
        let numbers =
            [year as u32 / 100, year as u32 % 100, month, day, hour, minute, second, 0].map(|number| number as u16);
        let digits = numbers.map(|number| (number / 10) | (number % 10) << 8 | 0x3030);
        let start = out.len();
        out.extend_from_slice(&self.bytes);
        let text = &mut out[start..];
        for &(at, number) in &self.pairs {
            text[at..at + 2].copy_from_slice(&digits[number].to_le_bytes());
        }
        out.truncate(start + self.length);
    }
}

#[inline(always)]
pub fn write(out: &mut Vec<u8>, instant: i64, zone: &Zone, steps: &[Step], stencil: Option<&Stencil>) {
    let (days, time) = calendar::split_day(zone.local(instant));
    let (civil, clock) = (Civil::from_days(days), Clock::from_micros(time));
    match stencil {
        Some(stencil) if (0..10_000).contains(&civil.year) => stencil.write(out, civil, clock),
        _ => Moment { instant, zone, days, civil, clock }.write(out, steps),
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
