//! The steps that a date pattern compiles to, and what each of Spark's letters stands for.

use crate::error::{Error, Result};

/// A part of a date or time that is written as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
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
pub enum Step {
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

type Letters<'a> = std::iter::Peekable<std::iter::Copied<std::slice::Iter<'a, u8>>>;

/// Compiles up to the end of the pattern, or of the optional section that `depth` brackets have opened.
pub fn compile(pattern: &str, letters: &mut Letters<'_>, depth: usize) -> Result<Vec<Step>> {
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

pub fn era_names(full: bool) -> [&'static str; 2] {
    if full { ["Before Christ", "Anno Domini"] } else { ["BC", "AD"] }
}
