//! Functions that measure text or look for something in it. Positions count characters, from 1.

use smallvec::SmallVec;

use super::like::like;
use crate::column::{DataType, Text};
use crate::function::entry::Function;
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("length(text)", "The number of characters.")
            .aliases(&["len", "char_length", "character_length"])
            .example("length('Köln')", "4")
            .map(|text: Text| text.char_count()),
        Function::new("octet_length(text)", "The number of bytes in UTF-8.")
            .example("octet_length('Köln')", "5")
            .map(|text: Text| text.len()),
        Function::new("bit_length(text)", "The number of bits in UTF-8.")
            .example("bit_length('a')", "8")
            .map(|text: Text| 8 * text.len()),
        Function::new("ascii(text)", "The code point of the first character, or 0.")
            .example("ascii('A')", "65")
            .map(|text: Text| text.chars().next().map_or(0, u32::from)),
        Function::new(
            "like(text, pattern[, escape])",
            "Matches a pattern in which `%` is any text and `_` any character. Also `a LIKE b`.",
        )
        .example("'basket' LIKE 'b_s%'", "true")
        .default("\\")
        .bind(|call| like(call, false)),
        Function::new("ilike(text, pattern[, escape])", "`LIKE` in any case. Also `a ILIKE b`.")
            .example("'Café' ILIKE 'CAFÉ'", "true")
            .default("\\")
            .bind(|call| like(call, true)),
        Function::new("contains(text, part)", "Whether the text has the part.")
            .example("contains('basket', 'ask')", "true")
            .map(|text: Text, part: Text| text.find_from(part, 0).is_some()),
        Function::new("startswith(text, part)", "Whether the text starts with the part.")
            .example("startswith('basket', 'ask')", "false")
            .map(|text: Text, part: Text| text.has_at(0, part)),
        Function::new("endswith(text, part)", "Whether the text ends with the part.")
            .example("endswith('basket', 'et')", "true")
            .map(|text: Text, part: Text| text.has_suffix(part)),
        Function::new("instr(text, part)", "Where the part first stands, or 0.")
            .example("instr('basket', 'k')", "4")
            .map(|text: Text, part: Text| locate(part, text, 1)),
        Function::new("locate(part, text[, start])", "Where the part first stands from `start` on, or 0.")
            .aliases(&["position"])
            .example("locate('a', 'banana', 3)", "4")
            .bind(|call| {
                if call.arguments.len() == 2 {
                    call.map(|part: Text, text: Text| locate(part, text, 1))
                } else {
                    Ok(locate_from())
                }
            }),
        Function::new("find_in_set(item, list)", "Which of the list's comma-separated items it is, or 0.")
            .example("find_in_set('b', 'a,b,c')", "2")
            .map(|item: Text, list: Text| {
                list.as_bytes()
                    .split(|&byte| byte == b',')
                    .position(|listed| listed == item.as_bytes())
                    .map_or(0, |at| at + 1)
            }),
        Function::new(
            "levenshtein(a, b[, limit])",
            "How many characters must be added, dropped or changed; -1 if above the limit.",
        )
        .example("levenshtein('Köln', 'Koeln')", "2")
        .default(i32::MAX)
        .map(|a: Text, b: Text, limit: i32| {
            let characters = |text: Text| SmallVec::<char, 64>::from_iter(text.chars());
            let distance = match a.is_ascii() && b.is_ascii() {
                true => edit_distance(a.as_bytes(), b.as_bytes()),
                false => edit_distance(&characters(a), &characters(b)),
            };
            if distance > limit { -1 } else { distance }
        }),
    ]
}

#[inline(always)]
fn locate(part: Text<'_>, text: Text<'_>, start: i32) -> usize {
    if start < 1 || part.is_empty() {
        return usize::from(start >= 1);
    }
    let from = if start == 1 { 0 } else { text.offset_of_char(start as usize - 1) };
    match text.find_from(part, from) {
        Some(at) if text.starts_ascii(at) => at + 1,
        Some(at) => text[..at].chars().count() + 1,
        None => 0,
    }
}

/// As in Hive, a NULL start gives 0.
fn locate_from() -> Kernel {
    let kernel = Kernel::new([DataType::String, DataType::String, DataType::Int], DataType::Int, |rows| {
        let [parts, texts, starts] = [0, 1, 2].map(|index| rows.flat(index));
        let (part, text) = (parts.texts().reader(), texts.texts().reader());
        let positions = starts.slots::<i64>().iter().enumerate().map(|(row, &start)| match starts.is_valid(row) {
            true => (parts.is_valid(row) && texts.is_valid(row))
                .then(|| locate(part.get(row), text.get(row), start as i32) as i64),
            false => Some(0),
        });
        Ok(positions.collect())
    });
    kernel.sees_nulls()
}

fn edit_distance<T: PartialEq>(left: &[T], right: &[T]) -> i32 {
    // For each prefix of `right`, its distance from the prefix of `left` that has been read.
    let mut distances = SmallVec::<i32, 64>::from_iter(1..=right.len() as i32);
    let mut last = right.len() as i32;
    for (read, a) in (0..).zip(left) {
        let mut diagonal = read;
        last = read + 1;
        for (distance, b) in distances.iter_mut().zip(right) {
            last = (diagonal + i32::from(a != b)).min(*distance + 1).min(last + 1);
            diagonal = std::mem::replace(distance, last);
        }
    }
    last
}
