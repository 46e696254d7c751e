//! The functions that take a regular expression, in Java's syntax.

use std::ops::Range;

use super::lists::text_lists;
use super::matcher::{Groups, Regex};
use crate::column::{PaddedString, Text, Value};
use crate::error::{Error, Result};
use crate::function::call::{Call, Out, make_room};
use crate::function::entry::Function;
use crate::function::input::Compile;
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "rlike(text, pattern)",
            "Whether some part of the text matches. Also `a RLIKE b` and `a REGEXP b`.",
        )
        .aliases(&["regexp", "regexp_like"])
        .example(r"'order 1042' RLIKE r'\d{4}'", "true")
        .bind(|call| only_pattern_fails(call, call.map(|text: Text, regex: &Regex| regex.is_match(text)))),
        Function::new(
            "regexp_extract(text, pattern[, group])",
            "Group 1, or another, of the first match; empty if there is none.",
        )
        .example("regexp_extract('order #1042', '#([0-9]+)')", "1042")
        .default(1)
        .bind(|call| {
            call.slice(|text: Text, regex: &Regex, group: i32| -> Result<Range<usize>> {
                Ok(next_group(text, regex, group, &mut 0)?.unwrap_or(0..0))
            })
        }),
        Function::new("regexp_extract_all(text, pattern[, group])", "Group 1, or another, of every match.")
            .example("regexp_extract_all('1a22b', '([0-9]+)')", "[1, 22]")
            .default(1)
            .bind(|call| {
                text_lists(call, |text, regex: &Regex, group, parts| {
                    let mut from = 0;
                    while let Some(part) = next_group(text, regex, group, &mut from)? {
                        parts.push(part);
                    }
                    Ok(())
                })
            }),
        Function::new("regexp_substr(text, pattern)", "The first match; NULL if there is none or it is empty.")
            .example("regexp_substr('a1b22', '[0-9]+')", "1")
            .bind(|call| {
                let first = |text: Text, regex: &Regex| {
                    Ok(next_group(text, regex, 0, &mut 0)?.filter(|found| !found.is_empty()))
                };
                only_pattern_fails(call, call.slice::<_, Result<_>>(first))
            }),
        Function::new("regexp_instr(text, pattern)", "Where the first match starts, or 0.")
            .example("regexp_instr('ab12', '[0-9]')", "3")
            .map(|text: Text, regex: &Regex| -> Result<usize> {
                Ok(next_group(text, regex, 0, &mut 0)?.map_or(0, |found| text.slice(0..found.start).char_count() + 1))
            }),
        Function::new("regexp_count(text, pattern)", "The number of matches.")
            .example("regexp_count('banana', 'an')", "2")
            .map(|text: Text, regex: &Regex| -> Result<usize> {
                let (mut count, mut from, mut groups) = (0, 0, Groups::up_to(0));
                while regex.find(text, &mut from, &mut groups)? {
                    count += 1;
                }
                Ok(count)
            }),
        Function::new(
            "regexp_replace(text, pattern, new[, start])",
            "Replaces every match. In `new`, `$1` is the first group.",
        )
        .example("regexp_replace('2024-03', '([0-9]+)-([0-9]+)', '$2/$1')", "03/2024")
        .default(1)
        .write(replace),
        Function::new(
            "split(text, pattern[, limit])",
            "The parts between matches: at most `limit`, if that is positive.",
        )
        .example("split('a1b22c', '[0-9]+')", "[a, b, c]")
        .default(-1)
        .bind(|call| only_pattern_fails(call, text_lists(call, split))),
    ]
}

/// For a function that cannot fail once its pattern is compiled, unless that backtracks.
fn only_pattern_fails(call: &Call<'_>, kernel: Result<Kernel>) -> Result<Kernel> {
    let pattern = call.constant(1).and_then(Value::as_str);
    Ok(kernel?.can_fail_if(pattern.is_none_or(Regex::can_fail)))
}

