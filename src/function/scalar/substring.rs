//! Functions that give a part of their text, and so copy nothing. Positions count characters, from 1.

use std::ops::Range;

use crate::column::{Flat, Text, WINDOW};
use crate::error::Result;
use crate::function::call::Call;
use crate::function::entry::Function;
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "substr(text, start[, length])",
            "The characters from `start`, which counts from the end if negative.",
        )
        .aliases(&["substring"])
        .example("substr('basket', 2, 3)", "ask")
        .default(i32::MAX)
        .bind(|call| Ok(at_fixed_place(call.slice(substr)?, call.constant_integer(1), call.constant_integer(2)))),
        Function::new("left(text, count)", "The first characters.").example("left('basket', 3)", "bas").bind(|call| {
            let kernel = call.slice(|text: Text, count: i32| 0..text.offset_of_char(count.max(0) as usize))?;
            Ok(at_fixed_place(kernel, Some(1), call.constant_integer(1)))
        }),
        Function::new("right(text, count)", "The last characters.").example("right('007', 2)", "07").slice(right),
        Function::new(
            "split_part(text, separator, number)",
            "One of the parts between separators, from the end if negative.",
        )
        .example("split_part('2/24/2003', '/', 2)", "24")
        .bind(|call| {
            let kernel =
                call.slice(split_part)?.fails("the index of `split_part` cannot be zero", "the first part is 1");
            Ok(kernel.lenient_if(call.constant_integer(2).is_some_and(|number| number != 0)))
        }),
        Function::new(
            "substring_index(text, separator, count)",
            "What precedes that separator, or follows it if `count` is negative.",
        )
        .example("substring_index('a.b.c', '.', 2)", "a.b")
        .slice(substring_index),
        Function::new(
            "trim(text[, text])",
            "Drops spaces from both ends. With two arguments, the first lists what to drop.",
        )
        .example("trim(BOTH 'xy' FROM 'xyaxbyx')", "axb")
        .bind(|call| trim(call, true, true)),
        Function::new("ltrim(text[, text])", "Like `trim`, at the start only.")
            .example("ltrim('0', '00700')", "700")
            .bind(|call| trim(call, true, false)),
        Function::new("rtrim(text[, text])", "Like `trim`, at the end only.")
            .example("length(rtrim('a  '))", "1")
            .bind(|call| trim(call, false, true)),
        Function::new("btrim(text[, characters])", "Drops those characters, or spaces, from both ends.")
            .example("btrim('--a-b--', '-')", "a-b")
            .default(" ")
            .slice(|text: Text, characters: Text| trimmed(text, characters, true, true)),
    ]
}

/// Where the position and length are constants, as when a date is cut from a time, ASCII text needs no counting.
fn at_fixed_place(kernel: Kernel, start: Option<i64>, length: Option<i64>) -> Kernel {
    let (Some(start @ 0..256), Some(length @ 0..256)) = (start, length) else { return kernel };
    let first = start.max(1) as usize - 1;
    kernel.with_shortcut(move |rows| rows.flat(0).texts().ascii_parts(first..first + length as usize).map(Flat::new))
}

#[inline(always)]
pub fn substr(text: Text<'_>, start: i32, length: i32) -> Range<usize> {
    let first = if start < 0 { text.char_count() as i64 + i64::from(start) } else { i64::from(start.max(1)) - 1 };
    let (first, end) = (first.max(0) as usize, (first + i64::from(length)).max(first).max(0) as usize);
    if text.starts_ascii(end) {
        return first.min(text.len())..end.min(text.len());
    }
    text.offset_of_char(first)..text.offset_of_char(end)
}

#[inline(always)]
fn right(text: Text<'_>, count: i32) -> Range<usize> {
    let count = count.max(0) as usize;
    if text.is_ascii() {
        return text.len().saturating_sub(count)..text.len();
    }
    let mut rest = text.chars();
    rest.by_ref().rev().take(count).for_each(drop);
    rest.bytes_left()..text.len()
}

#[inline(always)]
fn split_part(text: Text<'_>, separator: Text<'_>, number: i32) -> Option<Range<usize>> {
    let (&[byte], 1..=16, 0..=WINDOW) = (separator.as_bytes(), number, text.len()) else {
        return (number != 0).then(|| any_part(text, separator, number).unwrap_or(0..0));
    };
    // The parts of a short text start and end at the set bits of two masks.
    let separators = text.positions(byte, 0);
    let (mut starts, mut ends) = (separators << 1 | 1, separators | 1 << text.len());
    for _ in 1..number {
        (starts, ends) = (starts & starts.wrapping_sub(1), ends & ends.wrapping_sub(1));
    }
    Some((starts.trailing_zeros() as usize).min(text.len())..(ends.trailing_zeros() as usize).min(text.len()))
}

fn any_part(text: Text<'_>, separator: Text<'_>, number: i32) -> Option<Range<usize>> {
    if separator.is_empty() {
        return (number.unsigned_abs() == 1).then_some(0..text.len());
    }
    let skipped = match number {
        1.. => number as usize - 1,
        _ => (text.matches_of(separator).count() + 1).checked_sub(number.unsigned_abs() as usize)?,
    };
    let mut separators = text.matches_of(separator);
    let start = if skipped == 0 { 0 } else { separators.nth(skipped - 1)? + separator.len() };
    Some(start..separators.next().unwrap_or(text.len()))
}

/// Unlike in `split_part`, separators may overlap.
fn substring_index(text: Text<'_>, separator: Text<'_>, count: i32) -> Range<usize> {
    if count == 0 || separator.is_empty() {
        return 0..0;
    }
    if count > 0 {
        let found = std::iter::successors(text.find_from(separator, 0), |&at| text.find_from(separator, at + 1));
        return 0..{ found }.nth(count as usize - 1).unwrap_or(text.len());
    }
    let first = separator.as_bytes()[0];
    let mut found = (0..text.len()).rev().filter(|&at| text.as_bytes()[at] == first && text.has_at(at, separator));
    found.nth(count.unsigned_abs() as usize - 1).map_or(0, |at| at + separator.len())..text.len()
}

fn trim(call: &Call<'_>, start: bool, end: bool) -> Result<Kernel> {
    match call.arguments.len() {
        1 => call.slice(move |text: Text| {
            let is_space = |byte: &&u8| **byte == b' ';
            let first = if start { text.as_bytes().iter().take_while(is_space).count() } else { 0 };
            let dropped = if end { text.as_bytes()[first..].iter().rev().take_while(is_space).count() } else { 0 };
            first..text.len() - dropped
        }),
        _ => call.write(move |out: &mut Vec<u8>, characters: Text, text: Text| {
            text.slice(trimmed(text, characters, start, end)).append_to(out);
        }),
    }
}

#[inline(always)]
fn trimmed(text: Text<'_>, characters: Text<'_>, start: bool, end: bool) -> Range<usize> {
    let is_dropped = |character: &char| characters.chars().any(|listed| listed == *character);
    let first = if start { text.chars().take_while(is_dropped).map(char::len_utf8).sum() } else { 0 };
    let rest = text.slice(first..text.len()).chars().rev();
    first..text.len() - if end { rest.take_while(is_dropped).map(char::len_utf8).sum() } else { 0 }
}