/// A group of the next match. As in Spark, a group that the pattern lacks is an error only once it matches.
#[inline]
fn next_group(text: Text<'_>, regex: &Regex, group: i32, from: &mut usize) -> Result<Option<Range<usize>>> {
    let mut groups = Groups::up_to((group.max(0) as usize).min(regex.group_count()));
    regex.find(text, from, &mut groups)?.then(|| Ok(groups.get(regex.check_group(group.into())?))).transpose()
}

fn split(text: Text<'_>, regex: &Regex, limit: i32, parts: &mut Vec<Range<usize>>) -> Result<()> {
    let mut start = 0;
    if let (Some(separator), ..=0) = (regex.literal(), limit) {
        text.matches_of(separator).for_each(|at| parts.push(std::mem::replace(&mut start, at + separator.len())..at));
    } else {
        let (mut from, mut groups, mut count) = (0, Groups::up_to(0), 1);
        while count != limit && regex.find(text, &mut from, &mut groups)? {
            let separator = groups.get(0);
            // An empty match at the start makes no part, and the empty pattern makes none at the end.
            if separator.end > 0 && !(regex.is_empty() && separator.end == text.len()) {
                parts.push(start..separator.start);
                (start, count) = (separator.end, count + 1);
            }
        }
    }
    parts.push(start..text.len());
    Ok(())
}

/// What takes a match's place: literal text, and groups written `$1` or `${name}`.
struct Replacement(Vec<Piece>);

enum Piece {
    Literal(PaddedString),
    /// The digits after a `$`. As many count as name a group that exists; the others are literal.
    Numbered(String),
    Named(String),
}

impl Compile for Replacement {
    fn compile(text: &str) -> Result<Self> {
        let invalid = || {
            Error::new(format!("cannot use the replacement '{text}'")).hint(
                r"`$` starts a group such as `$1`, and `\` escapes the next character: write r'\$' or r'\\' for those",
            )
        };
        let (mut pieces, mut literal, mut characters) = (Vec::new(), String::new(), text.chars().peekable());
        while let Some(character) = characters.next() {
            if character != '$' {
                literal.push(if character == '\\' { characters.next().ok_or_else(invalid)? } else { character });
                continue;
            }
            pieces.push(Piece::Literal(PaddedString::new(&std::mem::take(&mut literal))));
            pieces.push(match characters.peek() {
                Some('{') => Piece::Named(characters.by_ref().skip(1).take_while(|&next| next != '}').collect()),
                Some('0'..='9') => {
                    Piece::Numbered(std::iter::from_fn(|| characters.next_if(char::is_ascii_digit)).collect())
                }
                _ => return Err(invalid()),
            });
        }
        pieces.push(Piece::Literal(PaddedString::new(&literal)));
        Ok(Self(pieces))
    }
}

fn replace(out: &mut Out, text: Text<'_>, regex: &Regex, Replacement(pieces): &Replacement, start: i32) -> Result<()> {
    if start < 1 {
        return Err(Error::new(format!("`regexp_replace` cannot start at {start}")).hint("the first character is 1"));
    }
    let skipped = text.offset_of_char(start as usize - 1);
    text.slice(0..skipped).append_to(out);
    let text = text.slice(skipped..text.len());
    let mut groups = Groups::up_to(if pieces.len() > 1 { regex.group_count() } else { 0 });
    let (mut done, mut from) = (0, usize::from(start > 1 && text.is_empty()));
    while regex.find(text, &mut from, &mut groups)? {
        text.slice(done..groups.get(0).start).append_to(out);
        done = groups.get(0).end;
        for piece in pieces {
            match piece {
                Piece::Literal(literal) => literal.text().append_to(out),
                Piece::Named(name) => text.slice(groups.get(regex.group_named(name)?)).append_to(out),
                Piece::Numbered(digits) => {
                    let number = |length: usize| digits[..length].parse().unwrap_or(i64::MAX);
                    let length = 1
                        + (2..=digits.len()).take_while(|&length| number(length) <= regex.group_count() as i64).count();
                    text.slice(groups.get(regex.check_group(number(length))?)).append_to(out);
                    out.extend(digits[length..].bytes());
                }
            }
            make_room(out, 0)?;
        }
    }
    text.slice(done..text.len()).append_to(out);
    Ok(())
}
